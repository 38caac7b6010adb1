"""Opens files and streams with PyAV, and says in the user's terms what went wrong."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer

from cogarch.errors import CogarchError

TIMEOUT = 10.0  # seconds that a server may stay silent
# Before version 19, which needs Python 3.12, PyAV refuses a file whose tags are not UTF-8.
_ANY_TAGS: dict[str, Any] = {"metadata_errors": "ignore"} if int(av.__version__.split(".")[0]) < 19 else {}
_STREAM_OPTIONS = {
    "rtsp_transport": "tcp",  # UDP loses parts of frames, and opens ports
    "analyzeduration": "500000",  # microseconds; whatever is read to find the format arrives late
    "tls_verify": "1",
}


def is_url(source: object) -> bool:
    return isinstance(source, str) and re.match(r"[a-zA-Z][\w+.-]+://", source) is not None


def shown(source: str | Path | int) -> str:
    """A source's name without the user, password and query that a URL may hold."""
    if not is_url(source):
        return str(source)
    scheme, _, rest = str(source).partition("://")
    login, _, place = rest.rpartition("@")
    if "?" in login:  # the @ may be inside a password in the query
        return f"{scheme}://..."
    return f"{scheme}://{re.split('[?;#&]', place)[0]}"


@contextmanager
def open_container(source: str | Path, timeout: float = TIMEOUT) -> Iterator[InputContainer]:
    try:
        if is_url(source):
            container = av.open(str(source), options=_STREAM_OPTIONS, timeout=timeout, **_ANY_TAGS)
        else:  # absolute, so that FFmpeg does not take "a:b.mp4" for a protocol
            container = av.open(str(Path(source).expanduser().absolute()), **_ANY_TAGS)
    except av.FFmpegError as error:
        # PyAV's own message holds the whole URL, so it must stay out of tracebacks too.
        raise CogarchError(f"cannot open {shown(source)}: {_cause(source, error)}") from None
    with container:
        yield container


@contextmanager
def reading(source: str | Path) -> Iterator[None]:
    try:
        yield
    except av.FFmpegError as error:
        raise broken_off(source, _cause(source, error)) from None


def broken_off(source: str | Path, cause: str) -> CogarchError:
    if is_url(source):
        return CogarchError(f"the stream {shown(source)} was lost: {cause}")
    return CogarchError(f"{source} is cut off or damaged: {cause}")


def start_of(container: InputContainer) -> float:
    """The time that pictures and sound both count from, so that they stay together."""
    return (container.start_time or 0) / av.time_base


def _cause(source: str | Path, error: av.FFmpegError) -> str:
    if isinstance(error, av.ExitError):
        return "the server did not answer in time"
    if isinstance(error, av.InvalidDataError | av.EOFError):
        if is_url(source):  # RTSP reports a time-out like this too
            return "the server did not answer in time, or not with video or sound"
        return "it is not video or sound, or it was not written to its end"
    return str(error.strerror)
