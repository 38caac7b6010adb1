"""What every transport sends, and how its readers keep score."""

import json
import os
import struct
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

SIZES = {"64 B": 64, "640x480": 640 * 480 * 3, "1080p": 1920 * 1080 * 3}
PHASES = [(size, paced) for size in SIZES for paced in (True, False)]
STAMP = struct.Struct("di")  # when it was sent, and its phase
WARM_UP, END = -1, -2
PACED, INTERVAL, FLAT_OUT = 200, 0.005, 1.0


def messages(small_only: bool = False) -> Iterator[Any]:
    """Bytes for the small size and arrays for frames. The caller sends each at once."""

    def stamped(payload: Any, phase: int) -> Any:
        STAMP.pack_into(payload, 0, time.perf_counter(), phase)
        return bytes(payload) if len(payload) == 64 else payload

    for phase, (size, paced) in enumerate(PHASES[:1] if small_only else PHASES):
        payload = np.ones(SIZES[size], np.uint8) if SIZES[size] > 64 else bytearray(64)
        time.sleep(0.7)  # for the last phase to drain
        if paced:
            for index in range(PACED + 70):
                time.sleep(INTERVAL)
                yield stamped(payload, WARM_UP if index < 70 else phase)
        end = time.perf_counter() + FLAT_OUT
        while not paced and time.perf_counter() < end:
            yield stamped(payload, phase)
    time.sleep(1)
    yield stamped(bytearray(64), END)


class Score:
    def __init__(self, folder: str | Path) -> None:
        self._folder = Path(folder)
        self._arrivals: defaultdict[int, list[tuple[float, float]]] = defaultdict(list)

    def note(self, payload: Any) -> bool:
        """False at the end."""
        now = time.perf_counter()
        sent, phase = STAMP.unpack_from(payload)
        self._arrivals[phase].append((sent, now))
        if phase == END:
            scores = {phase: _summary(times) for phase, times in self._arrivals.items() if phase >= 0}
            (self._folder / f"score-{os.getpid()}.json").write_text(json.dumps(scores))
        return phase != END


def _summary(times: list[tuple[float, float]]) -> dict[str, float]:
    sent, arrived = np.transpose(times)
    median, p99 = np.percentile(1000 * (arrived - sent), [50, 99])
    return {"median": median, "p99": p99, "rate": len(times) / max(arrived[-1] - sent[0], FLAT_OUT)}
