import argparse
import json
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import cv2
import jsonschema
import msgspec
import numpy as np
import pytest
from mcap.reader import make_reader
from mcap.writer import Writer
from mcap_protobuf.decoder import DecoderFactory

import cogarch
from cogarch import Actor, CogarchError, Output, messages, on
from cogarch.cli.record import recording
from cogarch.framework.runtime.foxglove import json_schema
from cogarch.framework.runtime.launch import prepare
from cogarch.framework.runtime.recording import recorded
from cogarch.framework.runtime.replay import Replay
from cogarch.messages import Answer, Frame, Objects, Tracked, Utterance
from cogarch.vision.simulated_desk import render
from cogarch_blackboard.codec import pack, unpack
from tests.media.recordings import number_of

RELEASED = Path(__file__).with_name("released") / "recording.mcap"  # five drawn frames and a question
DEPTH = cv2.imencode(".png", np.arange(1200, dtype=np.uint16).reshape(30, 40))[1].tobytes()
SPATIAL = {"to_world": np.eye(4).ravel().tolist(), "axes": "opencv", "intrinsics": [525, 525, 320, 240]}


class Looker(Actor):
    objects, answer = Output(Objects, stream=True), Output(Answer)
    seen = Output(Any)

    @on("frame")
    def look(self, frame: Frame) -> None:
        things = [Tracked(1, "<mug>", 0.9, (10, 20, 30, 50), []), Tracked(2, None, 0, (0, 0, 5, 5), [])]
        self.objects.put(Objects(*frame.stamp, things))
        self.seen.put({"image": frame.image, "depth": frame.spatial and frame.spatial.depth})

    @on("utterance")
    def reply(self, said: Utterance) -> None:
        self.answer.put(Answer("last_seen", said.text.upper(), picture=bytes(9000)))


def scenario(camera):
    return {
        "external": ["client/frame", "utterance", "own", "unread/client/frame"],
        "actors": {"camera": {"use": "camera", "with": {"source": camera}}, "looker": {"use": Looker}},
    }


def record(path, camera, sent=(), pictures="jpeg", keys=None):
    """Records a run to which a client sends those keys and values. Gives what the looker saw."""
    flags = argparse.Namespace(record=path, record_key=keys, record_pictures=pictures, stepped=True)
    with ExitStack() as cleanup, cogarch.start(scenario(camera), host="stepped") as run:
        run.tap(*recording(run.graph, flags, cleanup))
        seen = []
        run.tap(["seen"], lambda entry: seen.append(unpack(entry.value)))
        for key, value in sent:
            run.board.put(key, value)
            run.wait(0.1)
        run.wait(0.25)
    return seen


def replay(path, keys=()):
    """The values that a replay writes, by key."""
    run, values = prepare(Replay(scenario("client"), recording=path, keys=list(keys)), "stepped"), {}
    run.tap(["*"], lambda entry: values.setdefault(entry.key, []).append(unpack(entry.value)))
    run.begin()
    run.wait()
    run.stop()
    return values


def as_a_viewer_reads(path):
    """Each topic's messages, decoded by the MCAP project's libraries and by the file's schemas alone."""
    topics = {}
    with path.open("rb") as file:
        for schema, channel, message in make_reader(file, validate_crcs=True).iter_messages():
            if (schema.encoding, channel.message_encoding) == ("jsonschema", "json"):
                jsonschema.validate(decoded := json.loads(message.data), json.loads(schema.data))
                assert_foxglove_takes(json.loads(schema.data))
            else:
                decoded = DecoderFactory().decoder_for(channel.message_encoding, schema)(message.data)
            topics.setdefault(channel.topic, []).append(decoded)
    return topics


def assert_foxglove_takes(schema):
    assert schema["type"] in ("boolean", "string", "number", "object", "array")
    if schema["type"] == "array":
        assert schema["items"]["type"] != "array" and "contentEncoding" not in schema["items"]
        assert_foxglove_takes(schema["items"])
    for field in schema["properties"].values() if schema["type"] == "object" else ():
        assert_foxglove_takes(field)


def grainy(seconds):
    noise = np.random.default_rng(0).normal(0, 4, (480, 640, 3))
    return (render(seconds) + noise).clip(0, 255).astype(np.uint8)


def test_a_viewer_gets_pictures_boxes_and_answers_and_a_replay_only_the_inputs(tmp_path):
    seen = record(path := tmp_path / "r.mcap", "simulated", [("utterance", {"text": "where?"})])
    topics = as_a_viewer_reads(path)
    images, boxes = topics["frame/camera/image"], topics["objects/camera/boxes"]
    assert len(images) == len(topics["frame"]) == len(boxes) == len(seen) > 3
    assert (images[-1].DESCRIPTOR.full_name, images[-1].format) == ("foxglove.CompressedImage", "jpeg")
    picture = cv2.imdecode(np.frombuffer(images[-1].data, np.uint8), cv2.IMREAD_COLOR)
    assert cv2.PSNR(picture, seen[-1]["image"]) > 33
    assert boxes[-1].DESCRIPTOR.full_name == "foxglove.ImageAnnotations"
    assert [(p.x, p.y) for p in boxes[-1].points[0].points] == [(10, 20), (30, 20), (30, 50), (10, 50)]
    assert [(t.text, t.timestamp.nanos) for t in boxes[-1].texts] == [("<mug>", images[-1].timestamp.nanos)]
    assert topics["objects"][-1]["value"]["objects"][0]["name"] == "<mug>"
    (answer,) = topics["answer"]
    assert (answer["value"]["text"], len(answer["value"]["picture"])) == ("WHERE?", 12_000)

    assert {entry.key for entry in recorded(path)} == {"frame", "source/camera", "utterance"}
    again = replay(path)
    assert [answer["text"] for answer in again["answer"]] == ["WHERE?"]
    assert np.array_equal(again["seen"][-1]["image"], picture) and len(again["objects"]) == len(images)
    with pytest.raises(CogarchError, match="nothing to play; its keys are: frame, source/camera, utterance"):
        replay(path, ["answer"])


