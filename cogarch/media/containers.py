"""Opens files and streams with PyAV, and says in the user's terms what went wrong."""

import errno
import io
import re
import ssl
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import av
import certifi
from av.container import InputContainer

from cogarch.errors import CogarchError

TIMEOUT = 10.0  # seconds that a server may stay silent
# Before version 19, PyAV refuses a file whose tags are not UTF-8.
_ANY_TAGS: dict[str, Any] = {"metadata_errors": "ignore"} if int(av.__version__.split(".")[0]) < 19 else {}
_STREAM_OPTIONS = {
    "rtsp_transport": "tcp",  # UDP loses parts of frames, and opens ports
    "analyzeduration": "500000",  # microseconds; whatever is read to find the format arrives late
    "tls_verify": "1",
}
_PLAYLISTS = {"hls", "dash", "concat", "imf"}  # formats that name other URLs
_OVER_TLS = ("https:", "rtsps:", "rtmps:")
_UNTRUSTED = (
    "its certificate is not trusted, is out of date or names another host. "
    "To trust the camera's own certificate, or your lab's authority, set SSL_CERT_FILE to its PEM file"
)


def is_url(source: object) -> bool:
    return isinstance(source, str) and re.match(r"[a-zA-Z][\w+.-]+://", source) is not None


def shown(source: str | Path | int) -> str:
    """A source's name. Of a URL that is the server alone, since cameras take passwords in any other part."""
    url = re.fullmatch(r"([a-zA-Z][\w+.-]+)://?(.*)", str(source), re.DOTALL)  # a Path drops one slash
    if not url:
        return str(source)
    login, _, place = url[2].rpartition("@")
    server = re.match(r"([\w.-]+|\[[\w:.%]+\])(:\d+)?(?=[/?]|$)", place)
    if not server or re.search("[/?]", login):  # the @ may be inside a password that comes later
        return f"{url[1]}://..."
    return f"{url[1]}://{server[0]}"


def is_live(source: str | Path, container: InputContainer) -> bool:
    """Whether a source has no end. Live FLV and MP4 state a duration too: 0, or their first fragment's."""
    if not is_url(source):
        return False
    if not container.duration:
        return True
    has_size = (container.size or 0) > 0
    return not (has_size or container.format.name in ("rtsp", "hls") or _is_whole_mp4(container))


def _is_whole_mp4(container: InputContainer) -> bool:
    """Whether it begins with an index of all its frames, as a file does that is sent without its size."""
    brands = container.metadata.get("compatible_brands")
    fragmented = re.search("iso[5-9]|dash|cmf", brands or "")
    return brands is not None and not fragmented and any(track.frames for track in container.streams)


@contextmanager
def open_container(source: str | Path, timeout: float = TIMEOUT) -> Iterator[InputContainer]:
    with _opening(source):
        if not is_url(source):  # absolute, so that FFmpeg does not take "a:b.mp4" for a protocol
            container = av.open(str(Path(source).expanduser().absolute()), **_ANY_TAGS)
        elif str(source).lower().startswith("https:"):
            container = _open_https(str(source), timeout)
        else:
            container = _open_url(str(source), timeout, {})
    with container:
        yield container


def _open_url(url: str, timeout: float, options: dict[str, str], **more: Any) -> InputContainer:
    options = options | _STREAM_OPTIONS | {"ca_file": _authorities()}
    container: InputContainer = av.open(url, container_options=options, timeout=timeout, **_ANY_TAGS, **more)
    return container


def _open_https(url: str, timeout: float) -> InputContainer:
    """Open it so that every certificate is checked. FFmpeg passes no TLS option on to a playlist's parts."""
    with suppress(av.ArgumentError):  # how FFmpeg refuses a format that is not listed
        return _open_url(url, timeout, {"format_whitelist": ",".join(av.formats_available - _PLAYLISTS)})
    failed = False

    def open_part(part: str, _flags: int, options: dict[str, str]) -> _Download | io.BytesIO:
        nonlocal failed
        if failed:  # FFmpeg tries further parts before PyAV raises the error, which a second would replace
            return io.BytesIO()
        try:
            return _download(part, timeout, options)
        except CogarchError:
            failed = True
            raise

    one_by_one = {"http_persistent": "0", "http_multiple": "0"}  # these need connections of FFmpeg's own
    return _open_url(url, timeout, one_by_one, format="hls", io_open=open_part)


def _download(part: str, timeout: float, options: dict[str, str]) -> "_Download | io.BytesIO":
    """A playlist, or a segment or key that it names. One that the server lacks is left empty."""
    url = part.removeprefix("crypto+")  # which marks a segment that is encrypted
    if not url.lower().startswith(("https:", "data:")):
        raise CogarchError(f"an https playlist names {shown(url)}, which is not https")
    with _opening(url), suppress(av.HTTPNotFoundError, av.HTTPServerError):
        return _Download(url, _open_url(part, timeout, options, format="data"))
    return io.BytesIO()


class _Download:
    """The bytes at a URL, as a file that FFmpeg reads."""

    def __init__(self, url: str, container: InputContainer) -> None:
        self._url, self._container = url, container
        self._packets, self._rest = container.demux(), b""

    def read(self, size: int) -> bytes:
        with reading(self._url):
            data = self._rest or bytes(next(self._packets, b""))
        self._rest = data[size:]
        return data[:size]

    def close(self) -> None:
        self._container.close()


@contextmanager
def _opening(source: str | Path) -> Iterator[None]:
    try:
        yield
    except av.FFmpegError as error:
        # PyAV's own message holds the whole URL, so it must stay out of tracebacks too.
        cause = _cause(source, error)
        if error.errno == errno.EIO and is_url(source):  # FFmpeg gives the same code for each of these
            over_tls = str(source).lower().startswith(_OVER_TLS)
            cause = f"its host name is unknown, or {_UNTRUSTED if over_tls else 'the connection broke'}"
        raise CogarchError(f"cannot open {shown(source)}: {cause}") from None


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


def _authorities() -> str:
    """The certificates that Python trusts. PyAV's wheels look only where Red Hat keeps them."""
    return ssl.get_default_verify_paths().cafile or certifi.where()


def _cause(source: str | Path, error: av.FFmpegError) -> str:
    if isinstance(error, av.ExitError):
        return "the server did not answer in time"
    if isinstance(error, av.InvalidDataError | av.EOFError):
        if is_url(source):  # RTSP reports a time-out like this too
            return "the server did not answer in time, or not with video or sound"
        return "it is not video or sound, or it was not written to its end"
    return str(error.strerror)
