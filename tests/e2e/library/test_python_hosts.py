"""The package in programs that have threads, get signals, fork or are killed."""

import os
import re
import signal
import threading
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support.hosts import children, descendants, eventually, expect_to_end

from agent_smith import Sandbox, SandboxError


def is_running(process):
    try:
        return Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def test_threads_take_turns_on_one_sandbox(box):
    box.run("count = 0")
    with ThreadPoolExecutor(8) as threads:
        counts = threads.map(lambda _: box.run("count += 1\ncount").value, range(80))
    assert sorted(counts) == list(range(1, 81))


def test_another_thread_runs_meanwhile_and_can_stop_the_code():
    def hang():
        begun = threading.Event()
        running = thread.submit(box.run, "x = 2\nprint(end='!')\nwhile True: pass", on_output=lambda _: begun.set())
        begun.wait()
        return running

    with ThreadPoolExecutor(1) as thread, Sandbox(timeout=600) as box:
        box.interrupt()
        assert box.run("x = 1").error is None
        running = hang()
        box.interrupt()
        assert running.result().error.name == "KeyboardInterrupt"
        assert box.run("x").value == 1
        running = hang()
        box.close()
        assert isinstance(running.exception(), SandboxError)


@pytest.mark.parametrize(
    "call",
    [
        "box.run('x = 2; print(end=\"!\"); sum(range(10**15))', on_output=begun)",
        "box.run('x = 2; block()')",
        "box.run('x = 2; wait()')",
        "threading.Timer(0.5, begun).start(); box.fork()",
    ],
)
def test_ctrl_c_stops_the_code_and_keeps_the_sandbox(start_host, call):
    host = start_host(
        script=f"""
        import asyncio, threading, time
        def begun(*_): print("begun")
        def block(): begun(); time.sleep(600)
        async def wait(): begun(); await asyncio.sleep(600)
        with Sandbox(timeout=600, functions={{"block": block, "wait": wait}}) as box:
            box.run("import time\\nclass Slow:\\n  def __reduce__(self): time.sleep(600)\\nx, slow = 1, Slow()")
            try:
                {call}
            except KeyboardInterrupt:
                print(box.run("x").value)
        """
    )
    assert host.stdout.readline() == "begun\n"
    host.send_signal(signal.SIGINT)
    assert host.communicate(timeout=60) == ("1\n", "")


def test_repeated_interruptions_at_any_moment_leave_the_sandbox_usable(start_host):
    host = start_host(
        script="""
        import random, signal
        def interrupt(*_):
            if armed: raise KeyboardInterrupt
        signal.signal(signal.SIGALRM, interrupt)
        box, chance, values = Sandbox(functions={"same": abs}), random.Random(1), set()
        box.run("x = 1")
        for _ in range(60):
            try:
                armed = True
                signal.setitimer(signal.ITIMER_REAL, chance.uniform(0.0001, 0.005), 0.0001)
                box.run("while True: print(same(2))", on_output=len)
            except KeyboardInterrupt:
                armed = False
            signal.setitimer(signal.ITIMER_REAL, 0)
            result = box.run("x")
            values.add((result.value, result.stdout))
        print(values)
        """
    )
    assert host.communicate(timeout=300) == ("{(1, '')}\n", "")


def test_a_host_may_exit_with_code_running_in_a_daemon_thread(start_host):
    host = start_host(
        script="""
        import threading, time
        class SlowExit:
            def __del__(self, sleep=time.sleep): sleep(0.3)
        pool, begun, slow = Pool(size=2), threading.Event(), SlowExit()
        options = {"on_output": lambda _: begun.set()}
        code = "print()\\nwhile True: pass"
        threading.Thread(target=pool.sandbox().run, args=[code], kwargs=options, daemon=True).start()
        begun.wait()
        pool.wait_until_full()
        print("ready")
        input()
        """
    )
    assert host.stdout.readline() == "ready\n"
    with expect_to_end(descendants(host.pid)):
        assert (*host.communicate("\n", timeout=60), host.returncode) == ("", "", 0)


