"""VPL's V stage: winner-take-all vector quantisation with activity equalisation (Heidemann and Ritter)."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Matrix = NDArray[np.floating[Any]]
Indices = NDArray[np.intp]

_INTERVALS = 12
_SETTLING_INTERVALS = 4  # the last ones, in which no node is moved
_IDLE_SHARE = 0.2  # of the mean number of wins
_SAMPLES_PER_NODE = 200  # more would hardly move a mean


def squared_distances(samples: Matrix, nodes: Matrix) -> Matrix:
    lengths = np.einsum("ij,ij->i", samples, samples)[:, None] + np.einsum("ij,ij->i", nodes, nodes)
    distances: Matrix = np.maximum(lengths - 2 * samples @ nodes.T, 0)
    return distances


def winners(samples: Matrix, nodes: Matrix) -> Indices:
    """The best-matching node of each sample."""
    nearest: Indices = (np.einsum("ij,ij->i", nodes, nodes) - 2 * samples @ nodes.T).argmin(axis=1)
    return nearest


def quantise(samples: Matrix, count: int, rng: np.random.Generator) -> Matrix:
    """At most `count` reference vectors, each of which wins some of the samples."""
    if count == 1:
        return np.atleast_2d(samples.mean(axis=0))
    samples = samples[rng.permutation(len(samples))[: count * _SAMPLES_PER_NODE]]
    nodes = samples[:count].copy()
    for interval in range(_INTERVALS):
        won = winners(samples, nodes)
        nodes = adapt(nodes, samples, won)
        if interval < _INTERVALS - _SETTLING_INTERVALS:
            nodes = equalise_activity(nodes, samples, won, rng)
    return nodes[np.unique(winners(samples, nodes))]


def adapt(nodes: Matrix, samples: Matrix, won: Indices) -> Matrix:
    """The winner-take-all rule, Δw = ε (x − w), over one interval with ε = 1/wins: a mean."""
    membership = (won == np.arange(len(nodes))[:, None]).astype(samples.dtype)
    wins = membership.sum(axis=1, keepdims=True)
    return np.where(wins > 0, membership @ samples / np.maximum(wins, 1), nodes)


def equalise_activity(nodes: Matrix, samples: Matrix, won: Indices, rng: np.random.Generator) -> Matrix:
    """Move each idle node next to one of the busiest, so that the two share its samples."""
    wins = np.bincount(won, minlength=len(nodes))
    idle = np.flatnonzero(wins < _IDLE_SHARE * wins.mean())
    moved = nodes.copy()
    for node, busy in zip(idle, np.argsort(-wins, kind="stable")[: np.count_nonzero(wins)], strict=False):
        towards = samples[rng.choice(np.flatnonzero(won == busy))]
        moved[node] = nodes[busy] + 0.1 * (towards - nodes[busy])
    return moved
