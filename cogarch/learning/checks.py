"""A check that anybody's category learner can run before it goes into a schedule."""

from collections.abc import Callable
from typing import Any

import numpy as np

from cogarch.learning.clvq_network import Floats, Labels

_VIEWS = 12
_FEATURES = 16


def check_learner(make: Callable[[], Any]) -> None:
    """Raise an AssertionError that says what is wrong, unless `make()` gives learners that schedules can use.

    A learner has `partial_fit(X, T)`, `predict(X)` and, if it likes, `bootstrap(X)`. X has a row of features
    for each view of one object. T has a column for each category: +1 is, -1 is not, 0 unknown. `predict`
    returns a table like T, which is above zero where a category is present.

    >>> from cogarch.learning import CLVQ
    >>> check_learner(CLVQ)
    """
    for method in ("partial_fit", "predict"):
        _require(callable(getattr(make(), method, None)), f"it has no method {method}")
    learner = _taught(make())
    first = _answers(learner)
    _require((first == _answers(learner)).all(), "predict gives another answer when it is called again")
    _require(
        (first == _truth()).mean() >= 0.9, "it has not learned four categories that one feature each tells"
    )
    _require((first == _answers(_taught(make()))).all(), "two that are taught alike disagree; give it a seed")

    views = _object(0, 2, seed=9)
    for _ in range(4):
        _call(learner.partial_fit, views, np.zeros((_VIEWS, 4), np.int8))
    _require(
        (_answers(learner) == _truth()).mean() >= 0.9, "it takes the label 0 for an answer; 0 means unknown"
    )
    if hasattr(learner, "bootstrap"):
        _call(learner.bootstrap, views)
        _require((_answers(learner) == _truth()).mean() >= 0.9, "bootstrap on a taught object made it forget")


def _object(colour: int, shape: int, seed: int) -> Floats:
    views = np.zeros((_VIEWS, _FEATURES))
    views[:, [colour, shape]] = np.random.default_rng(seed).uniform(0.8, 1, (_VIEWS, 2))
    return views


def _kinds() -> list[tuple[int, int]]:
    return [(colour, shape) for colour in (0, 1) for shape in (2, 3)]


def _targets(colour: int, shape: int) -> Labels:
    return np.tile(np.where(np.isin(range(4), (colour, shape)), 1, -1), (_VIEWS, 1)).astype(np.int8)


def _truth() -> np.typing.NDArray[np.bool_]:
    return np.vstack([_targets(*kind) for kind in _kinds()]) > 0


def _taught(learner: Any) -> Any:
    for seed, kind in enumerate(_kinds() * 2):
        _call(learner.partial_fit, _object(*kind, seed), _targets(*kind))
    return learner


def _answers(learner: Any) -> np.typing.NDArray[np.bool_]:
    views = np.vstack([_object(*kind, seed=8) for kind in _kinds()])
    answers, shape = np.asarray(_call(learner.predict, views)), (len(views), 4)
    _require(
        answers.shape == shape, f"predict returned the shape {answers.shape}, not views x categories, {shape}"
    )
    return np.asarray(answers > 0)


def _call(method: Callable[..., Any], *arrays: Any) -> Any:
    copies = [array.copy() for array in arrays]
    result = method(*copies)
    _require(
        all(map(np.array_equal, arrays, copies)), f"{method.__name__} changes the arrays that it is given"
    )
    return result


def _require(holds: object, otherwise: str) -> None:
    if not holds:
        raise AssertionError(f"not a usable learner: {otherwise}")
