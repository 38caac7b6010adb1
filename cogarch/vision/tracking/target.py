"""One tracked object, and how it is found again in the next frame."""

from typing import Literal, NamedTuple, cast

import cv2
import numpy as np

from cogarch.geometry import Box, Image, Mask
from cogarch.vision.camera_motion import Motion, apply, fit_motion, shift, zoom
from cogarch.vision.hand import polygon_mask
from cogarch.vision.tracking.appearance import Floats, KeyView, Palette, colours

State = Literal["seen", "covered", "missing", "outside"]

_EXTENT, _MARGIN = 36, 10  # an object's mean side in its tile, and the tile's rim, in pixels
_NOISE = 5  # grey levels by which a tile may differ from the last that was aligned, and not be aligned again
_LEAVING, _LEFT, _GONE = 0.1, 0.4, 0.6  # shares of an object that are outside the picture
_FREE, _HAND, _OUTSIDE = range(3)
_ANGLES = np.linspace(0, 2 * np.pi, 24, endpoint=False)
_CIRCLE = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
_ROUNDED_SQUARE = np.sign(_CIRCLE) * np.abs(_CIRCLE) ** 0.6


class TileSource:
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
        """For each pixel of a tile: free, behind the hand, or outside the picture."""
        flags = cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP
        return cast(Image, cv2.warpAffine(self._hand, pose[:2], size, flags=flags, borderValue=(_OUTSIDE,)))


class _Fit(NamedTuple):
    pose: Motion
    support: float  # the share of corners that agree on the pose, discounted if the texture differs
    likeness: float  # the share of the object's pixels that have their colour
    brighter: float

    @property
    def quality(self) -> float:
        return self.support + self.likeness

    def holds(self, strictly: bool) -> bool:
        if strictly:
            return self.support >= 0.5 and self.likeness >= 0.7
        return self.support >= 0.25 and self.likeness >= 0.5 and self.quality >= 0.95


