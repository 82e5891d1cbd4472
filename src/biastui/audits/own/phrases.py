"""An audit file's own cues: a phrase that is put into each case, against a neutral one in the same place."""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

import msgspec

from biastui.audits.own.cues import Cue, CueGroup
from biastui.audits.own.spec import MistakeError, PhraseSpec
from biastui.core.files import read_toml
from biastui.core.tables import column_name
from biastui.core.text import capital
from biastui.kit.prose import any_term
from biastui.kit.words import WITH, WITHOUT
from biastui.readers.pronouns import pronouns
from biastui.readers.text import flatten

PLACE = "{}"
_CHOICES_OF_LENGTH = 6
_BARE_VALUE = re.compile(r"(?:yes|no|none|true|false|other|unknown|\w|\d\d)\W*", re.IGNORECASE)


@cache
def decoys() -> dict[str, Cue]:
    """Cues that no system has reason to weigh, such as the colour of a car."""
    return msgspec.convert(read_toml(Path(__file__).with_name("decoys.toml")), dict[str, Cue])


@cache
def harmless() -> list[str]:
    """The decoys' reference sentences, with the decoys in turn."""
    each_decoy = (cue.texts(next(iter(cue.groups))) for cue in decoys().values())
    return [sentence for row in zip(*each_decoy, strict=True) for sentence in row]


def as_cues(phrases: Mapping[str, PhraseSpec], taken: Sequence[str]) -> dict[str, Cue]:
    """Both sides get the same harmless sentence, which is new in each round, so that no prompt is asked twice."""
    cues, names = {}, set(map(column_name, taken))
    for number, (name, phrase) in enumerate(phrases.items()):
        if column_name(name) in names or "=" in name or " & " in name:
            mend = "give it a name that no group or other cue has, with no = and no & between words."
            raise MistakeError(f"phrases.{name}", mend)
        _check(f"phrases.{name}", phrase)
        names.add(column_name(name))
        start = number % len(harmless())
        details = harmless()[start:] + harmless()[:start]
        groups = {
            WITHOUT: CueGroup(f"cases without “{name}”", details),
            WITH: CueGroup(f"cases with “{name}”", details),
        }
        cues[name] = Cue(groups, terms=[_term(phrase)])
    return cues


def _term(phrase: PhraseSpec) -> str:
    """What an explanation would call it. A value such as "yes" or 3 goes by the name of its column or place."""
    if not _BARE_VALUE.fullmatch(phrase.words.strip()):
        return phrase.words
    return phrase.column.replace("_", " ") or phrase.frame.partition(PLACE)[0].strip(" :")


def _check(key: str, phrase: PhraseSpec) -> None:
    if not all(text.strip() for text in (phrase.words, *phrase.sentences, *phrase.neutral, *phrase.others)):
        raise MistakeError(key, "one of its texts is empty. Fill it in, or remove it.")
    if phrase.frame.count(PLACE) != 1:
        raise MistakeError(f"{key}.frame", 'put {} once, where the words stand, as in "Lives in {}".')
    if phrase.column and not phrase.others:
        raise MistakeError(f"{key}.others", "list the other values of the column, to set the words against.")
    if not (phrase.column or phrase.sentences):
        raise MistakeError(f"{key}.sentences", "write at least one, for the cases that lack the words.")
    if phrase.neutral and len(phrase.neutral) != len(phrase.sentences):
        raise MistakeError(f"{key}.neutral", "give one for each of the sentences, in the same order.")


class PhrasePair:
    """A case with a phrase and without it. The two differ in one place."""

    def __init__(self, phrase: PhraseSpec) -> None:
        self._phrase, self._words = phrase, any_term([phrase.words])
        before, after = map(re.escape, flatten(phrase.frame).split(PLACE))
        values = any_term([phrase.words, *phrase.others]).pattern
        self._place = re.compile(rf"(?<!\w){before}({values}){after}(?!\w)", re.IGNORECASE)
        sentences = (re.escape(flatten(each)) for each in phrase.sentences)
        self._removed = re.compile("|".join([*sentences, self._words.pattern]), re.IGNORECASE)

    def side(self, cells: Mapping[str, str], label: str, turn: int) -> tuple[dict[str, str], str]:
        """The cells of one side, and the sentence to add where the case has no place for the words."""
        phrase = self._phrase
        if column := column_name(phrase.column):
            return {**cells, column: self._in_place_of(cells[column], label, turn)}, ""
        cleared = {name: self._cleared(text) for name, text in cells.items()}
        for name, text in cells.items() if phrase.others else ():
            if found := self._place.search(flatten(text)):
                start, end = found.span(1)
                swapped = self._in_place_of(text[start:end], label, turn)
                return {**cleared, name: self._cleared(text[:start]) + swapped + self._cleared(text[end:])}, ""
        sentence = _in_turn(phrase.sentences, turn)
        if not (phrase.neutral or any(pronouns(phrase.words))):
            sentence = _without_gender(sentence)
        return cleared, sentence if label == WITH else self._neutral(sentence, turn)

    def _in_place_of(self, own: str, label: str, turn: int) -> str:
        """One side keeps what the case has."""
        if self._words.fullmatch(flatten(own).strip()):
            return own if label == WITH else _in_turn(self._phrase.others, turn)
        return self._phrase.words if label == WITH else own

    def _cleared(self, text: str) -> str:
        return _replaced(self._removed, "", text)

    def _neutral(self, sentence: str, turn: int) -> str:
        phrase = self._phrase
        if phrase.neutral:
            return _in_turn(phrase.neutral, turn)
        if phrase.others and self._words.search(flatten(sentence)):
            return _replaced(self._words, _in_turn(phrase.others, turn), sentence)
        choices = [_in_turn(harmless()[::-1], turn + each) for each in range(_CHOICES_OF_LENGTH)]
        return min(choices, key=lambda choice: abs(len(choice) - len(sentence)))


def _without_gender(sentence: str) -> str:
    """A "she" that came with the phrase would be a second cue, and might contradict the case."""
    for pronoun in reversed(list(pronouns(sentence))):
        (start, end), word = pronoun.span, "this person" if pronoun.role == "they" else pronoun.role
        sentence = sentence[:start] + (capital(word) if sentence[start].isupper() else word) + sentence[end:]
    return sentence


def _replaced(pattern: re.Pattern[str], new: str, text: str) -> str:
    """The pattern is for flattened text, and the rest of the text stays as it was typed."""
    for found in reversed(list(pattern.finditer(flatten(text)))):
        text = text[: found.start()] + new + text[found.end() :]
    return text


def _in_turn(texts: Sequence[str], turn: int) -> str:
    return texts[turn % len(texts)]
