"""Runs beside the solution: evaluates expressions, and describes their values as plain data."""

import builtins

from function_task.values import describe, rebuild
from runner.session import Session

PLAIN = "_plain_"  # What a probe calls on each side of a comparison that it holds.

_test_variables: dict[str, object] = {}


def prepare(session: Session, function: str, preamble: str) -> list[str]:
    """The tests get a copy of the variables, where their imports cannot mend a solution and it cannot shadow `set`."""
    usable = [name for name in session.variables if name == function or name not in vars(builtins)]
    _test_variables.update({name: session.variables[name] for name in usable}, **{PLAIN: _plain})
    if preamble.strip():
        session.evaluate(preamble, _test_variables)
    return []


def probe(session: Session, *expressions: str) -> list[str]:
    return [describe(session.evaluate(expression, _test_variables)) for expression in expressions]


def _plain(value: object) -> object:
    # An array compares item by item, and a test may count on that.
    return value if type(value).__module__ == "numpy" else rebuild(describe(value))
