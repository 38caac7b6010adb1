"""The actors' side of the server: who gets which entry, and what happens to work that was not finished."""

import logging
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable
from dataclasses import dataclass, field
from typing import Any

from cogarch_blackboard import work
from cogarch_blackboard.backlog import Backlog
from cogarch_blackboard.entry import Packed, matches, overlap
from cogarch_blackboard.errors import AnswerError, BlackboardError
from cogarch_blackboard.protocol import Reply
from cogarch_blackboard.store import Store
from cogarch_blackboard.work import Interest, Role, Route

WINDOW = 256  # entries sent ahead; of those that replicas share, each has one at a time
MOST_TRIES = 3

QueueKey = tuple[str, int | None]  # an actor and a replica; None is for what its replicas share

log = logging.getLogger("cogarch")


@dataclass
class Member:
    """One process in a role. When it dies, another takes over its queues."""

    role: Role
    heard: float
    peer: Hashable = None
    ready: work.Ready | None = None
    report: work.Report | None = None
    active: bool = False
    started: bool = False  # its `start` has returned
    asked_to_settle: int = 0
    settled: work.Settled | None = None
    unfinished: dict[str, tuple[Backlog, Packed]] = field(default_factory=dict)
    held: set[str] = field(default_factory=set)  # unfinished, but merely waiting in a join
    retrying: str | None = None
    fed: int = 0
    leftovers: tuple[Backlog, Backlog] | None = None  # its own and the shared one, while it hands over

    @property
    def busy(self) -> int:
        return len(self.unfinished) - len(self.held)

    def has_from(self, backlog: Backlog) -> bool:
        return any(source is backlog for source, _ in self.unfinished.values())


