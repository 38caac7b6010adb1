"""The record of changes: it applies a request once, and takes changes back, newest first."""

from collections.abc import Callable

from msgspec import msgpack
from msgspec.structs import replace

from cogarch.errors import CogarchError
from cogarch.memory.database import Database
from cogarch.memory.names import name_key
from cogarch.memory.records import Change

EntryId = str | int | None
REQUESTS_KEPT = 20_000
UNDO_DEPTH = 1_000


class Journal:
    def __init__(self, database: Database) -> None:
        self._db = database

    def once(self, entry_id: EntryId, action: str, apply: Callable[[], Change]) -> Change:
        """Apply a change and raise the revision, unless this entry has asked for this action before."""
        with self._db.transaction():
            key = None if entry_id is None else str(entry_id)
            first = self._db.value(
                "SELECT result FROM requests WHERE entry_id = ? AND action = ?", key, action
            )
            if first is not None:
                return msgpack.decode(first, type=Change)
            change = apply()
            revision = self._db.value("UPDATE state SET revision = revision + 1 RETURNING revision")
            change = replace(change, revision=revision)
            if key is not None:
                request = self._db.value(
                    "INSERT INTO requests (entry_id, action, result) VALUES (?, ?, ?) RETURNING id",
                    *(key, action, msgpack.encode(change)),
                )
                self._db.rows("DELETE FROM requests WHERE id <= ?", request - REQUESTS_KEPT)
            return change

    def record(
        self,
        change: Change,
        *,
        lesson_id: int | None = None,
        moved_from: int | None = None,
        expires: float | None = None,
    ) -> int:
        """Make a change undoable. Returns the id with which it hides what it removes."""
        change_id: int = self._db.value(
            """INSERT INTO changes (kind, lesson_id, moved_from, expires, result)
            VALUES (?, ?, ?, ?, ?) RETURNING id""",
            *(change.kind, lesson_id, moved_from, expires, msgpack.encode(change)),
        )
        if change_id % UNDO_DEPTH == 0:
            self.close(change_id - UNDO_DEPTH)
        return change_id

    def last_lesson(self) -> int | None:
        lesson_id: int | None = self._db.value(
            """SELECT max(lesson_id) FROM changes JOIN views USING (lesson_id)
            WHERE kind = 'teach'"""
        )
        return lesson_id

    def close(self, change_id: int | None = None) -> None:
        """Make a change final, or all of them, and erase what they hid.

        Earlier ones become final with it: "undo" after a final change must not take back some older lesson.
        """
        self._db.erase("DELETE FROM changes WHERE id <= coalesce(?, id)", change_id)

    def last_expired(self, now: float) -> int | None:
        change_id: int | None = self._db.value("SELECT max(id) FROM changes WHERE expires <= ?", now)
        return change_id

    def take_back(self) -> Change:
        rows = self._db.rows("SELECT id, lesson_id, moved_from, result FROM changes ORDER BY id DESC LIMIT 1")
        if not rows:
            raise CogarchError("there is nothing to undo")
        change_id, lesson_id, moved_from, result = rows[0]
        change = msgpack.decode(result, type=Change)
        if change.kind == "teach":
            self._db.erase("DELETE FROM lessons WHERE id = ?", lesson_id)
        elif change.kind == "correct":
            self._db.rows("UPDATE lessons SET object_id = ? WHERE id = ?", moved_from, lesson_id)
        elif change.kind == "rename":
            self.set_name(change.object_id, change.previous_name)
        if change.new:
            self._db.erase("DELETE FROM objects WHERE id = ?", change.object_id)
        for table in ("objects", "views"):
            self._db.rows(f"UPDATE {table} SET hidden_by = NULL WHERE hidden_by = ?", change_id)
        self._db.rows("DELETE FROM changes WHERE id = ?", change_id)
        return replace(change, undone=True)

    def set_name(self, object_id: int | None, name: str | None) -> None:
        self._db.rows(
            "UPDATE objects SET name = ?, name_key = ? WHERE id = ?", name, name and name_key(name), object_id
        )
