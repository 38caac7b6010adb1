"""The kitchen walk as a ROS 2 bag: names and positions from it, and the cost of reading and recording it."""

import json
import math
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from benchmarks.table import Row, main
from cogarch import Recognizer
from cogarch.framework.runtime.recording import recorded
from cogarch.media.video import open_video
from tests.media import bags

RATE = 30
SAME_THING = 0.3  # metres from the labelled position, beyond which a report is of something else


def write_bag(walk: Path, path: Path, frames: int | None = None) -> Path:
    truth = json.loads((walk / "walk.json").read_text())
    with bags.bag(path) as write, open_video(walk / "camera.mp4") as video:
        for number, (_, image) in enumerate(islice(video, frames)):
            now, pose = number / RATE, np.reshape(truth["poses"][number], (4, 4))
            write("/color/image_raw/compressed", now, bags.compressed(now, image))
            write("/color/camera_info", now, bags.camera_info(now, (640, 480), truth["intrinsics"]))
            write("/tf", now + 0.05, bags.tf(now, "map", bags.OPTICAL, pose))
            if (depth := walk / f"depth/{number:04}.png").exists():
                pixels = cv2.imread(str(depth), cv2.IMREAD_UNCHANGED)
                write("/aligned_depth_to_color/image_raw", now + 0.04, bags.image(now, pixels, "16UC1"))
    return path


def command(*words: object) -> str:
    words = (sys.executable, "-m", "cogarch", *words)
    return subprocess.run(list(map(str, words)), check=True, capture_output=True, text=True).stdout


def record(source: Path, file: Path, *flags: str) -> Path:
    camera = {"use": "camera", "with": {"source": str(source)}}
    scenario = file.with_suffix(".yaml")
    scenario.write_text(json.dumps({"external": ["client/*"], "actors": {"camera": camera}}))
    command("run", scenario, "--stepped", "--record", file, *flags)
    return file


def positions(walk: Path, bag: Path, memory: Path) -> Row:
    things = json.loads((walk / "walk.json").read_text())["objects"]
    with Recognizer(memory) as recognizer, open_video(walk / "camera.mp4") as video:
        for number, (_, image) in enumerate(video):
            for name in (name for name, thing in things.items() if thing["frame"] == number):
                recognizer.teach(name, image, box=things[name]["box"])
    looks = map(json.loads, command("find", bag, "--every=2", "--memory", memory).splitlines())
    reports = [found for look in looks for found in look["objects"]]
    placed = [found for found in reports if found["position"]]
    errors = [math.dist(found["position"], things[found["name"]]["position"]) for found in placed]
    return Row(
        f"find, every 2 s: things named; reports; with a position; within {SAME_THING} m; median error",
        f"{len({found['name'] for found in reports})} of {len(things)}; {len(reports)}; {len(placed)}; "
        f"{sum(error <= SAME_THING for error in errors)}; {statistics.median(errors):.2f} m",
    )


def costs(bag: Path, frames: int, folder: Path) -> Iterator[Row]:
    start = time.perf_counter()
    with open_video(bag) as video:
        assert sum(frame.spatial is not None for frame in video) == frames
    yield Row(
        f"a bag of {frames} frames: reading one", f"{(time.perf_counter() - start) / frames * 1e3:.1f} ms"
    )
    start = time.perf_counter()
    file = record(bag, folder / f"{frames}.mcap")
    written = time.perf_counter()
    assert sum(entry.key == "frame" for entry in recorded(file)) == frames
    yield Row(
        "recording it, with its depth: a frame; the whole command; reading a frame back",
        f"{file.stat().st_size / frames / 1e3:.0f} kB; {written - start:.1f} s; "
        f"{(time.perf_counter() - written) / frames * 1e3:.1f} ms",
        target="100 kB",
    )


def measure(data: Path) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for frames in (100, 1000):
            bag = write_bag(data / "walk", folder / f"bag_{frames}", frames)
            yield from costs(bag, frames, folder)
        for form in ("jpeg", "lossless"):
            file = record(data / "walk" / "camera.mp4", folder / f"{form}.mcap", f"--record-pictures={form}")
            yield Row(
                f"recording the walk's video, {form}: a frame", f"{file.stat().st_size / frames / 1e3:.0f} kB"
            )
        yield positions(data / "walk", bag, folder / "memory")


if __name__ == "__main__":
    main(measure)
