"""The code gets CPython's own modules and behaviour. `scripts/test-cpython` runs CPython's tests on the same claim."""

import json
import subprocess
import sys
import textwrap

import pytest
from support.model_server import ModelServer
from support.runs import QUESTION, block
from support.sandbox import Sandbox

LIKE_CPYTHON = {
    "postponed-annotations": """
        from __future__ import annotations
        import dataclasses, typing
        @dataclasses.dataclass
        class Order:
            count: int
            limit: typing.ClassVar[int] = 9
            seed: dataclasses.InitVar[int] = 0
            _: dataclasses.KW_ONLY
            note: typing.Optional[Order] = None
        print([field.name for field in dataclasses.fields(Order)], typing.get_type_hints(Order)["note"])
    """,
    "patch-by-name": """
        import random, uuid
        from unittest import mock
        def helper(): return "real"
        with mock.patch("random.random", return_value=7), mock.patch("__main__.helper", lambda: "fake"):
            print(random.random(), helper())
        with mock.patch.object(uuid, "uuid4", lambda: "id"):
            print(uuid.uuid4(), helper(), random.random() < 1)
    """,
    "patch-a-builtin": """
        from unittest import mock
        with mock.patch("builtins.open", mock.mock_open(read_data="made up")), mock.patch("builtins.print") as shown:
            print(open("absent").read())
        print(shown.call_args)
        try:
            open("absent")
        except FileNotFoundError:
            print("the real one is back")
    """,
    "identity-and-state": """
        import collections.abc, copy, datetime, json, random, string, sys, urllib.parse
        print(sys.modules["json"] is json, json.decoder.JSONDecodeError is json.JSONDecodeError, type(json))
        string.digits = "changed"
        from string import digits
        print(digits, datetime.datetime.strptime("2020-02-03", "%Y-%m-%d").day, urllib.parse.quote("a b"))
        print(sys.getswitchinterval(), sys.implementation.name, random._inst.__class__.__name__)
    """,
    "a-buffered-stream": """
        import io, sys
        sys.stdout = io.TextIOWrapper(sys.stdout.buffer, encoding="utf-8")
        print("not lost")
    """,
    "an-exit-function": """
        import weakref
        class Kept: pass
        kept = Kept()
        _ = weakref.finalize(kept, print, "at the end")
        print("before")
    """,
    "exit-with-a-number": "import sys\nprint('before')\nsys.exit(7)\nprint('after')",
    "exit-with-zero": "import sys\nsys.exit(0)\nprint('after')",
    "exit-with-nothing": "exit()\nprint('after')",
    "exit-past-a-byte": "raise SystemExit(-2)",
    "exit-with-words": "import sys\nsys.exit('no input')",
}


@pytest.mark.parametrize("name", LIKE_CPYTHON)
def test_a_script_does_what_it_does_in_cpython(smith, name):
    script = textwrap.dedent(LIKE_CPYTHON[name])
    outside = subprocess.run(["/usr/bin/python3", "-"], input=script, capture_output=True, text=True, cwd=smith.folder)
    inside = smith("sandbox", stdin=script)
    assert "Traceback" not in outside.stderr
    assert (inside.stdout, inside.stderr, inside.returncode) == (outside.stdout, outside.stderr, outside.returncode)


def test_allow_import_gives_a_whole_library_and_no_other(smith):
    script = "from numpy import *\nimport numpy.linalg, math\nprint(emath.sqrt(-4), linalg.det(eye(2)))\n"
    flags = ("--python", sys.prefix, "--allow-import", "numpy")
    assert smith("sandbox", *flags, stdin=script).stdout == "2j 1.0\n"
    assert "import of 'os' is not allowed" in smith("sandbox", *flags, stdin="import os").stderr
    for name in ("a b", "*", "numpy,pandas"):
        refused = smith("sandbox", "--allow-import", name)
        assert (refused.returncode, "name one module" in refused.stderr) == (2, True)


def test_the_walls_are_back_after_a_builtin_was_patched(smith):
    script = """
        from unittest import mock
        for name in ("eval", "open", "__import__"):
            with mock.patch(f"builtins.{name}"): pass
        for action in ("eval", lambda: open("/usr/lib/os-release"), lambda: __import__("os")):
            try:
                eval("1") if action == "eval" else action()
            except Exception as error:
                print(type(error).__name__)
    """
    assert smith("sandbox", stdin=textwrap.dedent(script)).stdout == "NameError\nPermissionError\nImportError\n"


