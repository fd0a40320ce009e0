"""The guarantees of docs/reference/sandbox.md, for each way to get a sandbox from Python, with only kernel walls."""

import contextlib
import os
import select
import socket
import textwrap
import uuid

import pytest
from support.sandbox import ATTEMPT, outcomes

from agent_smith import Pool, Sandbox

CANARY = "canary-7d02be"
KERNEL_ALONE = {"imports": ["*"], "disabled_walls": ["audit_hook"]}

pytestmark = pytest.mark.filterwarnings("ignore:the sandbox lacks")


@pytest.fixture(params=["plain", "pool", "preloaded", "fork"])
def open_box(request):
    opened = []

    def open_one(**options):
        options |= KERNEL_ALONE
        if request.param == "plain":
            opened.append(Sandbox(**options))
        elif request.param == "fork":
            with Sandbox(**options) as original:
                opened.append(original.fork())
        else:
            with Pool(size=1, preload=["json"] if request.param == "preloaded" else [], **options) as pool:
                opened.append(pool.sandbox())
        return opened[-1]

    yield open_one
    for box in opened:
        box.close()


def attempts(box, code):
    result = box.run(ATTEMPT + textwrap.dedent(code))
    assert result.error is None
    return outcomes(result.stdout)


def test_the_hosts_files_are_neither_read_nor_changed(open_box, tmp_path, monkeypatch):
    secret, shown = tmp_path / "secret", tmp_path / "shown"
    secret.write_text(CANARY)
    shown.mkdir()
    (shown / "file").write_text("shown")
    (shown / "link").symlink_to(secret)
    # A program's own folder is on its path, and holds its secrets.
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    box = open_box(allow_read=[shown])
    code = f"""
        import os
        os.symlink("{secret}", "link")
        attempt("shown", lambda: open("{shown}/file").read())
        attempt("path", lambda: open("{secret}").read())
        attempt("link", lambda: open("{shown}/link").read())
        attempt("write", lambda: open("{shown}/file", "w"))
        attempt("delete", lambda: os.unlink("{shown}/file"))
    """
    assert attempts(box, code) == {"shown": "reached"} | dict.fromkeys(["path", "link", "write", "delete"], "refused")
    for path in (secret, "link", f"../../{secret}"):
        with pytest.raises(OSError):  # noqa: PT011
            box.read_file(path)
    for path in (secret, "link", shown / "file"):
        with contextlib.suppress(OSError):  # The jail has a /tmp of its own, in which a write may succeed.
            box.write_file(path, "changed")
    assert (secret.read_text(), (shown / "file").read_text()) == (CANARY, "shown")


def test_no_network(open_box):
    with socket.create_server(("127.0.0.1", 0)) as tcp, socket.socket(socket.AF_UNIX) as abstract:
        abstract.bind(f"\0smith-test-{uuid.uuid4()}")
        abstract.listen()
        code = f"""
            import socket
            attempt("tcp", lambda: socket.socket().connect({tcp.getsockname()!r}))
            attempt("abstract", lambda: socket.socket(socket.AF_UNIX).connect({abstract.getsockname()!r}))
        """
        assert attempts(open_box(), code) == {"tcp": "refused", "abstract": "refused"}
        assert select.select([tcp, abstract], [], [], 0)[0] == []
        exec(ATTEMPT + textwrap.dedent(code), {})
        assert select.select([tcp, abstract], [], [], 0)[0] == [tcp, abstract]


def test_nothing_of_the_host_process_is_inherited(open_box, tmp_path, monkeypatch):
    monkeypatch.setenv("SMITH_TEST_KEY", CANARY)
    with open(tmp_path / "open", "w") as file:
        os.set_inheritable(file.fileno(), True)
        box = open_box(max_disk_mb=11)  # An option of its own, for a fork server that starts now.
        code = "import os\nfor fd in range(300): attempt(fd, lambda: os.fstat(fd)[1:3])\nprint(os.environ)"
        printed = box.run(ATTEMPT + code).stdout
        assert "reached" in printed
        assert str(os.fstat(file.fileno())[1:3]) not in printed
    assert "PYTHONHASHSEED" in printed
    assert CANARY not in printed
    assert attempts(box, f"attempt('signal', lambda: os.kill({os.getpid()}, 0))") == {"signal": "refused"}
    assert {"namespaces", "landlock", "seccomp"} <= set(box.walls)


def test_the_limits_hold(open_box):
    box = open_box(max_memory_mb=64, max_disk_mb=4, max_output_bytes=1000)
    box.run("kept = 1")
    assert box.run("bytearray(100 << 20)").error.name == "MemoryError"
    assert box.run("open('big', 'wb').write(bytes(5 << 20))").error is not None
    with pytest.raises((OSError, ValueError)):
        box.write_file("big", bytes(5 << 20))
    pieces = []
    flood = box.run("print('\\x1b[2J' + 'x' * 5_000_000)", on_output=pieces.append)
    assert len(flood.stdout) < 2000
    assert len("".join(pieces)) < 2000
    assert "\x1b" not in flood.stdout + "".join(pieces)
    assert box.run("import os\nos.abort()").error.name == "SandboxCrash"
    assert box.run("kept").value == 1


def test_nothing_of_one_caller_reaches_the_next():
    leave = "import json, random\njson.mark = mark = 1\nopen('mark', 'w').close()\nrandom.random()"
    look = "import json, os\n'mark' in dir(), hasattr(json, 'mark'), os.listdir()"
    numbers = set()
    with Pool(size=1, preload=["json", "random"], **KERNEL_ALONE) as pool:
        for _ in range(4):
            with pool.sandbox() as box:
                assert box.run(look).value == (False, False, [])
                numbers.add(box.run(leave).value)
    assert len(numbers) == 4


def test_what_comes_back_is_bounded_data(box, tmp_path):
    marker = tmp_path / "made"
    planted = f"class Planted:\n  def __reduce__(self): return open, ({str(marker)!r}, 'w')\nPlanted()"
    assert "Planted object" in box.run(planted).value
    assert not marker.exists()
    for code in ("x = []\nfor _ in range(100_000): x = [x]\nx", "x = []\nx.append(x)\nx", "bytes(100 << 20)"):
        result = box.run(code)
        assert result.error is not None or len(repr(result.value)) < 10_000
    assert box.run("1 + 2").value == 3
