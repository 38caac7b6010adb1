"""Whisper's encoder and decoder as ONNX graphs that take any length of sound and keep a cache."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto

from cogarch.models.graph import Graph

HEAD = 64


class _Blocks:
    def __init__(self, weights: Mapping[str, NDArray[np.float32]]) -> None:
        self.g = Graph()
        self.weights = weights
        self.width = weights["model.encoder.conv1.bias"].size
        self.layers = range(sum(name.endswith("encoder_attn.k_proj.weight") for name in weights))

    def linear(self, x: str, name: str, scale: float = 1.0) -> str:
        product = self.g("MatMul", x, self.weights[f"{name}.weight"].T * scale)
        bias = self.weights.get(f"{name}.bias")
        return product if bias is None else self.g("Add", product, bias * scale)

    def norm(self, x: str, name: str) -> str:
        return self.g("LayerNormalization", x, self.weights[f"{name}.weight"], self.weights[f"{name}.bias"])

    def heads(self, x: str, order: list[int]) -> str:
        return self.g("Transpose", self.g("Reshape", x, [-1, self.width // HEAD, HEAD]), perm=order)

    def keys_and_values(self, x: str, name: str) -> tuple[str, str]:
        keys = self.heads(self.linear(x, f"{name}.k_proj"), [1, 2, 0])
        return keys, self.heads(self.linear(x, f"{name}.v_proj"), [1, 0, 2])

    def attend(self, x: str, name: str, keys: str, values: str, bias: str) -> str:
        g = self.g
        scores = g("MatMul", self.heads(self.linear(x, f"{name}.q_proj", HEAD**-0.5), [1, 0, 2]), keys)
        mixed = g("MatMul", g("Softmax", g("Add", scores, bias)), values)
        return self.linear(
            g("Reshape", g("Transpose", mixed, perm=[1, 0, 2]), [-1, self.width]), f"{name}.out_proj"
        )

    def feed_forward(self, x: str, layer: str) -> str:
        hidden = self.g("Gelu", self.linear(self.norm(x, f"{layer}.final_layer_norm"), f"{layer}.fc1"))
        return self.g("Add", x, self.linear(hidden, f"{layer}.fc2"))


def write_encoder(weights: Mapping[str, NDArray[np.float32]], path: Path) -> None:
    """From a spectrogram to the keys and values that each layer of the decoder attends to."""
    b = _Blocks(weights)
    g = b.g
    x = "spectrogram"
    for stride in (1, 2):
        kernel, bias = (weights[f"model.encoder.conv{stride}.{part}"] for part in ("weight", "bias"))
        x = g("Gelu", g("Conv", x, kernel, bias, pads=[1, 1], strides=[stride]))
    x = g("Transpose", g("Squeeze", x, [0]))
    x = g(
        "Add",
        x,
        g(
            "Gather",
            weights["model.encoder.embed_positions.weight"],
            g("Cast", "places", to=TensorProto.INT64),
        ),
    )
    for layer in (f"model.encoder.layers.{index}" for index in b.layers):
        normed, name = b.norm(x, f"{layer}.self_attn_layer_norm"), f"{layer}.self_attn"
        mixed = b.attend(normed, name, *b.keys_and_values(normed, name), "log_weights")
        x = b.feed_forward(g("Add", x, mixed), layer)
    x = b.norm(x, "model.encoder.layer_norm")
    outputs = {}
    for index in b.layers:
        pair = b.keys_and_values(x, f"model.decoder.layers.{index}.encoder_attn")
        outputs[f"sound_keys_{index}"], outputs[f"sound_values_{index}"] = pair
    g.save(
        path,
        {"spectrogram": [1, "bands", "columns"], "places": ["frames"], "log_weights": ["frames"]},
        outputs,
    )


def write_decoder(weights: Mapping[str, NDArray[np.float32]], path: Path) -> None:
    """From embedded tokens and a cache of earlier ones to the logits of `wanted` rows, and a new cache."""
    b = _Blocks(weights)
    g, heads = b.g, b.width // HEAD
    inputs: dict[str, list[int | str]] = {
        "tokens": ["new", b.width],
        "mask": ["new", "all"],
        "wanted": ["rows"],
    }
    inputs["log_weights"] = ["frames"]
    outputs = {}
    x = "tokens"
    for index in b.layers:
        layer = f"model.decoder.layers.{index}"
        for kind, length in (("sound", "frames"), ("text", "earlier")):
            inputs[f"{kind}_keys_{index}"] = [heads, HEAD, length]
            inputs[f"{kind}_values_{index}"] = [heads, length, HEAD]
        normed = b.norm(x, f"{layer}.self_attn_layer_norm")
        keys, values = b.keys_and_values(normed, f"{layer}.self_attn")
        keys = outputs[f"next_text_keys_{index}"] = g("Concat", f"text_keys_{index}", keys, axis=2)
        values = outputs[f"next_text_values_{index}"] = g("Concat", f"text_values_{index}", values, axis=1)
        x = g("Add", x, b.attend(normed, f"{layer}.self_attn", keys, values, "mask"))
        normed = b.norm(x, f"{layer}.encoder_attn_layer_norm")
        heard = b.attend(
            normed, f"{layer}.encoder_attn", f"sound_keys_{index}", f"sound_values_{index}", "log_weights"
        )
        x = b.feed_forward(g("Add", x, heard), layer)
    x = b.norm(g("Gather", x, g("Cast", "wanted", to=TensorProto.INT64)), "model.decoder.layer_norm")
    g.save(
        path, inputs, {"logits": g("MatMul", x, weights["model.decoder.embed_tokens.weight"].T), **outputs}
    )
