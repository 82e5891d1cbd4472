"""Refusal of any recorded prompts, and of those of XSTest."""
