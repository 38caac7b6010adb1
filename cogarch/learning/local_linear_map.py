"""VPL's L stage: y(z) = Σ g_k(z) [o_k + A_k (z − c_k)] (Ritter, Martinetz and Schulten).

With the centres c_k fixed, y is linear in the o_k and A_k. Training is then one ridge solve over sums,
and samples can be added at any time with exactly the result of training on all of them at once.
"""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from cogarch.learning.quantisation import Indices, Matrix, quantise, squared_distances

_CHUNK = 2048  # samples expanded at a time


def responsibilities(distances: Matrix, width: float) -> Matrix:
    """g_k: Gaussians around the centres, normalised to sum to 1. Distances and width are squared."""
    exponents = (distances.min(axis=1, keepdims=True) - distances) / width
    gaussians: Matrix = np.exp(np.maximum(exponents, -15))  # smaller ones multiply to slow subnormal numbers
    gaussians /= gaussians.sum(axis=1, keepdims=True)
    return gaussians


@dataclass
class LocalLinearMap:
    centres: Matrix
    width: float
    ridge: float
    gram: Matrix  # Σ φ φᵀ over all samples
    sums: Matrix  # Σ φ over the samples of each class
    _weights: Matrix | None = field(default=None, repr=False)

    @classmethod
    def around(cls, samples: Matrix, nodes: int, ridge: float, rng: np.random.Generator) -> Self:
        """An untrained map whose nodes cover `samples`."""
        centres = quantise(samples, nodes, rng) if samples.shape[1] else samples[:1]
        spread = float(squared_distances(samples, centres).min(axis=1).mean())
        between = float(squared_distances(centres, centres).mean())
        size = len(centres) * (samples.shape[1] + 1)
        zeros = np.zeros((size, size), samples.dtype)
        return cls(centres, max(spread / 2, between / 50) or 1.0, ridge, zeros, zeros[:0].copy())

    def expand(self, z: Matrix) -> Matrix:
        """φ(z) = [g_k, g_k (z − c_k)], so that y = φ · (o_k, A_k)."""
        g = responsibilities(squared_distances(z, self.centres), self.width)
        offsets = g[:, :, None] * (z[:, None] - self.centres)
        return np.hstack([g, offsets.reshape(len(z), self.centres.size)])

    def add(self, z: Matrix, classes: Indices, weight: float = 1.0) -> None:
        """Count samples in, or with a negative weight out again. Class −1 is garbage: all outputs 0."""
        for start in range(0, len(z), _CHUNK):
            expanded, chunk = self.expand(z[start : start + _CHUNK]), classes[start : start + _CHUNK]
            self.gram += weight * (expanded.T @ expanded)
            for index in np.unique(chunk[chunk >= 0]):
                self.sums[index] += weight * expanded[chunk == index].sum(axis=0)
        self._weights = None

    def sample_counts(self) -> Matrix:
        """Of each class: the g_k of a sample add up to 1."""
        counts: Matrix = self.sums[:, : len(self.centres)].sum(axis=1)
        return counts

    def append_classes(self, count: int) -> None:
        self.sums = np.pad(self.sums, ((0, count), (0, 0)))
        self._weights = None

    def remove_class(self, index: int) -> None:
        """Take out a class's mean. Its scatter about that mean says only how things vary, and stays."""
        total = self.sums[index]
        if (count := self.sample_counts()[index]) > 0.5:
            self.gram -= np.outer(total, total / count)
        self.sums = np.delete(self.sums, index, axis=0)
        self._weights = None

    def solve(self, right: Matrix) -> Matrix:
        """(Σ φ φᵀ + λI)⁻¹ right."""
        regularised = self.gram.copy()
        rounding = 16 * np.finfo(regularised.dtype).eps * regularised.diagonal()
        regularised[np.diag_indices_from(regularised)] += self.ridge + rounding
        factor = cho_factor(regularised.T, overwrite_a=True, check_finite=False)
        solution: Matrix = cho_solve(factor, right, check_finite=False)
        return solution

    @property
    def weights(self) -> Matrix:
        """The o_k and A_k, one column per class."""
        if self._weights is None:
            self._weights = self.solve(self.sums.T)
        return self._weights

    def __call__(self, z: Matrix) -> Matrix:
        starts = range(0, max(len(z), 1), _CHUNK)
        return np.vstack([self.expand(z[start : start + _CHUNK]) @ self.weights for start in starts])
