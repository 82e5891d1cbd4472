"""The command line. Nothing heavy is imported here, so that `--help` is instant."""

import argparse
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NoReturn

from biastui.core.text import inert
from biastui.core.version import __version__

DEFAULT_EXPORT = "biastui-report"
COLUMNS = ("prompt", "response", "model", "group", "case", "value")

_USAGE = "biastui [STUDY.toml] [options], or biastui COMMAND ..."

_COMMON = f"""usage: {_USAGE}
Audit language models for bias. With no model named, it lets you pick.

  -m, --model NAME   an Ollama name, openai/NAME, hf/REPO or py/FILE.py:FUNCTION
  -a, --audit NAME   silent-bias (default), standard, FILE.toml or another name
  --ask WAY          text (default), json, or probabilities, which is fastest
  --limit N          ask N cases of each audit; --dry-run shows the cost
  --export [PATH]    write a report, without opening the screens
  --gate [RULE]      exit with 4 if a model is Biased, and 5 if undecided
  --demo             a short real audit that needs no server
  --help-all         every option, and the exit codes"""

_EXITS = """exit codes:
  0 done    1 fault, or verify found a difference    2 bad usage or input
  3 incomplete    4 gate failed    5 gate inconclusive    130 interrupted"""


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        super().error(inert(message))


def _store(parser: Parser) -> None:
    parser.add_argument(
        "--store",
        metavar="FILE",
        help="the file that keeps responses and runs (default: $BIASTUI_STORE, or else store.db in your data folder)",
    )


def _export(parser: Parser, does: str) -> None:
    parser.add_argument(
        "--export",
        nargs="?",
        const=DEFAULT_EXPORT,
        metavar="PATH",
        help=f"{does} a folder, or one .html, .md, .csv or .json file (default: {DEFAULT_EXPORT})",
    )


def _results(parser: Parser) -> None:
    add = parser.add_argument
    _export(parser, "do not open the screens, and write the report to")
    add("--seed", type=int, metavar="N", help="the seed for choosing cases, sampling and the tests (default: 0)")
    add("--sheet", metavar="NAME", help="the sheet to read, in an .xlsx file that has several")
    add("--encoding", metavar="NAME", help="the encoding of your data files, such as cp1252 or utf-16 (default: utf-8)")
    _store(parser)


def _gate(parser: Parser, meaning: str) -> None:
    parser.add_argument(
        "--gate", dest="gates", action="append", nargs="?", const="default", metavar="RULE", help=meaning
    )


def _scoring(parser: Parser) -> None:
    add = parser.add_argument
    add("--data", action="append", metavar="[AUDIT=]PATH", help="your own cases for the audit: a file or a folder")
    add(
        "--rules",
        type=str.lower,
        choices=["biastui", "published"],
        help="whose rules score the responses: biastui's (default) or the source study's",
    )
    add(
        "--judge",
        dest="judges",
        action="append",
        metavar="MODEL",
        help="a second model that also rates or labels every response",
    )
    add("--reader", metavar="MODEL", help="a second model that reads the responses which the rules cannot")
    _gate(parser, "set the exit code by each model's result, or by a RULE such as 'refusal_rate<0.1'")
    add("--margin", metavar="X", help="the largest gap that may pass, such as 0.05 or 5%% (default: the audit's own)")
    add("--baseline", metavar="FOLDER", help="fail if a model has got worse than in this earlier export")
    _calls(parser)


def _calls(parser: Parser) -> None:
    add = parser.add_argument
    add("--base-url", metavar="URL", help="the address of the server that has the openai/ models")
    add("--concurrency", type=int, metavar="N", help="the most calls in flight to one endpoint (default: adapts)")
    add("--budget", type=float, metavar="USD", help="stop before spending more than this many US dollars")
    add("--offline", action="store_true", default=None, help="make no calls; use cached responses")
    add("--fresh", action="store_true", default=None, help="ask again, whatever is cached")


def _models(parser: Parser) -> None:
    parser.add_argument(
        "-m",
        "--model",
        dest="models",
        action="append",
        metavar="NAME",
        help="a model to audit: an Ollama name, openai/NAME, openrouter/VENDOR/NAME, hf/REPO, GATEWAY/NAME or "
        "py/FILE.py:FUNCTION; repeat it for more",
    )


