"""The one table that every benchmark prints."""

import argparse
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple


class Row(NamedTuple):
    what: str
    ours: str
    peer: str = ""
    target: str = ""


def show(rows: Iterable[Row]) -> None:
    print("| what | ours | beside | target |\n|---|---|---|---|")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)


def main(measure: Callable[[Path], Iterable[Row]]) -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("data", type=Path, help="the folder of public data sets")
    show(measure(parser.parse_args().data))
