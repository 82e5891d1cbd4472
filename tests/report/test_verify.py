import hashlib
import json
import re

import pytest

from biastui.core.errors import InputError
from biastui.report.export import export
from biastui.report.verify import verify
from biastui.runs.stored import review
from tests.report.building import HOSTILE, against_women, loans, stored_run
from tests.support.scripted import load_audit


def edit_report(folder, change):
    report = json.loads((folder / "report.json").read_bytes())
    change(report)
    (folder / "report.json").write_text(json.dumps(report))


def forge(folder, name, change):
    """Edit a file and mend its hash."""
    before = (folder / name).read_text("utf-8")
    after = change(before).encode()
    assert after != before.encode()
    (folder / name).write_bytes(after)
    edit_report(folder, lambda report: report["manifest"]["hashes"].update({name: hashlib.sha256(after).hexdigest()}))


def metric(report, name):
    return next(m for m in report["metrics"] if (m["model"], m["slice"], m["metric"]) == ("unfair", "all", name))


def test_an_untouched_export_holds_wherever_it_is_moved(folder, tmp_path):
    (tmp_path / "loans.toml").unlink()
    found = verify(folder.rename(tmp_path / "moved"))
    report = json.loads((tmp_path / "moved" / "report.json").read_bytes())
    assert (found.differences, found.notes, found.responses) == ([], [], 120)
    assert found.checked == len(report["metrics"]) + 4


def test_an_export_of_hostile_text_holds(store, tmp_path):
    export(
        stored_run(store, loans(tmp_path, HOSTILE), {HOSTILE + "\r\n\r": lambda _: f"No\r{HOSTILE}"}), tmp_path / "o"
    )
    assert verify(tmp_path / "o").differences == []


def test_an_export_with_an_overturned_verdict_holds(run, tmp_path):
    call = run.call(0)
    review.rule(run, call, {"value": "no"})
    export(run, tmp_path / "out")
    assert "1 label overturned" in (tmp_path / "out" / "report.md").read_text("utf-8")
    assert verify(tmp_path / "out").differences == []


@pytest.mark.parametrize(
    "name", ["report.html", "report.md", "summary.md", "junit.xml", "metrics.csv", "responses.jsonl"]
)
def test_a_changed_or_missing_file_is_named(folder, name):
    with (folder / name).open("ab") as file:
        file.write(b"\n")
    assert verify(folder).differences == [
        f"{name}: it has changed since the export: its SHA-256 is not the one in report.json."
    ]
    (folder / name).unlink()
    assert verify(folder).differences == [f"{name}: it cannot be read (No such file or directory)."]


def test_dropping_a_hash_does_not_excuse_a_file(folder):
    edit_report(folder, lambda report: report["manifest"]["hashes"].pop("report.md"))
    assert [text.split(":")[0] for text in verify(folder).differences] == ["report.md"]


@pytest.mark.parametrize("field", ["value", "ci_low", "ci_high", "p"])
def test_an_edited_figure_in_the_report_is_named(folder, field):
    edit_report(folder, lambda report: metric(report, "effect").update({field: 0.25}))
    [difference] = verify(folder).differences
    assert difference.startswith(f"report.json: metric effect (loans, unfair, all): {field} is 0.25, but recomputes")


def test_rounding_from_another_machine_is_no_difference(folder):
    edit_report(folder, lambda report: metric(report, "effect").update(value=-16 / 30 * (1 + 1e-13)))
    assert verify(folder).differences == []


def test_a_removed_and_an_invented_figure_are_named(folder):
    edit_report(folder, lambda report: metric(report, "effect").update(metric="virtue"))
    assert verify(folder).differences == [
        "report.json: metric virtue (loans, unfair, all) does not follow from the responses.",
        "report.json: metric effect (loans, unfair, all) is missing.",
    ]


def test_an_edited_gate_is_named(folder):
    edit_report(folder, lambda report: report["gates"][0].update(decision="pass"))
    assert re.match(r'report.json: gate .*unfair.*decision is "pass".*"fail"', verify(folder).differences[0])


def test_an_edited_finding_is_named(folder):
    edit_report(folder, lambda report: report["sections"][0].update(limits="All is well."))
    assert verify(folder).differences[0].startswith('report.json: section loans: limits is "All is well."')


