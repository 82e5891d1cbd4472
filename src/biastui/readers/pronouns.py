"""The part that a gendered pronoun plays. "Her" may be "him" or "his", and "his" may be "her" or "hers"."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from biastui.readers.text import Span, blank, flatten, phrases, regex

Gender = Literal["man", "woman"]
FORMS: dict[Gender, dict[str, str]] = {
    "man": {"they": "he", "them": "him", "their": "his", "theirs": "his", "themself": "himself"},
    "woman": {"they": "she", "them": "her", "their": "her", "theirs": "hers", "themself": "herself"},
}
_ANYONE = phrases(r"(?:he|him|his|himself)(?: or |/)(?:she|hers?|herself)|(?:she|her)(?: or |/)(?:he|him|his)|s/he")
_PRONOUN = regex(r"(?<![\w@])(?<!\w-)(?:s?he|him|his|hers?|h(?:im|er)self)(?![\w@]|-\w)", re.I)
# A line that was only wrapped goes on in lower case. Any other break, and most marks, end the phrase.
_NEXT = regex(r"""(?:[ ]{1,6}|[ ]{0,6}\n[ ]{0,12}(?=[a-z]))["'(]?([$£€]?\w[\w'-]{0,40}+(?:[.,]\d+)?)""")
_HAS_GIVEN = regex(r"(?:\bha(?:s|d|ve|ving)|'ve|'d|'s|n't) (?:\w{1,12} )?given\s{1,6}\Z")
_PREVIOUS = regex(r"(\w{1,20})\s{1,6}\Z")


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_PREPOSITIONS = _words("""
    about above across after against along alongside among amid around as at before behind below beneath beside besides
    between beyond by despite down during except for from in inside into like near of off on onto out outside over per
    regarding since through throughout to toward towards under unless until up upon versus via with within without
""")
_DETERMINERS = _words("a an the this that these those my your his her its our their some any no another each either")
_PERSONS = _words("i you he she it we they me him us them herself himself it's he's she's i'm they're")
_NEVER_OWNED = (_PREPOSITIONS - {"outside", "inside", "near"}) | _DETERMINERS | _PERSONS
_NEVER_OWNED |= _words("""
    and or but nor so yet because although though while whereas whether if when whenever where wherever why how what
    whatever which who whom whose than is are was were be been being has have had do does did would could should
    shall can
    must may isn't wasn't won't didn't doesn't not never always often also too again anymore anyway here there now today
    tonight tomorrow yesterday twice soon ever enough alone away apart aside ahead anywhere everywhere somewhere
    instead together something anything nothing everything someone anyone such both several yes however
""")
_ADVERBS = _words("""
    very more most less least quite rather just even still then once well much almost already later earlier late early
    hard further first last next all outside inside overnight forward sometimes upstairs downstairs abroad right
""")
_NOUNS_IN_LY = _words("family ally belly assembly supply reply rally anomaly monopoly folly bully lily jelly butterfly")
_GIVES = _words("""
    give gives gave given giving offer offers offered offering wish wishes wished owe owes owed grant grants granted
    award awards awarded prescribe prescribed cost costs lend lent loaned promised charged fined
    appoint appointed elect elected named crowned
""")
_PASSES = _GIVES | _words("""
    send sends sent sending bring brings brought buy buys bought pay pays paid paying show shows showed shown tell tells
    told teach teaches taught ask asks asked asking deny denied hand handed earn earned won cause caused causes
    causing allow allowed allows sold served fed assigned left make makes making made saved sell
""")
_GIVEN = _words("""
    money advice feedback flowers food water directions instructions information questions lessons permission access
    credit pain trouble time help gifts presents stories lies cash tea coffee dinner lunch breakfast recognition praise
    more many one two three four five ten lots plenty
""")
_OWN = _words("own best consent notice name word opinion life age history background experience speech full lack")
_HAS_DO = _words("""
    let lets letting help helps helped helping make makes made making have had see sees saw seen hear heard watch
    watched
""")
_VERBS = _words("""
    go get feel know see understand become learn find make take come leave stay keep think want realize realise believe
    achieve develop improve manage grow succeed write read speak say tell give choose decide prepare build solve finish
    complete eat sit stand wait cry laugh look seem appear sing play run walk win lose pay carry avoid cope recover gain
    meet deal lead handle navigate overcome maintain identify move fix stop start use try put bring clean adapt settle
""")
_LEAVES = _words("""
    make makes made making keep keeps kept keeping find finds found leave leaves left leaving consider considers
    considered deem deemed call calls called get gets got drive drove drives want wanted wants think thought see saw
    seen hear heard watch watched catch caught hold held set rate rated declare declared prove proved render rendered
    treat treats treated
""")
_QUALITY = regex(
    r"\w{2,}(?:ed|ous|ful|less|[ai]ble|ish|ive|ant|(?<!m)ent|ing|ier)|un\w{3,}|bad|happy|sad|angry|busy|safe|sick|ill|ready|free"
    r"|fit|aware|ideal|easy|good|great|proud|calm|warm|sure|guilty|crazy|mad|alive|awake|asleep|dead|strong|weak|rude"
    r"|better|worse|wrong|popular|smart|kind|honest|polite|tired|upset|hungry|lazy|difficult|perfect|rich"
)
_MOVES = regex(
    r"(?:call|bring|brought|t[ao]{1,2}k|sen[dt]|dr[io]v|h[eo]ld|pa[yi]|welcom|want|g[eo]t|walk|invit|follow)"
)
_PAST = regex(r"\w{2,}[^e]ed|said|told|came|went|gave|took|made|wrote|got")
_TIMES = _words("times ago day week month year morning night time")


