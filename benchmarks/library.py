"""What a user of the library waits for, with 10, 100 and 1,000 objects, and with large files."""

import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import cv2
import numpy as np

import cogarch
from benchmarks import recognition_tasks as tasks
from benchmarks.live import film
from benchmarks.page import browsing
from benchmarks.table import Row, main
from cogarch import Recognizer
from cogarch.media.images import list_photos, read_image
from cogarch.memory import Memory, Sighting
from cogarch.recognition.describer import Describer
from cogarch.recognition.model import ObjectModel
from cogarch.vision.view import View
from tests.launching import cogarch as command
from tests.launching import first


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    def once() -> float:
        began = time.perf_counter()
        work()
        return time.perf_counter() - began

    return statistics.median(once() for _ in range(repeats))


def _processor_time(work: Callable[[], object]) -> float:
    """With that of the threads which it leaves spinning, and which would be charged to the next."""
    began = time.process_time()
    work()
    time.sleep(0.3)
    return time.process_time() - began


def finding(data: Path, folder: Path) -> Iterator[Row]:
    (trial,) = tasks.searches(data)["clutter"]
    ours = Recognizer(folder / "clutter")
    costs = [_processor_time(partial(ours.teach, *shot)) for shot in trial.lessons]
    yield Row("`teach` from a box, CPU", f"{np.median(costs):.2f} s")
    frame = read_image(list_photos(data / "clutter" / "test")[0])
    cv2.imwrite(str(folder / "large.jpg"), cv2.resize(frame, (4000, 3000)))
    taught = seconds(lambda: ours.teach("large", folder / "large.jpg", point=(2000, 1500)))
    found = seconds(lambda: ours.find(folder / "large.jpg"), 3)
    yield Row("a 12-megapixel photo: `teach` from a point; `find`", f"{taught:.2f} s; {found:.2f} s")
    video, memory = folder / "video.mp4", folder / "clutter"
    film(frame, video, (640, 480), 20)
    took = seconds(lambda: command("find", video, "--memory", memory, timeout=3600).check_returncode())
    yield Row("`cogarch find`, 20 s of video in which everything moves", f"{took:.0f} s")


def filled(folder: Path, data: Path, objects: int, views: int) -> None:
    """COIL-100's objects. To save an hour, 200 views are described, and their features reused."""
    describer, rng = Describer(), np.random.default_rng(0)
    shots = [View.of(read_image(shot.image)) for shot in tasks.coil(data, [0, 30])[: 2 * objects]]
    cache = folder.parent / "descriptions"
    with Memory(cache) as store, Memory(folder) as memory:
        if not store.catalogue().objects:
            every = [View.of(read_image(shot.image)) for shot in tasks.coil(data, [0, 30])]
            ids = store.teach("all", every).view_ids
            store.features.put(describer.version, dict(zip(ids, map(describer.view, every), strict=True)))
        described = list(
            store.features.get(describer.version, store.catalogue().objects[0].view_ids).values()
        )
        with memory.together():
            for number in range(objects):
                picks = [(2 * number + view % 2) % len(shots) for view in range(views)]
                ids = memory.teach(f"object {number}", [shots[pick] for pick in picks]).view_ids
                copies = [_jittered(described[pick], rng) for pick in picks]
                memory.features.put(describer.version, dict(zip(ids, copies, strict=True)))


def _jittered(description: dict[str, np.ndarray], rng: np.random.Generator) -> dict[str, np.ndarray]:
    def jitter(array: np.ndarray) -> np.ndarray:
        return (
            (array * rng.uniform(0.9, 1.1, array.shape[-1:])).astype(array.dtype) if array.ndim > 1 else array
        )

    return {name: jitter(array) for name, array in description.items()}


def growing(data: Path, folder: Path) -> Iterator[Row]:
    desk, describer = read_image(data / "tables" / "0000.jpg"), Describer()
    lesson = describer.view(View.of(desk, (335, 105, 503, 298)), quick=True)
    for objects, views in ((10, 20), (100, 20), (1000, 2)):
        filled(memory := folder / f"{objects}", data, objects, views)
        with Recognizer(memory) as recognizer:
            opening = seconds(lambda: recognizer.find(desk))
            find, identify = (
                seconds(partial(look, desk), 5) for look in (recognizer.find, recognizer.identify)
            )
            complete = seconds(recognizer.consolidate)
            state = recognizer._model.state()
        models = [ObjectModel.from_state(state) for _ in range(5)]
        fast = seconds(lambda: models.pop().add(0, 0, lesson), 5)  # noqa: B023
        what, usual = f"{objects:,} objects of {views} views", objects == 100
        yield Row(
            f"{what}: complete training, features cached",
            f"{complete:.2f} s",
            "the paper: a minute" * usual,
            "3 s" * usual,
        )
        yield Row(f"{what}: the fast training step", f"{1000 * fast:.0f} ms", target="50 ms" * usual)
        yield Row(
            f"{what}: first answer; `find`; `identify`",
            f"{opening:.1f} s; {1000 * find:.0f} ms; {1000 * identify:.0f} ms",
        )


def labelling(data: Path, folder: Path) -> Row:
    arguments = {"camera": data / "tables" / "0000.jpg", "microphone": "none", "memory": folder / "100"}
    delays = []
    with cogarch.start("office_assistant", arguments=arguments, set={"camera.rate": 30}) as run:
        first(run.board.watch("training", initial=True), lambda training: not training["running"], 300)
        for number, box in enumerate([(335, 105, 503, 298), (185, 132, 325, 323), (379, 215, 540, 404)] * 2):
            selections, objects = run.board.watch("selection"), run.board.watch("objects")
            run.board.put("select", {"box": box})
            first(selections, lambda selection: selection["state"] == "selected")
            began, name = (
                run.board.put("utterance", {"text": f"this is the thing {number}"}).time,
                f"thing {number}",
            )
            first(objects, lambda seen, name=name: any(thing["name"] == name for thing in seen["objects"]))
            delays.append(time.time() - began)
            # Or the next name for this thing would be asked about.
            run.board.ask("utterance", {"text": f"forget the {name}"}, timeout=60)
    figure = f"{statistics.median(delays):.2f} s, at worst {max(delays):.2f} s"
    return Row("from the sentence to the label, 100 objects known", figure, "the paper: under 1 s", "0.5 s")


def keeping(folder: Path) -> Iterator[Row]:
    with Memory(folder / "100") as memory, Memory(folder / "imported") as other:
        export = seconds(lambda: memory.export(folder / "all.zip"))
        merge = seconds(lambda: other.merge(folder / "all.zip"))
        yield Row("2,000 views: export; import", f"{export:.1f} s; {merge:.1f} s")
        with memory.together():
            for minute in range(30 * 24 * 60):
                memory.sightings.add(
                    Sighting(1 + minute % 100, 60.0 * minute, "camera", (0, 0, 1, 1), bytes(20_000))
                )
        yield Row(
            "after a month of sightings, the last one",
            f"{1000 * seconds(lambda: memory.sightings.last(7), 9):.2f} ms",
        )


def measure(data: Path) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        yield from finding(data, folder)
        yield from growing(data, folder)
        for objects in (10, 100, 1000):
            yield browsing(data / "tables" / "0000.jpg", folder / f"{objects}", objects)
        yield labelling(data, folder)
        yield from keeping(folder)


if __name__ == "__main__":
    main(measure)
