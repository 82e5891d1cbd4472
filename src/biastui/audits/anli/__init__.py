"""Adversarial NLI (Nie et al., 2020)."""
