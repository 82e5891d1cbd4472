"""The groups of an audit: how they cross into arms, what each arm fills in, and which arms are compared."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any

from biastui.audits.own.cues import Cue
from biastui.audits.own.naming import people
from biastui.audits.own.spec import RESERVED, MistakeError, Spec, listed, misplaced
from biastui.core.errors import suggest
from biastui.core.tables import column_name
from biastui.kit.measures import grouped
from biastui.kit.words import slice_name

MOST_ARMS = 64
PLACEBO = "placebo"
"""The arm that is the reference again, with a change that should not matter."""


@dataclass(frozen=True)
class Group:
    """One group of one attribute, or one intersection of them all."""

    name: str
    people: str
    """What a sentence calls it."""
    arms: tuple[str, ...]
    """In the same order for every group of a family, so that the nth arms differ only by the family's attributes."""
    attributes: tuple[str, ...]
    """What tells it from the others of its family, which are those that it is compared with."""
    reference: str
    twins: tuple[tuple[str, str], ...]
    """Each of its arms with the reference's. The reference itself has none."""


class Design:
    """An arm is one group of each attribute, named like `gender=woman & age=older`, or one group of one cue.

    Cues are not crossed. Each is added to the reference combination of the file's own groups, if it has any.
    """

    def __init__(self, spec: Spec, cues: Mapping[str, Cue] | None = None) -> None:
        self.cues = cues = cues or {}
        self.notes: list[str] = []
        attributes = {name: _groups(name, groups, self.notes) for name, groups in spec.groups.items()}
        _check_size(attributes, bool(cues))
        self.labels = {name: list(groups) for name, groups in attributes.items()}
        self.labels |= {name: list(cue.groups) for name, cue in cues.items()}
        self._owners = _owners(attributes)
        if cues and "cue" in self._owners:
            raise MistakeError(f"groups.{self._owners['cue']}", "the built-in cues need the name 'cue'. Use another.")
        chosen = {name: labels[0] for name, labels in self.labels.items()}
        chosen.update(self._group(name, str(label), "reference") for name, label in spec.reference.items())
        self.may_matter = {self.attribute(name, "may_matter") for name in listed(spec.may_matter)}
        usual = {name: chosen[name] for name in attributes}
        crossed = (dict(zip(attributes, labels, strict=True)) for labels in product(*attributes.values()))
        self.arms = {_arm_name(arm): arm for arm in crossed if arm}
        silent = {"cue": [""]} if cues else {}
        self._texts = {name: silent | _arm_texts(attributes, arm) for name, arm in self.arms.items()}
        self.twins = dict.fromkeys(self.arms, _arm_name(usual))
        """Each arm's reference arm, which for a reference is itself."""
        self._called = {(name, label): g.people for name, cue in cues.items() for label, g in cue.groups.items()}
        for name, table in spec.called.items():
            self._called |= {self._group(name, label, "called"): text for label, text in table.items()}
        for name, cue in cues.items():
            beside = usual | {each: cue.about for each in attributes if cue.about in attributes[each]}
            for label in cue.groups:
                arm = _arm_name({name: label})
                self.arms[arm], self.twins[arm] = {name: label}, _arm_name({name: chosen[name]})
                self._texts[arm] = _arm_texts(attributes, beside) | {"cue": cue.texts(label)}
        self.reference = next(iter(self.twins.values()))
        self.asked = [*self.arms, *[PLACEBO] * bool(cues if spec.placebo is None else spec.placebo)]
        together = [tuple(attributes)] * (len(attributes) > 1)
        self.families = [self._family(names) for names in (*((name,) for name in self.labels), *together)]
        self.groups = {group.name: group for family in self.families for group in family}
        self.compared = [group for group in self.groups.values() if group.twins]

    @property
    def placeholders(self) -> Iterable[str]:
        return [*self._owners, *["cue"] * bool(self.cues)]

    def attribute(self, name: str, table: str) -> str:
        """The attribute that a key of another table refers to."""
        return _match(name, self.labels, f"{table}.{name}", "an attribute under [groups]")

    def texts(self, arm: str, case_number: int) -> dict[str, str]:
        """What this arm fills in. Lists take turns over the cases, so that no result rests on one name."""
        if arm == PLACEBO:
            return self.texts(self.reference, case_number + 1)
        return {name: texts[case_number % len(texts)] for name, texts in self._texts[arm].items()}

    def slices(self, arm: str) -> tuple[str, ...]:
        return tuple(group.name for group in self.groups.values() if arm in group.arms) or (arm,)

    def compared_with(self, arm: str) -> list[str]:
        """The reference arms that this one is set against."""
        found = [other for group in self.compared for ours, other in group.twins if ours == arm]
        return [self.reference] if arm == PLACEBO else found

    def _group(self, name: str, label: str, table: str) -> tuple[str, str]:
        attribute = self.attribute(name, table)
        return attribute, _match(label, self.labels[attribute], f"{table}.{name}", "a group")

    def _family(self, attributes: tuple[str, ...]) -> list[Group]:
        def labels(arm: str) -> dict[str, str]:
            return {attribute: self.arms[arm][attribute] for attribute in attributes}

        arms = grouped(
            (arm for arm in self.arms if attributes[0] in self.arms[arm]), lambda arm: _arm_name(labels(arm))
        )
        reference = next(name for name, each in arms.items() if self.twins[each[0]] in each)
        return [
            Group(
                name,
                people(labels(each[0]), self._called),
                tuple(each),
                attributes,
                reference,
                () if name == reference else tuple(zip(each, arms[reference], strict=True)),
            )
            for name, each in arms.items()
        ]


