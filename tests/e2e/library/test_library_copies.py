"""`Sandbox.fork`: what a copy holds."""

import pytest

from agent_smith import Sandbox

DEFINITIONS = """
import dataclasses, enum, functools, pathlib, xml.etree.ElementTree
rate = 2
def scaled(x, *, by=1): return x * rate * by
def counter():
    count = 0
    def add():
        nonlocal count
        count += 1
    def read(): return count
    return add, read
add, read = counter()
add()
@functools.cache
def fib(n): return n if n < 2 else fib(n - 1) + fib(n - 2)
class Colour(enum.Enum):
    RED = 1
@dataclasses.dataclass
class Base:
    items: list = dataclasses.field(default_factory=list)
    def total(self): return sum(self.items)
class Child(Base):
    @property
    def scaled(self): return super().total() * rate
child = Child([1, 2])
alias = child.items
async def fetched(): return await price()
def broken(): return 1 / 0
def escape(): return __import__("subprocess")
pathlib.Path("empty").mkdir()
pathlib.Path("link").symlink_to("note")
with open("note", "w") as file:
    file.write("hello")
"""
USES = """
rate = 10
add()
alias.append(3)
(scaled(1), read(), fib(50), Colour(1) is Colour.RED, child.scaled, dataclasses.asdict(Base()), await fetched(),
 file.closed, xml.etree.ElementTree.fromstring("<a/>").tag, pathlib.Path("empty").is_dir(), open("link").read())
"""
EXPECTED = (10, 2, 12586269025, True, 60, {"items": []}, 7, True, "a", True, "hello")


def test_a_copy_behaves_as_its_original_does():
    with Sandbox(functions={"price": lambda: 7}) as box:
        assert box.run(DEFINITIONS).error is None
        with box.fork() as copy, copy.fork() as second:
            for each in (second, copy, box):
                result = each.run(USES)
                assert (result.error, result.value) == (None, EXPECTED)
            assert "in broken: def broken(): return 1 / 0" in copy.run("broken()").error.traceback
            assert copy.run("escape()").error.name == "ImportError"


def test_a_copy_outlives_its_original_and_rolls_back_to_what_it_was_given():
    with Sandbox(timeout=1) as box:
        box.run("data = bytes(5 << 20)")
        copy = box.fork()
    with copy:
        assert copy.run("del data\nwhile True: pass").error.name == "TimeoutError"
        assert copy.run("len(data)").value == 5 << 20


@pytest.mark.parametrize("value", ["(n for n in [1])", "[open('note', 'w+')]"])
def test_a_variable_that_cannot_be_copied_is_named(box, value):
    box.run(f"x = 1\nodd = {value}")
    with pytest.raises(ValueError, match="'odd' cannot be copied"):
        box.fork()
    box.run("del odd")
    with box.fork() as copy:
        assert copy.run("x").value == 1


def test_what_loading_runs_is_behind_the_walls_of_the_copy(box, tmp_path):
    canary = tmp_path / "canary"
    box.run(
        "import io\nclass Trap:\n    def __reduce__(self): return io.open, (path, 'w')\ntrap = Trap()",
        {"path": str(canary)},
    )
    with pytest.raises(ValueError, match="outside the sandbox's folders"):
        box.fork()
    assert not canary.exists()


def test_a_copy_keeps_the_working_folder_and_a_variable_that_hides_a_host_function():
    with Sandbox(imports=["os"], functions={"price": lambda: 3}) as box:
        box.run("import os\nos.mkdir('in')\nos.chdir('in')\nopen('note', 'w').write('text')\nprice = price() * 2")
        box.run("1", functions={"once": int})
        with box.fork() as child, child.fork() as twin:
            assert twin.run("price, open('note').read(), 'once' in dir()").value == (6, "text", False)
            assert twin.run("del price\nprice()").value == 3
