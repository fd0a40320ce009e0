"""Many sandboxes at once, and many in a row: library_scale.py COUNT. See scripts/test-library-scale."""

import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from support.hosts import descendants

from agent_smith import Pool, Sandbox

AT_ONCE = 200
THREADS = 16
MOST_GROWTH_KILOBYTES = 2048


def at_once(make, name):
    def opened(number):
        box = make()
        box.write_file("mine", str(number))
        assert box.run("mine = double(number)", {"number": number}, functions={"double": lambda n: 2 * n}).error is None
        return box

    def used(box):
        with box:
            return box.run("mine, open('mine').read()").value

    start = time.perf_counter()
    with ThreadPoolExecutor(THREADS) as threads:
        boxes = list(threads.map(opened, range(AT_ONCE)))
        descriptors = len(os.listdir("/proc/self/fd"))
        assert list(threads.map(used, boxes)) == [(2 * number, str(number)) for number in range(AT_ONCE)]
    print(f"{AT_ONCE} at once, {name}: {time.perf_counter() - start:.1f} s, {descriptors} descriptors", flush=True)


def holdings(pool):
    """The kilobytes and descriptors of this process and of the fork server, and the number of our processes."""
    pool.wait_until_full()
    time.sleep(1)  # The last jails are being cleaned up.
    tasks = Path("/proc/self/task").iterdir()
    [server] = [pid for task in tasks for pid in (task / "children").read_text().split()]
    found = {"processes": len(descendants(os.getpid()))}
    for name, pid in (("host", "self"), ("fork server", server)):
        status = Path(f"/proc/{pid}/status").read_text()
        found[f"{name} kB"] = int(status.partition("RssAnon:")[2].split()[0])
        found[f"{name} descriptors"] = len(os.listdir(f"/proc/{pid}/fd"))
    return found


def in_a_row(count):
    with Pool(8, rollback=False) as pool:
        first = None
        for tenth in range(1, 11):
            for number in range(count // 10):
                with pool.sandbox() as box:
                    result = box.run(
                        "print(number)\nused = 'used' in dir()\nused or open('new', 'x').name", {"number": number}
                    )
                    assert (result.value, result.stdout) == ("new", f"{number}\n"), result
            now = holdings(pool)
            first = first or now
            print(f"after {tenth * (count // 10)}: {now}", flush=True)
            for name, amount in now.items():
                assert amount - first[name] <= (MOST_GROWTH_KILOBYTES if name.endswith("kB") else 0), f"{name} grew"
    assert not descendants(os.getpid())


if __name__ == "__main__":
    in_a_row(int(sys.argv[1]))
    with Pool(THREADS) as shared:
        at_once(shared.sandbox, "from a pool")
    at_once(Sandbox, "each started by its thread")
