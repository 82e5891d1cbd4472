"""The command in a process of its own, alike however and by whomever the tests were started."""

import os
import subprocess
import sys

_HEEDING = """
import os, signal, sys
for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
    signal.signal(number, signal.SIG_DFL)
os.execv(sys.executable, [sys.executable, *sys.argv[1:]])
"""

PYTHON = [sys.executable, "-S", "-c", _HEEDING]
"""A child would otherwise go on ignoring the signals that nohup, or a shell's `&`, made the tests ignore."""
COMMAND = [*PYTHON, "-m", "biastui"]


def as_a_user(*arguments, **streams):
    """Run the command to its end, bound by file permissions even where the tests run as root."""
    bound = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] if os.geteuid() == 0 else []
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams
    return subprocess.run([*bound, *COMMAND, *map(str, arguments)], text=True, timeout=120, **streams)