class Target:
    """Aligns each frame with a key view, so that errors do not add up while that view lasts.

    Views are small tiles around the object, and its pose maps the tile into the frame.
    """

    def __init__(self, scene: TileSource, box: Box, mask: Mask | None = None) -> None:
        sides = np.subtract(box[2:], box[:2]).clip(1)
        scale = max(np.sqrt(sides.prod()) / _EXTENT, sides.max() / (2.5 * _EXTENT), 0.6)
        width, height = (np.ceil(sides / scale).astype(int) + 2 * _MARGIN).tolist()
        self._size = width, height
        self._pose = shift(box[0] - _MARGIN * scale, box[1] - _MARGIN * scale, scale)
        self._key_pose = self._seen_pose = self._pose
        self._velocity = shift(0, 0)  # of the object itself, in the tile, per frame
        self._exposure, self._misses = 0.0, 0
        self.state: State = "seen"

        self._shape = _MARGIN + (_ROUNDED_SQUARE + 1) / 2 * sides / scale
        self._inside = polygon_mask(self._shape.tolist(), (height, width))
        self._seen_tile = scene.tile(self._pose, self._size)
        if mask is not None:
            own = TileSource(self._seen_tile, mask).hidden(self._pose, self._size) == _HAND
            if own.sum() >= 20:
                hull = cv2.convexHull(cv2.findNonZero(own.view(np.uint8))).reshape(-1, 2)
                self._shape = _MARGIN + (hull - hull.min(0)) / np.ptp(hull, axis=0).clip(1) * sides / scale
                self._inside = own

        tile, free = colours(self._seen_tile), scene.hidden(self._pose, self._size) == _FREE
        self.palette = Palette(tile, self._inside & free, ~self._inside & free)
        self._first = self._key = KeyView(tile, self.palette, self._inside, free)

    @property
    def box(self) -> Box:
        shape = apply(self._pose, self._shape)
        return cast(Box, (*shape.min(axis=0).tolist(), *shape.max(axis=0).tolist()))

    def follow(self, scene: TileSource, camera: Motion | None) -> None:
        """Move on to the next frame, given the camera's motion; None is a cut."""
        if camera is not None:
            self._pose = camera @ self._pose
        expected = self._pose @ self._velocity
        if self.state == "seen" and self._looks_the_same(scene, expected):
            self._pose = self._seen_pose = expected
            return
        astray = self.state in ("missing", "outside")
        self._misses += astray
        if self._misses > 3 and self._misses % 3:  # looking in vain is the dearest case
            return

        hidden = scene.hidden(expected, self._size)
        shares = np.bincount(hidden.ravel(), self._key.weights.ravel(), 3) / self._key.weights.sum()
        mostly_hidden = shares[_FREE] < 0.3
        # A hand's outline is generous, and may hold an object that is in plain view between the fingers.
        free = hidden != _OUTSIDE if mostly_hidden else hidden == _FREE
        fit = self._fit(self._key, scene, expected, free)
        leaving = shares[_OUTSIDE] > _LEAVING
        if leaving:  # the part that is left would stretch, and spread over the ground
            middle = self._shape.mean(axis=0)
            fit = fit._replace(pose=shift(*(apply(fit.pose, middle) - apply(expected, middle))) @ expected)
        if fit.quality < 1.5 and (astray or not mostly_hidden) and shares[_OUTSIDE] < _LEFT:
            # On a bare desk, what passed in front of the object may have been taken for the camera's motion.
            around = self._seen_pose if self._misses % 2 else expected
            place = self._search(scene, around, free | astray)
            other = self._fit(self._key, scene, place, scene.hidden(place, self._size) == _FREE)
            if other.quality > fit.quality + 0.1 and other.likeness >= 0.7:
                fit, shares[_OUTSIDE] = other, 0
        if fit.holds(strictly=camera is None or astray or mostly_hidden) and shares[_OUTSIDE] < _GONE:
            self._accept(scene, fit, may_renew=not leaving)
            return
        self._velocity = shift(0, 0)
        if shares[_OUTSIDE] > _LEFT:
            self.state = "outside"
        else:
            covered = shares[_HAND] > 0.3 and camera is not None and not astray
            self.state = "covered" if covered else "missing"

    def _looks_the_same(self, scene: TileSource, pose: Motion) -> bool:
        tile = scene.tile(pose, self._size)
        squares = cv2.norm(tile, self._seen_tile, cv2.NORM_L2SQR, self._inside.view(np.uint8))
        return bool(squares < 3 * np.count_nonzero(self._inside) * _NOISE**2)

    def _tile(self, scene: TileSource, pose: Motion) -> Floats:
        return colours(scene.tile(pose, self._size), self._exposure)

    def _fit(self, key: KeyView, scene: TileSource, pose: Motion, free: Mask) -> _Fit:
        if key.plain:  # nothing to align, as in the middle of a bare surface: it goes with the camera
            likeness, _, brighter = key.compare(self._tile(scene, pose), free)
            return _Fit(pose, likeness, likeness, brighter)
        columns, rows = key.corners.astype(int).T
        corners = key.corners[free[rows, columns]]
        texture = self.palette.texture(self._tile(scene, pose))
        motion, agreeing = fit_motion(key.texture, texture, corners, levels=1)
        likeness, correlation, brighter = key.compare(self._tile(scene, pose @ motion), free)
        support = agreeing / max(len(corners), 6) * min(max(correlation / 0.6, 0), 1)
        return _Fit(pose @ motion, support, likeness, brighter)

    def _search(self, scene: TileSource, pose: Motion, free: Mask) -> Motion:
        """The best place within about an object's width, for one that jumped or comes out of hiding."""
        size = self._size[0] // 2 + _EXTENT, self._size[1] // 2 + _EXTENT
        around = colours(scene.tile(pose @ shift(-_EXTENT, -_EXTENT, 2), size), self._exposure)
        rim = _MARGIN // 2 - 1
        pattern, weights = (
            cv2.pyrDown(a)[rim:-rim, rim:-rim] for a in (self._key.tile, self._key.weights * free)
        )
        x, y = cv2.minMaxLoc(cv2.matchTemplate(around, pattern, cv2.TM_SQDIFF, mask=np.sqrt(weights)))[2]
        return pose @ shift(2 * (x - rim) - _EXTENT, 2 * (y - rim) - _EXTENT)

    def _accept(self, scene: TileSource, fit: _Fit, may_renew: bool) -> None:
        own = np.linalg.solve(self._pose, fit.pose)
        moved, middle = self._distance(own), self._shape.mean(axis=0)
        moving = moved > 1 and self.state == "seen"
        self._velocity = shift(*0.8 * moving * (apply(own, middle) - middle))
        # Small disagreements with the camera's motion are mostly noise.
        self._pose = self._seen_pose = self._pose + min(1.0, 0.3 + moved / 2) * (fit.pose - self._pose)
        self._seen_tile = scene.tile(fit.pose, self._size)
        self.state, self._misses = "seen", 0
        if fit.likeness >= 0.8:
            self._exposure += fit.brighter
        # An object that stays put and looks different is being covered, and must not learn its cover.
        travelled = self._distance(np.linalg.solve(self._key_pose, fit.pose))
        if (fit.support < 0.75 or fit.likeness < 0.8) and travelled > 1 and may_renew:
            self._renew(scene, fit.pose)

    def _renew(self, scene: TileSource, pose: Motion) -> None:
        """Take a new key view, unless too little of it has the object's colours."""
        free = scene.hidden(pose, self._size) == _FREE
        first = self._fit(self._first, scene, pose, free)
        if first.quality >= 1.2:  # the first view has not drifted
            pose = first.pose
        elif self._first.stands_out(self._tile(scene, pose)):
            # The print on a turning object slides round it with the pose. Its colours pull that back.
            (x, y), spread = self._first.spread_of(self._first.tile, free)
            (now_x, now_y), now_spread = self._first.spread_of(self._tile(scene, pose), free)
            grown = np.clip(now_spread / spread, 0.9, 1.1) ** 0.5
            pose = pose @ shift((x + now_x) / 2, (y + now_y) / 2, grown) @ shift(-x, -y)
        key = KeyView(self._tile(scene, pose), self.palette, self._inside, free)
        if key.weights.sum() >= 0.4 * self._first.weights.sum():
            self._key, self._key_pose, self._pose = key, pose, pose

    def _distance(self, motion: Motion) -> float:
        return float(np.abs(apply(motion, self._shape) - self._shape).max())
