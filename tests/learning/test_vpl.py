import doctest

import numpy as np
import pytest
from sklearn.datasets import load_digits, make_circles
from sklearn.utils.estimator_checks import parametrize_with_checks

from cogarch.learning import VPL, vpl


@pytest.fixture(scope="module")
def digits():
    X, y = load_digits(return_X_y=True)
    return X[::2], y[::2], X[1::2], y[1::2]


@parametrize_with_checks([VPL()])
def test_is_a_scikit_learn_estimator(estimator, check):
    check(estimator)


def test_the_example_in_the_docstring():
    assert doctest.testmod(vpl) == (0, 2)


@pytest.mark.parametrize(("estimator", "least"), [(VPL(), 0.97), (VPL(3, 8, 20), 0.93)])
def test_reads_digits(digits, estimator, least):
    assert estimator.fit(*digits[:2]).score(*digits[2:]) > least


def test_nodes_bend_the_boundary():
    X, y = make_circles(400, noise=0.05, factor=0.5, random_state=0)
    assert VPL(n_nodes=1).fit(X, y).score(X, y) < 0.7
    assert VPL(n_nodes=8).fit(X, y).score(X, y) > 0.98


def test_fast_training_takes_new_labels_and_keeps_v_and_p(digits):
    X, y, tests, truth = digits
    late = y < 3
    model = VPL().fit(X[~late], y[~late])
    components = model.network_.cells[0].components.copy()
    model.partial_fit(X[late], y[late])
    assert model.classes_.tolist() == list(range(10))
    assert np.array_equal(model.network_.cells[0].components, components)
    assert model.score(tests, truth) > VPL().fit(X, y).score(tests, truth) - 0.02


def test_fast_training_in_steps_equals_one_step(digits):
    X, y, tests, _ = digits
    whole, steps = (VPL(3, 8, 5).fit(X[:300], y[:300]) for _ in range(2))
    whole.partial_fit(X[300:], y[300:])
    steps.partial_fit(X[600:], y[600:]).partial_fit(X[300:600], y[300:600])
    assert steps.decision_function(tests) == pytest.approx(whole.decision_function(tests), abs=1e-8)


def test_the_order_of_samples_does_not_matter(digits):
    X, y, tests, _ = digits
    order = np.random.default_rng(1).permutation(len(X))
    outputs = VPL(3, 8, 20).fit(X, y).decision_function(tests)
    assert VPL(3, 8, 20).fit(X[order], y[order]).decision_function(tests) == pytest.approx(outputs, abs=1e-8)


def test_the_gate_turns_far_samples_into_garbage():
    X = np.random.default_rng(0).normal(size=(90, 2)) + np.repeat([[0, 0], [9, 0], [0, 9]], 30, axis=0)
    y = np.repeat(["nothing", "mug", "pen"], 30)
    asked = [[9, 0], [0, 0], [90, 0]]
    assert VPL(n_nodes=3).fit(X, y).predict(asked)[2] == "mug"
    assert VPL(n_nodes=3, garbage="nothing").fit(X, y).predict(asked).tolist() == [
        "mug",
        "nothing",
        "nothing",
    ]


def test_starts_from_one_sample():
    model = VPL().partial_fit([[1.0, 2.0]], ["a"])
    assert model.predict([[5.0, 5.0]]).tolist() == ["a"]
    assert model.partial_fit([[9.0, 9.0]], ["a longer name"]).classes_.tolist() == ["a", "a longer name"]


def test_refuses_a_map_too_large_to_solve():
    with pytest.raises(ValueError, match="lower n_nodes or n_components"):
        VPL(n_components=None, n_nodes=50).fit(np.eye(300), np.arange(300) % 2)
