"""Taking figures, and showing them."""

import os
import statistics
import subprocess
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from support.hosts import descendants
from support.smith import ROOT, Smith

PEERS = ROOT / "build" / "peers"
PYTHON = "/usr/bin/python3"


@dataclass
class Bench:
    """What every row is given. `folder` is empty, and is the home of all that runs."""

    folder: Path
    rounds: int
    missed_targets: list[str] = field(default_factory=list)

    @property
    def smith(self):
        return Smith(self.folder)

    def in_turn(self, contenders, most=None):
        """Gives the samples of each name's function. Turns alternate, so that a drift of the machine hits all alike."""
        samples = {name: [] for name in contenders}
        for _ in range(min(self.rounds, most or self.rounds)):
            for name, measure in contenders.items():
                samples[name].append(measure())
        return samples


@dataclass
class Line:
    """One line of the table."""

    work: str
    ours: str
    peers: str = ""
    ratio: str = ""

    def __str__(self):
        return f"| {' | '.join((self.work, self.ours, self.peers, self.ratio))} |"


HEAD = "| Work | Ours | Peers | Ours / first peer |\n|---|---|---|---|"


def number(value):
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def figure(samples, unit):
    """The median, and the least and the most."""
    spread = f" ({number(min(samples))} to {number(max(samples))})" if len(samples) > 1 else ""
    return f"{number(statistics.median(samples))} {unit}{spread}"


def ratio_of(samples):
    """Our median over the first peer's. `samples` has ours first."""
    ours, peer, *_ = samples.values()
    return statistics.median(ours) / statistics.median(peer)


def compare(work, samples, unit):
    (_, ours), *peers = samples.items()
    ratio = ratio_of(samples)
    shown = "; ".join(f"{name} {figure(theirs, unit)}" for name, theirs in peers)
    return Line(work, figure(ours, unit), shown, f"1/{number(1 / ratio)}" if ratio <= 0.5 else f"{ratio:.2f}")


def expect(condition, *evidence):
    """A contender that did not do the work has no figure."""
    if not condition:
        raise SystemExit(
            "\n".join(["bench: a contender did not do its work:", *(str(each)[-2000:] for each in evidence)])
        )


def run(command, env, **options):
    """Gives the milliseconds that a whole process took, and its output."""
    start = time.perf_counter()
    done = subprocess.run(command, env=env, cwd=env["HOME"], capture_output=True, text=True, check=False, **options)
    taken = (time.perf_counter() - start) * 1000
    expect(done.returncode == 0, command, done.stdout, done.stderr)
    # Our warnings go there. These would make the figure one of a weaker sandbox, or of a lighter load.
    expect(not any(sign in done.stderr for sign in ("the sandbox lacks", "landlock tier", "ulimit")), done.stderr)
    return taken, done.stdout


def kilobytes(path, label):
    return next((int(line.split()[1]) for line in Path(path).read_text().splitlines() if line.startswith(label)), 0)


def megabytes_of_children():
    """Proportional set sizes: a page that several processes share is counted once."""
    total = 0
    for pid in descendants(os.getpid()):
        with suppress(OSError):
            try:
                total += kilobytes(f"/proc/{pid}/smaps_rollup", "Pss:")
            except PermissionError:  # Only root may look into a jail's init. This counts it for more than its share.
                total += kilobytes(f"/proc/{pid}/status", "VmRSS:")
    return total / 1024


@contextmanager
def sampling(measure, interval):
    """Gives a list, which grows by a sample every `interval` seconds."""
    samples, done = [], threading.Event()

    def sample():
        while not done.wait(interval):
            with suppress(OSError):
                samples.append(measure())

    thread = threading.Thread(target=sample)
    thread.start()
    try:
        yield samples
    finally:
        done.set()
        thread.join()
