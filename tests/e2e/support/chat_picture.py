"""Saves the screen of the real program, in a conversation with a scripted model: chat_picture.py PICTURE."""

import sys
import tempfile
from pathlib import Path

import matplotlib
from PIL import Image, ImageDraw, ImageFont

from support.chats import runs
from support.model_server import ModelServer
from support.repos import commit_all, put
from support.smith import ROOT, Smith
from support.terminal import Terminal

PROJECT = {path.name: path.read_text() for path in (ROOT / "examples/durations").glob("*.py")}
OLD_BODY = PROJECT["durations.py"].partition("def seconds(text):\n")[2]
NEW_BODY = '    parts = re.findall(r"(\\d+)([smh])", text)\n    return sum(int(n) * UNITS[unit] for n, unit in parts)\n'
SCRIPT = [
    runs('print(search_code("re.match"))'),
    "`re.match` stops after the **first** number and unit, so the `30m` is never read.",
    runs(f"edit_file('durations.py', {OLD_BODY!r}, {NEW_BODY!r})"),
    "`seconds` now adds up every part of the text.",
]
MESSAGES = ['Why does seconds("1h30m") give 3600?', "Fix it"]

BACKGROUND = (24, 26, 31)
COLOURS = {
    "default": (222, 225, 230),
    "red": (240, 113, 120),
    "green": (140, 205, 130),
    "brown": (229, 192, 123),
    "magenta": (198, 146, 233),
    "cyan": (102, 197, 214),
}
FONT_PIXELS, ROW_PIXELS, MARGIN = 25, 33, 32


def converse(folder):
    """The rows of the screen at the end."""
    project = commit_all(put(folder / "durations", PROJECT))
    with ModelServer(SCRIPT) as server:
        flags = (*server.flags, "--check", "python3 -m unittest", "--context-window", 128_000)
        with Terminal(Smith(folder), *flags, cwd=project, columns=88) as terminal:
            for message in MESSAGES:
                terminal.say(message)
            assert terminal.status.endswith("check passed"), terminal.text
            return terminal.screen.cells[: len(terminal.lines)]


def draw(rows, picture):
    fonts = Path(matplotlib.get_data_path(), "fonts", "ttf")
    regular, bold = (ImageFont.truetype(fonts / f"DejaVuSansMono{kind}.ttf", FONT_PIXELS) for kind in ("", "-Bold"))
    width = round(regular.getlength("m"))
    image = Image.new("RGB", (2 * MARGIN + width * len(rows[0]), 2 * MARGIN + ROW_PIXELS * len(rows)), BACKGROUND)
    canvas = ImageDraw.Draw(image)
    for y, row in enumerate(rows):
        for x, cell in enumerate(row):
            colour = COLOURS[cell.fg]
            if cell.blink:  # The emulator keeps faint text as blinking.
                colour = tuple(round(0.55 * ink + 0.45 * paper) for ink, paper in zip(colour, BACKGROUND, strict=True))
            canvas.text(
                (MARGIN + x * width, MARGIN + y * ROW_PIXELS), cell.data, colour, bold if cell.bold else regular
            )
    image.quantize(128).save(picture, optimize=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        draw(converse(Path(home)), sys.argv[1])
