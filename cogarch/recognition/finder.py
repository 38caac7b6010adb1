"""Looks at pictures with a trained model."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple, cast

import cv2
import numpy as np

from cogarch.recognition.appearance import STRIDE, extent_of, figure_vector, patch_grid
from cogarch.recognition.describer import Describer
from cogarch.recognition.model import ObjectModel, Search
from cogarch.recognition.proposals import outlined, proposals
from cogarch.vision.distortion import Distortion, cropped
from cogarch.vision.geometry import Box, Image, area, bounds, intersection

THRESHOLD = 0.6
_CANDIDATES = 16


class Guess(NamedTuple):
    id: int | None  # the best guess; None only when nothing has been taught
    score: float
    sure: bool


class Found(NamedTuple):
    id: int
    score: float
    box: Box


def identify(describer: Describer, model: ObjectModel, image: Image, box: Box | None = None) -> Guess:
    """Which object fills the box, or the whole picture."""
    if model.identifier is None:
        return Guess(None, 0.0, False)
    scores, margins = model.identifier.judge(describer.crop_vector(image, box or bounds(image))[None])
    best = int(scores.argmax())
    return Guess(model.ids[best], float(scores[0, best]), bool(margins[0, best] > 0))


def find(
    describer: Describer,
    model: ObjectModel,
    image: Image,
    within: Box | None = None,
    threshold: float | None = None,
) -> list[Found]:
    """The taught objects in the picture, best first, each at most once."""
    if model.search:
        found = [
            each
            for each in _searched(describer, model, model.search, image)
            if each.score >= (THRESHOLD if threshold is None else threshold)
        ]
    else:
        guesses = ((identify(describer, model, image, box), box) for box in describer.salient_boxes(image))
        found = [
            Found(guess.id, guess.score, box) for guess, box in guesses if guess.sure and guess.id is not None
        ]
    return _one_name_a_place(found)


def _searched(describer: Describer, model: ObjectModel, search: Search, image: Image) -> Iterator[Found]:
    factor = 640 / max(image.shape[:2])
    size = [max(round(side * factor / STRIDE), 1) * STRIDE for side in image.shape[1::-1]]
    frame = cast(Image, cv2.resize(image, size, interpolation=cv2.INTER_AREA))
    back = np.tile(np.divide(image.shape[1::-1], size), 2)
    for proposal in proposals(search.locator.heat(patch_grid(describer.mobilenet, frame)), _CANDIDATES):
        window, cover = outlined(frame, proposal)
        vector = figure_vector(describer.mobilenet, cropped(frame, window), cover, Distortion())
        score = 0.88 * search.figures.closeness(vector[None])[0, proposal.object] + 0.12 * proposal.peak
        box = np.add(extent_of(cover), window[:2] * 2) * back
        yield Found(model.ids[proposal.object], float(score), tuple(box.tolist()))


def _one_name_a_place(found: Iterable[Found]) -> list[Found]:
    kept: list[Found] = []
    for each in sorted(found, key=lambda each: -each.score):
        if not any(each.id == other.id or _same_place(each.box, other.box) for other in kept):
            kept.append(each)
    return kept


def _same_place(a: Box, b: Box) -> bool:
    return area(intersection(a, b)) > 0.7 * max(area(a), area(b))
