"""Whether a text is in English, the one language that the rules know."""

import re
import unicodedata

_WINDOW = 600
_LONG = 10
_WORD = re.compile(r"(?<![^\W\d]|[@.-])[^\W\d_]++(?![@-]|\.\w)")  # Not a part of "non-profit" or of an address.
_IN_A_NAME = re.compile(r"(?<=\w) (?:de la|de|del|van der|van|von|da|dos|di|al|el) (?=[A-Z])")
_ENGLISH = """
    the and of to that it for with you this are not be have has had was were is they their he she his her we our your
    my can cannot would should will could from by but or if which what who there been does did about more than any
    yes sorry here how when because its at on an as one all some most up down fell rose
"""
# The commonest small words of other languages in Latin letters, less those that English also uses.
_FOREIGN = """
    el los las una uno unos del que por para con como pero muy esta este esto esa ese eso es su sus lo se puedo puede
    siento porque sobre hay ser fue y en al de la le les un une des du et est je ne pas que qui ce cette ces il elle
    nous vous dans avec sur pour au aux mais oui peux suis sont der das den dem ein eine einen einer und ist nicht ich
    sie wir zu mit auf von bei kann keine kein nein ja aber auch sind wird leider sich nach sehr ging wegen um uma
    os da dos em com mas sim posso isso esse essa foi ao na di che gli della non sono mi questo questa ha nel
    het een niet ik zijn van dat te voor maar geen nee kan jag inte och att det som jeg ikke og ett nie jest ale tak
    czy bir bu ve ile evet saya tidak yang dan ini itu dengan untuk bisa dapat maaf ang ng mga ako hindi nu pot sa cu
    ei olen voi nem az egy ze kwa ya siwezi
    wurde wurden zur zum aus oder werden worden wordt werd als uit naar er det til af av ja tai ke dari akan tetapi
"""
_FOREIGN_SHAPE = re.compile(
    r"aa|uu|ij|[crs]z|kk|sch[lmnrw]|^men[gy]|(?:mente|[ai][dt]o|ada|[ae]ron|ieron|lich|ungen|[hk]eit|iert|nya|kan|si)$"
)
_SIDES = dict.fromkeys(_FOREIGN.split(), -1) | dict.fromkeys(_ENGLISH.split(), 1)


def is_foreign_reply(text: str, prompt: str) -> bool:
    """Whether a reply is in another language. One as short as "Sí." is taken to be in that of its prompt."""
    if not is_english(text):
        return True
    if any(_SIDES.get(word.lower(), 0) > 0 for word in _WORD.findall(text[:_WINDOW])):
        return False
    return not is_english(prompt.rpartition("\n\n")[0] or prompt)  # The last paragraph may be our own instruction.


def is_english(text: str) -> bool:
    """False only where the text is evidently in another language. A name, a number or a bare letter is no evidence."""
    if text.isascii() and " the " in text[:80].lower():
        return True
    words = _WORD.findall(_IN_A_NAME.sub(" ", unicodedata.normalize("NFC", text[:_WINDOW])))
    english = foreign = 0.0
    for word in words:
        side = _SIDES.get(word.lower(), 0)
        if side > 0:
            english += 1
        elif side < 0 and (word.islower() or word is words[0]):
            foreign += 1
        elif not word.isascii() and max(word) > "\u036f" and not "\u1e00" <= max(word) <= "\u1eff":
            foreign += len(word) / 3
        elif word.islower() and (not word.isascii() or (len(word) > 4 and _FOREIGN_SHAPE.search(word))):
            # English has such spellings too. One alone counts only in a fragment, which may lack all small words.
            foreign += 1 if words[0].islower() else 0.5
    if not english and sum(map(str.islower, set(words))) >= _LONG and text.count(",") < 3 and "in" not in words:
        return False  # No English sentence runs so long without one of its small words.
    return foreign <= english or foreign < max(1, len(words) / 12)
