"""Progress on standard error, and going on past a bad file."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from typing import Any, TypeVar

from tqdm import tqdm

from cogarch.errors import CogarchError
from cogarch.media.video import TimedImage, Video

T = TypeVar("T")


def progress(items: Iterable[T], what: str, **options: Any) -> Iterable[T]:
    """A bar that appears once the work has taken a second, and is seldom redrawn in a log file."""
    interval = 0.2 if sys.stderr.isatty() else 5
    return tqdm(items, what, delay=1, mininterval=interval, leave=False, **options)


def played(video: Video, what: str) -> Iterator[TimedImage]:
    """A video's frames, with progress in its own seconds."""
    seconds = iter(progress(range(sys.maxsize), what, total=int(video.duration or 0), unit="s"))
    second = -1
    for frame in video:
        while second < int(frame.time):
            second = next(seconds)
        yield frame


def result(line: str) -> None:
    """Print a line of output at once. On a terminal, the bars make room for it."""
    with tqdm.external_write_mode() if sys.stdout.isatty() else nullcontext():
        print(line, flush=True)


def remark(text: str) -> None:
    tqdm.write(text, sys.stderr)


class Faults:
    """Names each input that could not be used. The command does the rest, and ends with status 1."""

    def __init__(self) -> None:
        self.status = 0

    def report(self, fault: object) -> None:
        remark(f"cogarch: {fault}")
        self.status = 1

    @contextmanager
    def survived(self) -> Iterator[None]:
        try:
            yield
        except CogarchError as error:
            self.report(error)
