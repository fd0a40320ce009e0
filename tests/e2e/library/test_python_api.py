"""`Sandbox` and `Pool`, as a program with one thread uses them."""

import asyncio
import contextvars
import copy
import math
import random
import threading
import time

import pytest
from support.smith import ROOT

from agent_smith import Pool, Repr, Sandbox, SandboxError


def test_a_run_gives_its_last_value_and_both_streams(box):
    result = box.run("import sys\nprint('out', x)\nprint('err', file=sys.stderr)\nx + 2", variables={"x": 1})
    assert (result.value, result.stdout, result.stderr) == (3, "out 1\n", "err\n")
    assert (result.error, result.images, result.state_lost) == (None, [], False)
    assert box.run("y = x").value is None
    assert box.run("y").value == 1


def random_value(chance, depth=0):
    text = "".join(chance.choices("a\0é\n\x1b\U0001f600\ud800", k=chance.randrange(6)))
    simple = [None, True, False, chance.getrandbits(200) - 2**100, -chance.randrange(9), chance.random(), math.inf, 2j]
    simple += [text, chance.randbytes(5)]
    if depth == 3 or chance.random() < 0.4:
        return chance.choice(simple)
    items = [random_value(chance, depth + 1) for _ in range(chance.randrange(4))]
    return chance.choice([items, tuple(items), dict(zip(chance.sample(simple, 4), items, strict=False)), {text}])


def test_plain_values_cross_unchanged(box):
    chance = random.Random(1)
    for _ in range(300):
        value = random_value(chance)
        back = box.run("echo(value)", {"value": value}, functions={"echo": lambda same: same}).value
        assert repr(back) == repr(value)
    large = chance.randbytes(10 << 20)
    assert box.run("large", {"large": large}).value == large


def test_any_other_value_comes_back_as_its_repr(box):
    value = box.run("import fractions\n[fractions.Fraction(1, 3), 'text']").value
    assert value == ["Fraction(1, 3)", "text"]
    assert [type(item) for item in value] == [Repr, str]


def test_an_exception_is_a_structured_error(box):
    result = box.run("kept = 1\nprint('before')\ndef divide(): return 1 / 0\ndivide()")
    assert (result.error.name, result.error.message) == ("ZeroDivisionError", "division by zero")
    assert str(result.error) == "ZeroDivisionError: division by zero"
    assert "in divide" in result.error.traceback
    assert (result.value, result.stdout, box.run("kept").value) == (None, "before\n", 1)
    assert box.run("1 +").error.name == "SyntaxError"
    assert box.run("raise SystemExit(3)").error.name == "SystemExit"
    assert "socket" in box.run("import socket").error.message


@pytest.mark.parametrize("rollback", [True, False])
def test_code_that_hangs_is_killed(rollback):
    with Sandbox(timeout=1, rollback=rollback, functions={"one": lambda: 1}) as box:
        box.run("x = 'before'")
        result = box.run("x = 'after'\nprint('so far')\nwhile True: pass")
        assert (result.error.name, result.stdout, result.state_lost) == ("TimeoutError", "so far\n", not rollback)
        after = box.run("x")
        assert after.value == "before" if rollback else after.error.name == "NameError"
        assert box.run("one()").value == 1


def test_output_arrives_while_the_code_runs(box):
    pieces = []

    def stop_at_the_second(piece):
        pieces.append(piece)
        if {each.stream for each in pieces if each.endswith("\n")} == {"stdout", "stderr"}:
            box.interrupt()

    code = "import sys, time\nprint('one')\nprint('two', file=sys.stderr)\ntime.sleep(600)"
    result = box.run(code, on_output=stop_at_the_second)
    assert result.error.name == "KeyboardInterrupt"
    assert "".join(piece for piece in pieces if piece.stream == "stdout") == result.stdout == "one\n"
    assert "".join(piece for piece in pieces if piece.stream == "stderr") == result.stderr == "two\n"


def test_an_exception_of_on_output_stops_the_code(box):
    box.run("x = 1")
    with pytest.raises(ZeroDivisionError):
        box.run("x = 2\nprint(x)\nwhile True: pass", on_output=lambda _: 1 / 0)
    assert box.run("x").value == 1


class OutOfStock(LookupError):
    pass


def test_host_functions_and_their_exceptions():
    def price(item, *, count=1):
        if item == "milk":
            raise OutOfStock("no milk", object())
        return {"tea": 3}[item] * count

    with Sandbox(functions={"price": price, "leak": object}) as box:
        assert box.run("price('tea', count=2)").value == 6
        assert box.run("try: price('jam')\nexcept KeyError as error: args = error.args\nargs").value == ("jam",)
        caught = box.run("try: price('milk')\nexcept LookupError as error: name = type(error).__name__\nname")
        assert caught.value == "OutOfStock"
        error = box.run("price('milk')").error
        assert error.name == "OutOfStock"
        assert "no milk" in error.message
        assert __file__ not in error.traceback
        assert box.run("price()").error.name == "TypeError"
        assert "the result of leak cannot enter the sandbox" in box.run("leak()").error.message
        assert box.run("price(1)", functions={"price": str}).value == "1"
        assert box.run("once()", functions={"once": int}).value == 0
        assert box.run("once()").error.name == "NameError"


