"""Writes ONNX graphs from published weights, so that running them needs no PyTorch."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

Value = str | NDArray[Any] | float | list[int]  # a node's output, or a constant
Shapes = Mapping[str, Sequence[int | str]]


class Graph:
    def __init__(self) -> None:
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []

    def __call__(self, operator: str, *inputs: Value, **attributes: Any) -> str:
        """Add a node, and return the name of its output."""
        output = f"{operator}_{len(self._nodes)}"
        names = [self._name(value) for value in inputs]
        self._nodes.append(helper.make_node(operator, names, [output], output, **attributes))
        return output

    def save(self, path: Path, inputs: Shapes, outputs: Mapping[str, str]) -> None:
        """`outputs` gives each public name the node that computes it."""
        named = [helper.make_node("Identity", [node], [name]) for name, node in outputs.items()]
        graph = helper.make_graph(
            self._nodes + named,
            path.stem,
            [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, s) for name, s in inputs.items()],
            [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None) for name in outputs],
            self._constants,
        )
        onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 20)], ir_version=9), path)

    def _name(self, value: Value) -> str:
        if isinstance(value, str):
            return value
        array = np.asarray(value)
        array = array.astype(np.float32 if array.dtype.kind == "f" else np.int64)
        self._constants.append(numpy_helper.from_array(array, f"constant_{len(self._constants)}"))
        return self._constants[-1].name
