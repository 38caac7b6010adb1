"""Tells an object from its background cheaply, given a box or a rough map of where it is."""

from typing import cast

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from cogarch.models.imagenet import Floats
from cogarch.vision.distortion import Cover, Distortion, Placement, averaged
from cogarch.vision.geometry import Box, Image, Mask

_SIDE = 56


def figure_in_box(image: Image, box: Box) -> Cover:
    """What differs in colour from the rim of the box. The whole box, if next to nothing does."""
    scale = _SIDE / (box[2] - box[0]), _SIDE / (box[3] - box[1])
    placement = Placement.of(box, scale, (_SIDE, _SIDE), Distortion())
    labels = np.pad(np.full((_SIDE - 4,) * 2, cv2.GC_PR_FGD, np.uint8), 2, constant_values=cv2.GC_PR_BGD)
    labels[:: _SIDE - 1, :: _SIDE - 1] = cv2.GC_BGD
    figure = cut(placement.image(image), labels, rounds=2)
    cover = (figure | (figure.mean() < 0.05)).astype(np.float32)
    flags = cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR
    return cast(Cover, cv2.warpAffine(cover, placement.matrix, image.shape[1::-1], flags=flags))


def cut(image: Image, labels: NDArray[np.uint8], rounds: int = 1) -> Mask:
    """GrabCut, from its four labels."""
    if 5 <= np.count_nonzero(labels & 1) <= labels.size - 5:  # it fits five Gaussians to each side
        cv2.setRNGSeed(0)
        models = np.zeros((2, 1, 65))
        cv2.grabCut(image, labels, (0, 0, 0, 0), models[0], models[1], rounds, cv2.GC_INIT_WITH_MASK)
    return cast(Mask, labels & 1 > 0)


def tidied(figure: Mask, weights: Floats) -> Mask:
    """Without threads, holes, or parts that hold little of the weight."""
    opened = cv2.morphologyEx(figure.view(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
    parts, _ = ndimage.label(opened if opened.any() else figure)
    masses = np.bincount(parts.ravel(), (weights * (parts > 0)).ravel())
    return cast(Mask, ndimage.binary_fill_holes((masses > 0.3 * masses.max())[parts]))


def covered_cells(cover: Cover, rows: int, columns: int) -> Mask:
    """The cells of a grid that are mostly the object's; of a thin object, those that hold most of it."""
    shares = averaged(cover, rows, columns)
    return cast(Mask, shares >= 0.6 * shares.max())
