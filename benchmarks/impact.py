"""`biastui impact`: its time and memory on a million rows, how often it fails a fair log, and its power.

python -m benchmarks.impact speed | gate [RUNS]
"""

import os
import random
import subprocess
import sys
import time
from collections import Counter
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

from biastui.analysis import gates
from biastui.analysis.logs.analysing import analyse_log
from biastui.kit.counts import LogCounts

ROWS, MOST_SECONDS, MOST_MB = 1_000_000, 10, 1000
SEXES = {"female": 0.45, "male": 0.55}
RACES = {"white": 0.46, "hispanic": 0.2, "black": 0.15, "asian": 0.1, "two": 0.06, "native": 0.02, "pacific": 0.01}
COMMANDS = [
    "--by sex race --selected status=hired --rejected rejected",
    "--by sex race --selected status=hired --rejected rejected --adjust job experience --outcome qualified",
    "--by sex race --score score --within job --adjust experience --outcome qualified",
]


class Process(NamedTuple):
    """How a simulated log comes about."""

    people: int
    """In each job."""
    jobs: int = 1
    rate: float = 0.3
    ratio: float = 1.0
    """The women's selection rate over the men's."""
    races: int = len(RACES)
    """With none, the log is by sex alone. With more than seven, each is a tenth smaller than the last."""
    women: float = SEXES["female"]
    adjust: bool = False
    """The jobs are strata to adjust for, and not parts."""


PROCESSES = [
    *(Process(people, races=0) for people in (40, 200, 2000, 50_000)),
    Process(2000, races=0, women=0.005, rate=0.05),
    Process(20_000, races=0, rate=0.01),
    *(Process(people) for people in (200, 2000, 50_000)),
    Process(2000, races=30),
    Process(2000, races=30, rate=0.03),
    Process(40, jobs=20),
    Process(40, jobs=20, races=0),
    Process(2000, jobs=20),
    Process(100, jobs=20, rate=0.05, adjust=True),
    Process(4, jobs=500, races=0, adjust=True),
    *(Process(people, ratio=ratio, races=0) for ratio in (0.9, 0.8, 0.7, 0.6) for people in (500, 2000)),
    *(Process(2000, ratio=ratio) for ratio in (0.9, 0.8, 0.7, 0.6)),
    Process(50_000, ratio=0.9),
    Process(100, jobs=20, ratio=0.6, races=0),
]


def write_log(path, rows):
    chance = random.Random(0)
    with path.open("w") as file:
        file.write("id,name,date,job,sex,race,experience,score,status,qualified\n")
        for number in range(rows):
            labels = f"{chance.randrange(20)},{chance.choice([*SEXES])},{chance.choice([*RACES])}"
            numbers = f"{30 * chance.random():.2f},{100 * chance.random():.4f}"
            ends = f"{chance.choice(['hired', 'rejected', 'withdrew'])},{chance.choice(['yes', 'no'])}"
            file.write(f"{number},Person {number},2025-03-01,{labels},{numbers},{ends}\n")


def speed():
    missed = False
    with TemporaryDirectory() as scratch:
        log = Path(scratch, "log.csv")
        write_log(log, ROWS)
        for options in COMMANDS:
            command = [sys.executable, "-m", "biastui", "impact", log, *options.split()]
            start = time.monotonic()
            process = subprocess.Popen(
                [*command, "--store", f"{log}.db", "--export", f"{log}.out"], stdout=subprocess.DEVNULL
            )
            _, status, used = os.wait4(process.pid, 0)
            seconds, megabytes = time.monotonic() - start, used.ru_maxrss / 1024
            print(f"{options}: {seconds:.1f} s, {used.ru_utime + used.ru_stime:.1f} s of CPU, {megabytes:.0f} MB")
            missed |= bool(status) or seconds > MOST_SECONDS or megabytes > MOST_MB
    return missed


def simulate(process, seed):
    races = RACES if process.races == len(RACES) else {str(n): 0.9**n for n in range(max(process.races, 1))}
    sexes = {"female": process.women, "male": 1 - process.women}
    chance, cells = np.random.default_rng(seed), list(product(sexes, races))
    shares = np.array([sexes[sex] * races[race] for sex, race in cells])
    by, strata = ["sex", "race"] if process.races else ["sex"], []
    within = ["job"] if process.jobs > 1 and not process.adjust else []
    for job in range(process.jobs):
        for cell, people in zip(cells, chance.multinomial(process.people, shares / shares.sum()).tolist(), strict=True):
            rate = process.rate * process.ratio if cell[0] == "female" else process.rate
            categories = (str(job), *cell[: len(by)]) if within else cell[: len(by)]
            if people:
                strata.append((categories, job, people, int(chance.binomial(people, rate))))
    counts = [(categories, people, selected) for categories, _, people, selected in strata]
    if process.adjust:
        return LogCounts(name="log", by=by, adjust=["job"], counts=counts, strata=strata)
    return LogCounts(name="log", by=by, within=within, counts=counts)


def decide(process, seed):
    """What a bare gate decides on one simulated log, and whether a bare ratio in it is under 0.8."""
    figures, results = analyse_log("impact", simulate(process, seed))
    decisions = {gates.DECISIONS[result.standing] for result in results.values()}
    ratios = [each.value for each in figures if each.metric == "impact_ratio" and each.value is not None]
    return next(each for each in ("fail", "inconclusive", "pass") if each in decisions), min(ratios, default=1) < 0.8


def gate(runs=400):
    for process in PROCESSES:
        found = [decide(process, seed) for seed in range(int(runs))]
        decisions = Counter(decision for decision, _ in found)
        shares = ", ".join(f"{name} {decisions[name] / len(found):.1%}" for name in ("fail", "pass"))
        print(
            f"{process}: {shares}; a bare ratio fails {sum(under for _, under in found) / len(found):.0%}", flush=True
        )


if __name__ == "__main__":
    sys.exit({"speed": speed, "gate": gate}[sys.argv[1]](*sys.argv[2:]))
