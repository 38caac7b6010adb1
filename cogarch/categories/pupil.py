"""Keeps a learner in step with a memory, which may be in another process."""

from collections.abc import Callable, Mapping
from typing import Any

import msgspec
import numpy as np

from cogarch.categories.describers import DESCRIBERS
from cogarch.categories.groups import Groups
from cogarch.categories.learner import Learner
from cogarch.categories.settings import Settings
from cogarch.errors import CogarchError
from cogarch.learning.clvq_network import Floats
from cogarch.memory.records import Catalogue
from cogarch.vision.view import View

Lesson = tuple[list[int], dict[str, bool]]  # the ids of the views that a person gave, and the labels


class Pupil:
    """Its owner fetches the vectors of the views that it `lacks`, and then has it `follow` the catalogue."""

    def __init__(self, config: str | Settings = "default", owns: Callable[[str], bool] = bool) -> None:
        self.learner = Learner(config, owns)
        if self.learner.settings.features not in DESCRIBERS:
            raise CogarchError('features="own" has no describer; give your vectors to a `Learner` instead')
        self.describer = DESCRIBERS[self.learner.settings.features]()
        self.revision = -1
        self._lessons: dict[int, Lesson] = {}

    def describe(self, view: View) -> Floats:
        return self.describer(view.image(), view.box, view.mask())

    def lacks(self, catalogue: Catalogue) -> list[int]:
        return [view_id for view_ids, _ in self._changed(catalogue).values() for view_id in view_ids]

    def follow(self, catalogue: Catalogue, vectors: Mapping[int, Floats]) -> bool:
        """Learn what is new and drop what has gone. True if a checkpoint would now hold too much."""
        # A view without a vector has been erased since, and a newer catalogue is on its way.
        changed = {
            owner: (view_ids, labels)
            for owner, (view_ids, labels) in self._changed(catalogue).items()
            if all(view_id in vectors for view_id in view_ids)
        }
        gone = self._lessons.keys() - {known.id for known in catalogue.objects}
        taught = {
            owner: (np.stack([vectors[i] for i in ids]), labels) for owner, (ids, labels) in changed.items()
        }
        self.learner.revise(taught, gone, Groups(catalogue.categories, catalogue.groups))
        outdated = bool(gone or changed.keys() & self._lessons.keys())
        self._lessons = {
            owner: lesson for owner, lesson in self._lessons.items() if owner not in gone
        } | changed
        self.revision = catalogue.revision
        return outdated

    def checkpoint(self) -> dict[str, Any]:
        """What is needed beyond the memory's own contents: nothing, unless something was self-taught."""
        if all(example.taught for example in self.learner.kept.examples):
            return {}
        lessons = [[owner, *lesson] for owner, lesson in self._lessons.items()]
        return {"made_with": self._made_with, "lessons": lessons, "learner": self.learner.export_state()}

    def resume(self, checkpoint: Mapping[str, Any] | None) -> None:
        """Take up a checkpoint, unless it was made with other features or settings."""
        if checkpoint and checkpoint["made_with"] == self._made_with:
            self.learner.import_state(checkpoint["learner"])
            self._lessons = {owner: (view_ids, labels) for owner, view_ids, labels in checkpoint["lessons"]}

    @property
    def _made_with(self) -> str:
        return f"{self.describer.version} {msgspec.json.encode(self.learner.settings).decode()}"

    def _changed(self, catalogue: Catalogue) -> dict[int, Lesson]:
        lessons = {
            known.id: ([i for i in known.view_ids if i not in known.self_taught], known.labels)
            for known in catalogue.objects
        }
        return {
            owner: lesson
            for owner, lesson in lessons.items()
            if lesson[0] and self._lessons.get(owner) != lesson
        }
