"""The line from a stream's writer to one reader on its host.

A lone entry goes as a datagram, which spares it ZeroMQ's two threads, and half its delay.
The kernel queues only a few small datagrams, so bursts and large entries take ZeroMQ.
"""

import socket as sockets
import struct
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import zmq

from cogarch_blackboard.entry import Entry, Packed, unpack_entry
from cogarch_blackboard.shared_memory import Folder

LARGEST_DATAGRAM = 2048
BURST = 0.00004  # seconds between entries, below which they count as one
FRESH = 0.005  # a reader that is no further behind than this has nothing to skip
MOST_QUEUED = 20_000
NOW = int(zmq.NOBLOCK)

# Before each entry: its lane and its age, which sort as bytes. So a reader skips without decoding.
_LABEL, _LANE = struct.Struct(">qddq"), 8


def label(entry: Entry[Any]) -> bytes:
    return _LABEL.pack(hash(entry.lane), entry.origin_time, entry.time, entry.seq)


def _opened(message: bytes) -> Packed:
    return unpack_entry(message[_LABEL.size :])


class Inbox:
    def __init__(self, context: zmq.Context[Any], folder: Folder) -> None:
        self.address = f"{folder.path}/inbox"
        self.skipped = 0
        self._queue: zmq.Socket[bytes] = context.socket(zmq.PULL)
        self._queue.rcvhwm = 0  # a full queue would turn away the newest
        self._queue.bind(f"ipc://{self.address}")
        self._slot = _datagrams()
        self._slot.bind(f"{self.address}.slot")
        self.sources: tuple[Any, ...] = self._slot.fileno(), self._queue  # to poll

    def take(self, source: Any, now: float, keeps: Callable[[str], bool] = lambda key: True) -> list[Packed]:
        """What waits at a source that is ready. Of keys that it need not keep, only the newest."""
        try:
            message = self._queue.recv(NOW) if source is self._queue else self._slot.recv(LARGEST_DATAGRAM)
        except (zmq.Again, BlockingIOError):
            return []
        first = _opened(message)
        if now - first.time < FRESH:
            return [first]
        messages = sorted([message, *self._drained()])
        newest = {message[:_LANE]: message for message in messages}
        whole = {lane for lane, message in newest.items() if keeps(_opened(message).key)}
        kept = {*newest.values(), *(m for m in messages if m[:_LANE] in whole)} if whole else newest.values()
        self.skipped += len(messages) - len(kept)
        return sorted(map(_opened, kept), key=lambda entry: (entry.origin_time, entry.time))

    def _drained(self) -> list[bytes]:
        messages = []
        with suppress(BlockingIOError):
            while True:
                messages.append(self._slot.recv(LARGEST_DATAGRAM))
        with suppress(zmq.Again):
            for _ in range(MOST_QUEUED):
                messages.append(self._queue.recv(NOW))
        return messages

    def close(self) -> None:
        self._queue.close(0)
        self._slot.close()


class Line:
    def __init__(self, context: zmq.Context[Any], address: str) -> None:
        self._queue: zmq.Socket[bytes] = context.socket(zmq.PUSH)
        self._queue.sndhwm = MOST_QUEUED
        self._queue.connect(f"ipc://{address}")
        self._slot = _datagrams()
        with suppress(OSError):  # the reader has just died, and its successor will be announced
            self._slot.connect(f"{address}.slot")
        self._sent = 0.0

    def send(self, message: bytes, now: float) -> None:
        lone, self._sent = now - self._sent > BURST, now
        try:
            if lone and len(message) <= LARGEST_DATAGRAM:
                self._slot.send(message)
                return
        except OSError:
            pass
        try:  # noqa: SIM105  (`suppress` costs a microsecond, on every entry)
            self._queue.send(message, NOW)
        except zmq.Again:
            pass  # the reader is frozen, and will be replaced

    def close(self, linger: int = 0) -> None:
        self._queue.close(linger)
        self._slot.close()


def _datagrams() -> sockets.socket:
    socket = sockets.socket(sockets.AF_UNIX, sockets.SOCK_DGRAM)
    socket.setblocking(False)
    return socket
