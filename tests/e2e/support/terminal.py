"""Runs smith in a terminal emulator, and reads what is on its screen.

with ModelServer(["It adds."]) as server, Terminal(smith, "chat", *server.flags, cwd=repo, columns=40) as terminal:
    terminal.say("What does calc.py do?")
    assert "It adds." in terminal.text
"""

import os
import re
import signal
import termios
import time

import pexpect
import pyte

ENTER, TAB, ESC, BACKSPACE = "\r", "\t", "\x1b", "\x7f"
UP, DOWN, RIGHT, LEFT = (f"\x1b[{letter}" for letter in "ABCD")
PROMPT = "›"  # noqa: RUF001
WORKING = "Esc to stop"
BRACKETED_PASTE = 2004 << 5  # pyte shifts the numbers of private modes


def control(letter):
    return chr(ord(letter.upper()) ^ 0x40)


def squeezed(text):
    """Without white space, so that it does not matter where rows wrap."""
    return re.sub(r"\s+", "", text)


class Screen(pyte.Screen):
    """Adds scrollback, a count of bells, and faint text, which it keeps as blinking."""

    def __init__(self, columns, rows):
        self.scrollback = []
        self.bells = 0
        super().__init__(columns, rows)

    def index(self):
        if self.cursor.y == self.lines - 1:
            self.scrollback.append([self.buffer[0][x] for x in range(self.columns)])
        super().index()

    def bell(self, *_):
        self.bells += 1

    def select_graphic_rendition(self, *attributes, **_):
        super().select_graphic_rendition(*(5 if attribute == 2 else attribute for attribute in attributes))

    @property
    def cells(self):
        """The scrollback and the screen, as rows of pyte's characters."""
        return self.scrollback + [[self.buffer[y][x] for x in range(self.columns)] for y in range(self.lines)]


class Terminal:
    """`smith` is the fixture. `program` runs another in its place, such as a shell."""

    def __init__(self, smith, *args, columns=80, rows=24, cwd=None, env=None, program=None):
        self.screen = Screen(columns, rows)
        self.output = b""  # every byte that the program wrote
        self._stream = pyte.ByteStream(self.screen)
        # Like xterm, pyte cuts rows when it gets narrower. The variable tells smith so.
        usual = {"TERM": "xterm-256color", "LANG": "C.UTF-8", "XTERM_VERSION": "pyte"}
        self.process = pexpect.spawn(
            str(program or smith.program),
            [str(arg) for arg in args],
            cwd=cwd or smith.folder,
            env=smith.env | usual | (env or {}),
            dimensions=(rows, columns),
        )
        self.process.delaybeforesend = None
        self.process.ptyproc.delayafterclose = 0

    def __enter__(self):
        return self

    def __exit__(self, *_):
        try:
            if self.process.isalive():
                self.process.kill(signal.SIGHUP)
                self.wait_for_exit()
        finally:
            self.process.close(force=True)
        assert b"Sanitizer" not in self.output, self.output.decode(errors="replace")

    def read(self, seconds=0.02):
        """Takes in what comes within that time, up to the end of a frame. Gives False once the program has ended."""
        try:
            while True:
                data = self.process.read_nonblocking(65536, seconds)
                self.output += data
                self._stream.feed(data)
                if self.output.rfind(b"\x1b[?2026h") <= self.output.rfind(b"\x1b[?2026l"):
                    return True
                seconds = 5
        except pexpect.TIMEOUT:
            return True
        except pexpect.EOF:
            return False

    @property
    def lines(self):
        """The scrollback and the screen, down to the last row that has text."""
        return "\n".join("".join(cell.data for cell in row).rstrip() for row in self.screen.cells).rstrip().split("\n")

    @property
    def text(self):
        return "\n".join(self.lines)

    @property
    def status(self):
        return self.lines[-1].strip()

    @property
    def cursor_line(self):
        return self.screen.display[self.screen.cursor.y].rstrip()

    def count(self, text):
        """How often `text` is shown, wherever its rows wrap."""
        return squeezed(self.text).count(squeezed(text))

    def cell(self, text):
        """The first character of the last row's worth of `text`, for its `fg`, `bold` and `italics`."""
        for row in reversed(self.screen.cells):
            at = "".join(cell.data[:1] or " " for cell in row).find(text)
            if at >= 0:
                return row[at]
        raise AssertionError(f"{text!r} is not on the screen:\n{self.text}")

    def wait_until(self, condition, what="a condition", timeout=60):
        deadline = time.monotonic() + timeout
        while not condition():
            is_open = self.read()
            assert condition() or (is_open and time.monotonic() < deadline), f"waited for {what}:\n{self.text}"

    def wait_for(self, text, times=1, timeout=60):
        self.wait_until(lambda: self.count(text) >= times, repr(text), timeout)

    def wait_until_idle(self, timeout=60):
        """Until there is a prompt, and no work is going on: smith waits for a message, or for an answer."""
        self.wait_until(lambda: self.count(PROMPT) and not self.count(WORKING), "the end of the work", timeout)

    def press(self, *keys):
        data = "".join(keys).encode()
        for at in range(0, len(data), 1024):
            self.process.send(data[at : at + 1024])

    def paste(self, text):
        self.press("\x1b[200~", text, "\x1b[201~")

    def send(self, text):
        """Types a line and Enter, and waits until smith has taken it."""
        self.wait_for(PROMPT)
        self.press(text)
        self.wait_until(lambda: self.screen.cursor.x > 2 and self._ends_input(text), f"the echo of {text!r}")
        self.press(ENTER)
        self.wait_until(lambda: self.screen.cursor.x <= 2 or not self.process.isalive(), "an empty input")

    def _ends_input(self, text):
        rows = self.screen.display[: self.screen.cursor.y + 1]
        return squeezed("".join(rows)).endswith(squeezed(text)[-20:])

    def say(self, text, timeout=60):
        """Sends a message, a command or a question's key, and waits until smith needs the user again."""
        self.send(text)
        self.wait_until_idle(timeout)

    def resize(self, columns, rows=None):
        self.screen.resize(rows or self.screen.lines, columns)
        self.process.setwinsize(self.screen.lines, columns)

    def wait_for_exit(self, timeout=60):
        """The exit code, or minus the signal that killed it."""
        deadline = time.monotonic() + timeout
        while self.read():
            assert time.monotonic() < deadline, f"it did not end:\n{self.text}"
        self.process.wait()
        return -self.process.signalstatus if self.process.signalstatus else self.process.exitstatus

    @property
    def is_sane(self):
        """Whether a shell would find the terminal as it left it."""
        input_flags, _, _, local_flags, *_ = termios.tcgetattr(self.process.child_fd)
        wanted = termios.ECHO | termios.ICANON | termios.ISIG
        return (
            local_flags & wanted == wanted
            and bool(input_flags & termios.ICRNL)
            and not self.screen.cursor.hidden
            and BRACKETED_PASTE not in self.screen.mode
            and pyte.modes.DECAWM in self.screen.mode
            and self.screen.cursor.attrs == self.screen.default_char
        )

    @property
    def foreground_group(self):
        return os.tcgetpgrp(self.process.child_fd)
