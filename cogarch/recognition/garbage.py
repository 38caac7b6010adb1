"""The garbage class: samples of what was seen and not taught."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from cogarch.recognition.samples import Description, Rows, lottery, unpacked

Places = NDArray[np.float64]  # rows of a picture's hash, then x, y or a box


@dataclass(frozen=True)
class Garbage:
    """A bounded pool that holds no taught object, whether it was named before or after it was seen.

    A sample leaves when it lies in a box taught in the same picture, or looks the same as a taught sample.
    """

    rows: Rows
    places: Places

    @classmethod
    def of(cls, descriptions: Iterable[Description], part: str) -> Self:
        pairs = [(each[f"{part}.garbage"], each[f"{part}.places"]) for each in descriptions]
        return cls(*(np.concatenate(arrays) for arrays in zip(*pairs, strict=True)))

    def __add__(self, other: Self) -> Self:
        return type(self)(
            np.concatenate([self.rows, other.rows]), np.concatenate([self.places, other.places])
        )

    def __getitem__(self, chosen: NDArray[Any]) -> Self:
        return type(self)(self.rows[chosen], self.places[chosen])

    def thinned(self, count: int) -> Self:
        return self[lottery(self.rows, count)]

    def outside(self, boxes: Places) -> Self:
        boxes = boxes[np.isin(boxes[:, 0], self.places[:, 0])]
        picture, x, y = self.places.T[:, :, None]
        within = (boxes[:, 1] <= x) & (x <= boxes[:, 3]) & (boxes[:, 2] <= y) & (y <= boxes[:, 4])
        return self[~(within & (picture == boxes[:, 0])).any(axis=1)]

    def unlike(self, taught: Sequence[Rows], sameness: float) -> Self:
        vectors = unpacked(self.rows)
        closest = np.zeros(len(vectors), np.float32)
        for start in range(0, len(taught) if len(vectors) else 0, 32):
            cosines = vectors @ unpacked(np.concatenate(taught[start : start + 32])).T
            closest = np.maximum(closest, cosines.max(axis=1))
        return self[closest < sameness]

    def state(self) -> dict[str, Any]:
        return {"rows": self.rows, "places": self.places}

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> Self:
        return cls(state["rows"], state["places"])
