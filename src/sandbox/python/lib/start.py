"""The first Python that runs in a jail. It parses on any Python 3, so that an old one can be told so."""

import sys

if sys.version_info < (3, 10):  # noqa: UP036
    sys.exit("the sandbox needs Python 3.10 or later: choose one with --python")
if "t" in sys.abiflags:
    sys.exit("the sandbox cannot run free-threaded Python: choose an ordinary build with --python")

from runner.serve import serve

serve()
