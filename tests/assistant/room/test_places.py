"""Positions in the answers, while the user walks about and things move."""

import numpy as np
import pytest

from tests.assistant.room.staged_room import EYES, Headset, StagedRoom

AWAY = 0, 1.5, 3


def near(position, within=0.05):
    return pytest.approx(position, abs=within)


@pytest.mark.parametrize("axes", ["opencv", "openxr", "unity"])
def test_the_answer_guides_from_the_present_pose_in_any_axes(room, axes):
    user, mirror = Headset(room, axes=axes), (1, 1, -1 if axes == "unity" else 1)
    user.teach("A", "mug")
    user.teach("B", "lunch box")
    answer = user.where("mug")
    assert (answer["status"], answer["position"]) == ("visible", near(np.multiply(room.balls["A"], mirror)))
    assert "about two metres away" in answer["text"]
    user.look((1, 1.5, 0.3))
    answer = user.where("mug")
    assert answer["text"].startswith(
        "The mug is behind you to the left, about two metres away, next to the lunch box. I last saw it"
    )
    assert (answer["status"], answer["position"]) == ("last_seen", near(np.multiply(room.balls["A"], mirror)))
    assert 0 < answer["spread"] < 0.1
    assert answer["picture"]
    assert answer["ray"]["origin"] == near(EYES)
    user.look((-3, 0, 0), origin=(-1, 1.5, -0.7))
    assert user.where("mug")["text"].startswith("The mug is to your right, about a metre away")


def test_a_picture_that_lies_on_its_side_does_not_turn_left_and_right(room):
    user = Headset(room, up=(0, 1, 0))
    user.teach("A", "mug")
    user.look((-0.3, 1, -1.5))
    user.pose = user.pose @ [[0, -1, 0, 0], [1, 0, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]]
    user.look()
    answer = user.where("mug")
    assert answer["status"] == "visible"
    assert answer["text"].startswith("The mug is in front of you to the left")


def test_without_depth_it_is_a_ray_until_the_user_has_moved(room):
    user = Headset(room, depth=False)
    user.teach("A", "mug")
    user.look("B", origin=(0.04, 1.5, 0))
    user.look(AWAY)
    answer, way = user.where("mug"), np.subtract(room.balls["A"], EYES)
    assert (answer["position"], answer["spread"]) == (None, None)
    assert answer["ray"]["direction"] == near(way / np.linalg.norm(way))
    assert answer["text"].startswith("The mug is behind you to the right. ")
    for x in np.linspace(0, -1, 5):  # each look is a new track
        user.look("A", origin=(x, 1.5, 0), frames=2)
        user.look(AWAY, origin=(x, 1.5, 0), frames=1)
    assert user.where("mug")["position"] == near(room.balls["A"])


def teach_and_carry_the_mug(room, user):
    """It is carried in view, and only its track tells what it is."""
    user.teach("A", "mug")
    room.recognise(A=None)
    for x in np.linspace(-1, -1.7, 8):
        room.balls["A"] = x, 1, -1.5
        user.look(frames=1)


def test_a_position_follows_a_thing_that_is_carried_in_view(room):
    user = Headset(room)
    teach_and_carry_the_mug(room, user)
    user.look(frames=8)
    user.look(AWAY)
    answer = user.where("mug")
    assert (answer["position"], "Another" in answer["text"]) == (near(room.balls["A"]), False)


def test_from_one_spot_and_without_depth_the_ray_follows_and_an_empty_place_shows(room):
    user = Headset(room, depth=False)
    teach_and_carry_the_mug(room, user)
    user.look()
    answer, way = user.where("mug"), np.subtract(room.balls.pop("A"), EYES)
    assert (answer["status"], answer["ray"]["direction"]) == ("visible", near(way / np.linalg.norm(way)))
    user.look()
    assert user.where("mug")["missing"]


def test_a_thing_that_is_moved_between_the_click_and_its_name_is_where_it_was_put(room):
    user = Headset(room)
    user.look("A")
    user.click("A")
    for x in -1, -1.3, -1.6, -1.6:
        room.balls["A"] = x, 1, -1.5
        user.look(frames=2)
    assert user.say("this is the mug")["position"] == near(room.balls["A"])
    user.look(AWAY)
    assert user.where("mug")["position"] == near(room.balls["A"])


