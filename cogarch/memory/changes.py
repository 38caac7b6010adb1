"""Changing a memory."""

import json
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from functools import cached_property

from msgspec.structs import replace

from cogarch.errors import CogarchError
from cogarch.memory.contents import Contents, Who
from cogarch.memory.effects import Effects
from cogarch.memory.journal import EntryId, Journal
from cogarch.memory.names import clean_name, name_key
from cogarch.memory.records import Change, Origin
from cogarch.memory.view_checks import checked_views
from cogarch.vision.view import View

UNDO_WINDOW_S = 300
SELF_TAUGHT_PER_OBJECT = 24


class Changes(Contents):
    """The ways to change a memory.

    A change is on the disk when it returns, and one that raises has changed nothing. Repeated with the same
    `entry_id`, it returns its first result and does nothing. `now` is Unix time, by default the clock's.
    """

    @cached_property
    def _journal(self) -> Journal:
        return Journal(self._db)

    def together(self) -> AbstractContextManager[None]:
        """Changes made in this block reach the disk together at its end, or not at all if it raises."""
        return self._db.transaction()

    def teach(
        self,
        who: Who | None,
        views: Sequence[View],
        labels: Mapping[str, bool] | None = None,
        *,
        entry_id: EntryId = None,
        now: float | None = None,
    ) -> Change:
        """Give views, category labels or both to an object. A new name, or None, starts a new object."""

        def apply() -> Change:
            object_id, new = self._find_or_add(who)
            if not views and (new or not labels):
                raise CogarchError(
                    f"there is no view to learn {who or 'the object'!r} from; give at least one"
                )
            lesson_id, view_ids = self._add_lesson(object_id, views, labels or {}, "taught", _time(now))
            change = Change(
                "teach", object_id=object_id, name=self._name(object_id), view_ids=view_ids, new=new
            )
            return self._journal.record(change, lesson_id=lesson_id).change

        return self._journal.once(entry_id, "teach", apply)

    def self_teach(
        self, who: Who, views: Sequence[View], *, entry_id: EntryId = None, now: float | None = None
    ) -> Change:
        """Add views that no person gave. Only the newest are kept, and `undo` passes them over."""

        def apply() -> Change:
            object_id = self.object_id(who)
            newest = views[-SELF_TAUGHT_PER_OBJECT:]
            _, view_ids = self._add_lesson(object_id, newest, {}, "self-taught", _time(now))
            oldest = self._view_ids(object_id, "self-taught")[:-SELF_TAUGHT_PER_OBJECT]
            self._erase_self_taught(oldest, [object_id])
            return Change("self_teach", object_id=object_id, name=self._name(object_id), view_ids=view_ids)

        return self._journal.once(entry_id, "self_teach", apply)

    def undo_self_taught(
        self,
        who: Who | None = None,
        since: float = 0,
        views: Sequence[int] | None = None,
        *,
        entry_id: EntryId = None,
    ) -> Change:
        """Erase the views that were self-taught from a time on, of one object or of all.

        With `views`, only those that were self-taught together with one of these.
        """

        def apply() -> Change:
            object_id = None if who is None else self.object_id(who)
            lessons = [
                lesson
                for lesson in self.lessons()
                if lesson.origin == "self-taught"
                and lesson.time >= since
                and object_id in (None, lesson.object_id)
                and (views is None or not set(views).isdisjoint(lesson.view_ids))
            ]
            view_ids = [view_id for lesson in lessons for view_id in lesson.view_ids]
            self._erase_self_taught(view_ids, [lesson.object_id for lesson in lessons])
            name = None if object_id is None else self._name(object_id)
            return Change("undo_self_taught", object_id=object_id, name=name, view_ids=view_ids)

        return self._journal.once(entry_id, "undo_self_taught", apply)

    def correct(self, name: str, change: int | None = None, *, entry_id: EntryId = None) -> Change:
        """Move a lesson with views to another name: that of a `change`, or else the latest.

        An object that had no other lesson goes.
        """

        def apply() -> Change:
            journal = self._journal
            wanted = journal.last_lesson() if change is None else journal.find(change, undone=False).lesson_id
            rows = self._db.rows(
                "SELECT id, object_id FROM views_in_use WHERE lesson_id = ? ORDER BY id", wanted
            )
            if not rows:
                raise CogarchError("there is no recent lesson to correct; rename the object instead")
            object_id, new = self._find_or_add(name)
            moved = Change("correct", object_id=object_id, view_ids=[view_id for view_id, _ in rows], new=new)
            recorded = journal.record(moved, lesson_id=wanted, moved_from=rows[0][1])
            return Effects(self._db, recorded).apply()

        return self._journal.once(entry_id, "correct", apply)

    def rename(self, who: Who, name: str, *, entry_id: EntryId = None) -> Change:
        def apply() -> Change:
            object_id = self.object_id(who)
            change = Change("rename", 0, object_id, clean_name(name), self._name(object_id))
            return Effects(self._db, self._journal.record(change)).apply()

        return self._journal.once(entry_id, "rename", apply)

    def forget(
        self, who: Who, *, undoable: bool = False, entry_id: EntryId = None, now: float | None = None
    ) -> Change:
        """Forget an object. Its pictures are erased now or, if `undoable`, by `erase_expired`."""

        def apply() -> Change:
            object_id = self.object_id(who)
            change = Change("forget", object_id=object_id, view_ids=self._view_ids(object_id))
            return self._remove(change, undoable, now)

        return self._journal.once(entry_id, "forget", apply)

    def delete_view(
        self, view_id: int, *, undoable: bool = False, entry_id: EntryId = None, now: float | None = None
    ) -> Change:
        """As `forget`, for one view. An object goes with the last view that a person gave."""

        def apply() -> Change:
            if not self.views([view_id]) and view_id not in (view.id for view in self.set_aside()):
                raise CogarchError(f"no object has a view {view_id}; `cogarch memory show NAME` lists them")
            return self._remove(Change("delete_view", view_ids=[view_id]), undoable, now)

        return self._journal.once(entry_id, "delete_view", apply)

    def undo(
        self, change: int | None = None, *, entry_id: EntryId = None, now: float | None = None
    ) -> Change:
        """Take back a lesson, correction, renaming or removal by its id, or else the latest, and return it.

        `redo` can restore it for five minutes. Then `erase_expired` erases what it taught.
        """

        def apply() -> Change:
            recorded = self._journal.find(change, undone=False)
            self._journal.mark(recorded.id, undone=True, expires=_time(now) + UNDO_WINDOW_S)
            return Effects(self._db, recorded).apply(backwards=True)

        self.erase_expired(now)
        return self._journal.once(entry_id, "undo", apply)

    def redo(
        self, change: int | None = None, *, entry_id: EntryId = None, now: float | None = None
    ) -> Change:
        """Restore a change that was undone, by its id, or else the one undone last, and return it."""

        def apply() -> Change:
            recorded = self._journal.find(change, undone=True)
            removes = recorded.change.kind in ("forget", "delete_view")
            expires = _time(now) + UNDO_WINDOW_S if removes else None
            self._journal.mark(recorded.id, undone=False, expires=expires)
            return Effects(self._db, recorded).apply()

        self.erase_expired(now)
        return self._journal.once(entry_id, "redo", apply)

    def erase_expired(self, now: float | None = None) -> None:
        """Erase what was removed or undone five minutes ago or more. With nothing due, it is two look-ups."""
        if not self._db.read_only:
            self._journal.close_expired(_time(now))
            self._db.scrub()

    def date_back(self, latest: float) -> None:
        """Give the present as their date to lessons and sightings that are dated between it and `latest`."""
        if self._db.read_only or latest <= (now := time.time()):
            return
        with self._db.transaction():
            for table in ("lessons", "views"):
                self._db.rows(f"UPDATE {table} SET time = ?1 WHERE time BETWEEN ?1 AND ?2", now, latest)
            # Each by a little less than the next, so that they keep their order.
            self._db.rows(
                """UPDATE sightings SET time = ?1 - (?2 - time) / (?2 - ?1) * 0.1
                WHERE time BETWEEN ?1 AND ?2""",
                *(now, latest),
            )
            self._db.rows(
                "UPDATE changes SET expires = ?1 WHERE expires BETWEEN ?1 AND ?2",
                *(now + UNDO_WINDOW_S, latest + UNDO_WINDOW_S),
            )

    def declare(
        self,
        categories: Iterable[str],
        group: str | None = None,
        exclusive: bool | None = None,
        *,
        entry_id: EntryId = None,
    ) -> Change:
        """Make categories known before any object has them. With a `group`, put them in it.

        No object has two categories of an `exclusive` group. None leaves a group as it is; a new one is not.
        """

        def apply() -> Change:
            if group is not None:
                self._db.rows(
                    """INSERT INTO category_groups VALUES (?1, coalesce(?2, 0))
                    ON CONFLICT DO UPDATE SET is_exclusive = coalesce(?2, is_exclusive)""",
                    *(clean_name(group), exclusive),
                )
            for category in categories:
                self._db.rows(
                    """INSERT INTO categories VALUES (?1, ?2)
                    ON CONFLICT DO UPDATE SET group_name = coalesce(?2, group_name)""",
                    *(clean_name(category), group and clean_name(group)),
                )
            return Change("declare", name=group)

        return self._journal.once(entry_id, "declare", apply)

    def _remove(self, change: Change, undoable: bool, now: float | None) -> Change:
        recorded = self._journal.record(change, expires=_time(now) + UNDO_WINDOW_S)
        removed = Effects(self._db, recorded).apply()
        if undoable:
            return removed
        self._journal.close()
        return replace(removed, id=None)

    def _find_or_add(self, who: Who | None) -> tuple[int, bool]:
        if who is not None and (isinstance(who, int) or self.find(who)):
            return self.object_id(who), False
        names = (None, None) if who is None else (clean_name(who), name_key(who))
        return self._db.value("INSERT INTO objects (name, name_key) VALUES (?, ?) RETURNING id", *names), True

    def _add_lesson(
        self, object_id: int, views: Iterable[View], labels: Mapping[str, bool], origin: Origin, now: float
    ) -> tuple[int, list[int]]:
        views = checked_views(views)
        said = {clean_name(category): bool(value) for category, value in labels.items()}
        lesson_id = self._db.value(
            "INSERT INTO lessons (object_id, time, origin, labels) VALUES (?, ?, ?, ?) RETURNING id",
            *(object_id, now, origin, json.dumps(said)),
        )
        return lesson_id, [self._add_view(lesson_id, view, now) for view in views]

    def _add_view(self, lesson_id: int, view: View, now: float) -> int:
        view_id: int = self._db.value(
            "INSERT INTO views (lesson_id, time) VALUES (?, ?) RETURNING id", lesson_id, now
        )
        self._db.rows(
            "INSERT INTO pictures (view_id, box, jpeg, mask_png) VALUES (?, ?, ?, ?)",
            *(view_id, json.dumps([float(edge) for edge in view.box]), view.jpeg, view.mask_png),
        )
        return view_id

    def _view_ids(self, object_id: int, origin: Origin | None = None) -> list[int]:
        rows = self._db.rows(
            "SELECT id FROM views_in_use WHERE object_id = ? AND origin = coalesce(?, origin) ORDER BY id",
            *(object_id, origin),
        )
        return [view_id for (view_id,) in rows]

    def _erase_self_taught(self, view_ids: list[int], object_ids: list[int]) -> None:
        """Erase views of these objects, and those of their self-taught lessons that are left with none."""
        self._db.erase("DELETE FROM views WHERE id IN (SELECT value FROM json_each(?))", json.dumps(view_ids))
        self._db.rows(
            """DELETE FROM lessons WHERE object_id IN (SELECT value FROM json_each(?))
            AND origin = 'self-taught' AND NOT EXISTS (SELECT 1 FROM views WHERE lesson_id = lessons.id)""",
            json.dumps(object_ids),
        )


def _time(now: float | None) -> float:
    return time.time() if now is None else now