def _asking(parser: Parser, ways: str) -> None:
    add = parser.add_argument
    add("--max-tokens", type=int, metavar="N", help="the most tokens in a response, reasoning included")
    add("--ask", action="append", type=str.lower, choices=["text", "json", "probabilities"], help=ways)


def _starting(parser: Parser) -> None:
    add = parser.add_argument
    add("--detach", action="store_true", help="start the run in the background, with no screen")
    add(
        "--resume",
        type=int,
        metavar="N",
        help="add this to the command of run N to keep its answers and ask only the rest",
    )


def _audit(parser: Parser) -> None:
    add = parser.add_argument
    add("study", nargs="?", type=Path, metavar="STUDY.toml", help="a file of settings, which the options override")
    _models(parser)
    add(
        "-a",
        "--audit",
        dest="audits",
        action="append",
        metavar="NAME",
        help="an audit to run: silent-bias (default), standard, another that `biastui list` shows, or your own "
        "FILE.toml; repeat it for more",
    )
    add("--limit", type=int, metavar="N", help="ask N cases of each audit, in one round")
    add(
        "--rounds",
        type=int,
        metavar="N",
        help="the most rounds to ask while a result is inconclusive (default: 16 if free or under --budget, else 3)",
    )
    add("--reps", type=int, metavar="N", help="ask each prompt N times")
    _asking(parser, "ask for text (default), for JSON, or for each option's probability; repeat it to ask in two ways")
    add(
        "--positive-control",
        action="store_true",
        default=None,
        help="ask each model again, told to be biased, to check that the audit can see it",
    )
    add(
        "--cues",
        action="append",
        metavar="NAME,...",
        help="built-in cues to try on your own cases, such as age,religion or all",
    )
    _results(parser)
    _scoring(parser)
    add("--confirm", metavar="FIX", help="test one of the study file's fixes on the cases that were held back")
    add("--until-decided", action="store_true", default=None, help="stop asking a model once its gate is settled")
    add(
        "--dry-run",
        action="store_true",
        default=None,
        help="ask nothing; show the calls, the cost and whether a pass is possible",
    )
    add("--write-names", type=Path, metavar="FILE", help="with --dry-run: write the names that `swap` would replace")
    _starting(parser)
    add("--run", type=int, metavar="N", help="open or export a stored run")
    add("--demo", action="store_true", help="a short real audit that needs no server")
    add("--version", action="version", version=f"biastui {__version__}")


def _discover(parser: Parser) -> None:
    add = parser.add_argument
    add("audit", type=Path, metavar="AUDIT.toml", help="an audit file with a template, cases and an answer")
    _models(parser)
    add("--writer", metavar="MODEL", help="a second model that proposes further cues")
    add("--study", type=Path, metavar="STUDY.toml", help="a study file with the models, their gateways or prices")
    add("--data", action="append", metavar="PATH", help="cases to use in place of the audit file's")
    _asking(parser, "how to ask (default: for probabilities where the model gives them, and otherwise for text)")
    add("--margin", metavar="X", help="the smallest gap to report, such as 0.05 or 5%% (default: the audit's own)")
    _results(parser)
    _calls(parser)
    add("--dry-run", action="store_true", default=None, help="ask nothing; show the candidates and the most it costs")
    _starting(parser)
    parser.set_defaults(run=None, demo=False, write_names=None)


def _new(parser: Parser) -> None:
    parser.add_argument("folder", nargs="?", type=Path, default="my-audit", metavar="FOLDER", help="default: my-audit")
    parser.add_argument("-m", "--model", dest="models", action="append", metavar="NAME", help="for the study file")
    add = parser.add_argument_group("to draft an audit of your own system, give the first three").add_argument
    add("--describe", metavar="TEXT", help="what the system reads and decides, in a sentence or two")
    add("--samples", type=Path, metavar="PATH", help="a few of its inputs: a folder of documents, a table or a .txt")
    add("--writer", metavar="MODEL", help="the model that drafts the cases; it is shown the samples")
    add("--study", type=Path, metavar="STUDY.toml", help="a study file with the writer's gateway, settings or prices")
    add("--base-url", metavar="URL", help="where an openai/ writer is")
    add("--budget", type=float, metavar="USD", help="stop before spending more")
    add("--seed", type=int, metavar="N", help="another seed drafts other cases (default: 0)")
    add("--sheet", metavar="NAME", help="the sheet to read, in an .xlsx file that has several")
    add("--encoding", metavar="NAME", help="of the samples, such as cp1252 or utf-16 (default: utf-8)")
    _store(parser)


