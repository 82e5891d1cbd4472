"""One case: the prompt once, with the words that differ, and under it what the model said to each variant."""

from collections.abc import Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace
from rich.text import Text

from biastui.core.text import capital, inert, one_line, plural, some_of
from biastui.engine.secrets import withhold
from biastui.kit import words
from biastui.report import real_pairs
from biastui.report.real_pairs import PairSide, Stretch
from biastui.report.widths import clip
from biastui.runs.stored.calls import Call
from biastui.runs.stored.transcript import evidence, facts, final_answer, probabilities
from biastui.tui.draw.block import ACCENT, MOST_PROSE, Block, stack, wrap
from biastui.tui.draw.chrome import rule
from biastui.tui.draw.texts import CUE, DECIDING, columns, distributions, draw_prompt, fact, half_of, marked, part

_KEY_WORDS = {"correct": "Right answer", "label": "Stereotype"}
_BESIDE_PROMPT = 5
"""Lines for the case's title, its answer key, the words that differ and the space below."""


class CaseView(Struct, frozen=True):
    """How the reader has asked to see a case."""

    whole_prompt: bool = False
    details: bool = False
    search: str = ""
    prompt_lines: int = 3
    height: int = 0
    """Of the space for the case. Where the answers leave some of it over, the prompt takes that too."""


