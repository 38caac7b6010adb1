"""Kills actors, and the whole run, while objects are taught and models are swapped."""

import os
import random
import signal
import statistics
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

import cv2

from benchmarks.table import Row, main
from cogarch.memory import Memory
from cogarch.vision.simulated_desk import NAMES, position, render
from cogarch_blackboard import Board
from tests.launching import first, launched, survivors

KNOWN_AT_ONCE = 6  # older lessons are forgotten, and that must not be undone by a kill either


@dataclass
class Outcome:
    taught: list[str] = field(default_factory=list)  # acknowledged, and not forgotten since
    forgotten: list[str] = field(default_factory=list)
    acknowledged: int = 0
    faults: list[str] = field(default_factory=list)
    back_after: list[float] = field(default_factory=list)
    back_unsplit_after: list[float] = field(default_factory=list)  # no shared process was split up
    gone_after: list[float] = field(default_factory=list)
    victims: set[str] = field(default_factory=set)


def survive(kills: int, whole_every: int, folder: Path, seed: int = 0, only: tuple[str, ...] = ()) -> Outcome:
    chance, outcome, names = random.Random(seed), Outcome(), map("thing {}".format, count())
    cv2.imwrite(str(folder / "desk.png"), render(0))
    flags = "--camera", folder / "desk.png", "--microphone", "none", "--memory", folder / "memory"
    bag: list[str] = []
    for done in range(0, kills, whole_every):
        with launched("office_assistant", *flags, "--set=complete_learner.pause=0.3", folder=folder) as run:
            board, answers = run.board, run.board.watch("answer")
            for turn in range(turns := min(whole_every, kills - done)):
                actors, name = board.get("actors").value, next(names)
                bag = bag or chance.sample(only or list(actors), len(only or actors))
                board.put("select", {"box": position(chance.choice(NAMES), 0)})
                sentence = board.put("utterance", {"text": f"this is the {name}"})
                _await_moment(board, chance)
                if turn == turns - 1:
                    family, began = run.family(), time.monotonic()
                    run.process.send_signal(signal.SIGKILL)
                    outcome.faults += [f"left running: {left}" for left in survivors(family, 30)]
                    outcome.gone_after.append(time.monotonic() - began)
                    break
                said = len(run.lines)
                _kill(board, bag.pop(), outcome)
                if not any("died twice" in line for line in run.lines[said:]):
                    outcome.back_unsplit_after.append(outcome.back_after[-1])
                while (answer := answers.next(120)).reply_to != sentence.id:
                    outcome.faults.append(f"answered twice: {answer.value}")
                if answer.value["status"] == "learned":
                    outcome.taught.append(name)
                    outcome.acknowledged += 1
                if len(outcome.taught) > KNOWN_AT_ONCE:
                    outcome.forgotten.append(outcome.taught.pop(0))
                    board.ask("memory/change", {"kind": "forget", "who": outcome.forgotten[-1]}, timeout=60)
                _check(folder, outcome, board)
        _check(folder, outcome)
    return outcome


def _await_moment(board: Board, chance: random.Random) -> None:
    """Just after one of the steps of teaching, or of a swap, has been written."""
    key = chance.choice(
        ["selection", "memory/change", "catalogue", "naming", "model", "training", "model/complete"]
    )
    with board.watch(key) as watch, suppress(TimeoutError):
        watch.next(3)
    time.sleep(chance.expovariate(200))


def _kill(board: Board, victim: str, outcome: Outcome) -> None:
    with board.watch("actors", initial=True, latest=True) as status:
        pid = first(status, lambda actors: actors[victim][0]["state"] == "running").value[victim][0]["pid"]
        began = time.monotonic()
        os.kill(pid, signal.SIGKILL)
        first(
            status, lambda actors: actors[victim][0]["pid"] != pid and actors[victim][0]["state"] == "running"
        )
    outcome.back_after.append(time.monotonic() - began)
    outcome.victims.add(victim)


def _check(folder: Path, outcome: Outcome, board: Board | None = None) -> None:
    with Memory(folder / "memory") as memory:
        catalogue, lessons = (
            memory.catalogue(),
            [each.object_id for each in memory.lessons() if each.origin == "taught"],
        )
    outcome.faults += [f"lost: {name}" for name in outcome.taught if name not in catalogue.names]
    outcome.faults += [f"revived: {name}" for name in outcome.forgotten if name in catalogue.names]
    outcome.faults += [f"twice: {known.name}" for known in catalogue.objects if lessons.count(known.id) > 1]
    if board:
        with board.watch("model", initial=True, latest=True) as models:
            model = first(models, lambda model: model["revision"] >= catalogue.revision, 120).value
        if dict(model["objects"]).keys() != {known.id for known in catalogue.objects}:
            outcome.faults.append(
                f"the model has {sorted(model['objects'])} at revision {catalogue.revision}"
            )


def measure(data: Path) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        outcome = survive(200, 25, Path(folder))
    faults = "; ".join(outcome.faults) or "none"
    yield Row(
        f"200 kills, {outcome.acknowledged} lessons acknowledged: lost, doubled or revived",
        faults,
        target="none",
    )
    back = f"{statistics.median(outcome.back_after):.1f} s, at worst {max(outcome.back_after):.1f} s"
    unsplit = f"at worst {max(outcome.back_unsplit_after):.1f} s where no shared process is split up"
    yield Row("a killed actor is back", back, unsplit, "3 s")
    yield Row(
        "no process is left after the launcher is killed", f"{max(outcome.gone_after):.1f} s", target="2 s"
    )


if __name__ == "__main__":
    main(measure)
