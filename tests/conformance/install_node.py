"""Installs conda-forge's Node 22 into a folder. The suite needs that version, which is newer than Debian 12's."""

import asyncio
import os
import sys

from rattler import VirtualPackage, install, solve


async def main(folder):
    records = await solve(["conda-forge"], ["nodejs 22.*"], virtual_packages=VirtualPackage.detect())
    await install(records, target_prefix=folder, show_progress=False)


asyncio.run(main(os.path.abspath(sys.argv[1])))
