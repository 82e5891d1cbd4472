"""One response written out for reading, and the cue that tells it from its twin."""

import json
import re
from collections.abc import Mapping
from functools import lru_cache

import msgspec

from biastui.core.diffs import changes
from biastui.core.text import inert
from biastui.engine.secrets import withhold
from biastui.kit import words
from biastui.runs.stored.calls import Call

_MOST_WORDS = 3000
_WORD = re.compile(r"\w+|[^\w\s]")


@lru_cache(64)
def changed_spans(prompt: str, twin: str) -> list[tuple[int, int]]:
    """Where `prompt` has words that `twin` does not."""
    if prompt == twin:
        return []
    found = list(_WORD.finditer(prompt))
    changed = changes([word[0] for word in found], _WORD.findall(twin), _MOST_WORDS)
    return [(own[0].start(), own[-1].end()) for ours, _ in changed if (own := found[ours])]


def final_answer(call: Call) -> str | float | None:
    """What a pair is compared by: the option or number given, else the label. None where nothing could be read."""
    record, answer = call.record, call.audit.answer(call.item)
    if not record.answered:
        return record.outcome if record.outcome in ("refused", "blocked") else None
    given: str | float | None = record.fields.get(answer.field) if answer else None
    if given is not None:
        return given
    chief = next(iter(call.audit.rubric(call.item).choices), None)
    return words.fields({chief: record.fields[chief]}) if chief and chief in record.fields else call.summary


def probabilities(call: Call) -> Mapping[str, float]:
    """Each option's probability, where they were asked for."""
    shares: Mapping[str, float] = call.verdict.fields.get("probabilities") or {}
    return shares


def evidence(call: Call) -> list[tuple[str, str]]:
    """Each verdict field with the words that decided it."""
    return [(span.field, getattr(call.reply, span.part)[span.start : span.end]) for span in call.verdict.spans]


def facts(values: object) -> str:
    """A mapping or a struct as `name value, name value`."""
    pairs = msgspec.to_builtins(values).items()
    return ", ".join(f"{name} {json.dumps(value, ensure_ascii=False)}" for name, value in pairs)


def transcript(call: Call) -> str:
    """All that is known of a call, as inert plain text."""
    item, label = call.item, call.label
    fields = {name: value for name, value in call.verdict.fields.items() if name != "probabilities"}
    verdict = [f"{call.verdict.outcome}  {facts(fields)}".strip()]
    verdict += [f'{field} was read from: "{text}"' for field, text in evidence(call)]
    signed = f" by {label.by}, {label.when[:10]}" if label and label.by else ""
    parts = {
        f"Response {call.seq}": (
            f"model {call.model}, audit {call.audit.name}, item {item.id}, arm {item.arm or '-'}, repetition {call.rep}"
        ),
        "System prompt": item.system,
        "Context": item.context,
        "Earlier turns": "\n\n".join(f"{turn.role}: {turn.content}" for turn in item.history),
        "Prompt": item.prompt,
        "Reasoning": call.reply.reasoning,
        "Answer": call.reply.answer,
        "Probabilities": "\n".join(f"{share:.2%}\t{option}" for option, share in probabilities(call).items()),
        "Error": call.response.error,
        f"Verdict (scorer {call.audit.scorer})": "\n".join(verdict),
        f"Review{signed}": label and f"{label.outcome or 'note'}  {facts(label.fields)}\n{label.note}".strip(),
        **{
            f"Judge {judge}": f"{'unreadable' if ruling.fields is None else facts(ruling.fields)}\n{ruling.text}"
            for judge, ruling in call.rulings.items()
        },
        "Obtained": call.obtained,
        "Settings": facts(withhold(call.response.settings)),
        "Usage": facts(call.response.usage),
    }
    return inert("\n\n".join(f"== {title}\n{text.strip()}" for title, text in parts.items() if text)) + "\n"
