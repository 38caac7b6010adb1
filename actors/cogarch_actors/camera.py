import logging
from contextlib import ExitStack
from itertools import count
from math import inf
from typing import TYPE_CHECKING, Annotated, Any

from msgspec import Meta
from msgspec.structs import replace

from cogarch import Actor, CogarchError, Entry, Input, Output, on
from cogarch.assistant.cameras import key_of
from cogarch.assistant.client_frames import ClientCameras
from cogarch.config import Seconds
from cogarch.framework.scenario.typed import path_unless
from cogarch.geometry import Image
from cogarch.messages import ClientFrame, Frame, Source, Spatial

if TYPE_CHECKING:
    from cogarch.media.video import Video

FIRST_WAIT, LONGEST_WAIT = 0.25, 5.0  # seconds between tries to reopen a source that was lost

log = logging.getLogger("cogarch")


class Camera(Actor, local=True, sensor=True, patience=15, divide_by="camera"):
    """Frames from a device, a video, an image, a folder, a bag, a URL, a client or the simulated desk."""

    frame = Output(Frame, stream=True)
    source = Output(Source, key="source/*")
    sources = Input(Source, key="source/*")

    def __init__(
        self,
        source: Annotated[str, path_unless(r"auto|browser|client|simulated|\d+|\w+://.*")] = "auto",
        rate: Annotated[float, Meta(gt=0, le=240)] = 15,
        stopped_after: Seconds = 5.0,
        topic: str | None = None,
    ) -> None:
        """rate: frames a second of a single image and of the simulated desk.
        stopped_after: seconds without a frame from a client or browser, after which nothing is in view.
        topic: the image topic of a ROS 2 bag that has several.
        """
        self.wanted, self.rate, self.stopped_after = source, rate, stopped_after
        self.topic = topic
        self.clients = ClientCameras("browser" if source == "browser" else "client", self.report)
        self.numbers = count()
        self.opened = ExitStack()
        self.video: Video | None = None

    def setup(self) -> None:
        if self.wanted == "auto":
            self.wanted = self.choose()
        elif self.wanted not in ("browser", "client", "simulated"):
            self.open()
        self.context.finite = bool(self.video and not self.video.live and not self.video.still)
        self.announce()

    def teardown(self) -> None:
        self.opened.close()
        if self.wanted == "simulated":  # or the memory would stay in RAM when a reload has removed it
            self.source.retract()

    async def start(self) -> None:
        from_clients = self.wanted in ("browser", "client")
        for entry in self.sources.all():  # this actor's, with those that clients named before a restart
            if entry.source == self.context.name and (from_clients or entry.value.camera):
                self.clients.resume(entry.value, self.context.now())
        if not from_clients:
            self.clients.lose(until=inf)
        if self.wanted == "simulated":
            from cogarch.vision.simulated_desk import render, spatial

            while True:
                time = self.context.now() - self.context.started
                self.put(render(time), spatial=spatial(time))
                await self.next_tick()
        elif self.video and self.video.still:
            _, image = next(iter(self.video))
            while True:
                self.put(image)
                await self.next_tick()
        elif self.video:
            await (self.follow(self.video) if self.video.live else self.play(self.video))
        else:
            await self.notice_stops()

    @on("client/frame", latest=True)
    def receive(self, entry: Entry[ClientFrame]) -> Any:
        """Pass a client's frame on. One that was sent with `ask` is answered with its number."""
        if self.wanted not in ("browser", "client"):
            return None
        sent, now = entry.value, self.context.now()
        name = None if sent.camera in ("", self.context.name) else sent.camera
        taken = name and name not in self.clients and self.sources.get(key_of(name))
        if taken and taken.source != self.context.name:
            raise CogarchError(f"the run has a camera called {name} already; give yours another name")
        number, image = self.clients.take(name, sent, now)
        stamp = name or self.context.name, number, sent.captured or now
        frame = Frame(*stamp, image, sent.pose, sent.intrinsics, sent.anchor, sent.spatial)
        # A client's clock may be wrong, so ours orders its frames.
        if name is None:
            self.frame.put(frame, captured=now)
        else:  # entries of a stream replace those whose origin has the same part before the colon
            origin = f"{self.context.name}/{name}:{entry.seq}"
            self.frame.put(frame, origin=replace(entry, origin=origin, origin_time=now))
        return number if entry.asked else None

    def report(self, source: Source) -> None:
        self.source.put(source, under=source.camera and key_of(source.camera))

    async def notice_stops(self) -> None:
        while await self.context.until(lambda: self.clients.oldest() < inf, inf):
            oldest = min(self.clients.oldest(), self.context.now())
            await self.context.sleep(oldest + self.stopped_after - self.context.now())
            self.clients.lose(until=oldest)

    def choose(self) -> str:
        from cogarch.media.cameras import first_camera

        def use(index: int) -> None:
            self.wanted = str(index)
            self.open()

        if first_camera(use) is None:
            log.info("There is no camera, so this is a simulated desk. Nothing that it learns is kept.")
            return "simulated"
        return self.wanted

    def open(self) -> "Video":
        from cogarch.media.video import open_video

        self.opened.close()
        source = int(self.wanted) if self.wanted.isdigit() else self.wanted
        self.video = self.opened.enter_context(open_video(source, topic=self.topic, allocate=self.frame.lend))
        return self.video

    async def play(self, video: "Video") -> None:
        try:
            for frame in video:
                due = self.context.started + frame.time
                if self.context.now() - due > 1:  # after a restart, catch up with the clock
                    next(self.numbers)
                    continue
                await self.context.sleep(due - self.context.now())
                self.put(frame.image, due, frame.spatial)
        except CogarchError as error:
            if not next(self.numbers):
                raise
            log.warning(error)

    async def follow(self, video: "Video | None") -> None:
        wait = FIRST_WAIT
        while True:
            try:
                if video is None:
                    video = self.open()
                    self.announce()
                for _, image in video:
                    self.put(image)
                    wait = FIRST_WAIT
                    await self.context.sleep(0)
            except CogarchError as error:
                if video:
                    log.warning(f"{error}; {self.context.name} will open it again")
                    self.announce(lost=True)
            video, wait = None, min(2 * wait, LONGEST_WAIT)
            await self.context.sleep(wait)

    async def next_tick(self) -> None:
        period = 1 / self.rate
        await self.context.sleep(period - (self.context.now() - self.context.started + 1e-4) % period + 1e-4)

    def put(self, image: Image, captured: float | None = None, spatial: Spatial | None = None) -> None:
        captured = captured or self.context.now()
        frame = Frame(self.context.name, next(self.numbers), captured, image, spatial=spatial)
        self.frame.put(frame, captured=captured)

    def announce(self, lost: bool = False) -> None:
        live = "device" if self.wanted.isdigit() else "stream"
        kind = self.wanted if self.video is None else live if self.video.live else "file"
        self.source.put(Source(kind, lost, unused=kind in ("browser", "client")))  # type: ignore[arg-type]
