"""An evaluation that is killed again and again ends as one that was left alone."""

import random
import time

import pytest
from support.evaluations import command, mixed, runs_of, summary_of, verdicts, write_tasks
from support.model_server import ModelServer

TASKS, KILLS = 8, 50
# Each request in flight at a kill is charged its reservation.
FLAGS = ("--jobs", 3, "--max-steps", 3, "--max-input-tokens", 1_000_000, "--max-output-tokens", 1_000_000)


def progress_of(folder):
    """Lines in the journals, and results."""
    journals = sum(path.read_bytes().count(b"\n") for path in folder.glob("tasks/*/try-*/journal.jsonl"))
    return journals + len(list(folder.glob("tasks/*/result.json")))


def replies_in(folder):
    return [[(reply["step"], reply["text"]) for reply in run.of_type("reply_received")] for run in runs_of(folder)]


@pytest.mark.long
def test_fifty_kills_lose_no_task_and_count_none_twice(smith):
    write_tasks(smith.folder, TASKS)
    calm = smith.folder / "calm"
    with ModelServer(mixed) as server:
        assert smith(*command(server, *FLAGS, out=calm)).returncode == 0

    chance, kills, rounds = random.Random(1), 0, 0
    while kills < KILLS:
        rounds += 1
        folder = smith.folder / f"killed-{rounds}"
        with ModelServer(mixed) as server:
            while True:
                # A moment is so many more events and a little longer, so that it falls alike on any machine.
                moment = progress_of(folder) + chance.randrange(20)
                with smith.start(*command(server, *FLAGS, out=folder)) as run:
                    if kills < KILLS:
                        while run.poll() is None and progress_of(folder) < moment:
                            time.sleep(0.003)
                        time.sleep(chance.uniform(0, 0.01))
                        run.kill()
                    errors = run.communicate(timeout=120)[1]
                if run.returncode != -9:
                    break
                kills += 1
        assert run.returncode == 0, errors
        assert verdicts(folder) == verdicts(calm)
        assert replies_in(folder) == replies_in(calm)
        summary, runs = summary_of(folder), runs_of(folder)
        assert (
            summary["total_requests"] == sum(len(run.of_type("request_sent")) for run in runs) >= len(server.requests)
        )
        for name in ("total_input_tokens", "total_output_tokens"):
            assert summary[name] == sum(run.report[name] for run in runs)
        assert summary["total_output_tokens"] >= server.output_tokens
