"""Which object a crop shows, if any: a VPL network with a garbage class, a gate and a threshold."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple, Self

import numpy as np

from cogarch.learning.vectors import unit
from cogarch.learning.vpl_network import GARBAGE, VplNetwork
from cogarch.models.imagenet import Floats
from cogarch.recognition.config import Config
from cogarch.recognition.exemplars import Exemplars
from cogarch.recognition.garbage import Garbage, Places
from cogarch.recognition.samples import (
    Description,
    anchor,
    exchange,
    gathered,
    labelled,
    lottery,
    nested,
    part_of,
    unpacked,
)

_GARBAGE_ROWS = 128
_SAMENESS = 0.8
_STRUCTURE_ROWS = 2000  # enough to place V, P and the nodes
_PROBES = 256
_STRANGERS_NAMED = 0.005  # real strangers pass several times as often as these stand-ins
_HIGHEST_THRESHOLD = 0.8  # or one object taught under two names would silence all the others


class Verdict(NamedTuple):
    object: int
    score: float
    sure: bool  # both the gate and the threshold are cleared


@dataclass
class Identifier:
    config: Config
    network: VplNetwork
    exemplars: Exemplars
    garbage: Garbage
    emphasis: Floats

    @classmethod
    def trained(cls, config: Config, objects: Sequence[Sequence[Description]], boxes: Places) -> Self:
        taught = [rows[lottery(rows, len(rows))] for rows in (gathered(views, "crops") for views in objects)]
        exemplars = Exemplars.chosen_from(taught)
        seen = Garbage.of(chain(*objects), "crops")
        garbage = seen.cleaned(_GARBAGE_ROWS, boxes, exemplars.rows, _SAMENESS)
        share = _STRUCTURE_ROWS // len(taught) + 1
        typical = unpacked(np.concatenate([garbage.rows] + [rows[:share] for rows in taught]))
        network = VplNetwork.around(typical, config.sizes, np.random.default_rng(0))
        for start in range(0, len(taught), 16):
            group = taught[start : start + 16]
            classes = np.repeat(np.arange(len(group)) + start, [len(rows) for rows in group])
            network.add(unpacked(np.concatenate(group)), classes)
        network.add(unpacked(garbage.rows), GARBAGE)
        anchor(network, typical.shape[1])
        return cls(config, network, exemplars, garbage, objects[0][0]["crops.emphasis"].astype(np.float32))

    def add(self, index: int, view: Description, boxes: Places) -> None:
        self.exemplars.add(index, view["crops"])
        self.network.add(unpacked(view["crops"]), index)
        seen = Garbage.of([view], "crops")
        garbage = self.garbage.joined(
            seen, _GARBAGE_ROWS, boxes, self.exemplars.rows, view["crops"], _SAMENESS
        )
        exchange(self.network, labelled([], self.garbage.rows), labelled([], garbage.rows))
        self.garbage = garbage
        vars(self).pop("threshold", None)

    def remove(self, index: int) -> None:
        self.network.remove_class(index)
        self.exemplars.remove(index)
        vars(self).pop("threshold", None)

    def judge(self, vector: Floats) -> Verdict:
        [outputs], [closeness] = self.network.outputs(vector[None]), self.exemplars.closeness(vector[None])
        index, score, close = self._chosen(vector, outputs, closeness)
        return Verdict(index, score, score > self.threshold and close > self.config.least_closeness)

    @cached_property
    def threshold(self) -> float:
        """The score that few taught objects would reach as strangers, had they not been taught."""
        count = len(self.exemplars.rows)
        owners = np.unique(np.linspace(0, count - 1, _PROBES).astype(np.intp))
        probes = [self.exemplars.rows[owner][: _PROBES // len(owners)] for owner in owners]
        vectors, classes = unpacked(np.concatenate(probes)), np.repeat(owners, [len(rows) for rows in probes])
        outputs = self.network.outputs_as_strangers(vectors, classes)
        closeness = self.exemplars.closeness(vectors)
        closeness[np.arange(len(classes)), classes] = -1
        scores = [self._chosen(*probe)[1] for probe in zip(vectors, outputs, closeness, strict=True)]
        rare = np.quantile(scores, 1 - _STRANGERS_NAMED) if count > 1 else 0
        return float(np.clip(rare, self.config.least_threshold, _HIGHEST_THRESHOLD))

    def _chosen(self, vector: Floats, outputs: Floats, closeness: Floats) -> tuple[int, float, float]:
        """The likeliest object; its score; and its nearest exemplar's cosine, with the emphasis."""
        share, of_score = self.config.closeness_share, self.config.closeness_share_of_score
        index = int(((1 - share) * outputs + share * closeness).argmax())
        close = float((unit(self.exemplars.rows[index] * self.emphasis) @ unit(vector * self.emphasis)).max())
        return index, (1 - of_score) * float(outputs[index]) + of_score * close, close

    def state(self) -> dict[str, Any]:
        parts = nested(
            network=self.network.state(), exemplars=self.exemplars.state(), garbage=self.garbage.state()
        )
        return parts | {"emphasis": self.emphasis}

    @classmethod
    def from_state(cls, config: Config, state: Mapping[str, Any]) -> Self:
        network = VplNetwork.from_state(part_of(state, "network"))
        exemplars = Exemplars.from_state(part_of(state, "exemplars"))
        return cls(
            config, network, exemplars, Garbage.from_state(part_of(state, "garbage")), state["emphasis"]
        )