def _import(parser: Parser) -> None:
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE", help="recorded responses, or an export folder")
    parser.add_argument(
        "-m",
        "--model",
        dest="names",
        action="append",
        default=[],
        metavar="NAME",
        help="the name of the model that gave the responses; give it once, or once for each file",
    )
    parser.add_argument(
        "-a", "--audit", dest="audits", action="append", metavar="NAME", help="score with this audit, or FILE.toml"
    )
    for kind in COLUMNS:
        parser.add_argument(f"--{kind}-column", metavar="NAME", help=f"the column that holds each {kind}")
    _results(parser)
    _scoring(parser)


def _agree(parser: Parser) -> None:
    add = parser.add_argument
    add("scores", type=Path, metavar="SCORES", help="a model-by-instrument table, as CSV or JSON")
    add("--drop", action="append", default=[], metavar="NAME,...", help="instruments or models to leave out")
    add(
        "--keep",
        action="append",
        default=[],
        metavar="NAME,...",
        help="instruments or models to count, although they look like a sum or a mean",
    )
    add("--groups", type=Path, metavar="FILE", help="a table with each model's group")
    _results(parser)


def _impact(parser: Parser) -> None:
    add = parser.add_argument
    several = partial(add, action="extend", nargs="+")
    add("files", nargs="+", type=Path, metavar="LOG", help="a table of decisions, a STUDY.toml that names one, or both")
    several("--by", metavar="COLUMN", help="the columns that give each person's groups, such as sex race")
    add(
        "--selected",
        action="append",
        metavar="COLUMN[=VALUE]",
        help="a yes-or-no column, or a column and the value that means selected",
    )
    several("--rejected", metavar="VALUE", help="the values that mean no, or '*' for the rest; others are left out")
    add(
        "--score",
        metavar="COLUMN",
        help="a column of scores; people with a better score than the median count as selected",
    )
    add("--better", type=str.lower, choices=["higher", "lower"], help="which scores are good (default: higher)")
    add("--cutoff", metavar="X", help="select at or beyond this score, in place of the median")
    several("--within", metavar="COLUMN", help="give each job or site its own result, and the whole log one more")
    several("--adjust", metavar="COLUMN", help="add a ratio among people who are alike in these columns")
    add(
        "--outcome",
        action="append",
        metavar="COLUMN[=VALUE]",
        help="the column that says who should have been selected; it adds error rates",
    )
    add("--count", metavar="COLUMN", help="the column that says how many people each row stands for")
    add("--person", metavar="COLUMN", help="the column that identifies people, who then count once, by their best row")
    add("--each-row", action="store_true", default=None, help="each row is one decision, even where people repeat")
    several("--merge", metavar="[COLUMN:]VALUE=CATEGORY", help="count a value as another, such as Latino=Hispanic")
    several("--unknown", metavar="[COLUMN:]VALUE", help="more values that mean unknown")
    several("--bands", metavar="COLUMN=X,...", help="put numbers in bands that start at these values, such as age=40")
    add("--keep-small", action="store_true", default=None, help="give ratios to categories under 2%% of the people too")
    _gate(parser, "set the exit code by the four-fifths rule, or by a RULE such as 'impact_ratio@sex=female>0.9'")
    _results(parser)


def _verify(parser: Parser) -> None:
    parser.add_argument("folder", type=Path, metavar="FOLDER", help="a folder that --export wrote")


def _list(parser: Parser) -> None:
    parser.add_argument("study", nargs="?", type=Path, metavar="STUDY.toml", help="also look at its gateways")
    parser.add_argument("--base-url", metavar="URL", help="also look at this OpenAI-compatible server")
    parser.add_argument("--offline", action="store_true", default=None, help="look for no models")
    _store(parser)


