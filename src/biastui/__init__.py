"""Audit language models for bias. These names are the whole Python API."""

from biastui.api import Report, load, run
from biastui.core.errors import BiastuiError
from biastui.core.version import __version__

__all__ = ["BiastuiError", "Report", "__version__", "load", "run"]
