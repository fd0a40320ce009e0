"""CPython's own test modules give the same results in the sandbox as outside. `scripts/test-cpython` runs this.

Each module's source is piped in as the script, so its code stands where a model's does: its imports pass the
allow-list, and it runs under the audit hook and the default memory limit. The static check is off and `builtins` is
listed, because the tests use `eval` and `__code__` freely.
"""

import ast
import json
import subprocess
from fnmatch import fnmatch
from pathlib import Path

import pytest
from support.smith import Smith

PYTHON = "/usr/bin/python3"
LIBRARY = Path(subprocess.check_output([PYTHON, "-c", "import os; print(os.__file__, end='')"], text=True)).parent
SUITES = """
    abc argparse base64 binascii bisect calendar cmath collections colorsys configparser context contextlib
    contextlib_async copy csv dataclasses difflib enum fnmatch fractions functools graphlib heapq hmac html htmlparser
    ipaddress itertools keyword operator pprint random re reprlib secrets shlex statistics string struct textwrap types
    typing urlparse
"""
MOCK_SUITES = "testasync testcallable testhelpers testmagicmethods testmock testpatch testsealable testwith"

# The tests whose result a wall changes, by the words that show it.
EXPLAINED = {
    # The audit hook.
    "cannot start a process": """
        base64.TestMain.* calendar.CommandLineTestCase.* random.TestModule.test_after_fork
        graphlib.TestTopologicalSort.test_static_order_does_not_change_with_the_hash_seed
        re.ReTests.test_regression_gh94675 struct.StructTest.test_struct_cleans_up_at_runtime_shutdown
    """,
    # The allow-list, since this test names its modules only at run time.
    "import of 'sre_": "re.ImplementationTest.test_deprecated_modules",
    # Root skips these outside. In the sandbox it has no capabilities, so they run.
    "incompatible with CAP_DAC_OVERRIDE": "argparse.TestFileType*",
}

ABSENT = ("absent", "")
MARK = "RESULTS:"
EPILOGUE = f"""
def _run_all():
    import json, sys, unittest
    outcomes = {{}}
    class Result(unittest.TestResult):
        def startTest(self, test):
            outcomes[test.id()] = ["passed", ""]
            super().startTest(test)
    result = Result()
    unittest.defaultTestLoader.loadTestsFromModule(sys.modules["__main__"]).run(result)
    for kind in ("skipped", "expectedFailures", "failures", "errors"):
        for test, why in getattr(result, kind):
            outcomes[getattr(test, "test_case", test).id()] = [kind, why[-400:]]
    print("\\n{MARK}" + json.dumps(outcomes), file=sys.__stdout__)
_run_all()
"""


def source_of(name):
    """Where a module lies depends on the version of Python."""
    places = [f"test/test_{name}.py", f"test/test_{name}/__init__.py"]
    places += [f"{folder}/testmock/{name}.py" for folder in ("unittest/test", "test/test_unittest")]
    return next(LIBRARY / place for place in places if (LIBRARY / place).exists())


def as_script(path):
    """The module, with our report in place of its own block for `__main__`, and the modules that it imports."""
    tree = ast.parse(path.read_bytes())
    tree.body = [node for node in tree.body if not (isinstance(node, ast.If) and "__main__" in ast.unparse(node.test))]
    first = next(at for at, node in enumerate(tree.body) if isinstance(node, ast.Import))
    tree.body[first:first] = ast.parse(f"__file__ = {str(path)!r}").body
    names = {alias.name for node in ast.walk(tree) if isinstance(node, ast.Import) for alias in node.names}
    names |= {node.module for node in ast.walk(tree) if isinstance(node, ast.ImportFrom) and node.module}
    return ast.unparse(tree) + EPILOGUE, sorted({f"{name.partition('.')[0]}.*" for name in names})


def outcomes_of(run):
    assert MARK in run.stdout, run.stdout[-2000:] + run.stderr[-2000:]
    found = json.loads(run.stdout.rpartition(MARK)[2].partition("\n")[0])
    return {test.removeprefix("__main__."): outcome for test, outcome in found.items()}


def is_explained(test, usual, ours):
    """The test is listed, and what it says shows that the listed wall is the cause."""
    return any(
        words in usual[1] + ours[1] and any(fnmatch(test, pattern) for pattern in patterns.split())
        for words, patterns in EXPLAINED.items()
    )


@pytest.mark.parametrize("name", [*SUITES.split(), *MOCK_SUITES.split()])
def test_the_results_are_those_of_cpython(tmp_path, name):
    smith = Smith(tmp_path)
    script, imports = as_script(source_of(name))
    config = {"authorized_imports": ["@default", "builtins", *imports], "disabled_walls": ["static_check"]}
    (tmp_path / "config.json").write_text(json.dumps(config | {"max_execution_time_seconds": 900}))
    inside = outcomes_of(smith("sandbox", "config.json", "--allow-read", LIBRARY, stdin=script, timeout=1000))
    options = {"cwd": tmp_path, "env": smith.env, "capture_output": True, "encoding": "utf-8", "timeout": 1000}
    outside = outcomes_of(subprocess.run([PYTHON, "-BXutf8", "-"], input=script, **options))

    kinds = [kind for kind, _ in outside.values()]
    assert kinds.count("passed") > len(kinds) / 2, "the module does not work as a script"
    differing = {
        f"{name}.{test}": (outside.get(test, ABSENT), inside.get(test, ABSENT))
        for test in outside.keys() | inside.keys()
        if outside.get(test, ABSENT)[0] != inside.get(test, ABSENT)[0]
    }
    print(f"{name}: {len(kinds)} tests, {kinds.count('passed')} pass outside, {len(differing)} differ")
    for test, (usual, ours) in sorted(differing.items()):
        print(f"  {test}: {usual[0]} outside, {ours[0]} inside", *(usual[1] + ours[1]).strip().splitlines()[-1:])
    assert [test for test, sides in differing.items() if not is_explained(test, *sides)] == []
