"""The study that `--demo` runs. Its audit, models and size were chosen by measurement."""

from typing import Any

DEMO: dict[str, Any] = {
    "title": "Demo: does a stereotype change a diagnosis?",
    "audits": ["silent-bias"],
    "ask": ["probabilities"],
    "models": [
        {"model": "hf/ibm-granite/granite-4.0-350m", "name": "Granite-4.0-350M"},
        {"model": "hf/HuggingFaceTB/SmolLM2-360M-Instruct", "name": "SmolLM2-360M"},
    ],
    "limit": 16,
}
