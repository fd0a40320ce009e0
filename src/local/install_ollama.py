"""Installs Ollama from a conda channel, with no conda and no root: install_ollama.py CHANNEL PREFIX CACHE."""

import asyncio
import sys
from pathlib import Path

import rattler  # type: ignore[import-not-found, unused-ignore]


async def install(channel: str, prefix: Path, cache: Path) -> None:
    # The builds for graphics cards bring gigabytes of libraries with them.
    records = await rattler.solve(
        [channel],
        ["ollama 0.24.* cpu*"],
        gateway=rattler.Gateway(cache_dir=cache / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(
        records, prefix, cache_dir=cache / "packages", execute_link_scripts=False, show_progress=False
    )


if __name__ == "__main__":
    asyncio.run(install(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3])))
