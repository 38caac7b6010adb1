"""Turns one view into the feature vectors that training needs."""

import zlib
from functools import cached_property

import cv2
import numpy as np

from cogarch.models.imagenet import Floats
from cogarch.models.mobilenet import MobileNet
from cogarch.recognition.appearance import STRIDE, figure_vector, object_patches, patch_grid
from cogarch.recognition.config import config_named
from cogarch.recognition.samples import Description, lottery, packed
from cogarch.vision import features
from cogarch.vision.attention import PAPER_MAPS, Attention
from cogarch.vision.distortion import Cover, Distortion, Placement, cropped, grained, in_front_of, relit
from cogarch.vision.figure import figure_in_box
from cogarch.vision.geometry import Box, Image, area, bounds, centre, intersection
from cogarch.vision.view import View

_FORMAT = 1  # rises whenever a description would come out differently
_PATCHES_PER_COPY = 16
_GARBAGE_PATCHES = 600
_NOWHERE = (0.0, 0.0, 0.0, 0.0)

# How many patches the object spans, and how it lies.
_PATCH_COPIES = (
    (9, Distortion()),
    (6, Distortion(0, (-1, 1))),
    (4, Distortion()),
    (3, Distortion(20, (-1, 1))),
    (5, Distortion(45)),
    (5, Distortion(-45, (-1, 1))),
    (7, Distortion(90)),
    (4, Distortion(-90)),
    (5, Distortion(180)),
)
_FIGURE_COPIES = (
    Distortion(),
    Distortion(0, (-0.7, 1)),
    Distortion(25),
    Distortion(-25, (1, 0.75)),
    Distortion(60),
    Distortion(-60, (-1, 1)),
    Distortion(90, (0.8, 1)),
    Distortion(-90),
    Distortion(180),
    Distortion(140, (1, 0.8)),
)


class Describer:
    """Holds the networks. `extractor` replaces the features by which crops are told apart."""

    def __init__(
        self, config: str = "default", extractor: features.Plugin | None = None, threads: int = 1
    ) -> None:
        self.config = config
        self._settings, self._threads = config_named(config), threads
        if extractor is not None:
            self._extractor = features.plugged_in(extractor, threads)
        else:
            self._extractor = (
                features.pretrained(self.mobilenet) if self._settings.pretrained else features.pixels()
            )
        self.version = f"recognition-{_FORMAT}/{config}/{self._extractor.version}"

    @cached_property
    def mobilenet(self) -> MobileNet:
        return MobileNet(self._threads)

    def describe(self, view: View, quick: bool = False) -> Description:
        """`quick` makes fewer distorted copies of the crop."""
        image, mask = view.image(), view.mask()
        cover = mask.astype(np.float32) if mask is not None and mask.any() else figure_in_box(image, view.box)
        distortions = self._settings.distortions[: len(self._settings.distortions) // 2 if quick else None]
        crops = [self._distorted_vector(image, cover, view.box, how) for how in distortions]
        description = {"box": np.array([zlib.crc32(view.jpeg), *view.box]), "crops": packed(np.stack(crops))}
        if self._settings.pretrained:
            copies = [
                packed(object_patches(self.mobilenet, image, cover, view.box, *how)) for how in _PATCH_COPIES
            ]
            description["patches"] = np.concatenate(
                [rows[lottery(rows, _PATCHES_PER_COPY)] for rows in copies]
            )
            figures = [figure_vector(self.mobilenet, image, cover, how) for how in _FIGURE_COPIES]
            description["figures"] = packed(np.stack(figures))
        return description | self._surroundings(view, image, view.box, description)

    def describe_scene(self, scene: View) -> Description:
        """A picture in which nothing was taught. Training leaves out what looks like a taught object."""
        image = scene.image()
        return self._surroundings(scene, image, _NOWHERE, {})

    def crop_vector(self, image: Image, box: Box) -> Floats:
        crop = cropped(image, box)
        return self._extractor(self._placement(crop, Distortion()).image(crop))

    def salient_boxes(self, image: Image) -> list[Box]:
        return [region.box for region in Attention(maps=PAPER_MAPS).look(image).regions]

    def _placement(self, crop: Image, how: Distortion) -> Placement:
        side = self._extractor.side
        return Placement.of(bounds(crop), (side / crop.shape[1], side / crop.shape[0]), (side, side), how)

    def _distorted_vector(self, image: Image, cover: Cover, box: Box, how: Distortion) -> Floats:
        crop = cropped(image, box)
        placement = self._placement(crop, how)
        copy = placement.image(crop)
        if how.backdrop:
            copy = in_front_of(
                copy, placement.cover(cropped(cover, box)), grained(how.backdrop, placement.size)
            )
        return self._extractor(relit(copy, how.gains))

    def _surroundings(self, view: View, image: Image, taught: Box, own: Description) -> Description:
        """Garbage samples from outside the box, each with its place in the picture."""
        picture = zlib.crc32(view.jpeg)
        filled = area(taught) > 0.9 * area(bounds(image))
        boxes = [] if filled else self.salient_boxes(image)
        boxes = [
            box for box in boxes if area(intersection(box, taught)) < 0.2 * min(area(box), area(taught) or 1)
        ]
        boxes = boxes[: self._settings.garbage_windows]
        vectors = [self.crop_vector(image, box) for box in boxes]
        width = own["crops"].shape[1] if own else len(self.crop_vector(image, bounds(image)))
        garbage = {
            "crops.garbage": packed(np.array(vectors, np.float32).reshape(-1, width)),
            "crops.places": np.array([(picture, *centre(box)) for box in boxes]).reshape(-1, 3),
        }
        if self._settings.pretrained:
            columns, rows = (max(round(side / STRIDE), 1) for side in image.shape[1::-1])
            grid = patch_grid(self.mobilenet, cv2.resize(image, (columns * STRIDE, rows * STRIDE)))
            y, x = (np.indices((rows, columns)).reshape(2, -1) + 0.5) * np.divide(
                image.shape[:2], (rows, columns)
            )[:, None]
            outside = (x < taught[0] - 8) | (x > taught[2] + 8) | (y < taught[1] - 8) | (y > taught[3] + 8)
            patches = packed(grid.reshape(rows * columns, -1)[outside])
            chosen = lottery(patches, _GARBAGE_PATCHES)
            garbage["patches.garbage"] = patches[chosen]
            garbage["patches.places"] = np.column_stack([np.full(len(x), picture), x, y])[outside][chosen]
        return garbage