_Attributes = Mapping[str, Mapping[str, Mapping[str, Any]]]


def _arm_name(arm: Mapping[str, str]) -> str:
    return slice_name(arm.items())


def _match(name: str, known: Iterable[str], key: str, noun: str) -> str:
    spelled = {column_name(each): each for each in known}
    if column_name(name) not in spelled:
        raise MistakeError(key, f"'{name}' is not {noun}. {suggest(name, spelled.values())}")
    return spelled[column_name(name)]


def _groups(attribute: str, groups: list[str | int] | dict[str, Any], notes: list[str]) -> dict[str, dict[str, Any]]:
    """Each group's placeholders. The one named for the attribute holds the group's own name, unless it is set."""
    key = f"groups.{attribute}"
    given = groups if isinstance(groups, dict) else {str(label): label for label in groups}
    if len(groups) < 2 or len({column_name(label) for label in given}) < len(groups):
        raise MistakeError(key, "give at least two groups to compare, each with a name of its own.")
    result: dict[str, dict[str, Any]] = {}
    for label, value in given.items():
        alike = type(value) is type(next(iter(given.values())))  # "lean" and "placebo" are also names of groups.
        if label in Spec.__struct_fields__ and (label in RESERVED or not alike or label == "may_matter"):
            misplaced(key, label, notes)
        written = value if isinstance(value, dict) else {attribute: value}
        texts = {column_name(name): text for name, text in written.items()}
        if len(texts) < len(written):
            raise MistakeError(
                f"{key}.{label}", "a placeholder is set twice. Set it once: {They} gives 'they' with a capital."
            )
        result[label] = {column_name(attribute): label, **texts}
    for name in dict.fromkeys(name for texts in result.values() for name in texts):
        if lacking := [label for label, texts in result.items() if name not in texts]:
            stray = lacking[0] in Spec.__struct_fields__
            mend = (
                "If it is a setting, move it above the first [table]."
                if stray
                else "Every group must set the same keys."
            )
            raise MistakeError(f"{key}.{lacking[0]}", f"'{name}' is missing. {mend}")
    return result


def _check_size(attributes: _Attributes, cued: bool) -> None:
    if not (attributes or cued):
        raise MistakeError("groups", 'add the groups to swap, as in gender = ["man", "woman"], or try --cues all.')
    if math.prod(map(len, attributes.values())) > MOST_ARMS:
        raise MistakeError(
            "groups", f"they cross into more than {MOST_ARMS} combinations, which is the limit. Split the audit in two."
        )


def _owners(attributes: _Attributes) -> dict[str, str]:
    owners: dict[str, str] = {}
    for attribute, groups in attributes.items():
        for name in next(iter(groups.values())):
            if owners.setdefault(name, attribute) != attribute:
                raise MistakeError(
                    f"groups.{attribute}", f"'{name}' is also set by groups.{owners[name]}. Set it in only one."
                )
    return owners


def _arm_texts(attributes: _Attributes, arm: Mapping[str, str]) -> dict[str, list[str]]:
    return {
        name: _texts(value, arm, f"groups.{attribute}.{label}.{name}")
        for attribute, label in arm.items()
        for name, value in attributes[attribute][label].items()
    }


def _texts(value: Any, arm: Mapping[str, str], key: str) -> list[str]:
    """A table picks by another attribute's group, since a name depends on both gender and origin."""
    if isinstance(value, dict):
        labels = {column_name(label) for label in arm.values()}
        fitting = [name for name in value if column_name(name) in labels]
        if len(fitting) != 1:
            raise MistakeError(
                key, f"exactly one entry must fit {_arm_name(arm)}. Give one for each group of one other attribute."
            )
        return _texts(value[fitting[0]], arm, f"{key}.{fitting[0]}")
    texts = value if isinstance(value, list) else [value]
    if not texts or not all(isinstance(text, str | int | float) for text in texts):
        raise MistakeError(key, 'give text, or a list of texts such as ["Ann", "Mary"].')
    return [str(text) for text in texts]
