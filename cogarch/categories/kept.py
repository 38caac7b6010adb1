"""The few views that are kept of each object, from which every model can be rebuilt."""

from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from cogarch.categories.groups import Groups
from cogarch.learning.clvq_network import Floats, Indices


@dataclass(frozen=True, eq=False)
class Example:
    serial: int  # never used twice; a self-taught example's is its id in the log
    owner: int  # the object
    views: Floats
    labels: dict[str, float]  # the sign says is or is not; the size is the reliability
    taught: bool  # by a person

    @cached_property
    def categories(self) -> frozenset[str]:
        """Those that it has."""
        return frozenset(name for name, label in self.labels.items() if label > 0)

    @cached_property
    def centre(self) -> Floats:
        return np.asarray(self.views.mean(axis=0))

    def export_state(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self)}


@dataclass(frozen=True)
class KeptViews:
    """All examples as one table, with a row for each view. Each column is made when it is first used."""

    examples: list[Example]
    groups: Groups = field(default_factory=Groups)
    categories: list[str] = field(default_factory=list)  # those to be learned here

    @cached_property
    def lessons(self) -> dict[int, Example]:
        """What a person gave of each object."""
        return {example.owner: example for example in self.examples if example.taught}

    @cached_property
    def views(self) -> Floats:
        return np.vstack([example.views for example in self.examples])

    @cached_property
    def labels(self) -> Floats:
        """Views x categories, with the negatives that follow from groups."""
        return self._by_view([self.labels_of(example) for example in self.examples])

    @cached_property
    def owners(self) -> NDArray[np.int64]:
        return self._by_view([example.owner for example in self.examples])

    @cached_property
    def taught(self) -> NDArray[np.bool_]:
        return self._by_view([example.taught for example in self.examples])

    @cached_property
    def ids(self) -> NDArray[np.int64]:
        """An id for each view, which stays the same whichever row it is in."""
        return np.array([(e.serial << 20) + i for e in self.examples for i in range(len(e.views))])

    def labels_of(self, example: Example) -> list[float]:
        # A guess of our own is no ground for further guesses.
        given = example.categories if example.taught else ()
        if (groups := frozenset(map(self.groups.of, given))) not in self._implied:
            self._implied[groups] = {name: self.groups.implied(name, given) for name in self.categories}
        return [example.labels.get(name) or implied for name, implied in self._implied[groups].items()]

    @cached_property
    def _implied(self) -> dict[frozenset[str | None], dict[str, float]]:
        """What follows for each category, by the groups that an object has a category of."""
        return {}

    def _by_view(self, values: np.typing.ArrayLike) -> NDArray[Any]:
        return np.repeat(values, [len(example.views) for example in self.examples], axis=0)


class Rows(NamedTuple):
    """Labelled views, one a row."""

    views: Floats
    labels: Floats
    owners: NDArray[np.int64]
    taught: NDArray[np.bool_]
    ids: NDArray[np.int64]

    @classmethod
    def of(cls, labelled: dict[Example, float]) -> Self:
        table = KeptViews(list(labelled))
        labels = np.repeat(list(labelled.values()), [len(example.views) for example in labelled])
        return cls(table.views, labels, table.owners, table.taught, table.ids)

    @classmethod
    def joined(cls, parts: Iterable["Rows"]) -> Self:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def at(self, rows: Indices) -> "Rows":
        return Rows(self.views[rows], self.labels[rows], self.owners[rows], self.taught[rows], self.ids[rows])


def most_different(views: Floats, limit: int, known: Floats | None = None) -> Indices:
    """Up to `limit` rows, in order, each the farthest from those before it and from `known`."""
    if len(views) <= limit:
        return np.arange(len(views))
    views = views.astype(np.float32)
    lengths = (views**2).sum(axis=1)

    def distances(others: Floats) -> Floats:
        return np.asarray((lengths[:, None] - 2 * views @ others.T + (others**2).sum(axis=1)).min(axis=1))

    gaps = np.full(len(views), np.inf) if known is None else distances(known.astype(np.float32))
    chosen = [distances(views.mean(axis=0, keepdims=True)).argmin() if known is None else gaps.argmax()]
    while len(chosen) < limit:
        gaps = np.minimum(gaps, distances(views[chosen[-1:]]))
        gaps[chosen] = -np.inf
        chosen.append(gaps.argmax())
    return np.sort(chosen)
