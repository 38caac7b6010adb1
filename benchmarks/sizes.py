"""The processor time of commands and calls at their usual size, and at ten times it.

Commands are called in this process, so their times leave out Python's start and its imports.
"""

import gc
import io
import json
import sqlite3
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing, redirect_stderr, redirect_stdout
from itertools import islice, product
from pathlib import Path

import cv2
import numpy as np

from benchmarks.table import Row, main
from cogarch import Categorizer, cli
from cogarch.categories.describers import PRETRAINED_LOOKS, PretrainedDescriber
from cogarch.experiments.generated import draw
from cogarch.experiments.repeatable import one_thread
from cogarch.geometry import Image
from cogarch.learning.vectors import unit
from cogarch.media.images import read_image
from cogarch.media.video import open_video
from cogarch.memory import Memory, Sighting
from cogarch.memory.database import APPLICATION_ID, FILE_NAME
from cogarch.memory.migrations import MIGRATIONS
from cogarch.memory.records import ObjectPlaces, Place
from cogarch.spatial import SightRay, World
from cogarch.vision.view import View
from tests.assistant.dialogue.staged_desk import Desk
from tests.assistant.room.staged_room import EYES, Headset, StagedRoom
from tests.media import bags

Times = Iterator[tuple[str, float]]  # what was done, and its seconds
NAMES = [
    " ".join(words)
    for words in product(
        ["old", "new", "small", "large", "spare", "heavy", "long", "short", "broken", "borrowed"],
        ["steel", "paper", "wooden", "glass", "plastic", "leather", "cotton", "rubber", "copper", "stone"],
        ["mug", "stapler", "folder", "lamp", "ruler", "bottle", "tray", "cable", "wallet", "hole punch"],
    )
]


def cpu(work: Callable[..., object], *arguments: object, repeats: int = 1) -> float:
    gc.collect()  # or the work would be charged for what preparing it left behind
    began = time.process_time()
    for _ in range(repeats):
        work(*arguments)
    return (time.process_time() - began) / repeats


def command(*words: object) -> float:
    def run() -> None:
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()) as errors:
            assert cli.main([*map(str, words)]) == 0, errors.getvalue()

    return cpu(run)


def filled(folder: Path, view: View, objects: int, views: int = 1) -> None:
    with Memory(folder) as memory, memory.together():
        for name in NAMES[:objects]:
            memory.teach(name, [view] * views)


def memory_commands(photo: Image, folder: Path, scale: int) -> Times:
    """memory, 100 objects of 4 views"""
    view, flag = View.of(photo[105:298, 335:503]), f"--memory={folder / 'memory'}"
    filled(folder / "memory", view, 100 * scale, 3)
    with Memory(folder / "memory") as memory, memory.together():
        for known in memory.catalogue().objects:
            memory.self_teach(known.id, [View(view.jpeg, (1, 1, 50, 50))])
            memory.sightings.add(Sighting(known.id, 0, "camera", view.box, view.jpeg))
    for action in ("list",), ("show", "#7"), ("rename", "#7", "seven"), ("undo",), ("forget", "#7"):
        yield f"`{action[0]}`", command("memory", *action, flag)
    yield "`export`", command("memory", "export", folder / "all.zip", flag)
    for what in "`import`", "`import` again":
        yield what, command("memory", "import", folder / "all.zip", "--memory", folder / "imported")
    with closing(sqlite3.connect(folder / FILE_NAME)) as old, old:
        MIGRATIONS[0](lambda sql: old.execute(sql).fetchall())
        old.executescript(f"PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = 1")
        old.execute("ATTACH ? AS new", [str(folder / "imported" / FILE_NAME)])
        for table in "objects", "lessons", "views", "pictures":
            columns = ", ".join(row[1] for row in old.execute(f"PRAGMA main.table_info({table})"))
            old.execute(f"INSERT INTO main.{table} SELECT {columns} FROM new.{table}")
    yield "upgrading from 0.1.0", command("memory", "list", "--memory", folder)


def history(photo: Image, folder: Path, scale: int) -> Times:
    """memory, after a month of two-hourly sightings and daily lessons"""
    view = View.of(photo[105:298, 335:503])
    with Memory(folder) as memory:
        with memory.together():
            for day in range(30 * scale):
                memory.teach("mug", [view], entry_id=day)
                times = range(86400 * day, 86400 * (day + 1), 7200)
                memory.sightings.add(*(Sighting(1, now, "camera", view.box, bytes(100)) for now in times))
        seen = Sighting(1, time.time(), "camera", view.box, view.jpeg)
        yield "one more sighting", cpu(memory.sightings.add, seen, repeats=20)
    yield "`show`", command("memory", "show", "mug", "--memory", folder)


def scenarios(_: Image, folder: Path, scale: int) -> Times:
    """the assistant's 19 actors"""
    copies = [{"use": "office_assistant", "under": f"desk{number}"} for number in range(scale)]
    (file := folder / "desks.yaml").write_text(json.dumps({"include": copies}))
    command("check", "office_assistant")  # imports the actors
    for name in "check", "graph":
        yield f"`{name}`", command(name, file)


