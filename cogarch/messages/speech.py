"""Sound, and the sentences that are heard or typed."""

from typing import Annotated

from msgspec import Meta, Struct

from cogarch.messages.cameras import CameraName


class Audio(Struct):
    """Mono sound, as little-endian 16-bit samples."""

    samples: bytes
    rate: Annotated[int, Meta(ge=8000, le=192_000)] = 16_000
    captured: float | None = None  # Unix time of the first sample
    microphone: str = ""
    last: bool = False  # the sound ends here, and with it any sentence
    camera: CameraName | None = None  # whose conversation its sentences belong to

    def __post_init__(self) -> None:
        if len(self.samples) % 2:
            raise ValueError("`samples` must be 16-bit, so it cannot have an odd number of bytes")


class Heard(Struct):
    """Whatever was said, also if it was no command. `text` is null while somebody is speaking."""

    text: str | None


class Utterance(Struct):
    """A sentence for the assistant, from speech, the keyboard, a button or a client."""

    text: Annotated[str, Meta(max_length=2000)]
    spoken: bool = False
    start: float | None = None  # Unix time; by default when it was written
    end: float | None = None
    name: str | None = None  # taught as the selection's name just as it is; `text` is then only shown
    camera: CameraName | None = None  # whose conversation it is, and so whose selection and pose count


class Attending(Struct):
    """Whether speech is acted on. Typed sentences always are."""

    on: bool
    wake_word: str | None = None  # if there is one, a spoken command must begin with it
