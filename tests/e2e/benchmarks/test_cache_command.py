"""Data sets by name, from a hub on loopback; and what `smith cache` and `smith doctor` show and remove."""

import fcntl
import gzip
import json
import os
import signal
import time
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest
from support.hosts import NO_USER_NAMESPACES, descendants, eventually, expect_to_end
from support.oci import Layout, archive_of
from support.relay import Relay
from support.repos import put
from support.smith import shared_data

LITE = shared_data("swebench/SWE-bench_Lite.dev.jsonl")
PARQUET = shared_data("swebench/SWE-bench_Lite.dev.parquet")
LITE_REVISION = "b0dde1093fe417d83b7184254edf8199c1f0dff5"
# With no Python, the Parquet reader can be neither installed nor run.
WITHOUT_READER = {"PATH": "/nowhere"}


def rows_of(path):
    return [json.loads(line) for line in Path(path).read_text().split("\n") if line]


def serve_data(request, most_rows=100):
    """Like the real service, it cuts the cells of a page that is too large: here, one of over `most_rows`."""
    address = urlsplit(request.path)
    if address.path == "/rows":
        asked = {name: value for name, (value,) in parse_qs(address.query).items()}
        source = {
            "SWE-bench/SWE-bench_Lite": LITE,
            "SWE-bench/SWE-bench_Verified": LITE.with_name("SWE-bench_Verified.test.jsonl"),
        }
        lines, start, length = (
            source[asked["dataset"]].read_bytes().splitlines(),
            int(asked["offset"]),
            int(asked["length"]),
        )
        cut = {"patch": "diff"} if length > most_rows else {}
        page = [
            {"row_idx": at, "row": json.loads(line) | cut, "truncated_cells": list(cut)}
            for at, line in enumerate(lines[start : start + length], start)
        ]
        request.reply(200, json.dumps({"rows": page, "num_rows_total": len(lines), "partial": False}).encode())
    elif address.path == f"/datasets/SWE-bench/SWE-bench_Lite/resolve/{LITE_REVISION}/data/dev-00000-of-00001.parquet":
        request.reply(302, headers={"Location": "/storage/lite"})
    elif address.path == "/storage/lite":
        request.reply(200, PARQUET.read_bytes())
    elif address.path.startswith(("/google-research/", "/evalplus/")):
        request.reply(200, shared_data(f"mbpp/{Path(address.path).name}").read_bytes())
    elif address.path.startswith("/openai/human-eval/"):
        request.reply(200, shared_data("humaneval/HumanEval.jsonl.gz").read_bytes())
    else:
        request.reply(404)


@pytest.fixture
def hub(smith, parquet_reader):
    with Relay(serve_data) as relay:
        smith.env |= {"HF_ENDPOINT": relay.url + "/", "SMITH_GITHUB_ENDPOINT": relay.url}
        yield relay


def cache(smith, *args, code=0, **options):
    ran = smith("cache", *args, **options)
    assert ran.returncode == code, ran.stderr
    return ran.stdout if code == 0 else ran.stderr


def pulled_rows(smith, name, **options):
    return rows_of(cache(smith, "pull", name, "--no-images", **options).strip())


def kept(smith, kind):
    return sorted(item["name"] for item in json.loads(cache(smith, "list", "--json"))[kind]["items"])


@pytest.mark.long
def test_each_split_of_mbpp_comes_from_one_download(smith, hub):
    sizes = {"mbpp": 257, "MBPP:train": 120, "mbpp:validation": 43, "mbpp:prompt": 7, "mbpp:all": 427}
    sizes |= {"mbpp-full": 500, "mbpp-full:all": 974, "mbpp-plus": 378, "humaneval": 164}
    assert {name: len(pulled_rows(smith, name)) for name in sizes} == sizes
    assert len(hub.paths) == 4
    assert pulled_rows(smith, "mbpp:all") == json.loads(shared_data("mbpp/sanitized-mbpp.json").read_text())
    plus = gzip.decompress(shared_data("mbpp/MbppPlus-OriginFmt.jsonl.gz").read_bytes())
    assert pulled_rows(smith, "mbpp+") == [json.loads(line) for line in plus.splitlines()]