def test_a_thing_that_has_left_the_view_by_the_time_it_is_outlined_has_the_place_of_the_click(room):
    user = Headset(room)
    user.look("A")
    user.click("A")
    room.run.advance(0.01)
    user.look(AWAY, frames=1)
    assert (user.say("this is the mug")["status"], user.board.get("selection").value["track"]) == (
        "learned",
        None,
    )
    assert user.where("mug")["position"] == near(room.balls["A"])


def test_a_thing_is_moved_unseen_then_taken_away_and_then_put_back(room):
    user = Headset(room)
    user.teach("A", "mug")
    user.look(AWAY)
    there = room.balls["A"] = 2.5, 1, 0
    user.look("A")
    user.look((0, 1.5, -1), origin=(-1.5, 1.5, -2.5))  # nearer to where it was
    answer = user.where("mug")
    assert (answer["position"], answer["missing_from"]) == (near(there), None)

    del room.balls["A"]
    user.look(there)
    answer = user.where("mug")
    assert answer["text"].startswith("The mug is no longer where I last saw it")
    assert (answer["position"], answer["missing_from"]) == (None, near(there))

    room.balls["A"] = there
    user.look(there)
    user.look(AWAY)
    assert user.where("mug")["position"] == near(there)


@pytest.mark.parametrize("why", ["overlooked", "hidden", "far away"])
def test_a_thing_that_is_not_recognised_is_not_said_to_be_gone(room, why):
    user, place = Headset(room), room.balls["A"]
    user.teach("A", "mug")
    user.look(AWAY)
    room.recognise(A=None)
    if why == "hidden":
        room.balls["B"] = tuple(np.add(place, EYES) / 2)
    elif why == "far away":
        del room.balls["A"]
    user.look(place, origin=(1, 1.5, 3) if why == "far away" else EYES, frames=15)
    assert user.where("mug")["position"] == near(place)


def test_of_two_the_answer_gives_the_nearer_and_the_other_when_that_has_gone(room):
    user, balls = Headset(room), room.balls
    user.teach("A", "mug")
    balls["D"] = 0.4, 1, -1.5
    room.recognise(D=("mug", 0.9))
    user.look((-0.3, 1, -1.5))
    for ball, x in ("A", -1), ("D", 0.4):
        user.look(AWAY, origin=(x, 1.5, 0))
        answer = user.where("mug")
        assert (answer["position"], "Another is behind you" in answer["text"]) == (near(balls[ball]), True)
    user.look(balls.pop("D"), origin=(0.6, 1.5, -0.2))
    assert user.where("mug")["position"] == near(balls["A"])


def test_a_weak_match_gets_the_name_only_where_the_thing_was_left(room):
    user = Headset(room)
    user.teach("A", "mug")
    room.recognise(A=("mug", 0.4), C=("mug", 0.4))
    user.look("C")
    assert user.shown() == []
    user.look("A", origin=(-0.4, 1.5, 0))
    assert [(thing["name"], thing["position"]) for thing in user.shown()] == [("mug", near(room.balls["A"]))]


@pytest.mark.parametrize(("score", "frames"), [(0.6, 10), (0.75, 3)])
def test_a_doubtful_match_across_the_room_does_not_move_it(room, score, frames):
    user = Headset(room)
    user.teach("A", "mug")
    room.recognise(C=("mug", score))
    user.look("C", frames=frames)
    assert [thing["doubtful"] for thing in user.shown()] == [True]
    answer = user.where("mug")
    assert (answer["position"], "something like it" in answer["text"]) == (near(room.balls["A"]), True)


def test_a_fair_match_that_lasts_moves_it(room):
    user = Headset(room)
    user.teach("A", "mug")
    room.recognise(C=("mug", 0.75))
    user.look("C", frames=12)
    user.look((3, 1.5, 0))
    assert user.where("mug")["position"] == near(room.balls["C"])