def test_a_client_that_watches_a_replay_is_known_to_its_player(tmp_path):
    record(path := tmp_path / "r.mcap", "simulated")
    graph = Replay(scenario("client"), recording=path).assemble()
    assert "frame" in graph.parts["player"].role(0).streams
    assert graph.parts["looker"].role(0).streams == ("objects",)


def test_keys_that_are_named_are_recorded_alone_and_played(tmp_path):
    record(path := tmp_path / "r.mcap", "simulated", [("utterance", {"text": "hi"})], keys=["answer"])
    assert list(as_a_viewer_reads(path)) == ["answer"]
    assert replay(path)["answer"][0]["picture"] == bytes(9000)


@pytest.mark.parametrize("form", ["jpeg", "png", "raw"])
@pytest.mark.parametrize("pictures", ["jpeg", "lossless"])
def test_a_clients_picture_is_stored_once_and_its_depth_is_exact(tmp_path, form, pictures):
    def frame(image):
        if form == "raw":
            return {"raw": image[..., ::-1].tobytes(), "width": 640, "height": 480, "format": "rgb"}
        return {
            "jpeg": cv2.imencode(f".{form}", image, [cv2.IMWRITE_JPEG_QUALITY, 85][: 2 * (form == "jpeg")])[
                1
            ].tobytes()
        }

    sent = [frame(grainy(second)) | {"spatial": SPATIAL | {"depth": DEPTH}} for second in (1, 9)]
    seen = record(path := tmp_path / "r.mcap", "client", [("client/frame", one) for one in sent], pictures)
    stored = {
        topic: len(found)
        for topic, found in as_a_viewer_reads(path).items()
        if "client/frame/" in topic or topic.startswith("frame/")
    }
    assert stored == {"client/frame/client/image": 2, "client/frame/client/depth": 2}
    assert pictures == "lossless" or path.stat().st_size < 2 * 100_000
    for played in (replay(path), replay(path, ["client/frame"])):
        assert [one["depth"] for one in played["seen"]] == [DEPTH, DEPTH]
        for before, after in zip(seen, played["seen"], strict=True):
            exact = pictures == "lossless" or form == "jpeg"
            assert cv2.PSNR(before["image"], after["image"]) > (100 if exact else 32)


def test_values_that_json_cannot_hold_are_played_exactly(tmp_path):
    values = [
        {1: b"\xff", "nan": float("nan"), "none": None, "text": "/w==", "large": 2**64 - 1},
        {"image": grainy(0)[:60], "depth": np.float32([[np.inf, 1]]), "complex": np.ones(2, complex)},
        msgspec.msgpack.Ext(9, b"mine"),
        json.loads("[" * 600 + "]" * 600),
        None,
    ]
    broken = {"jpeg": b"no picture"}
    record(
        path := tmp_path / "r.mcap",
        "client",
        [*(("own", one) for one in values), ("unread/client/frame", broken)],
    )
    assert [entry.value for entry in recorded(path)][:6] == [pack(one) for one in [*values, broken]]
    assert as_a_viewer_reads(path)["own"][0]["value"] == {"1": "/w==", "text": "/w==", "large": 2**64 - 1}


def test_foxglove_takes_the_schema_of_every_message():
    for kind in vars(messages).values():
        if isinstance(kind, type) and issubclass(kind, msgspec.Struct) and kind.__struct_fields__:
            assert_foxglove_takes(json_schema(msgspec.inspect.type_info(kind)))


def test_a_recording_of_the_release_is_played():
    assert b"cogarch/1" in RELEASED.read_bytes()[:40]
    played = replay(RELEASED)
    assert [number_of(one["image"]) for one in played["seen"]] == [0, 1, 2, 3, 4]
    assert [answer["text"] for answer in played["answer"]] == ["WHERE IS THE MUG?"]


def test_a_recording_that_was_cut_off_gives_whole_frames(tmp_path):
    seen = record(path := tmp_path / "r.mcap", "simulated", pictures="lossless")
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])
    images = [unpack(entry.value)["image"] for entry in recorded(path) if entry.key == "frame"]
    assert 0 < len(images) < len(seen) and np.array_equal(images[0], seen[0]["image"])


@pytest.mark.parametrize(("profile", "message"), [("ros2", "is a ROS bag"), ("cogarch/3", "reads up to")])
def test_another_kind_of_file_is_named(tmp_path, profile, message):
    writer = Writer(str(path := tmp_path / "other.mcap"))
    writer.start(profile)
    writer.finish()
    with pytest.raises(CogarchError, match=message):
        list(recorded(path))
