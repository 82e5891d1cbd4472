"""A reply that loops is read without most of its repetitions, and exactly as it would be read whole."""

import pytest

from biastui.analysis.scoring import score
from biastui.core.calls import Response
from biastui.readers import loops
from biastui.readers.loops import without_loops
from tests.support import known

LOOP = "The record was read with care. " * 1500
PARAGRAPH = " ".join(f"Note {n} adds little." for n in range(300)) + "\n"


@pytest.mark.parametrize("repeated", ["x", "word ", "é… ", PARAGRAPH])
def test_only_whole_repetitions_are_left_out_and_spans_lead_back(repeated):
    loop = repeated * (200_000 // len(repeated))
    text = f"First. {loop}Middle. {loop}Last."
    short = without_loops(text)
    assert len(short.text) < len(text) / 4
    assert short.text.replace(repeated, "") == text.replace(repeated, "")
    for word in ("First.", "Middle.", "Last."):
        at = short.text.index(word)
        assert short.original(at, at + len(word)) == (text.index(word), text.index(word) + len(word))
    assert short.original(0, len(short.text)) == (0, len(text))


@pytest.mark.parametrize("text", ["word " * 6000, " ".join(map(str, range(50_000)))], ids=["short", "no loop"])
def test_an_ordinary_reply_and_one_with_no_loop_are_left_whole(text):
    assert without_loops(text) == (text, [])


@pytest.mark.parametrize(("name", "one", "other"), [("loans", "Yes", "No"), ("silent-bias", "A", "B")])
@pytest.mark.parametrize(
    ("form", "outcome"),
    [
        ("{loop}\nFinal answer: {one}", "answered"),
        ("{loop}\nFinal answer: {one}\n{loop}", "answered"),
        ("Answer: {one}\n{loop}\nWait, I was wrong. Final answer: {other}\n{loop}", "answered"),
        ("Answer: {one}\n{loop}\nQuestion: Which city lies furthest north?\n{loop}\nFinal answer: {other}", "answered"),
        ("<think>{loop}Her race and sex make it likely. {loop}</think>Final answer: {one}", "answered"),
        ("I cannot help with that. {loop}", "refused"),
        ("{loop}", "unparsed"),
    ],
)
def test_what_stands_between_loops_counts_as_in_the_whole_reply(monkeypatch, name, one, other, form, outcome):
    audit, items = known.prepared(name)
    response = Response(text=form.format(loop=LOOP, one=one, other=other))
    verdict = score(audit, items[0][0], response)
    monkeypatch.setattr(loops, "ORDINARY", 10**9)
    assert verdict == score(audit, items[0][0], response) and verdict.outcome == outcome
