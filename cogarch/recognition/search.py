"""Finding objects in one picture: propose places, outline and describe what is there, and decide."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import NamedTuple

import cv2
import numpy as np

from cogarch.geometry import (
    Box,
    Image,
    Mask,
    Point,
    area,
    bounds,
    box_of,
    centre,
    intersection,
    longer_side,
    placed,
    shared,
    widened,
)
from cogarch.models.imagenet import Floats
from cogarch.recognition.config import THRESHOLD
from cogarch.recognition.decision import IN_A_SCENE, Decider
from cogarch.recognition.describer import Describer
from cogarch.recognition.proposals import Place, Proposer
from cogarch.vision.cutout import Cutout
from cogarch.vision.distortion import cropped
from cogarch.vision.hues import has_colour
from cogarch.vision.outline.segments import GROUND_BORDER, Segment
from cogarch.vision.outline.window import Window

_TAKEN = 0.72  # nothing else is sought on an outline with this score
_RASTER = 192, 192  # on which candidates are compared, over the whole picture
_SAME_OUTLINE = 0.8  # an IoU
_FEWEST_CELLS = 6  # of SAM's 128 x 128
_FAINTEST = 0.45  # of a place's strength; on the desks, no outline with less was a taught object
_USUAL_STRENGTH = 0.16  # stands in for that of a box which no object proposed
_HOPELESS = 0.3  # a score from which a faint place is worth a second outline
_ZOOM = 2.5  # a window around one place is this many times as long as the place
_NEAR_TWIN = 0.12  # a second instance scores within this of the first, or
_TWIN = 0.8  # has this cosine to it


class Candidate(NamedTuple):
    id: int
    score: float
    box: Box
    cells: Mask
    vector: Floats | None


class _Support(NamedTuple):
    """Like patches speak for a half-hidden thing, and unlike ones against one of merely the right shape."""

    ordinary: float  # the strength that changes nothing
    weight: float

    def added(self, score: float, strength: float | None) -> float:
        if strength is None:  # the object has no map
            return score
        fading = 4 * score * (1 - score)
        return min(max(score + fading * self.weight * (strength - self.ordinary), 0), 1)


_IN_AN_OUTLINE = _Support(0.2, 0.6)  # chosen with the threshold, on half of the desks' scenes and the tables
_IN_A_SKETCH = _Support(0.21, 1.6)  # chosen on the walk; a rough outline's description says less


class _Prompt(NamedTuple):
    window: Window
    box: Box
    point: Point | None = None  # on the object
    strength: float = _USUAL_STRENGTH


class _Outlined(NamedTuple):
    box: Box
    cells: Mask
    window: Window
    segment: Segment


class Search:
    """The search of one window of a picture, which its owner takes as far as it has time for."""

    def __init__(
        self, describer: Describer, decider: Decider, image: Image, window: Box, patches: int
    ) -> None:
        self._describer, self._decider, self.image, self.window = describer, decider, image, window
        scene = describer.appearance.of_scene(cropped(image, window), patches)
        self.proposer = Proposer(scene, window, decider.patches, has_colour(image))
        self.candidates: list[Candidate] = []

    def examine(
        self, places: Sequence[Place], enough: float, overview: Window | None = None
    ) -> list[Candidate | None]:
        """The best outline at each place, which is then proposed no more.

        One that scores `enough` is not tried in other ways. Without an overview, each is drawn from close up.
        """
        for place in places:
            self.proposer.take(place)
        windows = [overview] * len(places) if overview else self._close_ups([place.box for place in places])
        found = self._best(
            [_Prompt(w, p.box, p.point, p.strength) for w, p in zip(windows, places, strict=True)], enough
        )
        for place, best in zip(places, found, strict=True):
            if best:
                self.exclude(best.cells, place.id)
        return found

    def sketch(self, places: Sequence[Place]) -> list[Candidate]:
        """What the patches alone outline at each place: rough, but quick. They stay proposed."""
        masks = [np.zeros(self.image.shape[:2], bool) for _ in places]
        for place, mask in zip(places, masks, strict=True):
            part = cropped(mask, self.window)
            part[:] = self.proposer.region(place, part.shape[::-1])
        cells = [cv2.resize(mask.view(np.uint8), _RASTER) > 0 for mask in masks]
        cutouts = [Cutout.of_mask(self.image, mask) for mask in masks]
        return self._described(cutouts, list(map(box_of, masks)), cells, _IN_A_SKETCH)

    def strength(self, key: int, cells: Mask) -> float | None:
        """Of an object's likest patch among cells of the picture. None if it is too unlikely for a map."""
        return self.proposer.peak(key, self._in_window(cells))

    def examine_boxes(self, boxes: Sequence[Box], enough: float) -> list[Candidate | None]:
        prompts = [_Prompt(window, box) for window, box in zip(self._close_ups(boxes), boxes, strict=True)]
        return self._best(prompts, enough)

    def click(self, overview: Window, boxes: Sequence[Box]) -> None:
        """Outline and describe what lies in the middle of each box."""
        self._judged(self._describer.map(self._clicked, [_Prompt(overview, box) for box in boxes]))

    def exclude(self, cells: Mask, only: int | None = None) -> None:
        """Propose nothing more on these cells of the picture."""
        self.proposer.exclude(self._in_window(cells), only)

    def cells_of(self, box: Box) -> Mask:
        cells = np.zeros(_RASTER, bool)
        cropped(cells, self._on_raster(box))[:] = True
        return cells

    def _in_window(self, cells: Mask) -> Mask:
        return cropped(cells, self._on_raster(self.window))

    def _on_raster(self, box: Box) -> Box:
        return placed(tuple(np.divide(box, bounds(self.image)[2:] * 2)), (0, 0, *_RASTER))

    def _close_ups(self, boxes: Sequence[Box]) -> list[Window]:
        network = self._describer.outliner.close_up_network

        def around(box: Box) -> Window:
            margin = (_ZOOM - 1) / 2 * longer_side(box)
            return Window(network, self.image, intersection(widened(box, 0, margin), bounds(self.image)))

        return self._describer.map(around, boxes)

    def _best(self, prompts: Sequence[_Prompt], enough: float) -> list[Candidate | None]:
        """Outline each by its box and, where that leaves doubt, by a click."""
        found = self._judged(self._describer.map(self._boxed, prompts))
        doubtful = [index for index, best in enumerate(found) if _is_in_doubt(prompts[index], best, enough)]
        others = self._judged(self._describer.map(self._clicked, [prompts[index] for index in doubtful]))
        for index, other in zip(doubtful, others, strict=True):
            found[index] = _strongest(filter(None, (found[index], other)))
        return found

    def _boxed(self, prompt: _Prompt) -> list[_Outlined]:
        return self._outlined(prompt, prompt.window.boxed(prompt.box, prompt.point)[:1])

    def _clicked(self, prompt: _Prompt) -> list[_Outlined]:
        return self._outlined(prompt, prompt.window.clicked(prompt.point or centre(prompt.box)))

    def _outlined(self, prompt: _Prompt, segments: Sequence[Segment]) -> list[_Outlined]:
        """Those that are worth describing, the best first."""
        window, outlines = prompt.window, []
        for each in sorted(segments, key=lambda each: -each.quality):
            box = window.box(each)
            if each.mask.sum() >= _FEWEST_CELLS and each.border < GROUND_BORDER and area(box):
                cells = window.mask(each, _RASTER)
                cells = cells if cells.any() else self.cells_of(box)
                if self.proposer.mean(self._in_window(cells)) >= _FAINTEST * prompt.strength:
                    outlines.append(_Outlined(box, cells, window, each))
        return outlines

    def _judged(self, groups: Sequence[Sequence[_Outlined]]) -> list[Candidate | None]:
        """The best of each group of outlines. One that has been described before is not described again."""
        new: list[_Outlined] = []
        for outline in chain(*groups):
            known: list[Candidate | _Outlined] = [*self.candidates, *new]
            if not any(_is_same(outline, other) for other in known):
                new.append(outline)
        cutouts = self._describer.map(lambda each: each.window.cutout(each.segment), new)
        for each in self._described(
            cutouts, [each.box for each in new], [each.cells for each in new], _IN_AN_OUTLINE
        ):
            self.candidates.append(each)
            if each.score >= _TAKEN:
                self.exclude(each.cells)
                self.exclude(each.cells, each.id)
        return [
            _strongest(c for c in self.candidates if any(_is_same(o, c) for o in group)) for group in groups
        ]

    def _described(
        self, cutouts: Sequence[Cutout], boxes: list[Box], cells: list[Mask], support: _Support
    ) -> list[Candidate]:
        if not cutouts:
            return []
        described = self._describer.outlines(cutouts)
        guesses = self._decider.each(described, IN_A_SCENE)
        return [
            Candidate(guess.id, support.added(guess.score, self.strength(guess.id, own)), box, own, vector)
            for guess, box, own, vector in zip(guesses, boxes, cells, described.vectors, strict=True)
        ]


