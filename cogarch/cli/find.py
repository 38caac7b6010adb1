"""cogarch find"""

import argparse
import json
import math
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

from cogarch.assistant.room.shot import Shot
from cogarch.cli.chosen_memory import add_memory, chosen_memory
from cogarch.cli.progress import Faults, played, progress, result
from cogarch.cli.sources import add_topic, is_photo
from cogarch.errors import CogarchError
from cogarch.geometry import Box, Image, bounds
from cogarch.media.annotation import annotated, write_photo
from cogarch.media.bag_file import is_bag
from cogarch.media.containers import shown
from cogarch.media.images import SUFFIXES, list_photos, read_image
from cogarch.media.video import TimedImage, open_video
from cogarch.media.video_writer import write_video
from cogarch.messages import Frame
from cogarch.recognition.incremental import IncrementalSearch
from cogarch.recognition.recognizer import Detection, Recognizer
from cogarch.vision.tracking import Tracker

Look = Callable[[Image, Box], list[Detection]]


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "sources", nargs="+", type=Path, metavar="SOURCE", help="a photo, a folder, a video or a ROS 2 bag"
    )
    parser.add_argument(
        "--out",
        type=Path,
        metavar="PATH",
        help="also write annotated copies: to this file, or into this folder",
    )
    parser.add_argument(
        "--every",
        type=float,
        default=0.5,
        metavar="SECONDS",
        help="between looks at a video (0.5; 0: every frame)",
    )
    parser.add_argument("--close-up", action="store_true", help="one object fills each picture: say which")
    add_topic(parser)
    add_memory(parser)


def run(arguments: argparse.Namespace) -> int:
    if not 0 <= arguments.every < math.inf:
        raise CogarchError(f"--every must be 0 or more seconds, not {arguments.every}")
    faults, files = Faults(), list[Path]()
    for source in arguments.sources:
        photos = list_photos(source) if source.is_dir() and not is_bag(source) else [source]
        files += photos
        if not photos:
            faults.report(f"the folder {source} holds no photos")
    copies = _copies(files, arguments.out) if arguments.out else {}
    with chosen_memory(arguments.memory) as folder, Recognizer(folder) as recognizer:
        if not recognizer.names:
            raise CogarchError(f"nothing is known in {folder}; teach something first, with `cogarch teach`")
        recognizer.consolidate()
        look = partial(_identified, recognizer) if arguments.close_up else recognizer.find
        for file in progress(files, "finding", unit="file", disable=len(files) == 1):
            with faults.survived():
                if is_photo(file):
                    _find_in_photo(look, file, copies.get(file))
                else:
                    _find_in_video(look, file, copies.get(file), arguments.every, arguments.topic)
    return faults.status


def _identified(recognizer: Recognizer, image: Image, _: Box) -> list[Detection]:
    match = recognizer.identify(image)
    return [] if match.name is None else [Detection(match.name, match.score, bounds(image))]


def _find_in_photo(look: Look, file: Path, copy: Path | None) -> None:
    image = read_image(file)
    found = look(image, bounds(image))
    _print(file, None, found)
    if copy:
        write_photo(copy, annotated(image, [(detection.name, detection.box) for detection in found]))


def _find_in_video(look: Look, file: Path, copy: Path | None, every: float, topic: str | None) -> None:
    def looks(frames: Iterable[TimedImage]) -> Iterator[tuple[float, Image, list[Detection] | None]]:
        """Each frame, with what was found in it if it was looked at."""
        search, last_slot = IncrementalSearch(look), None
        for frame in frames:
            time, image = frame
            slot = int(round(time / every, 3)) if every else time
            if slot != last_slot:
                search.look(image)
                shot = Shot(Frame("", 0, time, image, spatial=frame.spatial), time) if frame.spatial else None
                _print(file, round(time, 3), search.found, shot)
            yield time, image, search.found if slot != last_slot else None
            last_slot = slot

    with open_video(file, every=0 if copy else every, topic=topic) as video:
        frames = looks(played(video, file.name))
        if copy:
            write_video(copy, _followed(frames))
        else:
            for _ in frames:
                pass


def _followed(frames: Iterable[tuple[float, Image, list[Detection] | None]]) -> Iterator[tuple[float, Image]]:
    """Annotated frames, in which boxes move with their objects between looks."""
    tracker = Tracker(history=1)
    names: dict[int | None, str] = {}
    for number, (time, image, found) in enumerate(frames):
        tracks = tracker.update(image, number, time)
        boxes = [(names[track.id], track.box) for track in tracks if track.visible]
        if found is not None:
            for track in tracks:
                tracker.drop(track.id)
            names = {tracker.add(detection.box): detection.name for detection in reversed(found)}
            boxes = [(detection.name, detection.box) for detection in found]
        yield time, annotated(image, boxes)


def _print(file: Path, time: float | None, found: list[Detection], shot: Shot | None = None) -> None:
    objects = [
        {"name": d.name, "score": round(float(d.score), 3), "box": [round(float(edge), 1) for edge in d.box]}
        | ({"position": _position(shot, d.box)} if shot else {})
        for d in found
    ]
    result(json.dumps({"source": shown(file), "time": time, "objects": objects}))


def _position(shot: Shot, box: Box) -> list[float] | None:
    """Metres in the bag's world, if this frame has depth there."""
    seen = shot.observe(box)
    return None if seen.distance is None else (seen.origin + seen.distance * seen.direction).round(3).tolist()


def _copies(files: list[Path], out: Path) -> dict[Path, Path]:
    """Where each file's annotated copy goes. None replaces a source, or another copy."""
    if len(files) == 1 and out.suffix and not out.is_dir():
        copies = {files[0]: out}
    elif out.suffix.lower() in SUFFIXES | {".mp4"}:
        raise CogarchError(f"there are several sources, so --out must name a folder, not {out}")
    else:
        copies, taken = {}, set()
        for file in files:
            stem = file.stem
            while stem.casefold() in taken:
                stem += f"-{len(copies)}"
            taken.add(stem.casefold())
            copies[file] = out / f"{stem}{'.jpg' if is_photo(file) else '.mp4'}"
    if replaced := {file.resolve() for file in files} & {copy.resolve() for copy in copies.values()}:
        raise CogarchError(f"the annotated copy would replace {min(replaced)}; name another place with --out")
    try:
        for folder in {copy.parent for copy in copies.values()}:
            folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise CogarchError(f"cannot write to {out}: {error.strerror}") from error
    return copies
