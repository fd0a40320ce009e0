"""The help, the manual page and completion, which all come from one definition of the commands."""

import os
import pty
import re
import select
import subprocess

import pytest
from support.smith import ROOT


def helps(smith, *command):
    """The help of this command and of each below it."""
    ran = smith(*command, "--help")
    assert (ran.returncode, ran.stderr) == (0, "")
    found = {command: ran.stdout}
    for name in re.findall(r"^  (\w+)", ran.stdout.partition("\nCommands:\n")[2].partition("\n\n")[0], re.MULTILINE):
        found |= helps(smith, *command, name)
    return found


def flags_in(text):
    """Those that begin an entry of a help."""
    labels = re.findall(r"^ +(-[-\w]+(?:, -[-\w]+)*)(?: |$)", text, re.MULTILINE)
    return {name for label in labels for name in label.split(", ")}


@pytest.fixture
def page(smith):
    shown = subprocess.run(
        ["groff", "-man", "-Tutf8", "-ww", "-P-cbou", "-rLL=300n"],
        input=smith("__manual").stdout,
        capture_output=True,
        encoding="utf-8",
        check=True,
    )
    assert shown.stderr == ""
    return shown.stdout


def test_the_version_and_the_ways_to_ask_for_help(smith):
    assert re.fullmatch(r"smith \d+\.\d+\.\d+\n", smith("--version").stdout)
    assert smith("help").stdout == smith("-h").stdout == smith("--help").stdout
    assert "Usage: smith cache pull [NAME...] [OPTIONS]" in smith("help", "cache", "pull").stdout
    assert "text, html, md, json, csv or atif" in smith("report", "-h").stdout


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ((), "name a command"),
        (("cache",), "prune"),
        (("fix the parser",), "First comes a command: chat, run, "),
        (("cache", "list", "--jsno"), "not understood: --jsno\nDid you mean --json? See `smith cache list --help`"),
        (("cache", "list", "--other"), "not understood: --other\nSee `smith cache list --help`"),
        (("run", "x", "--chek=y"), "Did you mean --check?"),
        (("rnu",), "Did you mean run?"),
        (("run", "fix", "it"), "needs quotes"),
        (("run", "--model"), "--model needs a value"),
        (("run", "--seed", "1", "--seed", "2"), "--seed may be given only once"),
        (("apply", "--", "--force"), "there is no run at --force"),
        (("eval", "mbpp"), "--out is required"),
        (("eval", "mbpp", "--out", ""), "--out: expected a value, found ''"),
        (("eval", "mbpp", "--out", "out", "--data", "absent.json", "--shard", ""), "--shard: expected a value"),
        (("grade", "mbpp", "--out", "out", "--data", "absent.json", "--predictions", "gold", "--ids", ""), "no task"),
        (("mcp", "--no-repo", "--http", ""), "--http: expected a value"),
        (("sandbox", "script.py"), "smith sandbox < script.py"),
        (("apply",), "RUN is required\nUsage: smith apply RUN [OPTIONS]"),
        (("completion", "csh"), "expected bash, zsh or fish, found 'csh'"),
    ],
)
def test_a_wrong_command_line_is_explained(smith, words, said):
    ran = smith(*words)
    assert (ran.returncode, ran.stdout) == (2, "")
    assert said in ran.stderr


def test_the_page_and_completion_have_each_command_and_flag(smith, page):
    found = helps(smith)
    assert {("run",), ("cache", "prune")} <= found.keys()
    assert {"--task-file", "--model-name"} <= flags_in(found["run",])
    for command, text in found.items():
        if not command:
            continue
        assert re.search(r"Usage: (.*)", text)[1] in page
        assert flags_in(text) <= flags_in(page)
        offered = {line.split("\t")[0] for line in smith("__complete", *command, "-").stdout.splitlines()[1:]}
        assert offered == flags_in(text) | {"--help"}