def test_a_sandbox_that_is_dropped_ends():
    Sandbox(max_disk_mb=7).close()
    before = set(descendants(os.getpid()))
    box = Sandbox(max_disk_mb=7)
    jail = set(descendants(os.getpid())) - before
    assert jail
    with expect_to_end(jail):
        del box


def test_sandboxes_start_after_their_fork_server_was_killed(start_host):
    host = start_host(
        script="""
        pool, box = Pool(size=1, preload=["json"]), Sandbox()
        pool.wait_until_full()
        print("ready")
        input()
        print(box.run("1").value, Sandbox().run("2").value, [pool.sandbox().run("3").value for _ in range(3)])
        """
    )
    assert host.stdout.readline() == "ready\n"
    servers = children(host.pid)
    assert len(servers) == 2
    with expect_to_end(servers):
        for server in servers:
            os.kill(server, signal.SIGKILL)
    assert host.communicate("\n", timeout=120) == ("1 2 [3, 3, 3]\n", "")


def test_a_child_of_a_fork_leaves_its_parents_sandboxes_alone(start_host):
    host = start_host(
        script="""
        import os, sys
        async def two(): return 2
        pool, box = Pool(size=2, functions={"two": two}), Sandbox(functions={"two": two})
        box.run("x = two()")
        if (child := os.fork()) == 0:
            try:
                box.run("x = 3")
            except SandboxError as error:
                print(error)
            print(pool.sandbox().run("two()").value, Sandbox().run("3").value)
            box.close()
            pool.close()
            sys.exit()
        print(os.waitpid(child, 0)[1], box.run("x").value, pool.sandbox().run("two()").value)
        """
    )
    refusal, child, parent = host.communicate(timeout=120)[0].splitlines()
    assert "belongs to the process that opened it" in refusal
    assert (child, parent) == ("2 3", "0 2 2")


def test_a_killed_host_leaves_nothing_though_its_child_lives_on(start_host):
    host = start_host(
        script="""
        import os
        pool, box = Pool(size=2), Sandbox(timeout=600)
        pool.wait_until_full()
        if (child := os.fork()) == 0:
            os.read(0, 1)
            os._exit(0)
        box.run("print(end='!')\\nwhile True: pass", on_output=lambda _: print(child))
        """
    )
    child = int(host.stdout.readline())
    jails = [process for process in descendants(host.pid) if process != child]
    assert len(jails) > 6
    with expect_to_end(jails):
        host.kill()


APPLICATION = """
import os
from agent_smith import Pool
pool = Pool(size=2, functions={"worker": os.getpid})
pool.sandbox().close()
def app(request, respond):
    with pool.sandbox() as box:
        code = "assert 'seen' not in dir()\\nseen = True\\nf'{path} {worker()}'"
        result = box.run(code, {"path": request["PATH_INFO"]})
    respond("200 OK", [])
    return [str(result.error or result.value).encode()]
"""


@pytest.mark.parametrize("flags", [["--threads=4"], ["--preload"], ["--preload", "--threads=4"]], ids=" ".join)
def test_under_gunicorn(start_host, tmp_path, flags):
    (tmp_path / "application.py").write_text(APPLICATION)
    server = start_host("-m", "gunicorn", "--bind=127.0.0.1:0", "--workers=2", *flags, "application:app")
    url = next(found[1] for line in server.stderr if (found := re.search(r"Listening at: (\S+)", line)))
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def worker_that_answers(number):
        path, worker = opener.open(f"{url}/{number}", timeout=120).read().decode().split()
        assert path == f"/{number}"
        return int(worker)

    try:
        with ThreadPoolExecutor(6) as threads:
            workers = set(threads.map(worker_that_answers, range(24)))
        assert server.pid not in workers
        victim = workers.pop()
        jails = descendants(victim)
        assert jails
        os.kill(victim, signal.SIGKILL)
        eventually(lambda: not any(map(is_running, jails)), "the worker's jails ended")
        eventually(lambda: worker_that_answers(0) not in workers, "a new worker answered")
    finally:
        server.terminate()
    assert server.wait(120) == 0
