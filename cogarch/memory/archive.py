"""A memory as one ZIP file: `memory.json` and the pictures. It is read in place, and never unpacked."""

import hashlib
import logging
import shutil
import tempfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from math import nan
from pathlib import Path
from typing import Annotated, Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

import msgspec
from msgspec.structs import astuple

from cogarch.errors import CogarchError
from cogarch.memory.changes import Changes
from cogarch.memory.contents import Contents
from cogarch.memory.records import Origin
from cogarch.memory.view_checks import LARGEST_PICTURE, CheckedView, checked_view
from cogarch.vision.view import View

FORMAT = 2  # as 1, whose views were not checked when they were taught
INDEX = "memory.json"
LARGEST_INDEX = 64 << 20
LARGEST_UNCHECKED_PICTURE = 64 << 20  # which is then shrunk
LARGEST_CONTENT = 16 << 30
MOST_VIEWS = 200_000

Progress = Callable[[list[Any]], Iterable[Any]]  # wraps a loop, as tqdm does
Edge = float | None  # JSON has null for NaN

log = logging.getLogger("cogarch")


class _View(msgspec.Struct):
    picture: str
    box: tuple[Edge, Edge, Edge, Edge]
    mask: str | None = None


class _Lesson(msgspec.Struct):
    time: Annotated[float, msgspec.Meta(ge=0, le=1e11)]
    origin: Origin
    views: list[_View]
    labels: dict[str, bool] = {}


class _Object(msgspec.Struct):
    name: str | None
    lessons: list[_Lesson]


class _Version(msgspec.Struct):
    format: int


class _Index(_Version):
    objects: list[_Object]
    categories: dict[str, str | None] = {}
    groups: dict[str, bool] = {}


def export(memory: Contents, path: Path, progress: Progress = iter) -> None:
    """Write all that was taught. The file appears only once it is whole, and only its owner can read it."""
    try:
        with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
            draft = Path(scratch, "draft")
            draft.touch(0o600)
            with ZipFile(draft, "w") as archive:
                archive.writestr(INDEX, msgspec.json.encode(_write(memory, archive, progress)), ZIP_DEFLATED)
            draft.replace(path)
    except OSError as error:
        raise CogarchError(f"cannot write {path} ({error.strerror}); name another file") from error


def merge(memory: Changes, path: Path, progress: Progress) -> list[int]:
    """Teach `memory` what it lacks of an archive, and return the ids of the new views."""
    with _opened(path) as archive:
        index = _read_index(archive)
        _check_size(archive, index, memory.folder)
        known = memory.catalogue()
        for group, exclusive in index.groups.items():
            memory.declare([], group, None if group in known.groups else exclusive)
        for category, its_group in index.categories.items():
            memory.declare([category], known.categories.get(category) or its_group)
        merger = _Merger(memory, archive, unchecked=index.format == 1)
        return [view_id for arriving in progress(index.objects) for view_id in merger.add(arriving)]


class _Merger:
    """Named objects are matched by name, and nameless ones by a view in common."""

    def __init__(self, memory: Changes, archive: ZipFile, unchecked: bool) -> None:
        """With `unchecked`, a bad view may have been in the memory, and is no sign of a damaged archive."""
        self._memory, self._archive, self._unchecked = memory, archive, unchecked
        objects = memory.catalogue().objects
        self._labels = {known.id: known.labels for known in objects}
        self._owners: dict[bytes, set[int]] = {}
        for known in objects:
            for stored in memory.views(known.view_ids):
                self._owners.setdefault(_fingerprint(stored.view), set()).add(known.id)

    def add(self, arriving: _Object) -> Iterator[int]:
        object_id = None if arriving.name is None else self._memory.find(arriving.name)
        lessons = [(lesson, list(self._views(lesson, object_id))) for lesson in arriving.lessons]
        if arriving.name is None:
            owners = (self._owners_of(view) for _, views in lessons for view in views)
            object_id = min(next(filter(None, owners), ()), default=None)
        settled = self._labels.get(object_id or 0, {})  # where the two disagree, this memory is right
        labels: dict[str, bool] = {}
        for lesson, arrived in sorted(lessons, key=lambda pair: pair[0].origin != "taught"):
            views = [view for view in arrived if object_id not in self._owners_of(view)]
            labels |= {
                category: value for category, value in lesson.labels.items() if category not in settled
            }
            if lesson.origin == "self-taught":
                if views and object_id:
                    yield from self._memory.self_teach(object_id, views, now=lesson.time).view_ids
            elif views or (labels and object_id):
                change = self._memory.teach(object_id or arriving.name, views, labels, now=lesson.time)
                object_id, labels = change.object_id, {}
                yield from change.view_ids

    def _views(self, lesson: _Lesson, object_id: int | None) -> Iterator[View]:
        """The lesson's views, checked. Those that the object has already are passed over without decoding."""
        limit = LARGEST_UNCHECKED_PICTURE if self._unchecked else LARGEST_PICTURE
        for listed in lesson.views:
            view = _read_view(self._archive, listed, limit)
            if object_id in self._owners_of(view):
                continue
            try:
                yield CheckedView(*astuple(checked_view(view, any_format=self._unchecked)))
            except CogarchError as error:
                if not self._unchecked:
                    raise ValueError(f"{listed.picture!r} is no view, since {error}") from error
                log.warning(f"the view {listed.picture!r} is left out, since {error}")

    def _owners_of(self, view: View) -> set[int]:
        return self._owners.get(_fingerprint(view), set())


