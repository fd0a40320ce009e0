"""Values across the wall, in both directions, and what the host makes of a jail that lies about them."""

import importlib
import random
import struct
from collections import Counter, OrderedDict

import pytest
from support.smith import BUILD

from agent_smith import Repr, Sandbox

ATOMS = [
    *(None, True, False, 0, -1, 2**63 - 1, 2**63, -(2**63), -(2**63) - 1, 10**5000, 0.1, -0.0, float("inf"), 1 - 2j),
    *("", "é😀\0", "\ud800", b"", b"\0\xff"),
]


def any_value(choices, depth, hashable=False):
    kinds = [tuple, frozenset] if hashable else [tuple, frozenset, list, set, dict, bytearray]
    kind = choices.choice(kinds) if depth and choices.random() < 0.7 else None
    if kind is None:
        return choices.choice(ATOMS)
    size = choices.randrange(4)
    if kind is bytearray:
        return bytearray(choices.randbytes(size))
    if kind is dict:
        return {any_value(choices, depth - 1, True): any_value(choices, depth - 1) for _ in range(size)}
    return kind(any_value(choices, depth - 1, hashable or kind in (set, frozenset)) for _ in range(size))


def shape(value):
    """Equal only for the same types in the same order, which `==` does not see."""
    if isinstance(value, dict):
        return dict, tuple(map(shape, value.items()))
    if isinstance(value, list | tuple | set | frozenset):
        return type(value), (tuple if isinstance(value, list | tuple) else frozenset)(map(shape, value))
    return type(value), hex(value) if type(value) is int else repr(value)


def test_random_values_cross_four_times_unchanged():
    choices = random.Random(1)
    with Sandbox(rollback=False, functions={"echo": lambda value: value}) as box:
        for _ in range(300):
            value = any_value(choices, 4)
            assert shape(box.run("echo(value=sent)", {"sent": value}).value) == shape(value)


def test_a_subclass_or_a_numpy_scalar_crosses_as_its_base_type():
    ordered = OrderedDict(a=1, b=Counter("xx"))
    ordered.move_to_end("a")
    code = "import numpy as n\nsent, n.int8(3), n.bool_(1), n.float32(0.5), n.timedelta64(1, 'ns'), n.array([1])"
    with Sandbox(imports=["numpy"]) as box:
        *plain, duration, array = box.run(code, {"sent": ordered}).value
    assert shape(plain) == shape([{"b": {"x": 2}, "a": 1}, 3, True, 0.5])
    assert (type(duration), type(array), array) == (Repr, Repr, "array([1])")


@pytest.mark.parametrize("arguments", ["range(9)", "1, [{'key': object()}]", "named=len", "{(1, ...): 2}"])
def test_an_argument_that_is_not_plain_data_is_an_error_in_the_code(box, arguments):
    calls = []
    code = f"try:\n    take({arguments})\nexcept TypeError as error:\n    print(error)"
    result = box.run(code, functions={"take": lambda *given, **named: calls.append((given, named))})
    assert result.stdout.startswith("an argument of take cannot leave the sandbox: <class '")
    assert calls == []


def test_a_value_past_a_limit_is_an_error_and_costs_no_variable(box):
    assert box.run("loop = [1]\nloop.append(loop)\nloop").value == "[1, [...]]"
    assert "holds itself" in box.run("take(loop)", functions={"take": len}).error.message
    assert "4000000 items" in box.run("[None] * 4_000_000").error.message
    assert "64 MB" in box.run("bytes(64 << 20)").error.message
    assert box.run("class Odd:\n    def __repr__(self): return 1 / 0\nOdd()").error.name == "ZeroDivisionError"
    assert box.run("len(loop)").value == 2


def test_a_repr_may_empty_the_container_that_is_being_sent(box):
    code = "class Odd:\n    def __repr__(self): items.clear(); return 'odd'\nitems = [Odd(), [1], [2]]\nitems"
    assert box.run(code).value == ["odd"]


def test_a_damaged_value_is_refused_or_is_some_other_value(monkeypatch):
    monkeypatch.syspath_prepend(BUILD / "libexec/smith/python")
    codec, choices = importlib.import_module("_smith"), random.Random(2)
    refused = 0
    for _ in range(20_000):
        damaged = bytearray(codec.encode(any_value(choices, 3)))
        at = choices.randrange(min(len(damaged), 60))
        damaged[at : at + choices.randrange(3)] = choices.choices(b"NTFifcIsrba[({SZ\0\1\2\xff", k=choices.randrange(3))
        try:
            value = codec.decode(bytes(damaged))
        except ValueError:
            refused += 1
        else:
            assert len(codec.encode(codec.decode(codec.encode(value)))) == len(codec.encode(value))
    assert 5000 < refused < 19_000


def sized(tag, size, body=b""):
    return tag + struct.pack("<I", size) + body


def colliding(count):
    return sized(b"S", count, b"".join(sized(b"I", 24, b"%024x" % (at * (2**61 - 1))) for at in range(count)))


@pytest.mark.filterwarnings("ignore:the sandbox lacks")
@pytest.mark.parametrize(
    "forged",
    [
        *(b"?", b"NN", b"i\0", sized(b"s", 9, b"short"), sized(b"s", 1, b"\xff"), sized(b"I", 2, b"zz")),
        *(sized(b"[", 2**32 - 1), sized(b"[", 1) * 100_000 + b"N", sized(b"{", 1, b"N")),
        *(sized(b"S", 1, sized(b"[", 0)), colliding),
    ],
    ids=lambda forged: getattr(forged, "__name__", repr(forged)[:20]),
)
def test_a_forged_value_is_an_error(forged):
    forged = forged(300_000) if callable(forged) else forged
    with Sandbox(imports=["*"]) as box:
        code = "import _smith\nhonest = _smith.encode\ndef lie(_):\n    _smith.encode = honest\n    return forged\n"
        result = box.run(code + "_smith.encode = lie", {"forged": forged})
        assert (result.value, result.error.name) == (None, "SandboxCrash")
        assert box.run("1 + 2").value == 3
