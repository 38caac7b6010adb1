"""Where objects may be: a VPL network that labels every patch of a picture."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any, Self

import numpy as np

from cogarch.learning.vectors import unit
from cogarch.learning.vpl_network import Sizes, VplNetwork
from cogarch.models.imagenet import Floats
from cogarch.recognition import samples
from cogarch.recognition.garbage import Garbage, Places
from cogarch.recognition.samples import Description, Rows, labelled, unpacked

_BUDGET = 4800  # patches, shared among the objects
_FEWEST, _MOST = 32, 256  # for one object
_GARBAGE_ROWS = 1200
_SAMENESS = 0.9
_FEW_OBJECTS = 8  # so few leave V and P too narrow for the next one, and are quickly trained anew
_SIZES = Sizes(cells=1, components=80, nodes=12, ridge=0.2)
_SHORTLIST = 12
_GATE_ROWS = 128


@dataclass
class Locator:
    network: VplNetwork
    patches: list[Rows]  # what the network has been trained on, so that it can be taken out again
    garbage: Garbage

    @classmethod
    def trained(cls, objects: Sequence[Sequence[Description]], boxes: Places) -> Self:
        patches = [_thinned(samples.gathered(views, "patches"), len(objects)) for views in objects]
        garbage = Garbage.of(chain(*objects), "patches").cleaned(_GARBAGE_ROWS, boxes, patches, _SAMENESS)
        return cls(_network(patches, garbage), patches, garbage)

    def add(self, index: int, view: Description, boxes: Places) -> None:
        before = labelled(self.patches, self.garbage.rows)
        if index == len(self.patches):
            self.patches.append(view["patches"][:0])
        count = len(self.patches)
        self.patches = [rows[: _quota(count)] for rows in self.patches]
        self.patches[index] = _thinned(np.concatenate([self.patches[index], view["patches"]]), count)
        seen = Garbage.of([view], "patches")
        self.garbage = self.garbage.joined(
            seen, _GARBAGE_ROWS, boxes, self.patches, self.patches[index], _SAMENESS
        )
        if count <= _FEW_OBJECTS:
            self.network = _network(self.patches, self.garbage)
        else:
            samples.exchange(self.network, before, labelled(self.patches, self.garbage.rows))
        vars(self).pop("_means", None)

    def remove(self, index: int) -> None:
        self.network.add(unpacked(self.patches.pop(index)), index, -1)
        self.network.remove_class(index)
        vars(self).pop("_means", None)

    def heat(self, grid: Floats) -> dict[int, Floats]:
        """For the likeliest objects, a map of how much each patch is like that one and unlike all else."""
        patches, shape = grid.reshape(-1, grid.shape[-1]), grid.shape[:2]
        outputs = self.network.outputs(patches).clip(0, 1)
        rough = (outputs * _gate(patches @ self._means.T)).reshape(*shape, -1)
        rough = rough[1:, 1:] + rough[1:, :-1] + rough[:-1, 1:] + rough[:-1, :-1]
        maps = {}
        for index in np.argsort(-rough.max(axis=(0, 1)))[:_SHORTLIST].tolist():
            closeness = (unpacked(self.patches[index][:_GATE_ROWS]) @ patches.T).max(axis=0)
            maps[index] = (outputs[:, index] * _gate(closeness)).reshape(shape)
        return maps

    @cached_property
    def _means(self) -> Floats:
        return unit(np.stack([rows.mean(axis=0, dtype=np.float32) for rows in self.patches]))

    def state(self) -> dict[str, Any]:
        return samples.nested(
            network=self.network.state(), patches=samples.joined(self.patches), garbage=self.garbage.state()
        )

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> Self:
        network, patches, garbage = (
            samples.part_of(state, name) for name in ("network", "patches", "garbage")
        )
        return cls(VplNetwork.from_state(network), samples.separated(patches), Garbage.from_state(garbage))


def _gate(closeness: Floats) -> Floats:
    """Damps the maps where they extrapolate, as on a table that they have never seen."""
    gate: Floats = np.exp(4 * np.minimum(closeness - 0.8, 0))
    return gate


def _quota(objects: int) -> int:
    return min(max(_BUDGET // objects, _FEWEST), _MOST)


def _thinned(patches: Rows, objects: int) -> Rows:
    return patches[samples.lottery(patches, _quota(objects))]


def _network(patches: Sequence[Rows], garbage: Garbage) -> VplNetwork:
    rows, classes = labelled(patches, garbage.rows)
    vectors = unpacked(rows)
    network = VplNetwork.around(vectors, _SIZES, np.random.default_rng(0))
    network.add(vectors, classes)
    samples.anchor(network, vectors.shape[1])
    return network
