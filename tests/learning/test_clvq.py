import doctest

import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.neighbors import KNeighborsClassifier

from cogarch.learning import CLVQ, check_learner, checks, clvq
from cogarch.learning.bootstrap import estimate_targets, reliabilities


def views(*active, n=6):
    table = np.zeros((n, 10))
    table[:, active] = np.random.default_rng(active).uniform(0.8, 1, (n, len(active)))
    return table


def teach(learner, table, *labels):
    return learner.partial_fit(table, np.tile(labels, (len(table), 1)))


@pytest.mark.parametrize("module", [clvq, checks])
def test_the_examples_in_docstrings(module):
    assert doctest.testmod(module) == (0, 3 if module is clvq else 2)


def test_a_category_without_negatives_does_not_say_yes_to_everything():
    learner = teach(CLVQ(), views(0), 1)
    assert learner.predict(np.vstack([views(0, n=1), views(5, n=1)])).tolist() == [[1], [-1]]


def test_three_views_can_add_a_second_look_and_a_late_category():
    learner = teach(teach(CLVQ(), views(0, n=3), 1), views(4, n=3), -1, 1)
    teach(learner, views(1, n=3), 1, -1)
    answers = learner.predict(np.vstack([views(f, n=1) for f in (0, 1, 4, 7)]))
    assert answers.tolist() == [[1, -1], [1, -1], [-1, 1], [-1, -1]]


def test_contradictory_labels_leave_the_first_answer_standing():
    learner = teach(teach(CLVQ(), views(0), 1), views(0), -1)
    assert (learner.predict(views(0)) == 1).all() and len(learner.network_.nodes) == 2


def test_bootstrapping_learns_the_side_that_it_had_not_seen():
    learner = teach(teach(CLVQ(), views(0, 1), 1, -1), views(4), -1, 0)
    counts = learner.network_.active_in_positives.copy()
    other = int(learner.network_.selected[0, 0])
    assert (learner.predict(views(other))[:, 0] == -1).all()

    learner.bootstrap(np.vstack([views(0, 1, n=12), views(other)]))
    assert (learner.predict(views(other))[:, 0] == 1).all()
    assert (learner.network_.active_in_positives == counts).all()
    assert learner.vote(views(4))[0].tolist() == [-1, 0]  # no vote on a category that nobody has shown


def test_votes_and_reliabilities():
    rates = np.array([0.75, 0.5, 0.0625, 0.75])
    targets = estimate_targets(rates, [0.5, 0.5, 0.5, 0.8], 0.9)
    assert targets.tolist() == [1, 0, -1, 0]
    assert reliabilities(rates, targets).tolist() == [0.75, 0, 0.9375, 0]


def test_explain_gives_the_features_and_the_winner():
    learner = teach(teach(CLVQ(), views(2), 1), views(3), -1)
    reason = learner.explain(np.eye(10)[2], 0)
    assert (reason.present, reason.node, reason.features, reason.view_values) == (True, 1, [2], [1.0])


def test_exported_state_goes_on_exactly():
    first = teach(teach(CLVQ(), views(0, 2), 1), views(1, 2), -1, 1)
    second = clone(first).import_state(first.export_state())
    for learner in (first, second):
        teach(learner, views(2, 5), 1, 1)
    np.testing.assert_equal(first.export_state(), second.export_state())


def test_fit_runs_an_epoch_for_each_object_and_takes_sparse_matrices():
    X, T = np.vstack([views(0), views(1)]), np.repeat([[1, -1], [-1, 1]], 6, axis=0)
    fitted = teach(CLVQ(), views(9), 1).fit(csr_array(X), T, objects=[*"aaaaaabbbbbb"])
    np.testing.assert_equal(
        fitted.export_state(), teach(teach(CLVQ(), X[:6], 1, -1), X[6:], -1, 1).export_state()
    )
    assert (fitted.score(X, T), fitted.score(X, -T)) == (1, 0)


@pytest.mark.parametrize(
    ("X", "T", "message"),
    [
        (np.ones((2, 10)), [[1], [1]], "sparse"),
        (-views(0, n=2), [[1], [1]], "non-negative"),
        (views(0, n=2) * np.nan, [[1], [1]], "NaN"),
        (np.zeros((0, 10)), np.zeros((0, 1)), "0 sample"),
        (np.eye(3), [[1]] * 3, "10 features"),
        (views(0, n=2), [[2], [1]], "only"),
        (views(0, n=2), [[True], [False]], "only"),
        (views(0, n=2), [1, 1], "column per category"),
    ],
)
def test_bad_input_is_refused_and_changes_nothing(X, T, message):
    learner = teach(CLVQ(), views(0), 1)
    before = learner.export_state()
    with pytest.raises(ValueError, match=message):
        learner.partial_fit(X, T)
    np.testing.assert_equal(learner.export_state(), before)


def test_bootstrapping_needs_a_seed():
    with pytest.raises(NotFittedError):
        CLVQ().bootstrap(views(0))


class Forgetful:
    def partial_fit(self, X, T):
        self.model = KNeighborsClassifier(1).fit(X, T)

    def predict(self, X):
        return self.model.predict(X)


class TakesUnknownForNo(CLVQ):
    def partial_fit(self, X, T):
        return super().partial_fit(X, np.where(T == 0, -1, T))


class Flat(CLVQ):
    def predict(self, X):
        return super().predict(X)[:, 0]


@pytest.mark.parametrize(
    ("learner", "fault"),
    [
        (dict, "no method partial_fit"),
        (Forgetful, "has not learned"),
        (TakesUnknownForNo, "label 0"),
        (Flat, "shape"),
    ],
)
def test_check_learner_names_the_fault(learner, fault):
    with pytest.raises(AssertionError, match=fault):
        check_learner(learner)
