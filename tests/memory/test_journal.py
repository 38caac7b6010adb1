"""Random changes, undoing and restarts, against a model that copies its whole state at each step."""

import random
from copy import deepcopy

import pytest

from cogarch.errors import CogarchError
from cogarch.memory import Memory

NAMES = ["mug", "cup", "pen"]


class Model:
    """Each method returns whether the change is allowed. A view is known by its JPEG."""

    def __init__(self):
        self.objects = {}  # name -> views
        self.history = []  # (objects before, when it becomes final, views taught)
        self.now = 0

    def remember(self, final_at=float("inf"), taught=()):
        self.history.append((deepcopy(self.objects), final_at, set(taught)))

    def owner(self, view):
        return next((name for name, views in self.objects.items() if view in views), None)

    def remove(self, views):
        self.objects = {name: left for name, had in self.objects.items() if (left := had - views)}

    def teach(self, name, views):
        self.remember(taught=views)
        self.objects.setdefault(name, set()).update(views)
        return True

    def rename(self, name, new):
        if name not in self.objects or (new != name and new in self.objects):
            return False
        self.remember()
        self.objects[new] = self.objects.pop(name)
        return True

    def correct(self, name):
        taught = next((taught for *_, taught in reversed(self.history) if taught), ())
        views = {view for view in taught if self.owner(view)}
        if views:
            self.remember()
            self.remove(views)
            self.objects.setdefault(name, set()).update(views)
        return bool(views)

    def delete(self, views, undoable):
        if views:
            self.remember(self.now + 300)
            self.remove(views)
            self.history = self.history if undoable else []
        return bool(views)

    def expire(self):
        while any(final_at <= self.now for _, final_at, _ in self.history):
            self.history.pop(0)

    def undo(self):
        if not self.history:
            return False
        self.objects = self.history.pop()[0]
        return True


@pytest.mark.parametrize("seed", range(8))
def test_random_changes_match_the_model(tmp_path, view, seed):
    rng, model, memory = random.Random(seed), Model(), Memory(tmp_path)
    new_ids = []

    def check(allowed, change, *arguments, **options):
        revision = memory.revision
        if not allowed:
            with pytest.raises(CogarchError):
                change(*arguments, **options)
        elif (result := change(*arguments, **options)).new and not result.undone:
            new_ids.append(result.object_id)
        assert memory.revision == revision + allowed

    for _ in range(120):
        name, other, undoable = rng.choice(NAMES), rng.choice(NAMES), rng.random() < 0.8
        removal = {"undoable": undoable, "now": model.now}
        stored = memory.views(id_ for known in memory.catalogue().objects for id_ in known.view_ids)
        match rng.choice(
            ["teach", "teach", "rename", "correct", "forget", "delete", "undo", "undo", "restart"]
        ):
            case "teach":
                views = [view(8) for _ in range(rng.randint(1, 2))]
                check(model.teach(name, [v.jpeg for v in views]), memory.teach, name, views)
            case "rename":
                check(model.rename(name, other), memory.rename, name.upper(), other)
            case "correct":
                check(model.correct(name), memory.correct, name)
            case "forget":
                check(model.delete(model.objects.get(name), undoable), memory.forget, name, **removal)
            case "delete" if stored:
                chosen = rng.choice(stored)
                check(model.delete({chosen.view.jpeg}, undoable), memory.delete_view, chosen.id, **removal)
            case "undo":
                check(model.undo(), memory.undo, now=model.now)
            case "restart":
                memory.close()
                memory = Memory(tmp_path)
        model.now += rng.choice([0, 10, 100])
        model.expire()
        memory.erase_expired(model.now)
        objects = memory.catalogue().objects
        assert {k.name: {s.view.jpeg for s in memory.views(k.view_ids)} for k in objects} == model.objects
    assert new_ids == sorted(set(new_ids))
    memory.close()