class WorkRouter:
    """Queues each entry for the actors that read it, and delivers it again if its handler dies."""

    def __init__(
        self,
        run: str,
        store: Store,
        clock: Callable[[], float],
        send: Callable[[Hashable, Any], None],
        fail: Callable[[str, BlackboardError], None],
    ) -> None:
        """`fail` ends the question with that id in an error."""
        self._run, self._store, self._clock, self._send, self._fail = run, store, clock, send, fail
        self.members: dict[str, Member] = {}
        self.backlogs: defaultdict[QueueKey, Backlog] = defaultdict(Backlog)
        self.nodes_heard: dict[str, float] = {}
        self.states: dict[QueueKey, bytes] = {}
        self._roles: dict[str, Role] = {}  # outlive members, so nothing is missed during a restart
        self._readers: dict[str, list[tuple[QueueKey, bool]]] = {}
        self._free: dict[str, Member] = {}  # by actor: its only member, while that has no work
        self._tries: Counter[tuple[str, str]] = Counter()
        self._wanted: frozenset[str] = frozenset()
        self._gateways: dict[str, tuple[Hashable, str]] = {}

    def enrol(self, name: str, role: Role) -> None:
        self.members[name] = Member(role, self._clock())
        if role.actor not in self._roles:
            self._set_role(role)

    def activate(self, names: list[str], started: float) -> None:
        """Let members that are ready begin. Writers learn of their inboxes before anybody is told to go."""
        members = [self.members[name] for name in names]
        for member in members:
            member.active = True
            self._set_role(member.role)
        self.announce()
        for member in members:
            role = member.role
            due = self.backlogs[role.actor, role.replica].ids() | self.backlogs[role.actor, None].ids()
            present = {e.id: e for i in role.interests if i.initial for e in self._store.present(i.key)}
            initial = [entry for entry in present.values() if entry.id not in due]
            state = self.states.get((role.actor, role.replica))
            self._send(member.peer, work.Go(started, initial, state))
        for actor in {member.role.actor for member in members}:
            self._feed(actor)

    def hand_over(self, role: Role) -> None:
        """Keep new entries for members in a new role. Those that wait were divided among the present ones."""
        shared = self.backlogs.pop((role.actor, None), Backlog())
        for member in self.members.values():
            if member.active and member.role.actor == role.actor:
                member.leftovers = self.backlogs.pop((role.actor, member.role.replica), Backlog()), shared
        self._set_role(role)

    def handed_over(self) -> bool:
        return not any(m.busy or any(m.leftovers) for m in self.members.values() if m.leftovers)

    def tell(self, name: str, order: work.Order) -> None:
        member = self.members[name]
        if isinstance(order, work.Stop):
            member.active = False
            self._free.pop(member.role.actor, None)
        if member.peer is not None:
            self._send(member.peer, order)

    def dismiss(self, name: str) -> None:
        """Forget a member that has stopped or died. Its unfinished work is delivered again."""
        member = self.members.pop(name)
        actor = member.role.actor
        for backlog, entry in reversed(member.unfinished.values()):
            self._tries[actor, entry.id] += entry.id == member.retrying
            if self._tries[actor, entry.id] < MOST_TRIES:
                backlog.give_back(entry)
                continue
            del self._tries[actor, entry.id]
            message = f"{actor} died each time that it handled {entry.key} #{entry.seq}, which is set aside"
            log.error(message)
            self._fail(entry.id, AnswerError(message))
        self.announce()
        self._feed(actor)

    def keep_only(self, actors: Collection[str]) -> None:
        """Keep nothing more for actors that have left the scenario."""
        self._roles = {actor: role for actor, role in self._roles.items() if actor in actors}
        self._readers.clear()
        for queue in [queue for queue in self.backlogs if queue[0] not in actors]:
            del self.backlogs[queue]

    def reads(self, key: str) -> bool:
        return bool(self._readers_of(key))

    def offer(self, entry: Packed) -> None:
        for queue, latest in self._readers_of(entry.key):
            backlog = self.backlogs[queue]
            if member := self._free.pop(queue[0], None):
                member.unfinished[entry.id] = backlog, entry
                self._send(member.peer, work.Work([entry]))
                continue
            lost = backlog.lost
            backlog.add(entry, latest=latest)
            if backlog.lost > lost and lost % 10_000 == 0:
                log.error(f"{queue[0]} is too far behind, and misses entries of {entry.key}: add replicas")
            self._feed(queue[0])

    def idle(self) -> bool:
        return not any(self.backlogs.values()) and not any(member.busy for member in self.members.values())

    def handle(self, peer: Hashable, message: work.FromMember) -> None:
        member = self.members.get(message.member)
        if member is None:  # it was given up for dead
            return self._send(peer, work.Stop())
        member.heard = self._clock()
        match message:
            case work.Ready():
                member.peer, member.ready = peer, message
            case work.Report():
                member.report = message
            case work.Started():
                member.started = True
            case work.Settled():
                member.settled = message
            case work.Retrying():
                member.retrying = message.entry
                self._send(peer, Reply(message.request, self._run))
            case work.Done():
                self._finish(member, message)
        return None

    def note_gateway(self, node: str, peer: Hashable, inbox: str) -> bool:
        """Register what carries streams between a node and the server. True if this gateway is new."""
        self.nodes_heard[node] = self._clock()
        if self._gateways.get(node) == (peer, inbox):
            return False
        self._gateways[node] = peer, inbox
        self.announce()
        return True

    def want(self, patterns: set[str]) -> None:
        """Say which keys outside clients are watching. Only the writers of those streams need to hear."""
        changed, self._wanted = self._wanted ^ patterns, frozenset(patterns)
        writers = [
            member.peer
            for member in self.members.values()
            if member.active and any(overlap(key, each) for key in member.role.streams for each in changed)
        ]
        self._send_routes(writers)

    def routes(self) -> work.Routes:
        active = [(m.role, m.ready) for m in self.members.values() if m.active and m.ready]
        return work.Routes(
            [Route(role, ready.node, ready.inbox) for role, ready in active],
            {node: inbox for node, (_, inbox) in self._gateways.items()},
            sorted(self._wanted.union(*(role.inputs for role, _ in active))),
        )

    def announce(self) -> None:
        peers = [m.peer for m in self.members.values() if m.active]
        self._send_routes(peers + [peer for peer, _ in self._gateways.values()])

    def _send_routes(self, peers: list[Hashable]) -> None:
        if peers:
            routes = self.routes()
            for peer in peers:
                self._send(peer, routes)

    def _set_role(self, role: Role) -> None:
        self._roles[role.actor] = role
        self._free.pop(role.actor, None)
        self._readers.clear()
        for actor, replica in list(self.backlogs):
            if actor == role.actor and (replica or 0) >= role.replicas:
                del self.backlogs[actor, replica]

    def _readers_of(self, key: str) -> list[tuple[QueueKey, bool]]:
        if key not in self._readers:
            if len(self._readers) > 10_000:
                self._readers.clear()
            self._readers[key] = [
                ((role.actor, replica), all(interest.latest for interest in interests))
                for role in self._roles.values()
                if (interests := [i for i in role.interests if matches(i.key, key)])
                for replica in (range(role.replicas) if _for_all(interests) else [None])
            ]
        return self._readers[key]

    def _feed(self, actor: str) -> None:
        members = [m for m in self.members.values() if m.active and m.role.actor == actor]
        for member in sorted(members, key=lambda member: (member.busy, member.fed)):
            queue = actor, member.role.replica
            own, shared = member.leftovers or (self.backlogs[queue], self.backlogs[actor, None])
            entries = []
            while member.busy < WINDOW:
                takes_shared = shared and (member.role.replicas == 1 or not member.has_from(shared))
                backlog = shared if takes_shared and shared.oldest < own.oldest else own
                if not backlog:
                    break
                entries.append(entry := backlog.take())
                member.unfinished[entry.id] = backlog, entry
            if entries:
                member.fed += len(entries)
                again = [entry.id for entry in entries if (actor, entry.id) in self._tries]
                self._send(member.peer, work.Work(entries, again))
        self._free.pop(actor, None)
        match members:
            case [only] if only.role is self._roles.get(actor) and only.role.replicas == 1:
                if not (only.busy or only.leftovers):
                    self._free[actor] = only

    def _finish(self, member: Member, done: work.Done) -> None:
        if done.state is not None:
            self.states[member.role.actor, member.role.replica] = done.state
        member.held.update(member.unfinished.keys() & done.held)
        for entry in done.finished:
            member.unfinished.pop(entry, None)
            member.held.discard(entry)
            self._tries.pop((member.role.actor, entry), None)
        self._feed(member.role.actor)


def _for_all(interests: list[Interest]) -> bool:
    return any(interest.everyone for interest in interests)