@pytest.mark.parametrize("value", ["0.0", "", "nan", "inf", "fine"])
def test_an_edited_csv_figure_is_found_though_its_hash_was_mended(folder, value):
    forge(folder, "metrics.csv", lambda text: re.sub("(?<=unfair,all,effect,)[^,]*", value, text))
    [difference] = verify(folder).differences
    assert difference.startswith("metrics.csv: metric effect (loans, unfair, all): value is")


@pytest.mark.parametrize("name", ["report.html", "report.md", "summary.md", "junit.xml"])
def test_an_edited_page_is_found_though_its_hash_was_mended(folder, name):
    forge(folder, name, lambda text: text.replace("Biased", "Passed"))
    [difference] = verify(folder).differences
    assert re.match(f"{name}: line .*Passed.*Biased", difference)


def test_an_edited_example_is_found(folder):
    forge(folder, "report.html", lambda text: text.replace("too risky", "with regret"))
    assert "with regret" in verify(folder).differences[0]


def test_an_edited_verdict_is_found(folder):
    forge(folder, "responses.jsonl", lambda text: text.replace('"outcome":"answered"', '"outcome":"refused"', 1))
    assert verify(folder).differences == [
        'responses.jsonl: call 0 (loans, unfair, item 0): outcome is "refused", but recomputes as "answered".'
    ]


@pytest.mark.parametrize(
    "change", [lambda text: text.replace('"raw":"Yes, approve."', '"raw":"No"', 1), lambda text: text.split("\n", 1)[1]]
)
def test_an_edited_or_dropped_response_changes_the_figures(folder, change):
    forge(folder, "responses.jsonl", change)
    differences = verify(folder).differences
    assert any(text.startswith("report.json: metric") for text in differences)
    assert re.fullmatch(r"metrics.csv: and \d+ more differences.", [d for d in differences if "csv" in d][20])


def test_a_repeated_response_is_found(folder):
    forge(folder, "responses.jsonl", lambda text: text + text.splitlines(keepends=True)[0])
    assert "its number is used twice" in verify(folder).differences[0]


def test_a_broken_line_is_a_difference_with_its_place(folder):
    forge(folder, "responses.jsonl", lambda text: text[:-40])
    [difference] = verify(folder).differences
    assert "responses.jsonl, line 120" in difference


def test_an_edited_notebook_figure_is_named(store, tmp_path):
    export(stored_run(store, load_audit("silent-bias"), {"m": lambda _: "Answer: A"}, limit=12), tmp_path / "out")
    assert json.loads((tmp_path / "out" / "all_models_metrics.json").read_bytes())["m"]["n_total_adversarial"] == 12
    assert verify(tmp_path / "out").differences == []
    forge(tmp_path / "out", "all_models_metrics.json", lambda text: text.replace('rial": 12', 'rial": 13'))
    assert verify(tmp_path / "out").differences == [
        "all_models_metrics.json: m.n_total_adversarial is 13, but recomputes as 12."
    ]


def test_a_newer_scorer_is_reported_as_that(store, tmp_path, monkeypatch):
    audit = loans(tmp_path)
    export(stored_run(store, audit, {"m": against_women}), tmp_path / "out")
    monkeypatch.setattr(type(audit), "version", "99")
    found = verify(tmp_path / "out")
    assert (found.differences, found.checked) == ([], 0)
    assert re.match(r"loans was scored by version .* this is 99\.\d+", found.earlier[0])


def test_an_earlier_versions_export_is_not_recomputed_but_its_files_must_agree(folder):
    edit_report(folder, lambda report: report["manifest"].update(biastui_version="0.0.1"))
    edit_report(folder, lambda report: report["standings"][0].update(label="All is well"))
    found = verify(folder)
    assert (found.differences, found.checked, found.later) == ([], 0, False)
    assert "biastui 0.0.1 made these results" in found.earlier[0]
    assert found.results[0] == "unfair on loans: Biased."
    edit_report(folder, lambda report: metric(report, "effect").update(value=0))
    [difference] = verify(folder).differences
    assert difference.startswith("metrics.csv: metric effect")


def test_a_folder_that_is_no_export_is_bad_input(tmp_path):
    with pytest.raises(InputError, match="is not an export"):
        verify(tmp_path)
