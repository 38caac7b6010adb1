import logging

from cogarch import Actor, Entry, Input, Output, Question, every, on
from cogarch.assistant.cameras import Cameras, key_of
from cogarch.assistant.room.room import Room
from cogarch.assistant.scene.camera_scene import CameraScene
from cogarch.assistant.scene.track_list import TrackerCalls, TrackList
from cogarch.geometry import Box, iou
from cogarch.memory.records import ObjectPlaces
from cogarch.memory.requests import PlacesWanted
from cogarch.messages import (
    Buttons,
    Catalogue,
    Categorised,
    Follow,
    Found,
    Frame,
    Glimpse,
    Naming,
    Objects,
    Outlined,
    OutlineWanted,
    Pointing,
    Regions,
    Select,
    Selection,
    Sighting,
    Source,
    TrackBox,
    Tracks,
    Unfollow,
)
from cogarch.spatial import World
from cogarch_blackboard import BlackboardError

FIRST_FRAME_WITHIN = 20.0  # seconds for which a `select` waits for the camera to start
NEXT_FRAME_WITHIN = 3.0  # and for a further camera or frame, while other clients' clicks wait behind it
REACH = 0.03  # of the picture: a fingertip this near a button selects nothing
STALLED_AFTER = 0.3  # seconds without a frame, after which changes are shown on the last one

log = logging.getLogger("cogarch")


