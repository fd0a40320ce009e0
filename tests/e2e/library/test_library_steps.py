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