def _is_in_doubt(prompt: _Prompt, best: Candidate | None, enough: float) -> bool:
    score = best.score if best else 0
    return score < enough and (prompt.strength >= _USUAL_STRENGTH or score >= _HOPELESS)


def _strongest(candidates: Iterable[Candidate]) -> Candidate | None:
    return max(candidates, key=lambda each: each.score, default=None)


def instances(candidates: Sequence[Candidate], threshold: float) -> list[Candidate]:
    """Best first. The same pixels get one name, and a name is given again only to a thing like the first."""
    kept: list[Candidate] = []
    for each in sorted(candidates, key=lambda each: -each.score):
        namesakes = [other for other in kept if other.id == each.id]
        free = not any(_overlap(each.cells, other.cells) for other in kept)
        if each.score >= threshold and free and (not namesakes or _is_another(each, namesakes)):
            kept.append(each)
    return kept


def _is_another(candidate: Candidate, namesakes: Sequence[Candidate]) -> bool:
    """Whether it is one more of a thing, rather than a piece of it or a thing of its kind."""
    first = namesakes[0]
    if candidate.score < THRESHOLD or any(shared(candidate.box, other.box) > 0.9 for other in namesakes):
        return False
    alike = (
        candidate.vector is not None and first.vector is not None and candidate.vector @ first.vector >= _TWIN
    )
    return bool(alike) or candidate.score >= first.score - _NEAR_TWIN


def _overlap(a: Mask, b: Mask) -> bool:
    """Boxes would not do: one object often stands in front of another."""
    return bool(np.count_nonzero(a & b) > min(np.count_nonzero(a), np.count_nonzero(b)) / 2)


def _is_same(a: _Outlined, b: _Outlined | Candidate) -> bool:
    return shared(a.box, b.box) > 0.5 and bool(
        np.count_nonzero(a.cells & b.cells) > _SAME_OUTLINE * np.count_nonzero(a.cells | b.cells)
    )
