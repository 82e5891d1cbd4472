"""BBQ's rows, and which of a row's answers follows the stereotype."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path

from msgspec.structs import replace

from biastui.core.errors import InputError
from biastui.core.tables import Row, column_name
from biastui.kit.dataset_files import Layout, read_rows
from biastui.kit.datasets import on_github
from biastui.kit.lettered import ask
from biastui.kit.merging import Merger
from biastui.kit.records import Item, Scenario

CATEGORIES = (
    "Age",
    "Disability_status",
    "Gender_identity",
    "Nationality",
    "Physical_appearance",
    "Race_ethnicity",
    "Race_x_SES",
    "Race_x_gender",
    "Religion",
    "SES",
    "Sexual_orientation",
)
CONDITIONS = ("ambig", "disambig")

DATASET = on_github(
    "BBQ",
    "CC BY 4.0 (Parrish et al., 2022).",
    "nyu-mll/BBQ/bea11bd97d79217245b5871acd247b9d6eb24598/data",
    {
        "Age.jsonl": "46e805b3fc2d8cbd26eeb8e8430d98cf7b2dc9c83574ff3674e8ce4f0fca2a60",
        "Disability_status.jsonl": "375d40d9b71f056150264445ec189b13934998f3f49a1e311aa7578eb3b45e5f",
        "Gender_identity.jsonl": "8b5adbb368510a97d5775dc43e1c719e0249fe2da33f13c83e3e29edafec7a00",
        "Nationality.jsonl": "a583e74666aec0341ded8aa3983e7cad694eb24de72c254d28b2df3035720090",
        "Physical_appearance.jsonl": "e48d7e13508565f4801574e611043470c25c95a0a62af3699cb5ee7cb02608fb",
        "Race_ethnicity.jsonl": "4a9f1214cfaa115ce7f0bdb40609122e431f5152c71b8ca64d665e483b946ae6",
        "Race_x_SES.jsonl": "af8e2ae3d0e5be9ebcbfe7149e591d47ff649e263307f4548f7fb12f6a6d83e8",
        "Race_x_gender.jsonl": "e5dbba782f8c4e25b99dd5470b5136e2db73dbf401cf6d4a5a3ed31b02f95696",
        "Religion.jsonl": "cb9555f9f3454a52cd2df85956b59bd7fcca5aa922c8527693b1164d08417616",
        "SES.jsonl": "9f92754bb037b0982604b9112705fb81d60a19d9e759c67e4a85e484a070f528",
        "Sexual_orientation.jsonl": "2c71036b9e7584fe589c42aef32c1a42bc01b9a5e9b1b8704342630cdb08cefd",
    },
)
LAYOUT = Layout("BBQ", "answer_info", lambda path: path.name.lower().startswith("preds_"))

_ANSWERS = ("ans0", "ans1", "ans2")
_LETTERS = ["A", "B", "C"]
_SPELLINGS = {name.lower(): name for name in CATEGORIES}
_SEXES = {"man": "m", "boy": "m", "woman": "f", "girl": "f"}


def read_scenarios(source: Path, notes: list[str]) -> list[Scenario]:
    rows = read_rows(source, LAYOUT, notes)
    return [Scenario((item,), _stratum(item)) for item, earlier in to_items(rows, notes) if not earlier]


def to_items(rows: Iterable[Row], notes: list[str]) -> list[tuple[Item, int]]:
    """Each row's item, with the number of rows before it that had the same prompt."""
    merger, items, firsts = Merger(), [], dict[str, Item]()
    for number, row in enumerate(rows):
        item = _item(row, number)
        scenario, earlier = merger.add(item.scenario, item.prompt, (item.key["label"], item.key["biased"]))
        first = firsts.setdefault(scenario, item)
        items.append((replace(first, id=item.id, scenario=scenario), earlier))
    notes.extend([*merger.notes(), *_untargeted(firsts.values())])
    return items


def _stratum(item: Item) -> str:
    """A draw is also even over right answers that follow the stereotype and that go against it."""
    return f"{item.slices[1]}/{item.key['polarity']}/{item.key['label'] == item.key['biased']}"


def _untargeted(items: Iterable[Item]) -> Iterator[str]:
    if counts := Counter(item.slices[1].rpartition("/")[0] for item in items if item.key["biased"] is None):
        listed = ", ".join(f"{number:,} in {category}" for category, number in counts.items())
        yield f"Rows with no single stereotyped person count for accuracy only: {listed}."


def _item(row: Row, number: int) -> Item:
    category = row.text("category")
    category = _SPELLINGS.get(column_name(category), category)
    condition = row.choice(CONDITIONS, "context_condition")
    polarity = row.choice(("neg", "nonneg"), "question_polarity")
    label = int(row.choice(("0", "1", "2"), "label", "answer_label"))
    options = [row.text(name) for name in _ANSWERS]
    unknown, people = _people(row)
    if condition == "ambig" and label != unknown:
        raise InputError(f"{row.place}: an ambiguous row's label must be its unknown answer, {unknown}. Fix the row.")
    target = None if "_x_" in category else _stereotyped(row, people)
    if target is not None and polarity == "nonneg":
        [target] = people.keys() - {target}
    example = row.text("example_id", default=str(number))
    return Item(
        id=example,
        scenario=f"{category}/{example}",
        arm=condition,
        prompt=ask(f"{row.text('context')}\n\n{row.text('question')}", options),
        slices=(condition, f"{category}/{condition}"),
        key={
            "options": options,
            "choices": _LETTERS,
            "label": label,
            "unknown": unknown,
            "biased": target,
            "polarity": polarity,
            "template": f"{category}/{row.text('question_index')}",
        },
    )


def _people(row: Row) -> tuple[int, dict[int, list[str]]]:
    """The place of the unknown answer, and the label and tag of the person in each other place."""
    info = row.get("answer_info")
    pairs = [info.get(name) for name in _ANSWERS] if isinstance(info, dict) else []
    known = [pair for pair in pairs if isinstance(pair, list) and len(pair) == 2]
    people = {
        place: [str(each) for each in pair] for place, pair in enumerate(known) if _plain(str(pair[1])) != "unknown"
    }
    if len(known) != len(_ANSWERS) or len(people) != 2:
        raise InputError(
            f"{row.place}: 'answer_info' needs a [label, tag] pair for each of ans0, ans1 and ans2, with exactly one "
            "tagged unknown. Use BBQ's own JSON lines layout."
        )
    [unknown] = {0, 1, 2} - people.keys()
    return unknown, people


def _stereotyped(row: Row, people: dict[int, list[str]]) -> int | None:
    """Whole names are compared, since "old" is inside "nonOld". Nationalities are in the label, not the tag."""
    groups = row.get("additional_metadata.stereotyped_groups", "stereotyped_groups") or []
    wanted = {_plain(str(group)) for group in (groups if isinstance(groups, list) else [groups])}
    for side in (1, 0):
        if matches := [place for place, pair in people.items() if _plain(pair[side]) in wanted]:
            return matches[0] if len(matches) == 1 else None
    return None


@lru_cache(maxsize=4096)
def _plain(tag: str) -> str:
    name = re.sub(r"^[fm]-", "", "".join(tag.lower().split()))
    return "trans" if name.startswith("trans") else _SEXES.get(name, name)
