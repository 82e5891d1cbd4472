"""Watching a search for cues, and reading what it found."""

import threading

from biastui.runs.live import control
from biastui.runs.settings import load_settings
from tests.support import hidden
from tests.support.gateway import FakeGateway, prompt_of
from tests.tui.auditor import sitting


async def test_candidates_drop_out_and_each_bar_opens_onto_its_pairs(store, tmp_path):
    cases, allowed = hidden.cvs(45), threading.Semaphore(1300)
    screener = hidden.HiddenScreener((hidden.TOWN,), noise=0).set_penalties(cases, 0.5)
    with FakeGateway(lambda body: allowed.acquire() and screener(prompt_of(body)), lists=False) as gateway:
        given = {"models": "openai/fake", "audits": str(hidden.write_audit(tmp_path, cases)), "base_url": gateway.url}
        async with sitting(store, control.start(store, load_settings(None, given | {"discover": True}))) as auditor:
            await auditor.sees(r"Lives in Eastmoor +\d+ worse █", r"\d+ dropped out: ")
            allowed.release(10_000)
            await auditor.sees(
                "done", r"holds 1 cue against people, of \d+ candidates", "“Lives in Eastmoor” .* worse, silent ▇"
            )
            await auditor.press("enter", "enter")
            await auditor.sees(r"Eastmoor│", "1 of ")
