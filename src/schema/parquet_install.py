"""Installs the Parquet reader with pip: parquet_install.py FOLDER. The folder appears only once it is complete."""

import fcntl
import os
import shutil
import subprocess
import sys
from pathlib import Path

# These are the wheels for x86-64 and ARM64. They work with any CPython from 3.11 on.
# When the version changes, change the folder's name in parquet.cpp too.
REQUIREMENTS = """
arro3-core==0.9.1 \
  --hash=sha256:2b0dd4f5a064c05304c3027e999bbc194015719f499a2b9d01bfa71f4ed57795 \
  --hash=sha256:12494c9356bbd57a5b8f560c2cda57f14e5f961e830b46872c89bb03cae4f0b8
arro3-io==0.9.1 \
  --hash=sha256:26510e1701f287243f2c4ac357492f08953c956a484243eb5d863b8ac9f1b133 \
  --hash=sha256:2908a599af37e33283d26d1a3fef8fc864e5637d1825abf068724c84bab26812
"""
PIP_OPTIONS = "--quiet --disable-pip-version-check --no-input --no-user --no-cache-dir --no-deps --only-binary=:all:"


def run(scratch: Path, *command: str | Path) -> None:
    environment = os.environ | {"TMPDIR": str(scratch)}
    if subprocess.run(command, cwd=scratch, env=environment, stdout=sys.stderr, check=False).returncode != 0:
        sys.exit(1)


def install(folder: Path) -> None:
    scratch = folder.with_name("scratch")
    shutil.rmtree(scratch, ignore_errors=True)  # An install that was killed leaves it behind.
    scratch.mkdir()
    try:
        (scratch / "requirements.txt").write_text(REQUIREMENTS)
        run(scratch, sys.executable, "-I", "-m", "venv", "venv")
        pip = (str(scratch / "venv/bin/python"), "-I", "-m", "pip", "install", *PIP_OPTIONS.split())
        run(scratch, *pip, "--require-hashes", "--requirement", "requirements.txt", "--target", "packages")
        (scratch / "packages").rename(folder)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def main(folder: Path) -> None:
    if sys.version_info < (3, 11):
        sys.exit(f"it needs Python 3.11 or later, and {sys.executable} is older")
    with folder.with_name("lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not folder.exists():
            install(folder)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
