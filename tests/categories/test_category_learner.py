"""The learner and its guards, on every third view of ten objects on a turntable."""

import numpy as np
import pytest
from msgspec.structs import replace

from cogarch import CogarchError
from cogarch.categories.describers import PretrainedDescriber
from cogarch.categories.detectors import Detector
from cogarch.categories.groups import PROBABLY, Groups
from cogarch.categories.kept import Example, KeptViews
from cogarch.categories.learner import ROUNDS_PER_OBJECT, Learner
from cogarch.categories.settings import Settings
from cogarch.categories.supervisor import estimated_thresholds
from cogarch.categories.waiting import MOST_WAITING
from cogarch.media.images import read_image
from cogarch.memory.arrays import pack, unpack

RED_BOX, YELLOW_BOX, WHITE_CUP, GREEN_CUP, YELLOW_CAR, WHITE_CAR, TOMATO = 46, 54, 10, 43, 91, 69, 4
TAUGHT = {
    RED_BOX: ("red", "box"),
    YELLOW_BOX: ("yellow", "box"),
    WHITE_CUP: ("white", "cup"),
    GREEN_CUP: ("green", "cup"),
    YELLOW_CAR: ("yellow", "car"),
    WHITE_CAR: ("white", "car"),
}
BLUE_RING, YELLOW_BOAT, OTHER_WHITE_CUP = 94, 3, 18
SHAPES = Groups(dict.fromkeys(["box", "cup", "car"], "shape"), {"shape": True})


@pytest.fixture(scope="module")
def turns(coil):
    describe, numbers = PretrainedDescriber(), [*TAUGHT, TOMATO, BLUE_RING, YELLOW_BOAT, OTHER_WHITE_CUP]
    return {n: np.stack([describe(read_image(path)) for path in coil(n)[::3]]) for n in numbers}


def taught(turns, numbers=TAUGHT, **options):
    learner = Learner(**options)
    learner.revise({}, groups=SHAPES)
    for number in numbers:
        learner.teach(number, turns[number][:4], dict.fromkeys(TAUGHT[number], True))
    return learner


def answers(learner, turns):
    return learner.strengths(np.vstack(list(turns.values())))


def assert_alike(first, second):
    assert first.keys() == second.keys()
    for name in first:
        np.testing.assert_allclose(first[name], second[name], atol=1e-3)


def test_categories_carry_over_and_strangers_get_none(turns):
    learner = taught(turns)
    found = {n: set(learner.categorise(turns[n])) for n in (OTHER_WHITE_CUP, TOMATO, BLUE_RING)}
    assert found == {OTHER_WHITE_CUP: {"white", "cup"}, TOMATO: {"red"}, BLUE_RING: set()}


def test_one_view_teaches_a_colour_apart_from_a_shape(turns):
    learner = Learner()
    learner.teach(1, turns[YELLOW_BOX][:1], {"yellow": True, "box": True})
    assert [learner.categorise(turns[n]) for n in (YELLOW_BOAT, BLUE_RING, GREEN_CUP)] == [["yellow"], [], []]


def test_order_batching_and_forgetting_leave_no_trace(turns):
    expected = answers(taught(turns), turns)
    assert_alike(answers(taught(turns, reversed(TAUGHT)), turns), expected)
    at_once = Learner()
    at_once.revise(
        {n: (turns[n][:4], dict.fromkeys(said, True)) for n, said in TAUGHT.items()}, groups=SHAPES
    )
    assert_alike(answers(at_once, turns), expected)
    at_once.teach(TOMATO, turns[TOMATO][:4], {"green": True, "fruit": True})
    at_once.bootstrap(turns[TOMATO])
    at_once.revise({}, [TOMATO])
    assert_alike(answers(at_once, turns), expected)


