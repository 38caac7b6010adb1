"""Labels without a tutor: the views of one object vote (section III-A of the cLVQ paper)."""

import numpy as np
from numpy.typing import ArrayLike

from cogarch.learning.clvq_network import Floats, Labels


def detection_rates(decisions: Labels) -> Floats:
    """Eqs. 10 and 11: d⁺, the share of views in which each category is seen. d⁻ is 1 - d⁺."""
    return np.asarray((decisions == 1).mean(axis=0))


def estimate_targets(rates: Floats, positive_threshold: ArrayLike, negative_threshold: ArrayLike) -> Labels:
    """Eq. 12: the label that all views of the object get. Each threshold is one number, or one a category."""
    present, absent = np.greater(rates, positive_threshold), np.greater(1 - rates, negative_threshold)
    return np.select([present, absent], [1, -1]).astype(np.int8)


def reliabilities(rates: Floats, targets: Labels) -> Floats:
    """Eq. 13: r, the share of views that agree with the estimated label."""
    return np.select([targets == 1, targets == -1], [rates, 1 - rates])
