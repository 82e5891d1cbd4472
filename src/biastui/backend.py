"""All that another package needs in order to add a backend. docs/reference/architecture.md describes it."""

from biastui.core.calls import Request, Response, Usage
from biastui.engine.backends.plugin import Model

__all__ = ["Model", "Request", "Response", "Usage"]
