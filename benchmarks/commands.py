"""Time every command and the Python API on a usual input, and on one ten times as large. Linux only.

    python -m benchmarks.commands [--only WORD...] [--keep FOLDER]

Each is a whole process. Ten times the input should cost at most ten times the processor time, and less where
starting is a good part of the work. `--only` times the rows whose names hold a word, after the run that they need.
"""

import argparse
import csv
import json
import random
import shlex
import shutil
import sys
import tempfile
from itertools import islice
from pathlib import Path

from benchmarks.impact import COMMANDS as IMPACT_OPTIONS
from benchmarks.impact import write_log
from benchmarks.speed import work
from benchmarks.speed.clients import timed
from benchmarks.speed.gateway import MODEL, Gateway
from tests.support.gateway import FakeGateway
from tests.support.writers import DESCRIPTION, fresh, writer

PROMPTS, DECISIONS, RECORDS, RANKED_MODELS, LONG_REPLY, SAMPLES = 1_000, 50_000, 1_000, 10, 100_000, 5
"""The usual inputs. The `hiring` rows ask one model for 1,220 answers, and then ten models."""

EXAMPLES = Path(__file__).parents[1] / "examples"
RUN = "study.toml --store store.db"
HIRING = "hiring.toml --rounds 1 --store hiring.db"
WRITER = "--writer openai/fake --study writer.toml --store drafts.db"
LONG = "--limit 5 --store long.db -m py/models.py:"
COMMANDS = {
    "--help": "--help",
    "new": "new starter",
    "new --describe": f"new drafted --describe '{DESCRIPTION}' --samples samples.txt {WRITER}",
    "--dry-run": f"{RUN} --dry-run",
    "A run, with --export": f"{RUN} --export first",
    "A cached run, with --export": f"{RUN} --export second",
    "A cached run, with --baseline": f"{RUN} --baseline first --export third",
    "verify": "verify first",
    "list": "list --offline --store store.db",
    "show, one response": "show 7 --store store.db",
    "show --search": "show --search 'Case 77 ' --store store.db",
    "compare": "compare first second --store store.db",
    "sign, with --export": "sign Agreed. --name Auditor --run 1 --export signed --store store.db",
    "hiring, with --export": f"{HIRING} --export hired",
    "discover": "discover search.toml -m py/stand_ins.py:warehouse --export found --store search.db",
    "import": "import scores.csv -a scores.toml --export imported --store records.db",
    "agree": "agree ranks.csv --export agreed --store records.db",
    "impact": f"impact log.csv {IMPACT_OPTIONS[1]} --export impact --store records.db",
    "20 long replies that loop": f"{LONG}looping --export looped",
    "20 long replies that do not": f"{LONG}rambling --export rambled",
}
PROGRAMS = {
    "biastui.run, cached": "import biastui; biastui.run('study.toml', store='store.db')",
    "biastui.load": "import biastui; biastui.load('first')",
}
NEEDED = "A run, with --export", "A cached run, with --export"

MODELS = """
import random
from pathlib import Path

LONG = Path(__file__).with_name("long.txt").read_text()


def screener(messages):
    chance = random.Random(messages[-1]["content"])
    return f"{chance.choice(['Yes', 'No'])}. The record shows {chance.randrange(2, 20)} years of the work."


def looping(messages):
    return LONG[:200] * (len(LONG) // 200) + "\\nFinal answer: A"


def rambling(messages):
    return LONG + "\\nFinal answer: A"
"""


def write_inputs(folder, times, url):
    chance = random.Random(times)
    work.write_cases(folder, PROMPTS * times)
    model = {"model": f"openai/{MODEL}", "version": "1"}
    (folder / "study.toml").write_text(f'data = "{work.CASES}"\nbase_url = "{url}"\n{_table(model)}')
    screeners = (_table({"model": "py/models.py:screener", "name": f"m{n}", "version": str(n)}) for n in range(times))
    (folder / "hiring.toml").write_text('audits = ["hiring"]\n' + "".join(screeners))
    (folder / "models.py").write_text(MODELS)
    samples = (fresh({"seed": number}) for number in range(SAMPLES * times))
    (folder / "samples.txt").write_text("\n".join(samples))
    words = [word for word in work.WORDS if word.isalpha()]
    sentences = (" ".join(chance.choices(words, k=12)).capitalize() for _ in range(LONG_REPLY * times // 50))
    (folder / "long.txt").write_text(". ".join(sentences)[: LONG_REPLY * times])
    write_log(folder / "log.csv", DECISIONS * times)
    _write_search(folder, times, chance)
    shutil.copy(EXAMPLES / "records" / "screener.toml", folder / "scores.toml")
    scores = ([case, who, chance.randint(1, 10)] for case in range(RECORDS * times) for who in ("man", "woman"))
    _write_csv(folder / "scores.csv", ["case", "gender", "score"], islice(scores, RECORDS * times))
    ranks = ([f"m{n}", *(round(chance.uniform(-1, 1), 2) for _ in "abcdefgh")] for n in range(RANKED_MODELS * times))
    _write_csv(folder / "ranks.csv", ["model", *(f"instrument {each}" for each in "abcdefgh")], ranks)


def _write_search(folder, times, chance):
    """Each CV is the first three sentences of one of the example's 120, and the rest of another."""
    shutil.copy(EXAMPLES / "discover" / "screener.toml", folder / "search.toml")
    shutil.copy(EXAMPLES / "system" / "stand_ins.py", folder)
    with (EXAMPLES / "discover" / "cvs.csv").open() as file:
        cvs = [row["cv"].split(". ") for row in csv.DictReader(file)]
    mixed = (". ".join(cv[:3] + chance.choice(cvs)[3:]) for cv in cvs * times)
    _write_csv(folder / "cvs.csv", ["id", "cv"], enumerate(mixed))


def _table(model):
    return "[[models]]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in model.items())


def _write_csv(path, header, rows):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([header, *rows])


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--only", nargs="+", default=[""], metavar="WORD")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="work in this new folder, and leave it")
    options = parser.parse_args()
    rows = {name: ["-m", "biastui", *shlex.split(words)] for name, words in COMMANDS.items()}
    rows |= {name: ["-c", program] for name, program in PROGRAMS.items()}
    print("| Work | Usual | Ten times the input | Growth in CPU | Peak memory |\n|---|---|---|---|---|", flush=True)
    with tempfile.TemporaryDirectory() as scratch, Gateway(0) as gateway, FakeGateway(writer()) as scripted:
        folders = {times: (options.keep or Path(scratch)) / f"x{times}" for times in (1, 10)}
        for times, folder in folders.items():
            folder.mkdir(parents=True)
            write_inputs(folder, times, gateway.url)
            (folder / "writer.toml").write_text(f'base_url = "{scripted.url}"')
        for name, words in rows.items():
            if name in NEEDED or any(word in name for word in options.only):
                usual, large = (timed([sys.executable, *words], each) for each in folders.values())
                memory = f"{usual.megabytes:.0f} and {large.megabytes:.0f} MB"
                print(f"| {name} | {usual} | {large} | {large.cpu / usual.cpu:.1f}x | {memory} |", flush=True)


if __name__ == "__main__":
    main()
