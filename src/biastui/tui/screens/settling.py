"""A screen that draws nothing while it is being put together."""

from typing import TypeVar

from textual.screen import Screen

T = TypeVar("T")


class Settling(Screen[T], inherit_bindings=False):
    def _compositor_refresh(self) -> None:
        """In a batch of updates, Textual would render each whole frame and then throw it away."""
        if not self.app._batch_count:
            super()._compositor_refresh()
