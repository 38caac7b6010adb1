"""VPL's two ways of learning. In each, one replica leads, and all of them share out feature extraction."""

from collections import defaultdict, deque
from contextlib import suppress
from functools import partial
from math import inf
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct

from cogarch import Entry, Output, Question, on
from cogarch.config import Amount, Config
from cogarch.memory.requests import ChangeWanted, SelfTeach, UndoSelfTaught
from cogarch.messages import Catalogue, Change, Model, Naming, Side, Training, View
from cogarch_actors.describing import Description, ViewLearner
from cogarch_blackboard import AnswerError

if TYPE_CHECKING:
    from cogarch.recognition.model import ObjectModel

MOST_SIDES = 96  # that wait to be judged; older ones are passed over
MOST_DENIED = 64  # tracks that are remembered as wrongly named
ROUND_SIDES = 8  # that are judged between two trainings


class Extraction(Struct):
    view: int
    quick: bool


class ObjectLearner(ViewLearner, patience=120):
    extraction: Question[Extraction, Description | None]

    def __init__(self, config: Config = "default", extractor: Path | None = None) -> None:
        self.config, self.extractor = config, extractor
        self.catalogue: Catalogue | None = None
        self.stale = False

    def setup(self) -> None:
        from cogarch.recognition.describer import Describer

        self.describer: Describer = Describer(self.config, self.extractor)

    @on("catalogue", initial=True, latest=True)
    def note(self, catalogue: Catalogue) -> None:
        self.catalogue, self.stale = catalogue, True

    @on("extraction")
    async def extract(self, wish: Extraction) -> Description | None:
        """None for a view that has been forgotten meanwhile."""
        stored = await self.views.ask([wish.view], timeout=60)
        return self.describer.stored(stored[0], wish.quick) if stored else None

    async def descriptions(self, ids: list[int], memory: str, quick: bool) -> dict[int, Description]:
        describe = partial(self.share_out, quick=quick)
        return await self.cache(self.describer.version, memory).described(ids, describe, keep=not quick)

    async def share_out(self, ids: list[int], quick: bool) -> dict[int, Description]:
        asked = {view: self.extraction.ask(Extraction(view, quick), timeout=3600) for view in ids}
        return {view: found for view, answer in asked.items() if (found := await answer)}

    async def train(self, catalogue: Catalogue, quick: bool) -> tuple[Model, list[int]]:
        """The model, and the self-taught views that it leaves out because they would do harm."""
        from cogarch.recognition import training

        described = await self.descriptions(training.all_views(catalogue), catalogue.memory, quick)
        model, harmful = training.complete_training(self.config, catalogue, described)
        return _message(model, catalogue), harmful


def _message(model: "ObjectModel", catalogue: Catalogue) -> Model:
    return Model(catalogue.revision, list(model.views.items()), model.state(), catalogue.memory)


class FastLearner(ObjectLearner):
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
            if base and base.memory in (None, catalogue.memory):
                model = await self.update(base, catalogue)
            else:
                model, _ = await self.train(catalogue, quick=True)
            self.model.put(model)
            if self.base is base:
                self.base = model

    async def update(self, base: Model, catalogue: Catalogue) -> Model:
        from cogarch.recognition import training
        from cogarch.recognition.model import ObjectModel

        model = ObjectModel.from_state(base.state)
        described = await self.descriptions(
            list(training.lacking(model, catalogue)), catalogue.memory, quick=True
        )
        training.fast_training(model, catalogue, described)
        return _message(model, catalogue)


