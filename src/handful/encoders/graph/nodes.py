"""Writing an ONNX graph, node by node."""

from collections.abc import Callable, Mapping, Sequence
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from handful.encoders.graph import messages

_OPSET = 20  # This is the first that has Gelu.
# The runtime reads shapes and scales as it plans, so small constants stay in the graph.
_SMALL = 4096

Signature = Mapping[str, tuple[type, Sequence[str | int]]]  # Each name's type and shape.


class Nodes:
    """A graph that is being written. Calling it adds a node, and returns its output's name.

    Every value is passed as a name: that of a node's output, of a constant or of an input.
    """

    def __init__(self) -> None:
        self._nodes: list[bytes] = []
        self._constants: dict[str, NDArray[Any]] = {}
        self._numbers = count()

    def __call__(self, operator: str, *inputs: str, name: str = "", **attributes: Any) -> str:
        output = name or f"{operator}{next(self._numbers)}"
        self._nodes.append(messages.node(operator, inputs, output, attributes))
        return output

    def joined_loop(self, turns: str, body: Callable[[str], str], axis: int = 0) -> str:
        """Write a loop that runs `body` on each turn's number, and concatenates the results."""
        outer, self._nodes = self._nodes, []
        turn, go_on, blocks = (f"loop{next(self._numbers)}" for _ in range(3))
        more, again = self("SequenceInsert", blocks, body(turn)), self("Identity", go_on)
        inputs = _typed({turn: (np.int64, ()), go_on: (np.bool_, ())})
        inputs.append(messages.float_sequence(blocks))
        outputs = [messages.typed(again, np.bool_, ()), messages.float_sequence(more)]
        graph, self._nodes = messages.graph(turn, self._nodes, inputs, outputs), outer
        blocks = self("Loop", turns, "", self("SequenceEmpty"), body=graph)
        return self("ConcatFromSequence", blocks, axis=axis)

    def constant(self, value: ArrayLike, kind: type = np.float32) -> str:
        name = f"constant{len(self._constants)}"
        self._constants[name] = np.asarray(value, kind, order="C")
        return name

    def integers(self, *values: int) -> str:
        return self.constant(values, np.int64)

    def cast(self, value: str, kind: type) -> str:
        return self("Cast", value, to=messages.ELEMENT_TYPES[np.dtype(kind).name])

    def filled(self, shape: str, value: float, kind: type) -> str:
        return self("ConstantOfShape", shape, value=messages.tensor(np.array([value], kind)))

    def large_constants(self) -> dict[str, NDArray[Any]]:
        return {name: array for name, array in self._constants.items() if array.size > _SMALL}

    def serialised(self, inputs: Signature, outputs: Signature, whole: bool) -> bytes:
        """Return the model's bytes.

        Unless `whole`, the large constants are left out, because protobuf is slow to copy them.
        """
        external = {} if whole else self.large_constants()
        tensors = [
            messages.tensor(a, name, name in external) for name, a in self._constants.items()
        ]
        graph = messages.graph("handful", self._nodes, _typed(inputs), _typed(outputs), tensors)
        return messages.model(graph, _OPSET)


def _typed(signature: Signature) -> list[bytes]:
    return [messages.typed(name, *form) for name, form in signature.items()]
