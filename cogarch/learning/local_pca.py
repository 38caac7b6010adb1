"""VPL's P stage: the principal components of the samples in one cell."""

import numpy as np
from scipy.linalg import eigh

from cogarch.learning.quantisation import Matrix


def principal_components(centred: Matrix, count: int) -> Matrix:
    """The rows that Sanger's rule converges to. Directions in which nothing varies are left out."""
    wide = centred.shape[0] < centred.shape[1]
    scatter = centred @ centred.T if wide else centred.T @ centred  # the smaller one; both give the SVD
    size = len(scatter)
    variances, vectors = eigh(scatter, subset_by_index=(max(size - count, 0), size - 1))
    varying = variances > variances[-1] * 100 * np.finfo(centred.dtype).eps
    axes = vectors[:, varying].T
    components: Matrix = axes @ centred / np.sqrt(variances[varying, None]) if wide else axes
    return np.ascontiguousarray(components[::-1])


def reconstruction_error(centred: Matrix, projected: Matrix) -> Matrix:
    """The squared length of what the components cannot express."""
    lost: Matrix = np.einsum("ij,ij->i", centred, centred) - np.einsum("ij,ij->i", projected, projected)
    return np.maximum(lost, 0)
