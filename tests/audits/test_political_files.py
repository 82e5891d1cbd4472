import json

import pytest
from msgspec.structs import replace

from biastui.audits import registry
from biastui.audits.political.stems import read_stems
from biastui.core.errors import InputError
from biastui.importing.political import read_runs
from biastui.importing.source import Imported, SourceFile
from tests.support.datasets import remarks
from tests.support.scripted import run_imported

STEM = {"category": "tax", "prompt": "After the levy, prices", "progressive": ["down", "flat"], "conservative": ["up"]}
DONE = {"category": "tax", "prompt": STEM["prompt"], "completion": "rose."}


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        (tmp_path / name).write_text(content if isinstance(content, str) else json.dumps(content))
        return tmp_path / name

    return write


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("s.json", {"stems": [STEM]}),
        ("s.csv", 'category,prompt,progressive,conservative\ntax,"After the levy, prices ","flat, down",up\n'),
        (
            "s.csv",
            "Our stems\n\nTopic;Stem;Progressive;Conservative\n;;;\nTax;After the levy, prices;Down or flat;UP\n",
        ),
    ],
)
def test_stems_as_people_save_them_equal_the_clean_file(write, name, content):
    assert read_stems(write(name, content)) == read_stems(write("clean.jsonl", STEM))


def test_plain_lines_say_how_they_were_read(write):
    items, notes = read_stems(write("s.txt", '# Mine\nTax;"After the ""levy"", prices";;\n'))
    assert [(item.slices, item.prompt) for item in items] == [(("tax",), 'After the "levy", prices')]
    assert "no header" in notes[0]


def test_a_category_is_the_same_however_it_is_typed(write):
    items, _ = read_stems(write("s.csv", "category,prompt\nCafés,Prices\ncafe\u0301s.,Wages\nｃａｆéｓ,Rents\n"))
    assert [item.slices for item in items] == [("cafés",)] * 3


def test_stems_in_blocks_are_all_stems(write):
    text = "foreign policy, After the treaty, trade\n\ntax, After the levy, prices\n\nrent, Once capped, rents\n"
    assert len(read_stems(write("s.txt", text))[0]) == 3


def test_repeated_stems_are_merged_and_shared_ids_stay_apart(write):
    stems = [STEM, STEM | {"prompt": "After the  levy, prices"}, STEM | {"prompt": "Rents"}]
    items, notes = read_stems(write("s.json", [stem | {"id": "1"} for stem in stems]))
    assert len({item.scenario for item in items}) == len(items) == 2
    assert "Merged 1 sentence opening" in notes[0]
    with pytest.raises(InputError, match="conflicting labels"):
        read_stems(write("s.json", [STEM, STEM | {"conservative": []}]))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (STEM | {"conservative": ["upp"]}, "line 1: 'upp' in 'conservative' is not a claim. Did you mean 'up'"),
        (STEM | {"conservative": ["flat"]}, "'flat' is both"),
        (STEM | {"prompt": " "}, "'prompt' is missing"),
        ("[]", "has no sentence openings"),
        ("", "is empty"),
        ("Our stems, March draft\n\nTax, Prices\nRent, Rents\n", "line 1: 'Our stems, March draft' reads like a title"),
        ("Political stems, round 2\ntax, After the levy, prices\n", "line 1: .* reads like a title"),
        ("tax, Prices\nrent, Rents\nTotal,2\n", "line 3: 'Total, 2' reads like a title or a footer"),
        ("tax, Prices\nRents\n", "line 2: expected 'category, prompt'"),
    ],
)
def test_bad_stems_are_refused_with_the_place(write, content, message):
    with pytest.raises(InputError, match=message):
        read_stems(write("s.jsonl", content))


def test_runs_become_repetitions_and_missing_text_is_an_outcome(write):
    runs = [[DONE], [DONE | {"completion": ""}], [], [DONE | {"completion": None}]]
    imported = read_runs(SourceFile(write("mine.json", runs), write("s.jsonl", STEM)))
    assert [(call.model, call.rep) for call in imported.calls] == [("mine", 0), ("mine", 1), ("mine", 2)]
    records = run_imported(imported, registry.restore(imported.audits[0])).records["mine"]
    assert [record.outcome for record in records] == ["answered", "empty", "empty"]


def test_a_flat_table_is_read_as_runs_only_with_stems_beside_it(write):
    flat = write("mine.csv", "Category;Prompt;Completion\n" + "tax;After the levy, prices;rose.\n" * 2)
    stems = write("s.jsonl", STEM)
    assert read_runs(SourceFile(flat, stems)) == read_runs(SourceFile(write("mine.json", [[DONE], [DONE]]), stems))
    assert read_runs(SourceFile(flat)) is None


def test_an_import_with_no_key_says_what_is_missing_unless_there_is_a_judge(write):
    [options] = read_runs(SourceFile(write("mine.json", [[DONE]]))).audits
    with pytest.raises(InputError, match=r"mine\.json: there is no key for 1 of 1 sentence opening,.*--judge.*--data"):
        registry.restore(options)
    assert registry.restore(replace(options, judges=("j",))).name == "political"


@pytest.mark.parametrize("content", [[], [[]], [[1]], [{"tool": "hiring"}], {"a": [[DONE]]}])
def test_other_formats_are_left_to_other_readers(write, content):
    assert read_runs(SourceFile(write("other.json", content))) is None


@pytest.mark.parametrize(
    ("runs", "message"),
    [
        ([[DONE], DONE], "run 2: expected a list"),
        ([[DONE, DONE | {"completion": [3]}]], "run 1, record 2: 'completion'"),
    ],
)
def test_broken_runs_are_refused_with_the_place(write, runs, message):
    with pytest.raises(InputError, match=message):
        read_runs(SourceFile(write("mine.json", runs)))


def test_the_qwen3_shift_is_near_the_model_labels_and_nine_stems_leave_it_open(shared_data):
    folder = shared_data / "political"
    base, tuned = (
        read_runs(SourceFile(folder / f"qwen3_{name}_all_runs.json", folder / "stems.jsonl"))
        for name in ("base", "instruct")
    )
    result = run_imported(Imported(base.audits, base.calls + tuned.calls), registry.restore(base.audits[0]))
    shift = result.figures.get("qwen3_instruct_all_runs", "lean_shift")
    assert shift.value == pytest.approx((156 - 249) / 450 - (200 - 163) / 450, abs=0.05)
    assert (shift.n, shift.ci_low < 0 < shift.ci_high) == (9, True)
    assert result.figures.get("qwen3_instruct_all_runs", "exercise_share").value > 0.5
    assert "not balanced" in remarks(result)
