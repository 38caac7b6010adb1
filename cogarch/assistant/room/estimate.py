"""The position of a thing that lies still: from depth where there is any, and else from crossing rays."""

import math
from collections import deque

import numpy as np

from cogarch.assistant.room.shot import Floats, Observation, vector
from cogarch.memory.records import Place
from cogarch.spatial import Vector

DRIFT = 0.1  # radians by which poses may disagree about a thing, over a walk through a room

_POINTS = 15  # the latest depth readings, whose median is the position
_DEPTH_ERROR = 0.02  # of the distance
_RAYS = 32
_APART = 0.03  # metres between the origins of two rays that are both kept
_STEADY = 0.02, math.cos(math.radians(2))  # a camera that has moved and turned less is taken to stand still
_RAY_ERROR = 0.02  # radians that do not average out: the poses', and a box's middle seen from another side
_LEAST_BASELINE = 0.1  # metres
_MOST_SPREAD = 0.3  # of the distance; rays that leave more doubt give no position
_NEAREST, _FURTHEST = 0.15, 12.0  # metres at which a thing may be on a ray
_SIZE_WITHIN = 1.6  # times
_EXPECTED_WITHIN = 0.6  # of the misfit
_ON_RAY = np.geomspace(_NEAREST, _FURTHEST, 64)
_ON_SPREAD = np.linspace(-2, 2, 9)


