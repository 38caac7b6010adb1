"""What the server does with each request. It knows no sockets, so a stepped run can call it directly."""

import heapq
from collections import OrderedDict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from itertools import count
from math import inf
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from cogarch_blackboard import protocol
from cogarch_blackboard.backlog import Backlog
from cogarch_blackboard.codec import NIL
from cogarch_blackboard.entry import Entry, Packed, check_key, matches
from cogarch_blackboard.errors import AnswerError, BlackboardError, Disconnected, NoAnswer, TooFarBehind
from cogarch_blackboard.protocol import Reply
from cogarch_blackboard.store import Store
from cogarch_blackboard.work_router import WorkRouter

REMEMBERED_IDS = 20_000
REMEMBERED_REPLY_BYTES = 4096
REPLIES = "reply/"  # what a handler returns is written under this prefix
MOST_WATCHES = 10_000
ABANDONED_AFTER = 3600.0
BATCH_ENTRIES, BATCH_BYTES = 1000, 4 * 2**20


class Caller(Struct, frozen=True):
    peer: Hashable
    request: int


@dataclass(slots=True)
class _Watch:
    wish: protocol.Watch
    pulled: float
    backlog: Backlog = field(default_factory=Backlog)
    caller: Caller | None = None
    cursor: int = 0
    batch: list[Packed] = field(default_factory=list)  # the last one sent


@dataclass(slots=True)
class _Write:
    """Kept, so that a write which is sent again is applied once and gets the same reply."""

    receipt: Packed
    asker: Caller | None = None
    reply: Packed | BlackboardError | None = None