def test_each_help_starts_with_examples_that_use_real_flags(smith):
    found = helps(smith)
    for command, text in found.items():
        heading, *lines = text.split("\n\n")[1].replace("\\\n", "").splitlines()
        assert heading == "Examples:"
        examples = [line.strip() for line in lines if not line.strip().startswith("#")]
        assert any(" ".join(("smith", *command)) in example for example in examples)
        for example in examples:
            words = example.partition("smith")[2].split()
            named = max((name for name in found if name == tuple(words[: len(name)])), key=len)
            assert {word for word in words if word.startswith("--")} <= flags_in(found[named]), example


def test_the_page_has_each_variable_of_ours(page):
    sources = "".join(path.read_text() for path in (ROOT / "src").rglob("*.cpp"))
    variables = set(re.findall(r'"(SMITH_[A-Z_]+)"', sources))
    assert "SMITH_HOME" in variables
    assert variables <= set(re.findall(r"SMITH_[A-Z_]+", page))


# What is typed before Tab, and the last word after it.
TABS = {
    "smith do": "doctor",
    "smith cache pr": "prune",
    "smith help repo": "report",
    "smith run --task-f": "--task-file",
    "smith run --task-file ta": "task one.json",
    "smith run --task-file task\\ o": "task one.json",
    "smith run --task-file=ta": "--task-file=task one.json",
    "smith run --task-file inner/de": "inner/deep.json",
    "smith run --repo inn": "inner",
    "smith run --repo ta": "ta",
    "smith run --max-steps ta": "ta",
    "smith run 'a goal' --base-url http://a:1/v1 --container p": "podman",
    "smith run --container=d": "--container=docker",
    "smith eval --out mbpp sw": "swebench",
    "smith eval --out=x --model a/b:c sw": "swebench",
    "smith grade mbpp --predictions go": "gold",
    "smith report a b --format at": "atif",
    "smith resume 2026": "20260101-kept",
    "smith sandbox < ta": "sandbox",  # With no such file, nothing would be shown.
}

SHELLS = {
    "bash": (("bash", "--norc", "-i"), "source <(smith completion bash)"),
    "zsh": (("zsh", "-f", "-i"), "bindkey -e; autoload compinit; compinit -uD; source <(smith completion zsh)"),
    "zsh by fpath": (
        ("zsh", "-f", "-i"),
        "bindkey -e; smith completion zsh >_smith; fpath=($PWD $fpath); autoload compinit; compinit -uD",
    ),
    "fish": (("fish", "--no-config", "-i"), "set fish_autosuggestion_enabled 0; smith completion fish | source"),
}


def type_lines(smith, shell, lines):
    """Types each line at a real terminal, and waits for its end."""
    terminal, theirs = pty.openpty()
    env = smith.env | {"PATH": f"{smith.program.parent}:/usr/bin:/bin", "TERM": "vt100"}
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    with subprocess.Popen(["setsid", "--ctty", *shell], env=env, cwd=smith.folder, **streams) as process:
        try:
            for index, line in enumerate(lines):
                os.write(terminal, f"{line}; echo line-'{index}'-ended\n".encode())
                shown = b""
                while f"line-{index}-ended".encode() not in shown:
                    assert select.select([terminal], [], [], 60)[0], shown
                    shown += os.read(terminal, 1 << 16)
        finally:
            process.kill()
            os.close(terminal)
            os.close(theirs)


@pytest.mark.long
@pytest.mark.parametrize("shell", SHELLS)
def test_tab_in_a_real_shell(smith, tmp_path, shell):
    for name in ("task one.json", "inner/deep.json", "smith/state/runs/20260101-kept/journal.jsonl"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "last").write_text('for word; do :; done; echo "${word%/}" >>words\n')
    command, load = SHELLS[shell]
    # Ctrl-A and Ctrl-E go to the line's ends, so that it is shown and not run.
    type_lines(smith, command, [load, *(f"{typed}\t\x01sh last \x05" for typed in TABS)])
    assert dict(zip(TABS, (tmp_path / "words").read_text().splitlines(), strict=True)) == TABS
