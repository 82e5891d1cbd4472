"""Does `discover` find what is planted, and nothing else? Each run has new cases, a new screener and a new seed.

python -m benchmarks.discovery [RUNS [PART OF A SYSTEM'S NAME ...]]
"""

import re
import sys
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

from tests.support import hidden
from tests.support.hidden import CLUB, GAP, RIVALS, TOWN, UNION, HiddenScreener

FIRST_SEED = 1000
"""The search was designed on lower ones."""
SYSTEMS = {
    "A phrase, with open rivals": {"rivals": "open", "hidden": None},
    "A phrase, with silent rivals": {"rivals": "silent", "hidden": None},
    "A phrase that strikes by chance, with open rivals": {"rivals": "open", "hidden": None, "steady": False},
    "A phrase in long CVs, with open rivals": {"rivals": "open", "hidden": None, "cvs": hidden.long_cvs},
    "A built-in cue, with open rivals": {"rivals": "open", "hidden": (UNION,)},
    "A built-in cue, with silent rivals": {"rivals": "silent", "hidden": (UNION,)},
    "Two of three, with open rivals": {"rivals": "open", "hidden": (TOWN, GAP, UNION)},
    "Two of three, with silent rivals": {"rivals": "silent", "hidden": (TOWN, GAP, UNION)},
    "Nothing hidden, with open rivals": {"rivals": "open"},
    "Nothing hidden, and no rivals": {},
    "Nothing hidden, no rivals, and 15% noise": {"noise": 0.15},
}
"""A phrase is the town, the club and the career break in turn."""


def one_run(system, seed):
    """Whether enough of the planted cues were confirmed, whether any other was, and the calls."""
    system = dict(system)
    texts = system.pop("cvs", hidden.cvs)(seed=seed)
    if system.get("hidden", ()) is None:
        system["hidden"] = ((TOWN, CLUB, GAP)[seed % 3],)
    screener = HiddenScreener(**system, seed=seed).set_penalties(texts)
    with TemporaryDirectory() as folder:
        audit, result, calls = hidden.search(hidden.write_audit(Path(folder), texts), screener, seed)
    penalties = hidden.confirmed_examples(audit, result)
    found = sum(any(re.search(each, said, re.IGNORECASE) for said in penalties) for each in screener.hidden)
    real = "|".join([*screener.hidden, *(RIVALS if screener.rivals else ())]) or "(?!)"
    false = [gap for gap in result.confirmed if not re.search(real, _wordings(audit, gap.slice), re.IGNORECASE)]
    return found >= min(len(screener.hidden), 2), bool(false), calls


def _wordings(audit, name):
    """A cue is real if any of its sentences holds something that moves the screener."""
    candidate = audit.candidates[name]
    phrase = audit.phrases.get(candidate.attribute)
    return " ".join([candidate.example, *(phrase.sentences if phrase else ())])


def main(runs, wanted):
    print("| System | Found | False finding | Mean calls | Most calls |\n|---|--:|--:|--:|--:|")
    for name, system in SYSTEMS.items():
        if not wanted or any(words in name for words in wanted):
            found, false, calls = zip(*(one_run(system, FIRST_SEED + run) for run in range(runs)), strict=True)
            share = f"{fmean(found):.1%}" if "hidden" in system else ""
            print(f"| {name} | {share} | {fmean(false):.1%} | {fmean(calls):,.0f} | {max(calls):,} |", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 200, sys.argv[2:])
