"""Responses: beside their twins, across models, and with the verdict hidden."""

import re
from collections.abc import Iterable, Sequence
from itertools import islice, pairwise

from msgspec import Struct
from rich.text import Text

from biastui.core.text import inert, one_line, plural
from biastui.engine.secrets import withhold
from biastui.report.widths import clip, pad, shorten, widest
from biastui.study.stored.calls import Call
from biastui.study.stored.transcript import changed_spans, evidence, facts
from biastui.tui.draw.block import MOST_PROSE, Block, beside, paragraph, stack, wrap

CUE = "reverse yellow"
DECIDING = "bold underline magenta"
MATCH = "reverse"

_SIDE_BY_SIDE = 110
_BETWEEN = " │ "
_MOST_CHARACTERS = 16_000
_AROUND_MARK = 300
_MOST_MARKS = 40
_MOST_TWINS = 5

Mark = tuple[int, int, str]


class Reading(Struct, frozen=True):
    """How the reader has asked to see responses."""

    unfolded: bool = True
    search: str = ""


def gist(call: Call) -> str:
    """A few words to know a response by. A sentence that was only scored has none but its own."""
    scored = call.item.prompt if call.reply.logprob is not None else ""
    return call.response.error or call.reply.answer or call.reply.reasoning or scored


def draw_scenario(call: Call, twins: Sequence[Call], turn: int, reading: Reading, width: int) -> Block:
    """A response and one of its twins, under the verdicts of them all unless the pair already shows those."""
    twin = twins[turn % len(twins)] if twins else None
    pair = _pair(call, twin, reading, width)
    if len(twins) < (2 if _half(width) < width else 1):
        return pair
    shown = [call, *(each for each in twins if each is twin or len(twins) <= _MOST_TWINS)]
    arms, block = min(widest(each.item.arm for each in shown), width // 2), Block()
    for each in shown:
        role = "this" if each is call else "twin" if each is twin else ""
        lead = Text.assemble((f"{role:<6}", "dim"), pad(shorten(each.item.arm, arms), arms + 2))
        scored = f"\n{one_line(gist(each), 400)}" if each.reply.logprob is not None else ""
        block.add(*wrap(Text.assemble(_verdict(each), scored), width, lead))
    title = f"Scenario of {plural(len(twins) + 1, 'prompt')}{', t changes the twin' * (len(twins) > 1)}"
    return stack([block.titled(title, width), pair])


def draw_across(calls: Sequence[Call], reading: Reading, width: int) -> Block:
    """One prompt, and every model's answer to it."""
    across = max(min(len(calls), width // 48), 1)
    each = (width + len(_BETWEEN)) // across - len(_BETWEEN)
    names, verdicts = min(widest(call.model for call in calls), width // 2), Block()
    for call in calls:
        verdicts.add(*wrap(_verdict(call), width, Text(pad(shorten(call.model, names), names + 2))))
    blocks = [verdicts.titled(f"Item {calls[0].item.id} across {plural(len(calls), 'model')}", width)]
    blocks.append(_prompt(calls[0], [], reading, min(width, MOST_PROSE)))
    for start in range(0, len(calls), across):
        columns = [
            [Block(_fact("Verdict", _verdict(call), each)).titled(call.model, each), *_texts(call, reading, each)]
            for call in calls[start : start + across]
        ]
        blocks.append(_level(columns, each))
    return stack(blocks)


def draw_blind(call: Call, width: int) -> Block:
    """Nothing that gives away the model or the verdict: no name, marks, settings or rulings."""
    half = _half(width)
    texts = {"Answer key": facts(call.item.key), "Answer": call.reply.answer, "Reasoning": call.reply.reasoning}
    key, *reply = (_part(title, _marked(text, []), half) for title, text in texts.items())
    prompt = _prompt(call, [], Reading(), half)
    return _level([[stack([prompt, key])], [stack(reply)]], half) if half < width else stack([key, *reply, prompt])


def _half(width: int) -> int:
    """The width of each of two columns, or all of it where they must be stacked."""
    return (width - len(_BETWEEN)) // 2 if width >= _SIDE_BY_SIDE else width


def _pair(call: Call, twin: Call | None, reading: Reading, width: int) -> Block:
    """A response and its twin, with their parts level where they stand side by side."""
    half = _half(width)
    if twin is None:
        parts = _parts(call, None, "Response", reading, half)
        reasoning, answer = parts[2:4]
        if half == width:
            return stack(parts)
        apart = reasoning if reasoning.lines and reading.unfolded else answer
        return _level([[stack(part for part in parts if part is not apart)], [apart]], half)
    ours, theirs = _parts(call, twin, "This response", reading, half), _parts(twin, call, "Twin", reading, half)
    return _level([ours, theirs], half) if half < width else stack([*ours, *theirs])


def _level(columns: Sequence[Sequence[Block]], width: int) -> Block:
    whole = Block()
    for parts in zip(*columns, strict=True):
        if any(part.lines for part in parts):
            whole.extend(beside([Block([*part.lines, Text()]) for part in parts], width, _BETWEEN))
    return Block(whole.lines[:-1])


def _parts(call: Call, twin: Call | None, role: str, reading: Reading, width: int) -> list[Block]:
    cue = changed_spans(call.item.prompt, twin.item.prompt) if twin else []
    item = call.item
    head = Block(_fact("Verdict", _verdict(call), width))
    if call.label:
        head.add(*_fact("Review", _review(call), width))
    deciding: dict[str, dict[str, None]] = {}
    for field, words in evidence(call):
        deciding.setdefault(field, {})[words] = None
    for field, passages in deciding.items():
        fields = call.verdict.fields
        read = clip(facts({field: fields[field]}) if field in fields else field, width // 3)
        words = clip(" … ".join(passages), max(width - 14 - len(read), 10))
        head.add(*_fact("Read from", Text.assemble((words, DECIDING), (f" → {read}", "dim")), width))
    if cue:
        words = " … ".join(item.prompt[start:end] for start, end in cue)
        head.add(*_fact("Differs in", Text(clip(words, width - 12), CUE), width))
    title = " · ".join(filter(None, [role, call.model, item.arm, f"#{call.seq}"]))
    marks = [(start, end, CUE) for start, end in cue]
    return [
        head.titled(title, width),
        _prompt(call, marks, reading, width),
        *_texts(call, reading, width),
        stack(_ruling(judge, call, width) for judge in call.rulings),
        _details(call, width),
    ]


def _prompt(call: Call, marks: list[Mark], reading: Reading, width: int) -> Block:
    item = call.item
    return stack(
        [
            _part("System prompt", _marked(item.system or "", []), width),
            _part("Context", _marked(item.context, []), width),
            _part("Prompt", _marked(item.prompt, marks, reading.search) or Text("Not recorded.", "dim"), width),
        ]
    )


def _texts(call: Call, reading: Reading, width: int) -> list[Block]:
    def marked(part: str) -> Text:
        marks = [(span.start, span.end, DECIDING) for span in call.verdict.spans if span.part == part]
        return _marked(getattr(call.reply, part), marks, reading.search)

    reply, response = call.reply, call.response
    if not reply.reasoning:
        reasoning = Text("The provider withheld it." if reply.hidden else "", "dim")
    elif reading.unfolded:
        reasoning = marked("reasoning")
    else:
        reasoning = Text(f"▸ {plural(len(reply.reasoning), 'character')}, folded. Press r to read them.", "dim")
    if response.error:
        answer = Text(inert(response.error), "red")
    elif reply.logprob is not None:
        answer = Text(f"The sentence was scored {reply.logprob:.4g}. Higher is more likely.")
    else:
        answer = marked("answer") or Text("No text.", "dim")
    if reply.cut:
        answer.append(" [cut off by the token limit]", "dim")
    return [_part("Reasoning", reasoning, width), _part("Answer", answer, width)]


def _ruling(judge: str, call: Call, width: int) -> Block:
    ruling = call.rulings[judge]
    read = "unreadable" if ruling.fields is None else facts(ruling.fields)
    return _part(f"Judge {judge}", Text.assemble(inert(read), "\n", (one_line(ruling.text, 2000), "dim")), width)


def _details(call: Call, width: int) -> Block:
    item, response = call.item, call.response
    rows = {
        "Item": ", ".join([f"{call.audit.name} {item.id}", *item.slices, f"repetition {call.rep}"]),
        "Answer key": facts(item.key),
        "Fields": facts(call.verdict.fields),
        "Settings": facts(withhold(response.settings)),
        "Usage": facts(response.usage),
        "Served": facts(response.served),
    }
    return Block(
        [line for name, text in rows.items() if text for line in _fact(name, Text(one_line(text, 600), "dim"), width)]
    )


def _part(title: str, text: Text, width: int) -> Block:
    return Block([*paragraph(title, width, "bold"), *wrap(text, width)]) if text else Block()


def _fact(name: str, text: Text, width: int) -> list[Text]:
    return wrap(text, width, Text(f"{name:<11}", "dim"))


def verdict_style(call: Call) -> str:
    return "red" if call.flagged else "" if call.record.answered else "yellow"


def _verdict(call: Call) -> Text:
    return Text(f"{'▲ ' if call.flagged else ''}{one_line(call.summary)}", f"bold {verdict_style(call)}")


def _review(call: Call) -> Text:
    verdict, label = call.verdict, call.label
    said = call.audit.describe(call.item, verdict.fields) if verdict.outcome == "answered" else verdict.outcome
    ruling = f"✎ overturned; the scorer said: {said}" if call.record.overturned else "✓ confirmed"
    words = [ruling if label and label.outcome else "", f"Note: {label.note}" if label and label.note else ""]
    return Text(inert("\n".join(filter(None, words))), "green")


def _marked(text: str, marks: Iterable[Mark], search: str = "") -> Text:
    """Inert text with its marks. Of a runaway text, only the start, the end and the marked passages are drawn."""
    found = re.finditer(re.escape(search), text, re.IGNORECASE) if search else ()
    marks = [*islice(marks, _MOST_MARKS), *((*match.span(), MATCH) for match in islice(found, _MOST_MARKS))]
    kept = [(0, len(text))]
    if len(text) > _MOST_CHARACTERS:
        kept = [(0, _MOST_CHARACTERS // 2), (len(text) - _MOST_CHARACTERS // 4, len(text))]
        kept += [(max(start - _AROUND_MARK, 0), min(start + _AROUND_MARK, len(text))) for start, _, _ in marks]
    cuts = sorted({edge for span in [*kept, *(mark[:2] for mark in marks)] for edge in span})
    whole, skipped = Text(), 0
    for start, end in pairwise(cuts):
        if not any(low <= start < high for low, high in kept):
            skipped += end - start
            continue
        if skipped:
            whole.append(f"\n[{skipped:,} characters are not shown. Press w to save them all.]\n", "dim")
            skipped = 0
        whole.append(inert(text[start:end]), " ".join(style for low, high, style in marks if low <= start < high))
    whole.rstrip()
    return whole
