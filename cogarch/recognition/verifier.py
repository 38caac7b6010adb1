"""Whether a cut-out shows an object, by a standard that is that object's own."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from cogarch.models.imagenet import Floats
from cogarch.recognition import samples
from cogarch.recognition.exemplars import Exemplars
from cogarch.recognition.samples import Description, Rows, gathered, unpacked

STRANGER = 0.49  # the likeness that scores 0; benchmarks/recognition_threshold.py says why
_LEAST_RANGE = 0.2  # an object whose copies have little in common must not draw in everything
_RIVALS = 4


@dataclass
class Verifier:
    figures: Exemplars
    rivals: list[Rows]  # of each object: the things most like it that lay beside it, and so are not it
    coherence: Floats  # of each object: the sum, over its views, of how alike their copies are; their number

    @classmethod
    def trained(cls, objects: Sequence[Sequence[Description]]) -> Self:
        figures = Exemplars.chosen_from([gathered(views, "figures") for views in objects])
        rivals = [
            _most_like(gathered(views, "figures.rivals"), own)
            for views, own in zip(objects, figures.rows, strict=True)
        ]
        coherence = [(math.fsum(view["coherence"][0] for view in views), len(views)) for views in objects]
        return cls(figures, rivals, np.array(coherence, np.float32))

    def add(self, index: int, view: Description) -> None:
        self.figures.add(index, view["figures"])
        new = index == len(self.rivals)
        self.rivals += [view["figures.rivals"][:0]] * new
        seen = np.concatenate([self.rivals[index], view["figures.rivals"]])
        self.rivals[index] = _most_like(seen, self.figures.rows[index])
        self.coherence = np.pad(self.coherence, ((0, int(new)), (0, 0)))
        self.coherence[index] += view["coherence"][0], 1

    def remove(self, index: int) -> None:
        self.figures.remove(index)
        del self.rivals[index]
        self.coherence = np.delete(self.coherence, index, axis=0)

    def nearest(self, figure: Floats) -> int:
        return int(self.figures.closeness(figure[None]).argmax())

    def score(self, index: int, figure: Floats, evidence: float) -> float:
        """About 0 for a stranger, and 1 for what is as like the object as its own distorted copies are."""
        cosines = unpacked(self.figures.rows[index]) @ figure
        if (unpacked(self.rivals[index]) @ figure > cosines.max()).any():
            return 0.0
        total, views = self.coherence[index].tolist()
        return (float(_support(cosines)) + evidence - STRANGER) / max(
            float(total / views) - STRANGER, _LEAST_RANGE
        )

    def state(self) -> dict[str, Any]:
        parts = samples.nested(figures=self.figures.state(), rivals=samples.joined(self.rivals))
        return parts | {"coherence": self.coherence}

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> Self:
        figures, rivals = (samples.part_of(state, name) for name in ("figures", "rivals"))
        return cls(Exemplars.from_state(figures), samples.separated(rivals), state["coherence"])


def coherence_of(copies: Rows) -> Floats:
    """The support that a copy of one view has, on average, from the other copies."""
    vectors = unpacked(copies)
    cosines = vectors @ vectors.T
    np.fill_diagonal(cosines, -1)
    mean: Floats = _support(cosines).mean(keepdims=True)
    return mean


def _support(cosines: Floats) -> Floats:
    """The mean of the two highest, which one chance likeness sways less."""
    support: Floats = np.sort(cosines)[..., -2:].mean(axis=-1)
    return support


def _most_like(others: Rows, own: Rows) -> Rows:
    others = others[samples.lottery(others, len(others))]
    return others[np.argsort(-(unpacked(others) @ unpacked(own).T).max(axis=1))[:_RIVALS]]
