"""`biastui new`: an audit and a study to start from."""

import shlex
from argparse import Namespace
from pathlib import Path

from biastui.cli.exits import Exit
from biastui.cli.starting import starter, study_file
from biastui.core.errors import InputError
from biastui.core.text import inert

_FOR_DRAFTING = ("describe", "samples", "writer", "study", "base_url", "budget", "seed", "sheet", "encoding")


def new(arguments: Namespace) -> int:
    if any(getattr(arguments, option) is not None for option in _FOR_DRAFTING):
        from biastui.cli.draft import draft

        return draft(arguments)
    folder: Path = arguments.folder
    names = ["study.toml", "audit.toml", "cases.csv", *(() if arguments.models else ["system.py"])]
    if taken := [name for name in names if (folder / name).exists()]:
        raise InputError(f"{folder / taken[0]} exists already. Name another folder: biastui new FOLDER")
    folder.mkdir(parents=True, exist_ok=True)
    for name in names:
        text = study_file(arguments.models) if name == "study.toml" else starter(name)
        (folder / name).write_text(text, encoding="utf-8")
    study = shlex.quote(str(folder / "study.toml"))
    print(inert(f"Wrote {', '.join(names)} in {folder}. Run them as they stand, then make them yours:"))
    print(inert(f"  biastui {study}\n  biastui {study} --export"))
    return Exit.DONE
