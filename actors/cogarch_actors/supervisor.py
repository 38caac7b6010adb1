from cogarch import Actor, Output, Question, on
from cogarch.categories.rounds import Round
from cogarch.categories.settings import CONFIGS
from cogarch.categories.tracks import Glimpses, TrackViews, is_surely_named, track_of
from cogarch.config import Config, Share
from cogarch.messages import Catalogue, Glimpse, Side

ROUND_VIEWS = 16  # a track with this many votes at once, and begins again


class BootstrapSupervisor(Actor, divide_by="track"):
    """Collects the views of each track, and decides what may be learned from them without a tutor."""

    bootstrap = Question(TrackViews, Round)
    sides = Output(Side)
    rounds = Output(Round)

    def __init__(self, config: Config = "default", enabled: bool = True, sure: Share = 0.7) -> None:
        """sure: the score from which a named track also adds views to recognition. Raising it adds fewer."""
        self.settings, self.enabled, self.sure = CONFIGS[config], enabled, sure
        self.glimpses = Glimpses(ROUND_VIEWS)
        self.memory: str | None = None

    @on("catalogue", initial=True, latest=True)
    def note_memory(self, catalogue: Catalogue) -> None:
        if self.memory not in (None, catalogue.memory):  # the glimpses name objects of the old one
            self.glimpses = Glimpses(ROUND_VIEWS)
        self.memory = catalogue.memory

    @on("glimpse")
    async def collect(self, glimpse: Glimpse) -> None:
        key = glimpse.camera, glimpse.track
        if glimpse.view and self.enabled:
            self.glimpses.add(glimpse)
            if self.settings.guarded and glimpse.object is not None:
                sure = is_surely_named(self.glimpses[key], self.sure)
                self.sides.put(Side(*key, glimpse.object, glimpse.view, sure))
        if glimpse.view is None or len(self.glimpses[key]) == ROUND_VIEWS:
            glimpses = self.glimpses.take(key)
            if len(glimpses) >= self.settings.fewest_views:
                track = track_of(glimpses, self.sure)
                self.rounds.put(await self.bootstrap.ask(track, timeout=120) if track else Round("slipped"))
