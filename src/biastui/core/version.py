"""The version of biastui."""

__version__ = "0.2.0"
