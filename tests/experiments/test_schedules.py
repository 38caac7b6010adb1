from collections import Counter
from copy import deepcopy
from itertools import count

import numpy as np
import pytest

import cogarch
from cogarch import CogarchError
from cogarch.experiments import generated
from cogarch.experiments.learners import OurLearner
from cogarch.experiments.objects import Data, views_for
from cogarch.experiments.results import Series
from cogarch.experiments.schedule import Evaluation, LearnerSpec, Phase, ScheduleJob, When
from cogarch.experiments.sources import RecordedSource
from cogarch.experiments.trial import Trial
from cogarch.learning import check_learner
from cogarch.memory.requests import Teach
from cogarch.messages import Glimpse, View
from tests.experiments.conftest import rows

NAMES = ["red", "green", "=1+1", "<b>$\\x$"]
OWN_CODE = """
from pathlib import Path
import numpy as np

class NearestMean:
    def __init__(self, threshold=0.5, log=None):
        self.threshold, self.sums, self.log = threshold, 0, log and Path(log)

    def partial_fit(self, X, T):
        if self.log:
            self.log.write_text(self.log.read_text() + "x")
            if len(self.log.read_text()) == 11:
                raise RuntimeError("the power has failed")
        self.sums = self.sums + X.T @ T

    def predict(self, X):
        return X @ self.sums / np.maximum(self.sums.max(axis=0), 1e-9) > self.threshold

class Resumable(NearestMean):
    def export_state(self):
        return {"sums": self.sums}

    def import_state(self, state):
        self.sums = state["sums"]

class Seeded(NearestMean):
    def __init__(self, random_state):
        super().__init__()
        self.drawn = random_state, np.random.randint(2**30)

    def sizes(self):
        return [self.drawn] * 4

def mean_colour(image):
    return image.mean(axis=(0, 1)) - image.mean()
"""


@pytest.fixture
def features(tmp_path):
    """Twelve objects of twelve views, in which one feature tells each category."""
    random, kinds = (
        np.random.default_rng(0),
        np.repeat([(c, s) for c in (0, 1) for s in (2, 3)] * 3, 12, axis=0),
    )
    present = (kinds[:, :, None] == np.arange(16)).any(axis=1)
    X = present * random.uniform(0.8, 1, present.shape) + (random.random(present.shape) < 0.1) * 0.3
    objects, splits = np.repeat(np.arange(12), 12), np.repeat(["train"] * 8 + ["test"] * 4, 12)
    T = np.where(present[:, :4], 1, -1)
    np.savez(tmp_path / "features.npz", X=X, T=T, objects=objects, splits=splits, categories=NAMES)
    (tmp_path / "own.py").write_text(OWN_CODE)
    return tmp_path / "features.npz"


def run(folder, replicas=1, **settings):
    phases = [{"do": "teach"}, {"do": "evaluate"}]
    actors = {
        "schedule": {
            "use": "scheduler",
            "with": {"out": str(folder / "out"), "phases": phases} | settings,
        },
        "runner": {"use": "schedule_runner", "replicas": replicas},
    }
    return cogarch.run({"actors": actors}, host="stepped", keep=["summary"])["summary"][0].value


def test_our_learner_passes_the_public_check():
    check_learner(lambda: OurLearner(NAMES, LearnerSpec().settings(ready_features=True)))


