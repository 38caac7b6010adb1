"""What is in view, and what is selected."""

from typing import Any, Literal

from msgspec import Struct

from cogarch.geometry import Box, Point
from cogarch.messages.cameras import OfFrame
from cogarch.spatial import SightRay, Vector, Viewpoint
from cogarch.vision.view import View


class Tracked(Struct):
    track: int
    name: str | None
    score: float
    box: Box
    categories: list[str]
    object: int | None = None  # its id in the memory
    position: Vector | None = None  # in the client's world, if its frames have `spatial`
    spread: float | None = None  # metres by which `position` may be off
    ray: SightRay | None = None  # from the camera towards it
    doubtful: bool = False  # a weak match far from where the object was left, which has not moved it


class Objects(OfFrame):
    """What is in view now. `selected` and `pointed` are tracks."""

    objects: list[Tracked]
    size: tuple[int, int] = (0, 0)
    selected: int | None = None
    pointed: int | None = None  # in the cone at this moment
    searched: float = 0.0  # when the last frame that recognition looked at was captured
    revision: int = -1  # of the model that it used
    viewpoint: Viewpoint | None = None  # if the frame has `spatial`


class Select(Struct, forbid_unknown_fields=True):
    """A click, ray or gaze: a `point` or a `box`. With neither, nothing is selected; a typo is an error."""

    point: Point | None = None
    box: Box | None = None
    camera: str | None = None
    frame: int | None = None  # the one that the client showed; by default the present one
    anchor: Any = None  # returned with the object's sightings


class Selection(Struct):
    """What "this" means."""

    camera: str
    since: float
    by: Literal["hand", "client"]  # `hand` is any `pointing`, gaze and rays too; `client` is a `select`
    state: Literal["outlining", "selected", "nothing"]
    track: int | None = None
    box: Box | None = None
    views: list[View] = []  # the first is outlined; more come while the object is turned
    remarks: list[str] = []  # such as "too dark"


class Naming(Struct):
    """A person has said which object a track is, or is not."""

    camera: str
    track: int | None  # null for what is selected, if the tracker could not follow it
    object: int
    right: bool | None = True  # null takes back what was said


class Glimpse(Struct):
    """A new, sharp look at a track. `view` is null when the track has ended."""

    camera: str
    track: int
    captured: float
    view: View | None
    object: int | None = None
    score: float = 0.0  # how sure that is; 1 if a person said so
