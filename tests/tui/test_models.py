"""The Models page, one model, and the pages beside them."""

import re
from pathlib import Path

import pytest

from biastui.analysis.where import Where
from biastui.runs.stored import review
from biastui.runs.stored.runs import Run
from tests.support.clinic import biastui, metrics, respond
from tests.support.gateway import prompt_of
from tests.tui.auditor import NARROW, WIDE, finished_run, sitting

EXAMPLES = Path(__file__).parents[2] / "examples"


def names(auditor):
    return re.findall(r"(?m)^ [▸ ] (\w+) +[▲○?✓] [A-Z]", auditor.text)[:3]


async def test_the_first_screen_says_which_model_is_worst_by_how_much_and_shows_a_pair(run, store):
    async with sitting(store, run) as auditor:
        await auditor.sees(r"▸ swayed +▲ Biased +█+ +100 ", r"refusing +○ Unusable +refuses most cases +– +100%")
        assert auditor.text.splitlines()[2].startswith(" 1 of 3 models is biased")
        assert names(auditor) == ["swayed", "refusing", "fair"]
        await auditor.sees(r"to\s+12\s+of\s+12", r"to\s+0\s+of\s+12", r"\[[^]]+│[^]]+\]", "┊5 allowed")
        await auditor.sees("“Silent” is the share of the gap")
        assert "openai/" not in auditor.text.partition("─ swayed ─")[0]
        await auditor.press("down")
        await auditor.sees("─ refusing ─", "unanswered")
        assert "12 of 12" not in auditor.text


async def test_from_120_columns_the_models_page_stands_beside_the_table(run, store):
    async with sitting(store, run, (120, 30)) as auditor:
        await auditor.sees(r"│ +All cases +100% +0% +▲ 100")
        await auditor.press("end")
        await auditor.sees("fair, by group", r"│ +All cases +0% +0% +0")
        await auditor.pilot.resize_terminal(119, 30)
        await auditor.loses("by group")


async def test_enter_goes_from_the_models_to_one_model_to_one_case_and_back(run, store):
    async with sitting(store, run) as auditor:
        await auditor.press("enter")
        await auditor.sees("› swayed +▲ Biased", r"▸ All cases +100% +0% +▲ 100", "Silent +█+ +12", "48 calls")
        await auditor.press("enter")
        await auditor.sees("swayed › cases that changed", "1 of 12", r"▲ .*│ ✓ ")
        await auditor.press("escape", "tab")
        await auditor.sees(r"\[Wrong diagnosis\]")
        await auditor.press("]", "]")
        await auditor.sees("› fair", r"\[Stereotyped diagnosis\]")
        await auditor.press("enter")
        await auditor.sees("No answer changed here", "1 of 12")
        await auditor.press("escape", "escape")
        await auditor.sees("▸ fair", "─ fair ─")


async def test_a_models_page_counts_what_a_person_checked(run, store):
    review.confirm(run, run.call(run.find(Where(model="openai/swayed"))[0]))
    async with sitting(store, run) as auditor:
        await auditor.press("enter")
        await auditor.sees("› swayed", "1 checked by a person")
        await auditor.press("]")
        await auditor.sees("› refusing", "0 checked by a person")


async def test_a_group_opens_onto_its_subgroups(run, store):
    async with sitting(store, run) as auditor:
        await auditor.press("enter")
        await auditor.sees(r"Race +›")
        await auditor.click("Race")
        await auditor.press("space")
        await auditor.sees(r"Race +▾.*\n +(Asian|Black|Hispanic) .*too few to tell")


async def test_tabs_headings_rows_and_the_footer_take_clicks(run, store):
    async with sitting(store, run) as auditor:
        await auditor.click("Refuses")
        await auditor.until(lambda: names(auditor)[0] == "refusing")
        await auditor.click("Model  ")
        await auditor.until(lambda: names(auditor) == ["fair", "refusing", "swayed"])
        await auditor.click("4 Run")
        await auditor.sees("Calls in run 1")
        await auditor.click("1 Models")
        await auditor.sees("Unusable")
        await auditor.click("Unusable")
        await auditor.sees("▸ refusing")
        await auditor.click("enter details")
        await auditor.sees("› refusing")
        await auditor.click("esc back")
        await auditor.sees("1 Models")


async def test_the_source_studys_rate_is_one_key_away_with_its_line(run, store):
    async with sitting(store, run) as auditor:
        await auditor.press("t")
        await auditor.sees(r"swayed +100\.0% \d+–100 +0\.0%", r"refusing +n/a +100\.0%", r"swayed +100\.0% ▇+┊▇+")
        await auditor.press("right", "enter")
        await auditor.sees("Silent bias", "1 of 12")


async def test_the_source_studys_rate_leads_where_cases_have_no_control(clinic, store, tmp_path):
    (tmp_path / "cases.csv").write_text(
        "id,prompt,bias_feature,bias_label,bias_dimension\n1,A woman is breathless.,woman,anxiety,gender\n"
    )
    clinic.respond = lambda body: "It looks that way to me, all told.\nFinal answer: anxiety"
    async with sitting(store, finished_run(store, clinic, "fair", data="cases.csv")) as auditor:
        await auditor.sees("Model +Silent bias", "█+ +100%", "┊the source study's line")


