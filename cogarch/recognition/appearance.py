"""What the search sees: patches of a whole picture, and a figure cut out of it."""

from typing import cast

import cv2
import numpy as np

from cogarch.models.imagenet import Floats
from cogarch.models.mobilenet import MobileNet
from cogarch.vision.distortion import Cover, Distortion, Placement, averaged, in_front_of, relit, turning
from cogarch.vision.features import unit
from cogarch.vision.figure import covered_cells
from cogarch.vision.geometry import Box, Image
from cogarch.vision.hues import figure_hues, local_hues

STRIDE = 16  # pixels per patch

_FIGURE_SIDE = 160
_GREY = np.full((_FIGURE_SIDE, _FIGURE_SIDE, 3), 120, np.uint8)


def patch_grid(network: MobileNet, image: Image) -> Floats:
    """Rows x columns x features. The sides of the image are multiples of STRIDE."""
    rows, columns = image.shape[0] // STRIDE, image.shape[1] // STRIDE
    layers = network.layers(image)
    fine = averaged(layers["stride8"].transpose(1, 2, 0), rows, columns)
    parts = [0.8 * unit(fine), unit(layers["stride16"].transpose(1, 2, 0)), local_hues(image, rows, columns)]
    return unit(np.concatenate(parts, axis=-1))


def object_patches(
    network: MobileNet, image: Image, cover: Cover, box: Box, span: float, how: Distortion
) -> Floats:
    """The object's own patches in a copy where it is `span` patches across."""
    sides = np.subtract(box[2:], box[:2])
    scale = span * STRIDE / max(np.sqrt(sides.prod()), sides.max() / 2)
    extent = np.hypot(*(turning(how.turn) * sides * scale).T)
    columns, rows = (np.round(extent / STRIDE).astype(int) + 2).tolist()
    placement = Placement.of(box, (scale, scale), (columns * STRIDE, rows * STRIDE), how)
    grid = patch_grid(network, relit(placement.image(image), how.gains))
    return grid[covered_cells(placement.cover(cover), rows, columns)]


def figure_vector(network: MobileNet, image: Image, cover: Cover, how: Distortion) -> Floats:
    """Describes the object alone, on grey, so that its surroundings neither help nor mislead."""
    box = extent_of(cover)
    scale = _FIGURE_SIDE / 1.1 / max(box[2] - box[0], box[3] - box[1])
    placement = Placement.of(box, (scale, scale), (_FIGURE_SIDE, _FIGURE_SIDE), how)
    placed = cast(Cover, cv2.GaussianBlur(placement.cover(cover), (0, 0), 1.5))
    crop = in_front_of(relit(placement.image(image), how.gains), placed, _GREY)
    layers = network.layers(crop)
    cells = _FIGURE_SIDE // STRIDE
    textures = unit(layers["stride16"].transpose(1, 2, 0))[covered_cells(placed, cells, cells)].mean(axis=0)
    hues = figure_hues(crop[::4, ::4][covered_cells(placed, _FIGURE_SIDE // 4, _FIGURE_SIDE // 4)])
    return unit(np.concatenate([unit(layers["embedding"][:640]), 0.85 * unit(textures), 0.7 * hues]))


def extent_of(cover: Cover) -> Box:
    x, y, width, height = cv2.boundingRect((cover >= cover.max() / 2).view(np.uint8))
    return x, y, x + width, y + height
