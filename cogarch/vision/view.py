"""What is kept of one look at an object."""

from typing import Self, cast

import cv2
import msgspec
import numpy as np

from cogarch.errors import CogarchError
from cogarch.vision.geometry import Box, Image, Mask, area, bounds, intersection, scaled

LONGEST_SIDE = 640


class View(msgspec.Struct, frozen=True):
    """An object in its surroundings, compressed as it is stored, so that a rebuilt model is the same."""

    jpeg: bytes
    box: Box
    mask_png: bytes | None = None  # the object's own pixels, where its outline is known

    @classmethod
    def of(cls, image: Image, box: Box | None = None, mask: Mask | None = None) -> Self:
        """`mask` has the size of `image`. Without a box, the object is the whole picture."""
        inside = intersection(box or bounds(image), bounds(image))
        if not area(inside):
            raise CogarchError(
                f"the box {box} is empty or outside the {image.shape[1]}x{image.shape[0]} picture"
            )
        factor = min(1.0, LONGEST_SIDE / max(image.shape[:2]))

        def encode(pixels: Image, suffix: str) -> bytes:
            small = cv2.resize(pixels, None, fx=factor, fy=factor, interpolation=cv2.INTER_AREA)
            return cv2.imencode(suffix, small)[1].tobytes()

        outline = None if mask is None else encode(mask.astype(np.uint8), ".png")
        return cls(encode(image, ".jpg"), scaled(inside, factor), outline)

    def image(self) -> Image:
        return _decode(self.jpeg, cv2.IMREAD_COLOR)

    def mask(self) -> Mask | None:
        return None if self.mask_png is None else _decode(self.mask_png, cv2.IMREAD_GRAYSCALE) > 0


def _decode(data: bytes, mode: int) -> Image:
    return cast(Image, cv2.imdecode(np.frombuffer(data, np.uint8), mode))
