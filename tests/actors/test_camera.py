import itertools

import cv2
import numpy as np
import pytest

import cogarch
from cogarch.assistant.client_frames import pixels
from cogarch.messages import ClientFrame, Source
from cogarch.testing import Harness
from cogarch_actors.camera import Camera
from cogarch_blackboard import AnswerError, BlackboardError
from tests.media.recordings import number_of
from tests.media.test_video_streams import FRAMES, Mjpeg, serving

PIXEL = {"raw": bytes(3), "width": 1, "height": 1}
COLOURS = np.random.default_rng(0).integers(0, 256, (6, 8, 3), np.uint8).repeat(8, 0).repeat(8, 1)
JPEG = cv2.imencode(".jpg", COLOURS)[1].tobytes()
DEPTH = cv2.imencode(".png", np.full((4, 4), 1000, np.uint16))[1].tobytes()
POSE = np.array([[0, 0, 1, 2], [0, 1, 0, 1.5], [-1, 0, 0, 0], [0, 0, 0, 1]])
SPATIAL = {"to_world": POSE.ravel().tolist(), "axes": "openxr", "intrinsics": [50, 50, 32, 24]}


def test_a_stream_that_drops_is_opened_again():
    connections = itertools.count()

    class Flaky(Mjpeg):
        def handle(self):
            if next(connections) not in (2, 3):  # each opening takes two, since the first has no password
                super().handle()

    with serving(Flaky, "http") as url, Harness(Camera, source=url) as camera:
        while len(camera.values("frame")) < 2 * FRAMES:
            camera.advance(0.25)
        frames = camera.values("frame")
        assert [number_of(frame.image) for frame in frames] == [*range(FRAMES)] * 2
        assert [frame.frame for frame in frames] == [*range(2 * FRAMES)]
        assert [source.lost for source in camera.values("source/*")] == [False, True, False, True]


def test_a_clients_raw_frame_keeps_its_number_and_a_wrong_size_is_refused():
    with Harness(Camera, source="client") as camera:
        red = np.tile(np.uint8([255, 0, 0, 255]), 6).tobytes()
        camera.put("client/frame", ClientFrame(raw=red, width=3, height=2, format="rgba", frame=41))
        (frame,) = camera.values("frame")
        assert (frame.frame, frame.size, frame.image[0, 0].tolist()) == (41, (3, 2), [0, 0, 255])
        with pytest.raises(BlackboardError, match="takes 18 bytes, not 24"):
            camera.put("client/frame", {"raw": red, "width": 3, "height": 2})


@pytest.fixture
def run():
    actors = {"camera": {"use": "camera", "with": {"source": "client"}}}
    actors["door"] = {"use": "camera", "with": {"source": "simulated", "rate": 0.01}}
    with cogarch.start({"external": ["client/frame"], "actors": actors}, host="stepped") as running:
        yield running


def test_a_frame_that_is_asked_gets_its_number_or_what_is_wrong_with_it(run):
    nil = dict.fromkeys(("jpeg", "format", "stride", "camera", "spatial", "captured"))
    assert run.board.ask("client/frame", {**PIXEL, **nil, "frame": 7}).value == 7
    with pytest.raises(AnswerError, match="a camera called door already"):
        run.board.ask("client/frame", {**PIXEL, "camera": "door"})


def placed(**fields):
    return {"jpeg": JPEG, "spatial": {**SPATIAL, **fields}}


def matrix(rows):
    return np.array(rows, float).ravel().tolist()


