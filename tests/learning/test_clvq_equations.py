"""CLVQ against a plain transcription of the paper, in loops over lists."""

import math

import numpy as np
import pytest

from cogarch.learning import CLVQ

F, C = 14, 4


class Paper:
    """Where the paper is silent, it makes the choices that docs/categories.md lists."""

    def __init__(self, theta0=0.02, sigma=500, eps1=2, eps2=2, memory=3, eps_plus=0.5, eps_minus=0.9):
        self.theta0, self.sigma, self.eps1, self.eps2 = theta0, sigma, eps1, eps2
        self.memory, self.eps_plus, self.eps_minus = memory, eps_plus, eps_minus
        self.w, self.u, self.a, self.objects = [], [], [], []
        self.S = [set() for _ in range(C)]
        self.H, self.H_bar = ([[0] * F for _ in range(C)] for _ in range(2))
        self.removals = 0

    def h(self, c, f):  # eq. 4
        total = self.H[c][f] + self.H_bar[c][f]
        return self.H[c][f] / total if total else 0

    def k_min(self, c, x):  # eq. 1
        def distance(k):
            return sum(self.h(c, f) * (x[f] - self.w[k][f]) ** 2 for f in sorted(self.S[c]))

        return min((k for k in range(len(self.w)) if self.u[k][c] != 0), key=distance)

    def output(self, c, x):
        return self.u[self.k_min(c, x)][c] if self.S[c] else -1

    def add_node(self, x, labels):
        self.w.append(list(x))
        self.u.append([labels.get(c, 0) for c in range(C)])
        self.a.append(0)

    def teach(self, views, t):
        for x in views:
            for c in range(C):
                for f in range(F):
                    self.H[c][f] += x[f] > 0 and t[c] == +1  # eq. 5
                    self.H_bar[c][f] += x[f] > 0 and t[c] == -1  # eq. 6
        for c in range(C):
            if t[c] == +1 and not self.S[c]:
                v = max(range(F), key=lambda f: (self.h(c, f), sum(x[f] for x in views)))
                self.S[c] = {v}
                self.add_node([0] * F, {c: -1})
                self.add_node(max(views, key=lambda x: x[v]), {c: +1})
        self.epoch([(x, t, [abs(label) for label in t]) for x in views])

    def bootstrap(self, views):
        t, r = [0] * C, [0] * C
        for c in (c for c in range(C) if self.S[c]):
            d_plus = sum(self.output(c, x) == +1 for x in views) / len(views)  # eq. 10
            d_minus = sum(self.output(c, x) == -1 for x in views) / len(views)  # eq. 11
            if d_plus > self.eps_plus:  # eqs. 12 and 13
                t[c], r[c] = +1, d_plus
            elif d_minus > self.eps_minus:
                t[c], r[c] = -1, d_minus
        self.epoch([(x, t, r) for x in views])

    def epoch(self, newest):
        self.objects = [*self.objects, newest][-self.memory :]
        self.data = [example for views in self.objects for example in views]
        known = [c for c in range(C) if self.S[c]]
        for x, t, r in self.data:
            before, ages = [list(w) for w in self.w], list(self.a)
            for c, k in [(c, self.k_min(c, x)) for c in known if t[c] != 0]:
                mu = +1 if self.u[k][c] == t[c] else -1
                theta = self.theta0 * math.exp(-ages[k] / self.sigma)  # eq. 3
                for f in self.S[c]:
                    self.w[k][f] += r[c] * mu * theta * (x[f] - before[k][f])  # eqs. 2 and 14
                self.a[k] += 1
        self.features = {c: {f for f in range(F) if f not in self.S[c] and self.h(c, f) > 0} for c in known}
        self.views = {c: set(range(len(self.data))) for c in known}
        while known := [
            c for c in known if self.errors(c) and (self.features[c] or self.untried(c))
        ]:  # step 3
            for c in known:
                self.test_feature(c)
            self.test_nodes(known)

    def errors(self, c, sign=None):  # eqs. 7 and 9
        wrong = {i for i, (x, t, _) in enumerate(self.data) if t[c] != 0 and t[c] != self.output(c, x)}
        return {i for i in wrong if sign in (None, self.data[i][1][c])}

    def untried(self, c):
        return self.errors(c) & self.views[c]

    def loss(self, c):
        return sum(self.data[i][2][c] for i in self.errors(c))

    def gain_with(self, c, features):
        old, loss = self.S[c], self.loss(c)
        self.S[c] = features
        gain = round(loss - self.loss(c), 9)
        self.S[c] = old
        return gain

    def test_feature(self, c):  # step 1
        missed = self.errors(c, +1)
        if len(self.errors(c, -1)) > len(missed) and len(self.S[c]) > 1:
            fewer = max((self.S[c] - {f} for f in sorted(self.S[c])), key=lambda s: self.gain_with(c, s))
            if self.gain_with(c, fewer) > self.eps1:
                self.S[c], self.removals = fewer, self.removals + 1
                return

        def merit(f):  # eq. 8
            return sum(self.data[i][0][f] > 0 for i in missed) / max(len(missed), 1) + self.h(c, f)

        if self.features[c]:
            self.features[c].remove(v := max(sorted(self.features[c]), key=merit))
            if self.gain_with(c, self.S[c] | {v}) > self.eps1:
                self.S[c] = self.S[c] | {v}
            elif missed:  # our addition: the feature together with a node
                old, loss = self.S[c], self.loss(c)
                self.add_node(max((self.data[i][0] for i in sorted(missed)), key=lambda x: x[v]), {c: +1})
                self.S[c] = old | {v}
                if round(loss - self.loss(c), 9) <= self.eps1:
                    self.S[c] = old
                    del self.w[-1], self.u[-1], self.a[-1]

    def test_nodes(self, categories):  # step 2
        wrong, loss = ({c: measure(c) for c in categories} for measure in (self.untried, self.loss))
        waiting, first = [c for c in categories if wrong[c]], len(self.w)
        while waiting:
            counts = [sum(i in wrong[c] for c in waiting) for i in range(len(self.data))]
            worst = [i for i, count in enumerate(counts) if count == max(counts)]
            i = worst[len(worst) // 2]
            self.add_node(self.data[i][0], {c: self.data[i][1][c] for c in categories if i in wrong[c]})
            waiting = [c for c in waiting if i not in wrong[c]]
            for c in categories:
                self.views[c] -= {i} & wrong[c]
        for c in categories:
            if round(loss[c] - self.loss(c), 9) <= self.eps2:
                for u in self.u[first:]:
                    u[c] = 0
        kept = [k for k in range(len(self.w)) if any(self.u[k])]
        self.w, self.u, self.a = ([column[k] for k in kept] for column in (self.w, self.u, self.a))


def random_object(random):
    """Each category has two features, which come and go among stray ones."""
    present = random.random(C) < 0.45
    chance = np.concatenate([np.repeat(np.where(present, 0.7, 0.1), 2), random.random(F - 2 * C) * 0.6])
    views = (random.random((9, F)) < chance) * random.uniform(0.2, 1, (9, F))
    return views, np.where(present, 1, -1) * (random.random(C) < 0.85)


@pytest.mark.parametrize(("seed", "gain"), [(0, 2), (1, 0), (2, 1)])
def test_every_epoch_ends_as_the_equations_say(seed, gain):
    random = np.random.default_rng(seed)
    paper = Paper(theta0=0.1, sigma=50, eps1=gain, eps2=gain, eps_minus=0.7)
    ours = CLVQ(0.1, 50, gain, gain, patience=None, negative_threshold=0.7)
    for epoch in range(12):
        views, targets = random_object(random)
        if epoch < 8:
            paper.teach(views.tolist(), targets.tolist())
            ours.partial_fit(views, np.tile(targets, (len(views), 1)))
        else:
            paper.bootstrap(views.tolist())
            ours.bootstrap(views)
        network = ours.network_
        assert [set(np.flatnonzero(row)) for row in network.selected] == paper.S
        assert (network.labels.tolist(), network.ages.tolist()) == (paper.u, paper.a)
        assert (network.active_in_positives.tolist(), network.active_in_negatives.tolist()) == (
            paper.H,
            paper.H_bar,
        )
        np.testing.assert_allclose(network.nodes, np.reshape(paper.w, (-1, F)), atol=1e-12)
        assert ours.predict(views).tolist() == [[paper.output(c, x) for c in range(C)] for x in views]
    assert len(paper.w) > 2 * C and max(map(len, paper.S)) > 1  # both kinds of growth took place
    assert paper.removals or gain
