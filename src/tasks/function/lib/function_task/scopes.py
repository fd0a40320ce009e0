"""Which global names a statement uses, by the compiler's own tables. The `symtable` module is slow to import."""

from __future__ import annotations

import _symtable  # type: ignore[import-not-found]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_GLOBAL_SCOPES = (_symtable.GLOBAL_EXPLICIT, _symtable.GLOBAL_IMPLICIT)


def globals_of(source: str) -> tuple[set[str], set[str]]:
    """Those that it reads at any depth, or declares; and those that its top level gives a value."""
    top = _symtable.symtable(source, "<step>", "exec")
    assigned = {name for name, flags in top.symbols.items() if flags & (_symtable.DEF_LOCAL | _symtable.DEF_IMPORT)}
    return _reads(top) | {name for name, flags in top.symbols.items() if flags & _symtable.USE}, assigned


def _reads(table: Any) -> set[str]:
    names = set()
    for name, flags in table.symbols.items():
        scope = (flags >> _symtable.SCOPE_OFF) & _symtable.SCOPE_MASK
        if scope == _symtable.GLOBAL_EXPLICIT or (flags & _symtable.USE and scope in _GLOBAL_SCOPES):
            names.add(name)
    return names.union(*map(_reads, table.children))
