"""One tracked object: what it looks like, and where that look is found in the next frame."""

from typing import Literal, NamedTuple, cast

import cv2
import numpy as np
from numpy.typing import NDArray

from cogarch.vision.camera_motion import Motion, apply, find_corners, fit_motion, shift, zoom
from cogarch.vision.geometry import Box, Image, Mask

State = Literal["seen", "covered", "missing", "outside"]
Weights = NDArray[np.float32]

_EXTENT, _MARGIN = 36, 12  # an object's mean side in its tile, and the tile's rim, in pixels
_LOG = np.log(np.arange(256, dtype=np.float32) + 24)
# Log brightness and two log chromaticities, each in units of the most that shade and noise may change it.
_TOLERANT = np.array([[1 / 3, 1 / 3, 1 / 3], [0, -1, 1], [-1, 1, 0]]) / [[0.4], [0.25], [0.3]]
_HAND, _OUTSIDE = 1, 2
_ANGLES = np.linspace(0, 2 * np.pi, 24, endpoint=False)
_CIRCLE = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
_ROUNDED_SQUARE = np.sign(_CIRCLE) * np.abs(_CIRCLE) ** 0.6


class Scene:
    """A frame with the hand that is in it, from which tiles are cut."""

    def __init__(self, image: Image, hand: Mask) -> None:
        self._levels = [image]
        self._hand = hand.view(np.uint8)

    def tile(self, pose: Motion, size: tuple[int, int]) -> Image:
        level = max(0, int(np.log2(zoom(pose)) + 0.3))
        while len(self._levels) <= level:
            self._levels.append(cast(Image, cv2.pyrDown(self._levels[-1])))
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        matrix = pose[:2] / 2**level
        return cast(
            Image, cv2.warpAffine(self._levels[level], matrix, size, None, flags, cv2.BORDER_REPLICATE)
        )

    def hidden(self, pose: Motion, size: tuple[int, int]) -> Image:
        """For each pixel of a tile: 0, behind the hand, or outside the picture."""
        flags = cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP
        return cast(Image, cv2.warpAffine(self._hand, pose[:2], size, flags=flags, borderValue=(_OUTSIDE,)))


class _Fit(NamedTuple):
    pose: Motion
    support: float  # the share of corners that agree on the pose
    likeness: float  # the share of the object's pixels that have their colour

    def holds(self, strictly: bool) -> bool:
        if strictly:
            return self.support >= 0.5 and self.likeness >= 0.7
        return self.support >= 0.25 and self.likeness >= 0.5 and self.support + self.likeness >= 0.95


