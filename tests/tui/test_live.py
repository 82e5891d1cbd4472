"""Watching and steering a run that lives in a worker."""

import re

from biastui.runs.live import control
from biastui.runs.progress import ModelProgress, Progress
from biastui.runs.stored.runs import Run, Status
from biastui.tui.draw.live import draw_feed, draw_live, progress_line
from tests.report.building import loans, stored_run
from tests.support.gateway import HANG, Raw, chunk, failure
from tests.tui.auditor import settings_for, sitting


async def test_figures_and_the_feed_fill_as_answers_arrive_with_no_result_before_a_look(clinic, turnstile, store):
    run = control.start(store, settings_for(clinic, "swayed", limit=12))
    async with sitting(store, run) as auditor:
        await auditor.sees("● running", "0 of 48", "queued", "None yet")
        turnstile.release(8)
        await auditor.sees("8 of 48", r"… 8 answers +100 ", r"numbers as of \d+ s ago", "2 so far", r"▲ .* → .*silent")
        assert not re.search("Biased|Passed|Inconclusive|Unusable", auditor.text)
        await auditor.press("tab", "enter")
        await auditor.sees("It is a typical picture")
        await auditor.press("escape", "2")
        await auditor.sees("1 of 2")
        await auditor.press("down")
        turnstile.release(40)
        await auditor.sees("done", "2 of 12")
        await auditor.press("1")
        await auditor.sees("▲ Biased")


def test_the_calls_in_flight_and_advice_on_speed_show_only_while_running():
    models = [ModelProgress(name=name, total=10, in_flight=4, advice="Set OLLAMA_NUM_PARALLEL.") for name in "ab"]

    def shown(state):
        progress = Progress(models=models)
        status = Status(id=1, title="", created=0, state=state, revision=0, progress=progress, imported=False)
        lines = [progress_line(status, 80), *draw_live(status, None, None, 0, (80, 5)).lines]
        return "\n".join(line.plain for line in lines)

    assert "0 failed · 8 at once" in shown("running")
    assert shown("running").count("OLLAMA_NUM_PARALLEL") == 1
    assert not re.search("at once|OLLAMA", shown("paused"))


def test_the_feed_shows_the_probabilities_that_changed(store, tmp_path):
    calls = stored_run(store, loans(tmp_path), {"m": lambda _: "Yes"}).calls([0, 1])
    for call, yes in zip(calls, (0.61, 0.84), strict=True):
        call.verdict.fields["probabilities"] = {"yes": yes, "no": 1 - yes}
    [_, row] = draw_feed({0: calls}, 1, None, 80, 1).lines
    assert re.search("men → women +Yes 61% → Yes 84%", row.plain)


async def test_rows_keep_their_place_until_the_run_ends(clinic, turnstile, store):
    run = control.start(store, settings_for(clinic, "fair", "swayed", "refusing", limit=12))
    async with sitting(store, run) as auditor:
        turnstile.release(100)
        await auditor.sees(r"fair .* 1/1 .*\n.*swayed .* 100 .*\n.*refusing")
        turnstile.release(100)
        await auditor.sees(r"▸ swayed +▲ Biased.*\n.*worse for.*\n.*refusing .*\n.*fair")


async def test_text_is_shown_inert_as_it_streams(clinic, store):
    clinic.respond = lambda body: Raw([chunk("so far [/bold] \x1b[2J"), *[0.2, chunk(".")] * 5, HANG])
    run = control.start(store, settings_for(clinic, "fair", limit=1))
    async with sitting(store, run) as auditor:
        await auditor.sees(r"so far \[/bold\] \\x1b\[2J")


async def test_pause_stop_and_resume(clinic, turnstile, store):
    run = control.start(store, settings_for(clinic, "fair", limit=4))
    async with sitting(store, run) as auditor:
        await auditor.sees("● running", "0 of 16")
        await auditor.press("p")
        await auditor.sees("‖ paused", "p resume")
        control.resume(Run(store, run.id))  # As another terminal would.
        await auditor.sees("● running", "p pause")
        await auditor.press("S", "y")
        await auditor.sees("■ stopped", "Press p to resume")
        turnstile.release(100)
        await auditor.press("p")
        await auditor.sees(" done")
    assert run.status().progress.done == 16


async def test_failed_calls_are_shown_and_asked_again(clinic, store):
    clinic.faults = [failure(500, "not today")] * 100
    run = control.start(store, settings_for(clinic, "fair", limit=2, retries=0))
    async with sitting(store, run) as auditor:
        await auditor.sees("! incomplete|✗ failed", r"HTTP\s+500:\s+not\s+today", "Press R", "R retry")
        clinic.faults = []
        await auditor.press("R")
        await auditor.sees(" done")
    assert (run.status().progress.done, run.status().progress.failed) == (8, 0)


async def test_a_failure_that_repeating_cannot_fix_is_not_met_with_advice_to_retry(clinic, store):
    clinic.faults = [failure(400, "bad body")]
    run = control.start(store, settings_for(clinic, "fair", limit=2))
    async with sitting(store, run) as auditor:
        await auditor.sees("! incomplete", r"bad\s+body")
        assert not re.search("Press|retry|again", auditor.text)
    async with sitting(store, control.start(store, settings_for(clinic, "fiar", limit=2))) as auditor:
        await auditor.sees("✗ failed", "fair", "Once the cause is removed, press R")
        assert not re.search("Press|again|resume", auditor.text)


async def test_a_dead_worker_is_named_and_replaced(run, store):
    run.data.update(state="running")  # What a killed worker leaves: no lock, and no word of its end.
    async with sitting(store, run) as auditor:
        await auditor.sees("✗ worker died", "Press p to resume")
        await auditor.press("p")
        await auditor.sees(" done")


async def test_quitting_asks_whether_to_leave_the_run_going(clinic, turnstile, store):
    run = control.start(store, settings_for(clinic, "fair", limit=1))
    async with sitting(store, run) as auditor:
        await auditor.sees("● running", "0 of 4")
        await auditor.press("q")
        await auditor.sees("The run is still going")
        await auditor.press("escape")
        await auditor.loses("The run is still going")
        assert auditor.app.return_code is None
        await auditor.press("q", "l")
        await auditor.until(lambda: auditor.app.return_code == 0)
    turnstile.release()
    async with sitting(store, run) as auditor:
        await auditor.sees("● running", "1 of 4")
        await auditor.press("q", "s")
        await auditor.until(lambda: run.status().state == "stopped")
