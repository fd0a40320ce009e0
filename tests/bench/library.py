"""The Python package against pydantic-monty, a bare Python and a pipe."""

import json
from pathlib import Path

from measure import PEERS, Line, compare, number, ratio_of, run
from support.smith import BUILD

# For each figure of library_contenders.py: its line, and the most that its ratio may be.
LINES = {
    "sum": ("`1 + 2` in a live sandbox, no rollback", 3),
    "rollback": ("The same with rollback, back to back", None),
    "call": ("A host function's round trip", 1),
    "warm": ("A sandbox from a warm pool, to its first result", 10),
    "sustained": ("The same, sustained", 0.6),
    "pandas": ("A sandbox with pandas from a warm pool, to its first result", 1 / 20),
    "pandas sustained": ("The same, sustained", None),
    "bytes": ("10 MB of bytes in and out", 5),
}


def library(bench):
    """The Python package: a step, a host function, a pool, pandas and 10 MB"""
    command = (PEERS / "library/bin/python", Path(__file__).with_name("library_contenders.py"), str(bench.rounds))
    figures = json.loads(run(command, bench.smith.env | {"PYTHONPATH": str(BUILD / "python")})[1])
    yield Line("The Python package", f"Walls: {', '.join(figures['walls'])}", ", ".join(figures["versions"]))
    for name, (work, target) in LINES.items():
        line = compare(work, figures[name], "ms")
        if target is not None:
            line.ratio += f" (target: {number(target)})"
            if ratio_of(figures[name]) > target:
                bench.missed_targets.append(f"{work}: the ratio is {line.ratio}")
        yield line