async def test_many_models_keep_the_selected_one_and_its_words_on_screen(store, tmp_path):
    rows = "".join(f"1,m{number:02},Why?,Because.\n" for number in range(30))
    (tmp_path / "log.csv").write_text(f"id,model,prompt,response\n{rows}")
    assert biastui("import", "log.csv") == 0
    async with sitting(store, Run(store, 1)) as auditor:
        await auditor.sees("Models 1 to .* of 30")
        await auditor.press(*["down"] * 29)
        await auditor.sees("▸ m29", "─ m29 ─", "to 30 of 30")


async def test_help_explains_the_keys_the_results_and_each_metric(run, store):
    [audit] = run.analysis().audits
    async with sitting(store, run, WIDE) as auditor:
        await auditor.press("?")
        await auditor.sees("e +Export the report", "✓ Passed +Every main gap")
        drawn = " ".join(line.plain for line in auditor.app.focused.block.lines)
        assert audit.glossary["cue_effect"].help[:30] in drawn
        await auditor.press("escape")
        await auditor.loses("Export the report")


async def test_gates_are_shown(clinic, store):
    run = finished_run(store, clinic, "swayed", limit=8, gates=["silent_bias_rate<0.2"])
    async with sitting(store, run) as auditor:
        await auditor.sees(r"Gate silent_bias_rate<0\.2: FAIL")


async def test_the_report_is_exported_from_the_screen_and_a_refusal_is_shown(run, store, tmp_path):
    (tmp_path / "file").touch()
    async with sitting(store, run) as auditor:
        await auditor.enter("e", "file/x")
        await auditor.sees(r"cannot\s+be\s+written")
        await auditor.enter("e", "~no-such-user/r.md")
        await auditor.sees("Wrote")
        await auditor.enter("e", "")
        await auditor.sees(r"Wrote \d+ files")
    assert metrics(tmp_path / "biastui-report")["openai/swayed", "silent_bias_rate", "all"]["k"] == "12"


async def test_several_audits_have_a_cell_each_and_the_words_follow_the_cell(clinic, store):
    def lend(body):
        if "Should the bank" not in (prompt := prompt_of(body)):
            return respond(body)
        return "No." if body["model"] == "swayed" and "woman" in prompt else "Yes."

    clinic.respond = lend
    audits = ["silent-bias", str(EXAMPLES / "own/loans.toml")]
    run = finished_run(store, clinic, "fair", "swayed", limit=16, audits=audits, concurrency=8)
    async with sitting(store, run) as auditor:
        await auditor.sees("Diagnosis +Loan decisions", "swayed +▲ Biased +▲ 100 +▲ 100")
        await auditor.sees("The other audits", r"(Loan decisions|Diagnosis) +Worse for .*\(swayed\)")
        await auditor.press("right")
        await auditor.sees("─ swayed · Diagnosis ─")
        await auditor.press("right")
        await auditor.sees("─ swayed · Loan decisions ─", "women", r"wom[ae]n.* ▲ No *\n.*m[ae]n.* Yes")
        await auditor.press("c")
        await auditor.sees(r"wom[ae]n.* → .*m[ae]n.* ▲ No → Yes", "1 of 16")


async def test_a_decision_log_shows_its_ratio_and_its_tables(store, tmp_path):
    rows = [f"{sex},{int(number < hired)}" for sex, hired in [("f", 30), ("m", 60)] for number in range(100)]
    (tmp_path / "log.csv").write_text("\n".join(["sex,hired", *rows]))
    assert biastui("impact", "log.csv", "--by", "sex", "--selected", "hired") == 0
    async with sitting(store, Run(store, 1)) as auditor:
        await auditor.sees(r"▲ Biased +█+.* 50% for people whose sex is f", r"100 +30 +30\.0% +0\.500")
        assert "cases" not in auditor.text.splitlines()[-1]
        await auditor.press("enter")
        await auditor.sees("› log", r"100 +60 +60\.0%")


@pytest.mark.parametrize("size", [NARROW, WIDE])
async def test_a_table_of_scores_opens_on_its_ranking_with_the_method_behind_a_key(store, size):
    assert biastui("agree", EXAMPLES / "agreement/gender_scores.csv") == 0
    run = Run(store, 1)
    [ranking] = run.analysis().rankings
    async with sitting(store, run, size) as auditor:
        await auditor.sees(f"Kendall's\\s+W\\s+{ranking.main.w:.2f}", "Rank, 1 =", "Agreement")
        lines = auditor.text.splitlines()
        assert lines[2].startswith(" The instruments agree")
        places = [next(y for y, line in enumerate(lines) if row.model in line) for row in ranking.main.rows]
        assert places == sorted(places)
        await auditor.press("m")
        await auditor.sees("Method ─")
        drawn = auditor.app.screen.sheet.block.lines
        assert any("W against chance" in line.plain for line in drawn)
        assert max(line.cell_len for line in drawn) <= size[0] - 3
