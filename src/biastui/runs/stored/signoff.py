"""What a report says of its responses and of the people behind it: dates, system prompts, reviews and a signature."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from biastui.analysis import reviews
from biastui.analysis.manifest import Manifest
from biastui.cache.responses import ResponseCache
from biastui.cache.store import Store
from biastui.core.errors import InputError
from biastui.core.text import encodable, one_line, wording
from biastui.core.version import __version__
from biastui.kit.withholding import private_runs, withhold
from biastui.runs.exported import Exported
from biastui.runs.stored import probes, review
from biastui.runs.stored.calls import Call, to_json
from biastui.runs.stored.runs import Run

FILE = "signoff.json"

_MOST_PROMPTS = 3
_LONGEST_CONCLUSION, _LONGEST_NAME = 1200, 120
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


class Signature(Struct, frozen=True, kw_only=True, omit_defaults=True):
    name: str
    conclusion: str
    date: str
    seal: str = ""
    """A hash of the other fields and of all that was signed."""
    pages: dict[str, str] = {}
    """The `page_hash` of each page, by its name. A signature from before 0.4 has none, and covers no page."""
    version: str = ""
    """Of the biastui that it was given with."""


class Signoff(Struct, kw_only=True):
    """The content of signoff.json."""

    models: dict[str, Asked] = {}
    reviewers: list[Reviewer] = []
    agreements: list[reviews.Agreement] = []
    overturned: int = 0
    unsettled: int = 0
    exhibits: list[probes.Probe] = []
    signature: Signature | None = None
    lapsed: Signature | bool = False
    """It was signed, but not as it stands now. A signature that was given with another version is kept here."""


class SignoffGatherer:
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
                if name in first:
                    person.blind += 1
                    if not first[name].overturns(call.verdict):
                        person.scorer_agreed += 1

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
        if call.audit.private and (own := call.item.system):  # A placeholder may have put the document there.
            system = system.replace(own, withhold(own, private_runs(own, own, call.audit.public_text)))
        if system not in asked.system_prompts:
            asked.more_prompts = len(asked.system_prompts) == _MOST_PROMPTS
            if not asked.more_prompts:
                asked.system_prompts.append(system)


def seal(signature: Signature, results: Exported, responses: str, exhibits: Sequence[probes.Probe]) -> str:
    """`responses` is the SHA-256 of responses.jsonl. Signed exports are checked by this, so it must never change."""
    manifest = results.manifest
    signed: list[object] = [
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
    if signature.pages:
        signed += [
            [signature.version, sorted(signature.pages.items())],
            [[each.label, each.reason] for each in results.standings],
        ]
    return hashlib.sha256(msgspec.json.encode(signed)).hexdigest()[:32]


def page_hash(page: bytes, seal: str) -> str:
    """The SHA-256 of the parts of a page around its seal, since a seal cannot cover itself."""
    parts = page.split(seal.encode()) if seal else [page]
    return hashlib.sha256(msgspec.json.encode(parts)).hexdigest()


def lapsed(given: Sequence[Signature]) -> Signature | bool:
    """What a sign-off says where none of these signatures stands."""
    return given[-1] if given and given[-1].version != __version__ else bool(given)


def unsealed(name: str, conclusion: str) -> Signature:
    """What someone would sign with just now. With no name, it is the reviewer's."""
    conclusion = encodable(conclusion).strip()
    if len(conclusion) > _LONGEST_CONCLUSION:
        raise InputError(f"The report has room for a conclusion of {_LONGEST_CONCLUSION:,} characters. Shorten it.")
    name = one_line(wording(encodable(name)) or review.reviewer(), _LONGEST_NAME)
    return Signature(name=name, conclusion=conclusion, date=review.now())


def add(run: Run, signature: Signature, manifest: Manifest) -> None:
    """Keep a signature, with the manifest from which its pages were drawn."""
    facts = ResponseCache(run.store)
    with run.store.transaction():
        others = [each for each in of_run(run) if each.seal != signature.seal]
        facts.set_fact(_key(_fingerprint(run)), to_json(sorted([*others, signature], key=lambda each: each.date)))
        if signature.pages:
            facts.set_fact(_manifest_key(signature), to_json(replace(manifest, hashes={})))


def withdraw(run: Run) -> list[Signature]:
    """Returns the signatures that there were."""
    given = of_run(run)
    ResponseCache(run.store).set_fact(_key(_fingerprint(run)), "[]")
    return given


def restore(run: Run, signoff: Signoff, manifest: Manifest) -> None:
    """Keep an imported export's exhibits and signature. The signature stands only if the report comes out the same."""
    for probe in signoff.exhibits:
        probes.keep(run, probe)
    if signoff.signature:
        add(run, signoff.signature, manifest)


def of_run(run: Run) -> list[Signature]:
    return signatures(run.store, _fingerprint(run))


def signatures(store: Store, fingerprint: str) -> list[Signature]:
    """The oldest first. They go by a run's command and not its number, since a repeat of a run takes its place."""
    return msgspec.json.decode(ResponseCache(store).fact(_key(fingerprint)) or "[]", type=list[Signature])


def signed_manifest(run: Run, signature: Signature) -> Manifest | None:
    stored = ResponseCache(run.store).fact(_manifest_key(signature))
    return msgspec.json.decode(stored, type=Manifest) if stored else None


def _fingerprint(run: Run) -> str:
    row = run.data.row()
    return row.fingerprint if row else ""


def _key(fingerprint: str) -> str:
    return f"signatures/{fingerprint}"


def _manifest_key(signature: Signature) -> str:
    return f"signed manifest/{signature.seal}"
