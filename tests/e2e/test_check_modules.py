"""scripts/check-modules, on a tree of three modules: each of its rules can fail."""

import shutil
import subprocess

import pytest
from support.repos import put
from support.smith import ROOT

TREE = {
    "docs/architecture.md": "top/ mid/ low/\n",
    "src/low/CMakeLists.txt": "smith_module(low)\n",
    "src/mid/CMakeLists.txt": "smith_module(mid\n             USES low LIBRARIES z)\n",
    "src/top/CMakeLists.txt": "smith_module(top USES mid)\n",
    "src/top/a.cpp": '#include <sys/types.h>\n#include "low/a.h"\n#include "top/a.h"\n',
}


def check(folder, changes):
    (folder / "scripts").mkdir()
    for name in ("check-modules", "common.sh"):
        shutil.copy(ROOT / "scripts" / name, folder / "scripts")
    put(folder, TREE | changes)
    return subprocess.run([folder / "scripts/check-modules"], capture_output=True, text=True, timeout=60)


def test_a_sound_tree_passes(tmp_path):
    done = check(tmp_path, {})
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize(
    ("path", "text", "complaint"),
    [
        ("src/mid/a.h", '#include "top/a.h"\n', "mid may use only low, mid"),
        ("src/mid/a.h", "#  include <top/a.h>\n", "mid may use only low, mid"),
        ("src/mid/a.h", '#include "low/../top/a.h"\n', "mid may use only low, mid"),
        ("src/low/CMakeLists.txt", "smith_module(low USES top)\n", "use each other"),
        ("src/new/CMakeLists.txt", "smith_module(new)\n", "does not name new/"),
    ],
    ids=["upward", "angled", "roundabout", "cycle", "undocumented module"],
)
def test_a_broken_rule_is_named(tmp_path, path, text, complaint):
    done = check(tmp_path, {path: text})
    assert done.returncode == 1
    assert complaint in done.stderr
