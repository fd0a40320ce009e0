"""Prints the rows of the Parquet file on standard input as JSON Lines."""

import json
import sys
from collections.abc import Iterator
from importlib import import_module
from importlib.util import find_spec
from typing import Any

BATCH = 64


def rows() -> Iterator[dict[str, Any]]:
    if find_spec("pyarrow"):
        for batch in import_module("pyarrow.parquet").ParquetFile(sys.stdin.buffer).iter_batches(BATCH):
            yield from batch.to_pylist()
        return
    table = import_module("duckdb").execute("select * from read_parquet('/dev/stdin')")
    names = [column[0] for column in table.description]
    while batch := table.fetchmany(BATCH):
        yield from ({name: row[at] for at, name in enumerate(names)} for row in batch)


def finite(value: Any) -> Any:
    """pandas writes a missing value as NaN, which JSON lacks."""
    return None if isinstance(value, float) and value - value != 0 else value


if __name__ == "__main__":
    try:
        for row in rows():
            print(json.dumps({name: finite(value) for name, value in row.items()}, default=str))
    except Exception as error:
        sys.exit(str(error))
