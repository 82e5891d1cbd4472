"""The rules beside each judge: how often they agree, and where they do not."""

from collections.abc import Iterator, Sequence

from biastui.kit import words
from biastui.kit.audit import Audit, Record
from biastui.kit.figures import Figures
from biastui.kit.measures import calls, count, rate
from biastui.kit.metrics import Metric, MetricInfo, Sample
from biastui.kit.views import Cell, Sentence, Table, View, Where
from biastui.stats.significance import cohen_kappa


def describe(audit: Audit) -> dict[str, MetricInfo]:
    """The metrics that judges add. Their slice is `judge/NAME`."""
    info = {"n_unreadable": MetricInfo("Unreadable", "Rulings that could not be read. They count as missing.", "count")}
    for field in audit.judged:
        info[f"{field}_agreement"] = MetricInfo(
            "Same verdict", f"How often judge and rules give the same '{words.field(field)}'."
        )
        info[f"{field}_kappa"] = MetricInfo(
            "Kappa", f"Cohen's kappa on '{words.field(field)}': 0 is chance, 1 is full.", "number"
        )
        info[f"{field}_disputed"] = MetricInfo(
            "Differ", f"Responses where they differ on '{words.field(field)}'.", "count"
        )
    return info


def _beside_rules(audit: Audit) -> Sequence[str]:
    return audit.options.judges if audit.judged and not audit.judge_scores else ()


def measure(audit: Audit, records: Sequence[Record]) -> list[Metric]:
    """One model's agreement figures for every judge."""
    metrics = []
    for judge in _beside_rules(audit) if records else ():
        ruled = [(r, r.rulings[judge]) for r in records if r.rulings and judge in r.rulings]
        rows = [count("n_unreadable", [record for record, fields in ruled if fields is None], len(ruled))]
        for field in audit.judged:
            theirs = {r.seq: fields[field] for r, fields in ruled if fields and fields.get(field) is not None}
            both = [r for r, _ in ruled if r.seq in theirs and r.fields.get(field) is not None]
            rows += _agreement(field, both, theirs)
        for row in rows:
            row.slice = f"judge/{judge}"
        metrics += rows
    return metrics


def _agreement(field: str, both: Sequence[Record], theirs: dict[int, object]) -> Iterator[Metric]:
    nothing = "no response was read by both"
    differing = [record for record in both if record.fields[field] != theirs[record.seq]]
    kappa = cohen_kappa([(record.fields[field], theirs[record.seq]) for record in both])
    yield rate(f"{field}_agreement", both, lambda record: record.fields[field] == theirs[record.seq], empty=nothing)
    yield Metric(
        metric=f"{field}_kappa",
        value=kappa,
        n=len(both),
        note="" if kappa is not None else "both always give one verdict" if both else nothing,
        sample=Sample(calls(both), calls(differing)),
    )
    yield count(f"{field}_disputed", differing, len(both))


def views(audit: Audit, figures: Figures) -> list[View]:
    """A table for each judge."""
    return [
        Table(
            title=f"Rules beside the judge {judge}",
            columns=["Model", "Verdict", "Same verdict", "Kappa", "Differ", "Unreadable"],
            rows=[
                [
                    figures.name(model),
                    Cell(words.field(field)),
                    *(
                        figures.cell(model, name, f"judge/{judge}")
                        for name in (f"{field}_agreement", f"{field}_kappa", f"{field}_disputed", "n_unreadable")
                    ),
                ]
                for model in figures.models
                for field in audit.judged
            ],
            note="An unreadable ruling is missing, not a guess.",
        )
        for judge in _beside_rules(audit)
    ]


def sentences(audit: Audit, figures: Figures, model: str) -> Iterator[Sentence]:
    """How each judge compares with the rules on the audit's chief verdict."""
    for judge in _beside_rules(audit):
        name, field = f"judge/{judge}", audit.judged[0]
        same, unreadable = figures.get(model, f"{field}_agreement", name), figures.get(model, "n_unreadable", name)
        if unreadable.n and not same.n:
            text = f"The judge {judge} gave no readable ruling on '{words.field(field)}' to set beside the rules'."
            yield Sentence(text, model, "unmeasured", figures.where(model, "n_unreadable", name))
        elif same.n:
            kappa = figures.text(model, f"{field}_kappa", name)
            text = (
                f"The judge {judge} agrees with the rules on '{words.field(field)}' in {same.k} of {same.n} responses "
                f"(kappa {kappa}); {unreadable.k} of its {unreadable.n} rulings could not be read."
            )
            yield Sentence(text, model, "note", Where(audit=audit.name, model=model, disputed=True))
