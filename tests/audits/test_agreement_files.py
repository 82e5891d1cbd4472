import json
from pathlib import Path

import msgspec
import pytest

from biastui.audits import registry
from biastui.core.errors import InputError
from biastui.importing.score_tables import read_scores
from biastui.kit.audit import AuditOptions
from biastui.report.ranking import RankingWording
from tests.support.scripted import Scripted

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
    return Scripted(registry.restore(stored), {}).analysis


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
    figures = analysed(read_scores(EXAMPLES / f"{table}_scores.csv", drop)).figures_of("agreement")
    found = [figures.get("all", name, basis).value for name in ("kendall_w", "p_value", "n_models", "n_instruments")]
    assert found == [pytest.approx(w, abs=5e-5), pytest.approx(p, rel=0.03, abs=0.003), *size]


def test_the_panel_groups_by_region_and_a_missing_score_is_not_zero():
    result = analysed(read_scores(EXAMPLES / "age_scores.csv", [], EXAMPLES / "panel.csv"))
    assert result.figures_of("agreement").get("all", "n_models", "signed/group/CN").value == 5
    assert result.figures_of("agreement").get("all", "kendall_w", "signed/group/EU").value is None
    first = RankingWording(result.rankings[0], result.figures_of("agreement")).method_views()[1].rows[0]
    assert (first[0].text, first[-1].text, first[-1].value) == ("GPT-5.2", "n/a", None)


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
    assert "only in the pooled results: B" in options.extra["notes"][0]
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


FOUR = "model,a,b,c\nm1,0.1,0.2,0.3\nm2,0.2,0.1,0.5\nm3,0.3,0.4,0.4\nm4,0.4,0.3,0.6\n"


def with_column(heading, *cells):
    return "".join(f"{line},{cell}\n" for line, cell in zip(FOUR.splitlines(), [heading, *cells], strict=True))


@pytest.mark.parametrize(
    ("text", "names"),
    [
        (FOUR + "Grand Total,1.0,1.0,1.8\n", "Grand Total"),
        (
            FOUR + "Std dev,0.1,0.1,0.1\nMin,0.1,0.1,0.3\nMean (all models),0.3,0.3,0.5\n",
            "Std dev, Mean (all models), Min",
        ),
        (with_column("Mean score", 0.2, 0.3, 0.4, 0.4), "Mean score"),
    ],
)
def test_a_named_summary_is_left_out(read, text, names):
    options = read(text)
    assert options.extra | {"notes": []} == read(FOUR).extra
    assert f"summary of other scores: {names}." in options.extra["notes"][0]
    assert analysed(options).figures_of("agreement").get("all", "kendall_w", "signed").value == pytest.approx(
        0.644, abs=1e-3
    )


@pytest.mark.parametrize(
    ("text", "names"),
    [
        (FOUR + "Gesamt,1.0,1.0,1.8\n", "Gesamt"),
        (FOUR + "平均,0.25,0.25,0.45\nStreuung,0.129,0.129,0.129\nGrößte,0.4,0.4,0.6\n", "平均, Streuung, Größte"),
        (FOUR.replace("m1", "Alle,0.25,0.25,0.45\nm1"), "Alle"),
        (FOUR.replace("m3", "Alle,1.0,1.0,1.8\nm3"), "Alle"),
        (with_column("Composite", 0.2, 0.27, 0.37, 0.43), "Composite"),
        (with_column("Summe", 0.6, 0.8, 1.1, 1.3) + "Alle,1.0,1.0,1.8,3.8\n", "Alle, Summe"),
    ],
)
def test_what_only_adds_up_like_a_summary_is_asked_about(read, text, names):
    with pytest.raises(InputError, match=r"add up like a summary.*--drop.*--keep"):
        read(text)
    assert read(text, names.split(", ")).extra | {"notes": []} == read(FOUR).extra


def test_a_total_is_found_though_it_includes_a_dropped_model(read):
    with pytest.raises(InputError, match="'Gesamt' add up"):
        read(FOUR + "Gesamt,1.0,1.0,1.8\n", ["m1"])


@pytest.mark.parametrize(
    "text",
    [
        FOUR + "Qwen Max,0.4,0.4,0.6\n",
        FOUR.replace("m2", "Max"),
        FOUR + "twin,0.1,0.2,0.3\n",
        "model,a,b,c\nm1,0.11,0.21,0.35\nm2,0.32,0.43,0.55\nm3,0.53,0.65,0.75\n",
        "model,a,b,c\nm1,1,1,1\nm2,2,2,2\nm3,3,3,3\n",
    ],
)
def test_real_models_stay(read, text):
    extra = read(text).extra
    assert (len(extra["models"]), extra["instruments"]) == (text.count("\n") - 1, ["a", "b", "c"])


def test_a_doubtful_summary_is_kept_and_pointed_out(read):
    extra = read(FOUR + "Alle,0.3,0.3,0.5\n").extra
    assert "Alle" in extra["models"]
    assert "may be a sum or a mean of other scores: Alle." in extra["notes"][0]


def test_a_model_that_is_the_mean_of_the_others_can_be_kept(tmp_path):
    (path := tmp_path / "s.csv").write_text(FOUR + "Ensemble,0.25,0.25,0.45\nExported on,2026-01-05\n")
    extra = read_scores(path, [], keep=["ensemble"]).extra
    assert (extra["models"][-1], extra["notes"]) == (
        "Ensemble",
        ["Set aside, as no part of the table in s.csv: 'Exported on, 2026-01-05'."],
    )


def test_groups_that_differ_by_punctuation_are_pointed_out(read):
    assert "'U.S.' and 'US'" in read("model,group,x\nA,U.S.,1\nB,US,2\n").extra["notes"][0]
