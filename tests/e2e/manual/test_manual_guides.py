"""Runs the commands in each guide's `console` blocks, in order, and compares what they print with what is shown.

A line "..." stands for any lines. Times and counts of tokens may differ. Lines after "›" are typed at a terminal.
"""  # noqa: RUF002

import os
import re
import shutil
import subprocess

import pytest
from support.manual import PAGES, blocks_of, scripted_model
from support.smith import ROOT
from support.terminal import PROMPT, Terminal

GUIDES = [page for page in PAGES if blocks_of(page, "console")]
ACPX = ROOT / "build/acpx/node_modules/.bin"


def steady(text):
    text = re.sub(r"\d[\d,.]* (?:ms|s)\b", "TIME", text)
    text = re.sub(r"\d[\d,]* (in|out|input|output)\b", r"N \1", text)
    return "".join(line.rstrip() + "\n" for line in text.splitlines())


def matches(shown, printed):
    lines = steady(shown).splitlines()
    pattern = "".join(r"(?:.*\n)*?" if line == "..." else re.escape(line) + "\n" for line in lines)
    return re.fullmatch(pattern, steady(printed)) is not None


class Reader:
    """Starts at the top of a clone, and stays wherever a command goes."""

    def __init__(self, smith, variables):
        self.smith = smith
        self.folder = shutil.copytree(ROOT / "examples", smith.folder / "clone/examples").parent
        del smith.env["SMITH_HOME"]
        path = f"{smith.program.parent}:{ACPX}:{ROOT / 'build/node/bin'}:{smith.env['PATH']}"
        smith.env |= variables | {"PATH": path, "LANG": "C.UTF-8"}

    def run(self, command):
        place = self.smith.folder / "place"
        ran = subprocess.run(
            ["bash", "-c", f"{command} && pwd >{place}"],
            cwd=self.folder,
            env=self.smith.env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            timeout=300,
        )
        assert ran.returncode == 0, ran.stdout
        self.folder = place.read_text().strip()
        return ran.stdout

    def converse(self, command, messages):
        with Terminal(self.smith, "-c", command, program="bash", cwd=self.folder, columns=100) as terminal:
            for message in messages[:-1]:
                terminal.say(message)
            terminal.send(messages[-1])
            assert terminal.wait_for_exit() == 0, terminal.text
            return terminal.text


@pytest.mark.parametrize("page", GUIDES, ids=lambda page: page.stem)
def test_the_commands_print_what_the_guide_shows(smith, page):
    transcript = "".join(blocks_of(page, "console"))
    if "$ acpx" in transcript and not ACPX.exists():
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("scripts/test installs acpx")
    with scripted_model() as variables:
        reader = Reader(smith, variables)
        for part in re.split(r"^\$ ", transcript, flags=re.M)[1:]:
            command, _, shown = part.partition("\n")
            messages = re.findall(rf"^{PROMPT} (.*)", shown, re.M)
            printed = reader.converse(command, messages) if messages else reader.run(command)
            printed = printed.replace(str(smith.folder), "/home/you")
            assert matches(shown, printed), f"{page.name}: `{command}` now prints:\n{printed}"


def test_only_times_and_token_counts_may_differ():
    shown = "Solved\n...\n  2 steps, 1,643 input and 77 output tokens, 1.3 s\n"
    assert matches(shown, "Solved\na\nb\n  2 steps, 900 input and 7 output tokens, 80 ms\n")
    assert not matches(shown, "Solved\n  3 steps, 1,643 input and 77 output tokens, 1.3 s\n")
    assert not matches(shown, "A warning\n" + shown)
