import base64
import re
import socketserver
import struct
import threading
import traceback
from contextlib import contextmanager, suppress

import av
import cv2
import pytest

from cogarch.errors import CogarchError
from cogarch.media.containers import shown
from cogarch.media.video import open_video
from tests.media.recordings import film, number_of, picture

PASSWORD = "s3cret"
FRAMES = 20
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
        with suppress(ConnectionError):
            self.rfile.read()


class Silent(Camera):
    def handle(self):
        self.rfile.read()


class Stalling(Mjpeg):
    def handle(self):
        super().handle()
        self.rfile.read()


@contextmanager
def serving(handler, scheme, clip=None):
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), handler) as server:
        server.clip = clip
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield f"{scheme}://me:{PASSWORD}@127.0.0.1:{server.server_address[1]}/desk?key={PASSWORD}"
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
    clip = film(tmp_path / "clip.h264", [number / 10 for number in range(FRAMES)])
    with serving(handler, scheme, clip) as url:
        for _ in range(2):
            assert watch(url, r"127\.0\.0\.1:\d+/desk was lost")[: FRAMES - 2] == list(range(FRAMES - 2))
    assert watch(url, "Connection refused") == []
    assert PASSWORD not in capfd.readouterr().err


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


@pytest.mark.parametrize("rest", ["me:p@ss/w#rd@cam/live", "cam/live?user=me&pwd=x", "cam/live?pwd=p@ss"])
def test_no_form_of_password_is_shown(rest):
    assert shown(f"rtsp://{rest}") in ("rtsp://cam/live", "rtsp://...")
