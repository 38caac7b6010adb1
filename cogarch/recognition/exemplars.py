"""A few typical vectors of each object, to tell how close something comes to what was taught."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np

from cogarch.models.imagenet import Floats
from cogarch.recognition.samples import Rows, joined, representatives, separated, unpacked

_BUDGET = 2400  # rows, shared among the objects
_FEWEST, _MOST = 6, 96  # for one object


class Exemplars:
    """Objects are numbered from 0, as the classes of a VPL network are."""

    def __init__(self, rows: list[Rows]) -> None:
        self.rows = rows
        self._vectors: Floats | None = None

    @classmethod
    def chosen_from(cls, objects: Sequence[Rows]) -> Self:
        return cls([representatives(rows, _quota(len(objects))) for rows in objects])

    def add(self, index: int, rows: Rows) -> None:
        if index == len(self.rows):
            self.rows.append(rows[:0])
        quota = _quota(len(self.rows))
        self.rows[index] = representatives(np.concatenate([self.rows[index], rows]), quota)
        self.rows, self._vectors = [kept[:quota] for kept in self.rows], None

    def remove(self, index: int) -> None:
        del self.rows[index]
        self._vectors = None

    def closeness(self, vectors: Floats) -> Floats:
        """For each vector and object, the cosine to the nearest exemplar."""
        if self._vectors is None:
            self._vectors = unpacked(np.concatenate(self.rows))
        starts = np.cumsum([0] + [len(rows) for rows in self.rows[:-1]])
        return np.maximum.reduceat(vectors @ self._vectors.T, starts, axis=1)

    def state(self) -> dict[str, Any]:
        return joined(self.rows)

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> Self:
        return cls(separated(state))


def _quota(objects: int) -> int:
    return min(max(_BUDGET // objects, _FEWEST), _MOST)
