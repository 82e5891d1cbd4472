"""The version of biastui."""

__version__ = "0.1.0"
