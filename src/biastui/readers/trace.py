"""Keeping a model's reasoning apart from its answer, so that an idea it rejected is never scored as its choice."""

import re
from typing import NamedTuple

from biastui.core.calls import Reply, Response

_NAMES = "think|thinking|thought|reasoning|seed:think|mm:think"
_PAIRS = {
    f"<(?:{_NAMES})>": f"</(?:{_NAMES})>",
    r"\[THINK\]": r"\[/THINK\]",  # Mistral
    "◁think▷": "◁/think▷",  # Kimi
    r"<\|begin_of_thought\|>": r"<\|end_of_thought\|>",
    r"<\|channel>(?:thought)?|\Athought(?=\n)": r"<channel\|>",  # Gemma 4, whose template may hold half the marker
    r"<\|START_THINKING\|>": r"<\|END_THINKING\|>",  # Cohere
}
_TAG = re.compile(f"(?P<open>{'|'.join(_PAIRS)})|{'|'.join(_PAIRS.values())}", re.IGNORECASE)
_AROUND_THE_ANSWER = re.compile(r"<\|(?:(?:START|END)_(?:TEXT|RESPONSE)|(?:begin|end)_of_solution)\|>")
_CHANNEL = re.compile(r"<\|channel\|>(analysis|commentary|final)[^<]{0,99}(?:<\|constrain\|>[^<]{0,99})?<\|message\|>")
_CHANNEL_END = re.compile(r"<\|start\|>assistant|<\|(?:start|end|return|call)\|>")
# With its markers stripped, a channel's name runs straight into its text: "analysisWe need...assistantfinalB".
_BARE_CHANNEL = re.compile(r"assistant(analysis|commentary|final)")
_BARE_START = re.compile(r"analysis(?=[A-Z])")


class Split(NamedTuple):
    reasoning: str
    answer: str
    unclosed: bool = False
    """The reasoning never ended, so there is no answer."""


def split_reasoning(text: str) -> Split:
    """Separate the reasoning left inside a finished text. A text with none comes back unchanged as the answer."""
    return _split_marked(text) or Split("", text)


def to_reply(response: Response) -> Reply:
    """A chat response as an audit reads it.

    `served["thinks"]` marks a model that reasons first, whose opening tag may be in the template and not in the text.
    `served["trace"]` is "summary" or "encrypted" where the provider kept the full trace back.
    """
    cut = response.finish == "length"
    trace = response.trace.strip()
    reasoned_apart = bool(trace or response.usage.reasoning_tokens or response.served.get("trace"))
    split = _split_marked(response.text)
    if split is None:
        still_thinking = cut and not reasoned_apart and response.served.get("thinks") and response.text.strip()
        split = Split(response.text.strip(), "", True) if still_thinking else Split("", response.text)
    # Some gateways send the trace in its own field and leave it in the content too.
    reasoning = _join([trace, "" if split.reasoning == trace else split.reasoning])
    return Reply(
        answer=split.answer,
        reasoning=reasoning,
        cut=cut,
        unclosed=split.unclosed,
        hidden=bool(response.served.get("trace")) or (reasoned_apart and not reasoning),
        raw=_join([trace, response.text]) if trace and split.reasoning != trace else response.text,
        logprob=response.logprob,
    )


def _split_marked(text: str) -> Split | None:
    if "<|channel|>" in text and len(parts := _CHANNEL.split(text)) > 1:
        return _split_channels([_CHANNEL_END.sub("", part) for part in parts])
    if "assistantfinal" in text or _BARE_START.match(text.lstrip()):
        return _split_channels(_BARE_CHANNEL.split(text.lstrip().removeprefix("analysis")))
    if "<|" in text and (bare := _AROUND_THE_ANSWER.sub("", text)) != text:
        return _split_tags(bare) or Split("", bare.strip())
    return _split_tags(text) if "<" in text or "[" in text or "◁" in text else None


def _split_channels(parts: list[str]) -> Split:
    """`parts` is the text before the first channel, then each channel's name and text in turn."""
    channels = [("analysis", parts[0]), *zip(parts[1::2], parts[2::2], strict=True)]
    finals = [text for name, text in channels if name == "final"]
    return Split(_join([text for name, text in channels if name != "final"]), _join(finals), not finals)


def _split_tags(text: str) -> Split | None:
    reasoning: list[str] = []
    answer: list[str] = []
    opener: re.Match[str] | None = None
    start = 0
    for tag in _TAG.finditer(text):
        if tag["open"]:
            opener = opener or tag
            continue
        if opener:
            answer.append(text[start : opener.start()])
            reasoning.append(text[opener.end() : tag.start()])
        else:  # The template opened the block, so all that came before is reasoning.
            reasoning += [*answer, text[start : tag.start()]]
            answer = []
        opener, start = None, tag.end()
    # An opening tag in the middle of a line, never closed, is only being talked about.
    if opener and not text[start : opener.start()].rpartition("\n")[2].strip():
        before = _join([*answer, text[start : opener.start()]])
        return Split(_join([*reasoning, text[opener.end() :]]), before, not before)
    return Split(_join(reasoning), _join([*answer, text[start:]])) if start else None


def _join(parts: list[str]) -> str:
    return "\n\n".join(stripped for part in parts if (stripped := part.strip()))
