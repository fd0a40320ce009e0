"""Where scripts/conformance has put Node and the pinned npm packages."""

import os
import shutil
from pathlib import Path

NODE = shutil.which("node")
MODULES = Path(os.environ["SMITH_NODE_MODULES"]).resolve()


def program(package):
    return [NODE, str(MODULES / "@modelcontextprotocol" / package / "dist" / "index.js")]
