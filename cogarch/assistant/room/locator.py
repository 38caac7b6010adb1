"""Turns one camera's tracks, detections and selections into places in its world."""

import math
from collections import deque
from collections.abc import Callable, Collection, Container, Mapping, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from cogarch.assistant.room.places import TOLD, Spot, Spots
from cogarch.assistant.room.recent_shots import RecentShots
from cogarch.assistant.room.room import Room
from cogarch.assistant.room.shot import Observation, Shot, outline_in
from cogarch.geometry import Box, Image, Mask, area, shared
from cogarch.messages import Detected, Found, Frame, Naming, Sighting, Tracked
from cogarch.spatial import Viewpoint, World

_MEASURE_EVERY = 0.2  # seconds
_DEPTH_AWAITED = 0.15  # seconds more, after which a frame without depth is measured
_LOOKS_KEPT = 30  # at the selected thing, which count once it has a name
# Shares of the smaller of two boxes that lie in the other:
_APART = 0.2  # under this they show two things
_SAME_THING = 0.5  # over this they show one
_NO_TRACK = -1  # stands for a selection that the tracker could not follow
_MISSES = 2  # searches in a row that must find a place empty
_MISSES_UNPICTURED = 12  # if the thing was never seen whole


@dataclass
class _Bond:
    """A named track, and the spot at which it lies."""

    object: int
    spot: Spot
    since: float  # when the track got that name; a spot that began before is not its work


@dataclass
class _Selected:
    track: int
    outline: Mask | None
    looks: deque[Observation]


