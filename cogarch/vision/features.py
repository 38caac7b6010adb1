"""Feature extractors: each turns a square crop into one vector."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from cogarch.errors import CogarchError
from cogarch.models.imagenet import Floats, standardised
from cogarch.models.inference import open_network
from cogarch.models.mobilenet import MOBILENET, MobileNet
from cogarch.vision.geometry import Image
from cogarch.vision.hues import central_hues, central_weights

Plugin = str | PathLike[str] | Callable[[Image], ArrayLike]

_SIDE = 224
_WIDEST = 1536  # the classifier's sums grow with the square of this


@dataclass(frozen=True)
class Extractor:
    version: str  # changes whenever the vectors do
    side: int  # of the crops that it takes
    compute: Callable[[Image], ArrayLike]

    def __call__(self, crop: Image) -> Floats:
        """A vector of length 1, or 0."""
        vector = np.asarray(self.compute(crop), np.float32).ravel()
        if not vector.size or not np.isfinite(vector).all():
            raise CogarchError("the extractor gave an empty vector, or one with NaN or infinity in it")
        return unit(vector)


def unit(vectors: Floats) -> Floats:
    scaled: Floats = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)
    return scaled


def pixels() -> Extractor:
    """The paper's: the window itself, about mid-grey."""
    return Extractor("pixels-1", 32, lambda crop: crop - 127.5)


def pretrained(network: MobileNet) -> Extractor:
    """What MobileNet makes of the crop, its textures, and its hues."""

    def compute(crop: Image) -> Floats:
        layers = network.layers(crop)
        textures = np.tensordot(layers["stride16"], central_weights(_SIDE // 16), 2)
        return np.concatenate([unit(layers["embedding"]), 0.7 * unit(textures), 0.8 * central_hues(crop)])

    return Extractor(f"{MOBILENET.name}-2", _SIDE, compute)


def plugged_in(plugin: Plugin, threads: int = 1) -> Extractor:
    """A user's ONNX file or callable. Its version is its answer to a test card, which any change alters."""
    side, compute = (_SIDE, plugin) if callable(plugin) else _onnx(Path(plugin), threads)
    card = np.random.default_rng(0).integers(256, size=(side, side, 3), dtype=np.uint8)
    card[: side // 2] //= np.array([1, 2, 4], np.uint8)
    try:
        answer = Extractor("", side, compute)(card)
    except Exception as error:
        raise CogarchError(
            f"the extractor {plugin} must turn a {side}x{side} picture into a vector, but failed: {error}"
        ) from error
    signs = np.random.default_rng(0).choice(np.array([-1, 1], np.float32), answer.size)

    def narrowed(crop: Image) -> Floats:
        vector = np.asarray(compute(crop), np.float32).ravel()
        if vector.size != answer.size:
            raise CogarchError(f"the extractor {plugin} gave {answer.size} features, and now {vector.size}")
        if vector.size <= _WIDEST:
            return vector
        # Feature hashing, which keeps angles about as they were.
        return np.bincount(np.arange(vector.size) % _WIDEST, vector * signs).astype(np.float32)

    return Extractor(hashlib.sha256(answer.astype(np.float16).tobytes()).hexdigest()[:16], side, narrowed)


def _onnx(path: Path, threads: int) -> tuple[int, Callable[[Image], ArrayLike]]:
    try:
        network = open_network(path, threads)
        [entry] = network.get_inputs()
        _, _, _, width = entry.shape
    except Exception as error:
        raise CogarchError(
            f"cannot use {path} as an extractor, which is an ONNX network with one input, "
            f"1 x 3 x side x side: {error}"
        ) from error

    def compute(crop: Image) -> ArrayLike:
        output: Floats = network.run(None, {entry.name: standardised(crop).transpose(2, 0, 1)[None]})[0]
        return output

    return width if isinstance(width, int) else _SIDE, compute