def test_host_functions_have_a_time_limit_of_their_own():
    with Sandbox(timeout=1, host_timeout=0.2, functions={"sleep": time.sleep}) as box:
        assert box.run("sleep(1.1)\n'a call is never cut short'").error is None
        polling = box.run("kept = 1\nwhile True: sleep(0.05)")
        assert polling.error.name == "TimeoutError"
        assert "host_timeout" in polling.error.message
        assert box.run("while True:\n  try: sleep(0.05)\n  except TimeoutError: pass").error.name == "TimeoutError"
        assert box.run("sleep(0)\nkept").value == 1


def test_async_host_functions_need_no_loop_of_the_callers():
    user = contextvars.ContextVar("user")
    loops = set()

    async def greet(word):
        loops.add(asyncio.get_running_loop())
        await asyncio.sleep(0)
        return f"{word.upper()}, {user.get()}"

    async def inside_a_loop():
        return box.run("greet('bye')").value

    user.set("Ada")
    with Sandbox(functions={"greet": greet}) as box:
        assert box.run("greet('hi')").value == "HI, Ada"
        assert box.run("await greet('hi')").value == "HI, Ada"
        assert asyncio.run(inside_a_loop()) == "BYE, Ada"
        assert box.run("greet(1)").error.name == "AttributeError"
    assert len(loops) == 1


def test_a_host_function_cannot_use_its_own_sandbox(box):
    async def later():
        return box.read_file("x")

    for function in (lambda: box.run("1"), later):
        assert "is waiting for it" in box.run("again()", functions={"again": function}).error.message
    with Sandbox() as other:
        assert box.run("nested()", functions={"nested": lambda: other.run("7").value}).value == 7
    with pytest.raises(SandboxError, match="closed"):
        box.run("close()\nwhile True: pass", functions={"close": box.close})


def test_files_go_in_and_out(box):
    data = bytes(range(256)) * 20_000
    box.write_file("in/data.bin", data)
    box.write_file("é.txt", "a longer text, which is replaced")
    box.write_file("é.txt", "é\r\n")
    box.write_file("empty", b"")
    assert box.run("open('out.bin', 'wb').write(open('in/data.bin', 'rb').read()[::-1])").error is None
    assert box.read_file("out.bin") == data[::-1]
    assert (box.read_file("/tmp/agent/é.txt"), box.read_file("empty")) == ("é\r\n".encode(), b"")
    assert sorted(box.list_files()) == ["empty", "in/data.bin", "out.bin", "é.txt"]
    with pytest.raises(FileNotFoundError, match="absent"):
        box.read_file("absent")


def test_pandas_and_matplotlib_work_under_the_default_limits():
    with Pool(size=1, preload=["pandas", "matplotlib.pyplot"]) as pool, pool.sandbox() as box:
        box.write_file("sales.csv", "item,count\ntea,2\njam,5\n")
        result = box.run("import pandas\ndf = pandas.read_csv('sales.csv')\ndf.plot.bar()\ndf['count'].sum()")
        assert (result.error, result.value, type(result.value)) == (None, 7, int)
        assert [(image.mime_type, image.data[:4]) for image in result.images] == [("image/png", b"\x89PNG")]
        with box.fork() as twin:
            assert twin.run("df['item'].tolist()").value == ["tea", "jam"]


def test_every_figure_arrives_at_its_own_size():
    with Sandbox(preload=["matplotlib.pyplot"], timeout=120) as box:

        def widths(code):
            result = box.run(code)
            assert (result.error, result.stdout) == (None, "")
            return [int.from_bytes(image.data[16:20], "big") for image in result.images]

        box.run("import matplotlib.pyplot as plt\nfrom matplotlib.figure import Figure")
        assert widths("for n in range(1, 21): plt.figure(figsize=(n, 1)); plt.show()") == [*range(100, 2001, 100)]
        assert widths("Figure(figsize=(2, 1))") == [200]
        assert widths("figure = plt.figure(figsize=(3, 1))\nplt.show()\nfigure") == [300]
        assert [widths(code) for code in ("figure", "figure = plt.figure()\nfigure", "1")] == [[300], [640], []]
        assert widths("figure") == [640]
        result = box.run(r"figure.suptitle('$\\unknown$')")
        assert (result.stdout, "could not be drawn" in result.stderr) == ("", True)


