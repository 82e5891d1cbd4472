"""Textual screens and widgets. They draw results and compute none."""
