"""The engine's speed, against a bare loop, lm-eval and Inspect. `python -m benchmarks.speed --help` says more."""