def test_a_sweep_compares_a_users_learner_with_ours(features, tmp_path):
    learners = {
        "ours": {},
        "paper": {"config": "paper"},
        "mine": {"use": f"{tmp_path}/own.py:NearestMean", "sweep": {"threshold": [0.3, 9]}},
    }
    phases = [
        {"do": "teach"},
        {"do": "consolidate"},
        {"do": "bootstrap"},
        {"do": "evaluate", "every": {"objects": 4}},
    ]
    summary = run(tmp_path, 2, data=str(features), learners=learners, phases=phases, repeats=2)
    accuracy = {(name, group): value for name, group, _, value, *_ in summary}
    assert accuracy["mine threshold=9", "colour"] == 50
    assert min(accuracy[name, "colour"] for name in ("ours", "paper", "mine threshold=0.3")) > 95

    evaluations = [row for row in rows(tmp_path / "out" / "evaluations.csv") if row["learner"] == "paper"]
    steps = [(row["objects_seen"], row["after"]) for row in evaluations if row["seed"] == "1"][::4]
    assert steps == [("4", "teach"), ("8", "teach"), ("12", "bootstrap"), ("16", "bootstrap")]
    assert evaluations[2]["category"] == "'=1+1" and int(evaluations[-1]["nodes"]) >= 2
    page = (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    assert page.count("<img") == 6 and "&lt;b&gt;" in page and "<b>" not in page


@pytest.mark.parametrize(("learner", "epochs"), [("Resumable", 11 + 6), ("NearestMean", 11 + 8)])
def test_an_interrupted_schedule_resumes(features, tmp_path, learner, epochs):
    (log := tmp_path / "log").write_text("")
    phases = [
        {"do": "teach"},
        {"do": "evaluate", "every": {"objects": 1}},
        {"do": "checkpoint", "every": {"objects": 2}},
    ]
    mine = {"use": f"{tmp_path}/own.py:{learner}", "with": {"log": str(log)}}
    settings = {"data": str(features), "learners": {"mine": mine}, "phases": phases, "repeats": 2}
    with pytest.raises(CogarchError, match="the power has failed"):
        run(tmp_path, **settings)
    run(tmp_path, **settings)
    assert len(log.read_text()) == epochs  # the first order is not run again

    (other := tmp_path / "other").mkdir()
    run(other, **settings)
    assert rows(tmp_path / "out" / "evaluations.csv") == rows(other / "out" / "evaluations.csv")


def test_a_folder_with_a_table_and_a_users_features(features, tmp_path):
    table = ["Object;Split;Red;Blue"]
    for name, split in {
        "red cup 1": "train",
        "blue box 1": "train",
        "red box 1": "test",
        "blue cup 1": "test",
    }.items():
        (tmp_path / name).mkdir()
        (tmp_path / name / "0.png").write_bytes(generated.pictures(name)[0])
        table.append(f"{name};{split};" + ("yes;-1" if "red" in name else "no;1"))
    (tmp_path / "categories.csv").write_text("\n".join(table))
    summary = run(
        tmp_path, data=str(tmp_path), learners={"ours": {"features": f"{tmp_path}/own.py:mean_colour"}}
    )
    assert summary == [["ours", "colour", 1, 100, 0, 0]]

    (tmp_path / "categories.csv").write_text("\n".join(table).replace("no;1", "no;2"))
    with pytest.raises(CogarchError, match="line 3: blue is '2'"):
        Data(tmp_path)


def test_a_table_from_a_spreadsheet_meets_folders_from_a_mac(tmp_path):
    for name in ("cafe\u0301", "cup"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "0.png").touch()
    table = "object;split;red;blue\ncaf\u00e9;train;1,0;-1.00\ncup;tset;0,00;1E+00\n"
    (tmp_path / "categories.csv").write_text(table, encoding="utf-8")
    data = Data(tmp_path)
    assert {thing.name: thing.labels for thing in data.collection.things} == {"café": [1, -1], "cup": [0, 1]}
    assert "1, such as 'tset' in line 3" in data.notes[0]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"phases": [{"do": "teech"}]}, "did you mean 'teach'"),
        ({"phases": [{"do": "teach"}]}, "no phase evaluates"),
        ({"phases": [{"do": "evaluate"}]}, "nothing was evaluated"),
        ({"phases": [{"do": "evaluate", "until": {"objects": 1}}]}, "`until` ends"),
        ({"phases": [{"do": "evaluate", "objects": ["cat"]}]}, "the object 'cat'"),
        ({"learners": {"a": {"sweep": {"kept_view": [1]}}}}, "kept_view"),
        ({"learners": {"a": {"with": {"clvq.node_gain": -1}}}}, "node_gain"),
        ({"learners": {"a": {"use": "nowhere:Learner"}}}, "cannot load nowhere: ModuleNotFound"),
        (
            {"learners": {"a": {"use": "cogarch.learning:CLVQ", "sweep": {"gain": [1]}}}},
            "argument 'gain'",
        ),
        ({"groups": {"warm": ["rde"]}}, "'rde'"),
        ({"data": "/no/such/features.npz"}, "cannot read X, T"),
    ],
)
def test_mistakes_in_a_schedule_are_named(features, tmp_path, settings, message):
    with pytest.raises(CogarchError, match=message):
        run(tmp_path, **{"data": str(features)} | settings)


@pytest.mark.parametrize("seconds_a_look", [0, 1000])
def test_phases_are_triggered_by_count_time_and_idleness_at_any_speed(features, seconds_a_look):
    data = Data(features)
    phases = [  # each object's twelve views last 1.2 seconds
        Phase("teach", ["3", "1", "2", "0", "4"], until=When(objects=4)),
        Phase("bootstrap", order="listed", passes=2, until=When(seconds=11)),
        Phase("evaluate", every=When(seconds=6)),
        Phase("teach", ["7"]),
        Phase("evaluate", "train", every=When(idle=5)),
        Phase("checkpoint", every=When(seconds=1)),
    ]
    job, saved = ScheduleJob("ours", LearnerSpec(), phases, 0), []

    def finished(resumed=None):
        source, clock = RecordedSource(data.collection, data.features, job), count(0, seconds_a_look)
        trial = Trial(job, source, clock.__next__, lambda progress: saved.append(deepcopy(progress)), resumed)
        assert trial.advance()
        return trial.progress

    progress = finished()
    assert "".join(name for _, name in progress.history) == "3120" + "0123456701" + "7"
    moments = [(each.objects_seen, each.tested_on) for each in progress.evaluations]
    assert moments == [(5, "test"), (10, "test"), (15, "test"), (15, "train")]
    assert bool(saved) == bool(seconds_a_look)  # checkpoints alone go by the clock
    if saved:
        assert (
            finished(next(each for each in saved if len(each.history) == 7)).evaluations
            == progress.evaluations
        )


