from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from cogarch import Actor, Output, on
from cogarch.messages import Detected, Found, Frame, Model
from cogarch.vision.change import ChangeDetector
from cogarch.vision.geometry import Image
from cogarch_actors.learners import Config, networks

if TYPE_CHECKING:
    from cogarch.models import cache
    from cogarch.recognition.model import ObjectModel

HYSTERESIS = 0.05
REPEAT_AFTER = 0.5  # seconds between results while nothing changes


@dataclass
class Eye:
    change: ChangeDetector = field(default_factory=ChangeDetector)
    found: Found | None = None
    rests_until: float = 0.0


class Recognition(Actor, patience=30):
    """Finds taught objects. It looks again only when the picture or the model has changed."""

    found = Output(Found, stream=True)

    def __init__(self, config: Config = "default", extractor: Path | None = None, rest: float = 0.4) -> None:
        """rest: seconds between looks. Raising it saves processor time, and names things later."""
        self.config, self.extractor, self.rest = config, extractor, rest
        self.eyes: defaultdict[str, Eye] = defaultdict(Eye)
        self.model: ObjectModel | None = None
        self.revision = -1

    def models(self) -> "list[cache.Model]":
        return networks(self.config)

    def setup(self) -> None:
        from cogarch.recognition.describer import Describer

        self.describer = Describer(self.config, self.extractor)
        if self.config == "default":
            self.describer.appearance  # noqa: B018  (loads it now, rather than after the first lesson)

    @on("model", initial=True, latest=True)
    def swap(self, model: Model) -> None:
        from cogarch.recognition.model import ObjectModel

        self.model, self.revision = ObjectModel.from_state(model.state), model.revision
        self.eyes.clear()

    @on("frame", latest=True)
    def look(self, frame: Frame) -> None:
        eye = self.eyes[frame.camera]
        if self.model is None or self.context.now() < eye.rests_until:
            return
        if eye.change.changed(frame.image) or eye.found is None:
            eye.found = Found(*frame.stamp, self.revision, self.search(self.model, frame.image))
        else:
            eye.found = replace(eye.found, frame=frame.frame, captured=frame.captured, repeated=True)
        eye.rests_until = self.context.now() + (REPEAT_AFTER if eye.found.repeated else self.rest)
        self.found.put(eye.found)

    def search(self, model: "ObjectModel", image: Image) -> list[Detected]:
        from cogarch.recognition.finder import find
        from cogarch.recognition.search import THRESHOLD

        if not model.search:
            return [Detected(*hit) for hit in find(self.describer, model, image)]
        hits = find(self.describer, model, image, threshold=THRESHOLD - HYSTERESIS)
        return [Detected(*hit, sure=hit.score >= THRESHOLD) for hit in hits]
