"""Fetches from conda-forge what the test images are made of: image_parts.py FOLDER PART...

A part is `system`, or a version of Python. Each is installed in FOLDER/PART, for the place that it has in an image.
"""

import asyncio
import os
import shutil
import sys
from pathlib import Path

import rattler

ENVIRONMENT = "/opt/miniconda3/envs/testbed"
# Older than that of any host that we support, so the host's programs do not run in an image.
GLIBC = "2.28"
PROGRAMS = ["bash", "coreutils", "diffutils", "findutils", "gawk", "git", "grep", "patch", "sed"]


async def install(folder, part, gateway):
    is_system = part == "system"
    specs = [f"sysroot_linux-64={GLIBC}", *PROGRAMS] if is_system else [f"python={part}", "pip", "setuptools", "wheel"]
    build = rattler.BuildString("0")
    libc = rattler.GenericVirtualPackage(rattler.PackageName("__glibc"), rattler.Version(GLIBC), build)
    others = [found.into_generic() for found in rattler.VirtualPackage.detect()]
    virtual = [libc, *(found for found in others if found.name.normalized != "__glibc")]
    channel = os.environ.get("SMITH_CONDA_CHANNEL", "conda-forge")
    records = await rattler.solve([channel], specs, gateway=gateway, virtual_packages=virtual)
    # Git's plumbing needs no Perl, and nothing is compiled in an image.
    unused = ("perl", "tk", "kernel-headers_linux-64", "ld_impl_linux-64")
    draft = folder / f"{part}.draft"
    shutil.rmtree(draft, ignore_errors=True)
    await rattler.install(
        [record for record in records if record.name.normalized not in unused],
        draft,
        cache_dir=folder.parent.parent / "conda-cache/packages",
        alternative_target_prefix="/usr" if is_system else ENVIRONMENT,
        execute_link_scripts=False,
        show_progress=False,
    )
    draft.rename(folder / part)


async def install_all(folder, parts):
    gateway = rattler.Gateway(cache_dir=folder.parent.parent / "conda-cache/index")
    for part in parts:
        if not (folder / part).exists():
            await install(folder, part, gateway)


if __name__ == "__main__":
    asyncio.run(install_all(Path(sys.argv[1]), sys.argv[2:]))
    # rattler's threads can crash the interpreter while it shuts down, after the work is done.
    os._exit(0)
