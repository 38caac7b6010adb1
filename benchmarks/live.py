"""The assistant as a whole: frames, delays, start-up, rest and memory."""

import shutil
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import psutil

import cogarch
from benchmarks import tour
from benchmarks.table import Row, main, ratio
from cogarch.framework.scenario.graph import by_process
from cogarch.framework.scenario.loader import Recipe
from cogarch.geometry import Box, Image
from cogarch.media.images import read_image
from cogarch.media.tables import read_table
from cogarch.media.video_writer import write_video
from tests.launching import cogarch as command
from tests.launching import first, launched

RAY_ALONE = """
import sys, time
from cogarch.framework.runtime.cluster import private_ray
with private_ray(processes := int(sys.argv[1])):
    import ray
    Empty = ray.remote(num_cpus=0)(type("Empty", (), {}))
    actors = [Empty.remote() for _ in range(processes)]
    ray.get([actor.__ray_ready__.remote() for actor in actors])
    print(time.time())
"""


def crowded_desk(data: Path, memory: Path) -> Image:
    """Teaches the eight objects of a crowded desk, and two more things on it."""
    name = "teach/000102.jpg"
    image = read_image(data / "clutter" / name)
    rows = [row for row in read_table(data / "clutter" / "boxes.csv", ["image"]) if row["image"] == name]
    boxes: dict[str, Any] = {
        row["name"]: [row.number(edge) for edge in ("x0", "y0", "x1", "y1")] for row in rows
    }
    with cogarch.Recognizer(memory) as recognizer:
        for label, box in boxes.items():
            recognizer.teach(label, image, box=box)
        for number, point in enumerate([(120, 120), (540, 360)]):
            recognizer.teach(f"thing {number}", image, point=point)
    return image


def film(image: Image, path: Path, size: tuple[int, int], seconds: int = 50) -> Path:
    """A camera that never stands still."""

    def frame(time: float) -> Image:
        motion = cv2.getRotationMatrix2D((320, 240), 2 * np.sin(time), 1.1 + 0.03 * np.sin(0.7 * time))
        motion[:, 2] += 12 * np.sin(1.3 * time), 8 * np.cos(0.9 * time)
        return cv2.warpAffine(image, motion * np.divide(size, (640, 480))[:, None], size)

    write_video(path, ((index / 30, frame(index / 30)) for index in range(30 * seconds)))
    return path


def watch_run(scenario: str, folder: Path, selects: Box | None, *flags: Any) -> dict[str, Any]:
    """What a client sees of a run of files."""
    with launched(scenario, *flags, folder=folder) as run:
        answers, lags, frames, counts, memory = run.board.watch("answer"), [], set(), [], []

        def weigh() -> None:
            time.sleep(40)
            memory.append(
                sum(p.memory_full_info().pss for p in (psutil.Process(run.process.pid), *run.family()))
            )

        threading.Thread(target=weigh, daemon=True).start()
        waits: list[float] = []
        threading.Thread(
            target=lambda: waits.extend(a.time - a.origin_time for a in answers), daemon=True
        ).start()
        if selects:
            run.board.put("select", {"box": selects})
        for entry in run.board.watch("objects"):
            if entry.value["frame"] not in frames:
                frames.add(entry.value["frame"])
                lags.append(time.time() - entry.value["captured"])
                counts.append(len(entry.value["objects"]))
        run.process.wait(60)
    share = len(frames) / (max(frames) - min(frames) + 1)
    return {
        "share": share,
        "p95": np.percentile(lags, 95),
        "waits": waits,
        "pss": memory[0],
        "tracks": np.mean(counts),
    }


