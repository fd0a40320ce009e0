"""The imports that a model leaves out because it takes them for granted."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

_MODULES = "bisect cmath collections copy functools heapq itertools math operator re statistics string sys"
# None of these is a builtin, or a likely name for a variable that was never set.
_MEMBERS = {
    "bisect": "bisect_left bisect_right",
    "collections": "Counter OrderedDict defaultdict deque",
    "copy": "deepcopy",
    "functools": "lru_cache reduce",
    "heapq": "heapify heappop heappush nlargest nsmallest",
    "itertools": "accumulate chain combinations combinations_with_replacement groupby permutations zip_longest",
    "math": "ceil comb cos factorial floor gcd isqrt log log10 log2 pi sin sqrt tan",
    "operator": "itemgetter",
    "typing": "Any Callable Dict Iterable List Optional Sequence Set Tuple Union",
}
_IMPORT_OF = {module: f"import {module}" for module in _MODULES.split()} | {
    name: f"from {module} import {name}" for module, names in _MEMBERS.items() for name in names.split()
}


def imports_for(undefined: Iterable[str]) -> list[str]:
    return sorted({_IMPORT_OF[name] for name in undefined if name in _IMPORT_OF})
