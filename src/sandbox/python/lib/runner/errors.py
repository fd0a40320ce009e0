"""Tracebacks, cut to the model's own lines."""

from runner.names import REFUSED_BUILTINS, builtin_objection

_MOST_FRAMES = 6


def describe_syntax_error(error: SyntaxError) -> str:
    place = f" on line {error.lineno}" if error.lineno else ""
    return f"{type(error).__name__}{place}: {error.msg}\n  {(error.text or '').strip()[:200]}".rstrip()


def message_of(error: BaseException) -> str:
    if isinstance(error, NameError) and error.name in REFUSED_BUILTINS:
        return builtin_objection(error.name)
    try:
        return str(error)
    except Exception:
        return "(its message cannot be shown)"


def summarize(error: BaseException) -> str:
    message = message_of(error)
    return f"{type(error).__name__}: {message}" if message else type(error).__name__


def describe(error: BaseException, sources: dict[str, dict[int, str]]) -> str:
    """`sources` has the lines of each piece of the model's code, by its file name."""
    frames: list[str] = []
    entry = error.__traceback__
    while entry:
        code = entry.tb_frame.f_code
        if line := sources.get(code.co_filename, {}).get(entry.tb_lineno):
            inside = "" if code.co_name == "<module>" else f", in {code.co_name}"
            frame = f"  Line {entry.tb_lineno}{inside}: {line.strip()[:200]}"
            if frame not in frames[-2:]:  # Recursion.
                frames.append(frame)
        entry = entry.tb_next
    if len(frames) > _MOST_FRAMES:
        frames[2 : 3 - _MOST_FRAMES] = ["  ..."]
    cause = [f"Caused by {summarize(error.__cause__)}"] if error.__cause__ else []
    members = getattr(error, "exceptions", ()) if type(error).__name__.endswith("ExceptionGroup") else ()
    cause += [f"- {describe(member, sources)}".replace("\n", "\n  ") for member in members[:3]]
    return "\n".join([*(["Traceback:"] if frames else []), *frames, summarize(error), *cause])
