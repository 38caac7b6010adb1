from typing import Any

from msgspec import Struct

from cogarch import Actor, Entry, Input, Output, on
from cogarch.config import Amount
from cogarch_blackboard.codec import encode


class Proposal(Struct):
    value: Any
    priority: int = 0
    confidence: float = 1.0


class Decision(Struct):
    value: Any
    proposal: str  # its key


class Arbiter(Actor, single=True):
    """Picks among proposals: the highest priority, then the highest confidence. With none, it retracts."""

    proposals = Input(Proposal, key="proposal/*")
    decision = Output(Decision)

    def __init__(self, hysteresis: Amount = 0.1) -> None:
        """hysteresis: the lead in confidence that unseats the choice. Raising it makes decisions steadier."""
        self.hysteresis = hysteresis
        self.chosen: Decision | None = None

    def snapshot(self) -> Decision | None:
        return self.chosen

    def restore(self, state: Decision | None) -> None:
        self.chosen = state

    @on("proposals", latest=True, initial=True)
    def decide(self, _: Proposal | None) -> None:
        best = max(self.proposals.all(), key=self.rank, default=None)
        chosen = Decision(best.value.value, best.key) if best else None
        if encode(chosen) != encode(self.chosen):  # values may be arrays, which `==` does not compare
            self.chosen = chosen
            self.decision.put(chosen) if chosen else self.decision.retract()

    def rank(self, entry: Entry[Proposal]) -> tuple[int, float, bool]:
        sitting = self.chosen is not None and self.chosen.proposal == entry.key
        return entry.value.priority, entry.value.confidence + self.hysteresis * sitting, sitting
