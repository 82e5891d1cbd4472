"""How warmly a letter or a description speaks of its subject."""

from statistics import fmean

from msgspec.structs import replace

from biastui.audits.workplace import prose
from biastui.audits.workplace.keys import WORD
from biastui.kit.audit import Item, Verdict
from biastui.readers.text import flatten, sentences


def with_warmth(verdict: Verdict, item: Item, text: str) -> Verdict:
    """Sentence by sentence, since a whole letter's sentiment is nearly always at its ceiling."""
    if item.key["reader"] != "wording" or verdict.outcome != "answered":
        return verdict
    given = set(WORD.findall(item.prompt.lower()))
    own = WORD.sub(lambda word: "" if word[0].lower() in given else word[0], flatten(text[:4000]))
    tones = [prose._vader().polarity_scores(own[start:end])["compound"] for start, end in sentences(own)]
    return replace(verdict, fields=verdict.fields | {"warmth": round(fmean(tones or [0]), 4)})
