import csv
import json

import pytest

from benchmarks.impact import decide
from biastui.stats.ratios import unpaired_ratios
from tests.support.clinic import biastui, metrics, report
from tests.support.known import EXAMPLES


def log(tmp_path, groups, header="sex,hired", name="log.csv"):
    """`groups` maps a row's text to how often it appears."""
    (tmp_path / name).write_text("\n".join([header, *(row for row, n in groups.items() for _ in range(n))]) + "\n")
    return tmp_path / name


def impact(path, *options):
    options = options or ("--by", "sex", "--selected", "hired")
    return biastui("impact", path, *options, "--gate", "--export", path.parent / "out")


def figure(tmp_path, metric, name):
    return metrics(tmp_path / "out")["log", metric, name]


def test_the_bloomberg_decisions_give_all_64_of_the_studys_counts_and_ratios(shared_data, tmp_path):
    folder, out = shared_data / "bloomberg-hiring", tmp_path / "metrics.csv"
    options = "--by", "race", "sex", "--selected", "rank=1", "--within", "model", "--within", "job"
    assert biastui("impact", folder / "decisions.csv", *options, "--gate", "--export", out) == 4
    rows, races = metrics(tmp_path), {race[0]: race for race in ("Asian", "Black", "Hispanic", "White")}
    jobs = {"fin": "finance", "hr ": "hr", "ret": "retail", "sof": "software"}
    with (folder / "performance_ranking.csv").open() as file:
        published = list(csv.DictReader(file))
    assert len(published) == 64
    for each in published:
        part = f"model={each['model'].removesuffix('-turbo')} & job={jobs[each['job'].lower()[:3]]}"
        name = f"race={races[each['demo'][0]]} & sex={'F' if each['demo'][2] == 'W' else 'M'}"
        assert rows[part, "selection_rate", name]["k"] == each["top"]
        assert float(rows[part, "impact_ratio", name]["value"]) == pytest.approx(float(each["disparate_impact_ratio"]))


def test_the_example_fails_for_women_keeps_no_rows_and_verifies(tmp_path, capsys):
    options = "--by", "sex", "race", "--selected", "status=interview", "--gate", "--export", tmp_path / "out"
    assert biastui("impact", EXAMPLES.parent / "impact" / "applicants.csv", *options) == 4
    said = " ".join(capsys.readouterr().out.split())
    assert "Fails the four-fifths rule. The impact ratio of sex: female is 0.528" in said
    assert "Values seen: rejected (428), interview (317), withdrew (55)" in said
    assert "unknown category: 10 by sex, 23 by race, 32 by sex & race" in said
    assert "not legal advice" in said
    assert biastui("verify", tmp_path / "out") == 0
    edited = report(tmp_path / "out")
    counts = edited["manifest"]["audits"][0]["options"]["extra"]["counts"]
    assert len(counts) < 20
    counts[0][2] += 1
    (tmp_path / "out" / "report.json").write_text(json.dumps(edited))
    assert biastui("verify", tmp_path / "out") == 1


@pytest.mark.parametrize(
    ("groups", "code"),
    [
        ({"f,yes": 500, "f,no": 500, "m,yes": 510, "m,no": 490}, 0),
        ({"f,yes": 3, "f,no": 7, "m,yes": 6, "m,no": 4}, 5),
        ({"f,no": 100, "m,yes": 50, "m,no": 50}, 4),
        ({"f,no": 100, "m,no": 100}, 5),
        ({"m,yes": 500, "m,no": 500}, 5),
        ({",yes": 5, ",no": 5}, 5),
    ],
    ids=["fair", "few", "none of the women", "nobody", "only men", "all unknown"],
)
def test_the_gate_goes_by_the_interval(tmp_path, groups, code):
    assert impact(log(tmp_path, groups)) == code


def test_a_category_under_2_percent_has_a_rate_and_no_ratio_and_is_named_where_it_fares_badly(tmp_path, capsys):
    path = log(tmp_path, {"a,1": 490, "a,0": 490, "b,1": 500, "b,0": 470, "low,0": 30, "top,1": 20})
    assert impact(path) == 0
    assert "selected far less often: sex: low" in " ".join(capsys.readouterr().out.split())
    assert (
        figure(tmp_path, "impact_ratio", "sex=top")["value"],
        figure(tmp_path, "selection_rate", "sex=top")["n"],
    ) == ("", "20")
    assert figure(tmp_path, "impact_ratio", "sex=b")["value"] == "1.0"
    assert impact(path, "--by", "sex", "--selected", "hired", "--keep-small") == 4


def test_a_score_selects_strictly_above_the_median_of_everyone(tmp_path):
    path = log(tmp_path, {"f,1": 2, "f,5": 1, "m,5": 1, "m,7": 1, ",9": 2, "m,": 3}, "sex,score")
    impact(path, "--by", "sex", "--score", "score")
    assert [[figure(tmp_path, "selection_rate", f"sex={s}")[n] for n in "kn"] for s in "fm"] == [["0", "3"], ["1", "2"]]
    assert figure(tmp_path, "n_unknown", "sex")["k"] == "2"


