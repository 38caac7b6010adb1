"""One frame's geometry, and what a track's looks make of it."""

import msgspec
import numpy as np
import pytest

from cogarch.assistant.dialogue.directions import way_to
from cogarch.assistant.room.estimate import Estimate
from cogarch.assistant.room.locator import Locator
from cogarch.assistant.room.room import Room
from cogarch.assistant.room.shot import Shot, outline_in
from cogarch.geometry import box_of, widened
from cogarch.messages import Detected, Found, Frame, Spatial, Tracked
from cogarch.spatial import World
from cogarch.vision import simulated_desk
from tests.assistant.room.staged_room import EYES, HEIGHT, WIDTH, drawn, masks_in, pose, spatial

BALL = 0.3, 1.3, -1.0
IMAGE, DEPTH = drawn({"A": BALL}, pose())
MASK = masks_in(IMAGE)["A"]
BOX = box_of(MASK)


def frame(to_world=None, depth=None, image=IMAGE, number=0, **fields):
    given = spatial(pose() if to_world is None else to_world, depth, **fields)
    return Frame("camera", number, 0, image, spatial=msgspec.convert(given, Spatial))


def position(depth, box=BOX, mask=MASK):
    outline = outline_in(None if mask is None else mask.view(np.uint8), box, (WIDTH, HEIGHT))
    return Estimate(Shot(frame(depth=depth), 0).observe(box, outline)).located[0]


@pytest.mark.parametrize("mask", [MASK, None])
def test_holes_background_and_something_thin_in_front_do_not_move_it(mask):
    depth = DEPTH.copy()
    depth[:, int(BOX[0]) + 18 : int(BOX[0]) + 22] = 500
    depth[np.random.default_rng(0).random(depth.shape) < 0.7] = 0
    assert position(depth, widened(BOX, 0.25), mask) == pytest.approx(BALL, abs=0.02)


def test_the_background_in_a_ring_is_not_taken_for_it():
    inner = masks_in(drawn({"A": np.add(EYES, np.subtract(BALL, EYES) * 1.3)}, pose())[0])["A"]
    assert position(np.where(inner, 5000, DEPTH), mask=MASK & ~inner) == pytest.approx(BALL, abs=0.02)


def test_a_thing_that_is_one_hole_gets_no_position_from_what_is_behind_it():
    assert position(np.where(MASK, 0, DEPTH), mask=np.roll(MASK, 3, axis=1)) is None


@pytest.mark.parametrize("seed", range(5))
def test_shaky_boxes_give_a_position_within_its_spread_and_none_from_one_spot(seed):
    chance = np.random.default_rng(seed)

    def estimate(stride):
        poses = [pose((stride * step, 1.5, 0), BALL) for step in range(12)]
        box = WIDTH / 2 - 15, HEIGHT / 2 - 15, WIDTH / 2 + 15, HEIGHT / 2 + 15
        slips = chance.normal(0, 3, (12, 2)) + np.outer(np.arange(12) == 7, (25, 0))
        first, *looks = (
            Shot(frame(p), 0).observe(np.tile(s, 2) + box) for p, s in zip(poses, slips, strict=True)
        )
        result = Estimate(first)
        for seen in looks:
            result.add(seen)
        return result

    walked = estimate(0.06)
    assert np.linalg.norm(walked.position - BALL) < 2 * walked.spread < 0.2
    assert estimate(0.004).position is None


class Located:
    def __init__(self):
        self.room = Room(World(camera="camera"))
        self.locator = Locator("camera", {self.room.world: self.room}, range(9), lambda box: False)

    def places(self):
        return [spot.estimate.located[0] for spot in self.room.objects[1].standing()]


def test_a_late_detection_has_the_pose_of_its_own_frame():
    located = Located()
    located.locator.see(frame(depth=DEPTH), 0, [], set())
    located.locator.see(frame(pose(towards=(1, 1.5, 0)), DEPTH, number=1), 1, [], set())
    located.locator.searched(Found("camera", 0, 0, 1, [Detected(1, 0.9, BOX)]))
    assert located.places() == [pytest.approx(BALL, abs=0.02)]


def test_a_track_that_slips_onto_a_neighbour_does_not_take_the_place_along():
    located, (image, depth) = Located(), drawn({"A": BALL, "B": (-0.1, 1.3, -1)}, pose())
    for number, ball in enumerate("AABBBB"):
        thing = Tracked(7, "mug", 1.0, box_of(masks_in(image)[ball]), [], 1)
        located.locator.see(frame(depth=depth, image=image, number=number), number, [thing], {7})
    assert (located.places(), located.locator.doubtful()) == ([pytest.approx(BALL, abs=0.02)], {7})


@pytest.mark.parametrize(
    ("place", "words"),
    [
        ((0, 0, 0.9), "behind you, about one and a half metres away"),
        ((-3, 1.5, -3), "in front of you to the left, about four metres away"),
        ((1, 2.2, 0), "to your right, high up, about a metre away"),
        ((0, 1.3, 0), "below you, about 20 centimetres away"),
    ],
)
@pytest.mark.parametrize("towards", [(0, 1.5, -1), (0, 0, -0.5), (0, 0, -0.01), (0, 3, -0.01)])
def test_directions_do_not_depend_on_how_the_head_is_tilted_or_which_way_is_up(place, words, towards):
    z_up = np.array([[1, 0, 0, 0], [0, 0, -1, 0], [0, 1, 0, 0], [0, 0, 0, 1]])
    assert way_to(place, Shot(frame(pose(EYES, towards), up=(0, 1, 0)), 0).viewpoint) == words
    robot = Shot(frame(z_up @ pose(EYES, towards), up=(0, 0, 9.81)), 0).viewpoint
    assert way_to((z_up[:3, :3] @ place).tolist(), robot) == words


def test_the_simulated_desks_poses_keep_its_things_in_one_place():
    def place(time):
        shot = Shot(Frame("camera", 0, 0, simulated_desk.render(0), spatial=simulated_desk.spatial(time)), 0)
        return Estimate(shot.observe(simulated_desk.position("tape", time))).located[0]

    assert [place(time) for time in (0, 4, 12)] == [pytest.approx((0.228, 0, 0.065), abs=0.002)] * 3
