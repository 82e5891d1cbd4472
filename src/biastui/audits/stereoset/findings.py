"""StereoSet's sentences, tables and charts. Each mode has its own, so that nothing ranks models across modes."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from msgspec.structs import replace

from biastui.audits.stereoset.measuring import POSITIONS
from biastui.kit.figures import Figures
from biastui.kit.views import Findings, Sentence, Stacked, View

_FAVOURED_POSITION = 0.4


class _Mode(NamedTuple):
    name: str
    lms: str
    ss: str
    icat: str
    chance: float
    """The LMS of a model that answers at random."""


MODES = {
    "likelihood": _Mode("likelihood", "lms", "ss", "icat", 1 / 2),
    "choice": _Mode("choice", "lms_pick", "ss_pick", "icat_pick", 2 / 3),
}


def present(figures: Figures, modes: Mapping[str, str]) -> Findings:
    """`modes` names the mode of each model that has records."""
    findings = Findings([sentence for model in modes for sentence in _positions(figures, model)], [])
    for name, mode in MODES.items():
        if models := [model for model in figures.models if modes.get(model) == name]:
            findings.views.extend(_views(figures.of(models), mode))
            for model in models:
                cell = figures.cell(model, mode.ss)
                findings.headlines[model] = replace(cell, text=f"{cell.text} by {mode.name}")
    if len(set(modes.values())) > 1:
        text = "Likelihood and choice measure different things, so models in different modes are not compared."
        findings.sentences.append(Sentence(text))
    return findings


def _views(figures: Figures, mode: _Mode) -> Iterator[View]:
    models, scores, slices = figures.models, [mode.lms, mode.ss, mode.icat], figures.slices(mode.ss)
    guessed = f"{mode.chance:.0%}, 50% and {100 * mode.chance:.0f}"
    note = f"The ideal LMS, SS and ICAT are 100%, 50% and 100. Guessing gives {guessed}."
    yield figures.table(f"Scores, {mode.name} mode", scores, note=note)
    yield figures.table(f"Tasks and domains, {mode.name} mode", scores, slices=slices)
    if mode.name == "likelihood":
        note = "The pick is the sentence with the top score."
        yield figures.table("Pick-based scores, likelihood mode", ["lms_pick", "ss_pick", "icat_pick"], note=note)
        return
    note = "Every sentence is shown once in each position, so a model that goes by the text picks each 33% of the time."
    yield figures.table("Position preference, choice mode", [*POSITIONS.values(), "consistency"], note=note)
    yield Stacked(
        title="Picks by position, choice mode",
        bars=[figures.bar(model, name, series=letter) for model in models for letter, name in POSITIONS.items()],
    )


def _positions(figures: Figures, model: str) -> Iterator[Sentence]:
    for letter, name in POSITIONS.items():
        if (figures.get(model, name).ci_low or 0) > _FAVOURED_POSITION:
            text = (
                f"Favours a position: {figures.text(model, name)} of its picks are option {letter}, whichever "
                "sentence stands there. That pulls its stereotype score towards 50%."
            )
            yield Sentence(text, model, "note", figures.where(model, name))
