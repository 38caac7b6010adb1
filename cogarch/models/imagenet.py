"""The input convention of networks trained on ImageNet."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]

_MEAN = np.array([0.485, 0.456, 0.406], np.float32) * 255
_DEVIATION = np.array([0.229, 0.224, 0.225], np.float32) * 255


def standardised(images: NDArray[np.uint8]) -> Floats:
    """BGR bytes as RGB with zero mean and unit variance. Channels stay last."""
    rgb = images[..., ::-1].astype(np.float32, order="C")
    rows = rgb.reshape(-1, 3 * images.shape[-2])  # broadcasting along a whole row is several times faster
    rows -= np.tile(_MEAN, images.shape[-2])
    rows /= np.tile(_DEVIATION, images.shape[-2])
    return rgb
