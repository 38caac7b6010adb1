"""VPL's two ways of learning. In each, one replica leads, and all of them share out feature extraction."""

from math import inf
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from msgspec import Struct

from cogarch import Actor, Output, Question, on
from cogarch.memory.requests import Features
from cogarch.messages import Catalogue, Model, StoredView, Training

if TYPE_CHECKING:
    from cogarch.models import cache

Config = Literal["default", "paper"]
Description = dict[str, Any]

BATCH = 32  # views asked for at once


class Extraction(Struct):
    view: int
    quick: bool


def networks(config: Config) -> "list[cache.Model]":
    from cogarch.models.dinov2 import DINOV2
    from cogarch.models.mobilenet import MOBILENET

    return [DINOV2, MOBILENET] if config == "default" else []


class Learner(Actor, patience=120):
    views = Question(list[int], list[StoredView], key="memory/views")
    features = Question(Features, Features, key="memory/features")
    extraction: Question[Extraction, Description | None]

    def __init__(self, config: Config = "default", extractor: Path | None = None) -> None:
        self.config, self.extractor = config, extractor
        self.catalogue: Catalogue | None = None
        self.stale = False

    def models(self) -> "list[cache.Model]":
        return networks(self.config)

    def setup(self) -> None:
        from cogarch.recognition.describer import Describer

        self.describer: Describer = Describer(self.config, self.extractor)

    @on("catalogue", initial=True, latest=True)
    def note(self, catalogue: Catalogue) -> None:
        self.catalogue, self.stale = catalogue, True

    @on("extraction")
    async def extract(self, wish: Extraction) -> Description | None:
        """None for a view that has been forgotten meanwhile."""
        for stored in await self.views.ask([wish.view], timeout=60):
            description = self.describer.describe(stored.view, quick=wish.quick)
            if not wish.quick:
                await self.features.ask(
                    Features(self.describer.version, [], {wish.view: description}), timeout=60
                )
            return description
        return None

    async def descriptions(self, ids: list[int], quick: bool) -> dict[int, Description]:
        described: dict[int, Description] = {}
        for start in range(0, len(ids), BATCH):
            batch = ids[start : start + BATCH]
            described |= (
                await self.features.ask(Features(self.describer.version, batch), timeout=60)
            ).descriptions
            asked = {
                v: self.extraction.ask(Extraction(v, quick), timeout=3600)
                for v in batch
                if v not in described
            }
            described |= {view: found for view, answer in asked.items() if (found := await answer)}
        return described

    async def train(self, catalogue: Catalogue, quick: bool) -> Model:
        from cogarch.recognition.model import ObjectModel

        taught = taught_views(catalogue)
        described = await self.descriptions([v for views in taught.values() for v in views], quick)
        objects = {
            key: kept for key, views in taught.items() if (kept := [v for v in views if v in described])
        }
        samples = {key: [described[view] for view in views] for key, views in objects.items()}
        return Model(catalogue.revision, objects, ObjectModel.trained(self.config, samples).state())


def taught_views(catalogue: Catalogue) -> dict[int, list[int]]:
    return {known.id: known.view_ids for known in catalogue.objects if known.name}


class FastLearner(Learner):
    """Adds new views to the last stage at once. It alone writes `model`, so nothing is lost at a swap."""

    model = Output(Model)
    extraction = Question(Extraction, Description | None, key="extraction/fast")
    base: Model | None = None  # what the next model starts from

    @on("model/complete", initial=True, latest=True)
    def adopt(self, model: Model) -> None:
        self.base, self.stale = model, True

    async def start(self) -> None:
        while self.context.owns(0):
            await self.context.until(lambda: self.catalogue and self.stale, inf)
            assert self.catalogue
            catalogue, base, self.stale = self.catalogue, self.base, False
            model = await (self.update(base, catalogue) if base else self.train(catalogue, quick=True))
            self.model.put(model)
            if self.base is base:
                self.base = model

    async def update(self, base: Model, catalogue: Catalogue) -> Model:
        from cogarch.recognition.model import ObjectModel

        model, taught, has = ObjectModel.from_state(base.state), taught_views(catalogue), dict(base.objects)
        for key in [key for key, views in has.items() if not set(views) <= set(taught.get(key, ()))]:
            model.remove(key)
            del has[key]
        owners = {
            view: key for key, views in taught.items() for view in views if view not in has.get(key, ())
        }
        for view, description in sorted((await self.descriptions(list(owners), quick=True)).items()):
            model.add(owners[view], description)
            has[owners[view]] = [*has.get(owners[view], ()), view]
        return Model(catalogue.revision, has, model.state())


class CompleteLearner(Learner, background=True):
    """Trains all three stages afresh, from distorted copies of every view, whenever teaching pauses."""

    model = Output(Model, key="model/complete")
    training = Output(Training)
    extraction = Question(Extraction, Description | None, key="extraction/complete")

    def __init__(self, config: Config = "default", extractor: Path | None = None, pause: float = 2.0) -> None:
        """pause: seconds without teaching before it begins. Raising it saves work in a long lesson."""
        super().__init__(config, extractor)
        self.pause = pause

    async def start(self) -> None:
        trained_on: dict[int, list[int]] = {}
        while self.context.owns(0):
            await self.context.until(lambda: self.stale, inf)
            while self.stale:
                self.stale = False
                await self.context.sleep(self.pause)
            assert self.catalogue
            catalogue = self.catalogue
            if (material := taught_views(catalogue)) != trained_on:
                self.training.put(Training(True, catalogue.revision))
                self.model.put(await self.train(catalogue, quick=False))
                self.training.put(Training(False, catalogue.revision))
                trained_on = material
                self.setup()  # lets go of the networks that it loaded on the way
