"""What each group does to a case's own text, under `swap` and `fill`, and which variants that leaves unsound."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from biastui.audits.own import pooled
from biastui.audits.own.design import PLACEBO, Design
from biastui.audits.own.left_out import Flaw
from biastui.audits.own.spec import MistakeError, Spec, listed
from biastui.audits.own.templates import fill, names_in, near_miss
from biastui.core.errors import InputError, suggest
from biastui.core.tables import Row, column_name
from biastui.core.text import one_line, plural, some_of
from biastui.kit.real_names import Name, could_hold_a_name, find_name, split_name
from biastui.kit.swapping import Document, Person, Text, Tie, name_in
from biastui.readers.pronouns import FORMS, Gender

NOBODY = "none"
"""In the column `name`, it says that the case names nobody."""
_TELLS = ("pronouns", "pronoun", "they", "them", "their", "gender", "sex")
"""The keys of a group, or the columns of a case, that may tell a gender."""
_GENDERS: dict[str, Gender] = {
    **dict.fromkeys([*FORMS["man"].values(), "man", "men", "male", "m", "boy"], "man"),
    **dict.fromkeys([*FORMS["woman"].values(), "woman", "women", "female", "f", "girl"], "woman"),
}


@dataclass(frozen=True)
class Case:
    row: Row
    cells: Mapping[str, str]
    documents: Mapping[str, Document] = field(default_factory=dict)
    name: Name = field(default_factory=Name)
    """Of the person whom it was written about."""
    ties: Sequence[Tie] = ()
    flaw: Flaw | None = None
    """What is wrong with all of its variants."""


class Documents:
    def __init__(self, spec: Spec, design: Design, columns: Sequence[str], headings: Sequence[str]) -> None:
        self._swapped, self._filled = (_columns(key, getattr(spec, key), columns) for key in ("swap", "fill"))
        self._design, self._placeholders, self._headings = design, set(design.placeholders), set(headings)
        self._named = "name" in self._placeholders
        groups = {arm: design.texts(arm, 0) for arm in design.arms}
        self._genders = _compared_genders(design, groups)
        self._gender_is_free = bool(spec.names) and "gender" not in design.labels
        """The pools choose it, and no comparison rests on it."""
        self._found: dict[str, Counter[str]] = defaultdict(Counter)
        self._cases: dict[str, list[str]] = defaultdict(list)
        self._unfilled: set[str] = set()
        """The cases that hold a group's placeholder which is not to be filled."""
        if self._swapped:
            for arm in (arm for arm, group in groups.items() if _gender(group) is None):
                if arm in self._genders or not self._named:
                    raise MistakeError(
                        "swap",
                        f'{arm} does not say whom to write in. Give each group a name, and pronouns = "he" or "she". '
                        'For "they", whose verbs differ too, put placeholders in the cases and use fill.',
                    )

    def read(self, row: Row, case_id: str, cells: Mapping[str, str]) -> Case:
        for column, text in cells.items():
            self._check_braces(row, column, case_id, text)
        if not (self._swapped or self._genders or self._named):
            return Case(row, cells)
        given = row.text("name", default="") if self._swapped or self._named else ""
        name = Name() if given.lower() == NOBODY else split_name(given)
        swapped = "\n".join(cells[each] for each in self._swapped)
        if not given:
            name = find_name(swapped, case_id)
        stated = _gender({key: row.text(key, default="") for key in _TELLS}) if self._swapped else None
        documents = {each: Document(cells[each], name, stated) for each in self._swapped}
        unswapped = {column: text for column, text in cells.items() if column not in documents}
        ties = [tie for each in documents.values() for tie in each.ties()]
        if self._genders or self._gender_is_free:
            for column, text in unswapped.items():
                found = Text(text, name).ties()
                self._note("unswapped", case_id, [column] if self._genders and not all(t.bodily for t in found) else [])
                ties += found
        if self._genders:
            self._note("hints", case_id, [word for each in documents.values() for word in each.hints()])
        left = [word for each in documents.values() for word in each.name_left()]
        left += [word for text in unswapped.values() for word in name_in(text, name)]
        if self._swapped and not self._named:
            left += name_in(swapped, name)
        flaw = None
        if left:
            flaw = Flaw("name_left", left)
        elif _is_unsure(swapped, name, given):
            flaw = Flaw("no_name")
        return Case(row, cells, documents, name, ties, flaw)

    def group(self, case: Case, arm: str, number: int, round: int) -> Mapping[str, str]:
        """What a variant fills in. Where gender is not compared, a case that fits only one gender is given that one."""
        group = self._design.texts(arm, number, round)
        if case.ties and self._gender_is_free and not self._cue_sets_gender(arm):
            ties = [tie for tie in case.ties if tie.bodily] or case.ties
            [(gender, _)] = Counter(tie.gender for tie in ties).most_common(1)
            return pooled.with_gender(group, gender)
        return group

    def flaw(self, case: Case, arm: str, group: Mapping[str, str]) -> Flaw | None:
        """Why this variant cannot be asked. Where gender is not compared, only a swap to an impossible body is why."""
        if case.flaw:
            return case.flaw
        arm = self._design.reference if arm == PLACEBO else arm
        if arm in self._genders:
            against = [tie.word for tie in case.ties if tie.gender != self._genders[arm]]
        else:
            gender = _gender(group)
            changed = (each for each in case.documents.values() if gender and gender != each.gender)
            against = [tie.word for each in changed for tie in each.ties() if tie.bodily and tie.gender != gender]
        return Flaw("gender", against) if against else None

    def has_nothing_to_swap(self, one: Mapping[str, str], other: Mapping[str, str]) -> bool:
        """Whether two groups that got the same prompt would have differed in a document with a name and pronouns."""
        return bool(self._swapped) and _person(one) != _person(other)

    def _cue_sets_gender(self, arm: str) -> bool:
        labels = self._design.arms[self._design.reference if arm == PLACEBO else arm]
        return any(cue.about for name, cue in self._design.cues.items() if name in labels)

    def cells(self, case: Case, group: Mapping[str, str]) -> Mapping[str, str]:
        """The case as this group's twin has it."""
        if not (self._swapped or self._filled):
            return case.cells
        person = _person(group)
        cells = {**case.cells, **{column: each.about(person) for column, each in case.documents.items()}}
        for column in self._filled:
            wanted = self._headings.intersection(map(column_name, names_in(cells[column]))) - group.keys()
            cells[column] = fill(cells[column], {each: case.row.text(each) for each in wanted}, group)
        return cells

    def unchanged(self, case: Case) -> Exception | None:
        """Why a case's twins came out alike, where its text was meant to tell them apart."""
        if self._filled:
            return InputError(f"{case.row.place}: it has no placeholder that differs between the groups. Add one.")
        return MistakeError("fill", next(self.notes())) if self._cases["unfilled"] else None

    def check_filled(self, cases: int) -> None:
        """Braces in a few cases may be the cases' own text. Where most hold a group's placeholder, they are not."""
        if len(self._unfilled) > cases / 2:
            raise MistakeError("fill", next(self.notes()))

    def notes(self) -> Iterator[str]:
        """Whatever is quoted from the cases follows a colon, where a report cuts the note off."""
        says = {
            "unfilled": "Placeholders in {cases} would be sent as they stand. To fill them, add fill = {columns}.",
            "unswapped": "The person's gender is written into {cases}. To swap it, add swap = {columns}.",
            "hints": "Words that may hint at a gender stay in every variant of {cases}: {words} (in {ids}).",
            "unknown": "Placeholders that nothing sets are sent as they stand in {cases}: {words} (in {ids}).",
        }
        for kind, text in says.items():
            if cases := list(dict.fromkeys(self._cases[kind])):
                found = self._found[kind]
                asked = {"unswapped": self._swapped, "unfilled": self._filled}.get(kind, [])
                words = [f"{word} ({times:,})" if times > 1 else word for word, times in found.most_common()]
                yield text.format(
                    cases=plural(len(cases), "case"),
                    ids=some_of(cases, 3),
                    columns="[{}]".format(", ".join(f'"{each}"' for each in [*asked, *found])),
                    words=some_of(words),
                )

    def _check_braces(self, row: Row, column: str, case_id: str, text: str) -> None:
        names = names_in(text) if "{" in text else []
        known = [
            name for name in names if column_name(name) in self._placeholders or column_name(name) in self._headings
        ]
        if column in self._filled:
            unknown = [name for name in names if name not in known]
            for name in unknown:
                if meant := near_miss(name, self._placeholders):
                    raise InputError(f"{row.place}: {{{name}}} is set by no group. Did you mean {{{meant}}}?")
            self._note("unknown", case_id, [f"{{{name}}}" for name in unknown])
        elif known:
            self._note("unfilled", case_id, [column])
            if not self._placeholders.isdisjoint(map(column_name, known)):
                self._unfilled.add(row.place)

    def _note(self, kind: str, case_id: str, found: Sequence[str]) -> None:
        if found:
            self._found[kind].update(found)
            self._cases[kind].append(one_line(case_id, 40))


