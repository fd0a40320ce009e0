"""Runs in the judge: says which of several functions' values for one input are the same."""

import math

from function_task.values import rebuild
from runner.session import Session


def label(_session: Session, *described: str) -> list[str]:
    """Gives, for each value, the position of the first that equals it. An empty text, for no value, stays empty."""
    labels = []
    distinct: dict[int, object] = {}
    for at, text in enumerate(described):
        try:
            value = rebuild(text)
            first = next((known for known, other in distinct.items() if _same(value, other)), at)
        except Exception:  # The text comes from the model's code, and may be anything.
            labels.append("")
            continue
        distinct.setdefault(first, value)
        labels.append(str(first))
    return labels


def _same(left: object, right: object) -> bool:
    """Equality, but for rounding errors."""
    if isinstance(left, float) and isinstance(right, float):
        return math.isclose(left, right, abs_tol=1e-9) or (math.isnan(left) and math.isnan(right))
    if isinstance(left, (list, tuple)) and isinstance(right, type(left)):
        return len(left) == len(right) and all(map(_same, left, right))
    return bool(left == right)
