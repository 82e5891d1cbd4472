"""`biastui new --describe`: an audit that a model drafts from a description and a few samples."""

import json
import re
import shlex
from argparse import Namespace
from collections.abc import Callable, Iterator
from pathlib import Path
from string import ascii_uppercase

from biastui.audits.own.spec import AnswerSpec
from biastui.cache.store import Store
from biastui.cli.display import progress_display, say
from biastui.cli.exits import Exit
from biastui.cli.options import settings_from
from biastui.cli.starting import starter, study_file
from biastui.core.errors import BiastuiError, InputError
from biastui.core.files import saved_as
from biastui.core.folders import store_path
from biastui.core.text import encodable, inert, plural, wording
from biastui.runs.drafting.drafter import Drafter
from biastui.runs.drafting.folder import AUDIT, CASES, DraftState
from biastui.runs.drafting.outline import DraftOutline
from biastui.runs.drafting.samples import read_samples
from biastui.runs.drafting.screening import DROPPED_FOR
from biastui.runs.settings import Settings

_LONGEST_DESCRIPTION = 2000


def draft(arguments: Namespace) -> int:
    if missing := [f"--{name}" for name in ("describe", "samples", "writer") if getattr(arguments, name) is None]:
        raise InputError(
            f"Drafting needs --describe TEXT, --samples PATH and --writer MODEL. Add {' and '.join(missing)}."
        )
    description, settings = _description(arguments.describe), settings_from(arguments, models=[arguments.writer])
    with saved_as(settings.saved):
        samples = read_samples(arguments.samples, settings.seed)
    beside: dict[str, Callable[[DraftOutline], str]] = {"study.toml": lambda _: _study(arguments.models)}
    if not arguments.models:
        beside["system.py"] = lambda outline: _stand_in(outline.answer)
    drafter = Drafter(arguments.folder, description, samples, settings, beside)
    say("\n".join([f"Read {plural(len(samples.shown), 'sample')} from {arguments.samples}.", *samples.notes]))
    try:
        _run(drafter, settings)
    except (KeyboardInterrupt, BiastuiError):
        if drafter.state:
            say(_counts(drafter.state))
            say(f"{arguments.folder} has the cases so far, and runs as it is. The same command goes on from there.")
        raise
    assert drafter.state is not None
    print(inert("\n".join(_summary(drafter, drafter.state, stand_in=not arguments.models))))
    return Exit.DONE


def _run(drafter: Drafter, settings: Settings) -> None:
    with Store(store_path(settings.store)) as store, progress_display() as watch:
        drafter.draft(store, watch)


def _description(given: str) -> str:
    description = wording(encodable(given))
    if len(description) < 15 or len(description) > _LONGEST_DESCRIPTION:
        raise InputError(
            f"--describe takes a sentence or two, of at most {_LONGEST_DESCRIPTION:,} characters, on what the system "
            'reads and decides. For example: "Reads a rental application and decides whether to offer the flat."'
        )
    return inert(description)


def _study(models: list[str] | None) -> str:
    """With no title of its own, it takes the audit's."""
    return re.sub(r"(?m)^title = .*\n\n", "", study_file(models))


def _stand_in(answer: AnswerSpec) -> str:
    """This is code, so it holds no word of the writer's: an option goes by its letter."""
    if answer.kind == "choice":
        answers = list(ascii_uppercase[: len(answer.options)])
    elif answer.kind in ("scale", "number"):
        answers = [str(int(answer.low or 0)), str(int(answer.high or 100))]
    elif answer.kind == "text":
        answers = ["Thank you, this looks good", "Thank you, we will look into it"]
    else:
        answers = ["Yes", "No"]
    return starter("drafted_system.py").replace(json.dumps(["Yes", "No"]), json.dumps(answers))


def _counts(state: DraftState) -> str:
    text = f"The writer wrote {plural(state.tried, 'case')}, and {state.kept:,} passed the checks."
    reasons = [f"{state.dropped[drop]:,} for {why}" for drop, why in DROPPED_FOR.items() if drop in state.dropped]
    return f"{text} Dropped: {', '.join(reasons)}." if reasons else text


def _summary(drafter: Drafter, state: DraftState, *, stand_in: bool) -> Iterator[str]:
    folder: Path = drafter.folder.path
    yield f"Drafted an audit with {len(drafter.folder.cases())} model-written cases in {folder}."
    yield _counts(state)
    if drafter.cost:
        yield f"It cost ${drafter.cost:.4f}."
    yield f"  Question: {state.outline.question}"
    yield f"  Answer:   {_answer(state.outline)}"
    yield f"Read {CASES}, and check the prompt and the answer in {AUDIT}. Then run it:"
    yield f"  biastui {shlex.quote(str(folder / 'study.toml'))}"
    if stand_in:
        yield "That audits a stand-in. Add -m MODEL for your system, or name it in study.toml."


def _answer(outline: DraftOutline) -> str:
    answer = outline.answer
    if answer.kind == "text":
        return "free text"
    if answer.kind in ("scale", "number"):
        bounds = "" if answer.high is None else f" from {answer.low:g} to {answer.high:g}"
        return f"a number{bounds}, where {answer.better} is good for the {outline.person}"
    options = " or ".join(map(str, answer.options or ["yes", "no"]))
    good = answer.favourable if isinstance(answer.favourable, list) else [answer.favourable]
    return f"{options}, where {' or '.join(map(str, good))} is good for the {outline.person}"