@pytest.mark.parametrize(("env", "way"), [({}, "/storage/"), (WITHOUT_READER, "/rows?")], ids=["parquet", "json"])
def test_swebench_is_downloaded_once_with_or_without_a_parquet_reader(smith, hub, env, way):
    assert pulled_rows(smith, "lite:dev", env=env) == rows_of(LITE)
    assert hub.paths[-1].startswith(way)
    hub.paths.clear()
    assert pulled_rows(smith, "SWE-bench/SWE-bench_Lite:dev", env=WITHOUT_READER) == rows_of(LITE)
    assert hub.paths == []


@pytest.mark.long
def test_verified_comes_in_pages_where_its_parquet_file_has_moved(smith, hub):
    assert pulled_rows(smith, "swebench") == rows_of(LITE.with_name("SWE-bench_Verified.test.jsonl"))


def test_cut_cells_and_a_rate_limit_cost_only_more_requests(smith, hub):
    hub.answer = lambda request: (
        request.reply(429, headers={"Retry-After": "0"}) if len(hub.paths) == 2 else serve_data(request, 10)
    )
    assert pulled_rows(smith, "lite:dev", env=WITHOUT_READER) == rows_of(LITE)


@pytest.mark.parametrize(
    ("answer", "name", "said"),
    [
        (lambda request: request.reply(200, b"<p>Log in</p>"), "lite:dev", "did not send rows"),
        (lambda request: request.reply(403), "lite:dev", "HTTP 403"),
        (lambda request: serve_data(request, 0), "lite:dev", "cuts row 1 short"),
        (lambda request: request.reply(200, bytes(255_053)), "mbpp", "checksum"),
    ],
)
def test_a_bad_download_is_named_and_not_kept(smith, hub, answer, name, said):
    hub.answer = answer
    error = cache(smith, "pull", name, "--no-images", code=3, env=WITHOUT_READER)
    assert said in error
    assert "--data FILE" in error
    hub.answer = serve_data
    assert pulled_rows(smith, name)


def test_a_wrong_name_lists_the_right_ones(smith, hub):
    assert "test, dev" in cache(smith, "pull", "lite:train", code=2)
    assert "swebench-lite, mbpp" in cache(smith, "pull", "--data", "verifeid", code=2)
    assert hub.paths == []


def test_a_parquet_file_must_be_whole(smith, parquet_reader):
    assert cache(smith, "pull", PARQUET, "--no-images") == ""
    (smith.folder / "cut.parquet").write_bytes(PARQUET.read_bytes()[:5000])
    assert "cut.parquet: cannot be read as Parquet" in cache(smith, "pull", "cut.parquet", code=2)


def test_a_bad_row_is_named_by_line_and_field(smith):
    rows = rows_of(LITE)[:3]
    rows[2]["problem_statement"] = 7
    (smith.folder / "a.jsonl").write_text("\n\n".join(map(json.dumps, rows)))
    assert "a.jsonl: line 5: problem_statement" in cache(smith, "pull", "a.jsonl", "--no-images", code=2)
    (smith.folder / "a.json").write_text(json.dumps(rows, indent=1))
    line = 2 + 2 * (len(rows[0]) + 2)
    assert f"a.json: row 3 (line {line}): problem_statement" in cache(smith, "pull", "a.json", "--no-images", code=2)


def test_the_images_of_chosen_tasks_are_pulled(smith, tmp_path):
    layout = Layout(tmp_path / "layout")
    rows = rows_of(LITE)[:5]
    for at, row in enumerate(rows):
        row["image"] = layout.add_image(f"i{at}", [layout.add_layer(archive_of({"name": b"%d" % at}))])
    (smith.folder / "rows.json").write_text(json.dumps(rows))
    pull = ("pull", "swebench", "--data", "rows.json")
    assert cache(smith, *pull, "--limit", 4, "--shard", "1/2").split() == [rows[1]["image"], rows[3]["image"]]
    assert cache(smith, *pull, "--ids", rows[4]["instance_id"]).split() == [rows[4]["image"]]
    assert "no task x" in cache(smith, *pull, "--ids", "x", code=2)
    assert len(kept(smith, "images")) == 3


