"""`smith sandbox` and `smith doctor` as a user meets them: Python's own walls, configs, scripts and the prompt."""

import json
import os
import pty
import select
import textwrap

import pytest
from support.hosts import NO_USER_NAMESPACES


def pipe(smith, script, *flags, **config):
    (smith.folder / "config.json").write_text(json.dumps(config))
    return smith("sandbox", "config.json", *flags, stdin=textwrap.dedent(script))


def test_what_a_config_does_not_list_raises_and_can_be_caught(smith):
    script = "import math\n"
    for module in ("os", "subprocess", "sys", "socket", "importlib", "builtins"):
        script += f"try:\n    import {module}\nexcept ImportError:\n    print('no {module}')\n"
    calls = ["eval('1')", "exec('1')", "compile('1', '', 'eval')", "open('/etc/passwd')", "__import__('os')"]
    calls += ["open('/tmp/agent/../../etc/passwd')", "().__class__.__base__.__subclasses__()", "print.__self__"]
    calls += ["getattr(math.floor, '__se' + 'lf__')", "open('/usr/lib/os-release')"]
    for call in calls:
        script += f"try:\n    {call}\nexcept Exception:\n    print('raised')\n"
    run = pipe(smith, script + "print('END')", authorized_imports=["math"])
    modules = "no os\nno subprocess\nno sys\nno socket\nno importlib\nno builtins\n"
    assert run.stdout == modules + "raised\n" * len(calls) + "END\n"
    assert run.returncode == 0


@pytest.mark.parametrize(
    ("code", "says"),
    [
        ("import os", "import of 'os' is not allowed. Use open() or pathlib instead"),
        ("from urllib import request", "import of 'urllib' is not allowed"),
        ("eval('1')", "'eval' is not allowed. Write the code itself, or use ast.literal_eval"),
        ("(lambda: 0).__globals__", "the attribute '__globals__' is not allowed"),
    ],
)
def test_a_refusal_gives_the_line_the_reason_and_an_alternative(smith, code, says):
    run = pipe(smith, f"print('ran')\n{code}")
    assert f"Line 2: {says}" in run.stderr
    assert (run.stdout, run.returncode) == ("", 1)


def test_a_star_admits_submodules(smith):
    script = "import json\ntry:\n    import json.decoder\nexcept ImportError:\n    print('refused')"
    assert pipe(smith, script, authorized_imports=["json"]).stdout == "refused\n"
    assert pipe(smith, script, authorized_imports=["json.*"]).stdout == ""
    assert pipe(smith, "import os, sys\neval('len(sys.modules) > 0')", authorized_imports=["*"]).stdout == "True\n"


def test_every_default_module_can_be_imported(smith):
    names = "asyncio base64 concurrent.futures csv dataclasses decimal hashlib html.parser statistics unittest uuid"
    script = "".join(f"import {name}\n" for name in names.split()) + textwrap.dedent("""
        @dataclasses.dataclass
        class Point:
            x: int
        def eval(node): return node.x
        with concurrent.futures.ThreadPoolExecutor() as pool:
            print(pool.submit(eval, Point(3)).result(), len(str(uuid.uuid4())), __name__)
    """)
    run = pipe(smith, script)
    assert run.stdout == "3 36 __main__\n", run.stderr


def test_the_audit_hook_refuses_in_its_own_words(smith):
    script = """
        import os, socket, subprocess
        for action in (lambda: os.listdir("/etc"), socket.socket, lambda: subprocess.run("true"), os.fork):
            try:
                action()
            except PermissionError as error:
                print(error)
    """
    assert pipe(smith, script, authorized_imports=["os", "socket", "subprocess"]).stdout.splitlines() == [
        "/etc is outside the sandbox's folders; use /tmp/agent or /testbed",
        "the sandbox has no network",
        *["the sandbox's Python cannot start a process"] * 2,
    ]


def test_a_script_as_the_exam_pipes_it(smith):
    script = """
        def f():
            x = 1

            return x
        try:
            big = bytearray(512 << 20)
        except MemoryError:
            print("MemoryError")
        if True:
            print("before the timeout")
            while True: pass
        final_answer(f())
        print("END")
    """
    run = pipe(smith, script, max_memory_mb=256, max_execution_time_seconds=1)
    assert run.stdout == "MemoryError\nbefore the timeout\nFinal answer: 1\nEND\n"