def test_categories_do_not_depend_on_which_others_share_the_process(turns):
    shares = (
        bool,
        lambda part: part == "shape",
        lambda part: part != "shape",
    )  # a group is one part
    learners = [taught(turns, owns=owns) for owns in shares]
    for learner in learners:
        for number in TAUGHT:
            learner.bootstrap(turns[number][4:])
    whole, first, second = (answers(learner, turns) for learner in learners)
    assert first.keys() == {"box", "car", "cup"}
    assert_alike(first | second, whole)


def test_bootstrapping_confirms_labels_and_can_be_undone(turns):
    learner = taught(turns)
    before = answers(learner, turns)
    outcome = learner.bootstrap(turns[WHITE_CUP][4:])
    assert (outcome.outcome, outcome.object) == ("learned", WHITE_CUP)
    assert outcome.labels["cup"] > 0.5 and outcome.labels["box"] < -0.9
    assert not outcome.labels.keys() & {"red", "white"}  # a new side may have another colour
    assert answers(learner, turns)["cup"][48:72].min() > before["cup"][48:72].min()
    assert [entry.id for entry in learner.log] == [outcome.id]

    with pytest.raises(CogarchError, match="no self-taught round 99"):
        learner.undo(99)
    assert (learner.undo(outcome.id), learner.log) == (1, [])
    assert_alike(answers(learner, turns), before)


def test_doubtful_tracks_are_refused(turns):
    learner = taught(turns)
    tracks = [
        ("short", []),
        ("short", turns[RED_BOX][:3]),
        ("short", turns[RED_BOX][[5] * 20]),
        ("slipped", np.vstack([turns[RED_BOX][:12], turns[YELLOW_BOX][12:]])),
        ("slipped", np.vstack([turns[RED_BOX], turns[BLUE_RING][:1]])),
        ("novel", turns[YELLOW_BOAT]),
    ]
    assert [learner.bootstrap(track).outcome for _, track in tracks] == [why for why, _ in tracks]
    assert all(example.taught for example in learner.kept.examples)


def test_a_vote_never_overrules_a_person(turns):
    learner = taught(turns, config=Settings(guess_unsaid=True))
    learner.teach(TOMATO, turns[WHITE_CUP][12:13], {"cup": False})  # at odds with the same cup's other views
    assert "cup" in learner.categorise(turns[WHITE_CUP][6:18])
    outcome = learner.bootstrap(turns[WHITE_CUP][6:18])
    assert outcome.object == TOMATO and outcome.labels["box"] < 0 and outcome.labels.get("cup", 0) <= 0


def test_a_round_that_harms_the_remembered_views_is_taken_back():
    world = kinds(0)
    learner = Learner(Settings(features="own", familiar=0, linked=0, positive_threshold=0.1))
    said = [{f"kind {other}": other == kind for other in range(4)} for kind in range(4)]
    learner.revise({10 * k + o: (world[k, o, :3], said[k]) for k in range(4) for o in range(3)})
    before = learner.strengths(world[:, 7, 0])["kind 0"]
    outcome = learner.bootstrap(np.vstack([world[0, 0, :4], world[1, 5, :10]]))
    assert outcome.taken_back == ["kind 0"] and "kind 0" not in outcome.labels
    np.testing.assert_allclose(learner.strengths(world[:, 7, 0])["kind 0"], before, atol=1e-3)


def test_memory_stays_bounded(turns):
    learner = taught(turns, [RED_BOX], config=Settings(kept_views=2))
    outcomes = [learner.bootstrap(np.roll(turns[RED_BOX], shift, axis=0)[:14]).outcome for shift in range(12)]
    assert outcomes.count("learned") > ROUNDS_PER_OBJECT == len(learner.log)
    assert len(learner.kept.views) == 2 * (1 + ROUNDS_PER_OBJECT)


def test_thresholds_rise_with_the_false_alarms_of_held_out_objects():
    owners = np.repeat(np.arange(21), 4)
    labels = np.where(owners == 0, 1, -1)
    clean, noisy = labels > 0, (labels > 0) | ((owners < 6) & (np.arange(84) % 4 > 0))
    assert [estimated_thresholds(r, labels, owners) for r in (clean, noisy)] == [(0.25, 0.9), (0.75, 0.9)]