@pytest.mark.parametrize(
    ("frame", "cause"),
    [
        ({"jpeg": b"no picture"}, "not an image"),
        ({"jpeg": JPEG[:-40]}, "cut off"),
        (placed(to_world=matrix(POSE.T)), "column by column"),
        (placed(to_world=matrix(POSE @ np.diag([2, 2, 2, 1]))), "scales its axes"),
        (placed(to_world=matrix(POSE @ np.diag([1, 1, -1, 1]))), "mirrors"),
        (placed(to_world=matrix(POSE[:3])), "16 numbers"),
        (placed(to_world=matrix(POSE * np.nan)), "to_world"),
        (placed(intrinsics=[100, 100, 64, 48]), "do not fit the 64x48 frame.* about 128x96"),
        (placed(intrinsics=[0.8, 1.1, 0.5, 0.5]), "focal lengths"),
        (placed(axes="ros"), "axes"),
        (placed(up=[0, 0, 0]), "`up`"),
        (placed(spcae="lab"), "unknown field `spcae`"),
        (placed(depth=cv2.imencode(".png", np.ones((4, 4), np.uint8))[1].tobytes()), "8-bit"),
        (placed(depth=DEPTH[:-20]), "cut short"),
        ({"raw": bytes(9), "width": 3, "height": 2, "format": "nv12"}, "even width"),
        ({"raw": bytes(12), "width": 2, "height": 2, "stride": 4}, "`stride` is 4"),
    ],
)
def test_a_put_is_refused_with_the_cause(run, frame, cause):
    run.board.put("client/frame", placed(depth=DEPTH, up=None, space=None))
    with pytest.raises(BlackboardError, match=cause):
        run.board.put("client/frame", frame)


def test_what_only_decoding_shows_is_told_in_the_cameras_source_until_a_good_frame(run):
    run.raise_errors = False
    for picture, fault in (cv2.imencode(".png", COLOURS)[1].tobytes()[:60], True), (JPEG, False):
        run.board.put("client/frame", {"jpeg": picture, "camera": "my phone"})
        run.advance(0.1)
        source = run.board.get("source/my%20phone").value
        assert (source["camera"], "damaged" in (source["fault"] or "")) == ("my phone", fault)


@pytest.mark.parametrize(("stride", "unpadded_end"), [(None, False), (80, False), (80, True)])
@pytest.mark.parametrize("format", ["nv12", "nv21", "i420", "grey", "rgba"])
def test_planes_and_padded_rows_give_the_picture(format, stride, unpadded_end):
    y, u, v = np.split(cv2.cvtColor(COLOURS, cv2.COLOR_BGR2YUV_I420).ravel(), [64 * 48, 64 * 60])
    y, u, v, grey = y.reshape(48, 64), u.reshape(24, 32), v.reshape(24, 32), COLOURS[..., 0]
    planes = {
        "nv12": [y, np.dstack([u, v]).reshape(24, 64)],
        "nv21": [y, np.dstack([v, u]).reshape(24, 64)],
        "i420": [y, u, v],
        "grey": [grey],
        "rgba": [cv2.cvtColor(COLOURS, cv2.COLOR_BGR2RGBA).reshape(48, 256)],
    }[format]
    paddings = [plane.shape[1] // 4 if stride else 0 for plane in planes]
    raw = b"".join(np.pad(p, ((0, 0), (0, pad))).tobytes() for p, pad in zip(planes, paddings, strict=True))
    sent = ClientFrame(
        raw=raw[: len(raw) - paddings[-1] * unpadded_end],
        width=64,
        height=48,
        format=format,
        stride=stride and planes[0].shape[1] + paddings[0],
    )
    assert np.abs(pixels(sent).astype(int) - (grey[..., None] if format == "grey" else COLOURS)).max() <= 3


def test_each_named_camera_has_its_own_numbers_and_is_lost_on_its_own():
    with Harness(Camera, source="client") as camera:
        for name in "aba":
            camera.put("client/frame", {**PIXEL, "camera": name})
            camera.advance(2)
        camera.advance(1.5)
        assert [(frame.camera, frame.frame) for frame in camera.values("frame")] == [
            ("a", 0),
            ("b", 0),
            ("a", 1),
        ]
        assert [camera.values(f"source/{name}")[-1].lost for name in "ab"] == [False, True]
        camera.restart()
        camera.advance(6)
        assert camera.values("source/a")[-1].lost


def test_a_client_that_stops_sending_is_lost_until_its_next_frame():
    with Harness(Camera, source="browser") as camera:
        for pause in (4.9, 4.9, 4.9):
            camera.put("client/frame", PIXEL)
            camera.advance(pause)
        assert camera.values("source/*") == [Source("browser", unused=True), Source("browser")]
        camera.advance(0.2)
        camera.put("client/frame", PIXEL)
        camera.advance(60)
        assert [source.lost for source in camera.values("source/*")[2:]] == [True, False, True]