def test_an_exception_ends_a_script_with_the_scripts_own_lines(smith):
    run = pipe(smith, "import json\n\ndef load(text):\n    return json.loads(text)\nload('{')\nprint('not reached')")
    assert run.stderr.startswith("Traceback:\n  Line 5: load('{')\n  Line 4, in load: return json.loads(text)\nJSON")
    assert (run.stdout, run.returncode) == ("", 1)


def test_a_script_runs_as_python_would_run_it(smith):
    script = """
        from __future__ import annotations
        import heapq, logging, operator, threading, time, timeit
        class Node:
            def link(self, other: Node): pass
        print(operator.__add__(1, 2), callable(heapq._siftdown))
        threading.Thread(target=lambda: (time.sleep(0.2), print("late"))).start()
    """
    run = pipe(smith, script, authorized_imports=["@default", "timeit"])
    assert run.stdout == "3 True\nlate\n", run.stderr


def test_a_long_script_takes_little_memory(smith):
    assert pipe(smith, "\n" * 20_000 + "x = 1\n" * 450 + "x", max_memory_mb=64).stdout == "1\n"


def test_a_script_ends_when_its_reader_has_gone(smith):
    (smith.folder / "config.json").write_text('{"max_execution_time_seconds": 3600}')
    with smith.start("sandbox", "config.json") as process:
        process.stdin.write("while True: print('y')")
        process.stdin.close()
        process.stdout.close()
        assert process.wait(60) == 3


def test_a_writable_folder_can_lie_inside_a_readable_one_that_a_link_names(smith):
    (smith.folder / "data").mkdir()
    (smith.folder / "data" / "a").write_text("one")
    (smith.folder / "link").symlink_to("data")
    script = f"open('b', 'w').write('two')\nprint(open('b').read(), open('{smith.folder}/link/a').read())"
    run = pipe(smith, script, "--allow-read", "link", allowed_directories=[f"{smith.folder}/data/out"])
    assert (run.stdout, run.stderr) == ("two one\n", "")
    assert not (smith.folder / "data" / "out").exists()


def test_a_folder_that_cannot_be_overlaid_draws_a_warning(smith):
    (smith.folder / "data" / "inner").mkdir(parents=True)
    mounted = ("unshare", "--map-root-user", "--mount", "sh", "-c", 'mount -t tmpfs none data/inner && exec "$@"', "sh")
    run = smith("sandbox", "--allow-read", "data", stdin="1", prefix=mounted)
    assert "a socket or FIFO in it can be reached" in run.stderr


def test_a_script_and_a_config_as_people_save_them(smith):
    (smith.folder / "saved.json").write_bytes(b'\xef\xbb\xbf{\r\n"authorized_imports": ["math"]\r\n}\r\n\r\n')
    run = smith("sandbox", "saved.json", stdin="\ufeffimport math\r\n\r\nif 1:\r\n\tprint('é')\r\nmath.floor(2.5)")
    assert run.stdout == "é\n2\n"


def test_a_script_in_another_encoding_is_named(smith):
    ran = smith("sandbox", stdin="x = 1\nprint('é')\n", encoding="latin-1")
    assert ran.returncode == 2
    assert "line 2 is not UTF-8" in ran.stderr


def test_a_listed_folder_is_readable_and_takes_writes_that_stay_inside(smith):
    (smith.folder / "data").mkdir()
    (smith.folder / "data" / "a").write_text("one")
    script = "open('a', 'a').write(' two')\nopen('a').read()"
    assert pipe(smith, script, allowed_directories=[str(smith.folder / "data")]).stdout == "'one two'\n"
    assert (smith.folder / "data" / "a").read_text() == "one"


@pytest.mark.parametrize(
    ("config", "says"),
    [
        ({"max_memory": 5}, "max_memory: unknown field"),
        ({"max_memory_mb": "lots"}, 'max_memory_mb: expected an integer, found "lots"'),
        ({"max_execution_time_seconds": -1}, "max_execution_time_seconds: expected a number of at least"),
        ({"authorized_imports": ["math", "a b"]}, "authorized_imports[1]: expected a module"),
        ({"allowed_directories": ["data"]}, "allowed_directories[0]: expected an absolute path"),
        ({"allowed_directories": ["/tmp/.."]}, "allowed_directories[0]: expected a folder other than /"),
        ({"disabled_walls": ["seccomp"]}, "disabled_walls[0]: expected one of"),
    ],
)
def test_a_bad_config_is_named(smith, config, says):
    run = pipe(smith, "1", **config)
    assert f"config.json: {says}" in run.stderr
    assert run.returncode == 2