@pytest.mark.parametrize(("given", "seeds"), [({}, [3, 4]), ({"random_state": 9}, [9, 9])])
def test_the_seed_reaches_a_users_learner(features, tmp_path, given, seeds):
    mine = {"use": f"{tmp_path}/own.py:Seeded", "with": given}
    np.random.seed(0)
    run(tmp_path, data=str(features), learners={"mine": mine}, repeats=2, seed=3)
    assert np.random.random() == np.random.RandomState(0).random()  # the caller's generator is left alone
    last = rows(tmp_path / "out" / "evaluations.csv")[::4]
    assert [int(row["nodes"]) for row in last] == seeds and last[0]["features"] != last[1]["features"]


def test_orders_are_seeded_and_arcs_wrap_round(features):
    collection = Data(features).collection

    def names(seed, **how):
        return [thing.name for thing in collection.chosen(Phase("teach", **how), [seed])]

    assert names(1) == names(1) != names(2) and sorted(names(2)) == [*"01234567"]
    orders = {tuple(int(name) % 4 for name in names(seed, order="by_category")) for seed in range(30)}
    assert {order[0] for order in orders} == {0, 1, 2, 3}
    for order in orders:  # by shape, and within each by colour
        assert order[::2] == order[1::2] and len({kind % 2 for kind in order[:4]}) == 1
    angles = np.arange(0, 360, 30)
    assert views_for(Phase("teach", within=[(300, 60)], outside=[(0, 0)]), angles).tolist() == [
        30,
        60,
        300,
        330,
    ]


def test_forgetting_is_the_fall_from_the_best():
    run = [
        Evaluation(step, "teach", "test", scores, [], [])
        for step, scores in enumerate([[0.5, None], [1, 0.6], [0.75, 0.8]])
    ]
    assert Series("mine", {0: run}, Counter()).forgetting().tolist() == [[0.25, 0]]


def test_one_command_draws_the_papers_figures(features, tmp_path):
    changes = {"figures.positive": [0.2, 1.0], "figures.negative": [0.9]}
    arguments = {"data": str(features), "out": str(tmp_path), "repeats": 2}
    cogarch.run("lifelong_figures", set=changes, arguments=arguments, host="stepped", keep=[])
    assert all((tmp_path / f"fig{n}.png").read_bytes().startswith(b"\x89PNG") for n in (4, 5, 6))
    curve = [row for row in rows(tmp_path / "fig6.csv") if row["group"] == "colour"]
    assert (curve[0]["views"], curve[-1]["views"]) == ("0", "32") and float(curve[0]["accuracy"]) > 95
    assert len(rows(tmp_path / "fig4_5.csv")) == 4


def test_lifelong_runs_without_data(tmp_path, monkeypatch):
    monkeypatch.setattr(generated, "VIEWS", 6)
    arguments = {"out": str(tmp_path), "repeats": 1}
    summary = cogarch.run("lifelong", arguments=arguments, host="stepped", keep=["summary"])["summary"][
        0
    ].value
    accuracy = {(name, group): value for name, group, _, value, *_ in summary}
    assert (
        min(accuracy["default", "colour"], accuracy["default", "shape"]) > 90
        and accuracy["paper", "colour"] > 70
    )


def test_a_live_schedule_teaches_lessons_and_bootstraps_when_idle(features, tmp_path):
    phases = [
        {"do": "teach", "every": {"seconds": 1}},
        {"do": "bootstrap", "every": {"idle": 20}},
        {"do": "evaluate", "every": {"objects": 1}},
    ]
    learners = {"ours": {"features": f"{tmp_path}/own.py:mean_colour"}}
    settings = {
        "categories": ["red", "blue"],
        "phases": phases,
        "learners": learners,
        "out": str(tmp_path),
        "test_every": 2,
    }
    actors = {
        "memory": {"use": "memory", "with": {"folder": str(tmp_path / "memory")}},
        "schedule": {"use": "cogarch_actors.schedule_live:LiveScheduler", "with": settings},
    }
    external = ["*"]
    with cogarch.start({"external": external, "actors": actors}, host="stepped") as running:
        for name in ("red cup 1", "red box 1", "blue box 1", "blue cup 1"):
            running.board.ask(
                "memory/change", Teach(name, [View.of(generated.draw(name, 0))], {name.split()[0]: True})
            )
        for view in [*(View.of(generated.draw("red cup 1", angle)) for angle in range(8)), None]:
            running.board.put("glimpse", Glimpse("desk", 1, 0.0, view))
        running.advance(15)
        assert {(row["after"], row["accuracy"]) for row in rows(tmp_path / "evaluations.csv")} == {
            ("teach", "1.0")
        }
        running.advance(10)
        assert rows(tmp_path / "evaluations.csv")[-1]["after"] == "bootstrap"
