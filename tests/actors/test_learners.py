import cv2
import numpy as np

import cogarch
from cogarch.memory import Memory
from cogarch.memory.requests import SelfTeach, Teach
from cogarch.messages import Glimpse, Naming, View
from cogarch.vision.simulated_desk import position, render
from tests.generated import turntable

CUP, BOX = "red cup", "blue box"


def test_self_taught_views_that_look_like_another_object_are_never_learned_and_are_taken_back(tmp_path):
    def view(thing, angle):
        return View.of(turntable.view(thing, angle))

    actors = {name: {"use": name} for name in ("fast_learner", "complete_learner")}
    actors["memory"] = {"use": "memory", "with": {"folder": str(tmp_path)}}
    with cogarch.start({"external": ["*"], "actors": actors}, host="stepped") as run:
        models = run.board.watch("model")

        def change(wish):
            return run.board.ask("memory/change", wish).value["view_ids"]

        given = change(Teach("cup", [view(CUP, 0)])) + change(Teach("box", [view(BOX, 0)]))
        sound = change(SelfTeach("cup", [view(CUP, 40)]))
        _, slipped = change(SelfTeach("cup", [view(CUP, 20), view(BOX, 30)]))
        run.advance(10)

        assert run.board.get("catalogue").value["objects"][0]["self_taught"] == sound
        learned = []
        while sorted(learned) != given + sound:
            learned = [view for _, views in models.next(1).value["objects"] for view in views]
            assert slipped not in learned


def test_a_surely_named_track_teaches_its_new_sides_and_nothing_that_it_slips_onto(tmp_path):
    actors = {name: {"use": name} for name in ("complete_learner", "supervisor", "clvq")}
    actors["memory"] = {"use": "memory", "with": {"folder": str(tmp_path)}}
    mug = render(0), position("mug", 0)
    turned = (
        cv2.resize(mug[0], None, fx=1, fy=0.28, interpolation=cv2.INTER_AREA),
        tuple(np.multiply(mug[1], (1, 0.28) * 2)),
    )
    with cogarch.start({"external": ["*"], "actors": actors}, host="stepped") as run:
        known = run.board.ask("memory/change", Teach("mug", [View.of(*mug)])).value["object_id"]

        def self_taught_after(track, score, *look):
            run.board.put("glimpse", Glimpse("desk", track, 0.0, View.of(*look), known, score))
            run.advance(6)
            return len(run.board.get("catalogue").value["objects"][0]["self_taught"])

        assert self_taught_after(1, 0.55, *turned) == 0  # recognition was never sure of this track
        assert self_taught_after(2, 0.9, *mug) == 0  # it knows this side
        assert self_taught_after(2, 0.9, render(0), position("calculator", 0)) == 0
        assert self_taught_after(2, 0.55, *turned) == 1
        assert self_taught_after(2, 0.9, *turned) == 1
        assert len(run.board.get("model/complete").value["objects"][0][1]) == 2

        run.board.put("naming", Naming("desk", 2, known, right=False))
        assert self_taught_after(2, 0.9, *turned) == 0  # it was under way
        assert self_taught_after(3, 0.55, *turned) == 0
        assert self_taught_after(3, 0.55, *mug) == 0  # a convincing look, which vouches for its track
        assert self_taught_after(3, 0.55, *turned) == 1
        run.kill("complete_learner")
        assert self_taught_after(3, 0.9, *mug) == 1  # the old denial is not carried out again


def test_after_a_reload_to_another_memory_the_models_are_that_ones(tmp_path):
    for folder, thing in (("old", CUP), ("new", BOX), ("reference", BOX)):  # with the same ids and revision
        with Memory(tmp_path / folder) as memory:
            memory.teach(thing, [View.of(turntable.view(thing, 0))])

    def models(*folders):
        actors = {
            name: {"use": name, "with": {"config": "paper"}} for name in ("fast_learner", "complete_learner")
        }
        actors["memory"] = {"use": "memory", "with": {"folder": str(tmp_path / folders[0])}}
        with cogarch.start({"external": ["*"], "actors": actors}, host="stepped") as run:
            for folder in folders:
                run.reload({"memory.folder": str(tmp_path / folder)})
                run.advance(0.1)
                quick = run.board.get("model").value
                run.advance(5)
            complete = run.board.get("model").value
            assert quick["memory"] == complete["memory"] == run.board.get("catalogue").value["memory"]
            return quick["state"], complete["state"]

    np.testing.assert_equal(models("old", "new"), models("reference"))
