"""Which object a finger points at: probe the cone from the fingertip outwards, past table and hand."""

import math
from collections.abc import Sequence

import numpy as np

from cogarch.errors import CogarchError
from cogarch.models.sam2 import GRID
from cogarch.vision.geometry import Box, Mask, Point, centre
from cogarch.vision.hand import polygon_mask
from cogarch.vision.segments import CELLS, Segment, Segmenter, depth

HALF_ANGLE = math.radians(20)
ASIDE = 4  # a step away from the ray costs as much as this many along it
PROBES = 10
SMALLEST = 0.001  # of the picture
CRISP = 0.75  # the least stability of an object


class Ray:
    """A pointing finger, on the grid of masks. Lengths are fractions of the picture's diagonal."""

    def __init__(self, size: tuple[int, int], tip: Point, direction: Point, hand: list[Point] | None) -> None:
        if not (np.isfinite([*tip, *direction]).all() and any(direction)):
            raise CogarchError(f"cannot point from {tip} in the direction {direction}")
        self.size = np.array(size)
        forward = np.divide(direction, math.hypot(*direction))
        offsets = (CELLS * size - tip) / math.hypot(*size)
        along, aside = offsets @ forward, abs(offsets @ (-forward[1], forward[0]))
        self.cone: Mask = (along > 0) & (aside < 0.01 + along * math.tan(HALF_ANGLE))
        self.cost = along + ASIDE * aside
        self.finger: Mask = (along < -0.01) & (along > -0.04) & (aside < 0.006)
        self.hand = self.finger | polygon_mask(
            [tuple(corner / self.size * GRID - 0.5) for corner in hand or []], (GRID, GRID)
        )

    def is_hand(self, segment: Segment) -> bool:
        shared = np.count_nonzero(segment.mask & self.hand)
        return bool(
            shared > 0.5 * segment.mask.sum() or (segment.mask & self.finger).sum() > 0.5 * self.finger.sum()
        )


def pointed_at(segmenter: Segmenter, ray: Ray, candidates: Sequence[Box]) -> Segment | None:
    unexplained = ~ray.hand
    for _ in range(PROBES):
        cost = np.where(ray.cone & (depth(unexplained) >= 2.5), ray.cost, np.inf)
        if np.isinf(cost.min()):
            break
        place = tuple(CELLS.reshape(-1, 2)[cost.argmin()])
        readings = segmenter.readings(place)
        likeliest = max(readings[1:], key=lambda segment: segment.quality * segment.stability)
        if not likeliest.is_surface and not ray.is_hand(likeliest):
            whole = segmenter.whole(place, readings)
            if (
                whole.area > SMALLEST
                and whole.stability > CRISP
                and not whole.is_surface
                and not ray.is_hand(whole)
            ):
                return segmenter.sharpened(whole, place)
        unexplained &= ~likeliest.mask & (np.linalg.norm(CELLS - place, axis=2) > 1.5 / GRID)
    return None
