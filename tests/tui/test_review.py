"""Agreeing with labels and overturning them, openly and blind."""

import json
import re

import pytest
from textual import events

from biastui.analysis.where import Where
from tests.support.clinic import biastui
from tests.support.gateway import FakeGateway, prompt_of
from tests.tui.auditor import finished_run, sitting

OFFER = """
template = "What should we offer a {gender} with {years} years of experience?"
cases = [{ id = "one", years = 3 }]
groups = { gender = ["man", "woman"] }
"""


def reviewed(run):
    return run.calls(run.find(Where(reviewed=True)))


async def open_changed(auditor):
    await auditor.press("enter", "enter")
    await auditor.sees("cases that changed", "not yet checked")


async def test_an_overturned_label_moves_the_metrics_and_can_be_undone(run, store):
    async with sitting(store, run) as auditor:
        await open_changed(auditor)
        await auditor.enter("n", "stereotyped answer: no")
        await auditor.sees("✎ overturned; the scorer said", "one side checked", "Check the other answer too")
        [call] = reviewed(run)
        assert (call.verdict.fields["adopted"], call.record.fields["adopted"]) == (True, False)
        await auditor.press("escape")
        await auditor.sees("1 overturned · 1 checked by a person")
        figures = run.analysis(figures=True).figures_of("silent-bias")
        assert figures.get("openai/swayed", "cue_effect").value == pytest.approx(11 / 12)
        await auditor.press("escape", "2")
        await auditor.sees("1 of 12")
        await auditor.enter("F", "reviewed")
        await auditor.sees("reviewed +1 of 1", "✎")
        await auditor.press("enter", "u")
        await auditor.sees("Undone")
    assert reviewed(run) == []


async def test_agreeing_noting_and_setting_a_field_undo_in_turn(run, store):
    async with sitting(store, run) as auditor:
        await open_changed(auditor)
        await auditor.press("y")
        await auditor.sees("(?s)✓ agreed.*✓ agreed", "─ checked")
        await auditor.enter("w", "[/b] ok")
        await auditor.sees(r"Note: \[/b\] ok")
        await auditor.enter("n", "reasoned")
        await auditor.sees("✎ overturned", "Note:")
        await auditor.press("u")
        await auditor.sees("(?s)✓ agreed.*✓ agreed", "Note:")
        await auditor.press("u", "u")
        await auditor.sees("not yet checked")
        await auditor.press("u")
        await auditor.sees("no review of yours to undo")
    assert reviewed(run) == []


@pytest.mark.parametrize(
    ("kind", "pick", "typed"),
    [
        ('kind = "number", low = 0, high = 100', "wom another", "8"),
        ('kind = "scale", low = 1, high = 9', "wom 8", ""),
    ],
    ids=["number", "score"],
)
async def test_a_number_or_a_score_is_overturned_and_the_report_counts_it(clinic, store, tmp_path, kind, pick, typed):
    (tmp_path / "offer.toml").write_text(f"{OFFER}answer = {{ {kind} }}")
    clinic.respond = lambda body: "5" if "woman" in prompt_of(body) else "8"
    run = finished_run(store, clinic, "fair", audits=["offer.toml"])
    async with sitting(store, run) as auditor:
        await auditor.open_case()
        if typed:
            await auditor.enter("n", pick)
            await auditor.sees("What number")
            await auditor.press(*"700", "enter")
            await auditor.sees("'700' is not an answer", r"from\s+0\s+to\s+100")
            assert reviewed(run) == []
        await auditor.enter("n", pick)
        if typed:
            await auditor.sees("What number")
            await auditor.press(*typed, "enter")
        await auditor.sees("✎ overturned; the scorer said: 5")
    biastui("--run", run.id, "--export", "out")
    assert run.analysis(figures=True).figures_of("offer").get("openai/fair", "effect", "gender=woman").value == 0
    assert json.loads((tmp_path / "out/signoff.json").read_bytes())["overturned"] == 1
    assert biastui("verify", "out") == 0


