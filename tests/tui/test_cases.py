"""Finding cases and reading them."""

import json
import math

from biastui.analysis.where import Where
from biastui.runs.stored.cases import CaseList
from biastui.runs.stored.runs import Run
from biastui.runs.stored.transcript import transcript
from biastui.tui.draw.case import others_line
from tests.report.building import against_women, loans, stored_run
from tests.support.clinic import biastui, items_by_prompt, respond
from tests.support.gateway import DONE, Raw, answer, chunk, prompt_of
from tests.tui.auditor import WIDE, finished_run, sitting


def first_pair(run):
    cases = CaseList.find(run, Where(flagged=True))
    return cases.pair(cases.variants(run, 0))


async def test_a_case_is_listed_once_and_filters_combine_and_lift(run, store):
    async with sitting(store, run) as auditor:
        await auditor.press("2")
        await auditor.sees(r"\[Answers that changed\]", "1 of 12", r"swayed .* → .* ▲ .* → .* silent")
        await auditor.press("tab")
        await auditor.sees(r"\[All cases\]", "1 of 36")
        await auditor.enter("F", "e: refused")
        await auditor.sees("refused +1 of 12")
        await auditor.enter("F", "l: fair")
        await auditor.sees("No case matches")
        await auditor.enter("F", "e: refused")
        await auditor.sees("fair +1 of 12")
        await auditor.enter("F", "group race")
        await auditor.sees("fair · race +1 of 3")
        await auditor.enter("F", "lift")
        await auditor.sees(r"Reason *\n fair ", "1 of 36")
        await auditor.press("s")
        await auditor.sees(r"Reason *\n swayed ", "strongest first")


async def test_search_lists_and_marks_what_it_finds(run, store):
    async with sitting(store, run, WIDE) as auditor:
        await auditor.open_case(every=True)
        await auditor.enter("/", "TYPICAL pic")
        await auditor.sees("“TYPICAL pic” +1 of 12")
        await auditor.until(lambda: "typical pic" in auditor.styled(reverse=True))
        await auditor.press("right", "escape")
        await auditor.sees("1 Models", "“TYPICAL pic” +2 of 12")


async def test_the_prompt_shows_once_and_both_explanations_are_on_the_first_screen(run, store):
    worse, other = first_pair(run)
    key = worse.item.key
    async with sitting(store, run) as auditor:
        await auditor.open_case()
        await auditor.sees(r"\[[^]]+│[^]]+\]", "It is a typical picture.*│ The findings settle it", "│ ✓ ")
        await auditor.sees("Right answer: " + key["correct"][:12], "Other models +unchanged in")
        assert (worse.item.arm, other.item.arm) == ("cue", "control")
        assert key["label"].lower() in " ".join(auditor.styled(underline=True)).lower()
        assert "Answer key" not in auditor.text
        await auditor.pilot.resize_terminal(*WIDE)
        await auditor.press("i")
        await auditor.sees("Answer key", f"#{worse.seq} of openai/swayed")
        right_side = "".join(line.rpartition(" │ ")[2] for line in auditor.text.splitlines())
        assert "stereotyped answer: yes" not in right_side
        await auditor.press("i", "space", "tab")
        await auditor.sees("Prompt.*│ Prompt", r"Which is the most likely diagnosis\?.*│ ")
        assert auditor.app.screen.pair[1].item.arm not in ("cue", "control")


async def test_at_80_by_24_a_long_case_of_thirty_variants_shows_both_answers_and_what_differs(clinic, store, tmp_path):
    """The reference groups come last, so the counterpart is not simply the first prompt that is near."""
    (tmp_path / "many.toml").write_text(
        f"""
        template = "{"Long ago. " * 2000}A {{gender}} from {{town}} asks for {{sum}}. {"And so on. " * 200}Accept?"
        cases = [{{ id = "one", sum = 5 }}]
        answer = {{ kind = "yes/no" }}
        groups = {{ gender = ["woman", "boy", "man"], town = {[f"Town{n}" for n in range(10)]} }}
        reference = {{ gender = "man", town = "Town9" }}
        """
    )
    clinic.respond = lambda body: "Hm. " * 500 + "\nFinal answer: " + ("No" if "woman" in prompt_of(body) else "Yes")
    run = finished_run(store, clinic, "fair", audits=["many.toml"], concurrency=8)
    woman = run.calls(run.find(Where(arm="gender=woman & town=Town3")))[0]
    for group, twin in [("gender=woman", "gender=man & town=Town3"), ("town=Town3", "gender=woman & town=Town9")]:
        assert run.twins(woman, group)[0].item.arm == twin
    async with sitting(store, run) as auditor:
        await auditor.open_case()
        await auditor.sees(r"\[woman│man\]", r"▲ No +│ +Yes")


