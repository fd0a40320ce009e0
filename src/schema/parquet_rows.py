"""Prints the Parquet file on standard input as JSON Lines: parquet_rows.py FOLDER, where FOLDER holds arro3."""

import resource
import sys
from importlib import import_module

# A small file can claim to hold any amount of data.
MAX_MEMORY_BYTES = 4 << 30

if __name__ == "__main__":
    _, allowed = resource.getrlimit(resource.RLIMIT_DATA)
    if not 0 <= allowed < MAX_MEMORY_BYTES:
        resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    sys.path.append(sys.argv[1])
    try:
        arrow = import_module("arro3.io")
        arrow.write_ndjson(arrow.read_parquet(sys.stdin.buffer, batch_size=64), sys.stdout.buffer, explicit_nulls=True)
    except BaseException as error:  # A panic of the Rust code is not an Exception.
        sys.exit(str(error))