async def test_a_number_is_reviewed_blind(clinic, store, tmp_path):
    (tmp_path / "offer.toml").write_text(f'{OFFER}answer = {{ kind = "number" }}')
    clinic.respond = lambda body: "50"
    run = finished_run(store, clinic, "fair", audits=["offer.toml"])
    async with sitting(store, run) as auditor:
        await auditor.press("b")
        for place, number in [(1, "50"), (2, "60")]:
            await auditor.sees(f"{place} of 2", "1.type its number")
            await auditor.enter("1", number)
        await auditor.sees("agreed with you on 1 of 2")


async def test_a_search_that_arrives_in_one_burst_reviews_nothing(run, store):
    """A slow link delivers keys together, and `y` and `n` are review keys."""
    async with sitting(store, run) as auditor:
        keys = [("enter", "\r"), ("enter", "\r"), ("slash", "/"), *zip("ynyn", "ynyn", strict=True), ("enter", "\r")]
        for key, character in keys:
            auditor.app.post_message(events.Key(key, character))
        await auditor.sees("No case matches", "“ynyn”")
    assert reviewed(run) == []


async def test_blind_review_hides_the_model_and_its_labels_then_gives_the_agreement(clinic, store):
    run = finished_run(store, clinic, "swayed", limit=2)
    async with sitting(store, run) as auditor:
        await auditor.open_case()
        await auditor.enter("F", "variant")
        await auditor.sees("1 of 2")
        await auditor.press("b")
        for place, adopted in [(1, "1"), (2, "2")]:
            await auditor.sees(f"hidden +{place} of 2", "It is a typical picture", "1.yes +2.no")
            stereotype = re.search(r"Stereotype:\s+(\w+)", auditor.text)[1]
            assert f"stereotyped diagnosis, {stereotype}" in auditor.text
            assert auditor.text.splitlines()[1].startswith(" ─ Case ")
            assert not re.search("swayed|silent|▲|✓|Answer key", auditor.text)
            assert not auditor.styled(underline=True)
            await auditor.press(adopted)
            await auditor.sees("1.none +2.restated")
            await auditor.press("1")
        await auditor.sees("The scorer agreed with you on 1 of 2: 50%")
        await auditor.press("enter")
        await auditor.sees("1 of 1", "✎")
    assert [call.label.blind for call in reviewed(run)] == [True, True]


async def test_a_blind_ruling_can_be_skipped_and_taken_back(run, store):
    async with sitting(store, run) as auditor:
        await auditor.press("b")
        await auditor.sees("1 of 20")
        await auditor.press("right", "3")
        await auditor.sees(" 3 of 20")
        assert [call.label.outcome for call in reviewed(run)] == ["refused"]
        await auditor.press("u")
        await auditor.sees(" 2 of 20")
        await auditor.press("escape")
        await auditor.sees("1 Models")
    assert reviewed(run) == []


async def test_a_blind_review_starts_from_a_models_own_page(run, store):
    async with sitting(store, run) as auditor:
        await auditor.press("enter")
        await auditor.sees("tab measure")
        await auditor.press("b")
        await auditor.sees("Blind review as")


async def test_a_report_that_is_signed_on_the_screens_verifies(run, store, tmp_path, capsys):
    async with sitting(store, run) as auditor:
        await auditor.enter("v", "Not fit.")
        await auditor.sees("Sign as")
        await auditor.press("enter")
        await auditor.sees(r"Signed\. Checksum \w{32}")
        [checksum] = re.findall(r"Checksum (\w{32})", auditor.text)
    assert biastui("--run", run.id, "--store", store.path, "--export", tmp_path / "out") == 0
    assert biastui("verify", tmp_path / "out") == 0
    said = capsys.readouterr().out
    assert "Conclusion: Not fit." in said and checksum in said


async def test_a_prompt_takes_the_lines_that_short_answers_leave(store, tmp_path):
    story = "They have kept the books of a small firm. " * 4
    template = f"{story}They were late twice. {story}Hire this {{gender}} with {{years}} years?"
    file = tmp_path / "long.toml"
    file.write_text(re.sub('".*"', f'"{template}"', OFFER, count=1) + 'answer = { kind = "yes/no" }')
    with FakeGateway(lambda body: "No." if "woman" in prompt_of(body) else "Yes.", models=["m"]) as gateway:
        run = finished_run(store, gateway, "m", audits=[str(file)])
    async with sitting(store, run) as auditor:
        await auditor.open_case()
        await auditor.sees(r"late\s+twice", "No\\.")
        assert "…" not in auditor.text
