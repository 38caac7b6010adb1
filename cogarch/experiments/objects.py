"""A schedule's objects: a folder with a label table, class folders, a file of features, or generated ones."""

import unicodedata
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from hashlib import blake2b
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from cogarch.errors import CogarchError
from cogarch.experiments import generated
from cogarch.experiments.class_folders import ClassFolders
from cogarch.experiments.schedule import Arcs, Collection, Phase, Thing
from cogarch.learning.clvq_network import Floats
from cogarch.media.images import list_photos, read_image
from cogarch.media.tables import Row, read_table

TABLE = "categories.csv"
LARGEST_FILE = 8 * 2**30  # of features, unpacked
LARGEST_PHOTO = 256 * 2**20
BATCH_PICTURES, BATCH_BYTES = 64, 16 * 2**20
_ARCHIVES = (".zip", ".tar", ".gz", ".tgz", ".7z", ".rar")
_LABELS = {"yes": 1, "true": 1, "no": -1, "false": -1, "": 0}


def views_for(phase: Phase, views: Floats) -> Floats:
    angles = np.arange(len(views)) * 360 / len(views)

    def covered(arcs: Arcs) -> NDArray[np.bool_]:
        starts, ends = np.reshape(arcs, (-1, 2, 1)).swapaxes(0, 1)
        return np.asarray(
            (((angles - starts) % 360 <= (ends - starts) % 360) | (ends - starts >= 360)).any(axis=0)
        )

    return views[covered([(0, 360)] if phase.within is None else phase.within) & ~covered(phase.outside)]


