"""Shared readers that turn the text of an answer into a value, or into None where they would have to guess."""