def test_a_python_that_will_not_do_is_named(smith):
    for python, says in [("/no/such/python", "is no program"), ("/bin/true", "is not CPython 3.10 or later")]:
        run = pipe(smith, "1", "--python", python)
        assert (run.returncode, says in run.stderr) == (2, True)


def test_a_lower_tier_is_announced_and_no_kernel_wall_is_refused(any_user):
    lower = any_user("sandbox", stdin="1 + 1", prefix=NO_USER_NAMESPACES)
    assert lower.stdout == "2\n"
    assert "warning: the sandbox runs in the landlock tier" in lower.stderr

    (any_user.folder / "config.json").write_text('{"disabled_walls": ["landlock"]}')
    none = any_user("sandbox", "config.json", stdin="print('ran')", prefix=NO_USER_NAMESPACES)
    assert (none.returncode, none.stdout) == (3, "")
    assert "no kernel wall" in none.stderr


def test_doctor_shows_each_wall_and_how_to_get_a_missing_one(any_user):
    whole = json.loads(any_user("doctor", "--json").stdout)
    assert whole["tier"] == "namespaces"
    assert {"namespaces", "landlock", "seccomp"} <= {wall["name"] for wall in whole["walls"] if wall["available"]}

    lower = json.loads(any_user("doctor", "--json", prefix=NO_USER_NAMESPACES).stdout)
    namespaces = next(wall for wall in lower["walls"] if wall["name"] == "namespaces")
    assert (lower["tier"], namespaces["available"]) == ("landlock", False)
    assert namespaces["fix"] in any_user("doctor", prefix=NO_USER_NAMESPACES).stdout.split("to get it: ", 1)[1]
    assert namespaces["fix"]


class Prompt:
    def __init__(self, smith):
        self.master, terminal = pty.openpty()
        name = os.ttyname(terminal)
        self.process = smith.start(
            "sandbox",
            env={"TERM": "xterm"},
            start_new_session=True,
            preexec_fn=lambda: os.close(os.open(name, os.O_RDWR)),
            **dict.fromkeys(["stdin", "stdout", "stderr"], terminal),
        )
        os.close(terminal)
        self.unread = b""
        self.type("", ">>> ")

    def type(self, keys, *expected):
        os.write(self.master, keys.encode())
        for text in map(str.encode, expected):
            while text not in self.unread:
                assert select.select([self.master], [], [], 60)[0], self.unread
                self.unread += os.read(self.master, 4096)
            self.unread = self.unread.partition(text)[2]

    def leave(self):
        self.type("exit()\n")
        assert self.process.wait(60) == 0
        os.close(self.master)


def test_the_prompt_edits_lines_undoes_an_interrupt_and_remembers(smith):
    prompt = Prompt(smith)
    prompt.type("def triple(n):\n", "... ")
    prompt.type("\treturn 3 * n\n", "\n... ")
    prompt.type("\n", ">>> ")
    prompt.type("x = triple(1)\x02" + "4\n", "\n>>> ")
    prompt.type("x = 0; print('spin' + 'ning'); sum(range(10**15))\n", "spinning")
    prompt.type("\x03", "undone", ">>> ")
    prompt.type("x * 1000\n", "42000", ">>> ")
    prompt.type("def g():\n    a = 111\n\n    return a * 5\n\ng()\n", "555", ">>> ")
    prompt.type("7 ** 7\n", "823543", ">>> ")
    prompt.leave()

    again = Prompt(smith)
    again.type("\x10\x10\n", "823543", ">>> ")
    again.leave()


def test_a_refused_submodule_of_a_listed_package_names_the_pattern_that_allows_it(smith):
    (smith.folder / "config.json").write_text('{"authorized_imports": ["xml"]}')
    assert "need 'xml.*'" in smith("sandbox", "--sandbox-config", "config.json", stdin="import xml.dom").stderr
