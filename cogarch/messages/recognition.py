"""The learners' models, and what recognition finds with them."""

from typing import Any

from msgspec import Struct

from cogarch.geometry import Box, Image
from cogarch.messages.cameras import OfFrame
from cogarch.vision.view import View


class Detected(Struct):
    object: int
    score: float
    box: Box
    sure: bool = True  # one that is not can keep a name on its track, but not give one
    track: int | None = None  # it was not looked at again, and only repeats what that track is known to be
    mask: Image | None = None  # 0 or 1, over the whole frame at any size


class Found(OfFrame):
    """Taught objects that a frame holds."""

    revision: int  # of the memory that the model was made from
    detections: list[Detected]
    repeated: bool = False  # nothing had changed, so these are the last results again
    complete: bool = True  # false while places are left at which a taught object is likely
    memory: str | None = None  # the `Catalogue.memory` of the ids; results for another are passed over


class Model(Struct):
    """A trained recogniser: a cache of the memory at one revision."""

    revision: int
    objects: list[tuple[int, list[int]]]  # each one's id, and the views of it that it has learned
    state: dict[str, Any]
    memory: str | None = None  # the `Catalogue.memory` that it was made from


class Side(Struct):
    """A look at a named track, from which its object may be learned better."""

    camera: str
    track: int
    object: int
    view: View
    sure: bool  # a person gave the track this name, or recognition has at some time been sure of it


class Training(Struct):
    running: bool
    revision: int