class CompleteLearner(ObjectLearner, background=True, optional=("sides", "naming")):
    """Trains all three stages afresh, from distorted copies of every view, whenever teaching pauses.

    Between trainings it judges the `sides` that named tracks have shown, and keeps the new ones as views.
    """

    model = Output(Model, key="model/complete")
    training = Output(Training)
    change = Question(ChangeWanted, Change, key="memory/change")
    extraction = Question(Extraction, Description | None, key="extraction/complete")

    def __init__(
        self, config: Config = "default", extractor: Path | None = None, pause: Amount = 2.0
    ) -> None:
        """pause: seconds without teaching before it begins. Raising it saves work in a long lesson."""
        super().__init__(config, extractor)
        self.pause = pause
        self.trained: Model | None = None
        self.self_taught_at: int | None = None  # the memory's revision after the last such lesson
        self.sides: deque[Side] = deque(maxlen=MOST_SIDES)
        self.denied: deque[Naming] = deque(maxlen=MOST_DENIED)
        self.found: defaultdict[int, list[View]] = defaultdict(list)  # in the present round, by object

    def setup(self) -> None:
        from cogarch.recognition.self_teaching import SideJudge

        super().setup()
        self.judge, self.began = SideJudge(self.describer), self.context.now()

    @on("sides")
    def note_side(self, side: Side) -> None:
        """A side may have been seen before its name was denied, and come only now."""
        if Naming(side.camera, side.track, side.object, right=False) not in self.denied:
            self.sides.append(side)

    @on("naming", initial=True)  # so that the leading replica gets each
    async def take_back(self, entry: Entry[Naming]) -> None:
        """A thing that had the wrong name may have been learned under it, on this track or an earlier one."""
        naming = entry.value
        if naming.right is False and entry.time >= self.began and self.context.owns(0):
            self.denied.append(naming)
            self.sides = deque((side for side in self.sides if side.object != naming.object), MOST_SIDES)
            self.found.pop(naming.object, None)
            with suppress(AnswerError):  # the object has been forgotten
                await self.change.ask(UndoSelfTaught(naming.object), timeout=60)

    async def start(self) -> None:
        from cogarch.recognition.training import named_views

        trained_on: tuple[str, dict[int, list[int]]] | None = None
        while self.context.owns(0):
            await self.context.until(lambda: self.stale or self.sides, inf)
            while self.stale:
                self.stale = False
                if self.catalogue and self.catalogue.revision != self.self_taught_at:
                    await self.context.sleep(self.pause)  # a person may go on teaching
            if catalogue := self.catalogue:
                material = catalogue.memory, named_views(catalogue)
                if material != (trained_on or (catalogue.memory, {})):
                    await self.train_completely(catalogue)
                    trained_on = material
            await self.learn_sides()

    async def train_completely(self, catalogue: Catalogue) -> None:
        self.training.put(Training(True, catalogue.revision))
        self.trained, harmful = await self.train(catalogue, quick=False)
        self.model.put(self.trained)
        self.training.put(Training(False, catalogue.revision))
        if harmful and self.catalogue and self.catalogue.memory == catalogue.memory:
            undone = await self.change.ask(UndoSelfTaught(views=harmful), timeout=60)
            print(f"took back {len(undone.view_ids)} self-taught views that look like another object")

    async def learn_sides(self) -> None:
        """Judge one round of them. A change to the memory ends it early, since training comes first."""
        from cogarch.recognition.decision import Decider
        from cogarch.recognition.model import ObjectModel
        from cogarch.recognition.training import named_views

        trained = self.trained
        model = ObjectModel.from_state(trained.state) if trained and self.sides else None
        if not (trained and model and model.learned and model.settings.pretrained):
            self.sides.clear()
            return
        decider = Decider(model)
        self.judge.begin_round()
        for _ in range(ROUND_SIDES):
            if self.stale or not self.sides:
                break
            side = self.sides.popleft()
            if side.object in model.views and (view := self.judge.new_view(decider, side)):
                self.found[side.object].append(view)
            await self.context.sleep(0)
        while self.found:
            (key, views), catalogue = self.found.popitem(), self.catalogue
            if catalogue and catalogue.memory == trained.memory and key in named_views(catalogue):
                await self.self_teach(SelfTeach(key, views))

    async def self_teach(self, lesson: SelfTeach) -> None:
        try:
            self.self_taught_at = revision = (await self.change.ask(lesson, timeout=60)).revision
            await self.context.until(lambda: self.catalogue and self.catalogue.revision >= revision, 10)
        except AnswerError as error:
            print(f"did not add a self-taught view: {error}")  # the object may just have been forgotten
