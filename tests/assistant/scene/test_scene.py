"""The scene's actor, with the test in the place of the tracker and the outliner."""

import numpy as np
import pytest

from cogarch.memory.records import KnownObject
from cogarch.messages import (
    Catalogue,
    Detected,
    Found,
    Frame,
    Outlined,
    Pointing,
    Region,
    Regions,
    Select,
    Source,
    TrackBox,
    Tracks,
)
from cogarch.testing import Harness
from cogarch.vision.simulated_desk import position, render
from cogarch_actors.scene import Scene

BOX = 100, 100, 200, 200
IMAGE = np.zeros((480, 640, 3), np.uint8)


class SceneHarness(Harness):
    number = 0

    def show(self, *tracks, candidates=6, image=IMAGE):
        """One more frame with its tracks. Returns the names that are published, by track."""
        self.number += 1
        self.put("frame", Frame(*self.stamp(), image), origin=f"frame {self.number}")
        self.put("tracks", Tracks(*self.stamp(), list(tracks), candidates), origin=f"frame {self.number}")
        return {thing.track: thing.name for thing in self.values("objects")[-1].objects}

    def stamp(self):
        return "camera", self.number, self.now

    def answer(self, key, value):
        self.put(f"reply/{key}", value, reply_to=self.entries(key)[-1].id)

    def find_the_mug(self):
        self.put("found", Found(*self.stamp(), 1, [Detected(1, 0.9, BOX)]))


@pytest.fixture
def scene():
    with SceneHarness(Scene) as scene:
        scene.put("catalogue", Catalogue(1, [KnownObject(1, "mug", [1], [], {})]))
        scene.show()
        yield scene


def test_a_track_is_glimpsed_again_when_its_picture_changes_and_not_when_its_box_is_redrawn(scene):
    def glimpses_after(box, image):
        scene.advance(1)
        scene.show(TrackBox(0, box), image=image)
        return len(scene.values("glimpse"))

    box, desk = position("calculator", 0), render(0)
    assert glimpses_after(box, desk) == 1
    assert glimpses_after(tuple(np.add(box, (-20, 0, 0, -30)).tolist()), desk) == 1
    assert glimpses_after(box, np.roll(desk, 25, axis=1)) == 2


def test_a_report_that_is_older_than_a_new_track_does_not_end_it(scene):
    scene.find_the_mug()
    scene.answer("follow", TrackBox(0, BOX))
    assert scene.show() == {0: "mug"}
    assert scene.show(TrackBox(0, BOX)) == {0: "mug"}
    assert scene.show() == {}


def test_a_track_that_is_never_reported_ends(scene):
    scene.find_the_mug()
    scene.answer("follow", TrackBox(7, BOX))
    scene.advance(2)
    assert scene.show() == {}


def test_a_dropped_track_stays_away_while_old_reports_list_it(scene):
    assert scene.show(TrackBox(3, BOX)) == {3: None}
    scene.find_the_mug()
    scene.answer("follow", TrackBox(4, BOX))
    assert [wish.track for wish in scene.values("unfollow")] == [3]
    assert scene.show(TrackBox(3, BOX)) == {4: "mug"}


def test_a_track_is_not_dropped_while_it_is_being_selected(scene):
    scene.show(TrackBox(3, BOX))
    scene.put("select", Select(box=BOX))
    scene.answer("outline", Outlined(BOX, None))
    scene.put("regions", Regions(*scene.stamp(), []))  # attention has no interest in it
    scene.answer("follow", TrackBox(3, BOX))
    assert (scene.values("selection")[-1].track, scene.values("unfollow")) == (3, [])


@pytest.mark.parametrize("candidates", [0, 1])
def test_the_tracker_says_how_many_nameless_things_it_follows(scene, candidates):
    scene.show(candidates=candidates)
    for _ in range(2):
        scene.put("regions", Regions(*scene.stamp(), [Region(BOX, 1)]))
    assert len(scene.values("follow")) == candidates


def test_a_tracker_that_does_not_answer_is_reported_and_the_thing_can_still_be_taught(scene, caplog):
    scene.put("select", Select(box=BOX))
    scene.answer("outline", Outlined(BOX, None))
    scene.advance(11)
    selection = scene.values("selection")[-1]
    assert (selection.state, selection.track, len(selection.views)) == ("selected", None, 1)
    assert "the tracker does not follow a box of camera: no answer to follow" in caplog.text


def test_a_click_on_an_earlier_frame_is_carried_to_the_present(scene):
    scene.show()
    scene.put("select", Select(point=(150, 150), frame=1))
    scene.answer("carry", (300, 100, 400, 200))
    assert scene.values("outline")[-1].point == (350, 150)


def test_a_click_that_overtakes_its_frame_waits_for_it(scene):
    scene.put("select", Select(point=(150, 150), frame=3))
    scene.show()
    assert scene.values("outline") == scene.values("carry") == []
    scene.show()
    assert scene.values("outline")[-1].point == (150, 150)


def test_gaze_and_a_ray_point_and_select_without_a_hand(scene):
    for since, (tip, direction) in enumerate([((150, 150), None), ((150, 400), (0, -1))], 1):
        scene.put("pointing", Pointing(*scene.stamp(), tip, direction, resting_since=since, size=(640, 480)))
        scene.show(TrackBox(3, BOX), TrackBox(4, (400, 100, 500, 200)))
        assert scene.values("objects")[-1].pointed == 3
        scene.answer("outline", None)
    gaze, ray = scene.values("outline")
    assert (gaze.point, gaze.ray, gaze.hand) == ((150, 150), None, None)
    assert (ray.point, ray.ray.tip, ray.ray.direction, ray.hand) == (None, (150, 400), (0, -1), None)


def test_a_stopped_camera_has_nothing_in_view_and_its_things_were_last_seen_then(scene):
    scene.find_the_mug()
    scene.answer("follow", TrackBox(0, BOX))
    for _ in range(10):
        scene.advance(1)
        scene.show(TrackBox(0, BOX))
    stopped = scene.now
    scene.advance(5)
    scene.put("source/camera", Source("client", lost=True), source="camera")
    assert scene.values("objects")[-1].objects == []
    assert scene.values("sightings")[-1][0].time == stopped
    scene.put("source/camera", Source("client"), source="camera")
    assert scene.show(TrackBox(0, BOX)) == {0: "mug"}


def test_names_and_late_results_of_one_memory_do_not_carry_over_to_another(scene):
    scene.find_the_mug()
    scene.answer("follow", TrackBox(0, BOX))
    assert scene.show(TrackBox(0, BOX)) == {0: "mug"}
    scene.put("catalogue", Catalogue(0, [KnownObject(1, "pen", [1], [], {})], memory="new"))
    scene.put("found", Found(*scene.stamp(), 5, [], memory="old"))
    scene.put("found", Found(*scene.stamp(), 0, [], memory="new"))
    sightings = len(scene.values("sightings"))
    assert scene.show(TrackBox(0, BOX)) == {0: None}
    assert (scene.values("objects")[-1].revision, len(scene.values("sightings"))) == (0, sightings)
