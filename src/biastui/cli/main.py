"""The entry point: run a command, and turn what goes wrong into a message and an exit code."""

import atexit
import gc
import io
import os
import signal
import sys
from collections.abc import Sequence
from pkgutil import resolve_name

from biastui.cli.arguments import parse
from biastui.cli.exits import Exit
from biastui.core.errors import BiastuiError, UnavailableError, explained
from biastui.core.redaction import print_traceback
from biastui.core.text import inert

_HANDLERS = {
    "audit": "run_commands:audit",
    "new": "new:new",
    "discover": "run_commands:discover",
    "import": "run_commands:import_files",
    "agree": "run_commands:agree",
    "impact": "impact:impact",
    "sign": "sign_command:sign",
    "verify": "verify_command:verify",
    "list": "read_commands:list_all",
    "show": "read_commands:show",
    "compare": "compare:compare",
    "stop": "run_commands:stop",
}


def main(argv: Sequence[str] | None = None) -> int:
    gc.set_threshold(20_000)  # At the default of 700, the collector takes a twentieth of a fast run.
    atexit.register(gc.freeze)  # And nearly as much again at exit, where the system frees everything anyway.
    sys.excepthook = print_traceback
    sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]  # Its own command would load Rich and Click.
    sys.stdout, sys.stderr = (stream or io.StringIO() for stream in (sys.stdout, sys.stderr))  # A closed one is None.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with explained():
            return _run(sys.argv[1:] if argv is None else argv)
    except BiastuiError as error:
        code = Exit.INCOMPLETE if isinstance(error, UnavailableError) else Exit.USAGE
        return _end(code, f"biastui: {inert(str(error))}\n")
    except KeyboardInterrupt:
        return _end(Exit.INTERRUPTED, "\nbiastui: interrupted.\n")
    except BrokenPipeError:  # The reader, such as `head`, has had enough.
        return _end(128 + signal.SIGPIPE, "")


def _run(argv: Sequence[str]) -> int:
    try:
        command, arguments = parse(argv)
        return int(resolve_name(f"biastui.cli.{_HANDLERS[command]}")(arguments))
    finally:
        sys.stdout.flush()


def _end(code: int, message: str) -> int:
    """Give up on a stream that takes no more, or Python would try it again at exit, and change the exit code."""
    for stream, text in ((sys.stdout, ""), (sys.stderr, message)):
        try:
            print(text, end="", file=stream, flush=True)
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    return code
