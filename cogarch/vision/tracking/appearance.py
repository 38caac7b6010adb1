"""What a tracked object looks like in a small tile: its colours, and the view that it is aligned with."""

from typing import cast

import cv2
import numpy as np
from numpy.typing import NDArray

from cogarch.geometry import Image, Mask, Point
from cogarch.vision.camera_motion import find_corners

Floats = NDArray[np.float32]

_LOG = np.log(np.arange(256, dtype=np.float32) + 16)
# Log brightness and two log chromaticities, each in units of the most that shade and noise may change it.
_TOLERANT = np.array([[1 / 3, 1 / 3, 1 / 3], [0, -1, 1], [-1, 1, 0]]) / [[0.45], [0.27], [0.33]]
_MOST_AROUND = 0.3  # of the object's colours, as a share of those on it; chosen on the walk
_BINS = 8, 16, 16
_TO_BINS = np.array([[1, 0, 0, -6], [0, 2, 0, 6], [0, 0, 2, 7]], float)


def colours(tile: Image, exposure: float = 0.0) -> Floats:
    """A tile in the space that is compared, with `exposure` taken off its brightness."""
    return cast(Floats, cv2.transform(cv2.LUT(tile, _LOG), np.column_stack([_TOLERANT, (-exposure, 0, 0)])))


class Palette:
    """The colours that an object began with, which stop its track from learning the background."""

    def __init__(self, tile: Floats, inside: Mask, outside: Mask) -> None:
        bins = _bins(tile)
        self._own, other = _histogram(bins[inside]), _histogram(bins[outside])
        self._evidence = ((self._own - other) / (self._own + other + 1e-4)).clip(0).astype(np.float32)

    def belonging(self, tile: Floats) -> Floats:
        """How much each pixel's colour speaks for the object against its first surroundings, from 0 to 1."""
        return cast(Floats, cv2.blur(self._evidence.take(_bins(tile)), (3, 3)))

    def resembles(self, other: "Palette") -> bool:
        return bool(np.sqrt(self._own * other._own).sum() > 0.7)

    def texture(self, tile: Floats) -> Image:
        """What the flow follows: the silhouette, and local contrast that fades outside it."""
        belonging, brightness = self.belonging(tile), cv2.extractChannel(tile, 0)
        contrast = (brightness - cv2.blur(brightness, (11, 11))) * (belonging + 0.2)
        return cast(Image, cv2.addWeighted(contrast, 45, belonging, 50, 100, dtype=cv2.CV_8U))


class KeyView:
    """One look at the object, against which later ones are judged. `free` is where nothing hides it."""

    def __init__(self, tile: Floats, palette: Palette, inside: Mask, free: Mask) -> None:
        self.tile, self._palette = tile, palette
        self.weights = (palette.belonging(tile) + 0.03) * inside * (free + np.float32(1e-3))
        self.texture = palette.texture(tile)
        core = (self.weights > 0.3 * self.weights.max()).view(np.uint8)
        self._own = (cv2.dilate(core, np.ones((3, 3), np.uint8)) > 0) & free
        self._near = cv2.dilate(inside.view(np.uint8), np.ones((13, 13), np.uint8)) > 0
        self.plain = not self._own.any() or self.texture[self._own].std() < 2.5
        self.corners = find_corners(self.texture, self._own, count=24, spacing=4)

    def stands_out(self, tile: Floats) -> bool:
        """Whether the object's colours end near its outline. In other light, the ground may have them too."""
        belonging = self._palette.belonging(tile)
        return bool(belonging[~self._near].mean() < _MOST_AROUND * belonging[self._near].mean())

    def spread_of(self, tile: Floats, free: Mask) -> tuple[Point, float]:
        """The centre and the radius of the object's colours in a tile, near where this view has it."""
        moments = cv2.moments(self._palette.belonging(tile) * (self._near & free) + self.weights * 0.05)
        mass = moments["m00"]
        radius = np.sqrt((moments["mu20"] + moments["mu02"]) / mass + 1)
        return (moments["m10"] / mass, moments["m01"] / mass), float(radius)

    def compare(self, tile: Floats, free: Mask) -> tuple[float, float, float]:
        """The share of the object that has its colour, its texture's correlation, and its gain in light."""
        where = self._own & free
        if where.sum() < 10 or not self.weights[free].any():
            return 0.0, 0.0, 0.0
        change = cv2.blur(tile - self.tile, (3, 3))
        brighter = float(np.median(change[..., 0][where]))
        allowed = min(max(brighter, -0.7), 0.7)
        alike = cv2.inRange(change, (allowed - 1, -1, -1), (allowed + 1, 1, 1)) > 0
        likeness = self.weights[alike & free].sum() / self.weights[free].sum()
        then, now = (t[where] - t[where].mean() for t in (self.texture, self._palette.texture(tile)))
        correlation = then @ now / np.sqrt((then @ then) * (now @ now) + 1)
        return float(likeness), float(correlation), brighter


def _bins(tile: Floats) -> NDArray[np.intp]:
    cells = np.asarray(cv2.transform(tile, _TO_BINS), np.int32)
    return np.asarray(np.ravel_multi_index(tuple(cells.transpose(2, 0, 1)), _BINS, mode="clip"))


def _histogram(bins: NDArray[np.intp]) -> NDArray[np.float64]:
    counts = np.bincount(bins, minlength=np.prod(_BINS)).reshape(_BINS).astype(float)
    for side in reversed(_BINS):  # each colour spills a little into its neighbours
        counts = (counts @ (np.eye(side) + 0.2 * (np.eye(side, k=1) + np.eye(side, k=-1)))).transpose(2, 0, 1)
    return np.asarray(counts.ravel() / max(counts.sum(), 1))