class Scene(Actor, divide_by="camera", optional=("buttons/*", "carry", "pointing", "memory/places")):
    """Keeps names, categories, the selection and positions on a tracker's tracks."""

    objects = Output(Objects, stream=True)
    selection = Output(Selection)
    sightings = Output(list[Sighting])
    glimpse = Output(Glimpse)
    places = Output(list[ObjectPlaces])
    buttons = Input(Buttons)
    cameras_buttons = Input(Buttons, key="buttons/*")
    stored_places = Question(PlacesWanted, list[ObjectPlaces], key="memory/places")
    outline = Question(OutlineWanted, Outlined | None)
    follow = Question(Follow, TrackBox | None)
    unfollow = Output(Unfollow)
    carry = Question(Follow, Box | None)

    def setup(self) -> None:
        self.frames: dict[str, Entry[Frame]] = {}
        self.unshown: set[str] = set()  # cameras whose scene has changed since it was last published
        self.names: dict[int, str | None] = {}
        self.scenes: dict[str, CameraScene] = {}
        self.cameras = Cameras()
        self.rooms: dict[World, Room] = {}
        self.memory: str | None = None
        self.newest_clicks: dict[str | None, str] = {}  # the ids of those that wait, by camera

    def scene(self, camera: str) -> CameraScene:
        if camera not in self.scenes:
            context = self.context
            calls = TrackerCalls(
                self.follow.ask, self.unfollow.put, self.carry.ask, context.now, context.until
            )
            self.scenes[camera] = CameraScene(self.names, TrackList(camera, calls), self.rooms)
        return self.scenes[camera]

    @on("frame", "tracks", latest=True)
    async def see(self, entry: Entry[Frame], tracks: Tracks) -> None:
        frame = entry.value
        if frame.spatial and (world := World.of(frame.spatial, frame.camera)) not in self.rooms:
            await self.enter(world)
        self.cameras.seen.add(frame.camera)
        self.frames[frame.camera] = entry
        self.scene(frame.camera).see(frame, tracks, self.context.now())
        self.publish(frame.camera)

    async def enter(self, world: World) -> None:
        """Fetch a world's places, and let go of the worlds that no camera is in."""
        if any(map(world.mirrors, self.rooms)):
            log.warning(
                f"cameras with `unity` axes share no positions with the others in the space {world.space!r}: "
                'to share them, convert the poses as "Spaces" in docs/room.md shows'
            )
        room = Room(world)
        try:
            for stored in await self.stored_places.ask(PlacesWanted(world)):
                room.adopt(stored)
        except BlackboardError as error:
            log.warning(f"the places from before are not known: {error}")
        self.store_places()
        for left in self.rooms.keys() - {scene.locator.world for scene in self.scenes.values()}:
            del self.rooms[left]
        self.rooms[world] = room

    @on("places", initial=True)
    def note_other_replicas(self, changed: list[ObjectPlaces]) -> None:
        for each in changed:
            if each.world in self.rooms and not self.context.owns(each.camera):
                self.rooms[each.world].adopt(each)

    @every(STALLED_AFTER)
    def store_places(self) -> None:
        if due := [each for room in self.rooms.values() for each in room.due(self.context.now())]:
            self.places.put(due)

    @on("catalogue", initial=True, latest=True)
    def learn_names(self, catalogue: Catalogue) -> None:
        if self.memory not in (None, catalogue.memory):
            for scene in self.scenes.values():
                scene.forget_names()
            self.rooms.clear()
        self.memory = catalogue.memory
        self.names.clear()
        self.names.update((known.id, known.name) for known in catalogue.objects)
        self.refresh(*self.scenes)

    @on("source/*", initial=True)
    def note_source(self, source: Entry[Source]) -> None:
        scene = self.scene(camera := self.cameras.note(source))
        if scene.stopped != source.value.lost:
            scene.stopped = source.value.lost
            self.refresh(camera)

    @on("found")
    async def recognise(self, found: Found) -> None:
        if found.memory in (None, self.memory):
            scene = self.scene(found.camera)
            await scene.recognise(scene.locate(found))
            self.refresh(found.camera)

    @on("regions")
    async def notice(self, regions: Regions) -> None:
        await self.scene(regions.camera).notice(regions)

    @on("naming")
    def name(self, naming: Naming) -> None:
        self.scene(naming.camera).name(naming)
        self.refresh(naming.camera)

    @on("categorised")
    def categorise(self, judgement: Categorised) -> None:
        self.scene(judgement.camera).categorise(judgement)
        self.refresh(judgement.camera)

    @on("pointing")
    def note_pointing(self, pointing: Pointing) -> None:
        self.scene(pointing.camera).pointing = pointing

    @on("pointing")
    async def select_by_pointing(self, pointing: Pointing) -> None:
        scene = self.scene(pointing.camera)
        if (
            scene.frame
            and scene.selector.has_come_to_rest(pointing)
            and not self.on_a_button(pointing, scene.frame)
        ):
            await self.choose(scene, pointing)

    @on("select")
    def note_click(self, wish: Entry[Select]) -> None:
        """Note each camera's newest click. With `latest`, the server would let it replace another's."""
        if not wish.asked:
            self.newest_clicks[wish.value.camera] = wish.id

    @on("select")
    async def select(self, wish: Entry[Select]) -> Selection | None:
        """Select for a client. An `ask` gets the result, or null if another selection came first."""
        cameras, named = self.cameras, wish.value.camera
        if self.newest_clicks.get(named) == wish.id:
            del self.newest_clicks[named]
        elif not wish.asked:
            return None
        patience = NEXT_FRAME_WITHIN if cameras.seen else FIRST_FRAME_WITHIN
        await self.context.until(lambda: cameras.has_frame_for(named), patience)
        camera = named or next(iter(cameras.own()), None) or cameras.only_named()
        if camera and camera in cameras.seen:
            scene, meant = self.scene(camera), wish.value.frame
            if meant is not None:  # a click can overtake the frame that its client has only just sent
                await self.context.until(
                    lambda: scene.frame and scene.frame.frame >= meant, NEXT_FRAME_WITHIN
                )
            selection = await self.choose(scene, wish.value)
        else:
            remark = f"no frame has come from {camera or 'any camera'}"
            remarks = ["there are several cameras, so name one" if cameras.seen and not camera else remark]
            selection = Selection(named or "", wish.time - 1e-3, "client", "nothing", remarks=remarks)
            self.selection.put(selection)
        return selection if wish.asked else None

    def on_a_button(self, pointing: Pointing, frame: Frame) -> bool:
        named = frame.camera in self.cameras.named
        shown = self.cameras_buttons.get(key_of(frame.camera)) if named else self.buttons.get()
        (x, y), (width, height) = pointing.tip or (0, 0), frame.size
        x, y = x / width, y / height
        finger = x - REACH, y - REACH, x + REACH, y + REACH
        return any(iou(finger, button.box) for button in (shown.value.buttons if shown else ()))

    async def choose(self, scene: CameraScene, wish: Select | Pointing) -> Selection | None:
        attempt = await scene.begin_selecting(wish, self.context.now())
        self.selection.put(attempt.selection)
        try:
            outlined = await self.outline.ask(attempt.wanted, timeout=30) if attempt.wanted else None
        except BlackboardError as error:
            outlined, attempt.selection.remarks = None, [str(error)]
        if selection := await scene.finish_selecting(attempt, outlined):
            self.selection.put(selection)
        self.refresh(attempt.selection.camera)
        return selection

    def refresh(self, *cameras: str) -> None:
        self.unshown.update(self.frames.keys() & cameras)
        self.show_on_last_frame()

    @every(STALLED_AFTER)
    def show_on_last_frame(self) -> None:
        for camera in sorted(self.unshown):
            if self.context.now() > self.scene(camera).now + STALLED_AFTER:
                self.publish(camera)

    def publish(self, camera: str) -> None:
        self.unshown.discard(camera)
        scene = self.scene(camera)
        objects = scene.objects()
        if sightings := scene.sightings():
            self.sightings.put(sightings)
        self.store_places()
        self.objects.put(objects, origin=self.frames[camera])
        for glimpse in scene.glimpses():
            self.glimpse.put(glimpse)
        if selection := scene.turned():
            self.selection.put(selection)
