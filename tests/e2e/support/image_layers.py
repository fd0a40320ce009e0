"""The layers of a test image, as the official SWE-bench images have them: system, Python, dependencies, instance."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from support.oci import Layout
from support.repos import commit_all, git, put

ENVIRONMENT = "opt/miniconda3/envs/testbed"
# What no test reads, and would only make each pull slower.
SPARE = ["conda-meta", "include/[!p]*", "man", "share/doc", "share/info", "share/locale", "share/man", "share/terminfo"]
SPARE += ["lib/terminfo", "lib/*.a", "lib/python3*/config-*/*.a", "lib/python3*/test", "lib/python3*/idlelib"]

ACTIVATE = """\
export PATH="/opt/miniconda3/bin:$PATH"
conda() {
  [ "$1" = activate ] || { echo "conda: this image has only 'conda activate'" >&2; return 1; }
  export CONDA_DEFAULT_ENV="$2" CONDA_PREFIX="/opt/miniconda3/envs/$2"
  export PATH="$CONDA_PREFIX/bin:$PATH"
}
"""
SYSTEM_FILES = {
    "etc/passwd": "root:x:0:0:root:/root:/bin/bash\nnonroot:x:1000:1000::/home/nonroot:/bin/bash\n",
    "etc/group": "root:x:0:\nnonroot:x:1000:\n",
    "etc/hosts": "127.0.0.1 localhost\n",
    "etc/locale.gen": "# en_US.UTF-8 UTF-8\n",
    "etc/pip.conf": "[global]\nno-index = true\ndisable-pip-version-check = true\n",
    "opt/miniconda3/bin/activate": ACTIVATE,
    "opt/miniconda3/etc/profile.d/conda.sh": ACTIVATE,
    "opt/miniconda3/pkgs/urls.txt": "The next layer deletes this folder.\n",
    "root/.bashrc": "source /opt/miniconda3/etc/profile.d/conda.sh && conda activate testbed\n",
    "usr/sbin/locale-gen": "#!/bin/sh\necho 'Generation complete.'\n",
}
# What the repositories have, or the official images install, and the source releases lack.
SYMPY_RUNNER = """\
#!/usr/bin/env python
import os
import sys

