"""The live assistant on real video: names during a walk through a kitchen, and what a hand selects."""

import csv
import json
import math
import shutil
import statistics
import tempfile
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

import cogarch
from benchmarks.table import Row, main
from cogarch.geometry import centre, iou
from cogarch.media.video import open_video
from cogarch.media.video_writer import write_video

RATE, HALF = 30, 500  # of the walk: frames a second, and in its first half
RUNS = 4  # of the second half in real time, since which frames get a look differs from run to run
REST = 30  # seconds for which the camera stands still after the first half, while the learner catches up
DRIFT = 50  # pixels by which the walk's poses may be off


class Shown:
    """What a client was shown while a video played."""

    def __init__(self, video: Path, memory: Path, host: str, first: int = 0, learn: bool = True) -> None:
        """`first` numbers the video's first frame. Without `learn`, nothing is self-taught meanwhile."""
        arguments = {"camera": video, "microphone": "none", "memory": memory}
        scenario = {"include": ["office_assistant"], "settings": {"supervisor": {"enabled": learn}}}
        entries = cogarch.run(scenario, arguments=arguments, keep=["objects"], host=host)["objects"]
        self.first = first
        self._objects = {first + entry.value["frame"]: entry.value for entry in entries}
        self._frames = sorted(self._objects)

    def at(self, frame: int) -> dict[str, Any]:
        """A frame that was skipped shows what the one before it did."""
        index = bisect_right(self._frames, frame)
        return self._objects[self._frames[index - 1]] if index else {"objects": [], "selected": None}


def teach_walk(folder: Path, memory: Path) -> None:
    lessons = json.loads((folder / "walk.json").read_text())["objects"]
    with cogarch.Recognizer(memory) as recognizer, open_video(folder / "camera.mp4") as video:
        for number, (_, image) in enumerate(video):
            for name, lesson in lessons.items():
                if lesson["frame"] == number:
                    recognizer.teach(name, image, box=lesson["box"])


def walk(folder: Path, shown: Shown) -> tuple[float, float, str]:
    """The shares named and wrong, and how long a thing that comes into view waits for its name."""
    with (folder / "places.csv").open(newline="") as file:
        places = {(int(row["frame"]), row["name"]): row for row in csv.DictReader(file)}
    places = {key: row for key, row in places.items() if key[0] >= shown.first}

    def is_right(frame: int, thing: dict[str, Any]) -> bool:
        place = places.get((frame, thing["name"]))
        distance = (
            math.dist(centre(thing["box"]), (float(place["x"]), float(place["y"]))) if place else math.inf
        )
        return bool(place) and distance <= float(place["radius"]) + DRIFT

    frames = range(shown.first, max(frame for frame, _ in places) + 1)
    names = [(f, t["name"], is_right(f, t)) for f in frames for t in shown.at(f)["objects"] if t["name"]]
    right, in_view = {(frame, name) for frame, name, hit in names if hit}, defaultdict(list)
    for (frame, name), place in places.items():
        in_view[name] += [frame] * (place["in_view"] == "1")
    named = [(frame, name) in right for name, seen in in_view.items() for frame in seen]
    waits = [
        next((at / RATE for at, frame in enumerate(stay) if (frame, name) in right), math.inf)
        for name, seen in in_view.items()
        for _, run in groupby(enumerate(seen), key=lambda pair: pair[1] - pair[0])
        if len(stay := [frame for _, frame in run]) >= 2 * RATE
    ]
    wrong = sum(not hit for _, _, hit in names) / max(len(names), 1)
    soon = f"{statistics.median(waits):.1f} s; {sum(wait <= 2 for wait in waits)} of {len(waits)} within 2 s"
    return statistics.mean(named), wrong, soon


def gestures(folder: Path, shown: Shown) -> str:
    overlaps = [
        [iou(thing["box"], wanted["box"]) for thing in seen["objects"] if thing["track"] == seen["selected"]]
        for wanted in json.loads((folder / "expected.json").read_text())
        if (seen := shown.at(wanted["last_frame"]))
    ]
    right = sum(each[0] >= 0.5 for each in overlaps if each)
    return f"{right} of {len(overlaps)}; {sum(map(bool, overlaps)) - right}"


def self_teaching(folder: Path, scratch: Path, host: str) -> Iterator[Row]:
    """The walk's second half, after a restart, with and without what was self-taught on the first."""
    with open_video(folder / "camera.mp4") as video:
        images = [image for _, image in video]
    first, second = scratch / "first.mp4", scratch / "second.mp4"
    for half, frames in (
        (first, images[:HALF] + images[HALF - 1 : HALF] * REST * RATE),
        (second, images[HALF:]),
    ):
        write_video(half, ((number / RATE, image) for number, image in enumerate(frames)))
    teach_walk(folder, without := scratch / "without")
    Shown(first, watched := shutil.copytree(without, scratch / "watched"), host)
    scores: dict[Path, list[tuple[float, float]]] = {without: [], watched: []}
    for _ in range(RUNS if host == "ray" else 1):
        for memory, runs in scores.items():
            runs.append(walk(folder, Shown(second, memory, host, HALF, learn=False))[:2])
    for memory, label in (without, "as taught"), (watched, "after watching the first"):
        named, wrong = zip(*scores[memory], strict=True)
        spread = f" ({min(named):.1%} to {max(named):.1%})" if named[1:] else ""
        mean = f"{statistics.mean(named):.1%}{spread}; {statistics.mean(wrong):.1%}"
        yield Row(f"second half of the walk, {host}, {label}: named; wrong", mean)


def measure(data: Path) -> Iterator[Row]:
    for host, label in ("ray", "in real time"), ("stepped", "stepped, where a look takes no time"):
        with tempfile.TemporaryDirectory() as scratch:
            teach_walk(data / "walk", memory := Path(scratch, "walk"))
            named, wrong, soon = walk(data / "walk", Shown(data / "walk" / "camera.mp4", memory, host))
            yield Row(f"walk, {label}: named; wrong", f"{named:.1%}; {wrong:.1%}", target="92%; 1.5%")
            yield Row(f"walk, {label}: from coming into view to the name", soon, target="2 s")
            selected = gestures(
                data / "gestures", Shown(data / "gestures" / "camera.mp4", Path(scratch, "none"), host)
            )
            yield Row(f"gestures, {label}: right; a wrong thing selected", selected, target="38; 1")
            yield from self_teaching(data / "walk", Path(scratch), host)


if __name__ == "__main__":
    main(measure)
