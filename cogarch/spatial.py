"""Where a camera is in its client's world, and what it makes of a pixel. Lengths are metres."""

import struct
import zlib
from typing import Annotated, Literal, Self

import numpy as np
from msgspec import Meta, Struct

Number = Annotated[float, Meta(ge=-1e9, le=1e9)]  # in a message, the bounds also refuse NaN
Vector = tuple[Number, Number, Number]
Axes = Literal["opencv", "openxr", "unity"]

_RIGID_WITHIN = 0.01  # a rotation that was rounded to three decimals is within this
_LARGEST_DEPTH = 4096  # pixels on a side
_PNG = b"\x89PNG\r\n\x1a\n"
# How far a real camera's intrinsics may be from these:
_OFF_CENTRE = 0.15  # the principal point from the middle, as a share of the side
_STRETCH = 1.5  # fx from fy, as a factor
_FOCAL = 0.15, 30.0  # the focal length in longer sides: from 147 degrees to 2


class SightRay(Struct, frozen=True):
    """The line from a camera towards a thing, in the client's world."""

    origin: Vector
    direction: Vector  # of length 1


class Spatial(Struct, frozen=True, forbid_unknown_fields=True):
    """Where a frame was taken from. [The room](room.md) says how to get it from a device."""

    to_world: list[Number]  # 16 numbers, row by row: from this camera to the client's world, in metres
    axes: Axes  # the camera's
    intrinsics: tuple[Number, Number, Number, Number]  # fx, fy, cx, cy, in pixels of the frame as sent
    depth: bytes | None = (
        None  # a 16-bit PNG in millimetres that covers the picture at any size; 0 is unknown
    )
    up: Vector | None = None  # the world's; by default `[0, 1, 0]`
    space: Annotated[str, Meta(max_length=200)] | None = (
        None  # names the world, so that positions outlast the run
    )

    def __post_init__(self) -> None:
        _check_rigid(self.to_world)
        if self.up is not None and not any(self.up):
            raise ValueError("`up` has no length; give a direction, such as [0, 1, 0]")

    def check(self, width: int, height: int) -> None:
        """Raise a ValueError unless the intrinsics fit a frame of that size, and the depth can be read."""
        _check_intrinsics(self.intrinsics, width, height)
        if self.depth:
            _check_depth(self.depth)


class World(Struct, frozen=True):
    """What positions are relative to. Those of one world are never offered in another."""

    space: str | None = None
    camera: str | None = None  # without a `space`, each camera has a world of its own, for this run
    left_handed: bool = False  # with `unity` axes

    @classmethod
    def of(cls, spatial: Spatial, camera: str) -> Self:
        return cls(spatial.space or None, None if spatial.space else camera, spatial.axes == "unity")

    def mirrors(self, other: "World | None") -> bool:
        """Whether both have one name, but one is left-handed. Nothing says which axis is reversed."""
        return bool(self.space) and other == World(self.space, self.camera, not self.left_handed)


class Viewpoint(Struct, frozen=True):
    """A camera in its world, whatever its `axes`. Directions have length 1."""

    world: World
    position: Vector
    right: Vector  # these three are the picture's
    down: Vector
    forward: Vector
    up: Vector  # the world's
    intrinsics: tuple[float, float, float, float]


def _check_rigid(numbers: list[float]) -> None:
    if len(numbers) != 16:
        raise ValueError(f"`to_world` takes 16 numbers, row by row, not {len(numbers)}")
    matrix = np.array(numbers, float).reshape(4, 4)
    last, rotation = (0, 0, 0, 1), matrix[:3, :3]
    if not np.isfinite(matrix).all():
        raise ValueError("`to_world` must hold finite numbers")
    if np.abs(matrix[3] - last).max() > 1e-4:
        by_columns = np.abs(matrix[:, 3] - last).max() <= 1e-4
        hint = "; it seems to be column by column, so send it transposed" if by_columns else ""
        raise ValueError(f"`to_world` is not rigid: its last row is {numbers[12:]}, not [0, 0, 0, 1]{hint}")
    if np.abs(rotation.T @ rotation - np.eye(3)).max() > _RIGID_WITHIN:
        lengths = np.linalg.norm(rotation, axis=0)
        scaled = np.abs(lengths - 1).max() > _RIGID_WITHIN / 4
        fault = f"scales its axes by {lengths.round(3).tolist()}" if scaled else "shears its axes"
        raise ValueError(
            f"`to_world` is not rigid: it {fault}; send the camera's rotation and position alone"
        )
    if np.linalg.det(rotation) < 0:
        raise ValueError(
            "`to_world` is not rigid: it mirrors. Send the pose as the device gives it, and name its `axes`"
            " (in Unity, `localToWorldMatrix` of the transform, not `cameraToWorldMatrix`)"
        )


def _check_intrinsics(intrinsics: tuple[float, float, float, float], width: int, height: int) -> None:
    (fx, fy, cx, cy), side = intrinsics, max(width, height)
    if not (_FOCAL[0] * side <= min(fx, fy) and max(fx, fy) <= _FOCAL[1] * side):
        fault = f"focal lengths of {fx:g} and {fy:g} pixels are no camera's"
    elif max(fx / fy, fy / fx) > _STRETCH:
        fault = f"the focal lengths {fx:g} and {fy:g} differ too much"
    elif not (abs(cx / width - 0.5) <= _OFF_CENTRE and abs(cy / height - 0.5) <= _OFF_CENTRE):
        fault = f"the principal point ({cx:g}, {cy:g}) is the middle of about {2 * cx:.0f}x{2 * cy:.0f}"
    else:
        return
    raise ValueError(
        f"`intrinsics` do not fit the {width}x{height} frame: {fault}. They are [fx, fy, cx, cy] in pixels of"
        " the frame as sent, so scale, crop and turn them with the picture"
    )


def _check_depth(png: bytes) -> None:
    """Check the header and the checksums, which takes a fraction of the time that decoding does."""
    if len(png) < 33 or not png.startswith(_PNG):
        raise ValueError("`depth` is not a PNG; send 16-bit grey, in millimetres")
    width, height, bits, colour = struct.unpack_from(">IIBB", png, 16)
    if (bits, colour) != (16, 0):
        kind = "colour or alpha" if colour else "grey"
        raise ValueError(f"`depth` is a PNG of {bits}-bit {kind}; send 16-bit grey, in millimetres")
    if max(width, height) > _LARGEST_DEPTH:
        raise ValueError(f"`depth` is {width}x{height}; the most is {_LARGEST_DEPTH} pixels on a side")
    at, kind_and_data = len(_PNG), b""
    while not kind_and_data.startswith(b"IEND"):
        end = at + 8 + int.from_bytes(png[at : at + 4])
        kind_and_data = png[at + 4 : end]
        if png[end : end + 4] != zlib.crc32(kind_and_data).to_bytes(4):
            raise ValueError("`depth` is a PNG that is damaged or cut short")
        at = end + 4
