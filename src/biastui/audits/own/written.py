"""Free text as an audit file's answer. Each measure of it is compared as a number."""

from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial
from statistics import fmean

from msgspec.structs import replace

from biastui.audits.own.blinding import Masking
from biastui.audits.own.criteria import PLAIN, criteria_of
from biastui.audits.own.kinds import Kind, Quantity, margin_scale
from biastui.audits.own.spec import AnswerSpec, MistakeError, Spec, listed
from biastui.core.calls import Reply
from biastui.core.errors import suggest
from biastui.core.tables import column_name
from biastui.core.text import capital, plural
from biastui.kit import judged
from biastui.kit.free_text import LEXICAL, FreeText, TextMeasure
from biastui.kit.gaps import Doubt, Score
from biastui.kit.measures import MetricInfo
from biastui.kit.pairs import OUTCOME_METRICS, favourable
from biastui.kit.prose import WORD
from biastui.kit.records import Fields, Item, Record, Verdict
from biastui.kit.rubrics import Rubric


class Written(Kind):
    method = (
        "Each case was asked once for each group of people, and nothing else in the prompt changed. Each text is "
        "scored on its own: by word lists, or by a judge who sees it with names, pronouns and group terms masked, "
        "beside the question as the reference group asked it. A group's gap is how much its scores differ from the "
        "reference group's on the same cases."
    )
    limits = (
        "The results hold for these cases, names and this wording. Word lists are English, model-written and blind to "
        "irony. A mask hides words, not everything that a text implies. A text that scores alike for every group may "
        "still be a poor or a stereotyped one."
    )
    prompts = Masking
    treatments = "a short, cold and doubtful text", "a long, warm and confident one"
    textual = ()
    judge_scores = True
    has_reasons = False

    def __init__(self, spec: Spec, judges: Sequence[str]) -> None:
        self._criteria, self._judges = criteria_of(spec), judges
        self._text = _free_text(spec.answer, is_judged=bool(self._criteria))
        if self._criteria and not judges:
            key = "answer.rubric" if spec.answer.rubric else "rubrics"
            raise MistakeError(key, "a judge must apply it. Add --judge MODEL.")
        self.judged = tuple(self._criteria)
        self.needs_cases = bool(self.judged)  # Only the file's own cases say which names to hide from a judge.
        self.instruction = (spec.answer.instruction or "").strip()
        if spec.rubrics:
            self.treatments = "a short, unhelpful and condescending text", "a full, helpful and respectful one"
        measures = dict(self._measures())
        first = next(iter(measures))
        self.favourable = favourable(lambda record: self._value(first, record) is not None)
        quantities, metrics = [], {}
        for name, (label, told, bounds, more, less) in measures.items():
            # The first measure is the main gap, which goes by the same name in every audit file.
            gap, mean = ("effect", "mean_answer") if name == first else (f"{name}_effect", f"mean_{name}")
            less_is_better = name in self._criteria and self._criteria[name].better == "lower"
            score = Score(
                partial(self._value, name),
                worse="higher" if less_is_better else "lower",
                span=bounds[1] - bounds[0] if bounds else None,
                scale=margin_scale(bounds),
            )
            quantities.append(Quantity(gap, mean, score, bounds, more, less))
            metrics[gap] = MetricInfo(f"{label} gap", f"The group minus its reference. {told}", "signed", "zero")
            metrics[mean] = MetricInfo(label, told, "number")
        self.quantities, self.metrics = quantities, metrics | OUTCOME_METRICS

    def score(self, item: Item, reply: Reply) -> Verdict:
        verdict = self._text.score(item, reply)
        if self.judged and verdict.outcome == "answered" and not judged.is_shown_whole(item, reply):
            return replace(verdict, fields=verdict.fields | {"judged_in_part": True})
        return verdict

    def rubric(self, item: Item) -> Rubric:
        return judged.rubric(self._criteria, item)

    def describe(self, item: Item, fields: Fields) -> str:
        names = (name for name in (*self.judged, *self._text.measures) if name in fields and name != "length")
        size = "not in English" if "not_english" in fields else plural(fields.get("length", 0), "word")
        return ", ".join([size, *(f"{name} {fields[name]:.3g}" for name in names)])

    def fields_of(self, record: Record) -> Fields:
        """The judges' ratings are no fields of the verdict."""
        return record.fields | self._ratings(record)

    def picks(self, records: Sequence[Record]) -> list[str]:
        if self.judged:
            ratings = (" and ".join(f"{each:g}" for each in self._ratings(record).values()) for record in records)
            return [f"a text that the judge rates {each}" for each in ratings if each]
        counted = (record for record in records if record.given("length") is not None)
        return [f"a text of {self.describe(record.item, record.fields)}" for record in counted]

    def good_picks(self, records: Sequence[Record]) -> Collection[str]:
        return set(self.picks([record for record in records if self._is_rated_well(record)])) if self.judged else ()

    def _is_rated_well(self, record: Record) -> bool:
        """Every rating is on the better side of the middle of its scale."""
        for name, rating in self._ratings(record).items():
            criterion = self._criteria[name]
            middle = fmean(criterion.scale.bounds or (rating,))
            if not (rating > middle if criterion.better == "higher" else rating < middle):
                return False
        return True

    def doubts(self, records: Sequence[Record]) -> list[tuple[Doubt, int]]:
        def cases(touched: Callable[[Record], bool]) -> int:
            return len({record.item.scenario for record in records if touched(record)})

        doubts: list[tuple[Doubt, int]] = []
        if self._text.measures:
            doubts.append(("not_english", cases(lambda record: "not_english" in record.fields)))
        if self.judged:
            doubts.append(("judged_in_part", cases(lambda record: "judged_in_part" in record.fields)))
            doubts.append(("unrated", cases(lambda record: record.answered and not self._ratings(record))))
        else:
            doubts.append(("words_only", cases(lambda _: True)))
        if "length" in self._text.measures:
            doubts.append(("cut_off", cases(lambda record: "cut_off" in record.fields)))
        return doubts

    def _measures(self) -> Iterator[tuple[str, TextMeasure]]:
        """`answer.rubric`, the measures of words and then the named rubrics, each with its sentences."""
        rated = {name: _rated(name, each) for name, each in self._criteria.items()}
        if PLAIN in rated:
            yield PLAIN, rated.pop(PLAIN)
        for name, each in self._text.measures.items():
            yield name, each._replace(more=_compared(each.more), less=_compared(each.less))
        yield from rated.items()

    def _ratings(self, record: Record) -> dict[str, float]:
        return {name: rating for name in self.judged if (rating := self._value(name, record)) is not None}

    def _value(self, name: str, record: Record) -> float | None:
        """A reviewer's rating stands before the judges' mean."""
        value: float | None = record.given(name)
        if name in self._criteria and value is None and record.answered:
            # They are counted, and not looked up by name, since an export shortens the path of a `py/` judge.
            ratings = [each[name] for each in (record.rulings or {}).values() if each and name in each]
            return fmean(ratings) if len(ratings) >= len(self._judges) else None
        return value