def films(photo: Image, folder: Path, scale: int) -> Times:
    """10 s of a 320x240 camera at 10 frames a second, with depth and `tf`"""
    picture, depth = cv2.resize(photo, (320, 240)), np.full((60, 80), 1500, np.uint16)

    def read(bag: Path, frames: int | None) -> None:
        with open_video(bag) as video:
            assert all(frame.spatial for frame in islice(video, frames))

    for storage in "mcap", "sqlite3":
        with bags.bag(bag := folder / storage, storage) as write:
            for now in np.arange(100 * scale) / 10:
                write("/color/image_raw", now, bags.image(now, picture))
                write("/color/camera_info", now, bags.camera_info(now, (320, 240), (260, 260, 160, 120)))
                write("/aligned_depth_to_color/image_raw", now, bags.image(now, depth, "16UC1"))
                write("/tf", now, bags.tf(now, "map", bags.OPTICAL, np.eye(4)))
        yield f"{storage} bag, the first frame", cpu(read, bag, 1)
        yield f"{storage} bag, all frames", cpu(read, bag, None)
    actors = {"camera": {"use": "camera", "with": {"source": str(bag)}}}
    (file := folder / "camera.yaml").write_text(json.dumps({"external": ["client/*"], "actors": actors}))
    yield "`run --record`", command("run", file, "--stepped", "--record", folder / "run.mcap")
    yield "`replay`", command("replay", folder / "run.mcap", file, "--stepped")


def pixels(image: Image) -> Image:
    """Features that cost nothing."""
    return image.ravel()


def classes(_: Image, folder: Path, scale: int) -> Times:
    """`class_incremental`, 10 classes of 30 pictures in 5 tasks, one order"""
    random = np.random.default_rng(0)
    for number in range(10 * scale):
        middle = random.uniform(100, 150, (8, 16, 3))
        for split, count in ("train", 20), ("test", 10):
            (own := folder / "data" / split / f"class {number}").mkdir(parents=True)
            for picture in range(count):
                cv2.imwrite(str(own / f"{picture}.png"), random.normal(middle, 30).astype(np.uint8))
    flags = f"--data={folder / 'data'}", f"--out={folder / 'out'}", f"--features={__file__}:pixels"
    for what in "from the folders", "again, with all cached":
        yield what, command("run", "class_incremental", "--stepped", "--repeats=1", "--tasks=5", *flags)


def categories(_: Image, folder: Path, scale: int) -> Times:
    """`Categorizer`, 100 objects of 10 kinds"""
    describer, random = PretrainedDescriber(), np.random.default_rng(0)
    sides = [draw("red cup 1", angle) for angle in np.linspace(0, 2.5, 12)]
    view, vector = View.of(sides[0]), describer(draw("blue box 1", 0))
    kinds = {f"kind {number}": random.normal(size=len(vector)) for number in range(10 * scale)}
    with Memory(folder) as memory, memory.together():
        memory.declare([*kinds, "cup"], "shape", True)
        for kind, middle in [*kinds.items()] * 10:
            vectors = np.tile(vector, (3, 1))
            vectors[:, PRETRAINED_LOOKS] = unit(random.normal(middle, 1, vectors.shape)[:, PRETRAINED_LOOKS])
            ids = memory.teach(None, [view] * 3, {kind: True}).view_ids
            memory.features.put(describer.version, {id_: {"vector": vectors[n]} for n, id_ in enumerate(ids)})
    with Categorizer(folder) as learner:
        yield "opening", cpu(lambda: learner.categories)
        learner.teach(sides[:2], {"cup": True}, "cup")  # loads the networks
        yield "`teach`, one view", cpu(learner.teach, draw("green box 1", 0), {"kind 1": True})
        yield "`predict`", cpu(learner.predict, sides[3], repeats=3)
        yield "`bootstrap`, 12 views", cpu(learner.bootstrap, sides)
        learner.bootstrap([draw("blue cone 1", 0)])
        yield "`question`", cpu(learner.question)
        yield "`answer`", cpu(learner.answer, learner.question(), {"kind 2": True})
        yield "`forget`", cpu(learner.forget, 7)


def sentences(photo: Image, folder: Path, scale: int) -> Times:
    """dialogue, scene and memory, 100 objects"""
    filled(folder, View.of(photo[:32, :32]), 100 * scale)
    with Desk(folder) as desk:
        desk.say("which things might you know")  # loads the encoder
        desk.select("A")
        for text in (
            "this is the teapot",
            "where is the old steel mug?",
            "where is the umbrella?",
            "any idea where I left my old steel stapler this morning?",
            "undo",
        ):
            yield f'"{text}"', cpu(desk.say, text)


def room(photo: Image, folder: Path, scale: int) -> Times:
    """the room, 100 objects with places all around"""
    filled(folder, View.of(photo[:32, :32]), 100 * scale)
    with Memory(folder) as memory, memory.together():
        for number, direction in enumerate(unit(np.random.default_rng(0).normal(size=(100 * scale, 3))), 1):
            position, ray = tuple((EYES + 6 * direction).tolist()), SightRay(EYES, tuple(direction.tolist()))
            place = Place(str(number), position, 0.05, ray, 0.05, 0, 1, 0.9, True)
            memory.places.put(ObjectPlaces(World("office"), number, [place]), now=1)
    with StagedRoom(folder, A=(0, 1.5, -1)) as staged:
        headset = Headset(staged, space="office")
        yield "the first frame", cpu(lambda: headset.look(frames=1))
        yield "a frame with a search", cpu(lambda: headset.look(frames=1), repeats=10)


CASES = memory_commands, history, scenarios, films, classes, categories, sentences, room


def measure(data: Path) -> Iterator[Row]:
    photo = read_image(data / "tables" / "0000.jpg")
    for case in CASES:
        times = []
        for scale in 1, 1, 10:  # the first is for the imports
            with tempfile.TemporaryDirectory() as folder, one_thread():
                times.append(dict(case(photo, Path(folder), scale)))
        for what, usual in times[1].items():
            large = times[2][what]
            yield Row(
                f"{case.__doc__}: {what}",
                f"{1000 * usual:,.1f} ms; at ten times the size {1000 * large:,.1f} ms, ×{large / usual:.1f}",
            )


if __name__ == "__main__":
    main(measure)