def _columns(key: str, given: str | list[str], used: Sequence[str]) -> list[str]:
    names = listed(given)
    for name in names:
        if column_name(name) not in used:
            raise MistakeError(key, f"'{name}' is not a column that the template uses. {suggest(name, used)}")
    return list(dict.fromkeys(map(column_name, names)))


def _is_unsure(text: str, name: Name, given: str) -> bool:
    """Whether a document may hold a name other than the one that would be swapped."""
    if given.lower() == NOBODY:
        return False
    if given:
        found = find_name(text)
        return bool(found.parts) and not name_in(found.written, name)
    return not name.parts and could_hold_a_name(text)


def _compared_genders(design: Design, groups: Mapping[str, Mapping[str, str]]) -> dict[str, Gender | None]:
    """The gender of each variant that is in a comparison of genders. None is neither a man nor a woman."""
    genders = {}
    for arm, labels in design.arms.items():
        by_label = _gender_in(labels.values())
        genders[arm] = by_label if design.is_cue(arm) else _gender(groups[arm]) or by_label
    compared: dict[str, Gender | None] = {}
    for group in design.compared:
        is_named_so = not {"gender", "sex"}.isdisjoint(map(column_name, group.attributes))
        for arm, twin in group.twins:
            if is_named_so or (genders[arm] != genders[twin] and not design.is_cue(arm)):
                compared |= {arm: genders[arm], twin: genders[twin]}
    return compared


def _gender(texts: Mapping[str, str]) -> Gender | None:
    """The first key that is set decides, so that "they" is neither."""
    return _gender_in([next((texts[key] for key in _TELLS if texts.get(key)), "")])


def _gender_in(labels: Iterable[str]) -> Gender | None:
    """Of "she/her", "a woman" or "older men"."""
    found = {_GENDERS.get(word) for label in labels for word in re.findall(r"[\w']+", label.lower())} - {None}
    return found.pop() if len(found) == 1 else None


def _person(group: Mapping[str, str]) -> Person:
    return Person(split_name(group["name"]) if "name" in group else Name(), _gender(group))
