"""What one camera sees: tracks, and what recognition, attention and people say about them."""

from collections import defaultdict
from collections.abc import Mapping
from itertools import product

import cv2
import numpy as np

from cogarch.assistant.relations import placed
from cogarch.assistant.room.locator import Locator
from cogarch.assistant.room.room import Room
from cogarch.assistant.scene.belief import TrackBelief
from cogarch.assistant.scene.selector import Attempt, Selector
from cogarch.assistant.scene.sighting import sighting_of
from cogarch.assistant.scene.track_list import TrackList
from cogarch.geometry import Box, area, intersection, iou, shared
from cogarch.messages import (
    Categorised,
    Detected,
    Found,
    Frame,
    Glimpse,
    Naming,
    Objects,
    Outlined,
    Pointing,
    Regions,
    Select,
    Selection,
    Sighting,
    TrackBox,
    Tracked,
    Tracks,
    View,
)
from cogarch.spatial import World
from cogarch.vision.pointing import Cone

_SALIENT_FOR = 2.0  # seconds that a nameless track outlives attention's interest
_SIGHTING_EVERY = 30.0  # seconds between the sightings of an object that stays
_LOOK_EVERY = 0.7  # "last seen" shows the look before last, since the last is of an object half gone
_GLIMPSE_EVERY = 0.25  # of all tracks together
# Shares of the smaller of two boxes that lie in the other:
_SAME_THING = 0.5  # from this they show one thing
_ALREADY_FOLLOWED = 0.3  # from this a salient region gets no track of its own
_PART = 0.7  # from this a detection is a part of what a person outlined
_STAYED = 0.5  # the IoU from which a region has stayed put between two of attention's looks


