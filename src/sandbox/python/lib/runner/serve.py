"""The runner's main loop: it raises Python's own walls, and then answers smith's frames."""

from __future__ import annotations

import posix
import sys

import _smith
from runner import channel
from runner.open_files import flush_open_files
from runner.session import Session
from runner.settings import Settings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from runner.plots import Plots

    Step = Callable[[list[bytes]], tuple[str | bytes, ...]]

_MOST_REPORT_CHARACTERS = 1 << 20
_MAX_LIBRARY_FRAME_BYTES = 65 << 20  # As in frames.h.
_LIBRARY_DATA = ["/usr/share/zoneinfo", "/etc/localtime", "/dev/urandom", "/proc/self"]


class _PlotFinder:
    """A finder for `sys.meta_path` that finds nothing. It makes `plots` when the code imports matplotlib."""

    def __init__(self, for_program: bool) -> None:
        self.plots: Plots | None = None
        self._for_program = for_program

    def note_value(self, value: object) -> None:
        if self.plots:
            self.plots.note_value(value)

    def find_spec(self, name: str, _path: object, _target: object = None) -> None:
        if not self.plots and name == "matplotlib":
            from runner.plots import Plots

            self.plots = Plots(self._for_program)
        if self.plots:
            self.plots.catch_show()


def serve() -> None:
    channel.connect()
    settings = Settings(channel.receive())
    sys.argv[:] = [""]
    # A check keeps Python's usual limit, as whoever uses the answer will.
    if "checking" not in settings.options and hasattr(sys, "set_int_max_str_digits"):
        sys.set_int_max_str_digits(0)
    sys.path += [path for path in settings.package_paths if path not in sys.path]
    if "site" in settings.options:
        import site

        sys.path += site.getsitepackages()
    if "audit_hook" in settings.walls:
        _smith.guard(settings.writable, settings.readable, [*sys.path, *_LIBRARY_DATA], settings.caches)
    session = Session(settings)
    finder = _PlotFinder(for_program="library" in settings.options)
    if "plots" in settings.options:
        sys.meta_path.insert(0, finder)
        if "matplotlib" in sys.modules:
            finder.find_spec("matplotlib", None)
    step = _library_step(session, settings, finder) if "library" in settings.options else _agent_step(session)
    channel.lock.acquire()
    while True:
        channel.send("ready", str(_checkpoint() if "checkpoints" in settings.options else 0))
        _serve_until_checkpoint(session, finder, step)


def _agent_step(session: Session) -> Step:
    def step(fields: list[bytes]) -> tuple[str, ...]:
        end, report, *answer = session.run(*channel.as_text(fields))
        if len(report) > _MOST_REPORT_CHARACTERS:
            half = _MOST_REPORT_CHARACTERS // 2
            report = f"{report[:half]} ... {report[-half:]}"
        return end, report, *answer

    return step


def _library_step(session: Session, settings: Settings, finder: _PlotFinder) -> Step:
    from runner.library import Library

    channel.max_frame_bytes = _MAX_LIBRARY_FRAME_BYTES
    for name in settings.preload:
        try:
            __import__(name)  # Usually the fork server has done so.
        except BaseException as error:
            channel.send("raised", f"cannot preload {name}: {session.describe(error)}")
            posix._exit(1)
    library = Library(session, "checkpoints" in settings.options, finder.note_value)
    library.warm_up()
    return library.run


def _serve_until_checkpoint(session: Session, finder: _PlotFinder, step: Step) -> None:
    """Returns when smith asks for one, and in a kept checkpoint that has just been woken."""
    while True:
        kind, *fields = channel.receive_bytes()
        if kind == b"run":
            _run_step(step, finder, fields)
        elif kind == b"call":
            _call(session, *channel.as_text(fields))
        elif kind == b"call with bytes":
            _call(session, fields[0].decode(), fields[1].decode(), *fields[2:])
        elif kind == b"keep" and (copy := _fork_by(_smith.kept_checkpoint)):
            channel.send("kept", str(copy))
        else:
            return


def _checkpoint() -> int:
    """Gives the pid of a paused copy of this process. A copy that is woken makes one of its own."""
    while (copy := _fork_by(_smith.checkpoint)) == 0:
        pass
    return copy


def _fork_by(fork: Callable[[], int]) -> int:
    random = sys.modules.get("random")
    state = random._inst.getstate() if random else None
    copy = fork()
    if copy == 0 and random:
        random._inst.setstate(state)  # A fork reseeds it.
    return copy


def _run_step(step: Step, finder: _PlotFinder, fields: list[bytes]) -> None:
    process = posix.getpid()
    channel.lock.release()
    ending = step(fields)
    if posix.getpid() != process:
        posix._exit(0)  # A fork that the step made, which must not use the interpreter's channel.
    flush_open_files()
    try:
        if finder.plots:
            finder.plots.end_step()
        # The code may have put a buffered stream in place of ours.
        sys.stdout.flush()
        sys.stderr.flush()
    except Exception:
        pass  # Or a closed one, or anything else.
    channel.lock.acquire()
    try:
        channel.send(b"done", *ending)
    except ValueError as error:
        channel.send("done", "raised", f"The answer is too large: {error}.")


def _call(session: Session, module: str, function: str, *arguments: str | bytes) -> None:
    """Calls a function of ours, which takes the session and strings, and gives a list of strings."""
    try:
        channel.send("return", *getattr(__import__(module, fromlist=[function]), function)(session, *arguments))
    except BaseException as error:
        channel.send("raised", session.describe(error)[:_MOST_REPORT_CHARACTERS])
