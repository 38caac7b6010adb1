"""Searching a camera's frames a little at a time, and only where tracks leave something to find out.

A look sketches the places that no named track covers, which names most new things at once. SAM takes five
times as long, so it outlines only what is in doubt, and then whatever there is time for.
"""

import math
from collections import deque
from collections.abc import Iterable, Sequence
from enum import IntEnum
from statistics import fmean
from typing import NamedTuple

import numpy as np

from cogarch.geometry import Image, area, bounds, contains, iou, shared, widened
from cogarch.messages import Detected, Tracked
from cogarch.recognition.config import THRESHOLD
from cogarch.recognition.decision import Decider
from cogarch.recognition.describer import Describer
from cogarch.recognition.finder import at_salient_regions
from cogarch.recognition.proposals import Place, distinct
from cogarch.recognition.search import Candidate, Search, instances
from cogarch.recognition.track_checks import GOOD_ENOUGH, HYSTERESIS, TrackChecks
from cogarch.vision.change import ChangeDetector
from cogarch.vision.gathering import is_cut_off

# These were chosen on the walk.
_PATCHES, _PATCHES_IF_STILL = 400, 768  # of a frame; fewer answer sooner, and overlook small things
_SKETCHES = 6  # places in one look
_OUTLINES = 2  # places or tracks in one look at a still picture; one while it moves
_OUTLINE_EVERY = 1.5  # seconds, while it moves: each outline keeps new things waiting for their names
_FAINT, _STRONG = 0.12, 0.18  # places; a faint one is outlined only in time that is left over
_ANOTHER = 0.24  # the strength from which a second one of a thing is looked for
_MOST_PLACES = 12  # that are outlined in a picture that stays as it is
_RETRY_AFTER = 1.5  # seconds before a place that held nothing is outlined again, in a picture that moves
_VOTES_KEPT = 12  # of the latest sketches, and of the latest outlines
_FIRST_SKETCHES = 2  # of a thing, at which a good enough score names it
_CERTAIN = 0.7  # after those, or an outline, only this score overrules the votes
_GROWN = 1.3  # times its track's area: from this, more has come into view of a thing that was cut off
_BESIDE = 0.5  # of a track's box: a sketch this near may be the rest of the same thing


class Sight(NamedTuple):
    detections: list[Detected]
    repeated: bool  # nothing was looked at
    complete: bool  # no place is left at which a taught object is likely


class _Need(IntEnum):
    """Why something is to be outlined, the most pressing first."""

    SELECTED = 0
    DOUBTED_NAME = 1
    LIKELY_SKETCH = 2
    STRONG_PLACE = 3
    NAMED_TRACK = 4
    FAINT_PLACE = 5
    NAMELESS_TRACK = 6


_Step = tuple[_Need, Place | Tracked]


