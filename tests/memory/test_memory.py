import numpy as np
import pytest

from cogarch.errors import CogarchError
from cogarch.memory import Memory, Sighting
from cogarch.memory.changes import SELF_TAUGHT_PER_OBJECT


def test_views_come_back_as_given_after_a_restart(memory, view):
    views = [view(), view()]
    taught = memory.teach("mug", views, now=5)
    with Memory(memory.folder) as again:
        stored = again.views(taught.view_ids)
    assert [(s.view, s.time, s.origin) for s in stored] == [(v, 5, "taught") for v in views]


@pytest.mark.parametrize(
    ("first", "second"),
    [("Mug", "mUG"), ("Café", "CAFE\u0301"), ("Straße", "STRASSE"), ("red cup", " red \t cup\n")],
)
def test_spellings_of_a_name_are_one_object(memory, view, first, second):
    assert memory.teach(first, [view()]).object_id == memory.teach(second, [view()]).object_id
    assert memory.catalogue().names == [first]


def test_names_stay_text(memory, view):
    names = ["007", "7", "'); DROP TABLE objects; --", "../x", "<b>", "=1+1", "杯子", "👩‍🔬", "%", "null"]
    for name in names:
        memory.teach(name, [view()])
    assert memory.catalogue().names == names
    assert memory.object_id("7") == 2


@pytest.mark.parametrize("name", ["", "  ", "x" * 201, "a\0b", "\x1b[2J", "\udcff", 1.5])
def test_bad_names_change_nothing(memory, view, name):
    with pytest.raises(CogarchError, match="name"):
        memory.teach(name, [view()])
    assert memory.revision == 0


def test_refusals_say_what_to_do(memory, view):
    memory.teach("mustard", [view()])
    memory.teach("mug", [view()])
    before = memory.catalogue()
    with pytest.raises(CogarchError, match="did you mean 'mustard'"):
        memory.forget("mustrad")
    with pytest.raises(CogarchError, match="another object is called 'MUG'"):
        memory.rename("mustard", "MUG")
    with pytest.raises(CogarchError, match="no view to learn 'cup'"):
        memory.teach("cup", [], {"red": True})
    assert memory.catalogue() == before


def test_a_redelivered_request_is_applied_once(memory, view):
    memory.teach("cup", [view()])
    first = memory.teach("mug", [view()], entry_id="a")
    with Memory(memory.folder) as restarted:
        assert restarted.teach("mug", [view()], entry_id="a") == first
        undone = restarted.undo(entry_id="b")
        assert restarted.undo(entry_id="b") == undone
    assert (undone.kind, undone.name, undone.undone) == ("teach", "mug", True)
    assert (memory.catalogue().names, memory.revision) == (["cup"], 3)


def test_changes_made_together_fail_together(memory, view):
    with pytest.raises(CogarchError), memory.together():
        memory.teach("mug", [view()])
        memory.forget("cup")
    assert memory.catalogue().objects == []


def test_a_correction_moves_views_and_labels(memory, view):
    taught = memory.teach("mud", [view()], {"red": True})
    corrected = memory.correct("mug")
    assert (corrected.name, corrected.previous_name) == ("mug", "mud")
    (known,) = memory.catalogue().objects
    assert (known.name, known.view_ids, known.labels) == ("mug", taught.view_ids, {"red": True})


def test_the_latest_label_wins_on_a_nameless_object(memory, view):
    object_id = memory.teach(None, [view()], {"red": True, "green": True}).object_id
    memory.teach(object_id, [], {"green": False})
    memory.declare(["cup", "box"], "shape", exclusive=True)
    memory.declare(["can", "cup"], "shape")
    memory.declare(["cup", "shiny"])
    catalogue = memory.catalogue()
    assert [(known.name, known.labels) for known in catalogue.objects] == [
        (None, {"red": True, "green": False})
    ]
    assert catalogue.categories == {"cup": "shape", "box": "shape", "can": "shape", "shiny": None}
    assert catalogue.groups == {"shape": True}


def test_self_taught_views_are_bounded_and_can_be_taken_back(memory, view):
    taught = memory.teach("mug", [view()]).view_ids
    added = [memory.self_teach("mug", [view()], now=now).view_ids[0] for now in range(30)]
    assert memory.catalogue().named("mug").view_ids == taught + added[-SELF_TAUGHT_PER_OBJECT:]
    assert memory.undo_self_taught(since=28).view_ids == added[28:]
    memory.undo_self_taught("mug")
    assert memory.catalogue().named("mug").view_ids == taught
    assert len(memory.lessons()) == 1


def test_self_teaching_and_correcting_take_no_more_steps_among_many_objects(view):
    def steps(objects):
        memory, seen, counted = Memory(), view(), []
        for number in range(objects):
            memory.self_teach(memory.teach(f"thing {number}", [seen]).object_id, [seen])
        memory._db._connection.set_progress_handler(lambda: counted.append(1), 1)
        memory.self_teach("thing 0", [seen] * SELF_TAUGHT_PER_OBJECT)
        memory.correct("mug", change=2)
        memory._db._connection.set_progress_handler(None, 1)
        memory.undo_self_taught("thing 2")
        assert all(lesson.view_ids for lesson in memory.lessons())
        return len(counted)

    assert steps(100) < 1.1 * steps(10)


def test_features_are_kept_by_version_and_go_with_their_view(memory, view):
    (view_id,) = memory.teach("mug", [view()]).view_ids
    tokens = np.arange(6, dtype=np.float16).reshape(2, 3).T
    for version in "abcde":
        memory.features.put(version, {view_id: {"tokens": tokens}, 99: {"tokens": tokens}})
    cached = memory.features.get("e", [view_id, 99])
    assert list(cached) == [view_id]
    np.testing.assert_array_equal(cached[view_id]["tokens"], tokens, strict=True)
    assert memory.features.get("a", [view_id]) == {}
    memory.forget("mug")
    assert memory.features.get("e", [view_id]) == {}


def test_checkpoints_hold_arrays_and_refuse_objects(memory):
    memory.checkpoints.put("clvq", {"nodes": np.eye(2), "epoch": np.int64(3), "names": ["red"]})
    with pytest.raises(CogarchError, match="cannot store"):
        memory.checkpoints.put("clvq", {"nodes": np.array([{}])})
    state = memory.checkpoints.get("clvq")
    assert (state["nodes"].tolist(), state["epoch"], state["names"]) == ([[1, 0], [0, 1]], 3, ["red"])
    memory.checkpoints.delete("clvq")
    assert memory.checkpoints.get("clvq") is None


def test_a_month_of_sightings_keeps_the_latest_in_little_space(memory, view):
    mug, jpeg = memory.teach("mug", [view()]).object_id, view(64).jpeg

    def seen(time, camera="desk"):
        return Sighting(mug, time, camera, (1, 2, 3, 4), jpeg, {"position": [0.0, 1.0, 2.0]}, "anchor")

    month = 30 * 86400
    memory.sightings.add(*map(seen, range(0, month, 600)))
    memory.sightings.add(seen(month + 1), seen(month + 9), seen(month + 2, "door"), seen(month + 5))
    assert memory.sightings.history(mug, 3) == [seen(month + 9), seen(month + 2, "door"), seen(month - 600)]
    assert sum(file.stat().st_size for file in memory.folder.iterdir()) < 3 << 20
    memory.forget("mug", undoable=True)
    assert memory.sightings.last(mug) is None
    memory.undo()
    assert memory.sightings.last(mug) == seen(month + 9)
