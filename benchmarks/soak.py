"""Half an hour of a moving desk, with a lesson, a question and a forgetting every half minute."""

import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import psutil

from benchmarks.table import Row, main
from tests.launching import launched

MINUTES, WINDOW = 30, 5


def measure(data: Path) -> Iterator[Row]:
    flags = "--camera=simulated", "--microphone=none"
    with (
        tempfile.TemporaryDirectory() as folder,
        launched("office_assistant", *flags, folder=Path(folder)) as run,
    ):
        board, began, sizes, lags = run.board, time.time(), [], []
        objects, family = board.watch("objects"), [psutil.Process(run.process.pid), *run.family()]
        for turn in range(2 * MINUTES):
            lags.append([])
            while time.time() < began + 30 * (turn + 1):
                seen = objects.next(30).value
                lags[-1].append(time.time() - seen["captured"])
            sizes.append(sum(process.memory_full_info().pss for process in family) / 1e6)
            board.ask("utterance", {"text": "forget the red gadget"}, timeout=30)
            board.put("select", {"box": seen["objects"][turn % len(seen["objects"])]["box"]})
            for sentence in ("this is the red gadget", "where is the mug"):
                board.ask("utterance", {"text": sentence}, timeout=30)
    windows = [slice(start, start + 2 * WINDOW) for start in range(0, 2 * MINUTES, 2 * WINDOW)]
    yield Row(
        "30 minutes, in windows of 5: memory (PSS)",
        ", ".join(f"{np.mean(sizes[w]):.0f}" for w in windows) + " MB",
        target="flat",
    )
    delays = (1000 * np.percentile(np.concatenate(lags[window]), 95) for window in windows)
    yield Row(
        "the same: capture to client at p95",
        ", ".join(f"{delay:.0f}" for delay in delays) + " ms",
        target="flat",
    )


if __name__ == "__main__":
    main(measure)