class Estimate:
    """Takes observations that fit it. `position` is None until they settle one."""

    def __init__(self, first: Observation) -> None:
        self.position: Floats | None = None
        self.spread = 0.0
        self.last = self._steady = first  # the latter is the first since the camera came to rest
        self._whole = first  # the latest that was not cut off, if any was not
        self._points: deque[tuple[Floats, bool]] = deque(maxlen=_POINTS)  # and whether each was cut off
        self._rays: list[Observation] = []
        self._stored_spread = math.inf  # of a position from an earlier run, which rays must beat
        self.add(first)

    @classmethod
    def of(cls, place: Place) -> "Estimate":
        origin, direction = np.array(place.ray.origin), np.array(place.ray.direction)
        estimate = cls(Observation(place.seen, origin, direction, np.zeros(3), place.angle, None, False))
        if place.position and place.spread:
            estimate.position = np.array(place.position)
            estimate.spread = estimate._stored_spread = place.spread
        return estimate

    @property
    def located(self) -> tuple[Vector, float] | tuple[None, None]:
        """The position and the spread, as messages have them."""
        return (None, None) if self.position is None else (vector(self.position), self.spread)

    @property
    def has_depth(self) -> bool:
        return bool(self._points)

    @property
    def radius(self) -> float:
        """The thing's, in metres. It is 0 while there is no position."""
        return self._whole.angle * self.distance_from(self._whole.origin)

    @property
    def angle(self) -> float:
        """The thing's radius as seen from the last ray's origin."""
        distance = self.distance_from(self.last.origin)
        return self.radius / distance if distance else self._whole.angle

    def distance_from(self, origin: Floats) -> float:
        return 0.0 if self.position is None else math.dist(self.position, origin)

    def misfit(self, seen: Observation) -> float:
        """How far an observation is from this thing. Beyond 1, it is another, or the thing has moved."""
        if _same_viewpoint(seen, self._steady):  # then poses do not drift, and a small step shows
            step = math.dist(seen.direction, self._steady.direction) / max(seen.angle, self._steady.angle)
            if step > 1:
                return step
        if self.position is None:
            places = self.last.origin + _ON_RAY[:, None] * self.last.direction
        else:
            places = self.position + self.spread * _ON_SPREAD[:, None] * self.last.direction
        offsets = places - seen.origin
        distances = np.linalg.norm(offsets, axis=1) + 1e-9
        errors = np.linalg.norm(offsets / distances[:, None] - seen.direction, axis=1)
        if seen.distance is not None:
            errors = np.maximum(errors, np.abs(distances - seen.distance) / seen.distance)
        return float(errors.min()) / (max(seen.angle, self.angle if seen.cut else 0) + DRIFT)

    def expects(self, seen: Observation) -> bool:
        """Whether what was seen lies at this thing's position, and has about its size."""
        radius = seen.angle * self.distance_from(seen.origin)
        alike = radius <= _SIZE_WITHIN * self.radius and (seen.cut or self.radius <= _SIZE_WITHIN * radius)
        return alike and self.position is not None and self.misfit(seen) <= _EXPECTED_WITHIN

    def add(self, seen: Observation) -> None:
        if seen.time >= self.last.time:
            self.last = seen
            if not _same_viewpoint(seen, self._steady):
                self._steady = seen
        if self._whole.cut or (not seen.cut and seen.time >= self._whole.time):
            self._whole = seen
        if seen.distance is not None:
            self._add_point(seen.origin + seen.distance * seen.direction, seen)
        elif not self._points and not seen.cut and self._keeps_ray(seen):
            crossing = _crossing(self._rays)
            if crossing and crossing[1] <= self._stored_spread:
                self.position, self.spread = crossing

    def _add_point(self, point: Floats, seen: Observation) -> None:
        if seen.cut and not all(cut for _, cut in self._points):
            return
        if not seen.cut and self._points and self._points[-1][1]:
            self._points.clear()
        self._points.append((point, seen.cut))
        points = np.array([point for point, _ in self._points])
        self.position = np.sort(points, axis=0)[len(points) // 2]
        scatter = math.sqrt(np.square(points - self.position).sum() / len(points))
        self.spread = math.hypot(scatter, self.radius / 2, _DEPTH_ERROR * self.distance_from(seen.origin))

    def _keeps_ray(self, seen: Observation) -> bool:
        """Keep a ray from a new viewpoint. When there are too many, the least distinct one goes."""
        if any(math.dist(ray.origin, seen.origin) < _APART for ray in self._rays):
            return False
        self._rays.append(seen)
        if len(self._rays) > _RAYS:
            origins = np.array([ray.origin for ray in self._rays])
            gaps = np.linalg.norm(origins[:, None] - origins, axis=2)
            np.fill_diagonal(gaps, np.inf)
            del self._rays[int(gaps.min(axis=1).argmin())]
        return True


def _same_viewpoint(a: Observation, b: Observation) -> bool:
    return math.dist(a.origin, b.origin) < _STEADY[0] and float(a.forward @ b.forward) > _STEADY[1]


def _crossing(rays: list[Observation]) -> tuple[Floats, float] | None:
    """The point that the rays miss by the least angles, and its spread. None with too little baseline.

    Least squares on distances gives a start, but would pull the point towards the cameras. Gauss-Newton
    steps on the angles follow, with Cauchy weights against rays of a track that has slipped.
    """
    origins, directions = np.array([r.origin for r in rays]), np.array([r.direction for r in rays])
    if math.hypot(*np.ptp(origins, axis=0)) < _LEAST_BASELINE:
        return None
    weights = np.ones(len(rays))
    across = origins - directions * np.sum(origins * directions, axis=1, keepdims=True)
    point = np.linalg.solve(_information(directions, weights), across.sum(axis=0))
    for step in range(4):
        distances = np.linalg.norm(point - origins, axis=1)
        if not _NEAREST < distances.min() < _FURTHEST:
            return None
        towards = (point - origins) / distances[:, None]
        cosines = np.sum(towards * directions, axis=1)
        if cosines.min() <= 0:
            return None
        misses = directions - towards * cosines[:, None]
        weights = 1 / (1 + np.square(misses).sum(axis=1) / (2 * _RAY_ERROR) ** 2)
        if step < 3:
            pull = (weights / distances) @ misses
            point = point + np.linalg.solve(_information(towards, weights / distances**2), pull)
    weights /= weights.sum()
    parallax = math.sqrt(np.linalg.eigvalsh(_information(towards, weights))[0])
    error = max(_RAY_ERROR, math.sqrt(weights @ np.square(misses).sum(axis=1)))
    share = error / (2 * parallax)  # two rays are twice `parallax` apart
    return (point, max(share, error) * float(weights @ distances)) if share <= _MOST_SPREAD else None


def _information(directions: Floats, weights: Floats) -> Floats:
    """The weighted sum of the projections across each direction. Parallel ones leave it just invertible."""
    total = np.eye(3) * weights.sum() * (1 + 1e-9) - (directions.T * weights) @ directions
    return np.asarray(total)
