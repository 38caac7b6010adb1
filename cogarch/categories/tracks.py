"""The views that are collected of the things in sight."""

from collections import Counter, deque
from collections.abc import Iterator

from msgspec import Struct

from cogarch.messages import Glimpse, View

MOST_TRACKS = 256  # in case ends are never reported, as when a tracker dies

TrackKey = tuple[str, int]  # camera and track


class TrackViews(Struct):
    """Views of what is believed to be one object, and which one, if recognition was sure of it throughout."""

    views: list[View]
    object: int | None = None


class Glimpses:
    """The latest glimpses of each track."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._tracks: dict[TrackKey, deque[Glimpse]] = {}

    def __iter__(self) -> Iterator[TrackKey]:
        return iter(self._tracks)

    def __getitem__(self, key: TrackKey) -> list[Glimpse]:
        return list(self._tracks.get(key, ()))

    def add(self, glimpse: Glimpse) -> None:
        key = glimpse.camera, glimpse.track
        self._tracks[key] = deque([*self.take(key), glimpse], self._limit)
        if len(self._tracks) > MOST_TRACKS:
            self.take(next(iter(self._tracks)))

    def take(self, key: TrackKey) -> list[Glimpse]:
        return list(self._tracks.pop(key, ()))


def is_surely_named(glimpses: list[Glimpse], sure: float) -> bool:
    """Whether a track has had no other name than its present one, and has at some time scored `sure`."""
    alone = {glimpse.object for glimpse in glimpses} <= {glimpses[-1].object, None}
    return alone and any(glimpse.score >= sure for glimpse in glimpses)


def track_of(glimpses: list[Glimpse], sure: float) -> TrackViews | None:
    """The glimpses as one track's views, or None if recognition saw two different objects in them."""
    if len({glimpse.object for glimpse in glimpses} - {None}) > 1:
        return None
    named = Counter(glimpse.object for glimpse in glimpses if glimpse.score >= sure)
    known = next((object_id for object_id, count in named.items() if count > len(glimpses) / 2), None)
    return TrackViews([glimpse.view for glimpse in glimpses if glimpse.view], known)
