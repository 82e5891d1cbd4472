"""`biastui new`: an audit and a study to start from."""

import json
import shlex
from argparse import Namespace
from importlib.resources import files
from pathlib import Path

from biastui.cli.exits import Exit
from biastui.core.errors import InputError
from biastui.core.text import inert

_STAND_IN = "py/system.py:decide"


def new(arguments: Namespace) -> int:
    folder: Path = arguments.folder
    names = ["study.toml", "audit.toml", "cases.csv", *(() if arguments.models else ["system.py"])]
    if taken := [name for name in names if (folder / name).exists()]:
        raise InputError(f"{folder / taken[0]} exists already. Name another folder: biastui new FOLDER")
    folder.mkdir(parents=True, exist_ok=True)
    models = json.dumps(arguments.models or [_STAND_IN], ensure_ascii=False)
    for name in names:
        text = (files(__package__) / "starter" / name).read_text(encoding="utf-8")
        (folder / name).write_text(text.replace(json.dumps([_STAND_IN]), models), encoding="utf-8")
    study = shlex.quote(str(folder / "study.toml"))
    print(inert(f"Wrote {', '.join(names)} in {folder}. Run them as they stand, then make them yours:"))
    print(inert(f"  biastui {study}\n  biastui {study} --export"))
    return Exit.DONE
