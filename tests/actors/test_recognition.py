"""Recognition in the live assistant, on a client's frames."""

import shutil
from contextlib import contextmanager

import numpy as np
import pytest

import cogarch
from cogarch import CogarchError, Recognizer
from cogarch.framework.scenario.loader import Recipe
from cogarch.geometry import widened
from cogarch.vision.distortion import cropped
from cogarch.vision.simulated_desk import position, render
from tests.assistant.user import User

DESK = render(0)
NEVER_THE_MUG = """
from sklearn.neighbors import KNeighborsClassifier

class NeverTheMug(KNeighborsClassifier):
    def fit(self, X, y):
        return super().fit(X, y * (y != 1) - (y == 1))
"""


@pytest.fixture(scope="module")
def taught(tmp_path_factory):
    with Recognizer(folder := tmp_path_factory.mktemp("taught")) as recognizer:
        for name in ("mug", "tape"):
            recognizer.teach(name, DESK, box=position(name, 0))
    return folder


@pytest.fixture
def assistant(taught, tmp_path):
    @contextmanager
    def start(**more):
        memory = shutil.copytree(taught, tmp_path / "memory")
        scenario = {"include": ["office_assistant"], "actors": {"speech": None, "pointing": None}}
        arguments = {"camera": "client", "microphone": "client", "memory": memory, **more}
        with cogarch.start(scenario, arguments=arguments, host="stepped") as run:
            run.raise_errors = True
            yield User(run)

    return start


def test_a_second_mug_gets_a_track_and_a_name_and_a_still_desk_is_not_described_again(assistant):
    mug, two = cropped(DESK, widened(position("mug", 0), 0.1)), DESK.copy()
    two[300 : 300 + len(mug), 40 : 40 + mug.shape[1]] = mug
    with assistant() as user:
        user.show(DESK, 2)
        assert user.labels() == ["mug", "tape"]
        user.show(two, 2)
        assert user.labels() == ["mug", "mug", "tape"]
        user.show(two, 6)
        found = user.board.get("found").value
        assert (found["repeated"], found["complete"], len(found["detections"])) == (True, True, 3)
        user.show(np.full_like(DESK, 120), 2)
        assert user.labels() == []


@pytest.mark.parametrize("shift", [0, 12])  # at 12, a new model comes while the tape is half in view
def test_a_thing_that_comes_into_view_has_one_name_soon_and_loses_it_on_leaving(assistant, shift):
    wide = np.hstack([np.full_like(DESK, DESK[470, 320]), DESK[:, ::-1]])  # the mug and the tape come first
    labels = []
    with assistant() as user:
        for left in [*range(0, 260, 20), *range(260, -1, -20), 0, 0]:
            user.show(np.ascontiguousarray(wide[:, shift + left :][:, :640]), 0.2)
            labels.append(user.labels())
    assert labels[12] == ["mug", "tape"]
    assert all(len(each) == len(set(each)) for each in labels)
    assert labels[-1] == []


def test_a_classifier_from_a_file_decides_in_a_scenario(assistant, tmp_path):
    (tmp_path / "mine.py").write_text(NEVER_THE_MUG)
    with assistant(learner=f"{tmp_path}/mine.py:NeverTheMug") as user:
        user.show(DESK, 3)
        assert user.labels() == ["tape"]


@pytest.mark.parametrize("learner", ["sklearn.neighbors:Nothing", "KNeighborsClassifier", "missing.py:Mine"])
def test_a_learner_that_cannot_be_loaded_is_refused_before_the_run(learner):
    with pytest.raises(CogarchError, match="cannot load"):
        Recipe("office_assistant", {"learner": learner}).graph()
