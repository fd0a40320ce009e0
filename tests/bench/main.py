"""Prints the table of docs/performance.md. Each figure is a median, with the least and the most of its rounds."""

import argparse
import json
import os
import platform
import re
import tempfile
from pathlib import Path

from agents import memory, repair, step, task
from conversation import prompt, undo
from interpreters import cpu, fresh, grade
from library import library
from measure import HEAD, PEERS, PYTHON, Bench, run
from scale import scale
from tools import mcp, search
from workspace import huge, workspace

ROWS = {
    row.__name__: row
    for row in (
        task,
        repair,
        step,
        memory,
        fresh,
        cpu,
        grade,
        mcp,
        search,
        scale,
        workspace,
        huge,
        prompt,
        undo,
        library,
    )
}


def machine():
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return (
        f"{len(os.sched_getaffinity(0))} cores of {model[1] if model else platform.machine()}, "
        f"Linux {platform.release()}, load {os.getloadavg()[0]:.1f} at the start."
    )


def conditions(bench):
    """The machine, the peers, and the walls that a run really has."""

    def version(*command):
        return run((*command, "--version"), bench.smith.env)[1].splitlines()[0]

    packages = [next(PEERS.glob(f"venv/lib/*/*/{name}-*.dist-info")).stem for name in ("smolagents", "mini_swe_agent")]
    doctor = json.loads(run((bench.smith.program, "doctor", "--json"), bench.smith.env)[1])
    return (
        f"{machine()} {', '.join([version(PYTHON), *packages, version('rg'), version('bwrap')])}.\n"
        f"Walls: {', '.join(wall['name'] for wall in doctor['walls'] if wall['available'])}."
    )


def main():
    rows = "\n".join(f"  {name:10}{row.__doc__}" for name, row in ROWS.items())
    parser = argparse.ArgumentParser("scripts/bench", description=__doc__, epilog=f"rows:\n{rows}")
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    parser.add_argument("rows", nargs="*", metavar="ROW", help="by default, all")
    parser.add_argument("--rounds", type=int, default=5, help="turns of each contender; slow rows take fewer")
    arguments = parser.parse_args()
    if unknown := set(arguments.rows) - set(ROWS):
        parser.error(f"no row is named {min(unknown)}: choose from {', '.join(ROWS)}")
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")

    with tempfile.TemporaryDirectory(prefix="smith-bench-") as folder:
        # These rows have no peers, or name their own.
        needs_no_peers = arguments.rows and set(arguments.rows) <= {"library", "prompt", "undo", "workspace", "huge"}
        heading = machine() if needs_no_peers else conditions(Bench(Path(folder), 1))
        print(f"{heading}\n\n{HEAD}", flush=True)
    missed_targets = []
    for name in arguments.rows or ROWS:
        with tempfile.TemporaryDirectory(prefix="smith-bench-") as folder:
            for line in ROWS[name](Bench(Path(folder), arguments.rounds, missed_targets)):
                print(line, flush=True)
    if missed_targets:
        raise SystemExit(f"bench: {'; '.join(missed_targets)}")


if __name__ == "__main__":
    main()