sys.path.insert(0, os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
import sympy

paths = [word for word in sys.argv[1:] if not word.startswith("-")]
sys.exit(not sympy.test(*paths, verbose="--verbose" in sys.argv, colors=False))
"""
TOX = '#!/bin/sh\nwhile [ $# -gt 0 ] && [ "$1" != -- ]; do shift; done\nexec python -m pytest -rA "$@"\n'


def link_tree(source, target):
    target.mkdir(parents=True, exist_ok=True)
    subprocess.run(["cp", "-al", "--remove-destination", f"{source}/.", target], check=True)


def remove(root, *patterns):
    subprocess.run(["rm", "-rf", "--", *(path for pattern in patterns for path in root.glob(pattern))], check=True)


def put_program(root, name, text):
    (put(root, {name: text}) / name).chmod(0o755)


def inodes(root):
    """Each entry's inode by its path, and None for a folder."""
    listing = subprocess.check_output(["find", root, "-mindepth", "1", "-printf", r"%y %i %P\0"], text=True)
    entries = (entry.split(" ", 2) for entry in listing.split("\0")[:-1])
    return {path: None if kind == "d" else inode for kind, inode, path in entries}


@dataclass
class Stage:
    """A root folder, and the layers that make it. Its files are hard links to those of the stage before it."""

    layout: Layout
    root: Path | None = None
    layers: tuple = ()

    def then(self, name, change):
        """The stage after `change(root)`, which must replace a file rather than write to it. It is made once."""
        folder = self.layout.folder.parent / "stages" / name
        root, record = folder / "root", folder / "layer.json"
        if not record.exists():
            shutil.rmtree(folder, ignore_errors=True)
            root.mkdir(parents=True)
            if self.root:
                link_tree(self.root, root)
            before = inodes(root)
            change(root)
            record.write_text(json.dumps(self.layout.add_layer(archive_changes(root, before))))
        return Stage(self.layout, root, (*self.layers, json.loads(record.read_text())))


def archive_changes(root, before):
    after = inodes(root)
    changed = [path for path in after if path not in before or after[path] != before[path]]
    gone = [Path(path) for path in before if path not in after]
    whiteouts = [path.with_name(f".wh.{path.name}") for path in gone if (root / path.parent).is_dir()]
    for path in whiteouts:
        (root / path).touch()
    names = "\0".join(sorted([*changed, *map(str, whiteouts)]))
    pack = ["tar", "-c", "--no-recursion", "--owner=0", "--group=0", "--numeric-owner", "--null", "-T", "-"]
    archive = subprocess.check_output(pack, input=names.encode(), cwd=root)
    for path in whiteouts:
        (root / path).unlink()
    return archive


def add_system(root, part):
    link_tree(part, root / "usr")
    sysroot = next(part.glob("*-conda-linux-gnu/sysroot"))
    link_tree(sysroot / "lib64", root / "usr/lib64")
    remove(root / "usr", "*-conda*-linux-gnu", "libexec/git-core/*", "lib/libicu*", "lib/libstdc++*", *SPARE)
    remove(root / "usr", "bin/git-*", "bin/scalar", "share/[!g]*", "share/g[!i]*")
    (root / "usr/bin/sh").symlink_to("bash")
    remove(root / "usr/lib64", "*.a", "*.o", "audit", "gconv", "locale")
    locale = next(sysroot.glob("usr/lib*/locale/C.utf8"))
    for name in ("C.utf8", "en_US.utf8"):
        link_tree(locale, root / "usr/lib/locale" / name)
    for name in ("bin", "lib", "lib64", "sbin"):
        (root / name).symlink_to(f"usr/{name}")
    for name in ("dev", "home/nonroot", "proc", "run", "sys", "tmp", "var/tmp"):
        (root / name).mkdir(parents=True)
    put(root, SYSTEM_FILES)
    for name, mode in {"tmp": 0o1777, "var/tmp": 0o1777, "root": 0o700, "usr/sbin/locale-gen": 0o755}.items():
        (root / name).chmod(mode)


def add_python(root, part):
    link_tree(part, root / ENVIRONMENT)
    remove(root / ENVIRONMENT, *SPARE)
    remove(root, "opt/miniconda3/pkgs")


def pip(root, *args, cwd=None, **variables):
    """Runs the image's own pip from outside, then mends the paths that it wrote down."""
    before = inodes(root / ENVIRONMENT)
    command = [root / ENVIRONMENT / "bin/python", "-s", "-m", "pip", "--quiet", "--disable-pip-version-check", *args]
    variables |= {"PYTHONDONTWRITEBYTECODE": "1", "PIP_ROOT_USER_ACTION": "ignore", "LC_ALL": "C.UTF-8"}
    ran = subprocess.run(command, cwd=cwd, env=os.environ | variables, capture_output=True, text=True, check=False)
    assert ran.returncode == 0, ran.stdout + ran.stderr
    for name, inode in inodes(root / ENVIRONMENT).items():
        path = root / ENVIRONMENT / name
        if inode != before.get(name) and path.is_file() and bytes(root) in (content := path.read_bytes()):
            path.write_bytes(content.replace(bytes(root), b""))


def add_dependencies(root, recipe):
    # The host's pip fetches them, because an old Python's may not speak to the index any more.
    old = recipe["python"] == "3.5"
    wanted = [name for name in recipe["dependencies"] if not (old and name.startswith("setuptools=="))]
    with tempfile.TemporaryDirectory() as wheels:
        fetch = [sys.executable, "-m", "pip", "download", "--quiet", "--disable-pip-version-check", "--no-deps"]
        wanted_wheels = [name for name in wanted if not name.startswith("atomicwrites")]
        subprocess.run(
            [*fetch, "--python-version", recipe["python"], "-d", wheels, *wanted_wheels, "wheel<0.44"], check=True
        )
        pip(root, "install", "--no-deps", "--no-compile", "--no-index", *Path(wheels).iterdir())
    if sources := set(wanted) - set(wanted_wheels):
        pip(root, "install", "--no-deps", "--no-compile", "--no-build-isolation", *sources)
    if recipe["package"] == "sphinx":
        put_program(root, f"{ENVIRONMENT}/bin/tox", TOX)


def apply(repo, patch, *flags):
    command = ["patch", "--batch", "--silent", "--no-backup-if-mismatch", "-p1", *flags]
    subprocess.run(command, input=patch.encode(), cwd=repo, check=True)


def add_instance(root, release, recipe, row, is_older):
    """Lays out /testbed, and notes its base commit beside `root`."""
    repo = root / "testbed"
    repo.mkdir()
    subprocess.run(["tar", "xf", release, "--no-same-owner", "--strip-components=1", "-C", repo], check=True)
    if recipe["status"] == "seeded":
        apply(repo, row["patch"] + row["test_patch"], "--reverse")
    if recipe["package"] == "sympy":
        put_program(repo, "bin/test", SYMPY_RUNNER)
    put(repo, {".gitignore": "*.pyc\n__pycache__/\n*.egg-info/\n.pytest_cache/\n/build/\n"})
    commit_all(repo)
    git(repo, "tag", recipe["release"])  # setuptools_scm takes the version from it.
    (root.parent / "base_commit").write_bytes(git(repo, "rev-parse", "HEAD").stdout.strip())
    if is_older:
        apply(repo, row["patch"] + row["test_patch"], "--forward")
        git(repo, "add", "-A")
        git(repo, "commit", "-qm", f"Fix {row['instance_id']}")
        git(repo, "tag", "next-release")
        git(repo, "update-ref", "refs/remotes/origin/main", "HEAD")
        git(repo, "reset", "-q", "--hard", "HEAD~")
    with (repo / "setup.py").open("a") as setup:
        setup.write("# Changed while the image was built.\n")
    install = ("install", "--no-deps", "--no-build-isolation", "--no-index", "-e", repo)
    pip(root, *install, SETUPTOOLS_SCM_PRETEND_VERSION=recipe["release"])
    subprocess.run(["chmod", "-R", "777", repo], check=True)
    if not is_older:
        git(repo, "commit", "-qam", "SWE-bench")
    git(repo, "-c", "pack.compression=1", "repack", "-adq", "--window=0")
