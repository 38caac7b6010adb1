"""The state: each key's present entry and its history."""

import heapq
from collections import deque
from dataclasses import dataclass, field
from math import inf

from cogarch_blackboard.entry import Packed, matches
from cogarch_blackboard.errors import BlackboardError, Conflict

HISTORY_ENTRIES = 1000
HISTORY_BYTES = 2 * 2**20
MOST_KEYS = 100_000
MOST_BYTES = 2 * 2**30


@dataclass(slots=True)
class _Key:
    seq: int
    present: Packed | None = None
    history: deque[Packed] = field(default_factory=deque)
    size: int = 0


class Store:
    def __init__(self) -> None:
        self._keys: dict[str, _Key] = {}
        self._vacant: dict[str, None] = {}  # keys with no present entry, oldest first
        self._first_seq = 0  # above that of any discarded key, so an old `if_seq` cannot match again
        self._size = 0
        self._expiries: list[tuple[float, str, int]] = []

    def write(self, entry: Packed, *, ttl: float | None = None, if_seq: int | None = None) -> None:
        """Give the entry its seq, and keep it."""
        kept = self._keys.get(entry.key)
        seq = kept.present.seq if kept and kept.present else 0
        if if_seq is not None and if_seq != seq:
            raise Conflict(f"{entry.key} is at seq {seq}, not {if_seq}")
        if self._size + len(entry.value) > MOST_BYTES and not entry.removed:
            raise BlackboardError(f"the blackboard is full ({MOST_BYTES >> 30} GiB): delete some keys")
        kept = kept or self._add(entry.key)
        entry.seq = kept.seq = max(kept.seq + 1, entry.seq)  # a stream's writer numbers its own
        late = entry.stream and kept.present and entry.origin_time < kept.present.origin_time
        if entry.removed:
            kept.present = None
            self._vacant[entry.key] = None
        elif not late:
            kept.present = entry
            self._vacant.pop(entry.key, None)
        self._remember(kept, entry)
        if ttl:
            heapq.heappush(self._expiries, (entry.time + ttl, entry.key, entry.seq))

    def present(self, pattern: str) -> list[Packed]:
        return [kept.present for kept in self._matching(pattern) if kept.present]

    def history(self, pattern: str, since: float | None, until: float | None) -> list[Packed]:
        first, last = -inf if since is None else since, inf if until is None else until
        entries = (e for kept in self._matching(pattern) for e in kept.history if first <= e.time <= last)
        return sorted(entries, key=lambda entry: entry.time)

    def reply_to(self, question: str) -> Packed | None:
        replied = (kept for kept in self._keys.values() if kept.present and kept.present.reply_to)
        return next((e for kept in replied for e in kept.history if e.reply_to == question), None)

    def next_expiry(self) -> float:
        return self._expiries[0][0] if self._expiries else inf

    def expired(self, now: float) -> list[Packed]:
        """The present entries whose time is up."""
        due = []
        while self.next_expiry() <= now:
            _, key, seq = heapq.heappop(self._expiries)
            due += [entry for entry in self.present(key) if entry.seq == seq]
        return due

    def _matching(self, pattern: str) -> list[_Key]:
        if pattern.endswith("*"):
            return [kept for key, kept in self._keys.items() if matches(pattern, key)]
        return [self._keys[pattern]] if pattern in self._keys else []

    def _add(self, key: str) -> _Key:
        if len(self._keys) >= MOST_KEYS:
            if not self._vacant:
                raise BlackboardError(f"the blackboard holds {MOST_KEYS} keys: delete some, or give a ttl")
            oldest = next(iter(self._vacant))
            del self._vacant[oldest]
            discarded = self._keys.pop(oldest)
            self._size -= discarded.size
            self._first_seq = max(self._first_seq, discarded.seq)
        self._keys[key] = _Key(self._first_seq)
        return self._keys[key]

    def _remember(self, kept: _Key, entry: Packed) -> None:
        self._size -= kept.size
        kept.history.append(entry)
        kept.size += len(entry.value)
        while len(kept.history) > HISTORY_ENTRIES or (kept.size > HISTORY_BYTES and len(kept.history) > 1):
            kept.size -= len(kept.history.popleft().value)
        self._size += kept.size
