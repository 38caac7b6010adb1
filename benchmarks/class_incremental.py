"""CIFAR-100 in ten tasks: every learner's accuracy, and the time for five orders with the features cached.

With `--tune`, it prints instead the validation accuracies from which the learners' defaults were chosen.
"""

import argparse
import shutil
import tempfile
import time
import zipfile
from collections.abc import Iterator
from pathlib import Path

from platformdirs import user_cache_path

import cogarch
from benchmarks.table import Row, show
from cogarch.media.tables import read_table

KEPT = user_cache_path("cogarch") / "benchmarks" / "class_incremental"  # the pictures and their features
GRIDS = {
    "ours": {"shrinkage": [0.1, 0.2], "widening": [0.03, 0.05, 0.1]},
    "nearest_mean": {"cosine": [True, False]},
    "streaming_lda": {"shrinkage": [0.003, 0.03, 0.1, 0.2, 0.3, 0.5]},
    "fine_tuning": {"rate": [0.01, 0.3, 10], "epochs": [1, 10]},
    "replay": {"C": [0.3, 1, 2, 4, 10, 30]},
    "joint": {"C": [0.3, 1, 2, 4, 10, 30]},
}


def cached(data: Path, kept: Path) -> dict[str, object]:
    """Unpack the pictures and compute their features, once. Returns the scenario's arguments."""
    if not (kept / "cifar100").is_dir():
        with zipfile.ZipFile(data / "cifar100.zip") as archive:
            archive.extractall(kept / "unpacking")
        (kept / "unpacking").rename(kept / "cifar100")
    arguments = {"data": kept / "cifar100", "out": kept / "features"}
    one_job = {f"schedule.learners.{name}": None for name in GRIDS if name != "nearest_mean"}
    once = arguments | {"repeats": 1, "tasks": 1}
    cogarch.run("class_incremental", arguments=once, set=one_job, host="stepped", keep=[])
    return arguments


def run(arguments: dict[str, object], out: Path, host: str, **changes: object) -> float:
    """Run on a copy of the features, so that no finished job is found. Returns the seconds that it took."""
    shutil.copytree(arguments["out"] / "resume", out / "resume")
    began = time.perf_counter()
    cogarch.run("class_incremental", arguments=arguments | {"out": out}, set=changes, host=host, keep=[])
    return time.perf_counter() - began


def summary(out: Path) -> Iterator[Row]:
    tables = (read_table(out / name, ["learner"]) for name in ("summary.csv", "costs.csv"))
    for row, costs in zip(*tables, strict=True):
        accuracy, average, forgetting = (
            f"{row[name]} ± {row[f'{name}_sd']}" for name in ("accuracy", "average_incremental", "forgetting")
        )
        beside = f"average incremental {average}, forgetting {forgetting}, {costs['megabytes']} MB"
        yield Row(f"CIFAR-100 in ten tasks: {row['learner']}", accuracy, beside)


def tune(data: Path, kept: Path = KEPT) -> Iterator[Row]:
    sweeps = {f"schedule.learners.{name}.sweep": grid for name, grid in GRIDS.items()}
    with tempfile.TemporaryDirectory() as folder:
        run(cached(data, kept) | {"validation": 0.2}, Path(folder), "stepped", **sweeps)
        yield from summary(Path(folder))


def measure(data: Path, kept: Path = KEPT) -> Iterator[Row]:
    arguments = cached(data, kept)
    with tempfile.TemporaryDirectory() as folder:
        ray, stepped = Path(folder, "ray"), Path(folder, "stepped")
        seconds = [run(arguments, out, out.name) for out in (ray, stepped)]
        yield from summary(ray)
        yield Row(
            "five orders of all learners, on Ray",
            f"{seconds[0]:.0f} s",
            f"stepped: {seconds[1]:.0f} s",
            "120 s",
        )
        same = all(
            (ray / n).read_bytes() == (stepped / n).read_bytes() for n in ("summary.csv", "matrix.csv")
        )
        yield Row("the tables on Ray and stepped", "the same" if same else "differ", "", "the same")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data sets")
    parser.add_argument("--kept", type=Path, default=KEPT, help="where the pictures and features are kept")
    parser.add_argument("--tune", action="store_true")
    flags = parser.parse_args()
    show((tune if flags.tune else measure)(flags.data, flags.kept))