class Data:
    """Reads the objects' files, on the node that has them."""

    def __init__(self, path: Path | None, classes: bool = False) -> None:
        """Without a path the objects are drawn: with `classes`, each of one class."""
        self._photos: dict[str, list[Path]] = {}
        self._fingerprints: dict[str, str] = {}
        self.features: dict[str, Floats] = {}
        self.notes: list[str] = []  # what was left out or decided, for the user
        self.class_folders = False
        if path is None:
            self.collection = generated.classes() if classes else generated.objects()
        elif path.suffix.lower() == ".npz":
            self.collection = self._read_features(path)
        elif not path.exists():
            raise CogarchError(f"there is no {path}: give a folder, a label table or a .npz file")
        elif path.suffix.lower() in _ARCHIVES and path.is_file():
            raise CogarchError(f"{path} is an archive; unpack it, and give the folder")
        elif tables := [each for each in (path / "coil100" / TABLE, path / TABLE, path) if each.is_file()]:
            self.collection = self._read_folder(tables[0])
        else:
            self.collection = self._read_class_folders(path)

    def fingerprint(self, name: str) -> str:
        """Text that changes whenever this object's pictures do."""
        return self._fingerprints.get(name, self.collection.fingerprint)

    def pictures(self, name: str) -> list[bytes]:
        """The object's photos, each as the bytes of its file."""
        return [picture for batch in self.batches(name) for picture in batch]

    def batches(self, name: str) -> Iterator[list[bytes]]:
        """The object's photos, as many at a time as suit one message."""
        batch: list[bytes] = []
        for picture in map(_content, self._photos[name]) if self._photos else generated.pictures(name):
            if len(batch) == BATCH_PICTURES or (batch and sum(map(len, batch)) + len(picture) > BATCH_BYTES):
                yield batch
                batch = []
            batch.append(picture)
        yield batch

    def fault(self, name: str, index: int) -> str:
        """Say why one of the object's photos could not be read."""
        try:
            read_image(path := self._photos[name][index])
        except CogarchError as error:
            return str(error)
        return f"{path} could not be read"

    def _read_class_folders(self, root: Path) -> Collection:
        folders = ClassFolders(root)
        self._photos, self.class_folders = folders.photos, True
        self.notes = [note.encode(errors="backslashreplace").decode() for note in folders.notes]
        # Each object has its own, so that mending one picture does not void the features of all.
        self._fingerprints = {name: _fingerprint(photos) for name, photos in self._photos.items()}
        return Collection(folders.categories, folders.things, _digest(self._fingerprints))

    def _read_folder(self, table: Path) -> Collection:
        rows = read_table(table, ["object", "split"])
        categories = [
            column for column in (rows[0].cells if rows else ()) if column not in ("object", "split")
        ]
        if not categories:
            raise CogarchError(f"{table} needs a row for each object, and a column for each category")
        root = table.parent / "images" if (table.parent / "images").is_dir() else table.parent
        # A table's cells have their accents composed, and names from macOS have them apart.
        folders = {unicodedata.normalize("NFC", each.name): each for each in root.iterdir() if each.is_dir()}
        things = []
        for row in rows:
            name = row["object"]
            if name in self._photos:
                raise row.error(f"the object {name!r} has a row already")
            self._photos[name] = list_photos(folders[name]) if name in folders else []
            if not self._photos[name]:
                raise row.error(f"there are no photos of {name!r} in a folder of that name in {root}")
            things.append(
                Thing(name, row["split"].lower(), [_label(row, category) for category in categories])
            )
        if others := [row for row in rows if row["split"].lower() not in ("train", "test")]:
            self.notes.append(
                f"objects in neither train nor test are used only by a phase that asks for them: "
                f"{len(others)}, such as {others[0]['split']!r} in line {others[0].line} of {table.name}"
            )
        return Collection(
            categories, things, _fingerprint([table, *(p for ps in self._photos.values() for p in ps)])
        )

    def _read_features(self, path: Path) -> Collection:
        try:
            with zipfile.ZipFile(path) as archive:
                if sum(member.file_size for member in archive.infolist()) > LARGEST_FILE:
                    raise ValueError(f"it holds more than {LARGEST_FILE >> 30} GiB")
            with np.load(path, allow_pickle=False) as file:
                views, targets = np.asarray(file["X"], np.float32), file["T"]
                owners, splits, categories = (
                    file[key].astype(str) for key in ("objects", "splits", "categories")
                )
            if views.ndim != 2 or not np.isfinite(views).all():
                raise ValueError("X must have a row of finite numbers for each view")
            if targets.shape != (len(views), len(categories)) or not np.isin(targets, (-1, 0, 1)).all():
                raise ValueError("T must have -1, 0 or +1 for each row of X and each of the categories")
            if not owners.shape == splits.shape == (len(views),):
                raise ValueError("objects and splits must have a name for each row of X")
        except (OSError, KeyError, ValueError, zipfile.BadZipFile) as error:
            raise CogarchError(
                f"cannot read X, T, objects, splits and categories from {path}: {error}"
            ) from None
        rows_of: dict[str, list[int]] = {}
        for row, name in enumerate(owners.tolist()):
            rows_of.setdefault(name, []).append(row)
        for name, rows in rows_of.items():
            if (targets[rows] != targets[rows[0]]).any() or (splits[rows] != splits[rows[0]]).any():
                raise CogarchError(f"in {path}, the views of {name!r} differ in their labels or their split")
        self.features = {name: views[rows] for name, rows in rows_of.items()}
        things = [
            Thing(name, str(splits[r[0]]), targets[r[0]].astype(int).tolist()) for name, r in rows_of.items()
        ]
        return Collection(categories.tolist(), things, _fingerprint([path]), ready_features=True)


def _label(row: Row, category: str) -> int:
    if (text := row[category].lower()) in _LABELS:
        return _LABELS[text]
    with suppress(CogarchError):
        if (number := row.number(category)) in (-1, 0, 1):
            return int(number)
    raise row.error(f"{category} is {row[category]!r}; write 1 (is), -1 (is not) or 0 (unknown)")


def _content(photo: Path) -> bytes:
    try:
        if photo.stat().st_size > LARGEST_PHOTO:
            raise CogarchError(f"{photo} is larger than {LARGEST_PHOTO >> 20} MiB; make it smaller")
        return photo.read_bytes()
    except OSError as error:
        raise CogarchError(f"cannot open the image {photo}: {error.strerror}") from error


def _fingerprint(paths: list[Path]) -> str:
    facts = [(str(path.resolve()), (status := path.stat()).st_size, status.st_mtime_ns) for path in paths]
    return _digest(facts)


def _digest(facts: object) -> str:
    return blake2b(repr(facts).encode(), digest_size=8).hexdigest()
