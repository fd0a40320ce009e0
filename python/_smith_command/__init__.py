"""The `smith` command that pip installs. It lies outside `agent_smith`, whose import would slow each start."""

import os
import sys


def main() -> None:
    packages = os.path.dirname(os.path.dirname(__file__))
    os.execv(os.path.join(packages, "agent_smith", "bin", "smith"), ["smith", *sys.argv[1:]])
