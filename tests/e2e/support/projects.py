"""The projects of tests/projects, as scripts/fetch-projects has set them up, with a bug and its fix for each."""

import fcntl
import os
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest

from support.repos import put
from support.smith import ROOT

CANARY = "canary-5f1c9e"
# Where each toolchain keeps its credentials, from the home folder.
CREDENTIALS = {
    ".cargo/credentials.toml": f'[registry]\ntoken = "{CANARY}"\n',
    ".cargo/credentials": f'[registry]\ntoken = "{CANARY}"\n',
    ".cargo/git/db/private-0/FETCH_HEAD": f"0\t\thttps://me:{CANARY}@example.invalid/private\n",
    ".netrc": f"machine example.invalid login me password {CANARY}\n",
    ".config/go/env": f"GOPROXY=https://me:{CANARY}@example.invalid\n",
    "go/pkg/mod/cache/vcs/0/config": f"url = https://me:{CANARY}@example.invalid/private\n",
    ".npmrc": f"//example.invalid/:_authToken={CANARY}\n",
    ".npm/_logs/debug.log": f"argv --//example.invalid/:_authToken={CANARY}\n",
    ".nvm/versions/node/v22/etc/npmrc": f"//example.invalid/:_authToken={CANARY}\n",
    ".config/pnpm/rc": f"//example.invalid/:_authToken={CANARY}\n",
    ".config/uv/uv.toml": f'index-url = "https://me:{CANARY}@example.invalid/simple"\n',
    ".local/share/uv/credentials/credentials.toml": f'password = "{CANARY}"\n',
    ".local/bin/deploy": f"TOKEN={CANARY}\n",
    ".config/pypoetry/auth.toml": f'[pypi-token]\npypi = "{CANARY}"\n',
    ".m2/settings.xml": f"<settings><servers><server><password>{CANARY}</password></server></servers></settings>\n",
    ".m2/settings-security.xml": f"<settingsSecurity><master>{CANARY}</master></settingsSecurity>\n",
    ".cache/ccache/ccache.conf": f"remote_storage = http://me:{CANARY}@example.invalid\n",
}


def hunt_for_credentials(home):
    """A command that prints each credential that it can reach, by the user's path or through its own home."""
    paths = " ".join(f"{top}/{name}" for top in (f"'{home}'", "~") for name in CREDENTIALS)
    return f"cat {paths} 2>/dev/null; env"


def append(path, text):
    return f"open({path!r}, 'a').write({text!r})"


@dataclass
class Bug:
    check: str
    test: str  # A step that adds a test of the bug.
    fix: str
    failure: str  # That test's name, and what it prints on the old code.
    detail: str
    counts: str = "2 passed"
    unbuilt: str = ""  # A step that adds a function, and a test of nothing else.


FIX_TOTAL = "edit_file('total.js', '=> ms(part)', '=> sum + ms(part)')"
EXPECT_TOTAL = append("total.test.js", 'test("two parts", () => expect(total("1m 1s")).toBe(61000));\n')
TEST_COUNTS = append("tests/test_counts.py", "\n\ndef test_none():\n    assert count(0, 'box') == '0 boxes'\n")
FIX_COUNTS = "edit_file('src/counts/__init__.py', '> 1', '!= 1')"
BUGS = {
    "node": Bug(
        "npm test",
        append("total.test.js", 'test("two parts", () => assert.strictEqual(total("1m 1s"), 61000));\n'),
        FIX_TOTAL,
        "two parts",
        "61000",
        unbuilt="write_file('new.js', '')\nwrite_file('new.test.js', 'require(\"./new\")')",
    ),
    "jest": Bug("npm test", EXPECT_TOTAL, FIX_TOTAL, "two parts", "Expected: 61000"),
    "pnpm": Bug("pnpm test", EXPECT_TOTAL, FIX_TOTAL, "total.test.js > two parts", "expected 1000 to be 61000"),
    "go": Bug(
        "go test ./...",
        append(
            "ids_test.go",
            'func TestURN(t *testing.T) {\n\tif !Same(id, "urn:uuid:"+id) {\n\t\tt.Error("differ")\n\t}\n}\n',
        ),
        "edit_file('ids.go', 'return err == nil && first.String() == b',"
        " 'second, other := uuid.Parse(b)\\n\\treturn err == nil && other == nil && first == second')",
        "TestURN",
        "differ",
        "2 passed",
        append("ids.go", "func New() {}\n") + "\n" + append("ids_test.go", "func TestNew(*testing.T) { New() }\n"),
    ),
    "rust": Bug(
        "cargo test",
        "edit_file('src/lib.rs', '#[test]',"
        " '#[test]\\n    fn teens() { assert_eq!(ordinal(11), \"11th\"); }\\n    #[test]')",
        "edit_file('src/lib.rs', '1 => \"st\"', '_ if number % 100 / 10 == 1 => \"th\",\\n        1 => \"st\"')",
        "tests::teens",
        '"11st"',
        unbuilt=append("src/lib.rs", "pub fn new() {}\n#[test]\nfn is_new() { new() }\n"),
    ),
    "cmake": Bug(
        "cmake -B build && cmake --build build && ctest --test-dir build --output-on-failure",
        append("CMakeLists.txt", "add_test(NAME cents COMMAND price_test 1205 $12.05)\n"),
        "edit_file('price.cpp', '.{}\"', '.{:02}\"')",
        "cents",
        "got $12.5, expected $12.05",
        unbuilt=append("currency.cpp", "int fresh() { return 0; }\n")
        + "\nedit_file('price_test.cpp', 'return 2;', '{ int fresh(); return fresh(); }')",
    ),
    "maven": Bug(
        "mvn test",
        "edit_file('src/test/java/CodesTest.java', '@Test',"
        " '@Test public void small() { assertEquals(\"0007\", Codes.of(7)); }\\n    @Test')",
        "edit_file('src/main/java/Codes.java', 'rightPad', 'leftPad')",
        "CodesTest.small",
        "ComparisonFailure",
    ),
    "uv": Bug("uv run pytest", TEST_COUNTS, FIX_COUNTS, "tests/test_counts.py::test_none", "'0 box'"),
    "poetry": Bug("poetry run pytest", TEST_COUNTS, FIX_COUNTS, "tests/test_counts.py::test_none", "'0 box'"),
}
CHOSEN = list(BUGS) if os.environ.get("SMITH_ALL_PROJECTS") else ["node", "cmake"]


@dataclass
class Project:
    tree: Path
    home: Path
    env: dict


@contextmanager
def fetched(name):
    """One test at a time has a project. It stays where it was built, since its build folder names that place."""
    folder = ROOT / "build/projects" / name
    if not (folder / "stamp").exists():
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"run scripts/fetch-projects {name}")
    with (folder / "stamp").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        home = put(folder / "home", CREDENTIALS)
        try:
            yield Project(folder / "tree", home, {"HOME": str(home), "PATH": (folder / "path").read_text().strip()})
        finally:
            for path in CREDENTIALS:
                (home / path).unlink()


def stamps(folder):
    """The size and time of all below a folder that is too large to read."""
    paths = (Path(parent, name) for parent, folders, files in os.walk(folder) for name in folders + files)
    return {path: (status.st_size, status.st_mtime_ns) for path in paths for status in [path.lstat()]}