@pytest.mark.parametrize(("depth", "looks_away"), [(True, False), (True, True), (False, False)])
def test_a_look_alike_that_is_given_its_own_name_no_longer_holds_the_others_place(room, depth, looks_away):
    user = Headset(room, depth=depth)
    user.teach("A", "mug")
    room.recognise(C=("mug", 0.9))
    user.look("C")
    room.recognise(C=None)
    if looks_away:
        user.look((3, 1.5, 0))
    user.teach("C", "cup")
    user.look((3, 1.5, 0))
    answer, way = user.where("mug"), np.subtract(room.balls["A"], EYES)
    assert answer["ray"]["direction"] == near(way / np.linalg.norm(way))
    assert "Another" not in answer["text"]


def test_a_thing_is_not_moved_onto_one_that_is_better_known_as_another(room):
    user = Headset(room)
    user.teach("C", "cup")
    user.teach("A", "mug")
    room.recognise(C=("mug", 0.9))
    user.look("C", frames=12)
    user.look((3, 1.5, 0))
    assert user.where("mug")["position"] == near(room.balls["A"])


def test_a_forgotten_object_keeps_no_other_off_its_place(room):
    user = Headset(room)
    user.teach("C", "cup")
    user.teach("A", "mug")
    user.say("forget the cup")
    room.recognise(C=("mug", 0.9))
    user.look("C", frames=12)
    user.look((3, 1.5, 0))
    assert user.where("mug")["position"] == near(room.balls["C"])


def test_a_thing_keeps_its_place_when_one_that_partly_hides_it_is_taught(room):
    user = Headset(room)
    user.teach("A", "bowl")
    user.look((3, 1.5, 0))
    bowl = room.balls["A"] = 0, 1, -1.5
    room.balls["B"] = 0, 1.06, -1.47
    user.look("A")
    user.teach("B", "cup")
    user.look((3, 1.5, 0))
    assert user.where("bowl")["position"] == near(bowl, 0.08)


def test_a_thing_that_is_put_in_anothers_place_is_believed_there(room):
    user = Headset(room)
    user.teach("C", "cup")
    user.teach("A", "mug")
    user.look((3, 1.5, 0))
    room.balls["A"] = room.balls.pop("C")
    user.look("A", frames=12)
    user.look((3, 1.5, 0))
    assert user.where("mug")["position"] == near(room.balls["A"])
    assert user.where("cup")["missing"]


def test_a_place_goes_when_a_person_denies_what_lies_there(room):
    user = Headset(room)
    user.teach("A", "mug")
    room.recognise(C=("mug", 0.9))
    user.look("C")
    assert user.where("mug")["position"] == near(room.balls["C"])
    user.click("C")
    assert user.hears("this is not the mug")[0] == "corrected"
    user.look()
    user.look((3, 1.5, 0))
    assert user.where("mug")["position"] == near(room.balls["A"])


@pytest.mark.parametrize(
    ("first", "second", "offered"),
    [
        ({"space": "lab"}, {"space": "lab"}, True),
        ({"space": "lab"}, {"space": "home"}, False),
        ({"space": "lab"}, {"space": "lab", "axes": "unity"}, False),
        ({"space": "lab"}, {}, False),
        ({}, {}, False),
    ],
)
def test_positions_outlast_the_run_in_their_own_named_space_alone(tmp_path, first, second, offered):
    with StagedRoom(tmp_path, A=(-1, 1, -1.5)) as room:
        Headset(room, **first).teach("A", "mug")
    with StagedRoom(tmp_path, A=(-1, 1, -1.5)) as room:
        user = Headset(room, **second)
        user.look(AWAY)
        answer = user.where("mug")
        assert answer["position"] == (near(room.balls["A"]) if offered else None)
        assert (bool(answer["ray"]), "behind you" in answer["text"]) == (offered, offered)
        user.look(room.balls.pop("A"))
        assert bool(user.where("mug")["missing_from"]) == offered


def test_positions_without_a_space_outlast_the_restart_of_any_actor(room):
    user = Headset(room)
    user.teach("A", "mug")
    for actor in ("memory", "scene", "dialogue", "camera"):
        room.run.kill(actor)
        user.look(AWAY)
        assert user.where("mug")["position"] == near(room.balls["A"])
