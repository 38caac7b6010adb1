"""Feeds a recording to a scenario, in place of the actors that wrote it."""

from dataclasses import dataclass, field
from pathlib import Path

from msgspec.structs import replace

from cogarch.errors import CogarchError
from cogarch.framework.actor import Actor
from cogarch.framework.runtime.context import ActorContext
from cogarch.framework.runtime.recording import recorded
from cogarch.framework.scenario.graph import RUNTIME_KEYS, Graph, Part, Plan
from cogarch.framework.scenario.loader import Recipe
from cogarch_blackboard import protocol
from cogarch_blackboard.codec import unpack
from cogarch_blackboard.entry import matches
from cogarch_blackboard.work import Role


class Player(Actor, local=True):
    """Writes a recording's entries again, at their times."""

    context: ActorContext

    def __init__(self, path: Path, keys: list[str]) -> None:
        self.path, self.keys = path, set(keys)

    def setup(self) -> None:
        self.context.finite = True
        self.context.put("replay", str(self.path))

    async def start(self) -> None:
        context, shift = self.context, None
        for entry in recorded(self.path, self.keys):
            shift = context.started - entry.time if shift is None else shift
            if entry.key not in self.keys:
                continue
            await context.sleep(entry.time + shift - context.now())
            began = entry.origin_time + shift
            if entry.stream:
                context.link.stream(
                    replace(entry, value=unpack(entry.value), time=context.now(), origin_time=began)
                )
            else:
                kind = protocol.Delete if entry.removed else protocol.Put
                context.call(kind(entry.key, entry.value, entry.id, entry.source, entry.origin, began))


class _PlayerPart(Part):
    def role(self, replica: int) -> Role:
        """It has no ports, and any key that it plays may be a stream."""
        return replace(super().role(replica), streams=tuple(self.plan.settings["keys"]))


@dataclass(frozen=True)
class Replay(Recipe):
    """A scenario with a `Player` in place of the actors that wrote the played keys."""

    recording: Path = Path()
    keys: list[str] = field(default_factory=list)  # which to play; all by default

    def assemble(self) -> Graph:
        graph = super().assemble()
        written = {(entry.key, entry.source) for entry in recorded(self.recording, whole=())}
        found = {key for key, _ in written} - set(RUNTIME_KEYS)
        played = sorted(key for key in found if any(matches(pattern, key) for pattern in self.keys or ["*"]))
        if not played:
            raise CogarchError(
                f"{self.recording} has nothing to play; its keys are: {', '.join(sorted(found)) or 'none'}"
            )
        # Clients write external keys beside the actors, so there only the very writer is left out.
        silenced = {
            wire.actor
            for wire in graph.wires()
            for key in played
            if wire.use == "writes" and matches(wire.key, key)
            if (key, wire.actor) in written or not any(matches(pattern, key) for pattern in graph.external)
        }
        parts = {name: part for name, part in graph.parts.items() if name not in silenced}
        settings = {"path": str(self.recording.absolute()), "keys": played}
        player = _PlayerPart(Plan("player", f"{__name__}:Player", settings, {}), Player)
        unwritten = [wire.key for wire in graph.wires() if wire.actor in silenced]
        return Graph({"player": player, **parts}, graph.external, [*graph.optional, *played, *unwritten])
