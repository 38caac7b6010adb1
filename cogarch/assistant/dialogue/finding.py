"""The answer to where one object is: in view, at a place in the asker's world, or where it was last seen."""

import math

from msgspec.structs import replace

from cogarch.assistant.dialogue import directions, wording
from cogarch.assistant.dialogue.referents import Referents
from cogarch.assistant.dialogue.state import Thing
from cogarch.memory.records import KnownObject, ObjectPlaces, Place
from cogarch.memory.requests import PlacesWanted, SightingsWanted
from cogarch.messages import Answer, Objects, Sighting, Tracked

MOST_NEIGHBOURS = 2  # that are named in the place of a sighting
NEXT_TO = 0.5  # metres between two things' middles
SAME_PLACE = 0.1  # metres, beside the spreads
SAME_VIEWPOINT = 0.5  # metres from a ray's origin, within which its direction guides the asker
POSE_WITHIN = 0.3  # seconds for a frame that was sent just before the sentence to arrive
MIRRORED = "I can't guide you there, because only one of the two cameras has Unity's left-handed axes"

Shown = tuple[Tracked, Objects]
Located = Tracked | Place | Sighting


class Finding:
    def __init__(self, referents: Referents) -> None:
        self._referents, self._situation = referents, referents.situation
        self._services = referents.situation.services

    async def locate(self, known: KnownObject, timed: bool = False) -> Answer:
        """Where an object is, or else was last. Of two, it is the nearer. `timed` adds the time of day."""
        self._referents.remember("where", Thing(known.id))
        situation, name = self._situation, known.name or "thing"
        if situation.viewpoint:  # a sentence can overtake the frame that has the present pose
            before = dict(situation.views)
            await self._services.until(
                lambda: any(view is not before.get(key) for key, view in situation.views.items()), POSE_WITHIN
            )
        found = await situation.search(lambda t: t.object == known.id and not t.doubtful, self._referents.end)
        room = await self._services.places(PlacesWanted(situation.world)) if situation.world else []
        places = [p for each in room if each.object_id == known.id for p in each.places if p.current]
        standing = sorted((place for place in places if not place.missing), key=self._distance)
        doubtful = situation.in_view(lambda thing: thing.object == known.id and thing.doubtful)
        if found := sorted(found or ([] if standing else doubtful), key=lambda pair: self._distance(pair[0])):
            hidden = [p for p in standing if p.position and not any(_same_place(p, t) for t, _ in found)]
            hidden = hidden if len(places) > len(found) and all(thing.position for thing, _ in found) else []
            if hidden and self._distance(hidden[0]) < self._distance(found[0][0]):
                answer = await self._placed(known, hidden[0], room, timed)
                return replace(answer, text=f"{answer.text} I see another {self._shown_at(found[0])}.")
            several = f"I see {wording.counted(len(found), name)}: "
            one = f"{wording.subject(name)} {'in view now, ' * timed}"
            answer = self.visible(several if found[1:] else one, found)
            return replace(answer, text=answer.text + self._another(hidden))
        if not places:
            return await self._last_seen(known, timed)
        answer = await self._placed(known, (standing or places)[0], room, timed)
        alike = f" I also see something like it {self._shown_at(doubtful[0])}." if doubtful else ""
        return replace(answer, text=answer.text + self._another(standing[1:]) + alike)

    def visible(self, opening: str, found: list[Shown]) -> Answer:
        """The places of all that were found, with the box of the first."""
        thing, view = found[0]
        self._referents.remember("where", Thing(thing.object, view.camera, thing.track))
        places = [self._shown_at(shown) for shown in found]
        said = (
            places[0]
            if len(places) == 1
            else "; ".join(f"one {place}" for place in places[:-1]) + f"; and one {places[-1]}"
        )
        answer = Answer(
            "visible", wording.sentence(opening + said), thing.name, thing.box, view.camera, thing.track
        )
        answer.categories, answer.count = thing.categories, len(found)
        return answer

    def sighted(self, status: str, text: str, known: KnownObject, seen: Sighting) -> Answer:
        answer = Answer(status, text, known.name, camera=seen.camera, names=self._neighbours_in(seen))
        answer = replace(answer, seen=seen.time, picture=seen.jpeg, pose=seen.pose, anchor=seen.anchor)
        return with_position(answer, seen) if self._is_here(seen) else answer

    def lay(self, seen: Sighting) -> str:
        """Where a sighting was, as the end of a sentence."""
        view, near = self._situation.views.get(seen.camera), self._neighbours_in(seen)[:MOST_NEIGHBOURS]
        still = seen.pose is None and seen.world is None  # else the camera moves
        side = f", {wording.side(seen.box, view.size[0])}" if view and still else ""
        world = self._situation.world
        space = seen.world.space if seen.world and seen.world.space != (world and world.space) else None
        through = f", in the space {space}" if space else self._through(seen.camera)
        return (f", next to {wording.things(near)}" if near else side) + through

    async def _last_seen(self, known: KnownObject, timed: bool) -> Answer:
        """For an object that has no place in the asker's world, whatever another world has."""
        seen, name = await self._services.last_seen(known.id), known.name or "thing"
        if seen is None:
            return Answer("last_seen", f"I know the {name}, but have not seen it here.", known.name)
        if camera := self._watcher(known):
            seen = replace(seen, time=self._services.now()) if camera == seen.camera else seen
            text = f"{wording.subject(name)} not in your view, but in that of the camera {camera}"
        else:
            text = f"I last saw the {name} {self._when(seen.time, timed)}{self.lay(seen)}"
        if seen.world and seen.world.mirrors(self._situation.world):
            text += f". {MIRRORED}"
        return self.sighted("last_seen", wording.sentence(text), known, replace(seen, world=None))

    async def _placed(
        self, known: KnownObject, place: Place, room: list[ObjectPlaces], timed: bool
    ) -> Answer:
        last = await self._services.last_seen(known.id)
        seen, watcher = await self._sighting_at(known, place, last), self._watcher(known, place)
        time = self._services.now() if watcher else place.seen
        name, when, way = known.name or "thing", self._when(time, timed), self._way(place)
        near = self._next_to(known, place, room) or (self._neighbours_in(seen) if seen else [])
        where = ", ".join(filter(None, [way, f"next to the {near[0]}" if near else ""]))
        was, it = ("were", "them") if wording.verb(name) == "are" else ("was", "it")
        if place.missing:
            text = f"{wording.subject(name)} no longer where I last saw {it} {when}"
            text += f". That place is {where}" if where else ""
        elif last and last.time > place.seen and not self._is_here(last) and not watcher:
            text = f"here, the {name} {was} {where or 'last seen'} {when}"
            text += f". I have seen {it} since{self.lay(last)}"
        elif way:
            since = f"The camera {watcher} sees {it} now" if watcher else f"I last saw {it} {when}"
            text = f"{wording.subject(name)} {where}. {since}"
        else:
            text = f"I last saw the {name} {when}{f', {where}' if where else ''}"
        answer = Answer("last_seen", wording.sentence(text), known.name)
        answer = self.sighted(answer.status, answer.text, known, seen) if seen else answer
        answer = replace(with_position(answer, place), seen=time, names=near)
        if place.missing:
            return replace(answer, position=None, spread=None, missing=True, missing_from=place.position)
        return answer

    async def _sighting_at(self, known: KnownObject, place: Place, last: Sighting | None) -> Sighting | None:
        """The latest whose picture shows that place."""

        def shows(seen: Sighting) -> bool:
            if seen.position and place.position:
                return self._is_here(seen) and _same_place(seen, place)
            return self._is_here(seen) and seen.time >= place.began

        if last is None or shows(last):
            return last
        return next(filter(shows, await self._services.sightings(SightingsWanted(known.id))), None)

    def _is_here(self, seen: Sighting) -> bool:
        """Whether a sighting's position is in the asker's world. One without a name ends with its run."""
        world = self._situation.world
        return (
            world is not None
            and seen.world == world
            and bool(world.space or seen.time >= self._services.started())
        )

    def _watcher(self, known: KnownObject, place: Place | None = None) -> str | None:
        """Another's camera that has the object in view, at that place if one is given."""
        around, world = self._situation.surroundings, self._situation.world
        for camera, view in around.views.items():
            things = [t for t in view.objects if t.object == known.id and not t.doubtful]
            if place:
                here = view.viewpoint and view.viewpoint.world == world
                things = [thing for thing in things if here and _same_place(thing, place)]
            if things and camera not in around.cameras.lost and camera not in self._situation.views:
                return camera
        return None

    def _way(self, place: Place) -> str | None:
        asker = self._situation.viewpoint
        if asker and place.position:
            return directions.way_to(place.position, asker)
        if asker and math.dist(asker.position, place.ray.origin) <= SAME_VIEWPOINT:
            return directions.direction(place.ray.direction, asker)
        return None

    def _another(self, places: list[Place]) -> str:
        way = self._way(places[0]) if places and places[0].position else None
        return f" Another is {way}." if way else ""

    def _next_to(self, known: KnownObject, place: Place, room: list[ObjectPlaces]) -> list[str]:
        """The names of the things near a place, nearest first."""
        near = sorted(
            (distance, each.object_id)
            for each in room
            for other in each.places
            if each.object_id != known.id and other.current and not other.missing
            if place.position and other.position
            if (distance := math.dist(place.position, other.position)) <= NEXT_TO
        )
        neighbours = map(self._referents.known_by_id, dict.fromkeys(object_id for _, object_id in near))
        return [other.name for other in neighbours if other and other.name]

    def _distance(self, thing: Tracked | Place) -> float:
        asker = self._situation.viewpoint
        return math.dist(asker.position, thing.position) if asker and thing.position else math.inf

    def _when(self, time: float, timed: bool) -> str:
        now = self._services.now()
        return wording.age(now - time) + (f", {wording.moment(time, now)}" if timed else "")

    def _shown_at(self, shown: Shown) -> str:
        thing, view = shown
        way, eye = wording.side(thing.box, view.size[0]), view.viewpoint
        if eye and thing.ray and directions.is_turned(eye):
            way = directions.direction(thing.ray.direction, eye)
        if eye and thing.position:
            way += f", {directions.distance_to(thing.position, eye)}"
        return wording.place(thing, view, way) + self._through(view.camera)

    def _neighbours_in(self, seen: Sighting) -> list[str]:
        neighbours = map(self._referents.known_by_id, seen.neighbours)
        return [known.name for known in neighbours if known and known.name]

    def _through(self, camera: str) -> str:
        several = len(self._situation.surroundings.views) > 1
        return f", on the camera {camera}" if several and list(self._situation.views) != [camera] else ""


def with_position(answer: Answer, thing: Located) -> Answer:
    return replace(answer, position=thing.position, spread=thing.spread, ray=thing.ray)


def _same_place(a: Located, b: Located) -> bool:
    if not (a.position and b.position):
        return False
    return math.dist(a.position, b.position) <= SAME_PLACE + (a.spread or 0) + (b.spread or 0)
