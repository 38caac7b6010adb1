"""Actor to actor, in turns with dora-rs, zenoh, Ray calls and pyzmq, in a loopback-only namespace.

It needs root: in a user namespace dora cannot lock shared memory, and falls back on a slower path.
"""

import json
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.table import Row, main, ratio
from benchmarks.wire.script import PHASES

ROUNDS = 3
OTHERS = {"zenoh": "peers.zenoh", "Ray calls": "peers.ray_calls", "bare pyzmq": "peers.pyzmq"}
Scores = dict[tuple[str, bool], dict[str, float]]


def trial(transport: str, readers: int) -> Scores:
    module, function = transport.split(".")
    with tempfile.TemporaryDirectory() as folder:
        call = f"import benchmarks.wire.{module} as m; m.{function}(m.Path({folder!r}), {readers})"
        isolated = ["unshare", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
        subprocess.run([*isolated, sys.executable, "-c", call], check=True, stdout=subprocess.DEVNULL)
        scores = [json.loads(path.read_text()) for path in Path(folder).glob("score-*.json")]
    return {
        PHASES[int(phase)]: {
            name: statistics.mean(score[phase][name] for score in scores) for name in figures
        }
        for phase, figures in scores[0].items()
    }


def measure(data: Path) -> Iterator[Row]:
    turns = [("ours.run", 1), ("peers.dora", 1), ("ours.run_reliably", 1), ("ours.run", 4), ("peers.dora", 4)]
    rounds = [{turn: trial(*turn) for turn in turns} for _ in range(ROUNDS)]
    others = {name: trial(transport, 1) for name, transport in OTHERS.items()}

    def row(what: str, ours: str, readers: int, phase: tuple[str, bool], figure: str, target: str) -> Row:
        mine, doras = (
            [each[peer, readers][phase][figure] for each in rounds] for peer in (ours, "peers.dora")
        )
        form = "{:,.0f}" if figure == "rate" else "{:.2f} ms"
        beside = [f"dora {form.format(statistics.median(doras))}"]
        if readers == 1 and figure != "p99" and ours == "ours.run":
            beside += [f"{name} {form.format(scores[phase][figure])}" for name, scores in others.items()]
        return Row(
            what, f"{form.format(statistics.median(mine))}, {ratio(mine, doras)}", ", ".join(beside), target
        )

    for size, paced in PHASES:
        if paced:
            yield row(
                f"stream, {size}: median delay",
                "ours.run",
                1,
                (size, True),
                "median",
                "0.7" if size == "1080p" else "0.5",
            )
            yield row(f"stream, {size}: p99 delay", "ours.run", 1, (size, True), "p99", "1")
    yield row("reliable, 64 B: median delay", "ours.run_reliably", 1, PHASES[0], "median", "1")
    for readers in (1, 4):
        for size, paced in PHASES:
            if not paced:
                yield row(
                    f"stream, {size}: handled a second by each of {readers}",
                    "ours.run",
                    readers,
                    (size, False),
                    "rate",
                    "2",
                )


if __name__ == "__main__":
    main(measure)
