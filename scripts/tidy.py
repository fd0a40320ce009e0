"""Runs clang-tidy on all C++ of a build folder: tidy.py FOLDER [GROUP...]

Most of clang-tidy's time goes on the same library headers in every unit, so the units are joined into a few.
"""

import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ENTRY_POINTS = ("main", "LLVMFuzzerTestOneInput")


def group_of(unit: str) -> str:
    target = Path(unit).parents[1].name
    if target.endswith("_test.dir"):
        return "tests"
    # It includes the kernel's own terminal header, which clashes with the C library's.
    if target.endswith("_box.dir"):
        return "programs"
    return "modules" if target.startswith("smith_") else "programs"


def flags_of(commands: list[str]) -> list[str]:
    found: dict[str, None] = {}
    for command in commands:
        words = shlex.split(command.replace("-isystem ", "-isystem"))
        found |= dict.fromkeys(word for word in words if word.startswith(("-D", "-I", "-isystem", "-std=")))
    return [*found, "-Wno-deprecated-declarations"]


def tidy(source: Path, commands: dict[str, str]) -> int:
    lines = []
    for number, unit in enumerate(commands):
        lines += [f"#undef {name}\n#define {name} {name}_{number}" for name in ENTRY_POINTS]
        lines.append(f'#include "{unit}"')
    source.write_text("\n".join(lines) + "\n")
    options = ["--quiet", "--config-file=.clang-tidy", "--extra-arg=-fno-caret-diagnostics"]
    return subprocess.call(["clang-tidy-19", *options, source, "--", *flags_of(list(commands.values()))])


def main(folder: Path, wanted: list[str]) -> int:
    groups: dict[str, dict[str, str]] = {}
    for entry in json.loads((folder / "compile_commands.json").read_text()):
        groups.setdefault(group_of(entry["file"]), {})[entry["file"]] = entry["command"]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return any(list(pool.map(lambda name: tidy(folder / f"tidy_{name}.cpp", groups[name]), wanted or groups)))


sys.exit(main(Path(sys.argv[1]), sys.argv[2:]))