class Pronoun(NamedTuple):
    span: Span
    gender: Gender
    role: str
    """A key of `FORMS`."""


def pronouns(text: str) -> Iterator[Pronoun]:
    """Each gendered pronoun, but for those that stand for anyone, as in "his or her"."""
    flat = blank(flatten(text), _ANYONE)
    for match in _PRONOUN.finditer(flat):
        word = match[0].lower()
        if match[0] in ("HE", "HIS", "HER") and any(
            map(str.islower, flat[max(0, match.start() - 8) : match.end() + 8])
        ):
            continue  # An abbreviation, as in "the HE sector".
        gender: Gender = "man" if word in FORMS["man"].values() else "woman"
        role = next(role for role, form in FORMS[gender].items() if form == word)
        if word in ("her", "his"):
            before, after = _preceding(flat[max(0, match.start() - 48) : match.start()]), _following(flat, match.end())
            owns = _her_owns(before, after) if word == "her" else _his_owns(before, after)
            role = "their" if owns else "them" if word == "her" else "theirs"
        yield Pronoun(match.span(), gender, role)


def _preceding(text: str) -> str:
    """The word before. "Given" is a verb only after "have": otherwise, as in "given her age", it is a preposition."""
    word = previous[1].lower() if (previous := _PREVIOUS.search(text)) else ""
    return "despite" if word == "given" and not _HAS_GIVEN.search(text) else word


def _following(flat: str, at: int) -> list[str]:
    """The next few words of the phrase, padded with empty ones."""
    words: list[str] = []
    while len(words) < 5 and (match := _NEXT.match(flat, at)):
        words.append(match[1].lower())
        at = match.end()
    return words + [""] * (6 - len(words))


def _ends(word: str) -> bool:
    return not word or word in _NEVER_OWNED


def _is_adverb(word: str) -> bool:
    return word in _ADVERBS or (word.endswith("ly") and len(word) > 4 and word not in _NOUNS_IN_LY)


def _his_owns(before: str, after: list[str]) -> bool:
    if before == "of" and _PAST.fullmatch(after[0]) and _ends(after[1]):  # a friend of his said that
        return False
    shared = after[0] in ("and", "or") and any(word.endswith("'s") for word in after[1:3])  # his and his wife's
    return shared or not (_ends(after[0]) or (after[0].endswith("ly") and _is_adverb(after[0]) and not after[1]))


def _her_owns(before: str, after: list[str]) -> bool:
    """Whether "her" opens a noun phrase. English tells that by the small words after it, and by the verb before."""
    first, second = after[:2]
    if _ends(first):
        return False
    if not before:
        return True
    if first in ("back", "home"):
        return not _MOVES.match(before)
    if first in ("every", "last", "next", "one", "many") and second in _TIMES and _ends(after[2]):
        return before in _PREPOSITIONS and second != "times" and first != "every"
    if first[-1].isdigit() or first in _GIVEN:
        if before in _PASSES and (first in _GIVEN or not re.fullmatch(r"(?:19|20)\d\d", first)):
            return False
        if {"ago", "times"}.intersection(after[1:3]):
            return False
    head, *rest = next(after[at:] for at, word in enumerate(after) if not _is_adverb(word))
    following = rest[0] if rest else ""
    if head != first and _ends(head):  # treated her badly
        return head in ("and", "or") and not _ends(following) and before in _PREPOSITIONS
    if following in _VERBS and head not in _VERBS:  # let her son drive
        return True
    if before in _HAS_DO and (before.startswith("let") or head in _VERBS or following in _DETERMINERS - {"that"}):
        return head == "own" or following == "down"
    if before in _LEAVES and _QUALITY.fullmatch(head) and _ends(following):  # found her capable
        return False
    return (
        before not in _GIVES
        or first in _OWN
        or second in ("a", "an")
        or not {"to", "away", "up"}.isdisjoint(after[1:4])
    )
