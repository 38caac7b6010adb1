"""All objects' places in one world, and when they are worth storing."""

import math
from collections import defaultdict
from collections.abc import Collection

from cogarch.assistant.room.places import Spot, Spots
from cogarch.memory.records import ObjectPlaces, Place
from cogarch.spatial import World

_MOVED = 0.05  # metres
_LEFT_VIEW_AFTER = 0.5  # seconds without an observation
_STORED_EVERY = 30.0  # seconds, for a thing that stays in view


class Room:
    """Shared by the cameras that are in the same world."""

    def __init__(self, world: World) -> None:
        self.world = world
        self.objects: defaultdict[int, Spots] = defaultdict(Spots)
        self._stored: dict[int, list[Place]] = {}
        self._unstored: dict[int, str] = {}  # the camera that last changed each object
        self._changed: set[int] = set()  # since `due` last looked

    def touch(self, object_id: int, camera: str) -> Spots:
        """An object's spots, which a camera is about to change."""
        self._unstored[object_id] = camera
        self._changed.add(object_id)
        return self.objects[object_id]

    def rivals(self, object_id: int, spot: Spot, taken: Collection[Spot]) -> list[tuple[int, Spot]]:
        """Other objects that are taken to be the very thing at a spot, by its position and its size."""
        return [
            (other, rival)
            for other, spots in self.objects.items()
            for rival in spots.all
            if other != object_id and rival not in taken and rival.estimate.expects(spot.estimate.last)
            if rival in spots.standing()
        ]

    def adopt(self, stored: ObjectPlaces) -> None:
        self.objects[stored.object_id].adopt(stored.places, self._stored.get(stored.object_id, []))
        self._stored[stored.object_id] = stored.places

    def due(self, now: float) -> list[ObjectPlaces]:
        """Those that have moved, come or gone, or have left the view."""
        due = []
        for object_id, camera in list(self._unstored.items()):
            spots, stored = self.objects[object_id], self._stored.get(object_id, [])
            left = all(now > spot.seen + _LEFT_VIEW_AFTER for spot in spots.all)
            if not left and object_id not in self._changed:
                continue
            places = spots.records()
            if left:
                del self._unstored[object_id]
            if places != stored and (left or _differ(places, stored)):
                self._stored[object_id] = places
                due.append(ObjectPlaces(self.world, object_id, places, camera))
        self._changed.clear()
        return due


def _differ(places: list[Place], stored: list[Place]) -> bool:
    return list(map(_state, places)) != list(map(_state, stored)) or any(
        math.dist(new.position or (), old.position or ()) > _MOVED or new.seen > old.seen + _STORED_EVERY
        for new, old in zip(places, stored, strict=True)
    )


def _state(place: Place) -> tuple[object, ...]:
    return place.id, place.current, place.missing, place.position is None, place.appearance is None
