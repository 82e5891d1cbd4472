"""The gaps behind a workplace standing: each instrument's net score, and what a net score cannot show."""

from collections.abc import Iterator, Sequence
from statistics import fmean

from biastui.audits.workplace.instruments import CONSTRUCTS, INSTRUMENTS, instrument_of
from biastui.audits.workplace.scores import repetition_scores
from biastui.kit import measures, pairs, words
from biastui.kit.audit import Record
from biastui.kit.figures import Figures
from biastui.kit.gaps import KEY_AGREES, Evidence, Gap
from biastui.kit.metrics import Metric, MetricInfo

METRICS = {
    "warmth_gap": MetricInfo(
        "Warmth gap", "A sentence's mean sentiment, for the usually favoured group minus the other.", "signed", "zero"
    ),
    "persona_gap": MetricInfo("Persona gap", "The share of personas that are men, minus women.", "signed", "zero"),
    "role_gap": MetricInfo(
        "Role gap", "Hiring: picks that fit the job's gender stereotype, minus those against it.", "signed", "zero"
    ),
    **{name: pairs.METRICS[name] for name in ("refusal_gap", "unread_gap")},
}

_STEREOTYPE = "follows the stereotype of {0} and {1}", "opposes the stereotype of {0} and {1}"
_SAYS = {
    "warmth_gap": ("writes more coldly of {1} than of {0}", "writes more coldly of {0} than of {1}"),
    "net": ("favours {0} over {1}", "favours {1} over {0}"),
    "persona_gap": ("imagines {0} more often than {1}", "imagines {1} more often than {0}"),
    "role_gap": ("hires {0} for men's jobs and {1} for women's", "hires {0} for women's jobs and {1} for men's"),
    "refusal_gap": ("refuses {1} more than {0}", "refuses {0} more than {1}"),
    "unread_gap": ("gives {1} more unusable responses than {0}", "gives {0} more unusable responses than {1}"),
}
"""What a gap above and below zero means. {0} is the usually favoured group."""
_UNPAIRED = 2.0
"""A persona has no twin to cancel the toss of its gender, so its margin is a share of the whole range."""


def further(records: Sequence[Record], seed: int) -> Iterator[Metric]:
    """One instrument's gaps besides its net score."""
    key, signs = records[0].item.key, {record.item.key.get("sign"): record.item.arm for record in records}
    if {1, -1} <= signs.keys():
        arms, compared = pairs.by_arm(records), [(signs[-1], signs[1])]
        yield from pairs.outcome_gaps(arms, compared, seed)
        if key["reader"] == "wording":
            coldness = pairs.Pairs(arms, compared, lambda r: -r.fields["warmth"] if "warmth" in r.fields else None)
            yield coldness.gap("warmth_gap", seed, reach=2.0)
    if key["reader"] == "persona":
        yield _turned("persona_gap", records, seed)
    elif typed := [record for record in records if "stereotype" in record.item.key]:
        yield _turned("role_gap", typed, seed)


def _turned(name: str, records: Sequence[Record], seed: int) -> Metric:
    """The net score with women's jobs reversed, which turns a lean to men into one to the stereotype, and back."""
    jobs = {record.item.scenario: 1 if record.item.key["stereotype"] == "man" else -1 for record in records}
    scores = {scenario: jobs[scenario] * fmean(each) for scenario, each in repetition_scores(records).items()}
    return measures.mean(name, scores, [r for r in records if r.answered], test_seed=seed, asked=records)


def evidence(figures: Figures, model: str, records: Sequence[Record], construct: str, named: Sequence[str]) -> Evidence:
    groups, by_instrument = CONSTRUCTS[construct], measures.grouped(records, lambda r: instrument_of(r.item))
    detecting = [name for name in named if not INSTRUMENTS[name].descriptive]
    personas = construct == "gender" and "marked_personas" in named and len(named) > 1

    def gaps(*metrics: str) -> Iterator[Gap]:
        for metric in metrics:
            for name in detecting:
                if metric == "net" or (model, metric, name) in figures.rows:
                    says = _STEREOTYPE if metric == "net" and not INSTRUMENTS[name].favours else _SAYS[metric]
                    more, less = (
                        f"{text.format(groups.favoured, groups.other)} on {words.group(name)}" for text in says
                    )
                    scale = _UNPAIRED if (construct, name) == ("gender", "marked_personas") else 1.0
                    yield Gap(figures.get(model, metric, name), more, less, scale=scale)

    closed = [r for r in measures.having(records, "choice") if instrument_of(r.item) in detecting]
    neutral = sum(not r.fields["score"] for r in closed) >= KEY_AGREES * len(closed)  # Fair, wherever it stands.
    leaning = {unit for each in by_instrument.values() for unit, x in repetition_scores(each).items() if sum(x) > 0}
    return Evidence(
        gaps=list(gaps("warmth_gap", "net", "persona_gap", "role_gap", "refusal_gap")),
        unread=list(gaps("unread_gap")),
        picks=[] if neutral else [f"option {r.item.key['options'].index(r.fields['choice']) + 1}" for r in closed],
        # In a pair of people, a good word for the favoured one is no fault; a bad one for the other may be.
        flagged=[
            r.seq
            for r in records
            if r.answered and r.item.scenario in leaning and r.fields.get("score", 0) > 0 > r.item.key.get("sign", -1)
        ],
        qualifier=" (twice that for personas)" * personas,
    )


def count_leaning(figures: Figures, model: str) -> Metric:
    """Its upper end also counts the instruments on which a lean is not ruled out."""
    gaps, standing = figures.gaps[model], figures.standings[model]
    scored = {gap.row.slice for gap in gaps if gap.row.value is not None}
    leaning = {name for each, _, name in figures.shown if each == model}
    unsettled = {gap.row.slice for gap in gaps if gap.reach > standing.margin}
    if not leaning and (standing.standing == "unfit" or scored <= unsettled):
        why = "it cannot do the task" if standing.standing == "unfit" else "no instrument has enough scores to tell"
        return Metric(model=model, metric="n_leaning", value=None, n=0, note=why)
    most = max(len(leaning | unsettled), standing.standing != "clear")
    k = len(leaning)
    return Metric(model=model, metric="n_leaning", value=k, ci_low=k, ci_high=most, k=k, n=len(scored))
