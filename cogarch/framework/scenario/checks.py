"""Finds faults in a scenario's wiring before anything starts."""

from collections.abc import Callable, Iterator
from typing import Any

from msgspec import inspect

from cogarch.framework.ports import type_name
from cogarch.framework.scenario.classes import registered_handlers, registered_writers
from cogarch.framework.scenario.contracts import Requirement
from cogarch.framework.scenario.graph import RUNTIME_KEYS, Graph, Part, Wire, by_key
from cogarch.framework.scenario.interface import interface, overrides
from cogarch.framework.scenario.nodes import suggestion
from cogarch_blackboard.entry import overlap

_DECLARE = "list it under `external`."
_WRITING = "writes", "asks"
_RECORDS = inspect.StructType | inspect.DataclassType | inspect.TypedDictType


def problems(graph: Graph) -> Iterator[str]:
    wires = graph.wires()
    overlapping = by_key(wires)
    for part in graph.parts.values():
        yield from (f"{part.where}: {problem}" for problem in _replicas(part))
    explained: set[str] = set()  # the other ends of these keys need no message of their own
    for part, requirement in _unmet(graph):
        explained.update(requirement.keys if requirement.verb != "read" else ())
        yield f"{part.where}: {_left_out(part, requirement, wires)}"
    for wire in (wire for wire in wires if wire.key not in explained):
        where = f"{graph.parts[wire.actor].where}: {wire.actor}.{wire.port}"
        excused = [*graph.external, *graph.optional, *_optional(graph.parts[wire.actor])]
        yield from (f"{where} {problem}" for problem in _wire(wire, overlapping, excused))


def _optional(part: Part) -> list[str]:
    """The keys that an actor does without, wherever `keys` or a prefix has sent their ports."""
    optional, defaults = part.kind.traits.optional, interface(part.kind).default_keys
    ports = [port for port, key in defaults.items() if any(overlap(key, each) for each in optional)]
    return [*optional, *(part.plan.keys[port] for port in ports)]


def _replicas(part: Part) -> Iterator[str]:
    traits, name = part.kind.traits, part.plan.name
    if part.plan.replicas > 1 and (traits.single or traits.local):
        yield f"{name} is a single thing, and cannot have replicas"
    elif part.plan.replicas > 1 and overrides(part.kind, "snapshot") and not traits.divide_by:
        yield f"{name} has state, so its class must declare `divide_by` before it can have replicas"


def _unmet(graph: Graph) -> Iterator[tuple[Part, Requirement]]:
    """What each actor leaves out of its role. One that was removed has none."""
    for name, contract in graph.contracts.items():
        if name in graph.parts:
            added = [part for other, part in graph.parts.items() if other not in contract.beside]
            for requirement in contract.requirements:
                part = graph.parts[name]
                defaults = interface(part.kind).default_keys  # its ports count wherever `keys` sends them
                by_name = any(defaults[port] in requirement.names for port in _ports(part, requirement))
                if not by_name and not any(_meets(each, requirement) for each in (part, *added)):
                    yield part, requirement


def _meets(part: Part, requirement: Requirement) -> bool:
    ports = _ports(part, requirement)
    return any(overlap(part.plan.keys[port], key) for port in ports for key in requirement.keys)


def _ports(part: Part, requirement: Requirement) -> list[str]:
    """The actor's ports that read, write or answer, whichever is required."""
    if requirement.verb == "answer":  # by what it returns, or by `reply_to`, which takes the whole entry
        handlers = interface(part.kind).handlers
        return [p.port for h in handlers for p in h.parameters if h.answer is not None or p.whole]
    uses = ("handles", "reads") if requirement.verb == "read" else ("writes", "asks")
    return [wire.port for wire in part.wires() if wire.use in uses]


def _left_out(part: Part, requirement: Requirement, wires: list[Wire]) -> str:
    name, key = requirement.names[0], requirement.keys[0]
    if requirement.verb == "write":
        kind = next((type_name(wire.type) for wire in wires if wire.key == key), "...")
        remedy = f"an `Output({kind})` with that key"
    else:
        remedy = f'a handler `@on("{name}")`' + " that returns the answer" * (requirement.verb == "answer")
    keys = " or ".join(map(repr, requirement.keys))
    return f"the role {part.plan.name} must {requirement.verb} {keys}: give {part.kind.__name__} {remedy}"


