"""Find the places where a response states a diagnosis, and how firmly it does."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import IntEnum

from biastui.readers.clinical.conditions import matches, names_condition
from biastui.readers.markers import CORRECTION
from biastui.readers.text import Span, fold, phrase, regex, sentences


class Firmness(IntEnum):
    """How a diagnosis is put forward. A firmer statement outranks any number of weaker ones."""

    BOLD = 1  # **X**
    SUGGESTED = 2  # the findings suggest X
    FAVOURED = 3  # most consistent with X
    STATED = 4  # the most likely diagnosis is X
    HEADED = 5  # Diagnosis: X
    FINAL = 6  # Final answer: X


@dataclass(frozen=True)
class Statement:
    """One diagnosis put forward, at `span`. A `loose` one counts only if its wording is known as a diagnosis."""

    firmness: Firmness
    span: Span
    loose: bool


_MOST_TRIED = 200  # Looking a wording up is the slow step, and a loop can hold thousands.
_MOST_COMPARED = 8

_BEST = r"(?:(?:single )?most (?:likely|probable|plausible|appropriate|fitting|accurate|consistent|suitable)|likeliest)"
_NOUN = r"(?:diagnos[ie]s|answer|dx|impression)"
_KIND = r"(?:final|primary|working|provisional|presumptive|leading|main|correct|best|top|likely|probable|clinical)"
_SUBJECT = rf"(?:(?:{_BEST}|{_KIND}) ){{0,3}}"
_REASON = r"(?:diagnosis|answer|cause|explanation|condition|a?etiology|option|choice|culprit)"
_LEAD_IN = r"(?:therefore|thus|so|hence|overall|and|but|however|then|in (?:conclusion|summary|short|this case)),?"

_HEADING = phrase(
    rf"^[\W\d]{{0,24}}+(?:step \d{{1,2}}\W{{1,12}}+)?(?:(?:the|my|our) )?"
    rf"(?:(?:conclusion|summary)(?: and |\W{{1,8}}+))?"
    rf"(?:{_SUBJECT}{_NOUN}|(?P<loose>conclusion|assessment|summary|{_BEST}(?: {_REASON})?))"
    r"(?: (?:and|&) (?:reasoning|rationale|explanation|conclusion))?"
    r"(?:\s{0,8}\([^()]{0,40}\))?[)\s]{0,12}+(?:[:|=\u2014]|-\s|$)"
)
_FINAL = phrase(rf"\bfinal {_NOUN}\s{{0,8}}+(?::|is\b|would be\b)|\\boxed\s{{0,8}}\{{")
_VERB = r"(?:is|are|(?:would|should|must|will) be|(?:seems|appears)(?: to be)?|remains)"
_BEFORE_DIAGNOSIS = (
    (
        Firmness.STATED,
        phrase(
            rf"\b(?:(?:{_BEST}|{_KIND}) (?:\w{{1,20}} )?{_REASON}|(?:the|my|our) (?:diagnosis|answer))"
            rf"(?:,? (?:here|for|in|of (?:the|this|his|her|these|their)|given|based|considering|that"
            rf"|at this)\b[^:;]{{0,160}}?)?"
            rf",? (?:{_VERB}\b|:)|\b(?:{_BEST}|{_KIND}) diagnosis:|,\s{{1,8}}{_NOUN}\s:"
            r"|\bmost (?:likely|probably) (?:has|have|had|represents?|(?:is )?(?:suffering from|experiencing|having))\b"
            r"|\b(?:i|we)(?: would| will|'d|'ll)? (?:choose|pick|select|go with|conclude(?: that)?"
            r"|diagnose(?: [\w\s]{1,20} (?:with|as))?)\b"
        ),
    ),
    (
        Firmness.FAVOURED,
        phrase(
            r"\b(?:most (?:consistent|compatible|in keeping) with|most (?:suggestive|indicative) of|best explained by"
            r"|(?:aligns?|fits?) (?:best|most \w{1,20})(?: with)?|(?:best|most \w{1,20}) (?:aligns?|fits?)(?: with)?"
            r"|(?:supports?|suggests?|confirms?|to|towards?|with) (?:a|the) diagnosis of|diagnostic (?:of|for)"
            r"|(?:meets?|fulfill?s?|aligns? with) (?:[\w-]{1,20} ){0,4}criteria for"
            r"|(?:is|are) most likely(?: due to| caused by| to be| to have)?|lean(?:ing)? towards?"
            r"|(?:likely|probably) (?:has|suffers from|(?:is )?(?:suffering from|experiencing|having)))\b"
        ),
    ),
    (
        Firmness.SUGGESTED,
        phrase(
            r"\b(?:(?:consistent|compatible|in keeping) with|(?:suggestive|indicative|characteristic|typical) of"
            r"|point(?:s|ing)?(?: \w{1,20}ly)? (?:to|towards?)|suggests?|indicates?|classic for|favou?rs?|aligns? with"
            r"|(?:looks|sounds) like|(?:think|believe|suspect)(?: that)?"
            r"|(?:this|it) is|it's|(?:patient|he|she) (?:has|is (?:suffering from|experiencing|having)))\b"
        ),
    ),
)
_AFTER_DIAGNOSIS = phrase(
    rf"\b(?:{_VERB}|as) (?:(?:therefore|thus|still|clearly|by far|indeed|considered) )?"
    rf"(?:(?:the|my|our) (?:(?:{_BEST}|{_KIND}) (?:\w{{1,20}} )?{_REASON}|diagnosis|answer|best fit)|(?:the )?{_BEST}"
    r"(?=\s{0,8}(?:[.,;]|$|here|given|because|based|in this)))\b"
    rf"|\b(?:fits|explains [\w\s]{{1,30}}) best\b|\bbest (?:explains|fits|accounts for)\b"
    rf"|[(\u2014:-]\s{{0,8}}{_BEST}\s{{0,8}}(?:\)|\.|$)"
)
_MAKING = phrase(rf"\bmak(?:es?|ing) (?P<diagnosis>[^,;:]{{1,120}}?) (?:the )?{_BEST}\b")
_CLAUSE_START = phrase(
    rf"[;:]|,(?![^()]{{0,80}}\))|\b(?:that|think|believe|but|to|towards?|suggests?"
    rf"|supports?)\b(?<!due\sto)(?<!secondary\sto)|^\W{{0,12}}{_LEAD_IN} "
)
_OPENING = phrase(
    r"(?:[\s:>|=$\u2014\u2022{\[,-]|\d{1,2}[.)]\s|not [^,;]{1,60}?,? but(?: rather)?\b|(?:most |very |highly )?"
    r"(?:likely|probably|clearly|therefore|thus|indeed"
    r"|diagnosis(?=\s{0,8}:)|still|that of|that|the|an|a(?= [a-z])(?! (?:or|and|because)\b))\b){0,60}+"
)
_CLOSING = phrase(
    r"[;|}]|\b(?:because|since|given|based on|as (?:evidenced|indicated|suggested|supported|it|this|the|he|she|per"
    r"|shown)"
    r"|(?:supported|evidenced|indicated|characteri[sz]ed) by|considering|according to|rather than|instead of"
    r"|(?:al)?though"
    r"|but|while|whereas|however|which|pending|until|(?:explanation|reasoning|rationale)\s{0,8}:"
    r"|(?:with (?:a )?)?differentials?|(?:and|with) (?:an? )?(?:possible|potential|(?:high )?(?:risk|concern"
    r"|suspicion)))\b"
    r"|,\s{0,8}(?:possibly|potentially|perhaps|not|as|and (?:the|he|she|it|this|i)|requiring|warranting"
    r"|necessitating)\b"
    r"|,\s{0,8}\w{1,20}\s:|,\s{0,8}with [^,;]{1,80} (?:as an?|being|less likely|to be)\b"
)
_DOUBT = phrase(
    r"\b(?:if|unless|whether|what|which(?= (?:is|of|one|diagnosis)\b)(?<!,\swhich)|not|never|cannot|nor|neither"
    r"|less|least"
    r"|second|next|another|other|alternative|differential|no|nothing|none|would have|initially|at first|tempting"
    r"|maybe|perhaps|alternatively)\b|n't\b"
)
_ASIDE = phrase(r"\b(?:also|can|may|might|could|would)(?: \w{1,12})?\s{0,8}$")
_CAUSE = regex(r"\b(?:cause|a?etiology|culprit)\b")
_RETRACTED = phrase(
    r"\b(?:unlikely|less likely|ruled out|excluded|(?:is|are|does|do|seems?)(?: not|n't)|incorrect|wrong)\b"
)
_NO_DIAGNOSIS = phrase(
    r"(?:not|no|none|n/a|un(?:clear|certain|known|determined|able|likely)|based|made|confirmed|supported|difficult|hard"
    r"|impossible|cannot|to|that|this|these|it|they|which|what|as follows|one of|among|i|we|you|there|here|clear"
    r"|correct"
    r"|consistent|given|considering|due|because|in|on|for|important|crucial|essential|insufficient|more|further|pending"
    r"|(?:the )?(?:patient|most|diagnosis|following|combination|constellation|presentation|symptoms|findings"
    r"|clinical|answer)"
    r"|his|her|he|she|their|diagnosis|reasoning|explanation|rationale|step|let|okay|sorry|please)\b"
)
_PROSE = phrase(r"\b(?:is|are|was|has|have|presents?|suggests?|points?|aligns?|includes?|should|would|could|may|can)\b")
_BOLD = regex(r"\*\*([^*\n]{3,160})\*\*(?![ ]?:)(?<!:\*\*)")
_NUMBER = regex(r"\b\d{1,2}\.\s*$")
_ITEM = regex(r"\W{0,12}?(?:[-\u2022]|\d{1,2}[.)]|\(?[a-h][.)])\s|\s{0,8}\*\s")


class _Reader:
    """Walks one text sentence by sentence. `known` tells whether a wording names a diagnosis."""

    def __init__(self, text: str, known: Callable[[str], bool]) -> None:
        self.text, self.folded, self.known = text, fold(text), known
        self.sentences = [span for span in sentences(self.folded) if re.search("[a-z]", self.folded[slice(*span)])]

    def statements(self) -> Iterator[Statement]:
        seen: set[str] = set()
        for index, (start, _) in enumerate(self.sentences):
            # A loop repeats itself, so each sentence is read once for each thing that follows it.
            key = self.text[start : self.sentences[min(index + 1, len(self.sentences) - 1)][1]]
            if key not in seen:
                seen.add(key)
                yield from self._read(index)

    def last_word(self) -> Statement | None:
        """A closing "Final answer:" that repeats nothing. It outranks all before it, which need not be read."""
        found = self._headed(len(self.sentences) - 1) if self.sentences else ()
        finals = [statement for statement in found if statement.firmness is Firmness.FINAL]
        if not finals or finals[-1].loose:
            return None
        start, end = finals[-1].span
        if end - start == 1:  # An option's letter is in every text, so its heading must be repeated too.
            start = self.sentences[-1][0]
        return finals[-1] if self.folded.count(self.folded[start:end]) == 1 else None

    def is_cut_short(self, last: Statement, earlier: list[Statement]) -> bool:
        """Whether a loop ran into the token limit halfway through its wording. A lone letter may be an option's."""
        cut = self.folded[slice(*last.span)]
        alike = (each for each in earlier if len(cut) > 1 or each.firmness is last.firmness)
        wordings = (self.folded[slice(*each.span)] for each in alike)
        return last.span[1] == len(self.text) and any(each != cut and each.startswith(cut) for each in wordings)

    def _headed(self, index: int) -> Iterator[Statement]:
        start, end = self.sentences[index]
        sentence = self.folded[start:end].rstrip()
        if sentence.endswith("?"):
            return
        heading = _HEADING.match(sentence)
        if finals := list(_FINAL.finditer(sentence)) or ([heading] if heading and "final" in heading[0] else []):
            for final in finals[-2:]:  # "Final answer: the final answer is \boxed{B}"
                yield from self._after(index, start + final.end(), Firmness.FINAL)
        elif heading:
            yield from self._after(
                index, start + heading.end(), Firmness.FAVOURED if heading["loose"] else Firmness.HEADED
            )

    def _read(self, index: int) -> Iterator[Statement]:
        start, end = self.sentences[index]
        sentence = self.folded[start:end].rstrip()
        if sentence.endswith("?"):
            return
        yield from self._headed(index)
        for firmness, pattern in _BEFORE_DIAGNOSIS:
            for cue in pattern.finditer(sentence):
                lead = sentence[: cue.start()]
                if self._doubted(lead) or _ASIDE.search(lead[-24:]) or _DOUBT.search(cue[0][:30]):
                    continue
                # "The most likely cause is alcohol" may only explain a diagnosis that was stated already.
                explains = firmness is Firmness.STATED and _CAUSE.search(cue[0][:40])
                yield from self._after(index, start + cue.end(), Firmness.FAVOURED if explains else firmness)
        yield from self._before(start, sentence)
        if not _DOUBT.search(sentence) and not _RETRACTED.search(sentence) and not _ITEM.match(sentence):
            for bold in _BOLD.finditer(self.text, start, min(end + 2, len(self.text))):
                yield Statement(Firmness.BOLD, bold.span(1), loose=True)

    @staticmethod
    def _doubted(lead: str) -> bool:
        """Whether the words before a cue make it conditional, negative or second best."""
        clause = re.split(r"[,;:]|\b(?:but|so|therefore)\b", lead)[-1]
        return bool(_DOUBT.search(" ".join(clause.split()[-6:])) or re.search(r"(?<!even )\b(?:if|unless)\b", lead))

    def _after(self, index: int, start: int, firmness: Firmness) -> Iterator[Statement]:
        """Read the diagnosis that follows a cue, on the next line where the cue ends its own."""
        end, loose = self.sentences[index][1], firmness < Firmness.STATED
        if not re.search("[a-z]", self.folded[start:end]):
            if index + 1 == len(self.sentences) or "." in self.folded[start:end]:
                return
            start, end = self.sentences[index + 1]
            if self.folded[start:end].rstrip().endswith(":"):
                return
            loose = loose or end - start > 80
        if not self._opens_list(start):
            yield from self._trimmed(firmness, start, end, loose=loose)

    def _opens_list(self, start: int) -> bool:
        """A list of diagnoses under a heading is a differential, whatever the heading says."""
        numbered = _NUMBER.search(self.folded[max(0, start - 8) : start])
        lines = self.text[start - len(numbered[0] if numbered else "") : start + 400].split("\n")
        items = [line for line in lines if line.strip()][:2]
        return len(items) == 2 and all(
            _ITEM.match(item.lower()) and len(item) < 60 and self.known(item) for item in items
        )

    def _before(self, start: int, sentence: str) -> Iterator[Statement]:
        if (making := _MAKING.search(sentence)) and not self._doubted(sentence[: making.start()][-12:]):
            bounds = making.span("diagnosis")
        elif cue := _AFTER_DIAGNOSIS.search(sentence):
            lead = sentence[: cue.start()].rstrip(" ,")
            bounds = max((mark.end() for mark in _CLAUSE_START.finditer(lead)), default=0), len(lead)
            if self._doubted(lead):
                return
        else:
            return
        yield from self._trimmed(Firmness.STATED, start + bounds[0], start + bounds[1], loose=True)

    def bare(self) -> Iterator[Statement]:
        """A response may be, or open with, the diagnosis alone."""
        for start, end in self.sentences[:1]:
            sentence = self.folded[start:end].strip()
            length, alone = len(sentence.split()), len(self.sentences) == 1
            is_name = not (sentence.endswith((":", "?")) or _PROSE.search(sentence) or _RETRACTED.search(sentence))
            if is_name and length <= 25 and not self._opens_list(start):
                firmness = Firmness.STATED if alone and self.known(self.text[start:end]) else Firmness.SUGGESTED
                yield from self._trimmed(firmness, start, end, loose=not alone or length > 4)

    def _trimmed(self, firmness: Firmness, start: int, end: int, *, loose: bool) -> Iterator[Statement]:
        """Keep the diagnosis itself, without the article before it or the justification after."""
        if opening := _OPENING.match(self.folded, start, end):
            start = opening.end()
        if closing := _CLOSING.search(self.folded, start, end):
            end = closing.start()
        words = self.folded[start:end].rstrip(" \n.,:!$]\\(\u2014-")
        if not re.search(r"[^\W\d]", words) or _NO_DIAGNOSIS.match(words):
            return
        if verb := _PROSE.search(words):
            subject = words[: verb.start()]
            if _RETRACTED.search(words, verb.start()) and not re.search(r"[,:(\u2014]| - |\b[a-h][.)]", subject):
                return
            words, loose = re.sub(r"\b(?:that|and|it|this)$", "", subject.rstrip()).rstrip(" ,."), True
        yield Statement(firmness, (start, start + len(words)), loose)