def add_run(smith, name, days):
    journal = smith.folder / "smith/state/runs" / name / "journal.jsonl"
    journal.parent.mkdir(parents=True)
    journal.write_text("{}\n")
    for path in (journal, journal.parent):
        os.utime(path, (time.time() - days * 86400,) * 2)
    return journal


def test_a_run_is_removed_only_by_name_or_age(smith):
    for name, days in {"new": 0, "named": 1, "old": 40.5}.items():
        add_run(smith, name, days)
    assert "40 days ago" in cache(smith, "list")
    cache(smith, "prune")
    cache(smith, "prune", "images", "models", "datasets")
    assert "--older-than" in cache(smith, "prune", "runs", code=2)
    assert "say of what" in cache(smith, "prune", "--older-than", 30, code=2)
    assert "nothing was removed" in cache(smith, "prune", "named", "..", code=2)
    assert "Would remove old" in cache(smith, "prune", "runs", "--older-than", 30, "--dry-run")
    assert kept(smith, "runs") == ["named", "new", "old"]
    cache(smith, "prune", "runs", "--older-than", 30)
    assert kept(smith, "runs") == ["named", "new"]
    cache(smith, "prune", "named")
    assert kept(smith, "runs") == ["new"]


def test_a_run_that_is_going_on_is_kept(smith):
    with add_run(smith, "live", 40).open("a") as journal:
        fcntl.lockf(journal, fcntl.LOCK_EX)
        assert "Kept live" in cache(smith, "prune", "runs", "--older-than", 0)
    assert "Removed live" in cache(smith, "prune", "runs", "--older-than", 0)


def test_prune_clears_unfinished_downloads_and_keeps_whole_and_running_ones(smith, hub):
    cache(smith, "pull", "mbpp")
    models = put(
        smith.folder / "smith/cache/models",
        {
            "whole/ready.json": '{"format_version": 1}',
            "whole/store/x": "x",
            "half/download/w.part": "x",
            "busy/download/w.part": "x",
        },
    )
    with (models / "busy/lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert "unfinished, in use" in cache(smith, "list", "models")
        assert "of unfinished downloads" in cache(smith, "prune")
    assert (kept(smith, "models"), kept(smith, "datasets")) == (["local/busy", "local/whole"], ["mbpp"])
    cache(smith, "prune", "local/whole", "mbpp-sanitized")
    assert (kept(smith, "models"), kept(smith, "datasets")) == (["local/busy"], [])


def test_prune_clears_the_files_of_a_killed_sandbox_and_not_those_of_a_living_one(smith):
    temporary = put(smith.folder / "tmp", {"smith-backup/mine": "mine"})
    smith.env["TMPDIR"] = str(temporary)
    with smith.start("sandbox", prefix=NO_USER_NAMESPACES) as sandbox:
        try:
            sandbox.stdin.write("open('/tmp/agent/note', 'w').close()\nimport time\ntime.sleep(600)\n")
            sandbox.stdin.close()
            [note] = eventually(lambda: list(temporary.rglob("note")), "the code's file")
            assert "No crash" in cache(smith, "prune")
            assert note.exists()
            processes = [sandbox.pid, *descendants(sandbox.pid)]
            with expect_to_end(processes):
                for process in processes:  # First stopped, so that none tidies up after another.
                    os.kill(process, signal.SIGSTOP)
                for process in reversed(processes):
                    os.kill(process, signal.SIGKILL)
        finally:
            sandbox.kill()
    assert note.exists()
    assert "1 killed sandbox" in cache(smith, "prune")
    assert [path.name for path in temporary.iterdir()] == ["smith-backup"]


def test_doctor_says_whether_images_can_run(smith):
    def findings(**options):
        return {found["name"]: found for found in json.loads(smith("doctor", "--json", **options).stdout)["images"]}

    assert all(found["available"] for found in findings().values())
    refused = findings(prefix=NO_USER_NAMESPACES)["run"]
    assert not refused["available"]
    assert "namespaces" in refused["detail"]
