"""The same questions with the networks on a GPU and on one thread of the processor."""

import statistics
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np

from benchmarks import recognition_tasks as tasks
from benchmarks import speech
from benchmarks.recognition import summary
from benchmarks.table import Row, main
from cogarch import Recognizer
from cogarch.geometry import centre, iou
from cogarch.media.images import read_image
from cogarch.models import inference
from cogarch.models.dinov2 import DINOV2
from cogarch.speech.commands import parse
from cogarch.speech.transcription import Transcriber
from cogarch.vision.outline import Outliner

Answers = dict[str, list[tuple[Any, float]]]  # with the seconds that each took


def ask(data: Path) -> Answers:
    answers: Answers = defaultdict(list)

    def timed(what: str, question: Callable[..., Any], *arguments: Any) -> None:
        began = time.perf_counter()
        answers[what].append((question(*arguments), time.perf_counter() - began))

    [clutter], (lessons, tests) = tasks.searches(data)["clutter"], tasks.another_camera(data)
    with Recognizer() as finder, Recognizer() as namer:
        for shot in clutter.lessons:
            timed("teach", finder.teach, *shot)
        for shot in lessons:
            namer.teach(*shot)
        for image in map(read_image, clutter.pictures):
            timed("find", finder.find, image)
        for shot in tests:
            timed("identify", namer.identify, read_image(shot.image))
    outliner = Outliner()
    for path, shown in tasks.boxes(data / "tables").items():
        for box in shown.values():
            timed("outline", outliner.at_point, read_image(path), centre(box))
    transcriber = Transcriber()
    for path in sorted((data / "speech" / "commands" / "clean").iterdir()):
        timed("speech", speech.texts, transcriber, speech.samples(path))
    return answers


AGREEMENT: dict[str, Callable[[Any, Any], list[bool]]] = {
    "teach": lambda a, b: [a.looks_like == b.looks_like],
    "find": lambda a, b: [
        name in {d.name for d in a} & {d.name for d in b} for name in {d.name for d in (*a, *b)}
    ],
    "identify": lambda a, b: [a.best == b.best],
    "outline": lambda a, b: [iou(a.box, b.box) > 0.9],
    "speech": lambda a, b: [[parse(text.lower()) for text in a] == [parse(text.lower()) for text in b]],
}


def measure(data: Path) -> Iterator[Row]:
    if not (
        inference.has_cuda() and inference.is_on_gpu(inference.open_network(DINOV2.folder() / "network.onnx"))
    ):
        yield Row("on a GPU", "not measured: it needs one, and onnxruntime-gpu")
        return
    on_gpu = ask(data)
    with patch.object(inference, "has_cuda", return_value=False):
        on_cpu = ask(data)
    for what, agree in AGREEMENT.items():
        same = np.concatenate(
            [agree(a, b) for (a, _), (b, _) in zip(on_gpu[what], on_cpu[what], strict=True)]
        )
        gpu, cpu = (1000 * statistics.median(took for _, took in each[what]) for each in (on_gpu, on_cpu))
        yield Row(
            f"{what} on a GPU", f"{gpu:.0f} ms; {same.sum():.0f} of {same.size} alike", f"CPU {cpu:.0f} ms"
        )
    yield Row("clutter on a GPU", _accuracy(data, on_gpu), f"CPU {_accuracy(data, on_cpu)}")


def _accuracy(data: Path, answers: Answers) -> str:
    [clutter], tally = tasks.searches(data)["clutter"], tasks.Tally()
    for picture, (found, _) in zip(clutter.pictures, answers["find"], strict=True):
        tally.count(clutter, picture, found)
    return summary(tally, 0)


if __name__ == "__main__":
    main(measure)
