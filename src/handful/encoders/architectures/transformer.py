"""What every family of transformers shares, as it is written into an ONNX graph.

Few encoders publish an ONNX file, and no tuned one has one, so this is the only route to the
runtime. An exported model has the same nodes, and so rounds in the same way. The graph maps word
vectors [tokens, d], with any positions added, to token states. The table lookup before it is the
caller's: the table is most of an encoder's size, and the runtime would hold a copy.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar

from handful.core.arrays import Floats
from handful.core.checkpoint import Checkpoint, plain_names
from handful.core.errors import HandfulError
from handful.encoders.graph.attention import Attend, Attention
from handful.encoders.graph.nodes import Nodes
from handful.encoders.graph.products import PRODUCTS, Times

# This maps each name of GELU in a config.json to ONNX's `approximate` attribute.
GELUS = {"gelu": "none", "gelu_new": "tanh", "gelu_pytorch_tanh": "tanh"}


class Transformer(ABC):
    word_table: ClassVar[str]  # The name of the weight that holds the word vectors.
    positions: Floats  # [T, d], or zeros [T, 1] if positions are applied in the attention.

    def __init__(self, checkpoint: Checkpoint, node: Nodes) -> None:
        self._node, self._config = node, checkpoint.config
        self._architecture, table = checkpoint.architecture, self.word_table
        prefixes = (key.removesuffix(table) for key in checkpoint.weights if key.endswith(table))
        self._weights = plain_names(checkpoint.weights, next(prefixes, ""))
        self._products = PRODUCTS[checkpoint.config.precision]
        self.words = self._weight(table)  # [vocabulary, d]
        heads = self._architecture.get("num_attention_heads") or self._architecture["n_heads"]
        self._attention = Attention(heads, self.words.shape[1] // heads)

    @staticmethod
    @abstractmethod
    def can_write(architecture: Mapping[str, Any]) -> bool: ...

    @abstractmethod
    def states(self, rows: str, attend: Attend) -> tuple[str, str]:
        """Write the layers over input vectors [tokens, d], and return the last and inner states."""

    def _affine(self, times: Times, weight: Floats, bias: Floats) -> str:
        return self._node("Add", times(weight), self._node.constant(bias))

    def _weight(self, name: str) -> Floats:
        if name not in self._weights:
            raise HandfulError(
                f'The encoder "{self._config.name}" lacks {name}, which its architecture '
                "needs. Download it again, or choose another encoder."
            )
        return self._weights[name]
