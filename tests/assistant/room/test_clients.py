"""Several clients at once, each with a camera and a conversation of its own."""

import numpy as np
import pytest

from cogarch_blackboard.work_router import WINDOW
from tests.assistant.room.staged_room import Headset, StagedRoom, spatial


def pair(room, first="Ada's Quest", second="phone", **fields):
    a, b = Headset(room, first, **fields), Headset(room, second, **fields)
    a.look("A", frames=1)
    b.look("C", frames=1)
    return a, b


def both_look(a, b):
    for _ in range(3):  # in the same instant, so that neither's frame may replace the other's
        a.send()
        b.send()
        a.run.advance(0.2)


def names(user):
    return [thing["name"] for thing in user.shown()]


@pytest.mark.parametrize("first", ["Ada's Quest", None])
def test_two_teach_at_once_and_never_get_each_others_selection(room, first):
    a, b = pair(room, first)
    b.click("C")
    assert a.hears("this is the jug")[0] == "nothing_selected"
    for user, ball in (a, "B"), (b, "C"), (a, "A"), (b, "C"):
        user.click(ball)
    for user, name in (a, "mug"), (b, "pen"):
        user.board.put("utterance", {"text": f"this is the {name}", "camera": user.camera})
    room.run.advance(3)
    both_look(a, b)
    answers = [entry.value for entry in a.board.history("answer")[1:]]
    assert [(each["name"], each["conversation"]) for each in answers] == [("mug", first), ("pen", "phone")]
    assert [each["position"] for each in answers] == [pytest.approx(room.balls[x], abs=0.05) for x in "AC"]
    assert ("mug" in names(a), names(b)) == (True, ["pen"])
    assert [user.say("what do you see?")["names"] for user in (a, b)] == [["mug"], ["pen"]]


def assert_each_teaches_its_own(room, a, b):
    assert [a.hears("this is the mug")[0], b.hears("this is the pen")[0]] == ["learned"] * 2
    both_look(a, b)
    places = [a.where("mug")["position"], b.where("pen")["position"]]
    assert places == [pytest.approx(room.balls[ball], abs=0.05) for ball in "AC"]


def test_a_click_is_not_replaced_by_anothers_while_both_wait_in_the_server(room):
    a, b = pair(room)
    for user, ball in [(a, "B")] * WINDOW + [(b, "C"), (a, "A")]:
        user.click(ball)
    assert_each_teaches_its_own(room, a, b)
    assert len(a.board.history("selection")) < 20  # a camera's own older clicks are skipped


@pytest.mark.parametrize("first", ["Ada's Quest", None])
@pytest.mark.parametrize("waited", [0.01, 0.5])
def test_both_selections_outlast_a_restart_of_the_dialogue(room, first, waited):
    a, b = pair(room, first)
    a.click("B")
    both_look(a, b)
    a.click("A")
    b.click("C")
    room.run.advance(waited)
    room.run.kill("dialogue")
    assert_each_teaches_its_own(room, a, b)


@pytest.mark.parametrize("actor", ["scene", "dialogue"])
def test_after_a_restart_who_names_no_camera_is_not_taken_for_the_first_to_send(room, actor):
    a, b = pair(room, None)
    b.click("C")
    both_look(a, b)
    room.run.kill(actor)
    b.look(frames=1)
    if actor == "scene":
        a.click("A")
    a.board.put("utterance", {"text": "this is the mug"})
    b.look(frames=1)
    both_look(a, b)
    answer = a.board.get("answer").value
    assert answer["conversation"] is None
    assert answer["status"] == ("learned" if actor == "scene" else "nothing_selected")


def test_each_has_its_own_it_undo_question_and_menu(room):
    a, b = pair(room)
    a.teach("A", "mug")
    assert b.hears("undo")[0] == "failed"
    b.teach("C", "pen")
    assert a.hears("it is red") == ("learned", "mug")
    assert a.hears("this is the cup")[0] == "question"
    assert [b.hears(text)[0] for text in ("yes", "cancel", "Menu")] == ["not_understood", "cancelled", "menu"]
    keys = "buttons/Ada%27s%20Quest", "buttons/phone", "buttons"
    assert [a.board.get(key).value["buttons"][0]["label"] for key in keys] == ["Yes", "Teach", "Menu"]
    room.run.kill("dialogue")
    a.board.put("overheard", {"text": "yes", "spoken": True, "camera": a.camera})
    room.run.advance(1)
    assert b.hears("undo") == ("undone", "pen")
    assert b.say("what do you know")["names"] == ["cup"]


@pytest.mark.parametrize(("space", "scenes"), [("lab", 1), ("lab", 2), (None, 1)])
def test_what_one_saw_another_in_the_same_space_can_ask_for(tmp_path, space, scenes):
    with StagedRoom(tmp_path, scenes, A=(-1, 1, -1.5), C=(0.5, 1, 1.5)) as room:
        a, b = pair(room, "left", "phone", space=space)  # these fall to different replicas
        a.teach("A", "mug")
        both_look(a, b)
        answer = b.where("mug")
        assert (answer["status"], answer["box"], "camera left" in answer["text"]) == ("last_seen", None, True)
        assert answer["position"] == (pytest.approx(room.balls["A"], abs=0.05) if space else None)
        assert answer["text"].startswith("The mug is behind you") == bool(space)
        a.look("C")
        b.look(room.balls.pop("A"))
        assert bool(a.where("mug")["missing_from"]) == bool(space)


def test_a_unity_client_is_told_why_it_gets_no_position_and_shares_them_once_it_converts(room, caplog):
    a, b = (
        Headset(room, "phone", axes="openxr", space="lab"),
        Headset(room, "quest", axes="unity", space="lab"),
    )
    a.teach("A", "mug")
    b.look("C")
    answer = b.where("mug")
    assert (answer["position"], "left-handed axes" in answer["text"]) == (None, True)
    assert "share no positions" in caplog.text
    converted = np.array(spatial(b.pose, axes="unity")["to_world"])
    converted[[2, 6, 8, 9, 11]] *= -1  # as the manual says
    b.fields = {"axes": "openxr", "space": "lab"}
    assert converted == pytest.approx(spatial(b.pose, axes="openxr")["to_world"])
    b.look()
    assert b.where("mug")["position"] == pytest.approx(room.balls["A"], abs=0.05)


def test_who_names_no_camera_means_the_only_one_and_never_one_of_several(room):
    a, anybody = Headset(room, "quest"), Headset(room)
    a.look("A", frames=1)
    anybody.pose = a.pose
    anybody.click("A")
    answer = anybody.say("this is the mug")
    assert (answer["status"], answer["conversation"]) == ("learned", "quest")
    Headset(room, "phone").look("A", frames=1)
    anybody.click("B")
    answer = anybody.say("this is the pen")
    assert (answer["status"], "several cameras" in answer["text"]) == ("nothing_selected", True)
