"""SWE-bench instances as images laid out like the official ones, served from a registry on loopback.

    cd tests/e2e && ../../build/venv/bin/python -m support.images /tmp/rows.jsonl sympy__sympy-14711

builds the images (by default all), writes their rows, and serves them until it is interrupted.

Each has glibc 2.28, bash, git and conda-forge's Python, and neither ripgrep nor ctags. `conda` is a stand-in that only
activates, and `tox` one that only runs pytest. Builds are kept in build/test-images.
"""

import fcntl
import hashlib
import json
import signal
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from support import image_layers
from support.instances import find_row
from support.oci import Layout
from support.registry import Registry
from support.smith import ROOT, shared_data

HOME = (ROOT / "build" / "test-images").resolve()
# Raise it to have the images built again, after a change to what they hold.
BUILT = HOME / "1"

QUICK = ["sympy__sympy-14711", "sympy__sympy-13480", "django__django-11119"]
# As the older official images: the fix is in a later commit, and the changes of the set-up are not committed.
OLDER = ["sympy__sympy-14711", "pytest-dev__pytest-5262", "sphinx-doc__sphinx-9320"]
ON_PYTHON_3_5 = "django__django-11119"

SETTINGS = {
    "Env": ["PATH=/opt/miniconda3/bin:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", "TZ=Etc/UTC"],
    "WorkingDir": "/testbed/",
    "Cmd": ["/bin/bash"],
}


def every_id():
    with shared_data("swebench/instances.jsonl").open() as lines:
        return [json.loads(line)["instance_id"] for line in lines]


def recipe_of(instance_id):
    recipe = find_row("instances.jsonl", instance_id)
    return recipe | {"python": "3.5"} if instance_id == ON_PYTHON_3_5 else recipe


def fetch_parts(*names):
    if not all((HOME / "parts" / name).exists() for name in names):
        subprocess.run([sys.executable, Path(__file__).with_name("image_parts.py"), HOME / "parts", *names], check=True)
    return [HOME / "parts" / name for name in names]


def fetch_release(recipe, root):
    package, release = recipe["package"], recipe["release"]
    archive = HOME / "releases" / f"{package}-{release}.tar.gz"
    if not archive.exists():
        archive.parent.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=archive.parent) as folder:
            plain = ("--no-deps", "--no-build-isolation", "--no-binary", package)
            image_layers.pip(root, "download", *plain, f"{package}=={release}", cwd=folder)
            next(Path(folder).glob("*.tar.gz")).rename(archive)
    return archive


def build(recipe, row):
    system, python = fetch_parts("system", recipe["python"])
    needs = hashlib.sha256(json.dumps([recipe["python"], recipe["dependencies"]]).encode()).hexdigest()[:12]
    is_older = row["instance_id"] in OLDER
    return (
        image_layers.Stage(Layout(BUILT / "layout"))
        .then("system", lambda root: image_layers.add_system(root, system))
        .then(f"python-{recipe['python']}", lambda root: image_layers.add_python(root, python))
        .then(f"dependencies-{needs}", lambda root: image_layers.add_dependencies(root, recipe))
        .then(
            row["instance_id"],
            lambda root: image_layers.add_instance(root, fetch_release(recipe, root), recipe, row, is_older),
        )
    )


@contextmanager
def one_builder():
    BUILT.mkdir(parents=True, exist_ok=True)
    with open(HOME / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


class Images:
    def __init__(self, registry):
        self.registry = registry

    def row(self, instance_id):
        """The instance's row of SWE-bench Verified, changed to fit its image, which is in the registry by then."""
        recipe, row = recipe_of(instance_id), find_row("SWE-bench_Verified.test.jsonl", instance_id)
        folder = BUILT / "stages" / instance_id
        if not (folder / "pushed").exists():
            with one_builder():
                stage = build(recipe, row)
                self.registry.push(stage.layout.add_image("last", stage.layers, **SETTINGS), row["image"])
                (folder / "pushed").touch()
        base = (folder / "base_commit").read_text()
        passing = [name for name in json.loads(row["PASS_TO_PASS"]) if name not in recipe["absent_pass_to_pass"]]
        return row | {
            "image": f"{self.registry.address}/{row['image']}",
            "base_commit": base,
            "eval_script": row["eval_script"].replace(row["base_commit"], base),
            "PASS_TO_PASS": json.dumps(passing),
        }

    def rootfs(self, instance_id):
        """The folder that the image was made from. Never write to it."""
        self.row(instance_id)
        return BUILT / "stages" / instance_id / "root"

    def write_rows(self, path, instance_ids):
        path.write_text("".join(json.dumps(self.row(instance_id)) + "\n" for instance_id in instance_ids))
        return path


@pytest.fixture(scope="session")
def swe_images():
    with Registry(BUILT / "registry") as registry:
        yield Images(registry)


if __name__ == "__main__":
    with Registry(BUILT / "registry") as served:
        rows = Images(served).write_rows(Path(sys.argv[1]), sys.argv[2:] or every_id())
        print(f"The images of {rows} are served at {served.address}.", flush=True)
        signal.pause()
