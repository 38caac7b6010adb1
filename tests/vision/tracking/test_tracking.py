import csv
import json
from itertools import islice, permutations

import cv2
import numpy as np
import pytest

from cogarch.geometry import iou, longer_side, scaled, widened
from cogarch.media.images import read_image
from cogarch.media.video import open_video
from cogarch.vision import simulated_desk as desk
from cogarch.vision.hand import polygon_mask
from cogarch.vision.tracking import Tracker


def play(tracker, frames, draw=desk.render):
    for frame in frames:
        tracker.update(draw(frame / 30), frame, frame / 30)
    return tracker


def started(*names, frame=0):
    tracker = play(Tracker(), [frame])
    return tracker, *(tracker.add(desk.position(name, frame / 30)) for name in names)


def visible(tracker):
    return {track.id: track.box for track in tracker.tracks if track.visible}


def test_boxes_stay_steady_on_a_drifting_noisy_desk():
    tracker, *ids = started(*desk.NAMES)
    noise, errors = np.random.default_rng(0).normal(0, 4, (3, 480, 640, 3)).astype(np.int8), []
    for frame in range(1, 150):
        tracker.update(cv2.add(desk.render(frame / 30), noise[frame % 3], dtype=cv2.CV_8U), frame, frame / 30)
        assert list(visible(tracker)) == ids
        errors.append(
            np.subtract(list(visible(tracker).values()), [desk.position(n, frame / 30) for n in desk.NAMES])
        )
    assert np.abs(errors).max() < 4
    assert np.abs(np.diff(errors, axis=0)).mean() < 0.3


def test_an_object_that_slides_away_is_followed_and_then_lost():
    tracker, tape, mug = started("tape", "mug", frame=595)
    assert iou(visible(play(tracker, range(596, 633)))[tape], desk.position("tape", 632 / 30)) > 0.85
    assert list(visible(play(tracker, range(633, 665)))) == [mug]
    assert [track.id for track in play(tracker, range(665, 720, 5)).tracks] == [mug]


def test_forgetting_the_past_keeps_the_tracks():
    tracker, mug = started("mug")
    play(tracker, range(10, 100, 10))
    assert tracker.carry(desk.position("tape", 0), 0)
    tracker.forget_past()
    assert tracker.carry(desk.position("tape", 0), 0) is None
    assert list(visible(play(tracker, [100]))) == [mug]


def test_an_object_that_vanishes_from_a_still_picture_is_lost():
    tracker, tape, mug = started("tape", "mug")
    without = desk.render(0)
    without[250:370, 490:610] = without[360:480, 490:610]
    assert list(visible(play(tracker, range(1, 10), lambda _: without))) == [mug]
    assert [track.id for track in tracker.tracks] == [tape, mug]
    assert [track.id for track in play(tracker, range(10, 50), lambda _: without).tracks] == [mug]


@pytest.mark.parametrize(("known", "pause"), [(True, 90), (False, 10)])
def test_ids_outlast_something_that_passes_in_front(known, pause):
    tracker, calculator = started("calculator")
    shown = []
    for frame, x in enumerate([*range(20, 260, 15), *[260] * pause, *range(260, 520, 15)], 1):
        image, arm = desk.render(frame / 30), [(x, 40), (x + 200, 40), (x + 200, 480), (x, 480)]
        image[polygon_mask(arm, image.shape)] = 90, 120, 170
        tracker.update(image, frame, frame / 30, arm if known else None)
        shown.append(calculator in visible(tracker))
    assert all(shown) == known
    assert iou(visible(tracker)[calculator], desk.position("calculator", frame / 30)) > 0.9


def test_skipped_frames_a_new_size_and_dimmed_light():
    tracker, mug = started("mug")
    play(tracker, range(7, 70, 7), lambda time: cv2.convertScaleAbs(desk.render(time), alpha=1 - time / 5))
    play(
        tracker,
        [70],
        lambda time: cv2.resize(cv2.convertScaleAbs(desk.render(time), alpha=0.55), None, fx=3, fy=3),
    )
    assert iou(visible(tracker)[mug], scaled(desk.position("mug", 70 / 30), 3)) > 0.9


