"""Turns views and candidates into feature vectors."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import replace
from functools import cached_property
from itertools import chain
from typing import NamedTuple, TypeVar

import numpy as np

from cogarch.geometry import Box, Image, bounds, box_of, centre, longer_side, shared, widened
from cogarch.memory.records import StoredView
from cogarch.models.imagenet import Floats
from cogarch.recognition import appearance
from cogarch.recognition.appearance import Appearance, Look
from cogarch.recognition.config import Config, config_named
from cogarch.recognition.garbage import has_surroundings, picture_hash
from cogarch.recognition.samples import Description, packed, representatives
from cogarch.vision import features
from cogarch.vision.attention import PAPER_MAPS, Attention
from cogarch.vision.cutout import Cutout
from cogarch.vision.distortion import Distortion, Placement, relit
from cogarch.vision.outline import Outline, Outliner
from cogarch.vision.view import View

Item = TypeVar("Item")
Result = TypeVar("Result")

OUTLINE_PATCHES = 64  # that DINOv2 sees of an outline; the time of `find` grows with them
WINDOW_PATCHES = 150  # of a box with its background; fewer confuse look-alikes

_FORMAT = 7  # rises whenever a description would come out differently
_KEPT_PATCHES = 140  # of a view, to propose places with
_CLOSE_UP = 0.4  # of the picture's longer side: a photo of so large an object is framed as `identify`'s are


class Described(NamedTuple):
    vectors: Floats  # by which things are taken for known or not
    inputs: Floats  # for the learner: the same, or those of a user's extractor


class Describer:
    """Holds the networks, and the threads that share their work."""

    def __init__(
        self, config: str = "default", extractor: features.Plugin | None = None, threads: int = 1
    ) -> None:
        self.settings = config_named(config)
        self._extractor = None if self.settings.pretrained else features.pixels()
        if extractor is not None:
            self._extractor = features.plugged_in(extractor)
        built_in = appearance.VERSION if self.settings.pretrained else ""
        self.version = (
            f"recognition-{_FORMAT}/{built_in}/{self._extractor.version if self._extractor else ''}"
        )
        self.outliner = Outliner()
        self._threads, self._pool = threads, ThreadPoolExecutor(threads)

    @cached_property
    def appearance(self) -> Appearance:
        return Appearance()

    def load(self) -> None:
        """Load now the networks that a live search needs, rather than at their first use."""
        if self.settings.pretrained:
            _ = self.appearance, self.outliner.close_up_network

    def map(self, work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
        """Spread over the threads. The work itself must not call this."""
        return list((self._pool.map if self._threads > 1 else map)(work, items))

    def beside(self, work: Callable[[], Result]) -> Future[Result]:
        """Begin work on another thread. With only one, it is done before this returns."""
        future = self._pool.submit(work)
        if self._threads == 1:
            wait([future])
        return future

    def outlines(self, cutouts: Sequence[Cutout]) -> Described:
        return self._described([(cutout, Distortion()) for cutout in cutouts], OUTLINE_PATCHES)[0]

    def windows(self, image: Image, boxes: Sequence[Box]) -> Described:
        return self._described([(Cutout.of_box(image, box), Distortion()) for box in boxes], WINDOW_PATCHES)[
            0
        ]

    def outline(self, image: Image, box: Box) -> Outline:
        """Of the object in a box, or in the whole picture."""
        if box == bounds(image):
            return self.outliner.of_close_up(image, self.appearance.dinov2)
        return self.outliner.in_box(image, box)

    def view(self, view: View, quick: bool = False) -> Description:
        """All that training needs of a view. `quick` makes fewer distorted copies."""
        settings = self.settings
        if quick:
            outlines, windows = settings.outlines, settings.windows
            settings = replace(
                settings, outlines=outlines[: len(outlines) // 3], windows=windows[: len(windows) // 2]
            )
        return self._view(view, settings)

    def stored(self, stored: StoredView, quick: bool = False) -> Description:
        """Likewise. A self-taught view is taken as it is: its distorted copies would let look-alikes in."""
        if stored.origin == "taught":
            return self.view(stored.view, quick)
        settings = self.settings
        plain = replace(
            settings, outlines=settings.outlines[:1], windows=settings.windows[:1], garbage_windows=0
        )
        return self._view(stored.view, plain)

    def _view(self, view: View, settings: Config) -> Description:
        image, windows = view.image(), settings.windows
        if settings.pretrained:
            description, boxes = self._outlined_view(view, image, settings)
        else:
            window = Cutout.of_box(image, view.box)
            boxes = _other_regions(image, view.box)[: settings.garbage_windows]
            shots = [(window, how) for how in windows] + [
                (Cutout.of_box(image, b), Distortion()) for b in boxes
            ]
            rows = packed(self._described(shots, 0)[0].inputs)
            description = {"vectors": rows[: len(windows)], "garbage": rows[len(windows) :]}
        picture = picture_hash(view)
        return description | {
            "box": np.array([picture, *view.box], np.float64),
            "garbage.places": np.array([(picture, *centre(box)) for box in boxes], np.float64).reshape(-1, 3),
        }

    def _outlined_view(self, view: View, image: Image, settings: Config) -> tuple[Description, list[Box]]:
        """Its description, and the boxes that its garbage is from."""
        mask, outlines, windows = view.mask(), settings.outlines, settings.windows
        if mask is None or not mask.any():
            mask = self.outline(image, view.box).mask
        box = box_of(mask)
        cutout, tight = Cutout.of_mask(image, mask), widened(box, 0.03)
        framing = bounds(image) if longer_side(box) > _CLOSE_UP * max(image.shape[:2]) else tight
        beside = _boxes_beside(box, bounds(image))[: settings.garbage_windows]
        background = [Cutout.of_box(image, other)._replace(cover=cutout.cover) for other in beside]
        shots = [(cutout, how) for how in outlines] + [(each, Distortion()) for each in background]
        alone, looks = self._described(shots, OUTLINE_PATCHES)
        framed, _ = self._described(
            [
                (Cutout.of_mask(image, mask, tight) if how.backdrop else Cutout.of_box(image, framing), how)
                for how in windows
            ],
            WINDOW_PATCHES,
        )
        count = len(outlines)
        patches = packed(np.concatenate([look.patches for look in looks[:count]]))
        description = {
            "vectors": packed(np.vstack([framed.vectors, alone.vectors[:count]])),
            "patches": representatives(patches, _KEPT_PATCHES),
            "scene patches": packed(self.appearance.in_surroundings(image, mask)),
            "garbage": packed(alone.inputs[count:]),
        }
        if self._extractor:
            description["inputs"] = packed(np.vstack([framed.inputs, alone.inputs[:count]]))
        return description, beside

    def _described(
        self, shots: Sequence[tuple[Cutout, Distortion]], patches: int
    ) -> tuple[Described, list[Look]]:
        extracted = [_extracted(self._extractor, *shot) for shot in shots] if self._extractor else []
        if not self.settings.pretrained:
            return Described(np.stack(extracted), np.stack(extracted)), []
        networks = self.appearance

        def looked_at(share: Sequence[tuple[Cutout, Distortion]]) -> list[Look]:
            return networks.of_drawings([cutout.drawn(how, patches) for cutout, how in share])

        size = -(-len(shots) // self._threads)
        looks = list(
            chain(*self.map(looked_at, (shots[at : at + size] for at in range(0, len(shots), size))))
        )
        vectors = np.stack([look.vector for look in looks])
        return Described(vectors, np.stack(extracted) if extracted else vectors), looks


def salient_boxes(image: Image) -> list[Box]:
    return [region.box for region in Attention(maps=PAPER_MAPS).look(image).regions]


def _extracted(extractor: features.Extractor, cutout: Cutout, how: Distortion) -> Floats:
    """An extractor sees the cutout's box, stretched to a square."""
    crop, side = cutout.image, extractor.side
    placement = Placement.of(bounds(crop), (side / crop.shape[1], side / crop.shape[0]), (side, side), how)
    return extractor(relit(placement.image(crop), how))


def _other_regions(image: Image, taught: Box) -> list[Box]:
    boxes = salient_boxes(image) if has_surroundings(image, taught) else []
    return [box for box in boxes if shared(box, taught) < 0.2]


def _boxes_beside(box: Box, picture: Box) -> list[Box]:
    """The box moved by its own size in each direction, where the picture has room."""
    width, height = box[2] - box[0], box[3] - box[1]
    moved = [
        (box[0] + dx, box[1] + dy, box[2] + dx, box[3] + dy)
        for dx, dy in ((0, height), (width, 0), (-width, 0), (0, -height))
    ]
    return [other for other in moved if shared(other, picture) == 1]
