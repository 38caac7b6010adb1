"""What pointing, attention, tracking and the outliner are asked, and what they see."""

from msgspec import Struct

from cogarch.geometry import Box, Image, Point
from cogarch.messages.cameras import OfFrame
from cogarch.vision.hand import Hand
from cogarch.vision.pointing import Aim, Pointer


class Pointing(OfFrame):
    """Where the user points: along a ray, as a finger does, or at a point, as gaze does."""

    tip: Point | None = None  # the point, or where the ray begins; null while nothing points
    direction: Point | None = None  # of the ray, as a unit vector; null for a point
    cone: float = 20.0  # the ray's half angle in degrees
    resting_since: float | None = None  # Unix time at which it came to rest; each new value selects
    hand: Hand | None = None  # any hand, pointing or not
    size: tuple[int, int] = (0, 0)  # the frame's width and height

    @property
    def pointer(self) -> Pointer | None:
        """The hand, unless something else gives the tip."""
        if self.tip is None or (self.hand and self.hand.tip == self.tip):
            return self.hand
        return Aim.in_picture(self.tip, self.direction, self.size)


class Region(Struct):
    box: Box
    score: float


class Regions(OfFrame):
    """Candidate objects, best first."""

    regions: list[Region]


class Maps(OfFrame):
    """Small grey PNG pictures, made while somebody writes `show_maps`."""

    maps: dict[str, bytes]


class Follow(Struct):
    """A box in a frame, which may be some seconds old."""

    camera: str
    frame: int
    box: Box
    mask: Image | None = None  # of the object, if it was outlined: 0 or 1, over the whole frame at any size


class Unfollow(Struct):
    camera: str
    track: int


class TrackBox(Struct):
    """Where a track is now."""

    id: int
    box: Box
    visible: bool = True  # false while it is missing, but may yet come back


class Tracks(OfFrame):
    """All that a tracker follows in one camera. A track that is no longer listed has ended."""

    tracks: list[TrackBox]
    candidates: int = 6  # how many things without a name the tracker has time to follow


class OutlineWanted(Struct):
    """Outline what is at `point`, in `box`, or pointed at by `hand` or `ray`."""

    image: Image
    point: Point | None = None
    box: Box | None = None
    hand: Hand | None = None
    candidates: list[Box] = []
    ray: Aim | None = None


class Outlined(Struct):
    box: Box
    mask: Image | None  # 0 or 1, the size of the image