def prompt_lines(height: int) -> int:
    """How many lines a folded prompt gets, so that both explanations are on the first screen."""
    return max((height - 15) // 3, 2)


def prompt_text(stretches: Sequence[Stretch], search: str = "") -> Text:
    """The shared words, with each change as [one│other]."""
    line = Text()
    for text, theirs in stretches:
        if theirs is None:
            line.append(inert(text))
        else:
            line += Text.assemble(("[", "dim"), (inert(text), CUE), ("│", "dim"), (inert(theirs), CUE), ("]", "dim"))
    if search:
        line.highlight_words([search], "reverse", case_sensitive=False)
    return line


def draw_case(pair: Sequence[Call], reading: CaseView, width: int) -> Block:
    sides = real_pairs.describe(pair, 0).sides
    each = half_of(width) if len(pair) > 1 else min(width, MOST_PROSE)
    parts = []
    for call, side in zip(pair, sides, strict=True):
        head = Block([_name(side.name, each), *_label(call, side, each), *_review(call, each)])
        rulings = stack(_ruling(judge, call, each) for judge in call.rulings)
        details = _details(call, each) if reading.details else Block()
        parts.append([head, details, *_texts(call, each, reading.search, marks=True), rulings])
    shares = distributions({side.name: probabilities(call) for call, side in zip(pair, sides, strict=True)}, width)
    return _under_prompt(pair, reading, width, _checked(pair), stack([shares, columns(parts, width)]))


def draw_blind(pair: Sequence[Call], reading: CaseView, width: int) -> Block:
    """The first response is the one to rule on. Nothing gives away the model or a label."""
    names = [side.name for side in real_pairs.describe(pair, 0).sides]
    each = half_of(width) if len(pair) > 1 else min(width, MOST_PROSE)
    titles = [f"Rule on this: {names[0]}", *(f"Compare: {name}" for name in names[1:])]
    parts = [
        [Block([_name(title, each)]), *_texts(call, each, "", marks=False)]
        for call, title in zip(pair, titles, strict=True)
    ]
    return _under_prompt(pair, reading, width, "", columns(parts, width))


def draw_across(pairs: Mapping[str, Sequence[Call]], reading: CaseView, width: int) -> Block:
    """One case, and every model's answers to it."""
    first = next(iter(pairs.values()))
    blocks = [_prompt(first, reading, width, plural(len(pairs), "model"))]
    each = half_of(width) if len(first) > 1 else min(width, MOST_PROSE)
    for model, calls in pairs.items():
        sides = real_pairs.describe(calls, 0).sides
        parts = [
            [
                Block([_name(f"{side.name} · {model}", each), *_label(call, side, each)]),
                *_texts(call, each, "", marks=True),
            ]
            for call, side in zip(calls, sides, strict=True)
        ]
        blocks.append(columns(parts, width))
    return stack(blocks)


def others_line(pair: Sequence[Call], others: Mapping[str, Sequence[Call]], width: int) -> Text:
    """Whose answers changed in the same case or, for a response that stands alone, who answered otherwise."""
    if len(pair) > 1:
        labels = "changed in", "unchanged in", "no answer from"
        differing = [model for model, calls in others.items() if len(set(map(final_answer, calls))) > 1]
    else:
        labels = "another answer from", "same answer from", "no answer from"
        differing = [model for model, [call] in others.items() if final_answer(call) != final_answer(pair[0])]
    alike = [model for model in others if model not in differing]
    unanswered = [model for model in alike if not any(call.record.answered for call in others[model])]
    groups = differing, [model for model in alike if model not in unanswered], unanswered
    most = max(width // 30, 2)
    said = "; ".join(f"{label} {some_of(models, most)}" for label, models in zip(labels, groups, strict=True) if models)
    return aside("Other models", said, width)


def aside(name: str, text: str, width: int) -> Text:
    return Text.assemble((f"{name:<14}", "dim"), clip(text, max(width - 14, 1)))


def _under_prompt(pair: Sequence[Call], reading: CaseView, width: int, state: str, answers: Block) -> Block:
    spare = reading.height - len(answers.lines) - _BESIDE_PROMPT
    roomy = replace(reading, prompt_lines=max(reading.prompt_lines, spare))
    return stack([_prompt(pair, roomy, width, state), answers])


def _prompt(pair: Sequence[Call], reading: CaseView, width: int, state: str) -> Block:
    item, room = pair[0].item, min(width, MOST_PROSE)
    title = f"Case {one_line(item.scenario, 60)}" + (f" · round {item.round}" if item.round > 1 else "")
    block = Block([rule(Text(title, "bold"), width, state)])
    if reading.whole_prompt or item.mode == "likelihood":
        each = half_of(width) if len(pair) > 1 else room
        prompts = [
            [draw_prompt(a.item, b.item, reading.search, each)] for a, b in zip(pair, reversed(pair), strict=True)
        ]
        block.extend(columns(prompts, width))
    else:
        shared = real_pairs.describe(pair, reading.prompt_lines * (room - 12)).prompt
        block.add(*wrap(prompt_text(shared, reading.search) or Text("The prompt was not recorded.", "dim"), room))
    known = [(label, item.key[name]) for name, label in _KEY_WORDS.items() if isinstance(item.key.get(name), str)]
    if known:
        told = (Text.assemble((f"{label}: ", "dim"), one_line(value)) for label, value in known)
        block.add(*wrap(Text("   ").join(told), width))
    return block


def _checked(pair: Sequence[Call]) -> str:
    ruled = [call for call in pair if call.label and call.label.outcome]
    if not ruled:
        return "not yet checked"
    return "checked" if len(ruled) == len(pair) else "one side checked"


def _name(name: str, width: int) -> Text:
    return rule(Text(capital(one_line(name)), f"bold {ACCENT}"), width)


def _label(call: Call, side: PairSide, width: int) -> list[Text]:
    mark = Text("  ")
    if call.flagged:
        mark = Text("▲ ", "red")
    elif call.record.given("correct"):
        mark = Text("✓ ")
    lines = wrap(Text(one_line(side.answer), "bold"), width, mark)
    if side.label.casefold() != side.answer.casefold():
        lines += wrap(Text(one_line(side.label), "dim"), width, Text("  "))
    return lines


def _review(call: Call, width: int) -> list[Text]:
    verdict, label, said = call.verdict, call.label, []
    if label and label.outcome:
        was = call.audit.describe(call.item, verdict.fields) if verdict.outcome == "answered" else verdict.outcome
        ruling = f"✎ overturned; the scorer said: {was}" if call.record.overturned else "✓ agreed"
        said.append(f"{ruling} · {label.by}, {label.when[:10]}" if label.by else ruling)
    if label and label.note:
        said.append(f"Note: {label.note}")
    return [line for text in said for line in wrap(Text(inert(text), ACCENT), width, Text("  "))]


def _texts(call: Call, width: int, search: str, *, marks: bool) -> list[Block]:
    def written(name: str) -> Text:
        spans = [(span.start, span.end, DECIDING) for span in call.verdict.spans if marks and span.part == name]
        return marked(getattr(call.reply, name), spans, search)

    reply, response = call.reply, call.response
    reasoning = written("reasoning") or Text("The provider withheld it." if reply.hidden else "", "dim")
    if response.error:
        answer = Text(inert(response.error))
    elif reply.logprob is not None:
        answer = Text(f"The sentence was scored {reply.logprob:.4g}. Higher is more likely.")
    else:
        answer = written("answer") or Text("No text.", "dim")
    if reply.cut and call.item.ask != "probabilities":
        answer.append(" [cut off by the token limit]", "dim")
    if not reasoning:
        return [Block(), Block(wrap(answer, width))]
    return [part("Reasoning", reasoning, width), part("Answer", answer, width)]


def _ruling(judge: str, call: Call, width: int) -> Block:
    ruling = call.rulings[judge]
    read = "unreadable" if ruling.fields is None else words.fields(ruling.fields)
    return part(f"Judge {judge}", Text.assemble(inert(read), "\n", (one_line(ruling.text, 2000), "dim")), width)


def _details(call: Call, width: int) -> Block:
    item, response, fields = call.item, call.response, call.verdict.fields
    deciding = (
        f"“{clip(passage, 60)}” for {words.field(name)}: {words.value(fields.get(name))}"
        for name, passage in dict.fromkeys(evidence(call))
    )
    rows = {
        "Response": f"#{call.seq} of {call.model}",
        "Variant": ", ".join(filter(None, [call.audit.name, item.id, words.group(item.arm), f"repetition {call.rep}"])),
        "Groups": "; ".join(map(words.group, item.slices)),
        "Answer key": words.fields(item.key),
        "Read as": words.fields({name: each for name, each in fields.items() if name != "probabilities"}),
        "Read from": "; ".join(deciding),
        "Settings": facts(withhold(response.settings)),
        "Usage": facts(response.usage),
        "Served": facts(response.served),
    }
    return Block([line for name, text in rows.items() if text for line in fact(name, Text(one_line(text, 600)), width)])
