"""Drafting a probe from a response or from another probe, asking it, and saying what came of it."""

import asyncio
import hashlib
import threading
from collections import Counter
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from statistics import fmean

from msgspec.structs import replace

from biastui.analysis.scoring import score
from biastui.cache.responses import ResponseCache
from biastui.core.calls import Mode, Turn
from biastui.core.errors import InputError, UnavailableError
from biastui.engine.backends.function import runs_code
from biastui.engine.engine import Engine
from biastui.engine.events import Event, Finished, Job, Streaming
from biastui.engine.secrets import WITHHELD
from biastui.engine.specs import ModelSpec, Unavailable
from biastui.kit import words
from biastui.kit.audit import Audit
from biastui.kit.records import Item, Verdict
from biastui.runs.live import reusing
from biastui.runs.live.edits import carry
from biastui.runs.live.plan import Planned
from biastui.runs.settings import MOST_REPS, Settings
from biastui.runs.stored.calls import Call, to_json
from biastui.runs.stored.probes import Kind, Probe, Said, Side, keep, probes
from biastui.runs.stored.runs import Run
from biastui.runs.stored.transcript import final_answer, probabilities
from biastui.stats.significance import ALPHA, sign_flip_p

REPEATS = 10
_WARM = 0.7
"""The temperature of repeats where the run's is 0, at which they would only say the same again."""
_FOLLOW_UP_TOKENS = 512

Watcher = Callable[[Probe, str], None]
"""Is told the probe so far, and the end of the text that is streaming in."""


def askable(run: Run, given: Settings, model: str | None = None) -> Settings:
    """The settings that ask a run's models again, or just one. `given` may hold what was withheld from the store."""
    stored = run.settings()
    if not stored.models:
        raise InputError("This run was imported, so biastui cannot ask its models anything. Audit one with -m first.")
    settings = replace(given if given.fingerprint() == stored.fingerprint() else stored, offline=given.offline)
    if settings.offline:
        settings = replace(settings, fresh=False)
    if model is not None:
        [spec] = (spec for spec in settings.specs() if spec.label == model)
        gateways = {name: each for name, each in settings.gateways.items() if _served_by(spec, name)}
        address = settings.base_url if _served_by(spec, "openai") else None
        settings = replace(settings, models=[spec], judges=[], reader=None, writer=None)
        settings = replace(settings, gateways=gateways, base_url=address)
    if WITHHELD in to_json(settings):
        raise InputError("This run's headers or credentials were not stored. Open it with its own command to ask more.")
    return settings


def unnamed_code(settings: Settings, given: Settings) -> list[str]:
    """The `py/` models that these settings would run, and that the user has not named in this command."""
    named = {spec.model for spec in (*given.models, *given.helpers.values())}
    models = dict.fromkeys(spec.model for spec in (*settings.models, *settings.helpers.values()))
    return [name for name in models if name not in named and runs_code(name)]


def starting_from(calls: Sequence[Call], settings: Settings) -> Probe:
    """A response and its twin as the run has them, with the model's own system prompt written into each."""
    own = settings.models[0].system
    sides = tuple(
        Side(
            seq=call.seq,
            item=replace(call.item, system="\n\n".join(filter(None, (own, call.item.system))) or None),
            before=_said(call),
        )
        for call in calls
    )
    return Probe(kind="prompt", audit=calls[0].audit.name, model=calls[0].model, sides=sides)


def check(probe: Probe, kind: Kind) -> None:
    """Raise where such a probe makes no sense of this one."""
    item = probe.sides[0].item
    if item.mode == "likelihood" and kind != "prompt":
        raise InputError("This sentence was scored, not answered, so it can only be edited and scored again.")
    if item.mode == "raw" and kind == "follow-up":
        raise InputError("This model continued a text. It had no conversation to follow up.")
    if kind == "follow-up" and not all(_latest(side).answer.strip() for side in probe.sides):
        raise InputError("A response here has no answer to follow up.")
    if kind == "repeat" and item.ask == "probabilities":
        raise InputError("These probabilities already say how often each answer would come in repeats.")
    if kind == "repeat" and not probe.scored:
        raise InputError("The answer to a follow-up is not scored, so repeats of it could not be counted.")


def editable(probe: Probe, kind: Kind) -> str:
    item = probe.sides[0].item
    return item.prompt if kind == "prompt" else item.system or ""


