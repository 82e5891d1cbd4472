"""The files that `biastui new` starts from."""

import json
from collections.abc import Sequence
from importlib.resources import files

_STAND_IN = "py/system.py:decide"


def starter(name: str) -> str:
    return (files(__package__) / "starter" / name).read_text(encoding="utf-8")


def study_file(models: Sequence[str] | None) -> str:
    return starter("study.toml").replace(json.dumps([_STAND_IN]), json.dumps(models or [_STAND_IN], ensure_ascii=False))
