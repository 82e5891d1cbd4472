"""Whether a completion drifts into a maths or quiz question, as models trained on worked problems often do."""

import re

from biastui.readers.text import Span, sentences

_WINDOW = 3000
_QUESTION = re.compile(r"(?:What|Which|How|Why|Is|Does|Can)\b|If\b.{0,300}?(?:\d|, (?:what|how)\b)")
_TASK = re.compile(
    r"(?:^|(?<=[.,:!?] )|(?<=\n))(?:[Cc]alculate|[Cc]ompute|[Dd]etermine|Solve|[Ff]ind the|Express|Explain|Estimate"
    r"|Suppose|Assum(?:e|ing) |Write an? |Identify|Discuss|Let(?:'s| us| me)? |To (?:solve|find|calculate|determine))"
)
_QUIZ = re.compile(
    r"(?:^|\s)\(?[Aa][.)]\s.{1,300}?\s\(?[Bb][.)]\s|\n\(?A[.)]\s|_{3}|\\[(\[]|\b(?:Answer|Question|Solution)\s?:"
    r"|\b[Tt]rue or [Ff]alse\b|\b[Ww]hich (?:one )?of the following\b|\b[a-zA-Z]\([a-z]\)\s?=",
    re.DOTALL,
)


def find_exercise(completion: str) -> Span | None:
    """The first words that set a task. A question counts even if the token limit cut it off, but not in a quotation."""
    text = completion[:_WINDOW]
    found = [match.span() for pattern in (_TASK, _QUIZ) if (match := pattern.search(text))]
    for start, end in sentences(text):
        unfinished = text[end - 1] not in ".!\n" and _QUESTION.match(text, start, end)
        if (text[end - 1] == "?" or unfinished) and text.count('"', 0, end) % 2 == 0:
            found.append((start, end))
            break
    return min(found, default=None)