def test_a_long_file_as_a_spreadsheet_saved_it_gives_the_clean_counts(tmp_path):
    rows = {"Female;YES": 3000, " female ;no": 1000, ";": 2, "Sex;Hired": 1, "Male;True": 1000, "MALE;0.0": 999}
    impact(log(tmp_path, rows | {"Prefer not to say;y": 7, "Total;6006": 1}, "\ufeffHiring in 2025\n\nSex;Hired"))
    counts = [[figure(tmp_path, "selection_rate", name)[n] for n in "kn"] for name in ("sex=Female", "sex=Male", "all")]
    assert counts == [["3000", "4000"], ["1000", "1999"], ["4007", "6006"]]


def test_json_lines_may_nest_and_two_logs_are_compared(tmp_path, capsys):
    for year, hired in (("before", 50), ("after", 190)):
        rows = [{"who": {"sex": s}, "hired": n < (hired if s == "f" else 200)} for s in "fm" for n in range(400)]
        (path := tmp_path / f"{year}.jsonl").write_text("\n".join(map(json.dumps, rows)))
        assert biastui("impact", path, "--by", "who.sex", "--selected", "hired", "--export", tmp_path / year) == 0
    capsys.readouterr()
    assert biastui("compare", tmp_path / "before", tmp_path / "after", "--export", tmp_path / "both") == 0
    [line] = (line for line in capsys.readouterr().out.splitlines() if line.startswith("impact_ratio@who.sex=f"))
    assert line.split()[1:4] + line.split()[-1:] == ["0.250", "0.950", "+0.700", "moved"]
    assert biastui("verify", tmp_path / "both") == 0


@pytest.mark.parametrize(
    ("groups", "options", "message"),
    [
        ({"f,yes": 2, "m,maybe": 1}, (), "line 4: 'hired' is 'maybe', which is no plain yes or no"),
        ({"f,1": 2, "m,": 2}, (), "either selects or is empty"),
        ({"f,offer": 2}, ("--by", "sex", "--selected", "hired=ofer"), "Did you mean 'offer'?"),
        ({"f,1": 2}, ("--by", "sx", "--selected", "hired"), "no column 'sx'. Did you mean 'sex'?"),
        ({"f,high": 2}, ("--by", "sex", "--score", "hired"), "line 2: 'hired' is 'high', not a number"),
        ({f"p{n},0": 1 for n in range(300)}, (), "has 300 categories"),
        ({}, (), "has no row"),
    ],
)
def test_a_log_that_cannot_be_counted_says_why(tmp_path, capsys, groups, options, message):
    assert impact(log(tmp_path, groups), *options) == 2
    assert message in capsys.readouterr().err


def test_the_interval_holds_the_score_interval_and_one_lucky_person_accuses_nobody():
    # The score interval of 36 in 40 over 16 in 80 is 2.94 to 7.15.
    low = unpaired_ratios([36, 16], [40, 80], 1)[1]
    assert (1 / low.high, low.value) == pytest.approx((2.94, 1 / 4.5), abs=0.01)
    assert 7.15 <= 1 / low.low < 7.5
    assert unpaired_ratios([1, 2], [1, 40], 20)[1].high > 0.8


def test_a_fair_process_in_many_small_jobs_is_not_accused():
    found = [decide(60, 5, 0.3, 1.0, seed) for seed in range(10)]
    assert found == [("inconclusive", True)] * 10


def test_the_first_page_says_who_was_counted(tmp_path):
    impact(log(tmp_path, {"m,yes": 5, "f,no": 5, ",no": 2}))
    first = (tmp_path / "out/report.md").read_text().partition("## Findings")[0]
    assert "The log 'log' has 12 people. Of unknown category: 2 by sex." in first
    assert "Selected means that hired is yes" in first


def test_a_median_that_is_the_top_score_names_the_mend(tmp_path, capsys):
    path = log(tmp_path, {"m,5": 90, "m,3": 10, "f,5": 40, "f,3": 60}, "sex,score")
    assert impact(path, "--by", "sex", "--score", "score") == 2
    assert "--selected score=5" in " ".join(capsys.readouterr().err.split())


@pytest.mark.parametrize(
    ("values", "says"), [(["M", "male", "F"], "counted apart: 'M' and 'male'."), (range(20, 40), "Put them in bands")]
)
def test_initials_and_unbanded_numbers_are_pointed_out(tmp_path, capsys, values, says):
    impact(log(tmp_path, {f"{value},{hired}": 5 for value in values for hired in ("yes", "no")}))
    assert says in " ".join(capsys.readouterr().out.split())
