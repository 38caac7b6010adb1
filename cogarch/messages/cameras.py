"""Frames, and where they come from."""

from math import isfinite
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from cogarch.errors import CogarchError
from cogarch.geometry import Image
from cogarch.media.raw_frames import Format, check_layout
from cogarch.spatial import Spatial

Positive = Annotated[int, Meta(gt=0)]
CameraName = Annotated[str, Meta(max_length=100)]


class OfFrame(Struct):
    camera: str
    frame: int  # the number of the frame that this belongs to
    captured: float  # Unix time

    @property
    def stamp(self) -> tuple[str, int, float]:
        """The first arguments of anything else that belongs to this frame."""
        return self.camera, self.frame, self.captured


class Frame(OfFrame):
    """A camera's picture: height x width x BGR."""

    image: Image
    pose: Any = None
    intrinsics: Any = None
    anchor: Any = None
    spatial: Spatial | None = None

    @property
    def size(self) -> tuple[int, int]:
        return self.image.shape[1], self.image.shape[0]


class ClientFrame(Struct):
    """A client's picture: `jpeg`, or `raw` rows from the top with `width`, `height` and `format`."""

    jpeg: bytes | None = None
    raw: bytes | None = None
    width: Positive | None = None
    height: Positive | None = None
    format: Format | None = None  # by default `bgr`
    frame: int | None = None  # the client's own rising number, by which results then go
    captured: float | None = None
    pose: Any = None  # these three are any value, and come back as they were sent
    intrinsics: Any = None
    anchor: Any = None
    camera: CameraName | None = None  # each name is a camera of its own
    stride: Positive | None = None  # bytes in a row of `raw`; in `nv12`, `nv21` and `i420`, in a row of Y
    spatial: Spatial | None = None

    def __post_init__(self) -> None:
        if not isfinite(self.captured or 0):
            raise ValueError("`captured` must be a finite number")
        size = self._checked_size()
        if self.spatial:
            self.spatial.check(*size)

    def _checked_size(self) -> tuple[int, int]:
        if self.jpeg is not None:
            from cogarch.media.images import size_of  # most actors never need Pillow

            try:
                return size_of(self.jpeg)
            except CogarchError as error:
                raise ValueError(f"`jpeg`: {error}") from None
        if self.raw is None or self.width is None or self.height is None:
            raise ValueError("a frame needs `jpeg`, or `raw` with `width` and `height`")
        check_layout(len(self.raw), self.width, self.height, self.format or "bgr", self.stride)
        return self.width, self.height


class Source(Struct):
    """What a camera shows."""

    kind: Literal["device", "file", "stream", "browser", "client", "simulated"]
    lost: bool = False  # it is being opened again, or its client has stopped sending
    camera: str | None = None  # the name that a client gave it; without one, it has its writer's
    fault: str | None = None  # why the client's last frame could not be used
    unused: bool = False  # it is open to clients, and none has sent it a frame since its actor started