class Target:
    """Aligns each frame with a key view, so that errors do not add up while that view lasts.

    The key view is a small tile around the object, and `pose` maps the tile into the frame.
    """

    def __init__(self, scene: Scene, box: Box, mask: Mask | None = None) -> None:
        sides = np.subtract(box[2:], box[:2]).clip(1)
        scale = max(np.sqrt(sides.prod()) / _EXTENT, sides.max() / (2.5 * _EXTENT), 0.6)
        width, height = (np.ceil(sides / scale).astype(int) + 2 * _MARGIN).tolist()
        self._size = width, height
        self.pose = shift(box[0] - _MARGIN * scale, box[1] - _MARGIN * scale, scale)
        self.state: State = "seen"
        self._shape = _MARGIN + (_ROUNDED_SQUARE + 1) / 2 * sides / scale
        self._inside = np.zeros((height, width), np.uint8)
        cv2.fillPoly(self._inside, [np.rint(self._shape).astype(np.int32)], 1)
        if mask is not None:
            own = Scene(self._inside, mask).hidden(self.pose, self._size) == _HAND
            if own.sum() >= 20:
                self._inside = own.view(np.uint8)
                hull = cv2.convexHull(cv2.findNonZero(self._inside)).reshape(-1, 2)
                self._shape = _MARGIN + (hull - hull.min(0)) / np.ptp(hull, axis=0).clip(1) * sides / scale
        self._velocity = np.eye(3)  # of the object itself, in the tile, per frame
        tile, free = scene.tile(self.pose, self._size), scene.hidden(self.pose, self._size) == 0
        self._palette, self._belongs = _palette(tile, self._inside * free, (self._inside == 0) & free)
        self._first_mass = 0.0
        self._take_key_view(scene)

    @property
    def box(self) -> Box:
        shape = apply(self.pose, self._shape)
        return cast(Box, (*shape.min(axis=0).tolist(), *shape.max(axis=0).tolist()))

    def resembles(self, other: "Target") -> bool:
        return bool(np.sqrt(self._palette * other._palette).sum() > 0.7)

    def follow(self, scene: Scene, camera: Motion | None) -> None:
        """Move on to the next frame, given the camera's motion; None is a cut."""
        carried = self.pose if camera is None else camera @ self.pose
        expected = carried @ self._velocity
        tile = scene.tile(expected, self._size)
        if self.state == "seen" and cv2.norm(tile, self._last_tile, cv2.NORM_INF, self._inside) < 16:
            self.pose = expected
            return
        hidden = scene.hidden(expected, self._size)
        shares = np.bincount(hidden.ravel(), self._weights.ravel(), 3) / self._weights.sum()
        strictly = camera is None or self.state in ("missing", "outside") or shares[0] < 0.3
        fit = self._fit(scene, expected, free=(hidden == 0) | (shares[0] < 0.3))
        if not fit.holds(strictly) and shares[0] >= 0.3:
            fit = self._fit(scene, self._search(scene, carried), free=hidden != _OUTSIDE)
            strictly = True
        if fit.holds(strictly) and shares[_OUTSIDE] < 0.7:
            self._accept(scene, fit, carried)
            return
        self.pose, self._velocity = carried, np.eye(3)
        if shares[_OUTSIDE] > 0.5:
            self.state = "outside"
        else:
            covered = shares[_HAND] > 0.3 and camera is not None and self.state in ("seen", "covered")
            self.state = "covered" if covered else "missing"

    def _fit(self, scene: Scene, pose: Motion, free: Mask) -> _Fit:
        corners = self._corners[free[self._corners[:, 1].astype(int), self._corners[:, 0].astype(int)]]
        motion, agreeing = fit_motion(
            self._texture, _texture(scene.tile(pose, self._size)), corners, levels=2
        )
        pose = pose @ motion
        change = _colours(scene.tile(pose, self._size)) - self._colours
        exposure = np.sort(change[::4, ::4].reshape(-1, 3), axis=0)
        usual = exposure[len(exposure) // 2].clip(-1.5, 1.5)
        alike = cv2.inRange(change, tuple((usual - 1).tolist()), tuple((usual + 1).tolist())) > 0
        likeness = self._weights[alike & free].sum() / max(self._weights[free].sum(), 1e-6)
        return _Fit(pose, agreeing / max(len(corners), 6), float(likeness))

    def _search(self, scene: Scene, pose: Motion) -> Motion:
        """The best place within about an object's width, for one that jumped or comes out of hiding."""
        width, height = self._size
        around = scene.tile(
            pose @ shift(-_EXTENT, -_EXTENT, 2), (width // 2 + _EXTENT, height // 2 + _EXTENT)
        )
        rim = _MARGIN // 2 - 1
        pattern = cv2.pyrDown(self._key)[rim:-rim, rim:-rim]
        x, y = cv2.minMaxLoc(cv2.matchTemplate(around, pattern, cv2.TM_SQDIFF))[2]
        return pose @ shift(2 * (x - rim) - _EXTENT, 2 * (y - rim) - _EXTENT)

    def _accept(self, scene: Scene, fit: _Fit, carried: Motion) -> None:
        own = np.linalg.solve(carried, fit.pose)
        moved = self._distance(own)
        self._velocity = np.eye(3)
        if moved > 1 and self.state == "seen":
            middle = self._shape.mean(axis=0)
            self._velocity = shift(*0.7 * (apply(own, middle) - middle))
        # Small disagreements with the camera's motion are mostly noise.
        self.pose = carried + min(1.0, 0.3 + moved / 2) * (fit.pose - carried)
        self.state = "seen"
        self._last_tile = scene.tile(fit.pose, self._size)
        # An object that stays put and looks different is being covered, and must not learn its cover.
        travelled = self._distance(np.linalg.solve(self._key_pose, fit.pose))
        if (fit.support < 0.75 or fit.likeness < 0.8) and travelled > 1.5:
            self.pose = fit.pose
            self._take_key_view(scene)

    def _distance(self, motion: Motion) -> float:
        return float(np.abs(apply(motion, self._shape) - self._shape).max())

    def _take_key_view(self, scene: Scene) -> None:
        """Keep the present look, unless too little of it has the colours that the object began with."""
        tile, free = scene.tile(self.pose, self._size), scene.hidden(self.pose, self._size) == 0
        belongs = cv2.blur(self._belongs[_bins(tile)], (3, 3))
        weights = cast(Weights, (belongs + 0.03) * self._inside * (free + np.float32(1e-3)))
        if weights.sum() < 0.5 * self._first_mass:
            return
        self._first_mass = self._first_mass or float(weights.sum())
        self._key = self._last_tile = tile
        self._key_pose, self._weights = self.pose, weights
        self._texture, self._colours = _texture(tile), _colours(tile)
        own = cv2.dilate((weights > 0.3 * weights.max()).view(np.uint8), np.ones((3, 3), np.uint8))
        self._corners = find_corners(self._texture, (own > 0) & free, count=24, spacing=4)


def _palette(tile: Image, inside: Image, outside: Mask) -> tuple[Weights, Weights]:
    """The object's colour histogram, and how much each colour speaks for it against its surroundings."""
    bins = _bins(tile)
    own, other = (_histogram(bins[where]) for where in (inside > 0, outside))
    return own, ((own - other) / (own + other + 1e-4)).clip(0)


def _histogram(bins: NDArray[np.intp]) -> Weights:
    counts = np.bincount(bins, minlength=512).reshape(8, 8, 8).astype(float)
    spread = np.eye(8) + 0.15 * (np.eye(8, k=1) + np.eye(8, k=-1))
    for _ in range(3):
        counts = (counts @ spread).transpose(2, 0, 1)
    return cast(Weights, (counts.ravel() / max(counts.sum(), 1)).astype(np.float32))


def _bins(tile: Image) -> NDArray[np.intp]:
    return np.asarray((tile >> 5) @ (64, 8, 1))


def _colours(tile: Image) -> Weights:
    return cast(Weights, cv2.transform(cv2.LUT(cv2.blur(tile, (3, 3)), _LOG), _TOLERANT))


def _texture(tile: Image) -> Image:
    """Log brightness less its local mean, which light and shade leave alone."""
    log = cv2.LUT(cv2.cvtColor(tile, cv2.COLOR_BGR2GRAY), _LOG)
    return cast(Image, cv2.addWeighted(log, 120, cv2.blur(log, (11, 11)), -120, 128, dtype=cv2.CV_8U))