def test_state_survives_plain_serialisation(turns):
    first, second = taught(turns), Learner()
    first.bootstrap(turns[RED_BOX][4:])
    second.import_state(unpack(pack(first.export_state())))
    assert second.bootstrap(turns[WHITE_CAR][4:]) == first.bootstrap(turns[WHITE_CAR][4:])
    assert second.log == first.log
    assert_alike(answers(second, turns), answers(first, turns))


@pytest.mark.parametrize(
    ("views", "message"), [([[np.nan, 1]], "NaN"), ([], "at least one"), ([[1, 2, 3]], "3 features")]
)
def test_bad_vectors_are_refused_and_lose_nothing(views, message):
    learner = Learner(replace(Settings(), features="own"))
    learner.teach(1, [[1, 0]], {"left": True})
    with pytest.raises(CogarchError, match=message):
        learner.teach(1, views, {"left": False})
    assert [learner.categorise([view]) for view in ([1, 0], [0, 1], [0, 0])] == [["left"], [], []]


def kinds(seed, kinds=4, objects=8, views=20):
    """Vectors of look-alike kinds, as kind x object x view. Each object turns through three directions."""
    random = np.random.default_rng(seed)

    def parts(*shape):
        return random.normal(size=(*shape, 200)) / 200**0.5

    angles = np.linspace(0, 3, views)[:, None]
    sides = np.cos(angles) * parts(kinds, objects, 1) + np.sin(angles) * parts(kinds, objects, 1)
    own = 0.42 * parts(kinds, 1, 1) + 0.4 * parts(kinds, objects, 1)
    return 0.7 * parts(1, 1, 1) + own + 0.45 * sides + 0.15 * parts(kinds, objects, views)


def from_few(world, known=range(4)):
    learner = Learner(Settings(features="own"))
    learner.revise({kind: (world[kind, 0, :3], {f"kind {kind}": True}) for kind in known})
    return learner


def accuracy(learner, world):
    """Balanced, on the objects that nothing was learned from."""
    strengths, scores = learner.strengths(world[:, 4:].reshape(-1, 200)), []
    for name, each in strengths.items():
        rates = (each.reshape(len(world), -1) > 0).mean(axis=1)
        kind = int(name[-1])
        scores.append(50 * (rates[kind] + 1 - np.delete(rates, kind).mean()))
    return np.mean(scores)


def test_from_few_labels_and_no_negative_bootstrapping_gains_and_so_do_answers():
    scores = []
    for world in map(kinds, range(3)):
        learner = from_few(world)
        scores.append([accuracy(learner, world)])
        truth = {learner.bootstrap(world[k, o]).track: f"kind {k}" for o in range(4) for k in range(4)}
        scores[-1].append(accuracy(learner, world))
        for _ in range(8):
            question = learner.question()
            learner.answer(question, {question.category: False, truth[question.track]: True})
        scores[-1].append(accuracy(learner, world))
    seed, bootstrapped, asked = np.mean(scores, axis=0)
    assert seed < bootstrapped < asked and asked > (seed + 100) / 2


def test_new_sides_of_a_lone_object_do_not_widen_its_category():
    world = kinds(0)
    learner, strangers = from_few(world, [0]), world[1:].reshape(-1, 200)
    before = learner.strengths(strangers)
    assert learner.bootstrap(world[0, 0]).outcome == "learned" and before["kind 0"].any()
    assert_alike(learner.strengths(strangers), before)


