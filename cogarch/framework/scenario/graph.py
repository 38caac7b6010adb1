"""A checked scenario: its actors, and the keys between them."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Literal

import msgspec

from cogarch.framework.actor import Actor
from cogarch.framework.ports import Input, Output, Question
from cogarch.framework.scenario.contracts import Contract
from cogarch.framework.scenario.interface import interface
from cogarch.framework.scenario.typed import convert
from cogarch_blackboard.entry import overlap
from cogarch_blackboard.work import Interest, Role

RUNTIME_KEYS = ("actors", "graph", "log")  # written by the run itself


class Plan(msgspec.Struct):
    """All that a process needs to be an actor."""

    name: str
    reference: str  # empty for a class that was given as such
    settings: dict[str, Any]
    keys: dict[str, str]  # port -> key
    replicas: int = 1
    resources: dict[str, float] = {}
    patience: float = 5.0
    process: str | None = None  # the name of one that it shares


@dataclass(frozen=True)
class Wire:
    """One port's use of a key."""

    actor: str
    port: str
    key: str
    type: Any
    use: Literal["writes", "asks", "handles", "reads"]
    stream: bool = False
    answer: Any = None


def by_key(wires: Sequence[Wire]) -> Callable[[str], list[Wire]]:
    """Index wires. The result gives those whose key overlaps a key, in their order."""
    places = defaultdict(list)
    for place, wire in enumerate(wires):
        places[wire.key].append(place)
    patterns = {key for key in places if key.endswith("*")}

    @cache
    def overlapping(key: str) -> list[Wire]:
        candidates = places.keys() if key.endswith("*") else patterns | (places.keys() & {key})
        found = (place for other in candidates if overlap(other, key) for place in places[other])
        return [wires[place] for place in sorted(found)]

    return overlapping


@dataclass(frozen=True)
class Part:
    plan: Plan
    kind: type[Actor]
    where: str = ""

    def settings(self) -> dict[str, Any]:
        """The settings that were given, each with its type."""
        settings = msgspec.structs.asdict(convert(self.plan.settings, interface(self.kind).settings))
        return {name: value for name, value in settings.items() if value is not msgspec.UNSET}

    def build(self) -> Actor:
        return self.kind(**self.settings())

    def wires(self) -> Iterator[Wire]:
        actor, keys, declared = self.plan.name, self.plan.keys, interface(self.kind)
        for name, port in declared.ports.items():
            if isinstance(port, Output):
                yield Wire(actor, name, keys[name], port.type, "writes", port.stream)
            elif isinstance(port, Question):
                yield Wire(actor, name, keys[name], port.type, "asks", answer=port.answer)
            elif isinstance(port, Input):
                yield Wire(actor, name, keys[name], port.type, "reads")
        for handler in declared.handlers:
            for taken in handler.parameters:
                yield Wire(actor, taken.port, keys[taken.port], taken.type, "handles", answer=handler.answer)

    def role(self, replica: int) -> Role:
        interests = []
        for handler in interface(self.kind).handlers:
            trigger = handler.trigger
            join = len(trigger.ports) > 1
            everyone = self.plan.replicas > 1 and bool(join or trigger.initial or self.kind.traits.divide_by)
            latest = trigger.latest and not join
            interests += [
                Interest(self.plan.keys[p], latest, trigger.initial, everyone) for p in trigger.ports
            ]
        inputs = tuple(wire.key for wire in self.wires() if wire.use == "reads")
        streams = tuple(wire.key for wire in self.wires() if wire.stream)
        return Role(self.plan.name, replica, self.plan.replicas, tuple(interests), inputs, streams)


def by_process(parts: Iterable[Part]) -> list[list[tuple[Part, int]]]:
    """Group actors' replicas by the process that they start in. No two replicas of one actor share one."""
    processes: dict[Hashable, list[tuple[Part, int]]] = {}
    for part in parts:
        plan = part.plan
        # Ray places whole processes, and a thread of low priority would hold up the others at Python's lock.
        shares = plan.process and not any(plan.resources.values()) and not part.kind.traits.background
        for replica in range(plan.replicas):
            key = ("shared", plan.process, replica) if shares else ("own", plan.name, replica)
            processes.setdefault(key, []).append((part, replica))
    return list(processes.values())


@dataclass(frozen=True)
class Graph:
    parts: dict[str, Part]
    external: list[str] = field(default_factory=list)
    optional: list[str] = field(default_factory=list)  # keys that may go unwritten or unanswered
    contracts: dict[str, Contract] = field(default_factory=dict)  # by actor

    def wires(self) -> list[Wire]:
        return [wire for part in self.parts.values() for wire in part.wires()]

    def inputs(self) -> list[str]:
        """The keys that come from outside: from clients, and from sensors."""
        sensors = [part for part in self.parts.values() if part.kind.traits.sensor]
        return [*self.external, *(w.key for part in sensors for w in part.wires() if w.use == "writes")]

    def outline(self) -> dict[str, Any]:
        """What clients are told, under the key `graph`."""
        return {
            name: {
                "use": part.kind.__name__,
                "replicas": part.plan.replicas,
                "reads": sorted({w.key for w in part.wires() if w.use in ("handles", "reads")}),
                "writes": sorted({w.key for w in part.wires() if w.use in ("writes", "asks")}),
            }
            for name, part in self.parts.items()
        }
