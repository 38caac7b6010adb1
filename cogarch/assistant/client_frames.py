"""The cameras of clients: their pictures, their frames' numbers, and whether each is still sending."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import count
from math import inf
from typing import Literal

from msgspec.structs import replace

from cogarch.errors import CogarchError
from cogarch.geometry import Image
from cogarch.media.raw_frames import decode_raw
from cogarch.messages import ClientFrame, Source

MOST_CAMERAS = 64  # that clients may name in one run


@dataclass
class _Sender:
    received: float
    source: Source
    numbers: Iterator[int] = field(default_factory=count)


class ClientCameras:
    """A name of None is the camera of the frames that name none.

    `report` gets a camera's `Source` on each change.
    """

    def __init__(self, kind: Literal["browser", "client"], report: Callable[[Source], None]) -> None:
        self._kind, self._report = kind, report
        self._senders: dict[str | None, _Sender] = {}

    def __contains__(self, name: str | None) -> bool:
        return name in self._senders

    def resume(self, source: Source, now: float) -> None:
        """Take up a camera that has been announced already."""
        self._senders.setdefault(source.camera, _Sender(now, source))

    def take(self, name: str | None, sent: ClientFrame, now: float) -> tuple[int, Image]:
        """A frame's number and picture."""
        if name not in self and len(self._senders) > MOST_CAMERAS:
            raise CogarchError(
                f"clients have named {MOST_CAMERAS} cameras in this run; use one of those names"
            )
        sender = self._senders.setdefault(name, _Sender(now, Source(self._kind, True, name)))
        try:
            image = pixels(sent)
        except CogarchError as error:  # a `put` has had its reply, so only the report can tell the client
            self._set(sender, fault=str(error))
            raise
        sender.received = now
        self._set(sender, lost=False, fault=None, unused=False)
        return next(sender.numbers) if sent.frame is None else sent.frame, image

    def oldest(self) -> float:
        """The time of the last frame of the camera that has been silent longest, and is not lost yet."""
        return min((each.received for each in self._senders.values() if not each.source.lost), default=inf)

    def lose(self, until: float) -> None:
        """Report those as lost that have sent nothing after a time."""
        for sender in self._senders.values():
            if sender.received <= until:
                self._set(sender, lost=True)

    def _set(self, sender: _Sender, **fields: object) -> None:
        if (source := replace(sender.source, **fields)) != sender.source:
            sender.source = source
            self._report(source)


def pixels(sent: ClientFrame) -> Image:
    if sent.jpeg is not None:
        from cogarch.media.images import decode_image  # loads Pillow

        return decode_image(sent.jpeg)
    assert sent.raw and sent.width and sent.height
    return decode_raw(sent.raw, sent.width, sent.height, sent.format or "bgr", sent.stride)
