"""Makes further inputs for a function from those of its tests. Only literals are read, and no code runs."""

import ast
import itertools
import random
from collections.abc import Iterator
from typing import Any

from runner.session import Session

_FURTHER_CALLS = 40
_TRIES = 200
_SEQUENCES = (list, tuple)

Arguments = list[Any]


def calls_to_compare(_session: Session, function: str, *tests: str) -> list[str]:
    """Gives the tests' calls of `function` and then further ones, always the same for the same tests."""
    examples = [arguments for test in tests for arguments in _examples_in(test, function)]
    if not examples:
        return []
    chance = random.Random(0)
    calls = dict.fromkeys(_call_of(function, arguments) for arguments in examples)
    wanted = len(calls) + _FURTHER_CALLS
    for turn in range(_TRIES):
        example = examples[turn % len(examples)]
        alike = [other for other in examples if len(other) == len(example)]
        arguments = list(example)
        # Half are small changes to one argument, and half are drawn anew.
        anew = turn // len(examples) % 2 == 1
        for at in range(len(example)) if anew or not example else [chance.randrange(len(example))]:
            arguments[at] = _Values([other[at] for other in alike], chance).change(example[at], anew)
        _keep_what_always_holds(arguments, alike)
        calls[_call_of(function, arguments)] = None
    return list(calls)[:wanted]


def _call_of(function: str, arguments: Arguments) -> str:
    return f"{function}({', '.join(map(repr, arguments))})"


def _examples_in(test: str, function: str) -> Iterator[Arguments]:
    for node in ast.walk(ast.parse(test.strip())):
        match node:
            case ast.Call(func=ast.Name(id=name), args=arguments, keywords=[]) if name == function:
                try:
                    yield [ast.literal_eval(argument) for argument in arguments]
                except (ValueError, TypeError):
                    continue


def _leaves(value: object) -> Iterator[Any]:
    if isinstance(value, (*_SEQUENCES, set, dict)):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _leaves(part)
    else:
        yield value


class _Values:
    """Changes one argument. It stays near what the tests pass, since a right function may do anything with the rest."""

    def __init__(self, examples: list[Any], chance: random.Random) -> None:
        leaves = list(_leaves(examples))
        self._numbers = [leaf for leaf in leaves if type(leaf) in (int, float)]
        self._texts = [leaf for leaf in leaves if isinstance(leaf, str)]
        self._letters = "".join(self._texts) or "ab"
        self._chance = chance

    def change(self, value: Any, anew: bool, may_resize: bool = True) -> Any:
        if isinstance(value, bool):
            return self._chance.random() < 0.5
        if isinstance(value, (int, float)):
            return self._number(value, anew)
        if isinstance(value, str):
            return self._text(value, anew, may_resize)
        if isinstance(value, dict):
            return dict(zip(value, self._items(list(value.values()), anew, False), strict=True))
        if isinstance(value, (*_SEQUENCES, set)):
            return type(value)(self._items(list(value), anew, may_resize))
        return value

    def _number(self, value: float, anew: bool) -> float:
        least, most = min(self._numbers), max(self._numbers)
        low, high = min(least, 1) if least >= 0 else least - 2, most + 5
        if isinstance(value, float):
            return round(self._chance.uniform(low, high), 2) if high - low < 1e300 else value
        if not anew:
            return max(value + self._chance.choice((-2, -1, 1, 2)), int(low))
        # Small numbers are where most mistakes show, and where no function takes long.
        return self._chance.randint(int(low), int(min(high, low + 20) if self._chance.random() < 0.5 else high))

    def _text(self, value: str, anew: bool, may_resize: bool) -> str:
        if anew and len(self._texts) > 2 and self._chance.random() < 0.5:
            return self._chance.choice(self._texts)
        if " " in value.strip() and self._chance.random() < 0.5:
            return " ".join(self._rearranged(value.split(" "), may_resize))
        letters = self._rearranged(list(value), may_resize and len(value) > 1)
        for _ in range(min(len(letters), 3 if anew else 1)):
            letters[self._chance.randrange(len(letters))] = self._chance.choice(self._letters)
        return "".join(letters)

    def _items(self, items: list[Any], anew: bool, may_resize: bool) -> list[Any]:
        if not items:
            return items
        # Items of mixed types are a record, and rows of one length are a table.
        if len({type(item) for item in items}) == 1:
            items = self._rearranged(items, may_resize)
        ragged = len({len(item) if isinstance(item, (*_SEQUENCES, str)) else 0 for item in items}) > 1
        chosen = range(len(items)) if anew else [self._chance.randrange(len(items))]
        return [self.change(item, anew, ragged) if at in chosen else item for at, item in enumerate(items)]

    def _rearranged(self, items: list[Any], may_resize: bool) -> list[Any]:
        """Drops, repeats or moves one item. It never leaves none."""
        if len(items) == 0:
            return items
        items = list(items)
        item = items.pop(self._chance.randrange(len(items)))
        copies = self._chance.choice((0 if items else 1, 1, 2)) if may_resize else 1
        for _ in range(copies):
            items.insert(self._chance.randint(0, len(items)), item)
        return items


def _is_sorted(value: object) -> bool:
    if not isinstance(value, _SEQUENCES) or any(type(item) not in (int, float) for item in value):
        return False
    return list(value) == sorted(value)


def _keep_what_always_holds(arguments: Arguments, examples: list[Arguments]) -> None:
    """A task often assumes what all of its tests show: that a list is sorted, or that `n` is its length."""
    sized = [at for at in range(len(arguments)) if all(isinstance(each[at], (*_SEQUENCES, str)) for each in examples)]
    for at in sized:
        if all(_is_sorted(each[at]) and len(each[at]) > 2 for each in examples):
            arguments[at] = type(arguments[at])(sorted(arguments[at]))
    for left, right in itertools.combinations(sized, 2):
        if all(len(each[left]) == len(each[right]) for each in examples):
            length = min(len(arguments[left]), len(arguments[right]))
            arguments[left], arguments[right] = arguments[left][:length], arguments[right][:length]
    for at, number in itertools.product(sized, range(len(arguments))):
        if not all(type(each[number]) is int for each in examples):
            continue
        if all(each[number] == len(each[at]) for each in examples):
            arguments[number] = len(arguments[at])
        elif all(0 <= each[number] < len(each[at]) for each in examples):
            arguments[number] = min(arguments[number], len(arguments[at]) - 1)
