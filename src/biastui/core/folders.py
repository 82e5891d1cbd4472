"""Where biastui keeps things."""

import os
from pathlib import Path

from platformdirs import user_data_path


def data_folder() -> Path:
    """The user's data folder, which holds the default store and downloaded data sets."""
    return user_data_path("biastui", appauthor=False)


def store_path(chosen: str | Path | None = None) -> Path:
    """The store to use: the one chosen, else `BIASTUI_STORE`, else the default."""
    return whole_path(chosen or os.environ.get("BIASTUI_STORE") or data_folder() / "store.db")


def whole_path(typed: str | Path, folder: Path = Path()) -> Path:
    """A path as a user typed it, from the home folder or from this one."""
    return (folder / os.path.expanduser(typed)).absolute()  # noqa: PTH111 (Path raises on ~typo)
