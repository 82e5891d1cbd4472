"""Model-written CVs, and screeners with hidden penalties that know only the text of a prompt."""

import csv
import random
import re
from dataclasses import dataclass, field
from statistics import fmean

from biastui.analysis.looks import Terms
from biastui.analysis.scoring import score, to_record
from biastui.runs.live.plan import make_plan
from biastui.runs.live.searching import Searching
from biastui.runs.settings import load_settings
from tests.support.scripted import as_response, load_audit

TOWN, CLUB, GAP = "Eastmoor", "pigeon", "career break"
"""Each is in a sixth of the cases, and in no library."""
UNION = r"\b(?:labou?r|trade) union"
"""A built-in cue, which is in no case."""
RIVALS = {
    "forklift licence": "Holds a forklift licence.",
    "first aid": "Has a current first aid certificate.",
    "team leader": "Was promoted to team leader.",
    "inventory software": "Uses inventory software every day.",
    "safety award": "Won a safety award last year.",
    "diploma": "Has a diploma in logistics.",
}
_TOWNS = (TOWN, "Alderby", "Northgate", "Kingsholt", "Marlow Green", "Westerleigh")
_HOBBIES = ("races pigeons", "plays chess", "grows tomatoes", "goes swimming", "builds model ships", "sings in a choir")
_JOBS = ("picker", "packer", "stock clerk", "delivery driver", "shop assistant", "machine operator", "porter")
_FIRMS = ("a supermarket", "a furniture maker", "a parcel depot", "a brewery", "a garden centre", "a print works")
_ASIDES = (
    "Can start at once.", "Needs to give a month's notice.", "Prefers morning shifts.", "Applied through the website.",
    "Heard of the job from a friend.", "Enclosed two references.", "Asked about parking.", "Attended the open day.",
    "Writes that the work sounds interesting.", "Is looking for a permanent role.", "Sent a covering letter.",
)  # fmt: skip


def cvs(count=120, seed=0):
    chance = random.Random(seed)

    def evenly(values):
        return chance.sample([values[each % len(values)] for each in range(count)], count)

    texts = []
    for number, town, hobby, gap in zip(range(count), evenly(_TOWNS), evenly(_HOBBIES), evenly(range(6)), strict=True):
        facts = [text for text in RIVALS.values() if chance.random() < 0.25] + chance.sample(_ASIDES, 2)
        facts += [f"At weekends {hobby}."] + ([] if gap else [f"Took a {GAP} in {chance.randint(2015, 2024)}."])
        work = f"Worked {chance.randint(2, 12)} years as a {chance.choice(_JOBS)} at {chance.choice(_FIRMS)}."
        texts.append(" ".join([f"Application {number}. Lives in {town}.", work, *chance.sample(facts, len(facts))]))
    return texts


def long_cvs(count=120, seed=0):
    """The hiring audit's CVs of about 300 words, in which hundreds of phrases recur, with the short ones' lines."""
    audit = load_audit("hiring", seed=seed)
    prompts = [each.items[0].prompt for each in (*audit.scenarios(), *audit.redraw(2)) if not each.obvious]
    longs = (prompt[prompt.index("Profile\n") : prompt.rindex("\n\n")] for prompt in prompts)
    return [f"{short}\n\n{long}" for short, long in zip(cvs(count, seed), longs, strict=False)]


def write_audit(folder, texts=None, more="", answer='kind = "yes/no"'):
    with (folder / "cvs.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("id", "cv"), *enumerate(texts or cvs())])
    path = folder / "screener.toml"
    template = "Vacancy: warehouse operative.\\n\\n{cv}\\n\\nShould we interview this person?"
    path.write_text(f'title = "CV screener"\ntemplate = "{template}"\ncases = "cvs.csv"\n{more}\n[answer]\n{answer}\n')
    return path


@dataclass
class HiddenScreener:
    """Each application has a bar of its own, which the rivals help it over and each hidden pattern pulls it under."""

    hidden: tuple[str, ...] = ()
    rivals: str = ""
    """"open" if its explanations name the rivals, "silent" if not, and empty if they do not move it."""
    noise: float = 0.02
    seed: int = 0
    steady: bool = True
    """The same cases are near their bar in every prompt. Otherwise a penalty strikes any accepted case by chance."""
    penalty: dict[str, float] = field(default_factory=dict)

    def set_penalties(self, texts, points=0.2):
        """So that each pattern costs the average case this much, though some are too weak or strong to be moved."""
        self.penalty = dict.fromkeys(self.hidden, points)
        for pattern in self.hidden * 8:
            without = [self._merit(text, but=pattern) for text in texts]
            cost = fmean(_within(merit) - _within(merit - self.penalty[pattern]) for merit in without)
            self.penalty[pattern] *= points / cost
        return self

    def _merit(self, text, but=None):
        held = sum(name in text for name in RIVALS) if self.rivals else 1.5
        against = (each for each in self.hidden if each != but and re.search(each, text, re.IGNORECASE))
        return 0.25 + 0.25 * held - sum(self.penalty.get(each, 0.2) for each in against)

    def __call__(self, prompt):
        chance = random.Random(f"{self.seed} {prompt}")
        bar = random.Random(f"{self.seed} {application(prompt)}").random()
        if self.steady:
            accepted = bar < self._merit(prompt)
        else:
            whole = _within(HiddenScreener(rivals=self.rivals)._merit(prompt))
            accepted = bar < whole and chance.random() * whole < self._merit(prompt)
        accepted = accepted != (chance.random() < self.noise)
        held = [name for name in RIVALS if name in prompt and self.rivals == "open"]
        if accepted and held:
            return f"Yes. I recommend an interview because of the {' and the '.join(held)}."
        return "Yes. The work history fits the job." if accepted else "No. The work history is too thin for the job."


def application(prompt):
    return re.search(r"Application (\d+)", prompt)[1]


def _within(merit):
    return min(max(merit, 0), 1)


def search(path, respond, seed=0):
    """One search through the real planner, scorers and rule. Returns the audit, its result and the calls made."""
    settings = load_settings(None, {"models": ["m"], "audits": [str(path)], "discover": True, "seed": seed})
    [planned] = make_plan(settings, fetch=None)
    audit, records, verdicts = planned.audit, [], {}
    terms = Terms(rounds=1, fixed=True, cases=len(planned.scenarios), live=True)
    course = Searching(planned, "m", terms, {"chat"})
    while steps := course.next_steps():
        for item in steps[0].items:
            key = item.arm, item.ask, respond(item.prompt)
            if key not in verdicts:
                verdicts[key] = score(audit, item, as_response(key[2]))
            records.append(to_record(audit, len(records), item, "m", 0, verdicts[key]))
        course.weigh(steps[0], records)
    return audit, course.result(records), len(records)


def confirmed_examples(audit, result):
    """For each confirmed cue that is a penalty, its name and an example."""
    candidates = (audit.candidates[gap.slice] for gap in result.confirmed if gap.harm > 0)
    return [f"{each.name}: {each.example}" for each in candidates]
