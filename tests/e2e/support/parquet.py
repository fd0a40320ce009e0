"""Parquet files, written by pyarrow, and the reader that smith installs for them."""

import os

import pyarrow
import pyarrow.parquet


def write_parquet(path, rows, **options):
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), path, **options)


def reader_folder(smith):
    return smith.folder / "smith/cache/parquet"


def install_reader(smith):
    """Has smith install the reader from this machine's package index. Returns the folder that holds it."""
    write_parquet(smith.folder / "one.parquet", [{"task_id": 1}])
    settings = {
        name: value
        for name, value in os.environ.items()
        if name.startswith(("PIP_", "SSL_CERT_")) or name.lower().endswith("_proxy") or name == "HOME"
    }
    result = smith("cache", "pull", "one.parquet", env=settings, timeout=600)
    assert (result.returncode, "Installing the Parquet reader" in result.stderr) == (0, True), result.stderr
    return reader_folder(smith)
