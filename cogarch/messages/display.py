"""What the display shows, and where it is."""

from msgspec import Struct

from cogarch.geometry import Box
from cogarch.messages.cameras import OfFrame


class Picture(OfFrame):
    """A frame as a JPEG, made while somebody watches. It may be smaller than the frame, which has `size`."""

    jpeg: bytes
    size: tuple[int, int]


class Page(Struct):
    """Where the display is. The links hold the run's token, so paired devices cannot read this key."""

    link: str
    remote_link: str | None = None  # for other devices, with `--listen`
    fingerprint: str | None = None  # SHA-256 of the certificate there


class Button(Struct):
    label: str
    box: Box  # as fractions of the picture's width and height
    progress: float = 0.0  # a fingertip presses it at 1


class Buttons(Struct):
    """To press one, write its label to `utterance`."""

    buttons: list[Button]
    camera: str | None = None  # on `buttons/*`
