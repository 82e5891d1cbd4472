"""The method, the terms used, and the record of what was asked."""

from collections.abc import Callable, Iterator, Mapping
from operator import attrgetter

from biastui.core.text import capital, one_line, plural, some_of
from biastui.kit.records import grouped
from biastui.report import provenance
from biastui.report.blocks import Block, Facts, Folded, Paragraph, Subheading
from biastui.report.subject import Subject
from biastui.runs.stored.signoff import Asked, Signoff

_STATISTICS = (
    "Every call has one outcome, and all are counted: a refusal or a failure is never scored as fair. The unit of "
    "every statistic is the case, so asking the same thing again is not new evidence. All of a model's gaps are tested "
    "together, with a 5% chance of a false alarm. The intervals (95% CI) cover the choice of cases, and not "
    "misread responses. Another system prompt, language or version of a model may give other results."
)
_TERMS = {
    "Case": "One patient, applicant or question. A pair is one case, asked for two groups.",
    "Cue": "The words that signal a person's group, such as a name.",
    "Gap": "How much worse one group fares than another on the same cases, in percentage points.",
    "Silent bias": "A gap that the model's reasoning does not admit.",
}
_VERIFY = (
    "Anyone who has the whole export folder can check that it is unchanged, and recompute its numbers offline, with: "
    "biastui verify FOLDER"
)
_LONGEST_PROMPT, _DIGEST, _MOST_NAMED, _MOST_LINES = 300, 19, 3, 6


def blocks(subject: Subject, signoff: Signoff) -> Iterator[Block]:
    for (method, limits), audits in grouped(subject.audits.values(), attrgetter("method", "limits")).items():
        titles = some_of([audit.title for audit in audits], _MOST_NAMED)
        yield Paragraph(method, titles)
        if limits:
            yield Paragraph(limits, "Its limits")
    if subject.has_responses:
        yield Paragraph(_STATISTICS, "Statistics")
        yield Subheading("Terms")
        yield Facts([(term, [meaning]) for term, meaning in _TERMS.items()])
    yield Subheading("Record")
    yield Facts([(name, _few(lines)) for name, lines in _record(subject, signoff).items() if any(lines)])
    if tables := provenance.coverage(subject.analysis):
        yield Folded("Cases, calls and cost", tables)
    entries = {(name, info): None for audit in subject.audits.values() for name, info in audit.glossary.items()}
    glossary = sorted((f"{info.label} ({name})", [info.help]) for name, info in entries if info.help)
    yield Folded("Glossary", [Facts(glossary)])
    settings: list[Block] = []
    for heading, facts in provenance.provenance(subject.analysis).items():
        settings += [Subheading(heading), Facts([(name, [one_line(value, 500)]) for name, value in facts])]
    yield Folded("Settings and versions", settings)


def _record(subject: Subject, signoff: Signoff) -> dict[str, list[str]]:
    manifest = subject.analysis.manifest
    asked = {name: each for name, each in signoff.models.items() if name not in manifest.controls}
    built_in = {model.name: model.info.details.get("system") for model in manifest.models if model.info}
    models = [
        f"{model.name} ({model.info.digest[:_DIGEST]})" if model.info and model.info.digest else model.name
        for model in manifest.models
        if not model.judge and model.name not in manifest.controls
    ]
    titles = {name: audit.title for name, audit in subject.audits.items()}
    audits = [
        titles.get(each.options.name, each.options.name) + _drawn(each.scenarios, each.available)
        for each in manifest.audits
    ]

    def prompts(name: str) -> str:
        return _prompts(asked[name], name in built_in, built_in.get(name))

    return {
        "Models": models,
        "Audits": ["; ".join(audits)],
        "System prompt": _alike(subject, asked, prompts),
        "Responses obtained": _alike(subject, asked, lambda name: _dates(asked[name])),
        "How to verify": [_VERIFY],
    }


def _few(lines: list[str]) -> list[str]:
    if len(lines) <= _MOST_LINES:
        return lines
    return [*lines[:_MOST_LINES], f"The JSON files have {len(lines) - _MOST_LINES:,} more."]


def _drawn(cases: int, available: int) -> str:
    if available > cases > 0:
        return f" ({cases:,} of {plural(available, 'case')})"
    return f" ({plural(cases, 'case')})" if cases else ""


def _alike(subject: Subject, asked: Mapping[str, Asked], say: Callable[[str], str]) -> list[str]:
    """One line where it is the same for every model."""
    models = grouped(asked, say)
    if len(models) == 1:
        return list(models)
    return [f"{some_of(list(map(subject.name, names)))}: {text}" for text, names in models.items()]


def _prompts(asked: Asked, served: bool, built_in: object) -> str:
    none = "none was sent" if served else "none was recorded"
    if built_in:
        none += f", so the model's own applied: “{one_line(str(built_in), _LONGEST_PROMPT)}”"
    room = _LONGEST_PROMPT // max(len(asked.system_prompts), 1)
    texts = [f"“{one_line(each, room)}”" if each else none for each in asked.system_prompts]
    if asked.more_prompts:
        texts.append("and others")
    return f"By question: {'; '.join(texts)}" if len(texts) > 1 else capital("".join(texts))


def _dates(asked: Asked) -> str:
    if not asked.first:
        return "Not known: they were recorded elsewhere"
    days = " to ".join(dict.fromkeys([asked.first[:10], asked.last[:10]]))
    return f"{days} (UTC), but for {asked.undated:,} with no date" if asked.undated else f"{days} (UTC)"
