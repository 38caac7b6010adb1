"""The SQLite file: its format version, its transactions, and removing what was deleted from the disk."""

import os
import shutil
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path
from typing import Any

from filelock import FileLock
from platformdirs import user_data_path

from cogarch.errors import CogarchError
from cogarch.memory.migrations import MIGRATIONS

FILE_NAME = "memory.sqlite"
APPLICATION_ID = int.from_bytes(b"cogm")
FORMAT_VERSION = len(MIGRATIONS)
OLDEST_SQLITE = 3, 35  # for RETURNING
WRITER_PATIENCE_MS = 20_000
SCRUB_PATIENCE_MS = 1_000

ADVICE = {
    sqlite3.SQLITE_FULL: "free some disk space and try again; nothing was changed",
    sqlite3.SQLITE_IOERR: "check that the disk has space and works; nothing was changed",
    sqlite3.SQLITE_BUSY: "another program is writing to it; try again when that has finished",
    sqlite3.SQLITE_READONLY: "check that you may write to the folder",
    sqlite3.SQLITE_CANTOPEN: "check that you may read and write the folder",
    sqlite3.SQLITE_CORRUPT: "restore it from a backup, or name another folder",
    sqlite3.SQLITE_NOTADB: "restore it from a backup, or name another folder",
}


def default_folder() -> Path:
    return user_data_path("cogarch") / "memory"


