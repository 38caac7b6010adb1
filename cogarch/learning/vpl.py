"""The VPL classifier (Heidemann, Bekel, Bax and Ritter) as a scikit-learn estimator."""

from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils._param_validation import Interval
from sklearn.utils.multiclass import check_classification_targets, unique_labels
from sklearn.utils.validation import check_is_fitted, validate_data

from cogarch.learning.quantisation import Matrix
from cogarch.learning.vpl_network import Sizes, VplNetwork

_LARGEST_MAP = 10_000  # unknowns per cell and class; the sums of such a cell take 800 MB


class VPL(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Vector quantisation, local PCA and local linear maps.

    `fit` is complete training. `partial_fit` is fast training: it adds to the last stage only, and accepts
    new labels. Its first call has no earlier stages to keep, and trains all three.

    >>> vpl = VPL(n_cells=1, n_nodes=2).fit([[0, 0], [0, 1], [4, 0], [4, 1]], ["pen", "pen", "mug", "mug"])
    >>> vpl.partial_fit([[2, 6], [2, 7]], ["tape", "tape"]).predict([[4, 0.5], [2, 6.5]]).tolist()
    ['mug', 'tape']

    Args:
        n_cells: Reference vectors of V. More make each cell's task simpler, and leave it fewer samples.
        n_components: Principal components per cell, or None for all. More keep finer differences, also
            those of classes that fast training adds.
        n_nodes: Nodes of each cell's map. More let boundaries bend; time grows with the square of
            n_nodes x n_components.
        ridge: More makes the maps smoother. It is relative to the variance of the samples.
        garbage: The label, among those taught, of what is no object. Samples beyond the gate get it too.
        gate: With `garbage`, how far from the nearest node a sample may lie, as a multiple of the largest
            such distance among the taught samples of objects. More names more strangers.
        random_state: Seeds the quantisation.
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "n_cells": [Interval(Integral, 1, None, closed="left")],
        "n_components": [Interval(Integral, 1, None, closed="left"), None],
        "n_nodes": [Interval(Integral, 1, None, closed="left")],
        "ridge": [Interval(Real, 0, None, closed="neither")],
        "garbage": "no_validation",
        "gate": [Interval(Real, 0, None, closed="right")],
        "random_state": ["random_state"],
    }

    def __init__(
        self,
        n_cells: int = 1,
        n_components: int | None = 64,
        n_nodes: int = 8,
        *,
        ridge: float = 0.03,
        garbage: Any = None,
        gate: float = 1.5,
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.n_cells = n_cells
        self.n_components = n_components
        self.n_nodes = n_nodes
        self.ridge = ridge
        self.garbage = garbage
        self.gate = gate
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Complete training. The order of the samples does not matter."""
        self._validate_params()
        samples, labels = self._checked(X, y, reset=True)
        width = min(self.n_components or samples.shape[1], samples.shape[1])
        if (size := min(self.n_nodes, len(samples)) * (width + 1)) > _LARGEST_MAP:
            raise ValueError(
                f"each map would have {size:,} unknowns, and the limit is {_LARGEST_MAP:,}: "
                "lower n_nodes or n_components, and raise n_cells"
            )
        self.scale_ = float(np.sqrt(samples.var(axis=0).sum())) or 1.0
        order = np.argsort(samples @ np.random.default_rng(0).normal(size=samples.shape[1]), kind="stable")
        rng = np.random.default_rng(check_random_state(self.random_state).randint(2**31))
        sizes = Sizes(self.n_cells, self.n_components, self.n_nodes, self.ridge)
        self.network_ = VplNetwork.around(samples[order] / self.scale_, sizes, rng)
        self._taught = labels[:0]  # in the order of the network's outputs
        self.reach_ = 0.0
        return self._add(samples, labels)

    def partial_fit(self, X: ArrayLike, y: ArrayLike, classes: ArrayLike | None = None) -> Self:
        """Fast training. `classes` is accepted for compatibility: labels need not be announced."""
        if not hasattr(self, "network_"):
            return self.fit(X, y)
        return self._add(*self._checked(X, y, reset=False))

    def decision_function(self, X: ArrayLike) -> Matrix:
        """The maps' outputs, near 1 for the right class; for two classes, the second less the first."""
        outputs = self._outputs(self._scaled(X))
        return outputs[:, 1] - outputs[:, 0] if len(self.classes_) == 2 else outputs

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        samples = self._scaled(X)
        labels: NDArray[Any] = self.classes_[self._outputs(samples).argmax(axis=1)]
        if self.garbage is None:
            return labels
        return np.where(self.network_.distances(samples) > self.gate * self.reach_, self.garbage, labels)

    def _checked(self, X: ArrayLike, y: ArrayLike, reset: bool) -> tuple[Matrix, NDArray[Any]]:
        samples, labels = validate_data(self, X, y, reset=reset, dtype=np.float64)
        check_classification_targets(labels)
        return samples, labels

    def _scaled(self, X: ArrayLike) -> Matrix:
        check_is_fitted(self)
        samples: Matrix = validate_data(self, X, reset=False, dtype=np.float64) / self.scale_
        return samples

    def _add(self, samples: Matrix, labels: NDArray[Any]) -> Self:
        self.classes_ = unique_labels(self._taught, labels) if len(self._taught) else np.unique(labels)
        self._taught = np.concatenate([self._taught, np.setdiff1d(labels, self._taught)])
        columns = np.argsort(self._taught)[np.searchsorted(self.classes_, labels)]
        self.network_.add(samples / self.scale_, columns)
        self.network_.outputs(np.stack([cell.reference for cell in self.network_.cells]))  # solves each map
        if self.garbage is not None:
            objects = samples[labels != self.garbage] / self.scale_
            self.reach_ = float(self.network_.distances(objects).max(initial=self.reach_))
        return self

    def _outputs(self, samples: Matrix) -> Matrix:
        return self.network_.outputs(samples)[:, np.argsort(self._taught)]