def _fingerprint(view: View) -> bytes:
    return hashlib.sha256(view.jpeg + repr(view.box).encode()).digest()


def _write(memory: Contents, archive: ZipFile, progress: Progress) -> _Index:
    def written(view_ids: list[int]) -> list[_View]:
        views = []
        for stored in memory.views(view_ids):
            view = _View(f"views/{stored.id}.jpg", stored.view.box)
            archive.writestr(view.picture, stored.view.jpeg)
            if stored.view.mask_png is not None:
                view.mask = f"views/{stored.id}-mask.png"
                archive.writestr(view.mask, stored.view.mask_png)
            views.append(view)
        return views

    catalogue = memory.catalogue()
    objects = {known.id: _Object(known.name, []) for known in catalogue.objects}
    for lesson in progress([lesson for lesson in memory.lessons() if lesson.object_id in objects]):
        views = written(lesson.view_ids)
        objects[lesson.object_id].lessons.append(_Lesson(lesson.time, lesson.origin, views, lesson.labels))
    return _Index(FORMAT, list(objects.values()), catalogue.categories, catalogue.groups)


@contextmanager
def _opened(path: Path) -> Iterator[ZipFile]:
    damage = (BadZipFile, EOFError, KeyError, ValueError, RuntimeError, zlib.error, msgspec.DecodeError)
    try:
        with ZipFile(path) as archive:
            yield archive
    except damage as error:
        raise CogarchError(
            f"{path} is not a sound memory archive ({error}); export it again. Nothing was imported."
        ) from error
    except (OSError, CogarchError) as error:
        reason = getattr(error, "strerror", None) or error
        raise CogarchError(f"cannot import {path}: {reason}. Nothing was imported.") from error


def _read(archive: ZipFile, name: str, limit: int) -> bytes:
    entry = archive.getinfo(name)
    if entry.compress_type not in (ZIP_STORED, ZIP_DEFLATED):  # the others cannot be unpacked a bit at a time
        raise ValueError(f"{name!r} is neither stored nor deflated")
    if entry.file_size > limit:
        raise CogarchError(f"{name!r} is over the limit of {limit >> 20} MiB")
    with archive.open(entry) as file:
        return file.read(limit)


def _read_index(archive: ZipFile) -> _Index:
    text = _read(archive, INDEX, LARGEST_INDEX)
    if (version := msgspec.json.decode(text, type=_Version).format) > FORMAT:
        raise CogarchError(f"it has format {version}, and this cogarch reads up to {FORMAT}; upgrade cogarch")
    return msgspec.json.decode(text, type=_Index)


def _check_size(archive: ZipFile, index: _Index, folder: Path | None) -> None:
    lessons = [lesson for arriving in index.objects for lesson in arriving.lessons]
    views = [view for lesson in lessons for view in lesson.views]
    if max(len(views), len(lessons), len(index.categories), len(index.groups)) > MOST_VIEWS:
        raise CogarchError(f"it has over {MOST_VIEWS:,} views, lessons or categories, which is the limit")
    size = sum(
        archive.getinfo(name).file_size for view in views for name in (view.picture, view.mask) if name
    )
    if size > LARGEST_CONTENT:
        raise CogarchError(f"its pictures are over the limit of {LARGEST_CONTENT >> 30} GiB")
    if folder and 2 * size > shutil.disk_usage(folder).free:  # they pass through the write-ahead log
        raise CogarchError(f"that needs {2 * size >> 20} MiB free in {folder}")


def _read_view(archive: ZipFile, view: _View, limit: int) -> View:
    x0, y0, x1, y1 = (nan if edge is None else edge for edge in view.box)
    mask = _read(archive, view.mask, limit) if view.mask else None
    return View(_read(archive, view.picture, limit), (x0, y0, x1, y1), mask)
