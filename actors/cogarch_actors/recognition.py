from pathlib import Path
from typing import TYPE_CHECKING

from cogarch import Actor, Output, on
from cogarch.config import Amount, Config
from cogarch.framework.scenario.classes import callable_at
from cogarch.framework.scenario.typed import Reference
from cogarch.messages import Found, Frame, Model, Objects
from cogarch_actors.describing import networks

if TYPE_CHECKING:
    from cogarch.framework.pretrained import PretrainedFiles
    from cogarch.recognition.decision import Decider
    from cogarch.recognition.live import LiveSearch

CATCH_UP = 0.06  # seconds after a look, in which the scene takes it in and reports its tracks


class Recognition(Actor, patience=30, optional=("objects",)):
    """Finds taught objects. It describes what is new or has changed, and leaves the rest to the tracker."""

    found = Output(Found, stream=True)

    def __init__(
        self,
        config: Config = "default",
        extractor: Path | None = None,
        rest: Amount = 0.25,
        learner: Reference | None = None,
    ) -> None:
        """
        rest: the least seconds from one look to the next. Raising it saves time, and names things later.
        learner: a scikit-learn classifier in VPL's place, as `module:Class` or `file.py:Class`.
        """
        self.config, self.extractor, self.rest = config, extractor, rest
        self.classifier = None if learner is None else callable_at(learner)
        self.searches: dict[str, LiveSearch] = {}
        self.scenes: dict[str, Objects] = {}
        self.rests_until: dict[str, float] = {}
        self.decider: Decider | None = None  # None while nothing is known
        self.revision = -1
        self.memory: str | None = None

    def models(self) -> "list[PretrainedFiles]":
        return networks(self.config)

    def setup(self) -> None:
        from cogarch.recognition.describer import Describer
        from cogarch.recognition.estimator import Estimator

        self.describer = Describer(self.config, self.extractor)
        self.describer.load()  # or the first names would wait for it
        self.estimator = None if self.classifier is None else Estimator(self.classifier())

    @on("model", initial=True, latest=True)
    def swap(self, model: Model) -> None:
        from cogarch.recognition.decision import Decider
        from cogarch.recognition.model import ObjectModel

        trained = ObjectModel.from_state(model.state)
        self.decider = decider = Decider(trained, self.estimator) if trained.learned else None
        self.revision, self.memory = model.revision, model.memory
        self.searches = {
            camera: each.with_model(decider) for camera, each in self.searches.items() if decider
        }

    @on("objects", latest=True)
    def note_tracks(self, objects: Objects) -> None:
        self.scenes[objects.camera] = objects

    @on("frame", latest=True)
    def look(self, frame: Frame) -> None:
        from cogarch.recognition.live import LiveSearch, Sight

        camera, began = frame.camera, self.context.now()
        if self.revision < 0 or began < self.rests_until.get(camera, 0):
            return
        sight, scene = Sight([], repeated=True, complete=True), self.scenes.get(camera)
        if self.decider:
            search = self.searches.setdefault(camera, LiveSearch(self.describer, self.decider))
            tracks, selected = (scene.objects, scene.selected) if scene else ([], None)
            sight = search.look(frame.image, tracks, selected, began)
        self.rests_until[camera] = max(began + self.rest, self.context.now() + CATCH_UP)
        self.found.put(Found(*frame.stamp, self.revision, *sight, memory=self.memory))
