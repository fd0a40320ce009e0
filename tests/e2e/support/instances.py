"""Lays out a SWE-bench bug on its project's source release from PyPI, as a developer would have it.

    cd tests/e2e && ../../build/venv/bin/python -m support.instances sympy__sympy-14711 /tmp/bug

FOLDER/repo is the release, committed, with the bug's tests added but not committed. FOLDER/venv holds its
dependencies and an editable install. FOLDER/statement.txt is the issue, and FOLDER/check.txt the test command.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from support.repos import commit_all
from support.smith import shared_data


@dataclass
class Instance:
    repo: Path
    venv: Path
    statement: str
    check: str
    gold_patch: str

    @property
    def env(self):
        """What activating the virtual environment sets."""
        return {"VIRTUAL_ENV": str(self.venv), "PATH": f"{self.venv}/bin:/usr/local/bin:/usr/bin:/bin"}


def edits_of(patch):
    """Each hunk as a path, its old text and its new text."""
    for path, hunks in re.findall(r"^\+\+\+ b/(\S+)\n((?:[-+@ ].*\n)+)", patch, re.MULTILINE):
        for hunk in re.split(r"^@@.*\n", hunks, flags=re.MULTILINE)[1:]:
            lines = hunk.splitlines(keepends=True)
            yield path, *("".join(line[1:] for line in lines if line[0] != other) for other in "+-")


def find_row(name, instance_id):
    with shared_data(f"swebench/{name}").open() as lines:
        return next(json.loads(line) for line in lines if f'"{instance_id}"' in line[:400])


def find_python(version):
    """That CPython, from the system or from pyenv."""
    pyenv = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv"))
    found = [*Path("/usr/bin").glob(f"python{version}"), *pyenv.glob(f"versions/{version}.*/bin/python")]
    if not found:
        pytest.skip(f"this bug needs Python {version}: pyenv install {version}")
    return found[0]


def install_release(recipe, folder):
    def pip(*args, **variables):
        command = [folder / "venv/bin/python", "-m", "pip", "--quiet", "--disable-pip-version-check", *args]
        subprocess.run(command, check=True, cwd=folder, env=os.environ | variables)

    subprocess.run([find_python(recipe["python"]), "-m", "venv", folder / "venv"], check=True)
    pip("install", "--no-deps", "wheel<0.44", *recipe["dependencies"])
    package, plain = recipe["package"], ("--no-deps", "--no-build-isolation")
    pip("download", *plain, "--no-binary", package, f"{package}=={recipe['release']}")
    (folder / "repo").mkdir()
    archive = next(folder.glob("*.tar.gz"))
    subprocess.run(["tar", "xf", archive, "--no-same-owner", "--strip-components=1", "-C", folder / "repo"], check=True)
    archive.unlink()
    if recipe["install"]:
        pip("install", *plain, "-e", "repo", SETUPTOOLS_SCM_PRETEND_VERSION=recipe["release"])


def lay_out(instance_id, folder):
    """A layout that is complete is used again. One that is not is removed first."""
    recipe = find_row("instances.jsonl", instance_id)
    row = find_row("SWE-bench_Verified.test.jsonl", instance_id)
    folder = Path(folder).resolve()
    instance = Instance(
        folder / "repo", folder / "venv", row["problem_statement"], recipe["test_command"], row["patch"]
    )
    if (folder / "check.txt").exists():
        return instance
    for part in (instance.repo, instance.venv):
        shutil.rmtree(part, ignore_errors=True)
    folder.mkdir(parents=True, exist_ok=True)
    install_release(recipe, folder)

    def patch(text, *flags):
        command = ["patch", "--batch", "--silent", "--no-backup-if-mismatch", "-p1", *flags]
        subprocess.run(command, input=text.encode(), cwd=instance.repo, check=True)

    if recipe["status"] == "seeded":
        patch(row["patch"] + row["test_patch"], "--reverse")
    commit_all(instance.repo)
    patch(row["test_patch"], "--forward")
    (folder / "statement.txt").write_text(instance.statement)
    (folder / "check.txt").write_text(instance.check)
    return instance


if __name__ == "__main__":
    bug = lay_out(*sys.argv[1:])
    print(f"cd {bug.repo} && . ../venv/bin/activate")
    print('smith run - --check "$(cat ../check.txt)" <../statement.txt')
