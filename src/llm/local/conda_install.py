"""Installs a package from a conda channel, with no conda and no root: conda_install.py CHANNEL SPEC PREFIX CACHE."""

import asyncio
import os
import sys
from pathlib import Path

import rattler  # type: ignore[import-not-found, unused-ignore]


async def install(channel: str, spec: str, prefix: Path, cache: Path) -> None:
    records = await rattler.solve(
        [channel],
        [spec],
        gateway=rattler.Gateway(cache_dir=cache / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(
        records, prefix, cache_dir=cache / "packages", execute_link_scripts=False, show_progress=False
    )


if __name__ == "__main__":
    asyncio.run(install(sys.argv[1], sys.argv[2], Path(sys.argv[3]), Path(sys.argv[4])))
    # rattler's threads can crash the interpreter while it shuts down, after the work is done.
    os._exit(0)