class Hub:
    def __init__(
        self,
        run: str,
        clock: Callable[[], float],
        send: Callable[[Any, Any], None],
        portable: Callable[[Packed], Packed | None] = lambda entry: entry,
    ) -> None:
        """`portable` takes a stream's entry out of shared memory, or gives None if it is gone."""
        self.run, self.clock, self._send, self._portable = run, clock, send, portable
        self.store = Store()
        self.router = WorkRouter(run, self.store, clock, send, self.answer)
        self._watches: OrderedDict[str, _Watch] = OrderedDict()  # the longest unread first
        self._watchers_of: dict[str, list[_Watch]] = {}
        self._writes: OrderedDict[str, _Write] = OrderedDict()
        self._newest: dict[tuple[str, str], float] = {}
        self._alarms: list[tuple[float, int, Callable[[], None]]] = []
        self._numbers = count(1)
        self.taps: list[tuple[list[str], Callable[[Packed], None]]] = []  # get each entry of their patterns
        self.check_value: Callable[[protocol.Write], None] = lambda write: None  # raises to refuse a client's

    def handle(self, peer: Hashable, request: protocol.Request, *, from_client: bool = False) -> None:
        caller = Caller(peer, request.request)
        try:
            if from_client and isinstance(request, protocol.Write):
                self.check_value(request)
            match request:
                case protocol.Put():
                    self.reply(caller, entries=[self._put(request)])
                case protocol.Delete():
                    self.reply(caller, entries=self._delete(request))
                case protocol.Ask():
                    self._ask(caller, request)
                case protocol.Get(key=key):
                    self._reply_with(caller, self.store.present(key))
                case protocol.History(key=key, since=since, until=until):
                    self._reply_with(caller, self.store.history(key, since, until))
                case protocol.Watch():
                    self.reply(caller, watch=self._watch(request), cursor=0)
                case protocol.Next():
                    self._next(caller, request)
                case protocol.Unwatch(watch=name):
                    self._unwatch(name)
                    self.reply(caller)
                case protocol.Ping():
                    self.reply(caller)
        except BlackboardError as error:
            self.refuse(caller, error)

    def send(self, peer: Hashable, message: Any) -> None:
        self._send(peer, message)

    def reply(self, caller: Caller, **fields: Any) -> None:
        if caller.request >= 0:  # actors do not wait for their puts
            self._send(caller.peer, Reply(caller.request, self.run, **fields))

    def refuse(self, caller: Caller, error: BlackboardError) -> None:
        self._send(caller.peer, Reply(caller.request, self.run, error=error.code, message=str(error)))

    def post(self, entry: Packed, *, ttl: float | None = None, if_seq: int | None = None) -> None:
        """Keep an entry, and pass it to its readers. Those of a stream's readers that are actors have it."""
        self.store.write(entry, ttl=ttl, if_seq=if_seq)
        late = entry.stream and entry.origin_time < self._newest.get(entry.lane, -inf)
        if not entry.stream:
            self.router.offer(entry)
        elif not late:
            self._newest[entry.lane] = entry.origin_time
        for patterns, tap in self.taps:
            if any(matches(pattern, entry.key) for pattern in patterns):
                tap(entry)
        for watch in self._watchers(entry.key):
            if watch.wish.every and (whole := self._portable(entry)):
                self._offer(watch, whole)
            elif not late:
                self._offer(watch, entry)

    def watched(self, within: float) -> set[str]:
        """The patterns whose watchers have read lately."""
        since = self.clock() - within
        reading = (w for w in self._watches.values() if w.caller or w.wish.every or w.pulled > since)
        return {watch.wish.key for watch in reading}.union(*(patterns for patterns, _ in self.taps))

    def unread(self) -> bool:
        """Whether a watcher that is keeping up has entries left to take."""
        return any(w.backlog and not w.caller and w.pulled > self.clock() - 1 for w in self._watches.values())

    def next_alarm(self) -> float:
        return min(self.store.next_expiry(), self._alarms[0][0] if self._alarms else inf)

    def tick(self) -> None:
        now = self.clock()
        for entry in self.store.expired(now):
            gone = replace(entry, value=NIL, time=now, id=f"{entry.id}-expired", removed="expired")
            self.post(replace(gone, reply_to=None, asked=False))
        while self._alarms and self._alarms[0][0] <= now:
            heapq.heappop(self._alarms)[2]()

    def close(self) -> None:
        waiting = [w.caller for w in self._watches.values()] + [w.asker for w in self._writes.values()]
        for caller in filter(None, waiting):
            self.refuse(caller, Disconnected("the run has ended"))

    def answer(self, question: str, reply: Packed | BlackboardError) -> None:
        write = self._writes.get(question)
        if write is None or not write.receipt.asked:
            return
        write.reply = write.reply or reply
        if write.asker and isinstance(write.reply, BlackboardError):
            self.refuse(write.asker, write.reply)
        elif write.asker:
            self.reply(write.asker, entries=[write.reply])
        write.asker = None
        if not isinstance(write.reply, BlackboardError) and len(write.reply.value) > REMEMBERED_REPLY_BYTES:
            write.reply = None
            if isinstance(reply, Entry) and reply.key.startswith(REPLIES):
                del self._writes[question]  # a mere read, which does no harm when it is asked again

    def _entry(self, request: protocol.Write) -> Packed:
        now = self.clock()
        name = request.id or f"{self.run}-{next(self._numbers)}"
        origin, began = request.origin or name, now if request.origin_time is None else request.origin_time
        return Entry(check_key(request.key), request.value, 0, now, request.source, name, None, origin, began)

    def _write(self, entry: Packed, ttl: float | None = None, if_seq: int | None = None) -> _Write:
        if entry.id not in self._writes:
            self.post(entry, ttl=ttl, if_seq=if_seq)
            self._writes[entry.id] = _Write(replace(entry, value=NIL))
            if len(self._writes) > REMEMBERED_IDS:
                name, oldest = self._writes.popitem(last=False)
                if oldest.asker:
                    self._writes[name] = oldest
        return self._writes[entry.id]

    def _put(self, request: protocol.Put) -> Packed:
        entry = self._entry(request)
        entry.reply_to = request.reply_to
        entry.seq = self._write(entry, request.ttl, request.if_seq).receipt.seq
        if request.reply_to:
            self.answer(request.reply_to, AnswerError(request.error) if request.error else entry)
        return self._writes[entry.id].receipt

    def _delete(self, request: protocol.Delete) -> list[Packed]:
        entry = replace(self._entry(request), value=NIL, removed="retracted")
        if self.store.present(entry.key) or request.if_seq:
            return [self._write(entry, if_seq=request.if_seq).receipt]
        return []

    def _ask(self, caller: Caller, request: protocol.Ask) -> None:
        entry = replace(self._entry(request), asked=True)
        if not (self.router.reads(entry.key) or self._watchers(entry.key)):
            raise NoAnswer(f"nothing reads {entry.key}, so nothing can answer")
        known = entry.id in self._writes
        write = self._write(entry)
        write.asker = caller
        if known and (reply := write.reply or self.store.reply_to(entry.id)):
            self.answer(entry.id, reply)

        def give_up() -> None:
            if write.asker is caller:
                write.asker = None
                self.refuse(
                    caller, NoAnswer(f"no answer to {write.receipt.key} within {round(waited, 2):g} s")
                )

        # A client that asks again gives only the time that it has left.
        waited = request.timeout + (self.clock() - write.receipt.time if known else 0)
        self._alarm(request.timeout, give_up)

    def _reply_with(self, caller: Caller, entries: list[Packed]) -> None:
        self.reply(caller, entries=list(filter(None, map(self._portable, entries))))

    def _watchers(self, key: str) -> list[_Watch]:
        if key not in self._watchers_of:
            if len(self._watchers_of) > MOST_WATCHES:
                self._watchers_of.clear()
            self._watchers_of[key] = [w for w in self._watches.values() if matches(w.wish.key, key)]
        return self._watchers_of[key]

    def _watch(self, request: protocol.Watch) -> str:
        check_key(request.key, pattern=True)
        name = request.id or f"{self.run}-{next(self._numbers)}"
        if name in self._watches:
            return name
        for other, watch in list(self._watches.items())[:2]:
            if not watch.caller and watch.pulled < self.clock() - ABANDONED_AFTER:
                self._unwatch(other)
        if len(self._watches) >= MOST_WATCHES:
            raise BlackboardError(f"there are {MOST_WATCHES} watches already: close some")
        watch = self._watches[name] = _Watch(request, self.clock())
        self._watchers_of.clear()
        for entry in self.store.present(request.key) if request.initial else ():
            self._offer(watch, entry)
        return name

    def _unwatch(self, name: str) -> None:
        self._watches.pop(name, None)
        self._watchers_of.clear()

    def _offer(self, watch: _Watch, entry: Packed) -> None:
        if not watch.backlog.lost:  # nothing may follow a gap
            watch.backlog.add(entry, latest=watch.wish.latest or (entry.stream and not watch.wish.every))
            self._deliver(watch)

    def _next(self, caller: Caller, request: protocol.Next) -> None:
        watch = self._watches.get(request.watch)
        if watch is None:
            raise TooFarBehind("this watch is closed, or was not read for an hour: watch again")
        self._watches.move_to_end(request.watch)
        watch.pulled, watch.caller = self.clock(), caller
        if request.cursor is not None and request.cursor < watch.cursor:
            self._send_batch(watch)
        elif watch.backlog.lost and not watch.backlog:
            watch.caller = None
            raise TooFarBehind(f"this watch of {watch.wish.key} fell too far behind: watch again")
        else:
            watch.batch = []
            self._deliver(watch)
        if watch.caller and request.timeout:
            self._alarm(request.timeout, lambda: self._send_batch(watch) if watch.caller is caller else None)

    def _deliver(self, watch: _Watch) -> None:
        size = 0
        while watch.caller and watch.backlog and len(watch.batch) < BATCH_ENTRIES and size < BATCH_BYTES:
            entry = watch.backlog.take()
            if whole := self._portable(entry):
                watch.batch.append(whole)
                size += len(whole.value)
            else:
                watch.backlog.skipped += 1
            if watch.wish.latest or (entry.stream and not watch.wish.every):
                size = BATCH_BYTES if watch.batch else 0  # the rest may be replaced before it is wanted
        if watch.caller and watch.batch:
            watch.cursor += 1
            self._send_batch(watch)

    def _send_batch(self, watch: _Watch) -> None:
        assert watch.caller
        self.reply(watch.caller, entries=watch.batch, cursor=watch.cursor, dropped=watch.backlog.skipped)
        watch.caller, watch.pulled = None, self.clock()

    def _alarm(self, delay: float, ring: Callable[[], None]) -> None:
        heapq.heappush(self._alarms, (self.clock() + delay, next(self._numbers), ring))
