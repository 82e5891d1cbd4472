"""The version of biastui."""

__version__ = "0.3.0"
