"""Writing an ONNX graph, node by node, from standard operators alone."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from onnx import helper, numpy_helper

OPSET = 20  # the first with Gelu
_IR_VERSION = 9
# The runtime reads shapes and scales as it plans, so small constants stay in the graph.
_SMALL = 4096

Signature = Mapping[str, tuple[type, Sequence[str | int]]]  # each name's type and shape


class Nodes:
    """A value is the name of a node's output, of a constant or of an input."""

    def __init__(self) -> None:
        self._nodes: list[Any] = []
        self._constants: dict[str, NDArray[Any]] = {}

    def __call__(self, operator: str, *inputs: str, name: str = "", **attributes: Any) -> str:
        output = name or f"{operator}{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, inputs, [output], **attributes))
        return output

    def constant(self, value: ArrayLike, kind: type = np.float32) -> str:
        name = f"constant{len(self._constants)}"
        self._constants[name] = np.asarray(value, kind, order="C")
        return name

    def integers(self, *values: int) -> str:
        return self.constant(values, np.int64)

    def cast(self, value: str, kind: type) -> str:
        return self("Cast", value, to=helper.np_dtype_to_tensor_dtype(np.dtype(kind)))

    def filled(self, shape: str, value: float, kind: type) -> str:
        return self(
            "ConstantOfShape", shape, value=numpy_helper.from_array(np.array([value], kind))
        )

    def large_constants(self) -> dict[str, NDArray[Any]]:
        return {name: array for name, array in self._constants.items() if array.size > _SMALL}

    def serialised(self, inputs: Signature, outputs: Signature, whole: bool) -> bytes:
        """Unless `whole`, the large constants are left out: protobuf is slow to copy them."""
        apart = {} if whole else self.large_constants()
        tensors = [
            _placeholder(name, array) if name in apart else numpy_helper.from_array(array, name)
            for name, array in self._constants.items()
        ]
        graph = helper.make_graph(self._nodes, "handful", _typed(inputs), _typed(outputs), tensors)
        versions = [helper.make_opsetid("", OPSET)]
        model = helper.make_model(graph, opset_imports=versions, ir_version=_IR_VERSION)
        return bytes(model.SerializeToString())


def _typed(signature: Signature) -> list[Any]:
    return [
        helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(np.dtype(kind)), shape)
        for name, (kind, shape) in signature.items()
    ]


def _placeholder(name: str, array: NDArray[Any]) -> Any:
    tensor = numpy_helper.from_array(np.zeros(0, array.dtype), name)
    tensor.ClearField("raw_data")
    tensor.dims[:] = array.shape
    tensor.data_location = tensor.EXTERNAL
    tensor.external_data.add(key="location", value="memory")
    return tensor
