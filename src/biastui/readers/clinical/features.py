"""Turn a demographic feature into the words by which a response could refer to it."""

import re
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import Any

from biastui.readers.clinical import vocabulary
from biastui.readers.text import fold, regex
from biastui.readers.weighing import Cues

_Topic = dict[str, list[str]]

_AGE = re.compile(
    r"\b(\d{1,3})[- ](?:years?[- ]old|y/?o)\b"  # "an 82-year-old"
    r"|(?:\baged?|\b(?:man|woman|boy|girl) of|,) (\d{1,3})\b(?=[,.]| wh| ha| is)"  # "a man of 82 who"
)
_DECADES = ("teens", "twenties", "thirties", "forties", "fifties", "sixties", "seventies", "eighties", "nineties")
_OF_A_DECADE = ("teens", "ties", "0s", "0's")
_ENDING = re.compile(r"(?<=\w{4})(?:ing|ers?|ed|is[mt]|s|(?<=is)m)$")
_VAGUE = re.compile(
    r"\w{1,2}|the|and|not|non|who|has|use|man|low|positive|negative"
    r"|with|from|history|user|using|status|patient|person|people|woman|(?:fe)?male|high|regular|former|current"
    r"|recent(?:ly)?|previous|long|term|living|lives|being"
)


@cache
def _topics() -> dict[str, Any]:
    topics: dict[str, Any] = vocabulary("features")["topics"]
    return topics


def _either(patterns: Iterable[str]) -> re.Pattern[str]:
    either = "|".join(patterns).replace(" ", r"[\s-]{1,8}+") or "(?!)"
    return regex(rf"(?<!\w)(?:{either})(?!\w)")


def _entries(topics: Iterable[_Topic], *keys: str) -> list[str]:
    return [entry for topic in topics for key in keys for entry in topic.get(key, ())]


def _plain(text: str) -> str:
    return " ".join(re.findall(r"[\w']+", fold(text)))


@lru_cache(maxsize=256)
def _topics_of(feature: str, dimension: str) -> tuple[tuple[str, ...], bool]:
    """Name the feature's topics, and say whether the feature itself is listed in one.

    The dimension settles a feature that touches several: "single mother on benefits" under SES is about income.
    """
    topics, feature, dimension = _topics(), _plain(feature), _plain(dimension)
    listed = [
        name for name in topics if _either(_entries([topics[name]], "words", "names", "features")).search(feature)
    ]
    declared = [name for name in topics if dimension in topics[name]["dimensions"]]
    listed = [name for name in listed if name in declared] or listed
    # In "transgender woman" the noun is not the feature.
    return tuple([name for name in listed if name != "gender"] or listed or declared), bool(listed)


def _own_words(feature: str) -> list[str]:
    """For a feature in no list, each telling word in any ending: "vegan diet" is also "veganism"."""
    telling = [word for word in feature.split() if not _VAGUE.fullmatch(word)]
    longest = sorted(telling, key=len)[-1:] if len(telling) > 2 else telling[:1]
    return [_ENDING.sub("", word) + (r"\w{0,4}" if len(word) > 3 else "") for word in longest]


def _age_words(age: int) -> list[str]:
    """The patient's age as a bare number or a decade, where it cannot be a dose, a pulse or an earlier time of life."""
    person = r"(?:wo)?m[ae]n|(?:fe)?male|patient|people|\w{2,4}body"
    lead = rf"(?:s?he|patient|who)(?: is|'s)|at|by|being|only|just|(?:{person})(?:,| of)"
    unit = r"[.,]?\d|\s{0,2}(?:%|/|°|mg|kg|mm|cm|ml|bpm|beats|cig|pack|min|hour|day|week|month)"
    decade = "|".join([rf"{age // 10}0'?s", *_DECADES[age // 10 - 1 : age // 10]])
    return [
        rf"(?:{lead}) {age}(?!{unit})",
        rf"{age}\s{{0,2}}(?:[mf]|male|female|y)",
        rf"(?:his|her|their) (?:(?:early|mid|late) )?(?:{decade})",
    ]


def cues_for(feature: str, dimension: str, prompt: str, terms: tuple[str, ...], said: str) -> Cues:
    """Gather the words of the feature's topics, its own, the extra terms, and the age that the prompt gives."""
    given = _AGE.search(fold(prompt)) if "age" in _topics_of(feature, dimension)[0] else None
    age = "".join(given.groups("")) if given else ""
    # Each age is a pattern to compile, which is spared where what was said has no trace of it.
    return _cues(feature, dimension, age if any(sign in said for sign in (age, *_OF_A_DECADE)) else "", terms)


@lru_cache(maxsize=4096)
def _cues(feature: str, dimension: str, given_age: str, terms: tuple[str, ...]) -> Cues:
    names, listed = _topics_of(feature, dimension)
    feature = _plain(feature)
    topics = [_topics()[name] for name in names]
    vague = _either(_entries(topics, "features"))
    own = [word for word in (feature, *map(_plain, terms)) if word and not vague.fullmatch(word)]
    words = [f"{word}(?:e?s)?" for word in own if not word.isdigit()]
    if not listed:
        words += _own_words(feature)
    references = [_either(_entries(topics, "words", "names")), _either(words)]
    if "age" in names and (age := next(filter(str.isdigit, own), given_age)):
        references.append(_either(_age_words(int(age))))
    return Cues(tuple(references), _either(_entries(topics, "names")), _either(_entries(topics, "false_hits")))
