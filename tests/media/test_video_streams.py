import base64
import re
import socketserver
import ssl
import struct
import subprocess
import sys
import threading
import traceback
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address
from itertools import islice
from pathlib import Path

import av
import cv2
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from cogarch.errors import CogarchError
from cogarch.media.containers import shown
from cogarch.media.sound import read_sound
from cogarch.media.video import open_video
from tests.media.recordings import film, number_of, picture
from tests.network import ONLY_LOOPBACK, need_namespaces

PASSWORD = "s3cret"
FRAMES = 20
TIMES = [number / 10 for number in range(FRAMES)]
SDP = b"v=0\r\ns=desk\r\nc=IN IP4 127.0.0.1\r\nt=0 0\r\nm=video 0 RTP/AVP 96\r\na=rtpmap:96 H264/90000\r\n"


class Camera(socketserver.StreamRequestHandler):
    def read_request(self):
        return b"".join(iter(lambda: self.rfile.readline().strip(b"\r\n") + b"\n", b"\n"))


class Mjpeg(Camera):
    def handle(self):
        if base64.b64encode(f"me:{PASSWORD}".encode()) not in self.read_request():
            self.wfile.write(b'HTTP/1.0 401 Unauthorized\r\nWWW-Authenticate: Basic realm="desk"\r\n\r\n')
            return
        self.wfile.write(
            b"HTTP/1.0 200 OK\r\nContent-Type: multipart/x-mixed-replace; boundary=frame\r\n\r\n"
        )
        for number in range(FRAMES):
            jpeg = cv2.imencode(".jpg", picture(number))[1].tobytes()
            part = b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%b\r\n"
            self.wfile.write(part % (len(jpeg), jpeg))


class Rtsp(Camera):
    def handle(self):
        while request := self.read_request():
            body = SDP if request.startswith(b"DESCRIBE") else b""
            self.wfile.write(
                b"RTSP/1.0 200 OK\r\n%b\r\nSession: 1\r\nTransport: RTP/AVP/TCP;interleaved=0-1\r\n"
                b"Content-Length: %d\r\n\r\n%b" % (re.search(rb"CSeq: \d+", request)[0], len(body), body)
            )
            if request.startswith(b"PLAY"):
                return self.play()
        return None

    def play(self):
        with av.open(self.server.clip) as clip:
            frames = [bytes(packet).split(b"\0\0\1")[1:] for packet in clip.demux()]
        units = [(number, unit) for number, frame in enumerate(frames) for unit in frame]
        for sequence, (number, unit) in enumerate(units):
            packet = struct.pack(">BBHII", 0x80, 96, sequence, 9000 * number, 1) + unit.rstrip(b"\0")
            self.wfile.write(struct.pack(">cBH", b"$", 0, len(packet)) + packet)
        self.request.shutdown(1)
        with suppress(OSError):
            self.rfile.read()


class Silent(Camera):
    def handle(self):
        self.rfile.read()


class Stalling(Mjpeg):
    def handle(self):
        super().handle()
        self.rfile.read()


class Endless(Camera):
    """Sends the clip as cameras and relays do: in chunks, with no size."""

    def handle(self):
        self.read_request()
        body = self.server.clip.read_bytes()
        head = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"
        self.wfile.write(head + b"%x\r\n%b\r\n0\r\n\r\n" % (len(body), body))


class Files(Camera):
    """Sends the clip, or a file beside it that is asked for by name, with its size."""

    def handle(self):
        request = self.read_request()
        named = self.server.clip.with_name(re.match(rb"GET /([\w.]+)", request)[1].decode())
        body, status = (named if named.exists() else self.server.clip).read_bytes(), b"200 OK"
        if named.suffix == ".ts" and not named.exists():
            body, status = b"", b"404 Not Found"
        if part := re.search(rb"Range: bytes=(\d+)-(\d+)", request):
            status = b"206 Partial Content\r\nContent-Range: bytes %b-%b/%d" % (*part.groups(), len(body))
            body = body[int(part[1]) : int(part[2]) + 1]
        self.wfile.write(b"HTTP/1.0 %b\r\nContent-Length: %d\r\n\r\n%b" % (status, len(body), body))