def test_labels_are_what_was_said_or_else_what_follows_from_a_persons_words():
    said = [{"cup": 1}, {"box": 1}, {"box": 1, "red": 1}, {"red": -1}, {"cup": 0.5}]
    examples = [Example(n, n, np.ones((1, 2)), labels, taught=n < 4) for n, labels in enumerate(said)]
    groups = Groups({"cup": "shape", "box": "shape"}, {"shape": True})
    assert KeptViews(examples, groups, ["cup", "box", "red", "green"]).labels.tolist() == [
        [1, -1, 0, 0],
        [-1, 1, 0, 0],
        [-1, 1, 1, -PROBABLY],
        [0, 0, -1, 0],
        [0.5, 0, 0, 0],
    ]


def test_categories_that_go_together_do_not_count_against_each_other():
    world, learner = kinds(0), Learner(Settings(features="own"))
    learner.teach(0, world[0, 0], {"cup": True})
    learner.teach(1, world[0, 1], {"fragile": True})
    assert learner.categorise(world[0, 1]) == ["fragile"]
    learner.teach(0, world[0, 0], {"cup": True, "fragile": True})
    assert set(learner.categorise(world[0, 1])) == {"cup", "fragile"}


def test_it_asks_about_what_is_unsure_and_an_answer_overrules_a_guess(turns):
    learner = taught(turns)
    assert learner.question() is None
    cup, _, ring = (learner.bootstrap(turns[n]).track for n in (WHITE_CUP, YELLOW_BOAT, BLUE_RING))
    slipped = learner.bootstrap(np.vstack([turns[RED_BOX][:12], turns[TOMATO][12:]])).track
    again = learner.bootstrap(turns[BLUE_RING]).track
    assert len({cup, ring, slipped, again}) == 4 and len(learner.waiting) == 3
    asked = []
    while question := learner.question():
        asked.append(question)
        learner.answer(question, {})
    assert len(asked) == 2 and asked[0].worth >= asked[1].worth  # all has been said of the cup
    learner.answer(asked[0], {"boat": True})
    assert "boat" in learner.categorise(asked[0].views)
    with pytest.raises(CogarchError, match="no longer open"):
        learner.answer(asked[0], {"boat": True})

    world = kinds(0)
    learner = from_few(world)
    guess = learner.bootstrap(world[0, 0, 12:])
    assert guess.labels["kind 0"] > 0
    learner.answer(learner.question(), {"kind 0": False})
    assert learner.log == [] and "kind 0" not in learner.categorise(world[0, 0, 16:])


def test_waiting_tracks_are_bounded_and_survive_serialisation():
    learner, random = from_few(kinds(0)), np.random.default_rng(0)
    numbers = [learner.bootstrap(random.normal(size=(1, 200))).track for _ in range(MOST_WAITING + 5)]
    assert list(learner.waiting) == numbers[5:]
    (second := Learner(learner.settings)).import_state(unpack(pack(learner.export_state())))
    assert (second.question().track, list(second.waiting)) == (learner.question().track, numbers[5:])


def test_a_late_lesson_fits_no_more_than_an_early_one_and_gives_what_a_fresh_start_would(monkeypatch):
    world, fitted, fit = kinds(1, kinds=8, objects=25, views=2), [], Detector.fit
    monkeypatch.setattr(Detector, "fit", lambda *given: fitted.append(len(given[1])) or fit(*given))
    lessons = {8 * o + k: (world[k, o], {f"kind {k}": True}) for o in range(25) for k in range(8)}
    learner, rows = Learner(Settings(features="own")), []
    for owner, lesson in lessons.items():
        learner.teach(owner, *lesson)
        rows.append(sum(fitted))
        fitted.clear()
    assert sum(rows[180:]) < sum(rows[40:60]) and max(rows) > 0
    learner.revise({3: (world[0, 0], {"kind 1": True})}, forgotten=[5, 199])
    lessons = {owner: lesson for owner, lesson in lessons.items() if owner not in (5, 199)}
    (fresh := Learner(learner.settings)).revise(lessons | {3: (world[0, 0], {"kind 1": True})})
    assert_alike(*(each.strengths(world.reshape(-1, 200)) for each in (learner, fresh)))
