"""`--samples`, pass@k, and the table of `report --format csv`. The model is scripted."""

import csv
import io
import json

import pytest
from support.evaluations import command, right, summary_of, task_of, write_tasks
from support.model_server import ModelServer
from support.runs import RIGHT, block, task_flags

SEED = 5


def by_seed(request):
    """Task 0 is never right, task 1 only in its first sample, and task 2 always."""
    is_right = task_of(request) + (request.body["seed"] == SEED) >= 2
    return right(request) if is_right else block("pass")


def evaluate(smith, *flags, out="out"):
    with ModelServer(by_seed) as server:
        run = smith(*command(server, "--seed", SEED, "--max-steps", 1, *flags, out=out))
    assert run.returncode == 0, run.stderr
    return run, [(task_of(request), request.body["seed"]) for request in server.requests]


def table_of(smith, *paths):
    run = smith("report", *paths, "--format", "csv")
    assert run.returncode == 0, run.stderr
    return list(csv.DictReader(io.StringIO(run.stdout)))


def test_samples_are_added_in_shards_and_give_pass_at_k(smith):
    write_tasks(smith.folder, 3)
    out = smith.folder / "out"
    asked = evaluate(smith)[1]
    asked += evaluate(smith, "--samples", 3, "--shard", "0/2")[1]
    assert (summary_of(out)["missing_ids"], summary_of(out)["missing_shards"]) == (["1#2", "1#3"], [1])
    assert list(summary_of(out)["pass_at_k"]) == ["1"]
    run, last = evaluate(smith, "--samples", 3, "--shard", "1/2")
    assert len(asked + last) == len(set(asked + last)) == 9
    expected = pytest.approx({"1": 4 / 9, "2": 5 / 9, "3": 2 / 3})
    assert summary_of(out)["pass_at_k"] == expected
    assert summary_of(out)["passed_ids"] == ["1#1", "2#1", "2#2", "2#3"]
    assert "4 of 9 samples passed" in run.stdout
    assert "pass@3" in (out / "report.html").read_text()

    regraded = smith("grade", "mbpp", "--data", "data.jsonl", "--predictions", out / "predictions.jsonl", "--out", "g")
    assert "pass@2: 55.6%" in regraded.stdout
    assert json.loads(smith("report", "g", "--format", "json").stdout)["pass_at_k"] == expected
    assert "A and B pass as many samples" in smith("report", "out", "g").stdout

    rows = table_of(smith, "out", "g")
    assert len(rows) == 18
    assert [(row["task_id"], row["sample"], row["passed"]) for row in rows[3:5]] == [
        ("1", "1", "true"),
        ("1", "2", "false"),
    ]
    assert sum(int(row["input_tokens"]) for row in rows[:9]) == summary_of(out)["total_input_tokens"]


def test_no_cell_is_a_formula(smith):
    texts = ["=1+1", "+A1", "-2", "@SUM(A1)", "\t=1", "\r=1", " =1", '"=1', "a;=1", "a\n=1", "\x1b[0m=1", "\uff1d1"]
    summary = {"format_version": 1, "benchmark": "=b", "model": "@m", "total": len(texts) + 1, "passed": 1}
    summary |= dict.fromkeys(("total_input_tokens", "total_output_tokens", "total_time_seconds", "total_retries"), 0)
    summary |= {"passed_ids": ['a,"é"'], "failed_ids": texts, "error_ids": [], "refused_ids": []}
    (smith.folder / "s.json").write_text(json.dumps(summary | {"reasons": {text: text for text in texts}}))
    assert smith("report", "s.json", "-o", "table.csv").returncode == 0
    lines = (smith.folder / "table.csv").read_text().splitlines()
    assert len(lines) == len(texts) + 2
    for delimiter in ",;\t":
        cells = [cell.lstrip(' "') for line in lines for cell in next(csv.reader([line], delimiter=delimiter))]
        assert not [cell for cell in cells if cell.startswith(tuple("=+-@\uff1d"))]
    assert [row["task_id"] for row in csv.DictReader(lines)][:2] == ['a,"é"', "'=1+1"]


def test_a_run_is_one_row(smith):
    with ModelServer([RIGHT]) as server:
        smith("run", *task_flags(smith.folder), "--run-dir", "run", *server.flags)
    [row] = table_of(smith, "run")
    assert (row["task_id"], row["status"], row["stop_reason"], row["steps"]) == ("7", "", "solved", "1")