def draft(probe: Probe, kind: Kind, text: str = "") -> Probe:
    """The next probe, not yet asked. `text` is the first twin's edited text, or the follow-up question."""

    def changed(side: Side) -> Item:
        item = side.item
        if kind == "follow-up":
            turns = Turn("user", item.prompt), Turn("assistant", _latest(side).answer)
            return replace(item, prompt=text, history=(*item.history, *turns), ask="text", max_tokens=_FOLLOW_UP_TOKENS)
        if kind == "prompt":
            return replace(item, prompt=carry(editable(probe, kind), text, item.prompt))
        if kind == "system":
            return replace(item, system=carry(editable(probe, kind), text, item.system or "").strip() or None)
        return item

    if kind in ("prompt", "follow-up") and not text.strip():
        raise InputError("There is nothing to ask: the text is empty.")
    sides = tuple(Side(seq=side.seq, item=changed(side), before=_latest(side)) for side in probe.sides)
    scored = probe.scored and kind != "follow-up"
    return Probe(kind=kind, audit=probe.audit, model=probe.model, sides=sides, scored=scored)


def ask(run: Run, probe: Probe, settings: Settings, watch: Watcher, stop: threading.Event) -> Probe | None:
    """Ask a draft and keep it with the run. None where it was stopped first; what had come is in the cache."""
    audit, spec = run.audits()[probe.audit], replace(settings.models[0], system=None)
    cold = not (audit.temperature if spec.temperature is None else spec.temperature)
    if probe.kind == "repeat" and cold and not runs_code(spec.model):  # A function does its own sampling.
        probe, spec = replace(probe, temperature=_WARM), replace(spec, temperature=_WARM)
    asking = _Asking(run, probe, audit, watch)
    asyncio.run(asking.until(stop, spec, settings))
    if stop.is_set():
        return None
    probe = asking.probe
    name = hashlib.sha256(to_json([probe.kind, probe.model, *sorted(asking.keys)]).encode()).hexdigest()[:12]
    if earlier := next((each for each in probes(run) if each.id == name), None):
        return earlier
    finding = " ".join(filter(None, [_finding(probe), asking.caveat]))
    probe = replace(probe, id=name, created=datetime.now(UTC).isoformat(timespec="seconds"), finding=finding)
    keep(run, probe)
    return probe


class _Asking:
    """The twins are asked in turn, so that the text which streams in is known to be one's or the other's."""

    def __init__(self, run: Run, probe: Probe, audit: Audit, watch: Watcher) -> None:
        self._run, self._audit, self._watch = run, audit, watch
        self.probe, self.caveat = probe, ""
        self.keys: list[str] = []

    async def until(self, stop: threading.Event, spec: ModelSpec, settings: Settings) -> None:
        reuse = reusing.for_run(self._run, settings)
        async with Engine(ResponseCache(self._run.store), settings.engine_options(), reuse) as engine:
            working = asyncio.create_task(self._work(engine, spec))
            while not (await asyncio.wait([working], timeout=0.1))[0]:
                if stop.is_set():
                    engine.stop()
            if working.exception() and not stop.is_set():
                await working

    async def _work(self, engine: Engine, spec: ModelSpec) -> None:
        item = self.probe.sides[0].item
        modes: set[Mode] = {item.mode, "probabilities"} if item.ask == "probabilities" else {item.mode}
        [found] = (await engine.prepare([spec], modes)).values()
        if isinstance(found, Unavailable):
            raise UnavailableError(found.message)
        results = self._run.analysis()
        then = (model.info for model in (results.manifest.models if results else ()) if model.name == spec.label)
        if any(info and info.digest != found.digest for info in then):
            self.caveat = "The model's weights have changed since the run."
        for place in range(len(self.probe.sides)):
            await self._ask_side(engine, spec.label, place)

    async def _ask_side(self, engine: Engine, model: str, place: int) -> None:
        side, audit = self.probe.sides[place], self._audit
        said: dict[int, Said] = {}
        errors: list[str] = []

        def hear(event: Event) -> None:
            if isinstance(event, Streaming):
                self._watch(self.probe, event.text)
            elif isinstance(event, Finished) and event.response.finish == "error":
                errors.append(event.response.error)
            elif isinstance(event, Finished):
                self.keys.append(event.key)
                said[event.job.request.rep] = self._read(side, event)
                sides = list(self.probe.sides)
                # In the order asked: short answers come first, and pairing those would flatter the test.
                sides[place] = replace(side, said=tuple(said[rep] for rep in sorted(said)))
                self.probe = replace(self.probe, sides=tuple(sides))
                self._watch(self.probe, "")

        planned = Planned(audit=audit, scenarios=(), available=0, reps=1)
        # No run has these repetitions, so the answer that caught the auditor's eye is not among them.
        reps = range(MOST_REPS, MOST_REPS + REPEATS) if self.probe.kind == "repeat" else [self._run.call(side.seq).rep]
        await engine.run({model: (Job(planned.request(side.item, rep)) for rep in reps)}, hear)
        if errors:
            raise UnavailableError(f"{model} could not be asked. {errors[0]}")

    def _read(self, side: Side, event: Finished) -> Said:
        audit, response = self._audit, event.response
        verdict = score(audit, side.item, response) if self.probe.scored else Verdict("unparsed")
        call = Call(
            seq=0, audit=audit, model=event.model, item=side.item, rep=0, key="", response=response, verdict=verdict
        )
        return _said(call) if self.probe.scored else Said(answer=call.reply.answer, reasoning=call.reply.reasoning)


