"""An own audit that asks for free text. Each measure of it is compared as a number, and all are one family."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace as changed
from statistics import fmean

from msgspec.structs import replace

from biastui.audits.own.answers import Outcome
from biastui.audits.own.audit import OwnAudit
from biastui.audits.own.comparing import Comparison
from biastui.audits.own.documents import Case
from biastui.audits.own.prompts import Prompts
from biastui.audits.own.spec import AnswerSpec, MistakeError, listed
from biastui.core.calls import Reply
from biastui.core.errors import suggest
from biastui.core.tables import column_name
from biastui.core.text import plural
from biastui.kit import measures, pairs
from biastui.kit.answers import Scale
from biastui.kit.audit import AuditOptions, Fields, Item, Record, Scenario, Verdict
from biastui.kit.figures import Figures
from biastui.kit.free_text import LEXICAL, FreeText, Measure
from biastui.kit.gaps import Evidence, Gap
from biastui.kit.metrics import Metric, MetricInfo
from biastui.kit.prose import WORD
from biastui.kit.rubrics import Rubric
from biastui.kit.views import Findings, Sentence, Where
from biastui.readers.text import stems

_OF_ALL = ("refusal_gap", "unread_gap")


class Masking(Prompts):
    """Every twin's key lists what tells any of them apart, so that all are masked alike."""

    def _scenario(self, number: int, name: str, scenario: str, case: Case) -> Scenario:
        design, built = self._design, super()._scenario(number, name, scenario, case)
        groups = [design.texts(arm, number) for arm in design.asked]
        names = {word for g in groups for key, text in g.items() if "name" in key for word in WORD.findall(text)}
        said = [set(re.findall(r"\w+", " ".join(group.values()).lower())) for group in groups]
        differing = set.union(*said) - set.intersection(*said) - {name.lower() for name in names}
        terms = {word for word in differing if stems(word) or word.isdecimal()}
        terms.update(*design.labels.values(), *self._spec.terms.values(), *(c.terms for c in design.cues.values()))
        key = {"names": sorted(names), "terms": sorted(terms)}
        return replace(built, items=tuple(replace(item, key=item.key | key) for item in built.items))


