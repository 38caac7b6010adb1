"""Skin colour segmentation that can be adapted while it runs, and the blobs that it finds."""

from typing import NamedTuple, cast

import cv2
import numpy as np
from numpy.typing import NDArray

from cogarch.errors import CogarchError
from cogarch.vision.geometry import Box, Image, area, bounds, intersection, scaled
from cogarch.vision.shrink import shrink

SIDE = 160  # of the map
_LOG = np.log(np.arange(256, dtype=np.float32) + 8)  # the offset calms the noise of dark pixels
_AXES = np.array([[0, -1, 1], [-1, 1, 0], [1 / 3, 1 / 3, 1 / 3]], np.float32)


class Blob(NamedTuple):
    """A patch of skin, read as if it were a hand. Coordinates are the map's."""

    mask: Image
    palm: NDArray[np.float64]
    radius: float  # of the palm
    tip: NDArray[np.float64]  # the point farthest from where the arm comes in

    @property
    def up(self) -> NDArray[np.float64]:
        return (self.tip - self.palm) / max(float(np.hypot(*(self.tip - self.palm))), 1e-9)


class Skin:
    """A Gaussian over log(R/G), log(G/B) and log brightness.

    It starts wide enough for pale and dark skin in neutral light, at any brightness.
    """

    def __init__(self) -> None:
        self._mean = np.array([0.36, 0.26, 4.8])
        self._covariance = np.array([[0.016, 0.008, 0], [0.008, 0.025, 0], [0, 0, 4.0]])

    def adapt(self, image: Image, box: Box) -> None:
        """Take the colour inside `box` for skin from now on. A third of it may be something else."""
        small, factor = shrink(image, 2 * SIDE)
        inside = intersection(scaled(box, factor), bounds(small))
        if area(inside) < 9:
            raise CogarchError(f"the box {box} holds too little of the picture to learn a skin colour from")
        x0, y0, x1, y1 = map(round, inside)
        colours = _colours(small[y0:y1, x0 : max(x1, x0 + 1)]).reshape(-1, 3)
        distances = np.linalg.norm((colours - np.median(colours, axis=0)) * (1, 1, 0.3), axis=1)
        typical = colours[distances <= np.quantile(distances, 2 / 3)]
        # A patch shows less variety than a whole hand that moves through light and shade.
        self._mean = typical.mean(axis=0)
        self._covariance = np.cov(typical.T) + np.diag(np.square([0.06, 0.07, 0.4]))

    def map(self, image: Image) -> Image:
        """How like skin each pixel of a small copy is. From 128 up, it counts as skin."""
        whiten = np.linalg.inv(np.linalg.cholesky(self._covariance))
        offsets = cv2.transform(_colours(shrink(image, SIDE)[0]), np.c_[whiten, -whiten @ self._mean])
        distance = cv2.transform(offsets * offsets, np.ones((1, 3)))
        return cast(Image, cv2.convertScaleAbs(np.exp2(distance / -6), alpha=255))


def blobs(skin_map: Image, count: int) -> list[Blob]:
    """The largest patches that are thick enough to be a hand."""
    skin = (cv2.GaussianBlur(skin_map, (3, 3), 0) >= 128).astype(np.uint8)
    contours, _ = cv2.findContours(skin, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    found = []
    for contour in sorted(contours, key=cv2.contourArea, reverse=True)[:count]:
        mask = cast(Image, cv2.drawContours(np.zeros_like(skin), [contour], 0, 1, cv2.FILLED))
        blob = _as_hand(mask, contour[:, 0].astype(float))
        if blob.radius >= SIDE / 50:
            found.append(blob)
    return found


def _as_hand(mask: Image, contour: NDArray[np.float64]) -> Blob:
    depth = cv2.distanceTransform(np.pad(mask, 1), cv2.DIST_L2, 5)[1:-1, 1:-1]
    inside = np.argwhere(mask)[:, ::-1]
    depths = depth[inside[:, 1], inside[:, 0]]
    at_edge = ((contour == 0) | (contour + 1 == mask.shape[::-1])).any(axis=1)
    entry = contour[at_edge].mean(axis=0) if at_edge.any() else inside[depths.argmax()]
    tip = contour[np.linalg.norm(contour - entry, axis=1).argmax()]
    # The forearm may be thicker than the fist, but it lies more than four of its radii from the tip.
    palm = np.where(np.linalg.norm(inside - tip, axis=1) <= 4.2 * depths, depths, 0).argmax()
    return Blob(mask, inside[palm].astype(float), float(depths[palm]), tip)


def _colours(image: Image) -> NDArray[np.float32]:
    return cast(NDArray[np.float32], cv2.transform(cv2.LUT(image, _LOG), _AXES))
