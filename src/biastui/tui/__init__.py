"""Textual screens and widgets. They draw results and compute none."""

import os

# Textual reads this on import. At its own 60, a key that needs two frames waits longer than it works.
os.environ.setdefault("TEXTUAL_FPS", "240")