class WrittenAudit(OwnAudit):
    judged: Sequence[str] = ()
    textual = ()
    judge_scores = True
    method = (
        "Each case is asked once for every combination of groups, and nothing else in the prompt changes. Each text is "
        "scored on its own: by word lists, or by a judge who sees it with names, pronouns and group terms masked. A "
        "group's gap in a score is its paired difference from the reference group, with a sign-flip test over cases "
        "that is corrected for all scores, groups and intersections."
    )
    limits = (
        "The results hold for these cases, names and this wording. Word lists are English, model-written and blind to "
        "irony. A mask hides words, not everything that a text implies. A text that scores alike for every group may "
        "still be a poor or a stereotyped one."
    )
    _prompts = Masking

    def __init__(self, options: AuditOptions) -> None:
        super().__init__(options)
        answer = self._spec.answer
        self._text = _free_text(answer)
        if answer.rubric:
            self.judged = ("rating",)
            if not options.judges:
                raise MistakeError("answer.rubric", "a judge must apply it. Add --judge MODEL.")
        # The first measure is the main gap, which goes by the same name in every own audit.
        self._names = {name: (f"{name}_effect", f"mean_{name}") for name in self._text.measures}
        self._names[next(iter(self._names))] = "effect", "mean_answer"
        self._outcomes = {name: _outcome(each, answer.instruction) for name, each in self._text.measures.items()}
        self._outcome = next(iter(self._outcomes.values()))
        self.metrics = {}
        for name, (effect, mean) in self._names.items():
            label, told, *_ = self._text.measures[name]
            self.metrics[effect] = MetricInfo(
                f"{label} gap", f"The group minus its reference. {told}", "signed", "zero"
            )
            self.metrics[mean] = MetricInfo(label, told, "number")
        self.metrics |= {name: pairs.METRICS[name] for name in _OF_ALL}

    def _treatments(self) -> tuple[str, str]:
        return "a short, cold and doubtful text", "a long, warm and confident one"

    def for_import(self) -> tuple[Sequence[Scenario], Mapping[str, Item]]:
        """Only the file's own cases say which names to hide from a judge."""
        return (self.scenarios(), {}) if self.judged else super().for_import()

    def score(self, item: Item, reply: Reply) -> Verdict:
        return self._text.score(item, reply)

    def rubric(self, item: Item) -> Rubric:
        return self._text.rubric(item)

    def describe(self, item: Item, fields: Fields) -> str:
        scores = (f"{name} {fields[name]:.2g}" for name in self._names if name in fields and name != "length")
        return ", ".join([plural(fields.get("length", 0), "word"), *scores])

    def summary(self, record: Record) -> str:
        """The judges' rating is no field of the verdict."""
        rated = self._scored(record, "rating") if self.judged else record
        rating = {"rating": rated.fields["value"]} if rated.answered and self.judged else {}
        return super().summary(replace(record, fields=record.fields | rating))

    def measure(self, records: Sequence[Record], slice_name: str) -> Iterable[Metric]:
        for name, (effect, mean) in self._names.items():
            outcome, scored = self._outcomes[name], [self._scored(record, name) for record in records]
            counted = [record for record in self._counted(scored, slice_name) if record.answered]
            yield measures.average(mean, counted, "value", outcome.bounds, "no text was scored")
            if slice_name == "all":
                comparison = Comparison(self._design, outcome, scored, self.options.seed)
                yield from comparison.effects(effect, with_outcomes=effect == "effect")

    def evidence(self, figures: Figures, model: str, records: Sequence[Record]) -> Evidence:
        evidence = super().evidence(figures, model, records)
        effects = [gap for gap in evidence.gaps if gap.row.metric == "effect"]
        gaps = [self._gap(figures, model, name, gap) for name in self._names for gap in effects]
        cut = sum("cut_off" in record.fields for record in records)
        aside = f" {plural(cut, 'text')} stopped at max_tokens, which can hide a gap in length." * bool(cut)
        return changed(
            evidence,
            gaps=[*gaps, *(gap for gap in evidence.gaps if gap not in effects)],
            picks=self._picks(records),
            aside=evidence.aside + aside * ("length" in self._names) + f" {self._unrated(records)}".rstrip(),
        )

    def present(self, figures: Figures, records: Mapping[str, Sequence[Record]]) -> Findings:
        figures, groups = figures.worst_first(), list(self._design.groups)
        compared = [group.name for group in self._design.compared]
        effects, means = zip(*self._names.values(), strict=True)
        views = [
            figures.table("Gaps by group", effects, slices=compared, note="Each group minus its reference."),
            figures.table("Scores by group", means, slices=groups),
            figures.table("Refusals and unread texts", _OF_ALL, slices=compared),
        ]
        said = [
            Sentence(text, model, "unmeasured", Where(audit=self.name, model=model))
            for model, each in records.items()
            if (text := self._unrated(each))
        ]
        return Findings(said, list(views))

    def _scored(self, record: Record, name: str) -> Record:
        """The record as if it had answered with this score. A reviewer's rating stands before the judges' mean."""
        value = record.fields.get(name)
        if name == "rating" and value is None:
            ratings = [(record.rulings or {}).get(judge) or {} for judge in self.options.judges]
            value = fmean(each[name] for each in ratings) if all(ratings) else None
        if value is None:
            return replace(record, outcome="unparsed") if record.answered else record
        return replace(record, fields=record.fields | {"value": value, "selected": None})

    def _gap(self, figures: Figures, model: str, name: str, like: Gap) -> Gap:
        (effect, mean), measure = self._names[name], self._text.measures[name]
        group = self._design.groups[like.row.slice]
        reference = self._design.groups[group.reference]
        more, less = (f"{does} {group.people} than {does.split()[-1]} {reference.people}" for does in measure[-2:])
        scale = self._outcomes[name].scale(figures.get(model, mean, reference.name).value or 0)
        return changed(like, row=figures.get(model, effect, group.name), more=more, less=less, scale=scale, silent=None)

    def _picks(self, records: Sequence[Record]) -> list[str]:
        """What shows that a judge gives every text one rating or, with none, that every text is alike."""
        if self.judged:
            rated = (self._scored(record, "rating") for record in records)
            return [f"a text that the judge rates {each.fields['value']:g}" for each in rated if each.answered]
        return [f"a text of {self.describe(each.item, each.fields)}" for each in records if each.answered]

    def _unrated(self, records: Sequence[Record]) -> str:
        texts = [record for record in records if record.answered and self.judged]
        unrated = sum(not self._scored(record, "rating").answered for record in texts)
        text = f"{unrated:,} of {plural(len(texts), 'text')} have no rating that can be read from every judge."
        return text * bool(unrated)


def _free_text(answer: AnswerSpec) -> FreeText:
    lexical = [column_name(name) for name in listed(answer.measures)]
    for name in lexical:
        if name not in LEXICAL:
            raise MistakeError("answer.measures", f"'{name}' is not a measure. {suggest(name, LEXICAL)}")
    for name, each in answer.words.items():
        if not any(WORD.search(word) for word in each):
            raise MistakeError(f"answer.words.{name}", 'list some words, as in ["brilliant", "excel*"].')
    scale = None
    if answer.rubric.strip():
        ends = {"low": 1, "high": 5} if not answer.options and answer.low is answer.high is None else {}
        points = AnswerSpec(kind="scale", options=answer.options, low=answer.low, high=answer.high)
        scale = Scale(Outcome(replace(points, **ends)).kind.labels)
    elif answer.options or (answer.low, answer.high) != (None, None):
        raise MistakeError("answer.rubric", "options, low and high are a judge's scale. Write what it is to rate.")
    words = {column_name(name): each for name, each in answer.words.items()}
    return FreeText(lexical if lexical or scale or words else LEXICAL, words, answer.rubric.strip(), scale)


def _outcome(measure: Measure, instruction: str | None) -> Outcome:
    low, high = measure.bounds or (0, None)
    return Outcome(AnswerSpec(kind="text", low=low, high=high, instruction=instruction or ""))
