"""A sandbox for each visitor, bounded in number and in life."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from agent_smith import Pool, Sandbox


class Full(Exception):
    """There is no room for another visitor."""


class Busy(Exception):
    """This visitor has another request under way."""


@dataclass
class Visitor:
    box: Sandbox
    file_name: str = ""
    preview: str = ""
    is_busy: bool = False
    arrived: float = field(default_factory=time.monotonic)
    last_seen: float = field(default_factory=time.monotonic)


class Visitors:
    def __init__(self, pool: Pool, most: int, idle_seconds: float, life_seconds: float) -> None:
        self._pool = pool
        self._most = most
        self._idle_seconds = idle_seconds
        self._life_seconds = life_seconds
        self._visitors: dict[str, Visitor] = {}
        self._lock = threading.Lock()
        self._closing = threading.Event()

    def __enter__(self) -> "Visitors":
        threading.Thread(target=self._expire, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.set()

    def find(self, token: str) -> Visitor | None:
        return self._visitors.get(token)

    @contextmanager
    def use(self, token: str, admit: bool = False) -> Iterator[Visitor | None]:
        """Gives this visitor to one request at a time. An unknown one gets a sandbox if `admit` is set."""
        with self._lock:
            visitor = self._visitors.get(token)
            if visitor is None and admit:
                if len(self._visitors) >= self._most:
                    raise Full
                visitor = self._visitors[token] = Visitor(self._pool.sandbox())
            if visitor is not None:
                if visitor.is_busy:
                    raise Busy
                visitor.is_busy = True
        try:
            yield visitor
        finally:
            if visitor is not None:
                visitor.last_seen = time.monotonic()
                visitor.is_busy = False

    def _expire(self) -> None:
        while not self._closing.wait(min(5, self._idle_seconds, self._life_seconds)):
            with self._lock:
                tokens = [token for token, visitor in self._visitors.items() if self._has_expired(visitor)]
                expired = [self._visitors.pop(token) for token in tokens]
            for visitor in expired:
                visitor.box.close()

    def _has_expired(self, visitor: Visitor) -> bool:
        now = time.monotonic()
        is_idle = not visitor.is_busy and now - visitor.last_seen > self._idle_seconds
        return is_idle or now - visitor.arrived > self._life_seconds