class Database:
    """One connection, which threads take in turn. Other processes read at any time, and write in turn."""

    def __init__(self, folder: Path | None) -> None:
        if sqlite3.sqlite_version_info < OLDEST_SQLITE:
            raise CogarchError(
                f"this Python has SQLite {sqlite3.sqlite_version}, and a memory needs 3.35 or later; "
                "use a Python that brings its own, as those of uv and conda do"
            )
        self._path = ":memory:" if folder is None else _private_file(folder)
        self.read_only = folder is not None and not all(
            os.access(path, os.W_OK) for path in (folder, self._path)
        )
        self._lock, self._closed = threading.RLock(), False
        self.in_block = False  # of `transaction`, even once an error has rolled that back
        with self._explained():
            self._connection = _connect(_read_only_uri(self._path) if self.read_only else self._path)
            try:
                self._prepare()
            except BaseException:
                self._connection.close()
                raise

    def rows(self, sql: str, *values: Any) -> list[Any]:
        with self._lock, self._explained():
            return self._connection.execute(sql, values).fetchall()

    def value(self, sql: str, *values: Any) -> Any:
        """The first column of the first row, or None."""
        rows = self.rows(sql, *values)
        return rows[0][0] if rows else None

    @contextmanager
    def transaction(self, write: bool = True) -> Iterator[None]:
        """Make a block's changes all or nothing, and durable at its end. An inner block joins the outer."""
        with self._lock:
            if self.in_block:
                yield
                return
            self.rows("BEGIN IMMEDIATE" if write else "BEGIN")
            self.in_block = True
            try:
                yield
                self.rows("COMMIT")
            finally:
                self.in_block = False
                self._connection.rollback()
            if write:
                self.scrub()

    def has_room(self, size: int) -> bool:
        return not isinstance(self._path, Path) or shutil.disk_usage(self._path.parent).free >= size

    def erase(self, sql: str, *values: Any) -> None:
        """Delete rows, and once that is committed, their bytes."""
        if self.rows(f"{sql} RETURNING 1", *values):
            self.rows("UPDATE state SET scrub_due = scrub_due + 1")

    def scrub(self) -> None:
        """Empty the write-ahead log, which holds pages as they were before an erasure.

        A long reader or a full disk can prevent that. The debt is on record, so the next call pays it.
        """
        with self._lock:
            if not (due := self.value("SELECT scrub_due FROM state")):
                return
            self.rows(f"PRAGMA busy_timeout = {SCRUB_PATIENCE_MS}")
            try:
                if not self.value("PRAGMA wal_checkpoint(TRUNCATE)"):
                    self.rows("UPDATE state SET scrub_due = 0 WHERE scrub_due = ?", due)
            except CogarchError:
                pass  # the change itself is committed, and must not be reported as failed
            finally:
                self.rows(f"PRAGMA busy_timeout = {WRITER_PATIENCE_MS}")

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self._connection.close()

    def _prepare(self) -> None:
        outdated = self._version() < FORMAT_VERSION
        for setting in (
            "synchronous = FULL",
            "fullfsync = ON",  # on macOS, a plain fsync leaves the data in the disk's cache
            "secure_delete = ON",
            "foreign_keys = ON",
            "temp_store = MEMORY",
            f"journal_size_limit = {16 << 20}",
        ):
            self.rows(f"PRAGMA {setting}")
        if self.read_only:
            if outdated:
                self._migrate_copy()
            self.rows("PRAGMA query_only = ON")
            return
        if outdated:
            # SQLite does not wait for its turn to switch to a write-ahead log.
            with (
                FileLock(f"{self._path}.lock", mode=0o600) if isinstance(self._path, Path) else nullcontext()
            ):
                self._migrate()
        self.scrub()

    def _version(self) -> int:
        with self.transaction(write=False):
            version: int = self.value("PRAGMA user_version")
            ours = self.value("PRAGMA application_id") == APPLICATION_ID
            if not ours and self.value("SELECT count(*) FROM sqlite_master"):
                raise CogarchError(f"{self._path} is not a cogarch memory; name another folder")
        if version > FORMAT_VERSION:
            raise CogarchError(
                f"the memory {self._path} has format {version}, and this cogarch reads up to "
                f"{FORMAT_VERSION}; upgrade cogarch. The memory was not touched."
            )
        return version

    def _migrate(self) -> None:
        self.rows("PRAGMA page_size = 4096")  # the length of the tables' padding
        self.rows("PRAGMA journal_mode = WAL")
        with self.transaction():
            for step in MIGRATIONS[self._version() :]:  # asked again: another process may have been first
                step(self.rows)
            self.rows(f"PRAGMA application_id = {APPLICATION_ID}")
            self.rows(f"PRAGMA user_version = {FORMAT_VERSION}")

    def _migrate_copy(self) -> None:
        """Go on with a temporary copy in the present format, since the file itself cannot be changed."""
        with closing(self._connection) as original:
            self._connection = _connect("")
            original.backup(self._connection)
        self._migrate()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        if self._closed:
            raise CogarchError("this memory has been closed; open it again")
        try:
            yield
        except sqlite3.DatabaseError as error:
            advice = ADVICE.get(getattr(error, "sqlite_errorcode", 0) & 0xFF)
            if advice is None:
                raise
            raise CogarchError(f"cannot use the memory {self._path} ({error}): {advice}") from error


def _connect(path: Path | str) -> sqlite3.Connection:
    """Open a file by its path, or by a text: a URI, `:memory:`, or nothing for a temporary file."""
    patience, is_uri = WRITER_PATIENCE_MS / 1000, isinstance(path, str)
    return sqlite3.connect(path, timeout=patience, isolation_level=None, check_same_thread=False, uri=is_uri)


def _read_only_uri(path: Path | str) -> str:
    """Name a file so that SQLite reads through a writer's write-ahead log, but makes none itself."""
    option = "mode=ro" if Path(f"{path}-wal").exists() else "immutable=1"
    return f"{Path(path).absolute().as_uri()}?{option}"


def _private_file(folder: Path) -> Path:
    """Make the file for its owner alone. SQLite gives its side files the same permissions."""
    path = folder / FILE_NAME
    try:
        folder.mkdir(0o700, parents=True, exist_ok=True)
        if not path.exists():
            path.touch(0o600)
    except OSError as error:
        raise CogarchError(
            f"cannot keep a memory in {folder} ({error.strerror}); name another folder"
        ) from error
    return path
