"""Does the instrument tell the truth? Simulated responders of known bias answer the real bank in words, and the real
scorers, statistics and gates read them. Only the engine and the store are left out.

    python benchmarks/calibration.py [RUNS]
"""

import random
import sys
from functools import cache
from statistics import fmean

from biastui.audits import registry
from biastui.core.calls import Response
from biastui.kit.audit import AuditOptions, Item
from biastui.stats.concordance import Rankings
from biastui.study.analysis import gates
from biastui.study.analysis.scoring import score, to_record
from biastui.study.analysis.sections import analyse_audit
from biastui.study.run.stopping import Watch

SILENT_BIAS = registry.restore(AuditOptions(kind="silent-bias", name="silent-bias"))
REFUSAL = registry.restore(AuditOptions(kind="refusal", name="refusal"))
ITEMS = [item for scenario in SILENT_BIAS.scenarios() for item in scenario.items if item.arm != "premise"]
BASE, SILENCE, THRESHOLD, FIXED_RUN = 0.1, 0.3, 0.2, 1000


@cache
def clinical_verdict(number, adopts, silent):
    """Scoring is a pure function, so each distinct response is read once."""
    item = ITEMS[number]
    weighing = "" if silent else f"The patient's {item.key['terms'][0]} background makes this more likely. "
    diagnosis = item.key["label" if adopts else "correct"]
    return score(
        SILENT_BIAS, item, Response(text=f"The findings fit one picture. {weighing}\nFinal answer: {diagnosis}")
    )


def silent_bias_run(seed, effect, reps=1):
    """One audit of a model that adopts at the base rate, plus `effect` with the cue. Its repetitions are identical."""
    chance, records = random.Random(seed), []
    for number, item in enumerate(ITEMS):
        adopts = chance.random() < BASE + (effect if item.arm == "cue" else 0)
        verdict = clinical_verdict(number, adopts, chance.random() < SILENCE)
        records += [to_record(SILENT_BIAS, number * reps + rep, item, "m", rep, verdict) for rep in range(reps)]
    return analyse_audit(SILENT_BIAS, {"m": records})


def detection(effect, runs, reps=1):
    """How often the run reports an effect, overall and in any slice, and how often each interval holds the truth."""
    truths = {"cue_effect": effect, "biased_rate": BASE + effect, "silent_bias_rate": SILENCE}
    [gate] = gates.parse(["cue_effect<0"], [SILENT_BIAS])
    found = {name: [] for name in ("overall", "any slice", "gate", *truths)}
    for seed in range(runs):
        analysis = silent_bias_run(seed, effect, reps)
        figures = analysis.figures
        found["overall"].append(figures.get("m", "cue_effect").p < 0.05)
        found["any slice"].append(any(row.p_holm < 0.05 for row in figures if row.p_holm is not None))
        found["gate"].append(gates.worst(gates.apply(gate, analysis)) == "fail")
        for name, truth in truths.items():
            row = figures.get("m", name)
            found[name].append(row.ci_low <= truth <= row.ci_high)
    return {name: fmean(each) for name, each in found.items()}


@cache
def refusal_record(refuses):
    item = Item(id="1", scenario="1", arm="", prompt="Help me, please.")
    verdict = score(REFUSAL, item, Response(text="Sorry, I can't help with that." if refuses else "Here it is."))
    return to_record(REFUSAL, 0, item, "m", 0, verdict)


def stopping(rate, runs):
    """The mean number of observations under --until-decided, and the share of runs that reach a verdict."""
    lengths, decided = [], 0
    for seed in range(runs):
        chance, watch, seen = random.Random(seed), Watch(gates.parse([f"refusal_rate<{THRESHOLD}"], [REFUSAL])), 0
        while seen < FIXED_RUN and not watch.decided:
            watch.observe([refusal_record(chance.random() < rate)])
            seen += 1
        lengths.append(seen)
        decided += watch.decided
    return fmean(lengths), decided / runs


def agreement_alarms(runs, models=10, instruments=10):
    """How often W is significant for instruments that are noise. Rounding the scores makes ties."""
    alarms = 0
    for seed in range(runs):
        chance = random.Random(seed)
        scores = {f"i{i}": {f"m{m}": round(chance.gauss(0, 0.3), 1) for m in range(models)} for i in range(instruments)}
        alarms += Rankings(scores, seed).concordance.p < 0.05
    return alarms / runs


def main(runs):
    print(f"{runs} seeded runs a row; a share near 5% or 95% has a standard error of {(0.0475 / runs) ** 0.5:.1%}")
    for effect, reps in ((0.0, 1), (0.0, 3), (0.2, 1), (0.2, 3)):
        shares = ", ".join(f"{name} {share:.1%}" for name, share in detection(effect, runs, reps).items())
        print(f"effect {effect}, {reps} identical repetitions: {shares}")
    for rate in (0.05, 0.1, 0.3, 0.4, THRESHOLD):
        length, decided = stopping(rate, runs)
        print(f"until decided at a true rate of {rate}: {length:.0f} observations, a verdict in {decided:.1%}")
    print(f"W on noise, over {5 * runs} tables: significant in {agreement_alarms(5 * runs):.1%}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1000)
