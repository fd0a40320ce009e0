"""Every instance that has a test image, through the real pull, run and grade path. See scripts/test-swebench."""

import json

import pytest
from support.images import every_id, swe_images  # noqa: F401
from support.smith import Smith
from support.swebench import grade, wrong_patch


@pytest.mark.parametrize("name", every_id())
def test_gold_resolves_it_and_an_empty_or_wrong_patch_does_not(tmp_path, swe_images, name):  # noqa: F811
    row, smith = swe_images.row(name), Smith(tmp_path)
    # One cache for all, so that the layers which they share are pulled once.
    smith.env["SMITH_IMAGES_FOLDER"] = str(tmp_path.parent / "images")
    patches = {"gold": row["patch"], "wrong": wrong_patch(row), "empty": ""}
    graded = grade(smith, [row | {"instance_id": kind} for kind in patches], patches)
    official = graded.official
    assert official["resolved_ids"] == ["gold"], graded.process.stderr
    assert (official["unresolved_ids"], official["empty_patch_ids"]) == (["wrong"], ["empty"]), graded.process.stderr
    # The wrong patch fails for the bug itself, and breaks nothing.
    tests = graded.report("wrong")["wrong"]["tests_status"]
    assert tests["FAIL_TO_PASS"]["failure"]
    assert tests["PASS_TO_PASS"]["success"] == json.loads(row["PASS_TO_PASS"])