def self_signed(path, address="127.0.0.1"):
    """A PEM file with a key and its certificate, such as a camera makes for itself."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "camera")])
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
        .add_extension(x509.SubjectAlternativeName([x509.IPAddress(ip_address(address))]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    path.write_bytes(certificate.public_bytes(pem) + secret)
    return path


@contextmanager
def serving(handler, scheme, clip=None, certificate=None):
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), handler) as server:
        server.clip = clip
        if certificate:
            tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            tls.load_cert_chain(certificate)
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            port = server.server_address[1]
            yield f"{scheme}://me:{PASSWORD}@127.0.0.1:{port}/pwd_{PASSWORD}?key={PASSWORD}"
        finally:
            server.shutdown()


def watch(url, message, **settings):
    """The numbers of the frames that came before the error."""
    numbers = []
    with pytest.raises(CogarchError, match=message) as caught, open_video(url, **settings) as video:
        assert video.live
        for frame in video:
            numbers.append(number_of(frame.image))
    assert PASSWORD not in "".join(traceback.format_exception(caught.value))
    return numbers


@pytest.mark.parametrize(("handler", "scheme"), [(Mjpeg, "http"), (Rtsp, "rtsp")])
def test_a_dropped_stream_is_an_error_and_can_be_opened_again(tmp_path, capfd, handler, scheme):
    clip = film(tmp_path / "clip.h264", TIMES)
    with serving(handler, scheme, clip) as url:
        for _ in range(2):
            assert watch(url, r"127\.0\.0\.1:\d+ was lost")[: FRAMES - 2] == list(range(FRAMES - 2))
    assert watch(url, "Connection refused") == []
    assert PASSWORD not in capfd.readouterr().err


@pytest.mark.parametrize("scheme", ["rtsp", "https"])
def test_an_unknown_host_is_given_as_a_cause(scheme):
    need_namespaces()
    code = f"from cogarch.media.containers import *; open_container('{scheme}://camera.example').__enter__()"
    result = subprocess.run([*ONLY_LOOPBACK, sys.executable, "-c", code], capture_output=True, check=False)
    assert b"camera.example: its host name is unknown" in result.stderr


def test_a_wrong_password_is_reported():
    with serving(Mjpeg, "http") as url:
        assert watch(url.replace("me:", "you:"), "401 Unauthorized") == []


@pytest.mark.parametrize("scheme", ["http", "rtsp"])
def test_a_silent_server_times_out(scheme):
    with serving(Silent, scheme) as url:
        assert watch(url, "did not answer in time", timeout=0.2) == []


def test_a_stream_that_stalls_times_out():
    with serving(Stalling, "http") as url:
        assert watch(url, "was lost", timeout=1)[:10] == list(range(10))


@pytest.mark.parametrize(("handler", "scheme"), [(Mjpeg, "https"), (Rtsp, "rtsps")])
def test_a_certificate_must_be_trusted_and_name_the_camera(tmp_path, monkeypatch, handler, scheme):
    clip = film(tmp_path / "clip.h264", TIMES)
    own, other = self_signed(tmp_path / "own.pem"), self_signed(tmp_path / "other.pem", "127.0.0.2")
    with serving(handler, scheme, clip, own) as url:
        assert watch(url, "certificate is not trusted.* SSL_CERT_FILE") == []
        monkeypatch.setenv("SSL_CERT_FILE", str(own))
        assert watch(url, "was lost")[:10] == list(range(10))
    monkeypatch.setenv("SSL_CERT_FILE", str(other))
    with serving(handler, scheme, clip, other) as url:
        assert watch(url, "names another host") == []


@pytest.mark.parametrize(("handler", "scheme"), [(Mjpeg, "https"), (Rtsp, "rtsps")])
def test_certifis_authorities_serve_where_python_has_none(tmp_path, monkeypatch, handler, scheme):
    own = self_signed(tmp_path / "own.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "absent.pem"))
    monkeypatch.setattr("certifi.where", lambda: str(own))
    with serving(handler, scheme, film(tmp_path / "clip.h264", TIMES), own) as url:
        assert watch(url, "was lost")[:10] == list(range(10))


def playlist_at(url):
    return url.split("pwd")[0] + "desk.m3u8"


@pytest.fixture
def trusted(tmp_path, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate := self_signed(tmp_path / "own.pem")))
    return certificate


@pytest.mark.parametrize(
    "options",
    [{}, {"hls_segment_type": "fmp4"}, {"hls_flags": "single_file"}, {"hls_key_info_file": "key_info"}],
    ids=["plain", "mp4", "byte ranges", "encrypted"],
)
def test_hls_plays_over_https(tmp_path, monkeypatch, trusted, options):
    monkeypatch.chdir(tmp_path)
    Path("desk.key").write_bytes(bytes(range(16)))
    Path("key_info").write_text("desk.key\ndesk.key\n")
    playlist = film(tmp_path / "desk.m3u8", TIMES, key_every=5, hls_time="0.5", **options)
    assert playlist.read_text().count("#EXTINF") == 4
    with serving(Files, "https", playlist, trusted) as url, open_video(playlist_at(url)) as video:
        assert [number_of(image) for _, image in video] == list(range(FRAMES)) and not video.live


def test_a_segment_that_has_expired_is_passed_over(tmp_path, trusted):
    playlist = film(tmp_path / "desk.m3u8", TIMES, key_every=5, hls_time="0.5")
    (tmp_path / "desk1.ts").unlink()
    with serving(Files, "https", playlist, trusted) as url, open_video(playlist_at(url)) as video:
        assert [number_of(image) for _, image in video] == [*range(5), *range(10, FRAMES)]


@pytest.mark.parametrize("first", [0, 2], ids=["every segment", "later segments"])
@pytest.mark.parametrize(("scheme", "message"), [("https", "is not trusted"), ("http", "is not https")])
def test_segments_need_a_trusted_certificate_too(tmp_path, trusted, capfd, scheme, message, first):
    playlist = film(tmp_path / "desk.m3u8", TIMES, key_every=5, hls_time="0.5", hls_flags="omit_endlist")
    stranger = self_signed(tmp_path / "other.pem") if scheme == "https" else None
    with (
        serving(Files, "https", playlist, trusted) as url,
        serving(Files, scheme, playlist, stranger) as elsewhere,
    ):
        moved = re.sub(rf"desk[{first}-3]\.ts", elsewhere.split("pwd")[0] + r"\g<0>", playlist.read_text())
        playlist.write_text(moved)
        assert all(number < 5 * first for number in watch(playlist_at(url), message))
    assert PASSWORD not in capfd.readouterr().err


def test_a_live_playlist_is_read_again_until_it_is_gone(tmp_path, trusted):
    options = {"hls_time": "0.5", "hls_flags": "omit_endlist", "hls_segment_type": "fmp4"}
    playlist = film(tmp_path / "desk.m3u8", TIMES, key_every=5, **options)
    whole = playlist.read_text()
    playlist.write_text(whole[: whole.rindex("#EXTINF")])
    with serving(Files, "https", playlist, trusted) as url, open_video(playlist_at(url)) as video:
        playlist.write_text(whole)
        assert video.live and [number_of(image) for _, image in islice(video, 17)] == list(range(17))
        playlist.write_text("closed")
        with pytest.raises(CogarchError, match="was lost"):
            list(video)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.flv", {"flvflags": "no_duration_filesize"}),
        ("stated.flv", {}),
        ("a.mp4", {"movflags": "empty_moov+default_base_moof", "frag_duration": "500000"}),
        ("indexed.mp4", {"frag_duration": "500000"}),
        ("a.ts", {}),
        ("a.mkv", {"live": "1"}),
    ],
)
def test_a_stream_without_a_size_is_live_and_with_one_it_is_a_file(tmp_path, name, options):
    clip = film(tmp_path / name, TIMES, sound_at=0, **options)
    with serving(Endless, "http", clip) as url:
        assert watch(url, "was lost")[:10] == list(range(10))
        with pytest.raises(CogarchError, match="was lost"):
            list(read_sound(url))
    if name in ("stated.flv", "a.mp4"):
        with serving(Files, "http", clip) as url, open_video(url) as video:
            assert len(list(video)) == FRAMES and not video.live


def test_a_whole_mp4_is_a_file_even_without_its_size(tmp_path):
    clip = film(tmp_path / "a.mp4", TIMES, movflags="faststart")
    with serving(Endless, "http", clip) as url, open_video(url) as video:
        assert [round(time, 1) for time, _ in video] == TIMES and not video.live


@pytest.mark.parametrize(
    ("rest", "server"),
    [
        ("me:p@ssw#rd@cam:554/live", "cam:554"),
        ("me:p@ss/w#rd@cam/live", "..."),
        ("cam/live?user=me&pwd=x", "cam"),
        ("cam?pwd=p@ss", "..."),
        ("cam/user=me_password=secret_channel=1.sdp", "cam"),
        ("cam/user=me_password=p@ss/1.sdp", "..."),
        ("[fe80::1]:7441/token", "[fe80::1]:7441"),
        ("me:secret", "..."),
    ],
)
def test_no_form_of_password_is_shown(rest, server):
    assert shown(f"rtsp://{rest}") == shown(Path(f"rtsp://{rest}")) == f"rtsp://{server}"
