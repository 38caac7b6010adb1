"""Choosing among SAM 2's masks. Places are fractions of the picture, and masks are GRID x GRID cells."""

from functools import cached_property

import cv2
import numpy as np

from cogarch.geometry import Box, Image, Mask, Point, box_of
from cogarch.models.imagenet import Floats
from cogarch.models.sam2 import GRID, Sam2

PREFERENCE_FOR_LARGE = 0.2  # the power of its area in a mask's merit. Raising it merges neighbours.
PREFERENCE_FOR_SOLID = 0.5  # the power of its solidity. Raising it cuts off handles.
FURTHER_PROBES = 2
SURFACE_BORDER = 0.2  # a mask that holds more of the picture's border is a table or a wall
GROUND_BORDER = 0.45  # the same, for a close window, whose border the object itself may reach
SPECK = 0.1  # of a mask's largest piece

CELLS = (np.dstack(np.meshgrid(range(GRID), range(GRID))) + 0.5) / GRID  # the place of each cell


class Segment:
    def __init__(self, logits: Floats, quality: float) -> None:
        self.logits = logits
        self.quality = quality  # the IoU that the network expects

    @cached_property
    def mask(self) -> Mask:
        return without_specks(self.logits > 0)

    @cached_property
    def area(self) -> float:
        return float(self.mask.mean())

    @property
    def box(self) -> Box:
        x0, y0, x1, y1 = box_of(self.mask)
        return x0 / GRID, y0 / GRID, x1 / GRID, y1 / GRID

    @cached_property
    def stability(self) -> float:
        """How little the mask depends on the threshold. One object has a crisp edge, and a group has not."""
        return int(np.count_nonzero(self.logits > 1)) / max(int(np.count_nonzero(self.logits > -1)), 1)

    @cached_property
    def solidity(self) -> float:
        """Its share of its convex hull. Two objects that touch leave notches between them."""
        hull = np.zeros((GRID, GRID), np.uint8)
        cv2.fillConvexPoly(hull, cv2.convexHull(cv2.findNonZero(self.mask.view(np.uint8))), 1)
        return self.area / float(hull.mean())

    @cached_property
    def border(self) -> float:
        """Its share of the picture's border."""
        return float(np.concatenate([self.mask[[1, -2]], self.mask.T[[1, -2]]]).mean())

    @property
    def is_surface(self) -> bool:
        return self.border > SURFACE_BORDER

    @property
    def heart(self) -> Point:
        """The place that is farthest from its edge."""
        return _peak(_depth(self.mask))

    @property
    def merit(self) -> float:
        """As a whole object. `quality` would not do: it favours a clicked label over its bottle."""
        if self.is_surface or not self.area:
            return 0.0
        return float(self.stability * self.solidity**PREFERENCE_FOR_SOLID * self.area**PREFERENCE_FOR_LARGE)

    def spread(self, start: Point, count: int) -> list[Point]:
        """`start`, and more places well inside, far from it and from each other."""
        places, inwards = [start], np.sqrt(_depth(self.mask))
        while len(places) < count:
            distance = np.min([np.linalg.norm(CELLS - place, axis=2) for place in places], axis=0)
            places.append(_peak(distance * inwards))
        return places

    def overlap(self, other: "Segment") -> float:
        """The IoU of their masks."""
        return int(np.count_nonzero(self.mask & other.mask)) / max(
            int(np.count_nonzero(self.mask | other.mask)), 1
        )

    def holds(self, place: Point) -> bool:
        column, row = (min(int(fraction * GRID), GRID - 1) for fraction in place)
        return bool(self.logits[row, column] > 0)


class Segmenter:
    """One encoded picture, which answers any number of prompts."""

    def __init__(self, network: Sam2, image: Image) -> None:
        self._network = network
        self._encoding = network.encode(image)

    def readings(self, place: Point) -> list[Segment]:
        """What a click there could mean."""
        return list(map(Segment, *self._network.decode(self._encoding, [place])))

    def whole(self, place: Point, readings: list[Segment]) -> Segment:
        """The whole object at a place. A click on print or a seam hides it, so others are tried around."""
        widest = max(readings, key=lambda segment: (not segment.is_surface, segment.area))
        others = widest.spread(place, 1 + FURTHER_PROBES)[1:]
        further = [segment for other in others for segment in self.readings(other)]
        return max(readings + further, key=lambda segment: (segment.holds(place), segment.merit))

    def boxed(self, box: Box, place: Point | None = None) -> list[Segment]:
        """What a box could mean, the likeliest first. `place` lies on the object."""
        return list(map(Segment, *self._network.decode(self._encoding, [place] if place else [], box=box)))

    def sharpened(self, segment: Segment, place: Point) -> Segment:
        """Asked again with its own box, the network has no doubt left, and draws a better edge."""
        again = self.boxed(segment.box, place)[0]
        return again if again.area and segment.area else segment


def _depth(mask: Mask) -> Floats:
    """Each cell's distance from the outside of a mask."""
    distances = cv2.distanceTransform(np.pad(mask, 1).view(np.uint8), cv2.DIST_L2, 3)
    return np.asarray(distances[1:-1, 1:-1], np.float32)


def without_specks(mask: Mask) -> Mask:
    _, pieces, statistics, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8))
    sizes = statistics[1:, cv2.CC_STAT_AREA]
    return np.asarray(np.append(False, sizes >= SPECK * sizes.max(initial=0))[np.asarray(pieces, np.int32)])


def _peak(values: Floats) -> Point:
    x, y = CELLS.reshape(-1, 2)[values.argmax()]
    return float(x), float(y)
