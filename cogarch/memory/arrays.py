"""MessagePack with NumPy arrays of plain numbers or text. Reading it cannot run code."""

from typing import Any

import numpy as np
from msgspec import msgpack

from cogarch.errors import CogarchError

ARRAY = 1


def pack(value: Any) -> bytes:
    return msgpack.encode(value, enc_hook=_pack_array)


def unpack(data: bytes, kind: Any = Any) -> Any:
    return msgpack.decode(data, type=kind, ext_hook=_unpack_array)


def _pack_array(value: Any) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    if not isinstance(value, np.ndarray) or value.dtype.kind not in "biufU":
        raise CogarchError(f"cannot store {value!r:.60}; use numbers, text, lists, dicts or arrays of them")
    return msgpack.Ext(ARRAY, msgpack.encode((value.dtype.str, value.shape, value.tobytes())))


def _unpack_array(_code: int, data: memoryview) -> Any:
    dtype, shape, content = msgpack.decode(data, type=tuple[str, list[int], bytearray])
    return np.frombuffer(content, dtype).reshape(shape)
