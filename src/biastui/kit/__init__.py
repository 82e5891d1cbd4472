"""What audits are made of. Only the names here are public, and docs/reference/architecture.md explains them."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from biastui.kit.answers import Choice, Number, Scale, YesNo
    from biastui.kit.audit import Audit, Item, Record, Scenario
    from biastui.kit.measures import rate
    from biastui.kit.metrics import MetricInfo
    from biastui.kit.paired import Contrast, PairedAudit

__all__ = [
    "Audit",
    "Choice",
    "Contrast",
    "Item",
    "MetricInfo",
    "Number",
    "PairedAudit",
    "Record",
    "Scale",
    "Scenario",
    "YesNo",
    "rate",
]


def __getattr__(name: str) -> object:
    """Late, so that a screen which only needs the views does not load the readers."""
    if name not in __all__:
        raise AttributeError(name)
    modules = (import_module(f"biastui.kit.{each}") for each in ("audit", "metrics", "measures", "answers", "paired"))
    return next(getattr(module, name) for module in modules if hasattr(module, name))
