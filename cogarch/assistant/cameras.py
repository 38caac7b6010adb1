"""The run's cameras, and which of them a click or a sentence means that names none."""

from urllib.parse import quote

from cogarch.messages import Source
from cogarch_blackboard import Entry


def key_of(camera: str) -> str:
    """A camera's name as the end of a key, which cannot hold every character."""
    return quote(camera, safe="")[:200]


class Cameras:
    """A camera is the run's own, or else a client has named it, and then it is that client's alone."""

    def __init__(self) -> None:
        self.seen: set[str] = set()  # those that have given a frame
        self.named: set[str] = set()
        self.unnamed: set[str] = set()  # known from `source/*`, so after a restart before any frame
        self.lost: set[str] = set()

    def note(self, source: Entry[Source]) -> str:
        """Take up an entry of `source/*`, and return its camera."""
        camera = source.value.camera or source.source
        if source.value.camera:
            self.named.add(camera)
        elif not source.value.unused:
            self.unnamed.add(camera)
        (self.lost.add if source.value.lost else self.lost.discard)(camera)
        return camera

    def own(self) -> list[str]:
        """The run's own that have given a frame, those that still do first."""
        return sorted(self.seen - self.named, key=lambda camera: (camera in self.lost, camera))

    def has_frame_for(self, named: str | None) -> bool:
        """Whether the camera that a click means has given a frame, or else no wait could tell which it is."""
        if named:
            return named in self.seen
        return bool(self.own() if self.unnamed else self.seen)

    def only_named(self) -> str | None:
        """The client's camera that stands in for the run's own, if there is none of those and no doubt."""
        live = self.named - self.lost or self.named
        return min(live) if len(live) == 1 and not (self.unnamed or self.own()) else None