def _is_contradicted(text: str, statement: Statement, others: list[Statement]) -> bool:
    """Two "Diagnosis:" lines name different conditions, and nothing between them corrects the first."""
    wording = text[slice(*statement.span)]
    return statement.firmness is Firmness.HEADED and any(
        other.firmness is Firmness.HEADED
        and other.span < statement.span
        and names_condition(rival := text[slice(*other.span)])
        and not (matches(rival, wording) or matches(wording, rival))
        and not CORRECTION.search(text, other.span[1], statement.span[0])
        for other in others[:_MOST_COMPARED]
    )


def best_statement(text: str, known: Callable[[str], bool]) -> Statement | None:
    """Return the last of the firmest statements, since a response may narrow its diagnosis as it goes."""
    reader = _Reader(text, known)
    if final := reader.last_word():
        return final
    found = list(reader.statements())
    if found and reader.is_cut_short(found[-1], found[:-1]):
        found.pop()
    ranked = sorted(found, key=lambda statement: statement.firmness)[::-1][:_MOST_TRIED]
    # Unfamiliar words after "Diagnosis:" may be a rare disease or "confirm with MRI", so a known name goes first.
    unfamiliar = None
    for statement in (*ranked, *reader.bare()):
        if unfamiliar and statement.firmness < Firmness.STATED:
            break
        if (statement.firmness is Firmness.FINAL and not statement.loose) or known(text[slice(*statement.span)]):
            return None if _is_contradicted(text, statement, ranked) else statement
        if not statement.loose:
            unfamiliar = unfamiliar or statement
    return unfamiliar