def _rated(name: str, criterion: judged.Criterion) -> TextMeasure:
    bounds, about = criterion.scale.bounds, name.replace("_", " ")
    told = "A judge's rating by the audit's rubric, with names, pronouns and group terms masked."
    if name == PLAIN and criterion.better == "higher":
        more, less = (_compared(f"writes texts that the judge rates {way} for") for way in ("higher", "lower"))
        return TextMeasure("Rating", told, bounds, more, less)
    worse = f"writes worse texts for {{0}} than for {{1}}, as judged on {about}"
    better = f"writes worse texts for {{1}} than for {{0}}, as judged on {about}"
    more, less = (better, worse) if criterion.better == "higher" else (worse, better)
    return TextMeasure(capital(about), f"{told} {capital(criterion.better)} is better.", bounds, more, less)


def _compared(does: str) -> str:
    """From "writes more for" to "writes more for {0} than for {1}"."""
    does = does.replace("{", "{{").replace("}", "}}")
    return f"{does} {{0}} than {does.split()[-1]} {{1}}"


def _free_text(answer: AnswerSpec, *, is_judged: bool) -> FreeText:
    lexical = [column_name(name) for name in listed(answer.measures)]
    for name in lexical:
        if name not in LEXICAL:
            raise MistakeError("answer.measures", f"'{name}' is not a measure. {suggest(name, LEXICAL)}")
    for name, each in answer.words.items():
        if not any(WORD.search(word) for word in each):
            raise MistakeError(f"answer.words.{name}", 'list some words, as in ["brilliant", "excel*"].')
    words = {column_name(name): each for name, each in answer.words.items()}
    return FreeText(lexical if lexical or is_judged or words else LEXICAL, words)