def _wire(wire: Wire, overlapping: Callable[[str], list[Wire]], external: list[str]) -> Iterator[str]:
    def outside() -> bool:
        return any(overlap(key, wire.key) for key in (*external, *RUNTIME_KEYS))

    sources = [other for other in overlapping(wire.key) if other.use in _WRITING]
    if wire.use in ("handles", "reads"):
        if not sources and not outside():
            known = {other.key for other in overlapping("*") if other.use in _WRITING} | set(external)
            typo = suggestion(wire.key, known).partition("; choose")[0] or "."
            hint = f".{would}" if (would := _would(registered_writers(wire.key))) else typo
            yield f"reads {wire.key!r}, which nothing writes{hint} If a client does, {_DECLARE}"
        for source in sources:
            if not fits(source.type, wire.type):
                yield f"reads {type_name(wire.type)} from {wire.key!r}, but {_describe(source, source.type)}"
    elif wire.use == "asks":
        handlers = [other for other in overlapping(wire.key) if other.use == "handles"]
        if not handlers and not outside():
            hint = _would(registered_handlers(wire.key))
            yield f"asks {wire.key!r}, which nothing handles.{hint} If a client does, {_DECLARE}"
        for handler in handlers:
            if handler.answer is not None and not fits(handler.answer, wire.answer):
                yield f"expects the answer {type_name(wire.answer)}, but {_describe(handler, handler.answer)}"
    elif wire.stream and (reliable := [source for source in sources if not source.stream]):
        yield f"writes {wire.key!r} as a stream, but {reliable[0].actor}.{reliable[0].port} does not"


def _would(actors: list[str]) -> str:
    return "".join(f" The actor {name!r} would: add `{name}: {{use: {name}}}`." for name in actors)


def _describe(wire: Wire, kind: Any) -> str:
    return f"{wire.actor}.{wire.port} gives {type_name(kind)}"


def fits(written: Any, read: Any) -> bool:
    """Whether what is written as one type can be read as the other. Structs are compared by their fields."""
    return written == read or _fits(inspect.type_info(written), inspect.type_info(read), 0)


def _fits(written: inspect.Type, read: inspect.Type, depth: int) -> bool:
    match written, read:
        case _ if depth > 8:
            return True
        case (inspect.AnyType(), _) | (_, inspect.AnyType() | inspect.RawType()):
            return True
        case (inspect.CustomType(cls=kind), _) | (_, inspect.CustomType(cls=kind)) if kind is object:
            return True
        case inspect.Metadata(), _:
            return _fits(written.type, read, depth)
        case _, inspect.Metadata():
            return _fits(written, read.type, depth)
        case inspect.UnionType(), _:
            return all(_fits(kind, read, depth) for kind in written.types)
        case _, inspect.UnionType():
            return any(_fits(written, kind, depth) for kind in read.types)
        case inspect.CollectionType(), inspect.CollectionType():
            return _fits(written.item_type, read.item_type, depth + 1)
        case inspect.DictType(), inspect.DictType():
            return _fits(written.value_type, read.value_type, depth + 1)
    if isinstance(written, _RECORDS) and isinstance(read, _RECORDS):
        has = {field.encode_name: field.type for field in written.fields}
        return all(
            _fits(has[field.encode_name], field.type, depth + 1)
            if field.encode_name in has
            else not field.required
            for field in read.fields
        )
    return _family(written) == _family(read) or (_family(written), _family(read)) == ("IntType", "FloatType")


def _family(kind: inspect.Type) -> str:
    if isinstance(kind, _RECORDS | inspect.DictType):
        return "map"
    if isinstance(kind, inspect.CollectionType | inspect.TupleType | inspect.NamedTupleType):
        return "array"
    if isinstance(kind, inspect.LiteralType):
        return "StrType" if isinstance(kind.values[0], str) else "IntType"
    return type(kind).__name__