@pytest.mark.parametrize(("name", "then", "now"), [("mug", 1, 120), ("tape", 601, 632)])
def test_a_late_box_is_carried_to_the_present_even_from_a_skipped_frame(name, then, now):
    tracker = play(Tracker(), range(then - 1, now + 1, 2))
    box, expected = desk.position(name, then / 30), desk.position(name, now / 30)
    assert iou(box, expected) < 0.85
    assert iou(tracker.carry(box, then), expected) > 0.9
    assert tracker.tracks == []
    assert iou(visible(tracker)[track] if (track := tracker.add(box, then)) else box, expected) > 0.9


def test_a_click_on_a_bare_surface_goes_with_the_camera():
    tracker = play(Tracker(), range(60))
    moved = np.subtract(desk.position("calculator", 59 / 30), desk.position("calculator", 0))
    assert tracker.carry((300, 270, 350, 320), 0) == pytest.approx(
        moved + np.array([300, 270, 350, 320]), abs=4
    )


def test_late_detections_correct_their_track():
    truth = desk.position("calculator", 0)
    rough = tuple(np.add(truth, (25, 25, 25, 25)))
    tracker = play(Tracker(), [0])
    track = tracker.add(rough)
    play(tracker, range(1, 30))
    now = desk.position("calculator", 29 / 30)
    before = iou(visible(tracker)[track], now)
    assert tracker.add(truth, 0) == track
    assert before + 0.1 < iou(visible(tracker)[track], now) < 0.9

    mask = desk.render(0).max(axis=2) < 90
    mask[:, :280] = mask[:, 430:] = mask[260:] = False
    assert tracker.add(truth, 0, mask) == track
    assert tracker.add(rough, 0) == track
    assert list(visible(tracker)) == [track]
    assert iou(visible(tracker)[track], now) > 0.93


def test_a_detection_from_before_a_track_began_joins_it():
    tracker = play(Tracker(), range(30))
    track = tracker.add(desk.position("mug", 29 / 30))
    assert tracker.add(desk.position("mug", 0), 0) == track


def test_what_cannot_be_carried_is_refused():
    mug = desk.position("mug", 0)
    assert Tracker().add(mug) is None
    tracker = play(Tracker(history=5), range(0, 100, 10))
    assert tracker.add(mug, 0) is None
    assert tracker.add((700, 0, 800, 100)) is None
    assert tracker.add((0, 0, float("nan"), 100)) is None
    assert play(Tracker(), range(598, 670, 2)).add(desk.position("tape", 20), 600) is None


def test_a_still_picture_is_remembered_however_long_it_lasts():
    tracker, still = Tracker(history=5), desk.render(0)
    box = desk.position("mug", 0)
    assert play(tracker, range(100), lambda _: still).carry(box, 0) == pytest.approx(box)


def test_every_cut_between_tables_ends_the_tracks(real_data):
    drawn = [desk.render(0), cv2.flip(desk.render(0), -1), np.roll(desk.render(0), 200, 0)[..., ::-1].copy()]
    tables = [read_image(path) for path in sorted(real_data.glob("tables/*.jpg"))] if real_data else drawn
    for before, after in permutations(tables, 2):
        tracker, box = Tracker(), (220, 130, 420, 330)
        tracker.update(before, 0, 0)
        assert tracker.add(box)
        assert [track.visible for track in tracker.update(after, 1, 0.03)] == [False]
        assert tracker.add(box, 0) is None


def test_a_box_grows_with_a_zoom(real_data):
    frames, first, last = the_tours_zoom(real_data / "tour") if real_data else a_drawn_zoom()
    tracker = Tracker()
    for frame, (time, image) in enumerate(frames):
        tracker.update(image, frame, time)
        if not tracker.tracks:
            tracker.add(first)
    assert iou(visible(tracker)[1], last) > 0.8


def the_tours_zoom(folder):
    """Its frames with their times, and an object's box in the first and in the last."""
    taught, asked = json.loads((folder / "expected.json").read_text())[2:4]
    with open_video(folder / "camera.mp4", every=0.1) as video:
        frames = [(time, image) for time, image in video if taught["end"] + 1 <= time < asked["end"] + 1.1]
    return frames, tuple(taught["box"]), tuple(asked["box"])


