"""Answers with the official `swebench` package, in whose environment it runs: VERB, then JSON in and JSON out."""

import contextlib
import json
import sys
from pathlib import Path

from swebench.harness import grading, reporting, utils
from swebench.harness.log_parsers import PARSER_REGISTRY


def ids(cases):
    """What each [parser, log] names."""
    return [list(PARSER_REGISTRY[parser](log, None)) for parser, log in cases]


def reports(cases):
    """The report on each [row, path of a log]."""
    found = {}
    for row, log in cases:
        prediction = {"instance_id": row["instance_id"], "model_patch": "any"}
        found |= grading.get_eval_report(utils.make_test_spec(row), prediction, log, include_tests_status=True)
    return found


def summary(asked):
    """The summary that it makes of a predictions file and of the reports below the current folder."""
    predictions = {row["instance_id"]: row for row in utils.get_predictions_from_file(asked["predictions"], "", "")}
    made = reporting.make_run_report(predictions, asked["rows"], "smith", report_dir=asked["scratch"])
    return json.loads(Path(made).read_text())


if __name__ == "__main__":
    with contextlib.redirect_stdout(sys.stderr):
        answer = {"ids": ids, "reports": reports, "summary": summary}[sys.argv[1]](json.load(sys.stdin))
    json.dump(answer, sys.stdout)
