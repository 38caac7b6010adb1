"""All that has been learned about the taught objects, by their ids."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np

from cogarch.recognition.config import config_named
from cogarch.recognition.identifier import Identifier
from cogarch.recognition.locator import Locator
from cogarch.recognition.samples import Description, fingerprints, gathered, nested, part_of, unpacked
from cogarch.recognition.search import Search
from cogarch.recognition.verifier import Verifier


class ObjectModel:
    """Made from descriptions alone, so that it can be trained where no network is loaded."""

    def __init__(self, config: str = "default") -> None:
        self.config = config
        self._settings = config_named(config)
        self._clear()

    def _clear(self) -> None:
        self.ids: list[int] = []  # in the order of the parts' classes
        self.identifier: Identifier | None = None
        self.search: Search | None = None
        self._boxes = np.zeros((0, 5))  # a picture's hash and the box taught in it, for each view

    @classmethod
    def trained(cls, config: str, objects: Mapping[int, Sequence[Description]]) -> Self:
        """Complete training. The order of the objects and of their views does not matter."""
        model = cls(config)
        model._train(objects)
        return model

    def _train(self, objects: Mapping[int, Sequence[Description]]) -> None:
        # Ids follow the order of teaching, so the objects are put in an order that their looks decide.
        self.ids = sorted(
            (object_id for object_id, views in objects.items() if views),
            key=lambda object_id: (fingerprints(gathered(objects[object_id], "crops")).min(), object_id),
        )
        if not self.ids:
            return
        taught = [objects[object_id] for object_id in self.ids]
        self._boxes = np.stack([view["box"] for views in taught for view in views])
        self.identifier = Identifier.trained(self._settings, taught, self._boxes)
        if self._settings.pretrained:
            self.search = Search(Locator.trained(taught, self._boxes), Verifier.trained(taught))

    def add(self, object_id: int, view: Description) -> None:
        """Fast training on one view, of a new object or a known one."""
        if self.identifier is None:
            self._train({object_id: [view]})
            return
        if object_id not in self.ids:
            self.ids.append(object_id)
        index = self.ids.index(object_id)
        self._boxes = np.vstack([self._boxes, view["box"]])
        self.identifier.add(index, view, self._boxes)
        if self.search:
            self.search.locator.add(index, view, self._boxes)
            self.search.verifier.add(index, view)

    def remove(self, object_id: int) -> None:
        """The object is never named again. Traces of it stay in V, P and the sums until complete training."""
        if self.ids == [object_id]:
            self._clear()
        elif self.identifier and object_id in self.ids:
            index = self.ids.index(object_id)
            del self.ids[index]
            self.identifier.remove(index)
            if self.search:
                self.search.locator.remove(index)
                self.search.verifier.remove(index)

    def lookalike(self, view: Description) -> int | None:
        """The known object that this view would be taken for."""
        if self.identifier is None:
            return None
        verdict = self.identifier.judge(unpacked(view["crops"][:1])[0])
        return self.ids[verdict.object] if verdict.sure else None

    def state(self) -> dict[str, Any]:
        """Plain arrays and scalars, which later training leaves as they are."""
        state = {"config": self.config, "ids": np.array(self.ids, np.int64), "boxes": self._boxes}
        if self.identifier:
            state |= nested(identifier=self.identifier.state())
        if self.search:
            state |= nested(locator=self.search.locator.state(), verifier=self.search.verifier.state())
        return state

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> Self:
        model = cls(state["config"])
        model.ids, model._boxes = state["ids"].tolist(), state["boxes"]
        if identifier := part_of(state, "identifier"):
            model.identifier = Identifier.from_state(model._settings, identifier)
        if locator := part_of(state, "locator"):
            model.search = Search(
                Locator.from_state(locator), Verifier.from_state(part_of(state, "verifier"))
            )
        return model
