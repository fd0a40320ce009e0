"""The fork server: the Python that interpreters are forked from. It is outside any jail, and runs only our code.

For the library it has arguments: the caller's modules to preload, with spaces between them, and then their `sys.path`.
"""

import gc
import posix
import sys

import _fork_server
from runner.serve import serve

# One task needs about this many interpreters, and should not wait for imports that it may never use.
_FIRST_FORKS = 8
_ALL_FORKS = 0
# These hold no secret state, and load no submodule that a solution could then use without importing it.
_OFTEN_IMPORTED = ("bisect", "cmath", "collections", "functools", "heapq", "itertools", "json", "math", "re", "site")


def _helper_packages() -> list[str]:
    return [name for name in posix.listdir(sys.path[0]) if name.isidentifier() and name != "__pycache__"]


def _enter(argv: list[bytes], environment: list[bytes]) -> None:
    """Runs in a new jail, and sets this process up as if `argv` had been started there."""
    posix.environ.clear()  # It is what `os.environ` shows.
    posix.environ.update(variable.partition(b"=")[::2] for variable in environment)
    helpers = sys.path[0] = argv[-1].decode("utf-8", "surrogateescape").rpartition("/")[0]
    for name in _PACKAGES:
        if package := sys.modules.get(name):
            package.__path__ = [f"{helpers}/{name}"]
    if preloading := sys.modules.get("preloading"):
        preloading.reseed()
    serve()


def _prepare_for_library(preload: list[str], paths: list[str]) -> None:
    for name in ("runner.library", "runner.transfer", "runner.files", "runner.plots"):
        __import__(name)
    if preload:
        import preloading

        sys.path += [path for path in paths if path not in sys.path]
        if not preloading.preload(preload):
            sys.exit(1)  # Each interpreter is then started afresh, and imports them in its jail.


def _fork(count: int) -> None:
    gc.freeze()  # Otherwise a collection in a fork would write to every page, and so copy it.
    _fork_server.serve_forks(count, _enter)


_PACKAGES = _helper_packages()
for module in _PACKAGES:
    __import__(module, fromlist=["*"])
if len(sys.argv) == 1:
    _fork(_FIRST_FORKS)
for module in _OFTEN_IMPORTED:
    __import__(module)
if len(sys.argv) > 1:
    _prepare_for_library(sys.argv[1].split(), sys.argv[2:])
_fork(_ALL_FORKS)
