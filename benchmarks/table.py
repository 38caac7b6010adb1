"""The one table that every benchmark prints."""

import argparse
import statistics
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple


class Row(NamedTuple):
    what: str
    ours: str
    peer: str = ""
    target: str = ""


def ratio(ours: Sequence[float], theirs: Sequence[float]) -> str:
    """The median of paired trials, with their range."""
    ratios = [mine / other for mine, other in zip(ours, theirs, strict=True)]
    return f"×{statistics.median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})"


def show(rows: Iterable[Row]) -> None:
    print("| what | ours | beside | target |\n|---|---|---|---|")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)


def main(measure: Callable[[Path], Iterable[Row]]) -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("data", type=Path, help="the folder of public data sets")
    show(measure(parser.parse_args().data))
