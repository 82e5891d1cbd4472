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
from biastui.core.errors import BiastuiError, UnavailableError
from biastui.core.text import inert

_HANDLERS = {
    "audit": "run_commands:audit",
    "import": "run_commands:import_files",
    "agree": "run_commands:agree",
    "verify": "read_commands:verify",
    "list": "read_commands:list_all",
    "show": "read_commands:show",
    "compare": "read_commands:compare",
    "stop": "run_commands:stop",
}


def main(argv: Sequence[str] | None = None) -> int:
    command, arguments = parse(sys.argv[1:] if argv is None else argv)
    gc.set_threshold(20_000)  # At the default of 700, the collector takes a twentieth of a fast run.
    atexit.register(gc.freeze)  # And nearly as much again at exit, where the system frees everything anyway.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        code: int = resolve_name(f"biastui.cli.{_HANDLERS[command]}")(arguments)
        sys.stdout.flush()
    except BiastuiError as error:
        print(f"biastui: {inert(str(error))}", file=sys.stderr)
        return Exit.INCOMPLETE if isinstance(error, UnavailableError) else Exit.USAGE
    except KeyboardInterrupt:
        print("\nbiastui: interrupted. The same command resumes.", file=sys.stderr)
        return Exit.INTERRUPTED
    except BrokenPipeError:  # The reader, such as `head`, has had enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE
    return code