def test_none_is_an_empty_list():
    with Sandbox(imports=None, functions=None, preload=None, allow_read=None, disabled_walls=None) as box:
        assert box.run("1").value == 1


def test_a_fork_is_an_independent_copy():
    with Sandbox(functions={"one": lambda: 1}) as box:
        box.run("items = [1]\ndef total(): return sum(items) + one()")
        box.write_file("note", "old")
        with box.fork() as twin:
            twin.run("items.append(5)")
            assert twin.read_file("note") == b"old"
            twin.write_file("note", "new")
            assert (box.run("total()").value, box.read_file("note")) == (2, b"old")
            box.run("numbers = (n for n in items)")
            with pytest.raises(ValueError, match="numbers"):
                box.fork()
            box.close()
            assert twin.run("total()").value == 7


def test_a_pool_lends_more_than_its_size_and_its_sandboxes_outlive_it():
    with Pool(size=1, functions={"shared": lambda: "all"}) as pool:
        pool.wait_until_full()
        boxes = [pool.sandbox(functions={"own": lambda at=at: at}) for at in range(3)]
    with pytest.raises(SandboxError, match="the pool is closed"):
        pool.sandbox()
    assert [box.run("shared(), own()").value for box in boxes] == [("all", 0), ("all", 1), ("all", 2)]


def test_a_module_that_cannot_be_preloaded_is_named_and_can_be_added(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    options = {"preload": ["my_module"], "allow_read": [tmp_path]}
    failures = []
    for start in (lambda: Sandbox(**options), lambda: Pool(**options).sandbox()):
        with pytest.raises((SandboxError, ValueError), match="my_module") as failure:
            start()
        failures.append(failure)  # As a prompt keeps its last traceback.
    (tmp_path / "my_module.py").write_text("answer = 42")
    with Sandbox(**options) as box:
        assert box.run("import my_module\nmy_module.answer").value == 42


@pytest.mark.parametrize(
    ("options", "kind", "words"),
    [
        ({"timout": 1}, TypeError, "no option 'timout'. Did you mean 'timeout'"),
        ({"imports": "numpy"}, TypeError, "imports must be a list of str"),
        ({"imports": ["numpy", "a b"]}, ValueError, r"^imports\[1\]: expected a module"),
        ({"preload": [3]}, TypeError, "preload must be a list of str"),
        ({"timeout": "5"}, TypeError, "timeout must be a number"),
        ({"timeout": math.nan}, ValueError, "timeout must be finite and above 0"),
        ({"timeout": 1e30}, ValueError, "^timeout"),
        ({"max_memory_mb": 1}, ValueError, "max_memory_mb"),
        ({"rollback": "no"}, TypeError, "rollback must be True or False"),
        ({"allow_read": ["/no/such/folder"]}, ValueError, "allow_read /no/such/folder"),
        ({"functions": [print]}, TypeError, "functions must be a dict"),
        ({"functions": {"a b": print}}, ValueError, "'a b' is not a Python name"),
        ({"functions": {"f": 1}}, TypeError, "'f' must be callable"),
    ],
)
def test_a_bad_option_is_named(options, kind, words):
    for make in (Sandbox, Pool):
        with pytest.raises(kind, match=words):
            make(**options)


def test_a_bad_argument_is_named_and_loses_nothing(box):
    loop = []
    loop.append(loop)
    box.run("kept = 1")
    for call, kind, words in [
        (lambda: box.run(b"1"), TypeError, "code must be a str"),
        (lambda: box.run("1", {"lock": threading.Lock()}), TypeError, "the variable 'lock'"),
        (lambda: box.run("1", {"loop": loop}), (TypeError, ValueError), "the variable 'loop'"),
        (lambda: box.run("1", {"class": 1}), ValueError, "'class' is not a Python name"),
        (lambda: box.run("1", on_output=1), TypeError, "on_output must be callable"),
        (lambda: box.write_file("x", 5), TypeError, "data must be bytes"),
        (lambda: box.read_file("a\0b"), ValueError, "is not a path"),
        (lambda: copy.copy(box), TypeError, r"fork\(\)"),
        (lambda: Pool(size=0), ValueError, "size must be from 1"),
    ]:
        with pytest.raises(kind, match=words):
            call()
    assert box.run("kept").value == 1
    box.close()
    box.close()
    for call in (lambda: box.run("1"), lambda: box.read_file("x"), box.fork):
        with pytest.raises(SandboxError, match="the sandbox is closed"):
            call()


def test_the_stub_matches_the_module(start_host):
    checker = start_host("-m", "mypy.stubtest", "agent_smith._native", env={"MYPYPATH": str(ROOT / "python")})
    assert checker.wait() == 0, checker.stdout.read()
