"""The way from a stream's writer to one reader on its host.

An entry goes through a named pipe, which wakes the reader itself. One that is too large for a single write,
or finds the pipe full, takes ZeroMQ, whose threads carry on while the writer and the reader are busy.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from operator import attrgetter
from select import PIPE_BUF
from typing import Any

import zmq

from cogarch_blackboard.clock import clock
from cogarch_blackboard.entry import Packed, unpack_entry
from cogarch_blackboard.framing import OVERHEAD, READ_BYTES, Splitter, framed
from cogarch_blackboard.mappings import times_overwritten
from cogarch_blackboard.poller import Source
from cogarch_blackboard.shared_memory import Folder

FRESH = 0.005  # seconds; a reader that is no further behind than this has nothing to skip
MOST_QUEUED = 20_000
LARGEST_PIPED = PIPE_BUF - OVERHEAD  # up to here a write is whole or fails, whoever else writes
NOW = int(zmq.NOBLOCK)

_age = attrgetter("origin_time", "time", "seq")


class Inbox:
    """Receives all the streams that one actor, or one node's gateway, reads."""

    def __init__(self, context: zmq.Context[Any], folder: Folder) -> None:
        self.address = f"{folder.path}/inbox"
        self.skipped = 0
        self._queue: zmq.Socket[bytes] = context.socket(zmq.PULL)
        self._queue.rcvhwm = 0  # a full queue would turn away the newest
        self._queue.bind(f"ipc://{self.address}")
        os.mkfifo(f"{self.address}.pipe", 0o600)
        self._pipe = os.open(f"{self.address}.pipe", os.O_RDWR | os.O_NONBLOCK)  # so it outlasts its writers
        self._splitter = Splitter()
        self.sources: tuple[Source, ...] = self._pipe, self._queue  # to poll

    def take(self, source: Source, keeps: Callable[[str], bool] = lambda key: True) -> Iterator[list[Packed]]:
        """Yield what waits at a source that is ready: one entry at a time, while the reader keeps up.

        Once it is behind, or has found an array overwritten, yield all the rest at once; of keys that it need
        not keep, only the newest.
        """
        messages: Iterator[Any] = iter(self._queued(1) if source is self._queue else self._piped())
        overwritten = times_overwritten()
        for message in messages:
            entry = unpack_entry(message)
            if -FRESH < clock.now() - entry.time < FRESH and times_overwritten() == overwritten:
                yield [entry]
            else:
                rest = map(unpack_entry, [*messages, *self._piped(), *self._queued(MOST_QUEUED)])
                yield self._newest(sorted([entry, *rest], key=_age), keeps)

    def close(self) -> None:
        self._queue.close(0)
        os.close(self._pipe)

    def _newest(self, entries: list[Packed], keeps: Callable[[str], bool]) -> list[Packed]:
        newest = {entry.lane: entry for entry in entries}
        whole = {key for key, _ in newest if keeps(key)}
        kept = [e for e in entries if e.key in whole or newest[e.lane] is e] if whole else [*newest.values()]
        self.skipped += len(entries) - len(kept)
        return sorted(kept, key=_age)

    def _piped(self) -> list[bytearray]:
        try:
            return self._splitter.split(os.read(self._pipe, READ_BYTES))
        except BlockingIOError:
            return []

    def _queued(self, most: int) -> list[bytes]:
        messages = []
        with suppress(zmq.Again):
            for _ in range(most):
                messages.append(self._queue.recv(NOW))
        return messages


class Line:
    """A writer's way into one inbox."""

    def __init__(self, context: zmq.Context[Any], address: str) -> None:
        self._queue: zmq.Socket[bytes] = context.socket(zmq.PUSH)
        self._queue.sndhwm = MOST_QUEUED
        self._queue.connect(f"ipc://{address}")
        self._pipe: int | None = None
        with suppress(OSError):  # the reader has just died, and its successor will be announced
            self._pipe = os.open(f"{address}.pipe", os.O_WRONLY | os.O_NONBLOCK)

    def send(self, message: bytes) -> None:
        try:
            if self._pipe is not None and len(message) <= LARGEST_PIPED:
                os.write(self._pipe, framed(message))
                return
        except OSError:
            pass
        try:  # noqa: SIM105  (`suppress` costs a microsecond, on every entry)
            self._queue.send(message, NOW)
        except zmq.Again:
            pass  # the reader is frozen, and will be replaced

    def close(self, linger: int = 0) -> None:
        self._queue.close(linger)
        if self._pipe is not None:
            os.close(self._pipe)
