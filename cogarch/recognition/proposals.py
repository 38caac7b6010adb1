"""From the locator's heat maps to outlined candidates."""

from collections.abc import Iterator
from typing import NamedTuple, cast

import cv2
import numpy as np
from scipy import ndimage

from cogarch.models.imagenet import Floats
from cogarch.vision.distortion import Cover
from cogarch.vision.figure import cut, tidied
from cogarch.vision.geometry import Box, Image, Mask

_FAINTEST = 0.15
_PER_OBJECT = 3
_EDGE = 0.55  # of a region's peak
_CUT_SIDE = 64


class Proposal(NamedTuple):
    object: int
    rank: int
    peak: float
    region: Mask  # on the grid of patches
    heat: Floats


def proposals(heat: Floats, count: int) -> list[Proposal]:
    """The most promising regions in maps of rows x columns x objects."""
    smooth = ndimage.gaussian_filter(heat, (1, 1, 0), truncate=2)
    peaks = smooth.max(axis=(0, 1))
    found = [
        each
        for index in np.argsort(-peaks)[:count]
        for each in _regions(int(index), heat[..., index], smooth[..., index])
    ]
    return sorted(found, key=lambda each: -each.peak / (1 + each.rank / 2))[:count]


def _regions(index: int, heat: Floats, smooth: Floats) -> Iterator[Proposal]:
    for rank in range(_PER_OBJECT):
        top = np.unravel_index(smooth.argmax(), smooth.shape)
        if smooth[top] < _FAINTEST:
            return
        parts, _ = ndimage.label(smooth > _EDGE * smooth[top])
        region = parts == parts[top]
        yield Proposal(index, rank, float(smooth[top]), region, heat)
        smooth = np.where(ndimage.binary_dilation(region), 0, smooth)


def outlined(image: Image, proposal: Proposal) -> tuple[Box, Cover]:
    """A window of the picture, in whole pixels, and the candidate's pixels in it."""
    rows, columns = proposal.region.shape
    x, y, width, height = cv2.boundingRect(proposal.region.view(np.uint8))
    margin = 1 + round(0.2 * max(width, height))
    x0, y0, x1, y1 = (
        max(x - margin, 0),
        max(y - margin, 0),
        min(x + width + margin, columns),
        min(y + height + margin, rows),
    )
    across, down = image.shape[1] / columns, image.shape[0] / rows
    left, top, right, bottom = round(x0 * across), round(y0 * down), round(x1 * across), round(y1 * down)
    scale = _CUT_SIDE / np.sqrt((x1 - x0) * (y1 - y0))
    size = round((x1 - x0) * scale), round((y1 - y0) * scale)

    def enlarged(grid: np.ndarray) -> Floats:
        return cast(Floats, cv2.resize(grid[y0:y1, x0:x1].astype(np.float32), size))

    reach = 1 + int(proposal.region.sum() > 40)
    near = enlarged(ndimage.binary_dilation(proposal.region, np.ones((3, 3)), reach)) > 0.5
    heat, inside = enlarged(proposal.heat / proposal.peak), enlarged(proposal.region) > 0.5
    labels = np.select(
        [inside & (heat > 0.9), inside & (heat > 0.4), near & (heat > 0.1)],
        [cv2.GC_FGD, cv2.GC_PR_FGD, cv2.GC_PR_BGD],
        cv2.GC_BGD,
    )
    small = cast(Image, cv2.resize(image[top:bottom, left:right], size, interpolation=cv2.INTER_AREA))
    figure = cut(small, labels.astype(np.uint8))
    figure = tidied(figure if figure.any() else inside, np.maximum(heat, 0.01))
    return (left, top, right, bottom), cast(
        Cover, cv2.resize(figure.astype(np.float32), (right - left, bottom - top))
    )
