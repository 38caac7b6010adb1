"""What is believed about one track."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cogarch.geometry import Box, Image, area, bounds, intersection
from cogarch.messages import Frame
from cogarch.vision.gathering import Gatherer, thumbnail

_FIRMEST = 1.5  # the most evidence, of which each look that finds the object gives 1
_DOUBT = 0.75  # lost with each look that misses it: a name outlives one miss, and not two
_NAMELESS_WAIT = 1.0  # seconds
_NEW_LOOK = 0.15  # between thumbnails; half of what a lesson asks, since things pass by within seconds


@dataclass
class TrackBelief:
    """Which object a track is, on what evidence, and what has been reported about it."""

    object: int | None = None
    score: float = 0.0
    evidence: float = 0.0
    told: bool = False  # a person said so, which recognition does not overrule
    denied: set[int] = field(default_factory=set)
    categories: set[str] = field(default_factory=set)
    anchor: Any = None
    salient: float = 0.0  # when attention last agreed that something is there
    # Two recent ones, for "last seen", each with the objects that lay next to it.
    looks: list[tuple[Frame, Box, list[int]]] = field(default_factory=list)
    seen: float = 0.0
    reported: float | None = None  # when a sighting was last written, if it is in view
    gatherer: Gatherer = field(default_factory=lambda: Gatherer(difference=_NEW_LOOK))
    glimpsed: float = 0.0
    _last_glimpse: tuple[Box, NDArray[np.float32]] | None = None  # its box and thumbnail

    @property
    def glimpse_due(self) -> float:
        """Orders the tracks. A named one has its turn more often, since its looks teach its object."""
        return self.glimpsed + _NAMELESS_WAIT * (self.object is None)

    def is_new_look(self, image: Image, box: Box) -> bool:
        """Whether to glimpse it. A box that was only redrawn shows nothing new.

        Else a still thing would be learned without end, since each new model redraws its box.
        """
        last = self._last_glimpse
        # The picture may have become smaller.
        comparable = last and area(intersection(last[0], bounds(image)))
        if last and comparable and np.linalg.norm(thumbnail(image, last[0]) - last[1]) < _NEW_LOOK:
            return False
        if new := self.gatherer.offer(image, box) or not last:
            self._last_glimpse = box, thumbnail(image, box)
        return new

    def tell(self, object_id: int) -> None:
        self.object, self.score, self.evidence, self.told = object_id, 1.0, _FIRMEST, True
        self.denied.discard(object_id)
        self.reported = None

    def clear(self) -> None:
        self.object, self.score, self.evidence, self.told = None, 0.0, 0.0, False
        self.reported = None

    def support(self, object_id: int, score: float) -> None:
        if self.told or object_id in self.denied:
            return
        if object_id != self.object:
            self.doubt()
        if self.object in (None, object_id):
            self.object, self.score, self.evidence = object_id, score, min(self.evidence + 1, _FIRMEST)

    def doubt(self) -> None:
        if not self.told:
            self.evidence -= _DOUBT
            if self.evidence <= 0:
                self.clear()