class Locator:
    """It does nothing while frames have no `spatial`.

    `known` holds the objects that are not forgotten, and `covered` says whether a hand hides a box.
    """

    def __init__(
        self, camera: str, rooms: Mapping[World, Room], known: Container[int], covered: Callable[[Box], bool]
    ) -> None:
        self.world: World | None = None  # of the last frame that had one
        self._camera, self._rooms, self._shots = camera, rooms, RecentShots(covered)
        self._known = known
        self._bonds: dict[int, _Bond] = {}
        self._ended: dict[int, _Bond] = {}  # with the present frame
        self._shown: dict[int, Tracked] = {}
        self._selected: _Selected | None = None
        self._measured = self._measured_depth = -math.inf

    @property
    def viewpoint(self) -> Viewpoint | None:
        return self._shots.present.viewpoint if self._shots.present else None

    @property
    def _room(self) -> Room | None:
        return self._rooms.get(self.world) if self.world else None

    def see(self, frame: Frame, now: float, things: Sequence[Tracked], tracks: set[int]) -> None:
        """Go on to a frame. `things` have their boxes in this very frame; `tracks` are all that go on."""
        shot = Shot(frame, now) if frame.spatial else None
        self._shots.add(shot, frame.image)
        self._ended = {track: self._bonds.pop(track) for track in self._bonds.keys() - tracks - {_NO_TRACK}}
        if shot is None:
            return
        if shot.world != self.world:
            self.world = shot.world
            self.forget()
        self._shown = {thing.track: thing for thing in things}
        last = self._measured_depth if shot.has_depth else self._measured + _DEPTH_AWAITED
        if due := now >= last + _MEASURE_EVERY:
            self._measured, self._measured_depth = now, now if shot.has_depth else self._measured_depth
        for thing in things:
            if due and (selected := self._selection_of(thing.track)):
                selected.looks.append(self._observe(shot, thing.box, selected.outline))
            if thing.object is not None and (due or not self._bond_of(thing.track, thing.object)):
                self._measure(thing, thing.object, shot)

    def forget(self) -> None:
        """Begin again, in another world or with another memory."""
        self._bonds, self._selected = {}, None

    def outlined(self, track: int | None, frame: Frame, box: Box, mask: Image | None) -> None:
        """Note a selection, whose place counts once it has a name."""
        self._selected = None
        self._bonds.pop(_NO_TRACK, None)
        if shot := self._shots.of(frame.frame):
            outline = outline_in(mask, box, shot.size)
            looks = deque([shot.observe(box, outline)], _LOOKS_KEPT)
            self._selected = _Selected(_NO_TRACK if track is None else track, outline, looks)

    def named(self, naming: Naming) -> None:
        """Take a person's word for what lies at a track's place."""
        if not (room := self._room):
            return
        track = _NO_TRACK if naming.track is None else naming.track
        spots, bond = room.touch(naming.object, self._camera), self._bond_of(track, naming.object)
        if naming.right:
            before = self._bonds.get(track)
            if bond := bond or self._bind_selection(track, naming.object, spots):
                self._tell(room, bond, before)
        elif bond:
            del self._bonds[track]
            if naming.right is False:
                bond.spot.trusted, bond.spot.denied, bond.spot.score = False, True, 0.0
            elif bond.spot.began >= bond.since:
                spots.remove(bond.spot)

    def weighed(self, found: Found) -> Found:
        """The search's results, in which a weak match is sure if it lies where its object was left."""
        shot, room = self._shots.of(found.frame), self._room
        if not shot or not room:
            return found
        named = [thing.box for thing in self._shown.values() if thing.object is not None]

        def expected(detection: Detected) -> bool:
            if not area(detection.box) or any(shared(box, detection.box) > _SAME_THING for box in named):
                return False
            seen, spots = shot.observe(detection.box, with_depth=False), room.objects[detection.object]
            fitting = (spot for spot in spots.standing() if spot.estimate.expects(seen))
            return any(not (spot.appearance and self._shots.show_empty(spot)) for spot in fitting)

        return replace(found, detections=[replace(d, sure=d.sure or expected(d)) for d in found.detections])

    def searched(self, found: Found) -> None:
        """Note each sure match with the pose of its own frame, and the places that are empty."""
        shot, room = self._shots.of(found.frame), self._room
        if not shot or not room:
            return
        matched: dict[Spot, Box] = {}
        for detection in (each for each in found.detections if area(each.box) and each.track is None):
            box = detection.box
            if detection.sure and not found.repeated:
                spots = room.touch(detection.object, self._camera)
                seen = self._observe(shot, box, outline := outline_in(detection.mask, box, shot.size))
                taken = [spot for spot, other in matched.items() if shared(other, box) < _APART]
                matched[spot := spots.take(seen, self._camera, taken)] = box
                spot.outline = spot.outline if outline is None or seen.cut else outline
                self._vouch(room, detection.object, spot, detection.score, self._taken(box))
            elif near := room.objects[detection.object].fitting(shot.observe(box, with_depth=False)):
                matched[near] = box
        shot.forget_depth()
        if found.complete:
            self._look_for_empty(room, matched)

    def located(self, thing: Tracked) -> Tracked:
        """The thing with its ray, and with its position if it has one."""
        shot, room, spot = self._shots.present, self._room, None
        if shot is None:
            return thing
        if bond := self._bond_of(thing.track, thing.object):
            spot = bond.spot
        elif room and thing.object is not None:  # it was named after its frame came
            seen = shot.observe(thing.box, with_depth=False)
            spot = room.objects[thing.object].fitting(seen, self._taken(thing.box))
        position, spread = spot.estimate.located if spot else (None, None)
        doubtful = bool(spot and not spot.trusted)
        return replace(thing, position=position, spread=spread, ray=shot.ray(thing.box), doubtful=doubtful)

    def doubtful(self) -> set[int]:
        """The tracks whose place is not believed."""
        return {track for track, bond in self._bonds.items() if not bond.spot.trusted}

    def with_place(self, track: int, sighting: Sighting) -> Sighting:
        """The sighting of a track that is in view, or has just left it, with its world and position."""
        bond = self._bonds.get(track) or self._ended.get(track)
        if bond is None or bond.object != sighting.object_id:
            return replace(sighting, world=self.world)
        estimate = bond.spot.estimate
        position, spread = estimate.located
        return replace(sighting, world=self.world, position=position, spread=spread, ray=estimate.last.ray)

    def _tell(self, room: Room, bond: _Bond, before: _Bond | None) -> None:
        """Believe a person's name for a thing, and no longer the names that recognition gave it before."""
        mistaken = room.rivals(bond.object, bond.spot, self._taken())
        if before and before is not bond:
            mistaken.append((before.object, before.spot))
        for other, spot in mistaken:
            if spot.score < TOLD:
                room.touch(other, self._camera)
                spot.trusted, spot.contested = False, True
        bond.spot.contested = False
        room.objects[bond.object].vouch(bond.spot, TOLD)

    def _vouch(self, room: Room, object_id: int, spot: Spot, score: float, taken: Collection[Spot]) -> None:
        """Note a sure match. It moves no object onto a thing that is better known as another."""
        if not spot.trusted:
            rivals = room.rivals(object_id, spot, taken)
            spot.contested = any(other in self._known and rival.score > score for other, rival in rivals)
        room.objects[object_id].vouch(spot, score)

    def _bind_selection(self, track: int, object_id: int, spots: Spots) -> _Bond | None:
        """Give a selected thing the place of its latest looks. It may have been picked up since the first."""
        if not (selected := self._selection_of(track)):
            return None
        shown, (last, *earlier) = self._shown.get(track), reversed(selected.looks)
        spot = spots.take(last, self._camera, self._taken(shown.box) if shown else [])
        for seen in earlier:
            if spot.estimate.misfit(seen) > 1:
                break
            spot.estimate.add(seen)
        spot.outline = selected.outline
        self._bonds[track] = _Bond(object_id, spot, last.time)
        return self._bonds[track]

    def _measure(self, thing: Tracked, object_id: int, shot: Shot) -> None:
        if not (room := self._room):
            return
        spots, bond = room.touch(object_id, self._camera), self._bond_of(thing.track, object_id)
        if bond and bond.spot in spots.all:
            seen = self._observe(shot, thing.box, bond.spot.outline)
            self._follow(bond, thing.box, seen, spots)
        else:
            taken = self._taken(thing.box)
            known = spots.fitting(shot.observe(thing.box, with_depth=False), taken)
            seen = self._observe(shot, thing.box, known.outline if known else None)
            bond = self._bonds[thing.track] = _Bond(
                object_id, spots.take(seen, self._camera, taken), shot.time
            )
        if bond.spot.came_from is None:  # else the track's score was earned at another place
            self._vouch(room, object_id, bond.spot, thing.score, self._taken())
        if not seen.cut and not self._shots.covered(thing.box):
            self._shots.picture(bond.spot, thing.box)

    def _follow(self, bond: _Bond, box: Box, seen: Observation, spots: Spots) -> None:
        """Keep a track at its spot, or move it. It was carried if its old place is empty; else it slipped."""
        old = bond.spot
        settled = old.trusted or (old.estimate.has_depth and seen.distance is None)
        if settled and old.estimate.misfit(seen) <= 1:
            spots.see(old, seen)
        elif (new := spots.take(seen, self._camera, self._taken(box))) is not old:
            bond.spot = new
            if not new.trusted:
                new.came_from = old if old.trusted else old.came_from
                new.outline, new.appearance = old.outline, new.appearance or old.appearance
            if old.began >= bond.since and (not old.trusted or new.began < old.began):
                spots.remove(old)
        home = None if bond.spot.trusted else bond.spot.came_from
        if home and not home.missing and home.appearance and self._shots.show_empty(home, but=box):
            spots.vacate(home, seen.time)
        if home and home.missing:
            spots.trust(bond.spot)

    def _look_for_empty(self, room: Room, matched: Collection[Spot]) -> None:
        shot, held = self._shots.present, self._taken()
        for object_id, spots in room.objects.items():
            for spot in spots.standing():
                empty = spot not in held and spot not in matched and self._shots.show_empty(spot)
                spot.misses = spot.misses + 1 if empty else 0
                if shot and spot.misses >= (_MISSES if spot.appearance else _MISSES_UNPICTURED):
                    room.touch(object_id, self._camera).vacate(spot, shot.time)

    def _observe(self, shot: Shot, box: Box, outline: Mask | None) -> Observation:
        return shot.observe(box, outline, with_depth=not self._shots.covered(box))

    def _bond_of(self, track: int, object_id: int | None) -> _Bond | None:
        bond = self._bonds.get(track)
        return bond if bond and bond.object == object_id else None

    def _selection_of(self, track: int) -> _Selected | None:
        return self._selected if self._selected and self._selected.track == track else None

    def _taken(self, apart_from: Box = (0, 0, 0, 0)) -> list[Spot]:
        """The spots of the named things in view, each of which has one of its own."""
        shown = ((self._shown.get(track), bond) for track, bond in self._bonds.items())
        return [bond.spot for t, bond in shown if t and t.object and shared(t.box, apart_from) < _APART]
