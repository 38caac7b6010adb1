"""Every benchmark, or those that are named, in one table."""

import argparse
from importlib import import_module
from pathlib import Path

from benchmarks.table import show

ACCURACY = (
    "desks",
    "recognition",
    "outline",
    "attention",
    "hands",
    "speech",
    "questions",
    "categories",
    "class_incremental",
    "few_labels",
    "tour",
)
SPEED = (
    "live_desks",
    "room",
    "transport",
    "bags",
    "nodes",
    "live",
    "library",
    "sizes",
    "category_lessons",
    "scaling",
    "survival",
    "soak",
    "gpu",
)

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("data", type=Path, help="the folder of public data sets")
parser.add_argument("names", nargs="*", help=f"of {', '.join(ACCURACY + SPEED)}")
arguments = parser.parse_args()
modules = [import_module(f"benchmarks.{name}") for name in arguments.names or ACCURACY + SPEED]
show(row for module in modules for row in module.measure(arguments.data.absolute()))
