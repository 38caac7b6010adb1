from pathlib import Path

import numpy as np

import cogarch
from benchmarks.wire.script import Score, messages
from cogarch import Actor, Output, on


class Writer(Actor, patience=100):
    small = Output(bytes, stream=True)
    frame = Output(np.ndarray, stream=True)

    def start(self) -> None:
        for message in messages():
            (self.small if isinstance(message, bytes) else self.frame).put(message)


class ReliableWriter(Actor, patience=100):
    small = Output(bytes)
    frame = Output(np.ndarray)

    def start(self) -> None:
        for message in messages(small_only=True):
            self.small.put(message)


class Reader(Actor):
    def __init__(self, folder: Path) -> None:
        self.score = Score(folder)

    @on("small")
    def take_small(self, message: bytes) -> None:
        self.score.note(message)

    @on("frame")
    def take_frame(self, message: np.ndarray) -> None:
        self.score.note(message)


def run(folder: Path, readers: int, writer: str = "Writer") -> None:
    actors = {f"reader{n}": {"use": f"{__name__}:Reader", "with": {"folder": folder}} for n in range(readers)}
    cogarch.run({"actors": {"writer": {"use": f"{__name__}:{writer}"}, **actors}}, keep=[])


def run_reliably(folder: Path, readers: int) -> None:
    run(folder, readers, "ReliableWriter")