def keeping_up(data: Path, folder: Path) -> Iterator[Row]:
    desk, sound = crowded_desk(data, folder / "taught"), data / "tour" / "microphone.wav"
    films = {
        "10 objects, 640x480": (film(desk, folder / "small.mp4", (640, 480)), (270, 60, 370, 160)),
        "10 objects, 1080p": (film(desk, folder / "large.mp4", (1920, 1080)), (810, 135, 1110, 360)),
        "the tour": (data / "tour" / "camera.mp4", None),
    }
    for index, (name, (camera, box)) in enumerate(films.items()):
        memory = shutil.copytree(folder / "taught", folder / f"memory{index}") if box else folder / "empty"
        flags = "--camera", camera, "--microphone", sound
        seen = watch_run("office_assistant", folder, box, *flags, "--memory", memory)
        ours = f"{seen['share']:.1%} of frames, {seen['tracks']:.0f} tracks; p95 {1000 * seen['p95']:.0f} ms"
        beside = _in_one_loop(data, folder) if not box else ""
        yield Row(
            f"assistant, {name}: tracked; capture to client", ours, beside, "95%" + "; 50 ms" * (index != 1)
        )
    other = watch_run("example_tracker", folder, None, *flags, "--memory", folder / "other")
    ours, example = (
        f"{statistics.median(run['waits']):.2f} s, at worst {max(run['waits']):.2f} s"
        for run in (seen, other)
    )
    yield Row("end of speech to answer, on the tour", ours, f"with the example tracker: {example}", "1 s")
    yield Row("memory of the whole assistant (PSS)", f"{seen['pss'] / 1e9:.2f} GB", target="2.2 GB")


def _in_one_loop(data: Path, folder: Path) -> str:
    """The same actors in turn, where a frame waits for all that came before it."""
    arguments, costs = tour.arguments(data / "tour", folder / "stepped"), []
    with cogarch.start("office_assistant", arguments=arguments, host="stepped") as run:
        for _ in range(1500):
            began = time.perf_counter()
            run.advance(1 / 30)
            costs.append(time.perf_counter() - began)
    free, lags = 0.0, []
    for index, cost in enumerate(costs):
        free = max(free, index / 30) + cost
        lags.append(free - index / 30)
    return f"one loop: {1000 * np.percentile(lags, 95):,.0f} ms at p95"


def starting_and_resting(data: Path, folder: Path) -> Iterator[Row]:
    shutil.copy(data / "clutter" / "teach" / "000102.jpg", folder / "desk.jpg")
    flags = (
        "--camera",
        folder / "desk.jpg",
        "--set=camera.rate=30",
        "--microphone=none",
        "--memory",
        folder / "taught",
    )
    ours, alone = [], []
    for turn in range(3):
        began = time.time()
        with launched("office_assistant", *flags, folder=folder) as run:
            first(run.board.watch("objects"), lambda seen: any(thing["name"] for thing in seen["objects"]))
            ours.append(time.time() - began)
            if turn == 0:
                time.sleep(15)
                family = [psutil.Process(run.process.pid), *run.family()]
                before = sum(sum(process.cpu_times()[:2]) for process in family)
                time.sleep(15)
                load = (sum(sum(process.cpu_times()[:2]) for process in family) - before) / 15
                yield Row("a still desk at 30 frames a second", f"{load:.0%} of a core", target="40%")
                yield from _commands(run.connection)
        processes = str(len(by_process(Recipe("office_assistant").graph().parts.values())))
        began = time.time()
        alone.append(
            float(subprocess.check_output([sys.executable, "-c", RAY_ALONE, processes]).split()[-1]) - began
        )
    figure = f"{statistics.median(ours):.1f} s, {ratio(ours, alone)}"
    yield Row("start to first labelled frame", figure, f"Ray alone {statistics.median(alone):.1f} s", "10 s")


def _commands(connection: Path) -> Iterator[Row]:
    say = "say", "what do you know", "--connection", connection
    for words, target in ((["--help"], "0.3 s"), (say, "0.3 s"), (["check", "office_assistant"], "1 s")):
        seconds = []
        for _ in range(5):
            began = time.perf_counter()
            command(*words).check_returncode()
            seconds.append(time.perf_counter() - began)
        yield Row(f"`cogarch {words[0]}`", f"{statistics.median(seconds):.2f} s", target=target)


def measure(data: Path) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        yield from keeping_up(data, Path(folder))
        yield from starting_and_resting(data, Path(folder))


if __name__ == "__main__":
    main(measure)
