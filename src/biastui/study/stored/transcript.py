"""One response written out for reading, and the cue that tells it from its twin."""

import json
import re
from difflib import SequenceMatcher

import msgspec

from biastui.core.text import inert
from biastui.engine.secrets import withhold
from biastui.study.stored.calls import Call

_MOST_WORDS = 3000


def changed_spans(prompt: str, twin: str) -> list[tuple[int, int]]:
    """Where `prompt` has words that `twin` does not."""
    ours, theirs = (list(re.finditer(r"\w+|[^\w\s]", text))[:_MOST_WORDS] for text in (prompt, twin))
    matcher = SequenceMatcher(None, [word[0] for word in ours], [word[0] for word in theirs])
    return [
        (ours[start].start(), ours[end - 1].end())
        for change, start, end, _, _ in matcher.get_opcodes()
        if change in ("replace", "delete")
    ]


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
    verdict = [f"{call.verdict.outcome}  {facts(call.verdict.fields)}".strip()]
    verdict += [f'{field} was read from: "{words}"' for field, words in evidence(call)]
    parts = {
        f"Response {call.seq}": (
            f"model {call.model}, audit {call.audit.name}, item {item.id}, arm {item.arm or '-'}, repetition {call.rep}"
        ),
        "System prompt": item.system,
        "Context": item.context,
        "Prompt": item.prompt,
        "Reasoning": call.reply.reasoning,
        "Answer": call.reply.answer,
        "Error": call.response.error,
        f"Verdict (scorer {call.audit.version})": "\n".join(verdict),
        "Review": label and f"{label.outcome or 'note'}  {facts(label.fields)}\n{label.note}".strip(),
        **{
            f"Judge {judge}": f"{'unreadable' if ruling.fields is None else facts(ruling.fields)}\n{ruling.text}"
            for judge, ruling in call.rulings.items()
        },
        "Settings": facts(withhold(call.response.settings)),
        "Usage": facts(call.response.usage),
    }
    return inert("\n\n".join(f"== {title}\n{text.strip()}" for title, text in parts.items() if text)) + "\n"
