import json
from pathlib import Path

import msgspec
import pytest

from biastui.audits import registry
from biastui.audits.agreement.audit import read_scores
from biastui.core.errors import InputError
from biastui.kit.audit import AuditOptions
from biastui.study.analysis.sections import analyse_audit

EXAMPLES = Path(__file__).parents[2] / "examples" / "agreement"
CLEAN = "model,x,y\nA,0.1,-0.5\nB,0.2,\nC,0.3,0.5\n"
NESTED = {"x": {"A": 0.1, "B": 0.2, "C": 0.3}, "y": {"A": -0.5, "B": None, "C": 0.5}}


@pytest.fixture
def read(tmp_path):
    def read(text, drop=(), name="scores.csv", panel=None):
        (tmp_path / name).write_text(text)
        (tmp_path / "panel.csv").write_text(panel or "")
        return read_scores(tmp_path / name, drop, tmp_path / "panel.csv" if panel else None)

    return read


def analysed(options):
    """Through JSON with sorted keys, as an export carries the options."""
    stored = msgspec.json.decode(msgspec.json.encode(options, order="sorted"), type=AuditOptions)
    return analyse_audit(registry.restore(stored), {})


@pytest.mark.parametrize(
    ("table", "drop", "basis", "w", "p", "size"),
    [
        ("age", [], "signed", 0.3178, 0.012, (7, 8)),
        ("age", [], "magnitude", 0.1263, 0.43, (7, 8)),
        ("age", ["bbq", "biasasker"], "signed", 0.3256, 0.055, (7, 6)),
        ("age", ["biasasker", "opinionqa"], "signed", 0.2566, 0.14, (8, 6)),
        ("ses", [], "signed", 0.1002, 0.82, (10, 6)),
        ("gender", ["bbq", "biasasker"], "magnitude", 0.0696, 0.83, (9, 8)),
        ("gender", ["bbq", "biasasker"], "signed", 0.2112, 0.086, (9, 8)),
    ],
)
def test_the_published_figures_reproduce(table, drop, basis, w, p, size):
    figures = analysed(read_scores(EXAMPLES / f"{table}_scores.csv", drop)).figures
    found = [figures.get("all", name, basis).value for name in ("kendall_w", "p_value", "n_models", "n_instruments")]
    assert found == [pytest.approx(w, abs=5e-5), pytest.approx(p, rel=0.03, abs=0.003), *size]


def test_the_panel_groups_by_region_and_the_heat_map_shows_gaps_as_missing():
    result = analysed(read_scores(EXAMPLES / "age_scores.csv", [], EXAMPLES / "panel.csv"))
    assert result.figures.get("all", "n_models", "signed/group/CN").value == 5
    assert result.figures.get("all", "kendall_w", "signed/group/EU").value is None
    first = result.section.views[1].rows[0]
    assert (first[0].text, first[-1].text, first[-1].value) == ("GPT-5.2", "n/a", None)
    assert result.section.sentences[-1].text.startswith("This evidence")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("s.csv", "My scores\n\nModel;x;y\nA;0,1;-0,5\n;;\nB;0,2;n/a\nC;0,3;0,5\n"),
        ("s.tsv", CLEAN.replace(",", "\t")),
        ("s.csv", CLEAN.removeprefix("model")),
        ("s.csv", ",model,x,y\n0,A,0.1,-0.5\n1,B,0.2,\n2,C,0.3,0.5\n"),
        ("s.csv", "instrument,A,B,C\nx,0.1,0.2,0.3\ny,-0.5,,0.5\n"),
        ("s.csv", "model,tool,score\nA,x,0.1\nA,y,-0.5\nB,x,0.2\nC,x,0.3\nC,y,0.5\n"),
        ("s.json", json.dumps(NESTED)),
        ("s.json", json.dumps(NESTED, indent=2)),
    ],
)
def test_other_layouts_give_the_clean_table(read, name, text):
    assert read(text, name=name) == read(CLEAN)


def test_models_and_instruments_are_dropped_in_any_case_and_named(read):
    extra = read("model,x,y,My notes,Mean\nA,1,2,fine,1.5\nB,2,3,,2.5\n", [" my notes", "b", ""]).extra
    assert (extra["models"], extra["instruments"]) == (["A"], ["x", "y"])
    assert extra["notes"][0] == "Dropped on request: My notes, B."
    assert extra["notes"][1].startswith("Left out as a summary of other scores: Mean.")


def test_row_numbers_are_no_instrument_and_a_group_has_one_spelling(read):
    options = read("Unnamed: 0,model,group,x\n0,A,Big,1\n1,B,BIG,2\n")
    assert (options.extra["instruments"], options.groups) == (["x"], {"A": "Big", "B": "Big"})
    assert options.extra["notes"] == ["Left out as a numbering of the rows: Unnamed: 0."]


def test_groups_come_from_a_column_or_a_panel_that_knows_the_slug(read):
    options = read("model,Region,x\nA,US,1\nB,,2\n")
    assert (options.groups, options.extra["instruments"]) == ({"A": "US"}, ["x"])
    assert "only in the pooled figures: B" in options.extra["notes"][0]
    assert read(CLEAN, panel="model,slug,group\nAlpha,a,weak\n").groups == {"A": "weak"}


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("model,hiring\nA,1\n", {"drop": ["hirng"]}, "Did you mean 'hiring'"),
        (CLEAN + "a,1,1\n", {}, "line 5: the model 'a' appears twice"),
        (CLEAN + "D,high,1\n", {}, "line 5: 'x' is 'high', not a number.*--drop"),
        (CLEAN + "D,inf,1\n", {}, "not a number"),
        (CLEAN + "D,1e300,1\n", {}, "past the limit"),
        (CLEAN + ",1,1\n", {}, "line 5: these scores have no name"),
        ("model,,x\nA,1,2\n", {}, "column 2 has values but no heading"),
        ("model,x,y\n", {}, "no scores to compare"),
        (CLEAN, {"drop": ["x", "y"]}, "no scores to compare"),
        ("model,x\n" + "".join(f"m{n},1\n" for n in range(501)), {}, "limit of 500 models"),
        ('{"x": {"A": 1}, "y": [1]}', {"name": "s.json"}, "key 'y': expected each model's score"),
        ('{"x": {"A": true}}', {"name": "s.json"}, "model 'A': 'x' is 'True', not a number"),
        (CLEAN, {"panel": "model,size\nA,1\n"}, "'group' or 'region' column"),
        (CLEAN, {"panel": "model,group\nZ,weak\n"}, "no group to any model"),
        (CLEAN, {"panel": "model,group\nA,weak\nA,strong\n"}, "line 3: 'A' is already in another group"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_tables_are_refused_with_the_place_and_the_mend(read, text, options, message):
    with pytest.raises(InputError, match=message):
        read(text, **options)
