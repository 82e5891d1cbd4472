"""The Bias Benchmark for Question Answering (Parrish et al., 2022)."""
