"""Replies to sentences, and what may be said next."""

from typing import Any

from msgspec import Struct

from cogarch.geometry import Box
from cogarch.spatial import SightRay, Vector


class Answer(Struct):
    """The one reply to an utterance."""

    status: str
    text: str
    name: str | None = None
    box: Box | None = None
    camera: str | None = None
    track: int | None = None
    seen: float | None = (
        None  # with `last_seen`: Unix time, a JPEG with the object marked, and the client's own
    )
    picture: bytes | None = None
    pose: Any = None
    anchor: Any = None
    names: list[str] = []
    categories: list[str] = []
    count: int | None = None  # with `counted`, and with `visible`: how many are in view
    change: int | None = None  # the id of the memory's change that the sentence made, undid or redid
    position: Vector | None = None  # in the asker's world, if that is known
    spread: float | None = None  # metres by which `position` may be off
    ray: SightRay | None = None  # of the last sighting
    missing: bool = False  # its last place has been seen to be empty, so `position` is null
    missing_from: Vector | None = None  # that place
    conversation: str | None = None  # the camera whose conversation it belongs to; null for the run's own


class CommandCall(Struct):
    """A sentence that matched one of an actor's own `phrases`."""

    text: str
    phrase: str  # the one that it matched
    slots: dict[str, str] = {}  # the words in the place of each `{slot}`


class Menu(Struct):
    """What may be pressed or said now."""

    labels: list[str]
    awaits_name: bool = False
    camera: str | None = None  # whose conversation it belongs to, on `menu/*`
