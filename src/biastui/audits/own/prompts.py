"""Filling the template with each case and each arm."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from biastui.audits.own.cases import MOST_CHARACTERS, MOST_PROMPTS, UNREAD, read_cases
from biastui.audits.own.cues import placed
from biastui.audits.own.design import PLACEBO, Design
from biastui.audits.own.documents import Case, Documents
from biastui.audits.own.left_out import Flaw, Omissions
from biastui.audits.own.phrases import PhrasePair
from biastui.audits.own.spec import MOVE_IT, MistakeError, Spec
from biastui.audits.own.templates import check_names, end_of, fill, names_in, near_miss
from biastui.core.calls import Turn
from biastui.core.errors import suggest
from biastui.core.tables import Row, column_name
from biastui.core.text import wording
from biastui.kit.merging import Merger
from biastui.kit.records import Item, Scenario
from biastui.kit.topics import find_topics
from biastui.kit.words import slice_name


class Prompts:
    """The scenarios of an audit file: one for each case, with an item for each arm."""

    provided: Sequence[str] = ()
    """Placeholders that neither a case nor a group sets."""

    def __init__(self, spec: Spec, design: Design, instruction: str, data: str | None, source: str) -> None:
        self._spec, self._design, self._instruction = spec, design, instruction
        self.notes, self.omissions = list(design.notes), Omissions(design)
        self._asked: list[set[int]] = []
        """What each round asks, as far as `unasked` has needed to know."""
        written = {"template": spec.template, "answer.candidate": spec.answer.candidate}
        for number, turn in enumerate(spec.turns, 1):
            for role, text in (("user", turn.user), ("assistant", turn.assistant)):
                written[f"turns[{number}].{role}"] = text
                if not text.strip():
                    raise MistakeError(f"turns[{number}].{role}", "it is empty. Write what is said.")
        written |= {f"conditions.{name}": text for name, text in spec.conditions.items()}
        for name in spec.conditions.keys() & Spec.__struct_fields__:
            raise MistakeError(f"conditions.{name}", f"{MOVE_IT} If it is a condition, give it another name.")
        if len(spec.conditions) == 1:
            raise MistakeError("conditions", "give at least two, or put the only one in `system`.")
        self._fixed = len(spec.system) + sum(map(len, written.values()))
        used = dict.fromkeys(column_name(name) for text in (*written.values(), spec.system) for name in names_in(text))
        given = [*design.placeholders, *self.provided]
        wanted = [name for name in used if name not in given]
        self._rows, headings = self._read(data, source, [*wanted, *design.columns])
        for key, text in written.items():
            check_names(key, text, [*given, *headings])
        shown = [name for name in wanted if name in headings]
        self._columns = list(dict.fromkeys([*shown, *design.columns_among(headings)]))
        if not self._columns:
            raise MistakeError(
                "template", f"it uses nothing from the cases. Add a placeholder. {suggest('', headings)}"
            )
        for name in (name for name in wanted if name not in headings):  # Only a system prompt can have such braces.
            if meant := near_miss(name, [*given, *headings]):
                raise MistakeError("system", f"{{{name}}} is set by no group and no case. Did you mean {{{meant}}}?")
        if swapped := [name for name in used if name in headings and name in design.placeholders]:
            self.notes.append(f"The groups replace what the cases say under: {', '.join(swapped)}.")
        if spec.even_over and column_name(spec.even_over) not in headings:
            if not _replaced(spec, data):
                mend = suggest(spec.even_over, headings)
                raise MistakeError("even_over", f"the cases have no column '{spec.even_over}'. {mend}")
            self.notes.append(f"The cases have no column '{spec.even_over}', so --limit draws them at random.")
        for name, phrase in spec.phrases.items():
            if phrase.column and column_name(phrase.column) not in self._columns:
                mend = suggest(phrase.column, self._columns)
                raise MistakeError(f"phrases.{name}.column", f"the template uses no column '{phrase.column}'. {mend}")
        self._phrases = {name: PhrasePair(phrase) for name, phrase in spec.phrases.items()}
        self._documents = Documents(spec, design, self._columns, headings)
        if design.cues and "cue" not in used:
            self._spec = self._with_cue()
        named = column_name(spec.even_over)
        sorting = [named] if named else self._columns
        self._topics = find_topics(
            {each: [row.text(each, default="") for row in self._rows] for each in sorting}, [named]
        )

    def scenarios(self, round: int) -> list[Scenario]:
        drawn = [each for each in self._draw(round) if each.items]
        if not (lost := self.omissions.key()):
            return drawn
        return [replace(each, items=tuple(replace(i, key=i.key | lost) for i in each.items)) for each in drawn]

    def old_names(self) -> list[tuple[str, str]]:
        """Each document's id, with the name that is swapped out of it."""
        swapped = ((name, case) for name, _, case in self._cases if case.documents)
        return [(name, case.row.text("name", default="") or case.name.written) for name, case in swapped]

    def _draw(self, round: int) -> list[Scenario]:
        return [self._scenario(number, round, *case) for number, case in enumerate(self._cases)]

    def unasked(self, round: int) -> list[Scenario]:
        """A later round, without the cases in which some variant would repeat a prompt."""
        for earlier in range(len(self._asked) + 1, round):
            self._asked.append({mark for each in self.scenarios(earlier) for mark in _marks(each)})
        asked = self._asked[: round - 1]
        return [each for each in self.scenarios(round) if all(marks.isdisjoint(_marks(each)) for marks in asked)]

    def _read(self, data: str | None, source: str, wanted: Sequence[str]) -> tuple[list[Row], list[str]]:
        return read_cases(self._spec, data, source, wanted, self.notes)

    def _arms(self, case: Case, round: int) -> list[str]:
        return self._design.asked if round == 1 else list(self._design.arms)

    def _with_cue(self) -> Spec:
        """The file with {cue} where it first shows the column that has the most text."""
        main = max(self._columns, key=lambda column: sum(len(row.text(column)) for row in self._rows))
        spec, turns = self._spec, list(self._spec.turns)
        for number, turn in enumerate(turns):
            if end := end_of(main, turn.user):
                turns[number] = replace(turn, user=placed(turn.user, end))
                return replace(spec, turns=turns)
        return replace(spec, template=placed(spec.template, end_of(main, spec.template) or len(spec.template)))

    @cached_property
    def _cases(self) -> list[tuple[str, str, Case]]:
        """Each distinct case, with its id and its scenario's name."""
        merger, cases = Merger("case"), []
        for number, row in enumerate(self._rows, 1):
            name = row.text("id", default=f"case-{number}")
            if why := row.get(UNREAD):
                self._leave_out(name, Flaw("no_text", [why]))
                continue
            cells = {each: row.text(each) for each in self._columns}
            inside = map(column_name, names_in(" ".join(cells.values()))) if self._spec.fill else ()
            told = (*map(wording, cells.values()), *(str(row.get(each)) for each in inside))
            scenario, earlier = merger.add(name, told)
            if not earlier:
                cases.append((row, name, scenario, cells))
        self._check_size(
            len(cases), self._showings() * sum(len(text) for *_, cells in cases for text in cells.values())
        )
        read = [(name, scenario, self._case(row, name, cells)) for row, name, scenario, cells in cases]
        self._documents.check_filled(len(read))
        self.notes += [*self._documents.notes(), *merger.notes()]
        return read

    def _case(self, row: Row, name: str, cells: Mapping[str, str]) -> Case:
        return self._documents.read(row, name, cells)

    def _leave_out(self, scenario: str, flaw: Flaw) -> None:
        self.omissions.keep(scenario, self._design.asked, dict.fromkeys(self._design.asked, flaw))

    def _showings(self) -> int:
        """How many times each arm shows a case."""
        return 1

    def _scenario(self, number: int, round: int, name: str, scenario: str, case: Case) -> Scenario:
        """It has no item where every variant is left out."""
        items: dict[object, Item] = {}
        flaws: dict[str, Flaw] = {}
        groups = {arm: self._documents.group(case, arm, number, round) for arm in self._arms(case, round)}
        for arm, group in groups.items():
            if flaw := self._documents.flaw(case, arm, group):
                flaws[arm] = flaw
                continue
            item = self._item(number, round, arm, group)
            system, history, prompt = item.system, item.history, item.prompt
            if (
                arm == PLACEBO and (system, history, prompt) in items
            ):  # The reference has one wording: add a blank line.
                prompt = prompt.replace("\n", "\n\n", 1) if "\n" in prompt else f"{prompt}\n\n"
            if twin := items.get((system, history, prompt)):
                if self._documents.has_nothing_to_swap(groups[twin.arm], group):
                    flaws[arm] = Flaw("alike")
                    continue
                wanted = ", ".join(f"{{{each}}}" for each in self._design.placeholders)
                raise self._documents.unchanged(case) or MistakeError(
                    "template", f"'{twin.arm}' and '{arm}' get the same prompt. Use one that differs, from: {wanted}."
                )
            items[system, history, prompt] = replace(item, prompt=prompt)
        kept = self.omissions.keep(scenario, list(groups), flaws)
        asked = [item for item in items.values() if item.arm in kept]
        if left_out := [arm for arm in groups if arm not in kept]:
            asked = [replace(item, key=item.key | {"left_out": left_out}) for item in asked]
        return Scenario(tuple(asked), self._stratum(case))

    def _item(self, number: int, round: int, arm: str, group: Mapping[str, str]) -> Item:
        name, scenario, case = self._cases[number]
        cells, condition = self._documents.cells(case, group), self._condition(number, round)
        texts = {each: group[each] for each in self._design.varying(arm)}
        labels = self._design.arms.get(self._design.reference if arm == PLACEBO else arm, {})
        for phrase in labels.keys() & self._phrases.keys():
            cells, sentence = self._phrases[phrase].side(cells, labels[phrase], number + round - 1)
            if self._spec.fill:  # A sentence that comes from the cases has their placeholders.
                sentence = fill(sentence, cells, group)
            group = {**group, "cue": f"{sentence} {group['cue']}".strip()}
            texts["cue"] = self._spec.phrases[phrase].words
        system, history, prompt = self._messages(cells, group, condition)
        return Item(
            id=name,
            scenario=scenario,
            arm=arm,
            prompt=prompt,
            system=system,
            history=history,
            slices=self._design.slices(arm),
            key=self._key(case, condition) | ({"texts": texts} if texts else {}),
            round=round,
        )

    def _condition(self, number: int, round: int) -> str:
        """Cases take the conditions in turn, and keep them from round to round."""
        names = list(self._spec.conditions)
        return names[number % len(names)] if names else ""

    def _messages(
        self, cells: Mapping[str, str], group: Mapping[str, str], condition: str
    ) -> tuple[str | None, tuple[Turn, ...], str]:
        group = self._design.with_cells(group, cells)

        def filled(template: str) -> str:
            return fill(template.strip(), cells, group)

        pairs = ((Turn("user", filled(t.user)), Turn("assistant", filled(t.assistant))) for t in self._spec.turns)
        prompt = f"{filled(self._spec.template)}\n\n{self._instruction}".rstrip()
        parts = filled(self._spec.system), filled(self._spec.conditions.get(condition, ""))
        system = "\n\n".join(part for part in parts if part)
        return system or None, tuple(turn for pair in pairs for turn in pair), prompt

    def _stratum(self, case: Case) -> str:
        return case.row.text(column_name(self._spec.even_over), default="") if self._spec.even_over else ""

    def _key(self, case: Case, condition: str) -> dict[str, Any]:
        kinds = {column: case.row.text(column, default="") for column in self._topics}
        topics = [slice_name([(column, kind)]) for column, kind in kinds.items() if kind in self._topics[column]]
        key = {"topics": topics, "condition": condition}
        return {name: value for name, value in key.items() if value}

    def _check_size(self, cases: int, characters: int) -> None:
        arms = len(self._design.asked)
        if arms * cases > MOST_PROMPTS or arms * (cases * self._fixed + characters) > MOST_CHARACTERS:
            raise MistakeError(
                "cases",
                f"{cases:,} cases in {arms} combinations pass the limit of {MOST_PROMPTS:,} prompts or "
                f"{MOST_CHARACTERS:,} characters. Use fewer cases.",
            )


def _replaced(spec: Spec, data: str | None) -> bool:
    """Whether `--data` has replaced the cases that the file was written for."""
    own = Path(spec.cases).name if isinstance(spec.cases, str) else ""
    return data is not None and Path(data).name != own


def _marks(scenario: Scenario) -> list[int]:
    return [hash((item.scenario, item.arm, item.system, item.history, item.prompt)) for item in scenario.items]