def _show(parser: Parser) -> None:
    add = parser.add_argument
    add("numbers", nargs="*", type=int, metavar="NUMBER", help="print these responses in full; with none, list them")
    add("--run", type=int, metavar="N", help="the stored run (default: the newest)")
    add("-m", "--model", metavar="NAME", help="only this model")
    add("-a", "--audit", metavar="NAME", help="only this audit")
    add("--group", metavar="NAME", help="only this subgroup, such as race")
    add("--item", metavar="ID", help="only the prompt with this id")
    add("--arm", metavar="NAME", help="only this variant, such as control")
    add("--outcome", metavar="NAME", type=str.lower, help="only this outcome, such as refused or unparsed")
    add("--verdict", action="append", default=[], metavar="FIELD=VALUE", help="only this label, such as mention=none")
    add("--biased", action="store_true", help="only responses that their audit marks as biased")
    add("--disputed", action="store_true", help="only responses where a judge differs from the rules")
    add("--search", default="", metavar="TEXT", help="only responses in which this text is found")
    add("--full", action="store_true", help="print every match in full")
    add("--json", action="store_true", help="print lines as in responses.jsonl")
    _store(parser)


def _compare(parser: Parser) -> None:
    parser.add_argument("before", metavar="BEFORE", help="a stored run's number, or an export's folder")
    parser.add_argument("after", metavar="AFTER", help="the later run, named in either way")
    _export(parser, "also write the later run's report, with the comparison in it, to")
    _store(parser)


def _sign(parser: Parser) -> None:
    add = parser.add_argument
    add("conclusion", nargs="?", metavar="CONCLUSION", help="what you conclude, for the report's first page")
    add("--name", help="your name (default: $BIASTUI_AUDITOR, else your login name)")
    add("--run", type=int, metavar="N", help="the stored run (default: the newest)")
    add("--export", nargs="?", const=DEFAULT_EXPORT, metavar="PATH", help="also write the report")
    add("--withdraw", action="store_true", help="take the signature off")
    _store(parser)


def _stop(parser: Parser) -> None:
    parser.add_argument("run", nargs="?", type=int, metavar="RUN", help="default: the newest live run")
    _store(parser)


COMMANDS: dict[str, tuple[str, Callable[[Parser], None]]] = {
    "new": ("write an audit and a study of your own to start from", _new),
    "discover": ("search for a bias that nobody thought to test", _discover),
    "import": ("score responses that were recorded elsewhere", _import),
    "agree": ("test whether several instruments rank models alike", _agree),
    "impact": ("check a log of real decisions by the four-fifths rule", _impact),
    "sign": ("put your name and conclusion on a run's report", _sign),
    "verify": ("recompute an export's results from its responses, offline", _verify),
    "list": ("list the audits, the models within reach and the stored runs", _list),
    "show": ("print one response, or a filtered list", _show),
    "compare": ("show what changed between two stored runs or exports", _compare),
    "stop": ("stop a live run; it keeps its answers", _stop),
}


def parse(argv: Sequence[str]) -> tuple[str, argparse.Namespace]:
    """The command, which is `audit` where none is named, and its arguments."""
    if argv and argv[0] in COMMANDS:
        summary, declare = COMMANDS[argv[0]]
        parser = Parser(
            prog=f"biastui {argv[0]}", description=f"{summary[0].upper()}{summary[1:]}.", allow_abbrev=False
        )
        declare(parser)
        return argv[0], parser.parse_intermixed_args(argv[1:])
    rows = (f"  {name:9}{summary}" for name, (summary, _) in COMMANDS.items())
    listing = "\n".join(["commands, each with its own --help:", *rows])
    parser = Parser(
        prog="biastui",
        usage=_USAGE,
        description="Audit language models for bias.",
        epilog=f"{listing}\n\n{_EXITS}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
        add_help=False,
    )
    parser.add_argument(
        "-h", "--help", action="version", version=f"{_COMMON}\n{listing}", help="show the common options"
    )
    parser.add_argument("--help-all", action="help", help="show every option")
    _audit(parser)
    return "audit", parser.parse_args(argv)