class LiveSearch:
    """One camera's search with one model."""

    def __init__(self, describer: Describer, decider: Decider, cut_off: Iterable[int] = ()) -> None:
        self._describer, self._decider = describer, decider
        self._change, self._checks = ChangeDetector(), TrackChecks()
        self._search: Search | None = None
        self._last: list[Detected] = []
        self._named: set[int] = set()  # tracks
        self._cut_off = set(cut_off)  # objects that were last found at the picture's border
        self._sketched: deque[Candidate] = deque(maxlen=_VOTES_KEPT)
        self._outlined: deque[Candidate] = deque(maxlen=_VOTES_KEPT)
        self._in_vain: list[tuple[float, Place]] = []  # with their times
        self._places_left, self._was_still = 0, False
        self._outlined_at = -math.inf

    def with_model(self, decider: Decider) -> "LiveSearch":
        """A fresh search, which still knows whose tracks may hold only a part of them."""
        return LiveSearch(self._describer, decider, self._cut_off)

    def look(self, image: Image, tracks: Sequence[Tracked], selected: int | None, now: float) -> Sight:
        """`tracks` are where the scene has them in this frame."""
        named = [track for track in tracks if track.object in self._decider.ids]
        lost, self._named = self._named - {track.track for track in named}, {track.track for track in named}
        changed = self._change.changed(image) is not None or bool(lost)
        if not self._describer.settings.pretrained:
            if changed:
                found = at_salient_regions(self._describer, self._decider, image, THRESHOLD)
                self._last = [Detected(*each) for each in found]
            return Sight(self._last, not changed, True)
        anew = changed or not self._was_still
        if anew or self._search is None:
            patches = _PATCHES if changed else _PATCHES_IF_STILL
            self._search = Search(self._describer, self._decider, image, bounds(image), patches)
            self._places_left, self._was_still = _MOST_PLACES, not changed
        search = self._search
        self._checks.keep_only(tracks)
        held = [track for track in named if self._checks.holds(search, track)]
        places = self._places(search, named, anew)
        sketches = search.sketch([p for p in places if anew and p.strength >= _STRONG][:_SKETCHES])
        sketches = [each for each in sketches if not any(_is_beside(each, track) for track in named)]
        self._sketched.extend(sketches)
        sure = [each for each in sketches if self._is_sure(each)]
        places = [p for p in places if not self._is_settled(p, sure, held, now)]

        steps = _place_steps(places, sketches) + self._track_steps(tracks, held, selected, image, now)
        steps.sort(key=lambda step: step[0])
        if any(not any(_is_on(each, track) for track in named) for each in sure):
            steps = []  # a new name is not to wait for SAM
        elif changed:
            steps = self._affordable(steps, now)
        chosen = [step for _, step in steps[:_OUTLINES] if isinstance(step, Place)]
        checked = [step for _, step in steps[:_OUTLINES] if isinstance(step, Tracked)]
        self._examine(search, chosen, now)
        self._outlined.extend(self._checks.check(search, checked, now))

        waiting = [p for p in places if p not in chosen and (p.strength >= _STRONG or not changed)]
        rough = [
            s for s in sketches if all(s.id != c.id or iou(s.box, c.box) < 0.3 for c in search.candidates)
        ]
        detections = self._detections(
            [*search.candidates, *rough], [t for t in held if t not in checked], image
        )
        return Sight(detections, not (anew or chosen or checked), not waiting)

    def _places(self, search: Search, named: Sequence[Tracked], anew: bool) -> list[Place]:
        """Each object's best place beside the named tracks, or on its own track if that holds only a part."""
        whole = [track for track in named if not (anew and track.object in self._cut_off)]
        for track in whole:
            search.exclude(search.cells_of(track.box), track.object)
            search.exclude(search.cells_of(widened(track.box, -0.15)))
        followed = {track.object for track in whole}
        places = [
            p for p in search.proposer.best() if p.strength >= (_ANOTHER if p.id in followed else _FAINT)
        ]
        return distinct(sorted(places, key=lambda place: place.id in followed))[: self._places_left]

    def _is_settled(self, place: Place, sure: list[Candidate], held: list[Tracked], now: float) -> bool:
        """Whether it is on a thing that has its name, or has just been outlined in vain."""
        self._in_vain = [(time, other) for time, other in self._in_vain if now < time + _RETRY_AFTER]
        tried = [other.box for _, other in self._in_vain if other.id == place.id]
        boxes = [*tried, *(each.box for each in sure), *(t.box for t in held if t.object == place.id)]
        return any(contains(box, place.point) for box in boxes)

    def _track_steps(
        self,
        tracks: Sequence[Tracked],
        held: Sequence[Tracked],
        selected: int | None,
        image: Image,
        now: float,
    ) -> list[_Step]:
        steps: list[_Step] = []
        for track in self._checks.longest_waiting_first(tracks):
            if track.track in self._named and (track not in held or self._checks.disagrees(track)):
                steps.append((_Need.DOUBTED_NAME, track))
            elif self._checks.is_due(track, image, now):
                nameless = _Need.SELECTED if track.track == selected else _Need.NAMELESS_TRACK
                steps.append((nameless if track.object is None else _Need.NAMED_TRACK, track))
        return steps

    def _affordable(self, steps: list[_Step], now: float) -> list[_Step]:
        """The one step for which a moving picture leaves time. Its nameless tracks come and go too fast."""
        rested = now >= self._outlined_at + _OUTLINE_EVERY
        steps = [
            step for step in steps[:1] if step[0] <= (_Need.FAINT_PLACE if rested else _Need.LIKELY_SKETCH)
        ]
        if steps:
            self._outlined_at = now
        return steps

    def _examine(self, search: Search, places: Sequence[Place], now: float) -> None:
        self._places_left -= len(places)
        for place, best in zip(places, search.examine(places, GOOD_ENOUGH), strict=True):
            self._outlined.extend(filter(None, [best]))
            if not best or not self._is_sure(best):
                self._in_vain.append((now, place))

    def _detections(
        self, found: Sequence[Candidate], kept: Sequence[Tracked], image: Image
    ) -> list[Detected]:
        """What this picture holds, and the named tracks not looked at, which a namesake must be like."""
        kept = [track for track in kept if not any(self._outgrows(each, track) for each in found)]
        standing = [self._checks.as_candidate(track) for track in kept]
        new = [each for each in found if not any(_is_on(each, track) for track in kept)]
        accepted = instances([*standing, *new], THRESHOLD - HYSTERESIS)
        detections = [
            Detected(
                each.id, min(each.score, 0.99), each.box, self._is_sure(each), mask=each.cells.view(np.uint8)
            )
            for each in accepted
            if each.cells.any()
        ]
        for each in detections:
            if each.sure:
                (self._cut_off.add if is_cut_off(each.box, bounds(image)) else self._cut_off.discard)(
                    each.object
                )
        return detections + [
            Detected(each.id, track.score, track.box, track=track.track)
            for track, each in zip(kept, standing, strict=True)
            if any(each is other for other in accepted) or not any(other.id == each.id for other in new)
        ]

    def _outgrows(self, found: Candidate, track: Tracked) -> bool:
        larger = found.id in self._cut_off and area(found.box) > _GROWN * area(track.box)
        return larger and _is_on(found, track) and self._is_sure(found)

    def _is_sure(self, found: Candidate) -> bool:
        """Let the looks at a doubtful thing vote: of many looks at a stranger, one would pass by chance.

        Its outlines must agree, and so must its sketches.
        """
        outlines, sketches = (
            [vote.score for vote in votes if vote.id == found.id and shared(vote.box, found.box) > 0.2]
            for votes in (self._outlined, self._sketched)
        )
        voted = min(fmean(outlines), fmean(sketches or outlines)) if outlines else 0
        is_new = not outlines and len(sketches) <= _FIRST_SKETCHES
        return found.score >= (GOOD_ENOUGH if is_new else _CERTAIN) or min(found.score, voted) >= THRESHOLD


def _place_steps(places: Sequence[Place], sketches: Sequence[Candidate]) -> list[_Step]:
    def need(place: Place) -> _Need:
        if any(each.score >= THRESHOLD and contains(each.box, place.point) for each in sketches):
            return _Need.LIKELY_SKETCH
        return _Need.STRONG_PLACE if place.strength >= _STRONG else _Need.FAINT_PLACE

    return [(need(place), place) for place in places]


def _is_beside(sketch: Candidate, track: Tracked) -> bool:
    """Whether it may be what a namesake's box leaves out. Only an outline tells that from a second one."""
    near = sketch.id == track.object and shared(sketch.box, widened(track.box, _BESIDE)) > 0
    return near and not _is_on(sketch, track)


def _is_on(found: Candidate, track: Tracked) -> bool:
    return found.id == track.object and shared(found.box, track.box) > 0.5
