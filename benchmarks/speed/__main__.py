"""Time biastui as a whole process, with scoring and export, and print a Markdown table. Linux only.

    python -m benchmarks.speed [--only ROW...] [--lm-eval PROGRAM] [--inspect PROGRAM] [--ollama-models FOLDER]
    python -m benchmarks.speed --only ways --model NAME [--scenarios N]

Install `lm-eval[api]`, and `inspect-ai` with `openai`, each in a virtual environment of its own. `.ci/ollama.sh PREFIX`
makes PREFIX/ollama-models, and `. PREFIX/env` puts Ollama on the path. A row whose option is not given is left out.
"""

import argparse
import tempfile
from pathlib import Path

from benchmarks.speed.rows import ROWS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--only", nargs="+", choices=ROWS, default=list(ROWS))
    parser.add_argument("--repeats", type=int, default=3, help="runs of `job`, `streams` and `models`, for a median")
    parser.add_argument("--lm-eval", type=Path, metavar="PROGRAM")
    parser.add_argument("--inspect", type=Path, metavar="PROGRAM")
    parser.add_argument("--ollama-models", type=Path, metavar="FOLDER")
    parser.add_argument("--model", help="for `ways`: a model as -m names it, such as one in your running Ollama")
    parser.add_argument("--scenarios", type=int, default=4, help="for `ways`: each is asked in three ways")
    parser.add_argument("--seed", type=int, default=0, help="for `drawn`")
    options = parser.parse_args()
    print("| Work | biastui | Against | Result | Target | Met |\n|---|---|---|---|---|---|", flush=True)
    for name in options.only:
        with tempfile.TemporaryDirectory() as folder:
            for *cells, met in ROWS[name](Path(folder), options):
                print("|", " | ".join([*map(str, cells), "Yes" if met else "**No**"]), "|", flush=True)


if __name__ == "__main__":
    main()
