"""The places at which one object has been seen in one world, and which of them to believe."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from typing import Self

from cogarch.assistant.room.estimate import Estimate
from cogarch.assistant.room.shot import Observation
from cogarch.geometry import Mask
from cogarch.memory.records import Appearance, Place

TOLD = 1.0  # the score of a name that a person gave
# The scores from which a match is believed although the object was left elsewhere: at once, and when it has
# lasted. On the walk through a kitchen, a look-alike stays at 0.61, and single wrong matches reach 0.76.
_CONVINCING, _CONVINCING_IF_LASTING = 0.8, 0.7
_LASTING = 1.5  # seconds

_THERE_AND_BACK = 60.0  # seconds; seen here, there and here again within this, there are two of it
_MOST = 12  # places of one object, not counting those of which there is one now


@dataclass(eq=False)
class Spot:
    """One place at which an object may be."""

    id: str
    estimate: Estimate
    began: float  # since when the object has been here, as far as is known
    score: float = 0.0  # the best that recognition or a person gave it
    trusted: bool = False
    denied: bool = False  # a person said that what lies here is something else
    contested: bool = False  # another object is better known to lie here
    missing: float | None = None  # since when it has been seen to be empty
    misses: int = 0  # searches in a row that found it empty
    came_from: "Spot | None" = None  # the trusted one that its track left, by being carried or by slipping
    outline: Mask | None = None
    appearance: Appearance | None = None
    pictured: float = -math.inf  # when that was taken

    @classmethod
    def of(cls, place: Place) -> Self:
        estimate = Estimate.of(place)
        return cls(
            place.id,
            estimate,
            place.began,
            place.score,
            True,
            missing=place.missing,
            appearance=place.appearance,
        )

    @property
    def believable(self) -> bool:
        return not (self.denied or self.contested)

    @property
    def seen(self) -> float:
        return self.estimate.last.time

    def coincides(self, other: "Spot") -> bool:
        """Whether the two are too close to hold a thing each, as when a part was taken for the whole."""
        mine, theirs = self.estimate, other.estimate
        if mine.position is None or theirs.position is None:
            return False
        return mine.distance_from(theirs.position) < max(mine.radius, theirs.radius)

    def record(self, current: bool) -> Place:
        position, spread = self.estimate.located
        return Place(
            self.id,
            position,
            spread,
            self.estimate.last.ray,
            self.estimate.angle,
            self.began,
            self.seen,
            self.score,
            current,
            self.missing,
            self.appearance,
        )


class Spots:
    """One object's. It is taken to be a single thing that moves, until it is seen in two places at once."""

    def __init__(self) -> None:
        self.all: list[Spot] = []

    def current(self) -> list[Spot]:
        """The last known place of each one of the object, the latest first. Some may be `missing`."""
        trusted = sorted((spot for spot in self.all if spot.trusted), key=lambda spot: -spot.seen)
        trusted = [spot for i, spot in enumerate(trusted) if not any(map(spot.coincides, trusted[:i]))]
        count = max((sum(o.began <= spot.seen <= o.seen for o in trusted) for spot in trusted), default=0)
        # A thing that has gone from one place and turned up at another has been accounted for.
        return [s for s in trusted if not (s.missing and any(o.began > s.seen for o in trusted))][:count]

    def standing(self) -> list[Spot]:
        return [spot for spot in self.current() if not spot.missing]

    def fitting(self, seen: Observation, taken: Collection[Spot] = ()) -> Spot | None:
        """The one that an observation fits: a trusted one before others, and one with a position first."""
        misfits = {spot: spot.estimate.misfit(seen) for spot in self.all if spot not in taken}
        return min(
            (spot for spot, misfit in misfits.items() if misfit <= 1),
            key=lambda spot: (not spot.trusted, spot.estimate.position is None, misfits[spot]),
            default=None,
        )

    def take(self, seen: Observation, camera: str, taken: Collection[Spot]) -> Spot:
        """Add an observation to the spot that it fits, or else to a new one."""
        if fitting := self.fitting(seen, taken):
            self.see(fitting, seen)
            return fitting
        current = self.current()
        spare = sorted((s for s in self.all if s not in current), key=lambda s: (s.denied, s.seen))
        for spot in spare[: 1 - _MOST]:
            self.all.remove(spot)
        direction = ",".join(f"{part:.3f}" for part in seen.direction)
        self.all.append(Spot(f"{camera} {seen.time:.3f} {direction}", Estimate(seen), seen.time))
        return self.all[-1]

    def see(self, spot: Spot, seen: Observation) -> None:
        """Add an observation that fits."""
        since = [o for o in self.all if o.trusted and o.began > spot.seen]
        came_back = bool(since) and seen.time > max(o.seen for o in since) + _THERE_AND_BACK
        if seen.time > (spot.missing or math.inf) or came_back:
            spot.began, spot.missing = seen.time, None
        spot.misses = 0
        spot.estimate.add(seen)

    def vouch(self, spot: Spot, score: float) -> None:
        """Note a sure match, which a place needs to be trusted. A doubtful one yields to a better place."""
        spot.score, spot.denied = max(spot.score, score), spot.denied and score < TOLD
        if spot.trusted:
            return
        rivals = [other.score for other in self.standing() if other is not spot]
        enough = _CONVINCING_IF_LASTING if spot.seen >= spot.began + _LASTING else _CONVINCING
        if spot.believable and (spot.came_from or score >= min(enough, max(rivals, default=0.0))):
            self.trust(spot)

    def trust(self, spot: Spot) -> None:
        if spot.came_from and not spot.trusted:
            spot.score = max(spot.score, spot.came_from.score)
        spot.trusted = spot.believable

    def vacate(self, spot: Spot, time: float) -> None:
        """Note that a place is empty, and believe where the object has been seen since, if anywhere."""
        spot.missing = time
        later = [o for o in self.all if o.believable and not o.trusted and o.began >= spot.seen]
        if later:
            self.trust(max(later, key=lambda other: (other.came_from is spot, other.seen)))

    def remove(self, spot: Spot) -> None:
        if spot in self.all:
            self.all.remove(spot)

    def records(self) -> list[Place]:
        current = self.current()
        return [spot.record(spot in current) for spot in self.all if spot.trusted]

    def adopt(self, places: list[Place], before: list[Place]) -> None:
        """Take up what the memory or another replica knows. `before` is what was last stored."""
        stored, own = {place.id: place for place in places}, {spot.id: spot for spot in self.all}
        removed = {place.id for place in before} - stored.keys()
        for place in places:
            if place.id not in own or (place.missing or place.seen) > own[place.id].seen:
                own[place.id] = Spot.of(place)
        self.all = [spot for spot in own.values() if spot.id not in removed]