def test_a_script_can_await(smith):
    script = """
        import asyncio
        async def twice(number):
            await asyncio.sleep(0)
            return 2 * number
        task = asyncio.create_task(twice(1))
        async with asyncio.Lock():
            print(await task, [await twice(n) for n in (2, 3)])
        await twice(21)
    """
    run = smith("sandbox", stdin=textwrap.dedent(script))
    assert (run.stdout, run.stderr) == ("2 [4, 6]\n42\n", "")


def test_what_an_awaiting_step_sets_in_its_context_lasts(smith):
    script = "import asyncio, decimal as d\nd.getcontext().prec = 3\nawait asyncio.sleep(0)\nprint(d.Decimal(1) / 3)"
    assert smith("sandbox", stdin=script).stdout == "0.333\n"


def test_a_file_left_open_is_saved_whole_and_once(smith):
    script = "log = open('log', 'w')\nlog.write('a')\nimport sys\nsys.modules['posix'].abort()\nlog.write('b')"
    smith("sandbox", "--out-dir", "out", stdin=script)
    assert (smith.folder / "out/log").read_text() == "ab"


def observations(smith, steps, *flags):
    with ModelServer(map(block, steps)) as server:
        run = smith("run", *QUESTION, *server.flags, *flags)
    assert run.returncode == 0, run.stderr
    return [request.last for request in server.requests[1:]], run.stdout


def test_steps_await_on_one_loop_which_outlives_a_kill(smith):
    (smith.folder / "config.json").write_text('{"max_execution_time_seconds": 4}')
    steps = [
        "import sys\nprint('loaded:', 'asyncio' in sys.modules)",
        "import asyncio\nbox = asyncio.Queue()\ntask = asyncio.create_task(box.get())\nawait asyncio.to_thread(int)",
        "await asyncio.sleep(600)",
        "async def fail(): return 1 / 0\nawait fail()",
        "print('own loop:', asyncio.run(asyncio.sleep(0, 5)))",
        "sys.exit(3)",
        "await box.put(await asyncio.to_thread(lambda: 42))\nfinal_answer(await task)",
    ]
    seen, answer = observations(smith, steps, "--sandbox-config", "config.json")
    assert "loaded: False" in seen[0]
    assert "It was undone" in seen[2]
    assert "Line 2: await fail()\n  Line 1, in fail: async def fail(): return 1 / 0\nZeroDivisionError" in seen[3]
    assert "own loop: 5" in seen[4]
    assert "SystemExit: 3" in seen[5]
    assert answer == "42\n"


@pytest.mark.parametrize("host", ["every-wall", "landlock-alone"])
def test_a_link_can_be_made_moved_and_removed_wherever_it_leads(smith, host):
    script = """
        import os, shutil
        os.makedirs("a/b")
        os.symlink("/etc/login.defs", "a/b/link")
        os.rename("a/b/link", "link")
        attempt("read", lambda: open("link").read())
        os.symlink("../../link", "a/b/other")
        shutil.rmtree("a")
        os.remove("link")
        print(os.listdir())
    """
    run = Sandbox(smith, host)(script, authorized_imports=["os", "shutil"])
    assert run.stdout == "read refused\n[]\n", run.stderr


def test_free_threaded_python_is_refused(smith):
    """An ordinary Python stands in for one, by the flag that marks such a build."""
    subprocess.run(["/usr/bin/python3", "-m", "venv", "--without-pip", smith.folder / "env"], check=True)
    [packages] = (smith.folder / "env").glob("lib/*/site-packages")
    (packages / "flag.pth").write_text("import sys; sys.abiflags = 't'\n")
    run = smith("sandbox", "--python", "env", stdin="1")
    assert (run.returncode, "env is free-threaded Python" in run.stderr) == (2, True)


def test_a_grader_ignores_the_configs_imports(smith):
    row = {"task_id": 1, "text": "t", "code": "import os\ndef f(): return eval('os.sep')", "test_list": ["assert f()"]}
    (smith.folder / "rows").write_text(json.dumps(row))
    (smith.folder / "config.json").write_text('{"authorized_imports": ["math"]}')
    flags = ("--data", "rows", "--predictions", "gold", "--out", "out", "--sandbox-config", "config.json")
    assert "1 of 1 passed" in smith("grade", "mbpp", *flags).stdout