class CameraScene:
    def __init__(
        self, names: Mapping[int, str | None], tracks: TrackList, rooms: Mapping[World, Room]
    ) -> None:
        self.frame: Frame | None = None
        self.pointing: Pointing | None = None
        self.now = 0.0
        self.stopped = False  # the camera gives no frames, so nothing is in view but what is selected
        self.selector = Selector(tracks)
        self.locator = Locator(tracks.camera, rooms, names, self._covered)
        self._names, self._tracks = names, tracks
        self._beliefs: defaultdict[int, TrackBelief] = defaultdict(TrackBelief)
        self._ended: dict[int, TrackBelief] = {}
        self._regions: list[Box] = []
        self._cone = Cone()
        self._searched, self._revision = 0.0, -1
        self._glimpsed = 0.0

    def see(self, frame: Frame, tracks: Tracks, now: float) -> None:
        self.frame, self.now = frame, now
        self._tracks.update(tracks)
        for track in self._beliefs.keys() - {track.id for track in self._tracks}:
            self._ended[track] = self._beliefs.pop(track)
        listed = {track.id for track in tracks.tracks}  # the others' boxes are of another frame
        things = [thing for thing in self._things() if thing.track in listed] if frame.spatial else []
        self.locator.see(frame, now, things, {track.id for track in self._tracks})

    def locate(self, found: Found) -> Found:
        """Note where a search's matches lie. Returns it with those sure that are where they were left."""
        if found.revision >= self._revision:
            found = self.locator.weighed(found)
            self.locator.searched(found)
        return found

    async def recognise(self, found: Found) -> None:
        """Support the beliefs that a search agrees with, and doubt the others."""
        if not self.frame or found.revision < self._revision:
            return
        async with self._tracks.lock():
            supported: set[int] = set()
            for detection in found.detections:
                supported.update(await self._support(detection, found))
            for track in self._tracks.visible():
                if track.id not in supported and not self._covered(track.box):
                    self._beliefs[track.id].doubt()
        if found.complete:
            self._searched, self._revision = max(self._searched, found.captured), found.revision

    async def notice(self, regions: Regions) -> None:
        """Follow salient things that stay put, so that they can have categories before they have names."""
        before, self._regions = self._regions, [region.box for region in regions.regions]
        if not self.frame:
            return
        async with self._tracks.lock():
            for box in self._regions:
                near = [track.id for track in self._tracks if shared(box, track.box) > _ALREADY_FOLLOWED]
                room = sum(self._is_candidate(track.id) for track in self._tracks) < self._tracks.candidates
                if not near and room and any(iou(box, other) > _STAYED for other in before):
                    begun = await self._tracks.follow(box, regions.frame)
                    near = [] if begun is None else [begun]
                for id_ in near:
                    self._beliefs[id_].salient = self.now
            for track in self._tracks:
                if self._is_candidate(track.id) and self._beliefs[track.id].salient < self.now - _SALIENT_FOR:
                    self._tracks.drop(track.id)

    def name(self, naming: Naming) -> None:
        self.locator.named(naming)
        if naming.track is None:
            return
        belief = self._beliefs[naming.track]
        if naming.right:
            belief.tell(naming.object)
            return
        (belief.denied.discard if naming.right is None else belief.denied.add)(naming.object)
        if belief.object == naming.object:
            belief.clear()

    def forget_names(self) -> None:
        """Begin again with another memory, in which the same ids mean other objects."""
        for belief in (self._beliefs | self._ended).values():
            belief.clear()
            belief.denied.clear()
        self._searched, self._revision = 0.0, -1
        self.locator.forget()

    def categorise(self, judgement: Categorised) -> None:
        if belief := self._beliefs.get(judgement.track):
            belief.categories = (belief.categories - set(judgement.judged)) | set(judgement.categories)

    async def begin_selecting(self, wish: Select | Pointing, now: float) -> Attempt:
        assert self.frame
        if isinstance(wish, Select):
            wish = await self.selector.carried(wish, self.frame)
        named = [track.box for track in self._tracks.visible() if not self._is_candidate(track.id)]
        return self.selector.begin(wish, self.frame, named + self._regions, now)

    async def finish_selecting(self, attempt: Attempt, outlined: Outlined | None) -> Selection | None:
        async with self._tracks.lock():
            selection = await self.selector.finish(attempt, outlined)
            if selection and selection.track is not None and selection.box:
                self._beliefs[selection.track].anchor = attempt.anchor
                self._drop_candidates_in(selection.box)
            if selection and selection.box and outlined:
                self.locator.outlined(selection.track, attempt.frame, selection.box, outlined.mask)
        return selection

    def turned(self) -> Selection | None:
        box = next((track.box for track in self._tracks.visible() if track.id == self.selector.track), None)
        return (
            self.selector.turned(self.frame, box, self.now)
            if self.frame and box and not self._covered(box)
            else None
        )

    def objects(self) -> Objects:
        assert self.frame
        things = [self.locator.located(thing) for thing in self._things()]
        if self.stopped:
            things = [thing for thing in things if thing.track == self.selector.track]
        selected, pointed = self.selector.track, self._pointed(things)
        return Objects(
            *self.frame.stamp,
            things,
            self.frame.size,
            selected,
            pointed,
            self._searched,
            self._revision,
            self.locator.viewpoint,
        )

    def sightings(self) -> list[Sighting]:
        """Of named objects that have come, gone, or stayed for a while."""
        assert self.frame
        holders, due = set() if self.stopped else self._holders() - self.locator.doubtful(), []
        for shown in self._tracks.visible():
            belief, box = self._beliefs[shown.id], shown.box
            if shown.id in holders:
                if not belief.looks or self.frame.captured > belief.looks[-1][0].captured + _LOOK_EVERY:
                    belief.looks = [*belief.looks[-1:], (self.frame, box, self._next_to(shown.id))]
                belief.seen = self.now
                if belief.reported is None or self.now > belief.reported + _SIGHTING_EVERY:
                    belief.reported = self.now
                    due.append(self._sighting(shown.id, belief, self.frame, box, self._next_to(shown.id)))
        for track, belief in (self._beliefs | self._ended).items():
            if track not in holders and belief.reported is not None and belief.object in self._names:
                due.append(self._sighting(track, belief, *belief.looks[0]))
            if track not in holders:
                belief.reported, belief.looks = None, []
        return due

    def glimpses(self) -> list[Glimpse]:
        """At most one new look, of the track that has waited longest, and the ends of tracks."""
        assert self.frame
        camera, image = self.frame.camera, self.frame.image
        glimpses = [
            Glimpse(camera, track, self.now, None) for track, ended in self._ended.items() if ended.glimpsed
        ]
        self._ended.clear()
        clear = [track for track in self._tracks.visible() if not self._covered(track.box)]
        if clear and self.now >= self._glimpsed + _GLIMPSE_EVERY:
            due = min(clear, key=lambda track: self._beliefs[track.id].glimpse_due)
            track, box = due.id, due.box
            belief = self._beliefs[track]
            belief.glimpsed = self._glimpsed = self.now
            if belief.is_new_look(image, box):
                glimpses.append(
                    Glimpse(camera, track, self.now, View.of(image, box), belief.object, belief.score)
                )
        return glimpses

    async def _support(self, detection: Detected, found: Found) -> list[int]:
        """The tracks that a detection speaks for. A sure one may begin a track, and name it."""
        if detection.track is not None:
            return [detection.track]
        if not detection.sure:
            claimed = (t for t in self._tracks.visible() if self._beliefs[t.id].object == detection.object)
            return [track.id for track in claimed if shared(track.box, detection.box) > _SAME_THING]
        if detection.object not in self._names:
            return []
        self._drop_candidates_in(detection.box)
        track = self._whole_of(detection)
        if track is None:
            track = await self._tracks.follow(detection.box, found.frame, detection.mask)
        if track is None:
            return []
        if not found.repeated or self._beliefs[track].object is None:
            self._beliefs[track].support(detection.object, detection.score)
        self._drop_parts_of(track)
        return [track]

    def _sighting(self, track: int, belief: TrackBelief, frame: Frame, box: Box, near: list[int]) -> Sighting:
        return self.locator.with_place(track, sighting_of(belief, frame, box, near))

    def _things(self) -> list[Tracked]:
        holders, things = self._holders(), []
        for track in self._tracks.visible():
            belief = self._beliefs[track.id]
            known = belief.object if track.id in holders else None
            name, score = (None, 0.0) if known is None else (self._names[known], belief.score)
            things.append(Tracked(track.id, name, score, track.box, sorted(belief.categories), known))
        return things

    def _next_to(self, track: int) -> list[int]:
        """The other objects beside a track, nearest first."""
        assert self.frame
        boxes, holders = {shown.id: shown.box for shown in self._tracks.visible()}, self._holders()
        others = {id_: box for id_, box in boxes.items() if id_ in holders and id_ != track}
        near = (self._beliefs[id_].object for id_ in placed(others, "next to", boxes[track], self.frame.size))
        return [known for known in dict.fromkeys(near) if known and known != self._beliefs[track].object]

    def _pointed(self, things: list[Tracked]) -> int | None:
        if self.pointing:
            self._cone.half_angle = self.pointing.cone
        pointer = self.pointing.pointer if self.pointing else None
        return self._cone.pick(pointer, {thing.track: thing.box for thing in things})

    def _holders(self) -> set[int]:
        """The tracks that show a name: of those that lie on one thing, the best believed."""
        holders: list[tuple[TrackBelief, TrackBox]] = []
        claims = [(self._beliefs[track.id], track) for track in self._tracks.visible()]
        for belief, track in sorted(
            claims, key=lambda c: (c[0].told, c[0].evidence, c[0].score), reverse=True
        ):
            rivals = (other.box for theirs, other in holders if theirs.object == belief.object)
            if belief.object in self._names and all(shared(track.box, box) < _SAME_THING for box in rivals):
                holders.append((belief, track))
        return {track.id for _, track in holders}

    def _whole_of(self, detection: Detected) -> int | None:
        """The track of that object, if a person outlined it and the detection is merely a part of it."""
        for track in self._tracks.visible():
            belief, inside = self._beliefs[track.id], area(intersection(track.box, detection.box))
            if belief.told and belief.object == detection.object and inside > _PART * area(detection.box):
                return track.id
        return None

    def _is_candidate(self, track: int) -> bool:
        belief = self._beliefs[track]
        return (
            belief.object not in self._names
            and not belief.told
            and not belief.denied
            and track != self.selector.track
        )

    def _drop_parts_of(self, track: int) -> None:
        """Drop older tracks of the same thing, which began while only a part of it was in view."""
        boxes, known = {each.id: each.box for each in self._tracks}, self._beliefs[track].object
        for other, box in boxes.items():
            belief = self._beliefs[other]
            same = known is not None and belief.object == known and shared(box, boxes[track]) > _SAME_THING
            if same and other not in (track, self.selector.track) and not belief.told:
                self._tracks.drop(other)

    def _drop_candidates_in(self, box: Box) -> None:
        for track in self._tracks:
            if self._is_candidate(track.id) and shared(track.box, box) > _SAME_THING:
                self._tracks.drop(track.id)

    def _covered(self, box: Box) -> bool:
        """Whether the hand covers at least two of sixteen places in the box."""
        hand = self.pointing.hand if self.pointing else None
        if not hand or not hand.outline:
            return False
        outline = np.array(hand.outline, np.float32)
        grid = product(np.linspace(box[0], box[2], 9)[1::2], np.linspace(box[1], box[3], 9)[1::2])
        return sum(cv2.pointPolygonTest(outline, point, False) > 0 for point in grid) >= 2
