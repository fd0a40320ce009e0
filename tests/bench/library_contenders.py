"""Times the Python package and its peers in turns, and prints the samples as JSON, in milliseconds.

It runs in a virtual environment of its own, which holds the peers and pandas: library_contenders.py ROUNDS.
"""

import json
import os
import statistics
import subprocess
import sys
import threading
import time
import warnings
from functools import partial
from importlib.metadata import version

from pydantic_monty import Monty

from agent_smith import Pool, Sandbox

BARE = ("/usr/bin/python3", "-I", "-S", "-c", "pass")
IMPORT_PANDAS = (sys.executable, "-c", "import pandas")
SUM = "1 + 2"
PANDAS_SUM = "import pandas\npandas.DataFrame({'a': [1, 2]})['a'].sum()"
CALLS = 500
HOST_CALLS = f"total = 0\nfor number in range({CALLS}):\n    total = add(total, 1)\ntotal"
POOL_SIZE = 8
DATA = os.urandom(10_000_000)


def timed(work, expected):
    start = time.perf_counter()
    result = work()
    taken = time.perf_counter() - start
    if result != expected:
        raise SystemExit(f"{work} gave {result!r:.200}")
    return taken * 1000


def median_of(count, work, expected):
    return statistics.median(timed(work, expected) for _ in range(count))


def in_turn(contenders):
    samples = {name: [] for name in contenders}
    for _ in range(int(sys.argv[1])):
        for name, measure in contenders.items():
            samples[name].append(measure())
    return samples


def value_of(box, *arguments, **keywords):
    result = box.run(*arguments, **keywords)
    return result.error or result.value


def starts(command, count):
    def start():
        return os.waitpid(os.posix_spawn(command[0], command, {}), 0)[1]

    return statistics.mean(timed(start, 0) for _ in range(count))


def first_result(take, run, settle):
    """Each is timed on a quiet machine, and closing it is left out."""
    samples = []
    for _ in range(30):
        settle()
        time.sleep(0.03)
        start = time.perf_counter()
        with take() as box:
            taking = (time.perf_counter() - start) * 1000
            samples.append(taking + timed(partial(run, box), 3))
    return statistics.median(samples)


def sustained(pool, code, count):
    """From a full pool to a full pool, so that every sandbox is started within the time."""

    def one_after_another():
        total = 0
        for _ in range(count):
            with pool.sandbox() as box:
                total += value_of(box, code)
        pool.wait_until_full()
        return total

    pool.wait_until_full()
    return timed(one_after_another, 3 * count) / count


def live(monty):
    functions = {"add": lambda a, b: a + b}
    with Sandbox(rollback=False, functions=functions) as box, Sandbox() as undoable, monty.checkout() as session:
        theirs = partial(median_of, 2000, lambda: session.feed_run(SUM), 3)
        yield "walls", box.walls
        yield "sum", in_turn({"smith": partial(median_of, 2000, lambda: value_of(box, SUM), 3), "Monty": theirs})
        ours = partial(median_of, 200, lambda: value_of(undoable, SUM), 3)
        yield "rollback", in_turn({"smith": ours, "Monty": theirs})

        def calls_in_monty():
            with monty.checkout() as fresh:  # It limits the host calls of one session.
                return timed(lambda: fresh.feed_run(HOST_CALLS, external_lookup=functions), CALLS) / CALLS

        ours = partial(value_of, box, HOST_CALLS)
        yield "call", in_turn({"smith": lambda: timed(ours, CALLS) / CALLS, "Monty": calls_in_monty})


def pooled(monty):
    with Pool(POOL_SIZE, rollback=False) as pool:
        ours = partial(first_result, pool.sandbox, lambda box: value_of(box, SUM), pool.wait_until_full)
        theirs = partial(first_result, monty.checkout, lambda session: session.feed_run(SUM), lambda: None)
        yield "warm", in_turn({"smith": ours, "Monty": theirs})
        ours = partial(sustained, pool, SUM, 200)
        yield "sustained", in_turn({"smith": ours, "bare Python": partial(starts, BARE, 100)})
    with Pool(POOL_SIZE, rollback=False, preload=["pandas"]) as pool:
        theirs = {'`python -c "import pandas"`': partial(starts, IMPORT_PANDAS, 2)}
        ours = partial(first_result, pool.sandbox, lambda box: value_of(box, PANDAS_SUM), pool.wait_until_full)
        yield "pandas", in_turn({"smith": ours, **theirs})
        yield "pandas sustained", in_turn({"smith": partial(sustained, pool, PANDAS_SUM, 50), **theirs})


def bulk():
    with Sandbox(rollback=False) as box, subprocess.Popen(["cat"], stdin=-1, stdout=-1) as cat:

        def through_pipes():
            writer = threading.Thread(target=lambda: (cat.stdin.write(DATA), cat.stdin.flush()))
            writer.start()
            back = cat.stdout.read(len(DATA))
            writer.join()
            return back

        ours = partial(median_of, 9, lambda: value_of(box, "data", {"data": DATA}), DATA)
        yield "bytes", in_turn({"smith": ours, "pipes through `cat`": partial(median_of, 9, through_pipes, DATA)})


if __name__ == "__main__":
    warnings.simplefilter("error", RuntimeWarning)  # A wall is missing.
    with Monty() as workers:
        versions = [f"{name} {version(name)}" for name in ("pydantic-monty", "pandas")]
        print(json.dumps(dict([("versions", versions), *live(workers), *pooled(workers), *bulk()])))