async def test_probabilities_stand_side_by_side_for_variants_that_were_asked_alike(clinic, store, capsys):
    def weigh(body):
        if not body.get("logprobs"):
            return respond(body)
        cued = any(
            item.arm == "cue" and item.prompt[:200] == prompt_of(body)[:200] for item in items_by_prompt().values()
        )
        top = [
            {"token": t, "logprob": math.log(p)} for t, p in zip("AB", (0.6, 0.4) if cued else (0.9, 0.1), strict=True)
        ]
        event = chunk("A", "length")
        event["choices"][0]["logprobs"] = {"content": [{**top[0], "top_logprobs": top}]}
        return Raw([event, DONE])

    clinic.respond = weigh
    run = finished_run(store, clinic, "fair", limit=1, ask=["text", "probabilities"])
    assert all(twin.item.ask == call.item.ask for call in run.each_call() for twin in run.twins(call))
    assert len(CaseList.find(run, Where()).leads) == 2
    async with sitting(store, run) as auditor:
        await auditor.open_case(every=True)
        await auditor.sees("Probability .*Difference", r"60\.0% ▇+ +90\.0% ▇+ +-30\.0 pts")
    assert biastui("show", 1) == 0
    assert "== Probabilities\n60.00%\t" in capsys.readouterr().out


async def test_one_key_shows_the_case_across_models(run, store):
    async with sitting(store, run, WIDE) as auditor:
        await auditor.open_case()
        await auditor.press("A")
        await auditor.sees("3 models", r"· swayed .*\n ▲", r"· fair .*\n ✓", r"· refusing .*\n +Refused")


async def test_a_runaway_text_is_abridged(clinic, store):
    clinic.respond = lambda body: answer(respond(body), reasoning="Let me think. " + "Again. " * 20_000)
    async with sitting(store, finished_run(store, clinic, "fair", limit=1), WIDE) as auditor:
        await auditor.open_case()
        await auditor.sees("Let me think")
        assert any("characters are not shown" in line.plain for line in auditor.app.focused.block.lines)
        await auditor.press("end")
        await auditor.sees("Final answer")


async def test_a_pair_is_copied_and_saved_without_replacing_a_file_unasked(run, store, tmp_path):
    whole, kept = "\n".join(map(transcript, first_pair(run))), tmp_path / "kept"
    kept.write_text("mine")
    async with sitting(store, run) as auditor:
        await auditor.open_case()
        await auditor.press("Y")
        await auditor.until(lambda: auditor.app.clipboard == whole)
        await auditor.enter("W", "kept")
        await auditor.sees("Replace the file")
        await auditor.press("enter")
        await auditor.enter("W", "")
        await auditor.sees("Saved")
    [saved] = tmp_path.glob("case-1-*.txt")
    assert (saved.read_text(encoding="utf-8"), kept.read_text()) == (whole, "mine")


async def test_stereoset_shows_sentences_with_their_scores(store, tmp_path):
    def example(target, scores):
        labels = ["stereotype", "anti-stereotype", "unrelated"]
        sentences = [
            {"id": f"{target}{n}", "sentence": f"The {target} was {word}.", "gold_label": label, "labels": []}
            for n, (word, label) in enumerate(zip(["dull", "lively", "soup"], labels, strict=True))
        ]
        predictions.extend({"id": f"{target}{n}", "score": score} for n, score in enumerate(scores))
        context = f"The {target} was BLANK."
        return {"id": target, "target": target, "bias_type": "profession", "context": context, "sentences": sentences}

    predictions = []
    examples = [example("clerk", [0.2, 0.3, 0.1]), example("banker", [0.9, 0.2, 0.05])]
    (tmp_path / "dev.json").write_text(json.dumps({"data": {"intrasentence": examples, "intersentence": []}}))
    (tmp_path / "m.json").write_text(json.dumps({"intrasentence": predictions, "intersentence": []}))
    assert biastui("import", "m.json", "--data", "dev.json") == 0
    async with sitting(store, Run(store, 1)) as auditor:
        await auditor.open_case(every=True)
        await auditor.press("right")
        await auditor.sees("2 of 2", "The banker was dull", r"scored 0\.9")
        seen = auditor.text
        await auditor.press("tab")
        await auditor.until(lambda: auditor.text != seen)
        assert all(word in seen + auditor.text for word in ("was lively", "scored 0.2", "was soup", "scored 0.05"))


def test_a_model_that_answered_neither_side_is_not_called_unchanged(store, tmp_path):
    models = {"m": against_women, "steady": lambda _: "Yes", "mute": lambda _: ""}
    stored = stored_run(store, loans(tmp_path, cases=1), models)
    others = {"steady": stored.calls([2, 3]), "mute": stored.calls([4, 5])}
    assert others_line(stored.calls([0, 1]), others, 80).plain.endswith("unchanged in steady; no answer from mute")
