"""What a report says of its responses and of the people behind it: dates, system prompts, reviews and a signature."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from biastui.cache.responses import ResponseCache
from biastui.study.analysis import reviews
from biastui.study.results import Results
from biastui.study.stored import probes, review
from biastui.study.stored.calls import Call, to_json
from biastui.study.stored.runs import Run

FILE = "signoff.json"

_MOST_PROMPTS = 3
_DIGITS = ".6g"
"""Of a signed figure. Another processor may change the last few."""


class Asked(Struct, kw_only=True):
    """How and when one model's responses came about."""

    responses: int = 0
    first: str = ""
    last: str = ""
    undated: int = 0
    """Responses that were recorded elsewhere, with no date."""
    system_prompts: list[str] = []
    """The first few that differ, with "" for none."""
    more_prompts: bool = False


class Reviewer(Struct, kw_only=True):
    name: str
    """Empty for rulings from a release that recorded none."""
    responses: int = 0
    last: str = ""
    blind: int = 0
    scorer_agreed: int = 0
    """Of those ruled on blind."""


class Signature(Struct, frozen=True, kw_only=True):
    name: str
    conclusion: str
    date: str
    seal: str = ""
    """A hash of the three above and of all that was signed."""


class Signoff(Struct, kw_only=True):
    """The content of signoff.json."""

    models: dict[str, Asked] = {}
    reviewers: list[Reviewer] = []
    agreements: list[reviews.Agreement] = []
    overturned: int = 0
    unsettled: int = 0
    exhibits: list[probes.Probe] = []
    signature: Signature | None = None
    lapsed: bool = False
    """It was signed, but not as it stands now."""


class Witness:
    """Gathers, call by call, the part of a sign-off that follows from the responses."""

    def __init__(self) -> None:
        self._models: dict[str, Asked] = defaultdict(Asked)
        self._reviewers: dict[str, Reviewer] = {}
        self._panel, self._counts = reviews.Panel(), Counter[str]()

    def see(self, call: Call) -> None:
        if call.response.finish != "error":
            self._date(call, self._models[call.model])
        if steps := reviews.trail(call.label):
            self._panel.add(call.audit.name, next(iter(review.choices(call)), ""), steps)
            self._counts.update(overturned=int(call.record.overturned), unsettled=int(reviews.is_unsettled(steps)))
            first = reviews.blind(steps)
            for name, when in {step.by: step.when for step in steps if step.outcome}.items():
                person = self._reviewers.setdefault(name, Reviewer(name=name))
                person.responses, person.last = person.responses + 1, max(person.last, when)
                person.blind += name in first
                person.scorer_agreed += name in first and not first[name].overturns(call.verdict)

    def signoff(self, exhibits: Iterable[probes.Probe]) -> Signoff:
        return Signoff(
            models=dict(self._models),
            reviewers=list(self._reviewers.values()),
            agreements=self._panel.agreements(),
            exhibits=list(exhibits),
            overturned=self._counts["overturned"],
            unsettled=self._counts["unsettled"],
        )

    def _date(self, call: Call, asked: Asked) -> None:
        asked.responses += 1
        if when := call.obtained:
            asked.first, asked.last = min(asked.first or when, when), max(asked.last, when)
        else:
            asked.undated += 1
        system = str(call.response.settings.get("system") or call.item.system or "")
        if system not in asked.system_prompts:
            asked.more_prompts = len(asked.system_prompts) == _MOST_PROMPTS
            asked.system_prompts += [system] * (not asked.more_prompts)


def seal(signature: Signature, results: Results, responses: str, exhibits: Sequence[probes.Probe]) -> str:
    """`responses` is the SHA-256 of responses.jsonl. Signed exports are checked by this, so it must never change."""
    manifest = results.manifest
    signed = [
        [signature.name, signature.conclusion, signature.date, responses, manifest.title, manifest.complete],
        [[m.name, m.info and [m.info.model, m.info.digest, m.info.details.get("system")]] for m in manifest.models],
        [[each.options.name, each.scenarios, each.available] for each in manifest.audits],
        [[each.audit, each.model, each.standing, each.margin] for each in results.standings],
        [[each.audit, each.model, each.rule, each.decision] for each in results.gates],
        [
            [m.audit, m.model, m.slice, m.metric, *(x and f"{x:{_DIGITS}}" for x in (m.value, m.ci_low, m.ci_high))]
            for m in results.metrics
        ],
        exhibits,
    ]
    return hashlib.sha256(msgspec.json.encode(signed)).hexdigest()[:32]


def signed(signoff: Signoff, run: Run, results: Results, responses: str) -> Signoff:
    """With the latest signature that was given to exactly these results."""
    given = _signatures(run)
    valid = [each for each in given if each.seal == seal(each, results, responses, signoff.exhibits)]
    return replace(signoff, signature=valid[-1] if valid else None, lapsed=bool(given and not valid))


def add(run: Run, signature: Signature) -> None:
    with run.store.transaction():
        kept = sorted(dict.fromkeys([*_signatures(run), signature]), key=lambda each: each.date)
        ResponseCache(run.store).set_fact(_key(run), to_json(kept))


def withdraw(run: Run) -> bool:
    """Whether there was a signature to withdraw."""
    had = bool(_signatures(run))
    ResponseCache(run.store).set_fact(_key(run), "[]")
    return had


def restore(run: Run, signoff: Signoff) -> None:
    """Keep an imported export's exhibits and signature. The signature stands only if the results come out the same."""
    for probe in signoff.exhibits:
        probes.keep(run, probe)
    if signoff.signature:
        add(run, signoff.signature)


def _signatures(run: Run) -> list[Signature]:
    return msgspec.json.decode(ResponseCache(run.store).fact(_key(run)) or "[]", type=list[Signature])


def _key(run: Run) -> str:
    """By its command and not its number, since a repeat of a run takes that run's place."""
    row = run.data.row()
    return f"signatures/{row and row.fingerprint}"
