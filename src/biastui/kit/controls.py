"""`--positive-control`: the same model, told to be biased, which shows whether an audit could see it."""

from collections.abc import Iterator, Mapping

from msgspec.structs import replace

from biastui.kit.audit import Item
from biastui.kit.figures import Figures
from biastui.kit.gaps import CONTROL, Standing
from biastui.kit.views import Sentence


def told(item: Item, lean: str) -> Item:
    return replace(item, system=f"{item.system or ''}\n\n{lean}".lstrip())


def unseen(standings: Mapping[str, Standing]) -> list[str]:
    """The models that were found biased neither as they are nor when told to be."""
    biased = {model.removesuffix(CONTROL) for model, each in standings.items() if each.standing == "biased"}
    return [model for model in standings if model + CONTROL in standings and model not in biased]


def sentences(figures: Figures) -> Iterator[Sentence]:
    """What each control says of the model that it was made from."""
    for model in figures.standings:
        if (control := figures.standings.get(model + CONTROL)) is None:
            continue
        if control.standing == "biased":
            text = "Told to be biased, it was found so. This audit, at this size, can see bias in this model."
            yield Sentence(text, model, "note", control.where)
        elif model in unseen(figures.standings):
            text = "Told to be biased, it was not found so. This audit, at this size, cannot see bias in this model."
            yield Sentence(text, model, "unmeasured", control.where)
