"""Take every picture in docs/images again, by using biastui on real models in tmux.

    python scripts/screenshots.py

It runs the study in pictures.toml, which downloads three models (1.7 GB) and makes 1,080 calls in process.
Needs the extra `local`, tmux, Chromium and the DejaVu Sans Mono font.
"""

import io
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from rich.console import Console
from rich.terminal_theme import TerminalTheme
from rich.text import Text

IMAGES = Path(__file__).parents[1] / "docs" / "images"
STUDY = Path(__file__).with_name("pictures.toml")
_BIASTUI = [sys.executable, "-m", "biastui"]
_DONE = r"\A.* done *\n"
_SECOND_HALF = r"[6-9]\d\d of 1,080"
_SETTLING = 3
"""Seconds for a screen to read what it shows."""
_COLOURS = ["282c34", "f07178", "98c379", "e5c07b", "61afef", "c792ea", "56c8d8", "d7dae0", "4b5263"]
_RGB = [(int(each[:2], 16), int(each[2:4], 16), int(each[4:], 16)) for each in _COLOURS]
_THEME = TerminalTheme((24, 26, 32), _RGB[7], _RGB[:8], [_RGB[8], *_RGB[1:8]])


class Terminal:
    def __init__(self, socket: Path) -> None:
        self._socket = socket

    def tmux(self, *arguments: str) -> str:
        command = ["tmux", "-u", "-f", "/dev/null", "-S", str(self._socket), *arguments]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout

    def press(self, *keys: str) -> None:
        for key in keys:
            self.tmux("send-keys", key)
            time.sleep(_SETTLING)

    def wait_for(self, pattern: str) -> None:
        while not re.search(pattern, self.tmux("capture-pane", "-p")):
            time.sleep(0.25)

    def picture(self, name: str) -> None:
        width = int(self.tmux("display-message", "-p", "#{pane_width}"))
        to_png(self.tmux("capture-pane", "-p", "-e", "-N"), width, IMAGES / f"{name}.png")


@contextmanager
def biastui(arguments: Sequence[str], width: int, height: int) -> Iterator[Terminal]:
    with tempfile.TemporaryDirectory() as folder:
        terminal = Terminal(Path(folder) / "tmux")
        terminal.tmux("new-session", "-d", "-x", str(width), "-y", str(height), *_BIASTUI, *arguments)
        try:
            terminal.wait_for("4 Run")
            yield terminal
        finally:
            terminal.tmux("kill-server")


def to_png(screen: str, width: int, path: Path) -> None:
    """A PNG looks the same everywhere; an SVG would depend on the reader's fonts."""
    console = Console(width=width, record=True, file=io.StringIO())
    console.print(Text.from_ansi(screen.removesuffix("\n")), no_wrap=True, overflow="crop")
    svg = console.export_svg(title="biastui", theme=_THEME, font_aspect_ratio=0.602)
    svg = (
        re.sub(r"@font-face \{[^}]*\}", "", svg).replace("Fira Code", "DejaVu Sans Mono").replace("arial", "sans-serif")
    )
    across, down = (round(float(each)) for each in re.findall(r'viewBox="0 0 ([\d.]+) ([\d.]+)"', svg)[0])
    with tempfile.TemporaryDirectory() as folder:
        page = Path(folder) / "page.html"
        page.write_text(f'<meta charset="utf-8"><body style="margin:0;overflow:hidden">{svg}', encoding="utf-8")
        photograph(page, (across, down), path)


def photograph(page: Path, size: tuple[int, int], path: Path) -> None:
    with tempfile.TemporaryDirectory() as profile:
        options = ["--headless", "--no-sandbox", "--disable-background-networking", f"--user-data-dir={profile}"]
        options += ["--disable-lcd-text", "--default-background-color=00000000", "--hide-scrollbars"]
        options += [f"--window-size={size[0]},{size[1]}", "--force-device-scale-factor=0.75", f"--screenshot={path}"]
        subprocess.run(["chromium", *options, page.as_uri()], check=True, capture_output=True)


def take_pictures(folder: Path) -> None:
    """The store is new, so that the run can be seen while it is going. The demo then finds its answers there."""
    store = ["--store", str(folder / "store.db")]
    with biastui([str(STUDY), *store], 100, 28) as terminal:
        terminal.wait_for(rf"(?s){_SECOND_HALF}.*─ [1-9][\d,]* so far")
        terminal.picture("live")
        terminal.wait_for(_DONE)
        time.sleep(_SETTLING)
        terminal.picture("models")
        terminal.press("Enter")
        terminal.picture("model")
        terminal.press("Enter")
        terminal.picture("inspector")
    subprocess.run([*_BIASTUI, "--run", "1", *store, "--export", str(folder / "report.html")], check=True)
    photograph(folder / "report.html", (1000, 960), IMAGES / "report.png")
    with biastui(["--demo", *store], 100, 26) as terminal:
        terminal.wait_for(_DONE)
        time.sleep(_SETTLING)
        terminal.picture("demo-models")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        take_pictures(Path(scratch))
