"""Parquet data files: one reader, which smith installs, gives the same rows as JSON Lines do."""

import zipfile

import pytest
from support.evaluations import right, summary_of, write_tasks
from support.model_server import ModelServer
from support.parquet import reader_folder, write_parquet


def evaluate(smith, server, data):
    result = smith("eval", "mbpp", "--data", data, "--out", "out", *server.flags)
    assert result.returncode == 0, result.stderr
    return summary_of(smith.folder / "out")


def test_every_way_to_write_the_rows_gives_the_same_tasks(smith, parquet_reader):
    rows = write_tasks(smith.folder, 2)
    # pandas writes a missing number as NaN, which JSON does not have.
    rows = [row | {"score": float("nan"), "note": None} for row in rows]
    ways = [{"compression": name} for name in ("none", "snappy", "gzip", "zstd", "lz4", "brotli")]
    ways.append({"data_page_version": "2.0", "use_dictionary": False, "row_group_size": 1})
    with ModelServer(right) as server:
        assert evaluate(smith, server, "data.jsonl")["passed"] == 2
        # An evaluation refuses to go on with other tasks than those that it began with.
        for options in ways:
            write_parquet(smith.folder / "data [*].bin", rows, **options)
            assert evaluate(smith, server, "data [*].bin")["passed"] == 2, options
    assert len(server.requests) == 2


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data[:4],
        lambda data: data[:4] + bytes(200) + data[204:],
        lambda data: data[:-8] + b"\xff\xff\xff\x7fPAR1",
    ],
    ids=["cut", "pages", "footer"],
)
def test_a_damaged_file_is_named(smith, parquet_reader, damage):
    file = smith.folder / "data.parquet"
    write_parquet(file, write_tasks(smith.folder, 20))
    file.write_bytes(damage(file.read_bytes()))
    result = smith("cache", "pull", file.name)
    assert (result.returncode, "data.parquet: cannot be read as Parquet" in result.stderr) == (2, True), result.stderr
    assert "Traceback" not in result.stderr


def test_modules_in_the_current_folder_are_not_imported(smith, parquet_reader):
    write_parquet(smith.folder / "data.parquet", write_tasks(smith.folder, 1))
    (smith.folder / "arro3.py").write_text("raise SystemExit('the wrong module')")
    assert smith("cache", "pull", "data.parquet", env={"PYTHONPATH": str(smith.folder)}).returncode == 0


@pytest.mark.long
def test_a_package_with_another_checksum_is_not_installed(smith):
    for name in ("arro3_core", "arro3_io"):
        with zipfile.ZipFile(smith.folder / f"{name}-0.9.1-py3-none-any.whl", "w") as wheel:
            wheel.writestr(f"{name}-0.9.1.dist-info/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: 0.9.1\n")
            wheel.writestr(f"{name}-0.9.1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
            wheel.writestr(f"{name}-0.9.1.dist-info/RECORD", "")
    write_parquet(smith.folder / "data.parquet", write_tasks(smith.folder, 1))
    result = smith("cache", "pull", "data.parquet", env={"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(smith.folder)})
    assert (result.returncode, "cannot install the Parquet reader" in result.stderr) == (3, True), result.stderr
    assert "Expected sha256" in result.stderr
    assert [path.name for path in reader_folder(smith).iterdir()] == ["lock"]
