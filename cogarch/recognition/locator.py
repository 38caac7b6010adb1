"""Where objects may be: a VPL network that labels every patch of a picture."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from cogarch.learning.vpl_network import GARBAGE, Sizes, VplNetwork
from cogarch.models.imagenet import Floats
from cogarch.recognition.exemplars import Exemplars
from cogarch.recognition.garbage import Garbage, Places
from cogarch.recognition.samples import (
    Description,
    Rows,
    exchange,
    fingerprints,
    gathered,
    lottery,
    nested,
    part_of,
    unpacked,
)

_OBJECT_ROWS = 96
_GARBAGE_ROWS = 1200
_SAMENESS = 0.9
_FEW_OBJECTS = 12  # so few leave V and P too narrow for the next one, and are quickly trained anew
_SIZES = Sizes(cells=1, components=64, nodes=8, ridge=0.5)


@dataclass
class Locator:
    network: VplNetwork
    patches: list[Rows]  # what the network has been trained on, so that it can be taken out again
    garbage: Garbage

    @classmethod
    def trained(
        cls, objects: Sequence[Sequence[Description]], scenes: Sequence[Description], boxes: Places
    ) -> Self:
        patches = [_thinned(gathered(views, "patches")) for views in objects]
        garbage = (
            Garbage.of(scenes, "patches").thinned(_GARBAGE_ROWS).outside(boxes).unlike(patches, _SAMENESS)
        )
        return cls(_network(patches, garbage), patches, garbage)

    def add(self, index: int, view: Description, boxes: Places) -> None:
        if index == len(self.patches):
            self.patches.append(view["patches"][:0])
        old, new = self.patches[index], _thinned(np.concatenate([self.patches[index], view["patches"]]))
        self.patches[index] = new
        pool = self.garbage.unlike([new], _SAMENESS)
        pool = (pool + Garbage.of([view], "patches")).thinned(_GARBAGE_ROWS).outside(boxes)
        fresh = ~np.isin(fingerprints(pool.rows), fingerprints(self.garbage.rows))
        garbage = (pool[~fresh] + pool[fresh].unlike(self.patches, _SAMENESS)).thinned(_GARBAGE_ROWS)
        if len(self.patches) <= _FEW_OBJECTS:
            self.network = _network(self.patches, garbage)
        else:
            exchange(self.network, index, old, new)
            exchange(self.network, GARBAGE, self.garbage.rows, garbage.rows)
        self.garbage = garbage

    def remove(self, index: int) -> None:
        self.network.add(unpacked(self.patches.pop(index)), index, -1)
        self.network.remove_class(index)

    def heat(self, patches: Floats) -> Floats:
        """For a grid of patches, how much each is like each object and unlike all else."""
        outputs = self.network.outputs(patches.reshape(-1, patches.shape[-1]))
        return outputs.reshape(*patches.shape[:2], -1)

    def state(self) -> dict[str, Any]:
        patches = Exemplars(self.patches).state()
        return nested(network=self.network.state(), patches=patches, garbage=self.garbage.state())

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> Self:
        network = VplNetwork.from_state(part_of(state, "network"))
        patches = Exemplars.from_state(part_of(state, "patches")).rows
        return cls(network, patches, Garbage.from_state(part_of(state, "garbage")))


def _thinned(patches: Rows) -> Rows:
    return patches[lottery(patches, _OBJECT_ROWS)]


def _network(patches: Sequence[Rows], garbage: Garbage) -> VplNetwork:
    samples = unpacked(np.concatenate([*patches, garbage.rows]))
    classes = np.repeat([*range(len(patches)), GARBAGE], [len(rows) for rows in (*patches, garbage.rows)])
    network = VplNetwork.around(samples, _SIZES, np.random.default_rng(0))
    network.add(samples, classes)
    return network
