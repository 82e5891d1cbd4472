"""Asks models: backends, scheduling, retries and cost. It knows nothing of bias."""
