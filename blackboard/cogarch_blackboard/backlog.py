"""The entries that one reader has yet to take."""

from collections import OrderedDict
from collections.abc import Hashable
from itertools import count
from math import inf

from cogarch_blackboard.entry import Packed

MOST_ENTRIES = 50_000
MOST_BYTES = 2**30

_arrivals = count()


class Backlog:
    def __init__(self) -> None:
        self.skipped = 0  # replaced by a newer entry, as the reader wished
        self.lost = 0  # turned away because the backlog was full
        self._waiting: OrderedDict[Hashable, tuple[int, Packed]] = OrderedDict()
        self._size = 0

    def __len__(self) -> int:
        return len(self._waiting)

    def ids(self) -> set[str]:
        return {entry.id for _, entry in self._waiting.values()}

    @property
    def oldest(self) -> float:
        """Orders the heads of several backlogs by arrival."""
        return next(iter(self._waiting.values()))[0] if self._waiting else inf

    def add(self, entry: Packed, *, latest: bool = False) -> None:
        slot = entry.lane if latest and not entry.asked else (entry.id,)
        if replaced := self._waiting.pop(slot, None):
            self.skipped += 1
            self._size -= len(replaced[1].value)
        if len(self._waiting) >= MOST_ENTRIES or self._size > MOST_BYTES:
            self.lost += 1
            return
        self._waiting[slot] = next(_arrivals), entry
        self._size += len(entry.value)

    def take(self) -> Packed:
        _, (_, entry) = self._waiting.popitem(last=False)
        self._size -= len(entry.value)
        return entry

    def give_back(self, entry: Packed) -> None:
        """Make the entry the next one to be taken."""
        self._waiting[entry.id,] = -next(_arrivals), entry
        self._waiting.move_to_end((entry.id,), last=False)
        self._size += len(entry.value)
