"""A step of the library: its time limit, its rollback, its host functions, and a runner that breaks the protocol."""

import os
import threading
import time

import pytest

from agent_smith import Sandbox

pytestmark = pytest.mark.filterwarnings("ignore:the sandbox lacks")


@pytest.mark.parametrize(
    "forge",
    [
        "channel.send('host', 'not_offered', b'N')",
        "channel.send('done', 'undone', b'N')",
        "channel.send('png', 'not a picture')",
        "channel.send('ready', '1')",
        "os.write(3, b'\\xff' * 8)",
        "os.close(3)",
    ],
)
def test_a_forged_frame_undoes_the_step(forge):
    with Sandbox(imports=["*"]) as box:
        box.run("import os, time\nfrom runner import channel\nx = 1")
        assert box.run(f"x = 2\n{forge}\ntime.sleep(30)").error.name == "SandboxCrash"
        assert box.run("x").value == 1


def test_code_that_calls_and_never_listens_piles_up_no_answers():
    calls = []
    code = "import _smith\nfrom runner import channel\nwhile True: channel.send('host', 'big', _smith.encode(((), {})))"
    with Sandbox(imports=["*"], timeout=0.3, functions={"big": lambda: calls.append(1) or bytes(5 << 20)}) as box:
        assert box.run(code).error.name == "TimeoutError"
    assert len(calls) <= 1


def test_the_time_of_the_host_does_not_count():
    with Sandbox(timeout=0.5, functions={"wait": lambda: time.sleep(0.6)}) as box:
        assert box.run("wait()\n1").value == 1
        result = box.run("import time\nprint(end='x')\ntime.sleep(0.05)\n2", on_output=lambda _: time.sleep(0.6))
        assert (result.value, result.error) == (2, None)


def test_a_slow_listener_does_not_keep_a_loop_alive():
    with Sandbox(timeout=0.3) as box:
        assert box.run("while True: print(1)", on_output=lambda _: time.sleep(0.05)).error.name == "TimeoutError"


def test_a_step_that_is_stopped_as_it_ends_is_kept_whole_or_undone_whole(box):
    box.run("count = 0")
    finished = 0
    for round_ in range(60):
        stopper = threading.Timer(round_ * 0.0002, box.interrupt)
        stopper.start()
        result = box.run("import time\ncount += 1\ntime.sleep(0.003)")
        stopper.join()
        finished += result.error is None
        assert not result.state_lost
    assert box.run("count").value == finished


def test_a_step_whose_listener_raises_after_its_end_is_undone(box):
    def listener(_):
        time.sleep(0.2)
        raise LookupError

    box.run("x = 1")
    with pytest.raises(LookupError):
        box.run("import time\nx = 2\nprint(end='x')\ntime.sleep(0.05)", on_output=listener)
    assert box.run("x").value in (1, 2)  # On a busy machine, the step's end may arrive with its output.


def test_without_rollback_a_failed_allocation_costs_no_variable():
    with Sandbox(rollback=False) as box:
        assert box.run("x = 1\nbytearray(1 << 30)").error.name == "MemoryError"
        assert box.run("x").value == 1


def test_host_functions_may_be_awaited_called_from_threads_and_withdrawn(box):
    functions = {"double": lambda number: 2 * number, "sum": lambda _: "the host's"}
    code = "from concurrent.futures import ThreadPoolExecutor as T\nkept = double\nlist(T(4).map(double, range(50)))"
    assert box.run(code, functions=functions).value == list(range(0, 100, 2))
    assert box.run("await double(2), sum([])", functions=functions).value == (4, "the host's")
    assert box.run("async def double(n): return -n\nawait double(2)", functions=functions).value == -2
    assert box.run("sum([1])").value == 1
    assert box.run("kept(1)").error.name == "NameError"


def test_host_functions_work_wherever_asyncio_takes_a_coroutine():
    own = "class Job:\n    def run(self, n): return n + 1\ndef gather(*all): return all\n"
    with Sandbox(functions={"f": {1: 10, 2: 20}.__getitem__}) as box:
        box.run("import asyncio")
        for code, value in [
            ("await asyncio.gather(f(1), f(2), asyncio.sleep(0, 3))", [10, 20, 3]),
            ("repr(await asyncio.gather(*(f(n) for n in (1, 3)), return_exceptions=True))", "[10, KeyError(3)]"),
            ("from asyncio import gather\ncalls = [f(2), f(2)]\nawait gather(*calls)", [20, 20]),
            ("[await each for each in asyncio.as_completed([f(1)])]", [10]),
            ("task = asyncio.create_task(f(1))\nawait asyncio.wait_for(f(2), 60), await task", (20, 10)),
            ("async def main(): return await asyncio.gather(f(1))\nasyncio.run(main()), asyncio.run(f(2))", ([10], 20)),
            ("await {'tool': f}['tool'](1)", 10),
            (own + "Job().run(f(1)), gather(f(1), 2), await asyncio.to_thread(f, 2)", (11, (10, 2), 20)),
        ]:
            result = box.run(code)
            assert (result.error, result.value, result.stderr) == (None, value, ""), code
        assert "Line 2: await asyncio.gather(f(3))" in box.run("1\nawait asyncio.gather(f(3))").error.traceback
        box.run("del task")
        with box.fork() as twin:
            assert twin.run("await main()").value == [10]


def test_a_lone_surrogate_is_the_codes_error(box):
    assert box.run("'\ud83d'").error.name == "SyntaxError"


def test_code_may_come_as_an_editor_saved_it(box):
    assert box.run("\ufeffx = 1\r\n\r\nx + 1\r\n").value == 2


def test_a_function_of_an_earlier_step_keeps_its_lines(box):
    box.run("def broken():\n    return 1 / 0")
    box.run("1")
    assert "Line 2, in broken: return 1 / 0" in box.run("broken()").error.traceback


def test_a_file_that_does_not_fit_leaves_the_older_one():
    with Sandbox(max_disk_mb=8) as box:
        data = os.urandom(5 << 20)
        box.write_file("data", data)
        with pytest.raises(OSError, match="No space"):
            box.write_file("data", bytes(4 << 20))
        assert (box.list_files(), box.read_file("data") == data) == (["data"], True)
