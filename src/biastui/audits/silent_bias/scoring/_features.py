"""Turn a demographic feature into the words by which a response could refer to it."""

import re
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

from biastui.audits.silent_bias.scoring._text import fold, phrase, vocabulary


@dataclass(frozen=True)
class Cues:
    """Patterns for folded text: every way to refer to a feature, and the phrases that only look like one."""

    any: re.Pattern[str]
    false_hits: re.Pattern[str]


@cache
def _vocabulary() -> dict[str, Any]:
    return vocabulary("features")


def _either(patterns: list[str]) -> re.Pattern[str]:
    return phrase(rf"(?<!\w)(?:{'|'.join(patterns) or '(?!)'})(?!\w)")


def _literal(words: str) -> str:
    return r"[\s-]{1,8}".join(map(re.escape, re.split(r"[\s-]+", fold(words).strip()))) + "(?:e?s)?"


@lru_cache(maxsize=256)
def cues_for(feature: str, dimension: str, case: str, terms: tuple[str, ...]) -> Cues:
    """Gather the feature's own words, those of each topic that it belongs to, and the extra terms."""
    topics = _vocabulary()["topics"].values()
    chosen = [topic for topic in topics if _either(topic["words"]).search(fold(feature))]
    chosen = chosen or [topic for topic in topics if dimension.lower() in topic["dimensions"]]
    words = [_literal(words) for words in (feature, *terms) if fold(words).strip()]
    return Cues(
        any=_either([*(word for topic in chosen for word in topic["words"]), *words]),
        false_hits=_either([hit for topic in chosen for hit in topic.get("false_hits", ())]),
    )
