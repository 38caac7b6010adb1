"""The reader's side of shared arrays, which `ring` describes."""

import fcntl
import mmap
import os
import sys
import time
import weakref
from io import FileIO
from typing import Any

import numpy as np
from msgspec import msgpack
from numpy.typing import NDArray

from cogarch_blackboard.codec import SHARED_ARRAY, unpack_array
from cogarch_blackboard.ring import GENERATION, HEADER

# On macOS, Python syncs the whole disk in each `mmap`, and a private mapping cannot be reset for the next
# array. So readers copy the array there.
MAPS = sys.platform == "linux"
MOST_IDLE = 128  # mappings that stay open; each takes two file descriptors
IDLE_FOR = 5.0  # seconds after which one is closed, since its writer may have given the file up
LEAST_WEIGHT = 2**19  # of an open array, for its file descriptors
READING = fcntl.LOCK_SH | fcntl.LOCK_NB

_decode_layout = msgpack.Decoder(tuple[str, str, tuple[int, ...]]).decode  # file, dtype and shape
_opened, _overwritten = [0], [0]
# An array may die on any thread, in the middle of any line, so each change to these is one operation.
_idle: dict[bytes, "_Mapping"] = {}  # by layout
_held: set["_Mapping"] = set()


class Overwritten(Exception):
    """The reader came too late: the slot holds a newer array."""


class _Mapping:
    """A private mapping of a slot, which backs one array at a time and stays open for the next."""

    def __init__(self, layout: bytes) -> None:
        self.reusable, self.released = True, 0.0
        name, self._dtype, self._shape = _decode_layout(layout)
        self._layout, self._file = layout, os.open(name, os.O_RDONLY)
        weakref.finalize(self, os.close, self._file)
        self._memory = mmap.mmap(self._file, 0, access=mmap.ACCESS_COPY)
        self._ready = [self._new_array()]

    def open(self, generation: bytes) -> NDArray[Any]:
        fcntl.flock(self._file, READING)
        if self._memory[:GENERATION] != generation:
            self._rest()
            raise Overwritten
        array = self._ready.pop()
        self._holder = weakref.ref(array, self._release)  # its views keep it alive
        _held.add(self)
        return array

    def _new_array(self) -> NDArray[Any]:
        return np.ndarray(self._shape, self._dtype, self._memory, HEADER)

    def _release(self, _: object) -> None:
        """Prepare for the next array now, rather than when that is waiting."""
        del self._holder
        _held.discard(self)
        if self.reusable:
            self._memory.madvise(mmap.MADV_DONTNEED)  # discards what the holder drew
            self._memory[0]  # maps the header again
            self._ready.append(self._new_array())
            self._rest()

    def _rest(self) -> None:
        fcntl.flock(self._file, fcntl.LOCK_UN)
        if len(_idle) < MOST_IDLE:
            self.released = time.monotonic()
            _idle[self._layout] = self


def open_array(code: int, data: memoryview) -> NDArray[Any]:
    """Like `unpack_array`, for entries from this host's own actors. Raises `Overwritten`."""
    if code != SHARED_ARRAY:
        return unpack_array(code, data)
    descriptor = bytes(data)
    generation, layout = descriptor[:GENERATION], descriptor[GENERATION:]
    try:
        if MAPS:
            array = (_idle.pop(layout, None) or _Mapping(layout)).open(generation)
        else:
            array = _copied(layout, generation)
    except (FileNotFoundError, BlockingIOError, Overwritten):
        _overwritten[0] += 1
        raise Overwritten from None
    _opened[0] += max(array.nbytes, LEAST_WEIGHT)
    return array


def _copied(layout: bytes, generation: bytes) -> NDArray[Any]:
    name, dtype, shape = _decode_layout(layout)
    with FileIO(name) as file:
        fcntl.flock(file, READING)
        if not file.read(HEADER).startswith(generation):
            raise Overwritten
        array = np.empty(shape, dtype)
        file.readinto(array.data)
        return array


def opened_bytes() -> int:
    """The bytes opened so far, by which a holder of many entries can tell how much it has pinned."""
    return _opened[0]


def times_overwritten() -> int:
    """How often this process has come too late for an array."""
    return _overwritten[0]


def close_idle() -> None:
    """Close the mappings that have not been used of late."""
    for layout, mapping in _idle.copy().items():
        if mapping.released < time.monotonic() - IDLE_FOR:
            _idle.pop(layout, None)


def _before_fork() -> None:
    """A child shares its parent's locks, so neither may unlock. Such a lock ends when both have closed it."""
    _idle.clear()
    for mapping in _held.copy():
        mapping.reusable = False


os.register_at_fork(before=_before_fork)
