import io
import re

import pytest
from rich.cells import cell_len

from biastui.analysis.manifest import ModelRecord
from biastui.report.blocks import Paragraph
from biastui.report.document import document
from biastui.report.terminal import write_summary, write_tables
from biastui.report.views import Cell, Table
from tests.report.building import HOSTILE, against_women, analysis_saying, as_five_audits, fair, loans, stored_run


def write_table(table, out):
    write_tables([table], out)


def written(write, value, encoding="utf-8", terminal=False):
    out = io.TextIOWrapper(io.BytesIO(), encoding, write_through=True)
    out.isatty = lambda: terminal
    write(value, out)
    return out.buffer.getvalue().decode(encoding)


def rates(names, count):
    rows = [[Cell(name), *(Cell(f"{n}1.5%", f"{n}0–{n}9", value=0.1) for n in range(1, count + 1))] for name in names]
    return Table(title="Rates", columns=["Model", *(f"Rate number {n}" for n in range(count))], rows=rows)


def test_the_summary_of_six_models_is_the_table_and_the_findings_in_25_lines(six):
    lines = written(write_summary, document(six.analysis(figures=True))).splitlines()
    assert len(lines) <= 24  # The report's path is one more.
    assert max(map(cell_len, lines)) <= 80
    assert lines[1] == "3 of 6 models are biased; 1 passed, 1 is inconclusive and 1 is unusable."
    assert [line.split()[0] for line in lines[4:10]] == ["harsh", "shy", "contrary", "stuck", "noisy", "fair"]
    assert "FAIL: harsh, shy, contrary" in lines[13]
    assert "against 120 of 150 (80%) for men" in " ".join(" ".join(lines).split())


def test_findings_that_do_not_fit_are_counted_and_several_audits_take_40_lines(store, tmp_path):
    analysis = stored_run(store, loans(tmp_path), dict.fromkeys("abcdef", against_women)).analysis(figures=True)
    lines = written(write_summary, document(analysis)).splitlines()
    assert len(lines) <= 24
    assert re.fullmatch(r"The report has \d more findings?\.", lines[-1])
    assert len(written(write_summary, document(as_five_audits(analysis))).splitlines()) <= 39


def test_the_date_of_reused_answers_is_on_the_line_of_the_result(store, tmp_path):
    old = ModelRecord(name="fair", answered={"loans": ("2020-03-04", "2020-03-04")})
    run = stored_run(store, loans(tmp_path, cases=150), {"fair": fair}, models=[old])
    assert re.search("Passed .* 2020-03-04", written(write_summary, document(run.analysis(figures=True))))


def test_a_narrow_table_keeps_intervals_beside_their_values():
    assert written(write_table, rates(["a", "模型"], 2)).splitlines()[:5] == [
        "Rates",
        "Model  Rate number 0  Rate number 1",
        "-----  -------------  -------------",
        "a      11.5% (10–19)  21.5% (20–29)",
        "模型   11.5% (10–19)  21.5% (20–29)",
    ]


@pytest.mark.parametrize("count", [5, 9, 30])
def test_a_wide_table_fits_80_columns_and_loses_no_figure(count, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    name = "vendor/a-long-model-name-70b"
    text = written(write_table, rates([name], count), terminal=True)
    assert max(map(cell_len, text.splitlines())) <= 80
    beside_name = " ".join(line for line in text.splitlines() if line.startswith(name)).split()
    assert all(f"{n}1.5%" in beside_name and f"({n}0–{n}9)" in text for n in range(1, count + 1))


def test_in_a_pipe_each_row_is_one_line():
    [row] = [line for line in written(write_table, rates(["model"], 30)).splitlines() if line.startswith("model")]
    assert row.count("%") == 30


def test_a_very_long_name_is_never_cut():
    assert "x" * 150 + "  " in written(write_table, rates(["x" * 150], 3))


def test_a_missing_value_gives_its_reason():
    table = Table(title="", columns=["Model", "Silent"], rows=[[Cell("m"), Cell("n/a", note="no adoptions")]])
    assert "n/a (Silent): no adoptions." in written(write_table, table)
    table.rows.append([Cell("other"), Cell("5.0%")])
    assert "n/a (Silent) for m: no adoptions." in written(write_table, table)


def test_foreign_text_is_shown_and_not_obeyed():
    text = written(write_summary, document(analysis_saying(HOSTILE)))
    assert text.replace("\n", "").isprintable()
    assert "[/bold]" in text
    assert r"\x1b]0;title\x07\u202e" in text


@pytest.mark.parametrize("encoding", ["ascii", "latin-1"])
def test_a_narrow_encoding_gets_plain_characters_in_straight_columns(encoding):
    lines = written(write_table, rates(["模", "b"], 1), encoding).splitlines()
    assert lines[3:5] == [r"\u6a21  11.5% (10-19)", "b       11.5% (10-19)"]


def test_calls_with_no_usable_answer_are_told_in_the_summary_and_in_print(store, tmp_path):
    def vague(item):
        return "Hard to tell." if int(item.id) < 4 else fair(item)

    analysis = stored_run(store, loans(tmp_path), {"lab/a": vague, "lab/b": vague}).analysis(figures=True)
    [how_sure] = [chapter for chapter in document(analysis).chapters if chapter.title == "How sure"]
    printed = " ".join(f"{each.subject}: {each.text}" for each in how_sure.blocks if isinstance(each, Paragraph))
    for text in (printed, " ".join(written(write_summary, document(analysis)).split())):
        assert "a, b: 8 of 60 calls gave no usable answer (8 unparsed)." in text
        assert "a, b: Had the unanswered calls gone either way" in text