def a_drawn_zoom():
    image, box = desk.render(0), desk.position("calculator", 0)
    zooms = [cv2.getRotationMatrix2D((320, 200), 0, factor) for factor in np.linspace(1, 1.6, 40)]
    frames = [(index / 10, cv2.warpAffine(image, zoom, (640, 480))) for index, zoom in enumerate(zooms)]
    return frames, box, (*(zooms[-1] @ (*box[:2], 1)), *(zooms[-1] @ (*box[2:], 1)))


def test_a_dark_thing_is_followed_while_it_is_tilted_and_moved(real_data):
    tracker, overlaps = Tracker(), []
    frames = frames_of(real_data / "videos/cup.mp4") if real_data else a_drawn_tilt()
    for frame, (time, image) in enumerate(frames):
        black = cv2.morphologyEx(cv2.inRange(image, (0, 0, 0), (45, 45, 35)), cv2.MORPH_OPEN, np.ones((9, 9)))
        x, y, width, height = cv2.boundingRect(black)
        tracker.update(image, frame, time)
        if frame == 0:
            tracker.add((x, y, x + width, y + height))
        overlaps.append(iou(visible(tracker)[1], (x, y, x + width, y + height)))
    assert np.quantile(overlaps, 0.1) > 0.5
    assert np.median(overlaps) > 0.75


def frames_of(path):
    with open_video(path) as video:
        yield from video


def a_drawn_tilt():
    ground, bottle = np.maximum(desk.render(0), 70), np.zeros((480, 640, 3), np.uint8)
    bottle[150:330, 280:360] = 20
    cv2.putText(bottle, "ink", (290, 250), cv2.FONT_HERSHEY_SIMPLEX, 1.2, (230, 230, 230), 3)
    for frame in range(90):
        motion = cv2.getRotationMatrix2D((320, 240), 30 * np.sin(frame / 15), 1)
        motion[0, 2] += 100 * np.sin(frame / 20)
        moved = cv2.warpAffine(bottle, motion, (640, 480), flags=cv2.INTER_NEAREST)
        yield frame / 30, np.where(moved > 0, moved, ground)


@pytest.mark.parametrize("first", [501, 510, 520])
def test_a_white_mug_does_not_spread_over_a_table_that_the_exposure_turns_white(real_data, first):
    frames, circles = the_walks_mug(real_data / "walk") if real_data else a_drawn_white_mug()
    (x, y, radius), tracker = circles[first], Tracker()
    for frame, (time, image) in islice(enumerate(frames), first, 690):
        tracker.update(image, frame, time)
        if frame == first:
            tracker.add(widened((x, y, x, y), 0, 1.2 * radius))
        if frame == 640:
            assert longer_side(visible(tracker)[1]) < 3 * circles[frame][2]
    assert not visible(tracker)  # it has left the picture


def the_walks_mug(folder):
    """The frames with their times, and by frame the mug's centre and radius."""
    with (folder / "places.csv").open(newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["name"] == "white mug"]
    circles = {int(row["frame"]): [float(row[c]) for c in ("x", "y", "radius")] for row in rows}
    return frames_of(folder / "camera.mp4"), circles


def a_drawn_white_mug():
    """From the walk's frame 500 the camera pans away from it, and the picture grows brighter."""
    room = np.hstack([desk.render(0), desk.render(0)[:, ::-1]])
    room[260:, 200:760] = 185
    cv2.circle(room, (460, 370), 40, (240, 240, 240), -1)
    cv2.ellipse(room, (460, 350), (28, 12), 0, 0, 360, (110, 110, 110), -1)

    pans = {number: (number - 500) ** 2 // 64 for number in range(500, 690)}

    def frame(pan):
        return cv2.convertScaleAbs(room[:, pan : pan + 640], alpha=1 + min(pan / 900, 0.25))

    frames = ((number / 30, frame(pans[number]) if number in pans else None) for number in range(690))
    return frames, {number: (460 - pan, 370, 40) for number, pan in pans.items()}
