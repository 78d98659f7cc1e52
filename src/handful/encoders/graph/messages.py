"""The few messages of ONNX's protobuf schema that a graph needs, as bytes.

The `onnx` package can write them too, but importing it takes longer than all the rest of a cold
start. The tests run its checker on what is written here. The numbers are those of onnx.proto.
"""

import struct
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

_IR_VERSION = 9
ELEMENT_TYPES = {"float32": 1, "uint8": 2, "int8": 3, "int32": 6, "int64": 7, "bool": 9}

Field = tuple[int, int | float | str | bytes]


class Graph(bytes):
    """A serialised GraphProto. Its own type tells it from a tensor, as a node's attribute."""


def model(graph: Graph, opset: int) -> bytes:
    return _message((1, _IR_VERSION), (7, graph), (8, _message((1, ""), (2, opset))))


def graph(
    name: str,
    nodes: Iterable[bytes],
    inputs: Iterable[bytes],
    outputs: Iterable[bytes],
    constants: Iterable[bytes] = (),
) -> Graph:
    parts = {1: nodes, 5: constants, 11: inputs, 12: outputs}
    fields = ((number, item) for number, items in parts.items() for item in items)
    return Graph(_message((2, name), *fields))


def node(operator: str, inputs: Iterable[str], output: str, attributes: Mapping[str, Any]) -> bytes:
    settings = ((5, _attribute(*pair)) for pair in attributes.items())
    return _message(*((1, i) for i in inputs), (2, output), (4, operator), *settings)


def tensor(array: NDArray[Any], name: str = "", external: bool = False) -> bytes:
    """Serialise a TensorProto. The data of an `external` one is given to the runtime apart."""
    content: list[Field] = [(13, _message((1, "location"), (2, "memory"))), (14, 1)]
    content = content if external else [(9, array.tobytes())]
    sizes = ((1, size) for size in array.shape)
    return _message(*sizes, (2, ELEMENT_TYPES[array.dtype.name]), (8, name), *content)


def typed(name: str, kind: type, shape: Sequence[str | int]) -> bytes:
    """Serialise the ValueInfoProto of a tensor. A size that is a string may vary."""
    sizes = _message(*((1, _message((2 if isinstance(s, str) else 1, s))) for s in shape))
    array = _message((1, ELEMENT_TYPES[np.dtype(kind).name]), (2, sizes))
    return _message((1, name), (2, _message((1, array))))


def float_sequence(name: str) -> bytes:
    """Serialise the ValueInfoProto of a sequence of float tensors."""
    element = _message((1, _message((1, ELEMENT_TYPES["float32"]))))
    return _message((1, name), (2, _message((4, _message((1, element))))))


def _attribute(name: str, value: Any) -> bytes:
    if isinstance(value, list | tuple):
        return _message((1, name), (20, 7), *((8, number) for number in value))
    kind, field_number = {float: (1, 2), int: (2, 3), str: (3, 4), bytes: (4, 5), Graph: (5, 6)}[
        type(value)
    ]
    return _message((1, name), (20, kind), (field_number, value))


def _message(*fields: Field) -> bytes:
    """Serialise fields, each a number and a value, in protobuf's wire format."""
    parts = []
    for number, value in fields:
        if isinstance(value, int):
            parts += [_varint(number << 3), _varint(value % 2**64)]
        elif isinstance(value, float):
            parts += [_varint(number << 3 | 5), struct.pack("<f", value)]
        else:
            content = value.encode() if isinstance(value, str) else value
            parts += [_varint(number << 3 | 2), _varint(len(content)), content]
    return b"".join(parts)


@cache
def _varint(number: int) -> bytes:
    """Encode a number seven bits at a time, with the top bit set in all bytes but the last."""
    if number < 128:
        return bytes([number])
    return bytes([number & 127 | 128]) + _varint(number >> 7)
