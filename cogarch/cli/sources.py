"""The files that a command was given, and which object is where in them."""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from cogarch.cli.progress import Faults
from cogarch.errors import CogarchError
from cogarch.geometry import Box, Point
from cogarch.media.bag_file import is_bag
from cogarch.media.containers import shown
from cogarch.media.images import SUFFIXES, list_photos, natural_order
from cogarch.media.tables import Row, read_table
from cogarch.memory import clean_name

TABLES = (".csv", ".tsv", ".tab", ".txt")
EDGES = ("x0", "y0", "x1", "y1")


class Shot(NamedTuple):
    name: str
    file: Path  # a photo, a video or a bag
    where: str  # for messages
    box: Box | None = None
    point: Point | None = None


def add_topic(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--topic", help="the image topic of a ROS 2 bag that has several")


def is_photo(file: Path) -> bool:
    """A URL is none, however it ends: it is opened as a camera, whose messages leave out its password."""
    return file.suffix.lower() in SUFFIXES and shown(file) == str(file)


def shots_in(
    source: Path, name: str | None, box: Box | None, point: Point | None, faults: Faults
) -> Iterator[Shot]:
    if not source.exists():
        raise CogarchError(f"{shown(source)} does not exist")
    if source.suffix.lower() in TABLES and source.is_file():
        if name or box or point:
            raise CogarchError(
                f"{source} gives the names and boxes itself; leave out --name, --box and --point"
            )
        rows = read_table(source, ["image", "name", *EDGES])
        if not rows:
            raise CogarchError(f"{source} has no rows under its header")
        for row in rows:
            with faults.survived():
                yield _shot_in_row(row)
    elif source.is_dir() and not is_bag(source):
        for folder, photos in _object_folders(source, faults).items():
            yield from (
                Shot(name or folder.resolve().name, photo, str(photo), box, point) for photo in photos
            )
    elif name:
        yield Shot(name, source, str(source), box, point)
    else:
        raise CogarchError(f"say what {source} shows, with --name")


def _shot_in_row(row: Row) -> Shot:
    if not row["image"]:
        raise row.error("the image is missing")
    try:
        name = clean_name(row["name"])
    except CogarchError as error:
        raise row.error(str(error)) from error
    x0, y0, x1, y1 = box = row.number("x0"), row.number("y0"), row.number("x1"), row.number("y1")
    if x1 <= x0 or y1 <= y0:
        raise row.error("x1 and y1 must be above x0 and y0: give two corners, not a width and a height")
    if max(box) <= 1:
        raise row.error("the box must be in pixels, not in fractions of the picture")
    return Shot(name, row.file("image", row.path.parent), f"{row.path}, line {row.line}", box)


def _object_folders(source: Path, faults: Faults) -> dict[Path, list[Path]]:
    """The folders inside `source` with their photos or, if it has none, `source` itself."""
    loose = list_photos(source)
    inside = (
        path for path in source.iterdir() if path.is_dir() and not path.name.startswith((".", "__MACOSX"))
    )
    folders = {}
    for folder in sorted(inside, key=natural_order):
        with faults.survived():
            folders[folder] = list_photos(folder)
    if not any(folders.values()):
        if not loose:
            raise CogarchError(f"{source} holds no photos, and no folders of photos")
        return {source: loose}
    if loose:
        raise CogarchError(
            f"{source} holds folders of photos, and beside them {loose[0].name}; put each photo in a folder"
        )
    for folder in (folder for folder, photos in folders.items() if not photos):
        faults.report(f"the folder {folder} holds no photos; folders inside it are not read")
    return folders