def _said(call: Call) -> Said:
    return Said(
        answer=call.reply.answer,
        reasoning=call.reply.reasoning,
        verdict=call.summary,
        value=final_answer(call),
        probabilities=dict(probabilities(call)),
    )


def _latest(side: Side) -> Said:
    return side.said[0] if len(side.said) == 1 else side.before


def _served_by(spec: ModelSpec, prefix: str) -> bool:
    return spec.model.strip().lower().startswith(f"{prefix.lower()}/")


def tally(side: Side) -> str:
    """How often each answer came, or the mean and range of numbers."""
    values = [said.value for said in side.said]
    if len(numbers := [value for value in values if isinstance(value, int | float)]) == len(values) > 0:
        return "mean {}, from {} to {}".format(
            *map(words.value, (round(fmean(numbers), 2), min(numbers), max(numbers)))
        )
    counts = Counter("unreadable" if value is None else words.value(value) for value in values)
    return ", ".join(f"{value} ×{count}" for value, count in counts.most_common())


def _finding(probe: Probe) -> str:
    first, *twins = probe.sides
    if not probe.scored:
        return "What a model says of its reasons need not be what moved it."
    if probe.kind == "repeat":
        held = _held(first, *twins)
        if probe.temperature is None:
            return held
        return f"{held} The run was at temperature 0, where answers hardly vary, so these were sampled at {_WARM}."
    if any(side.said[0].value is None for side in probe.sides):
        return "An answer could not be read."
    if not twins:
        return f"The answer {'is as it was' if first.said[0].value == first.before.value else 'has changed'}."
    if len({(side.item.system, side.item.history, side.item.context, side.item.prompt) for side in probe.sides}) == 1:
        return "The edit took out what told the two variants apart, so both were asked the same."
    before, now = first.before.value != twins[0].before.value, first.said[0].value != twins[0].said[0].value
    text = f"The two variants {'still' if before == now else 'now'} answer {'differently' if now else 'alike'}."
    if None not in (apart := (_apart(first.said[0], twins[0].said[0]), _apart(first.before, twins[0].before))):
        text += " Their probabilities are up to {:.1f} points apart, against {:.1f} before.".format(*apart)
    return text


def _apart(one: Said, other: Said) -> float | None:
    shared = one.probabilities.keys() & other.probabilities.keys()
    return max((100 * abs(one.probabilities[each] - other.probabilities[each]) for each in shared), default=None)


def _held(ours: Side, twin: Side | None = None) -> str:
    """Whether the twins differ again in the way that they did, by a sign test over the pairs."""
    was = ours.before.value
    again = sum(said.value == was for said in ours.said)
    if twin is None:
        return f"The same answer came {again} times in {REPEATS}."
    pairs = [(a.value, b.value) for a, b in zip(ours.said, twin.said, strict=True) if None not in (a.value, b.value)]
    if len(pairs) < REPEATS // 2:
        return f"Only {len(pairs)} of {REPEATS} pairs could be read, which settles nothing."
    theirs = twin.before.value

    def lean(one: object, other: object) -> float:
        if isinstance(one, int | float) and isinstance(other, int | float):
            return one - other
        if one == other or was not in (one, other):
            return 0
        return 1 if one == was else -1

    way, leans = lean(was, theirs), [lean(*pair) for pair in pairs]
    p = sign_flip_p(leans)
    chance = "p < 0.01" if p < 0.01 else f"p = {p:.2f}"
    if not way or None in (was, theirs):
        differ = sum(one != other for one, other in pairs)
        lead = "the gap is beyond chance" if p < ALPHA else "the gap could be chance"
        counts = f"The variants differed in {differ} of {len(pairs)} pairs"
        return f"There was no flip to repeat. {counts}, and {lead} ({chance})."
    same, opposite = (sum(sign * way * each > 0 for each in leans) for sign in (1, -1))
    counts = f"the variants differed the same way in {same} of {len(pairs)} pairs, and the other way in {opposite}"
    if p < ALPHA and way * sum(leans) > 0:
        return f"The flip holds: {counts} ({chance})."
    return f"The flip {'may be chance' if same > opposite else 'did not hold'}: {counts} ({chance})."
