"""BERT and its relatives, which add position vectors to the words and normalise after each step."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from handful.core.arrays import Floats
from handful.core.checkpoint import Checkpoint, first_position, inner_layer
from handful.encoders.architectures.transformer import GELUS, Transformer
from handful.encoders.graph.attention import Attend
from handful.encoders.graph.nodes import Nodes


@dataclass(frozen=True)
class _Names:
    """The names of a layer's weights in one family. The defaults are BERT's."""

    layer: str = "encoder.layer"
    query: str = "attention.self.query"
    key: str = "attention.self.key"
    value: str = "attention.self.value"
    attention_output: str = "attention.output.dense"
    attention_norm: str = "attention.output.LayerNorm"
    intermediate: str = "intermediate.dense"
    output: str = "output.dense"
    output_norm: str = "output.LayerNorm"


_FAMILIES = {
    **dict.fromkeys(("bert", "roberta", "xlm-roberta", "camembert"), _Names()),
    "distilbert": _Names(
        layer="transformer.layer",
        query="attention.q_lin",
        key="attention.k_lin",
        value="attention.v_lin",
        attention_output="attention.out_lin",
        attention_norm="sa_layer_norm",
        intermediate="ffn.lin1",
        output="ffn.lin2",
        output_norm="output_layer_norm",
    ),
    "mpnet": _Names(
        query="attention.attn.q",
        key="attention.attn.k",
        value="attention.attn.v",
        attention_output="attention.attn.o",
        attention_norm="attention.LayerNorm",
    ),
}
# MPNet tells distances under 8 apart, and gives those up to 128 eight more buckets, each way.
_NEAR, _FAR = 8, 128


def _activation(config: Mapping[str, Any]) -> str:
    return str(config.get("hidden_act") or config.get("activation") or "gelu")


class Bert(Transformer):
    word_table = "embeddings.word_embeddings.weight"

    def __init__(self, checkpoint: Checkpoint, node: Nodes) -> None:
        super().__init__(checkpoint, node)
        self._names = _FAMILIES[self._architecture["model_type"]]
        positions = self._weight("embeddings.position_embeddings.weight")
        types = self._weights.get("embeddings.token_type_embeddings.weight", [0])
        self.positions = positions[first_position(self._architecture) :] + types[0]

    @staticmethod
    def can_write(architecture: Mapping[str, Any]) -> bool:
        return (
            architecture.get("model_type") in _FAMILIES
            and _activation(architecture) in GELUS
            and architecture.get("position_embedding_type", "absolute") == "absolute"
            and not architecture.get("is_decoder")
        )

    def states(self, rows: str, attend: Attend) -> tuple[str, str]:
        layers, config = [self._normed(rows, "embeddings.LayerNorm")], self._architecture
        for number in range(config.get("num_hidden_layers") or config["n_layers"]):
            layer = f"{self._names.layer}.{number}"
            attended = self._self_attention(layers[-1], layer, attend)
            layers.append(self._feed_forward(attended, layer))
        return layers[-1], layers[inner_layer(len(layers) - 1)]

    def _self_attention(self, rows: str, layer: str, attend: Attend) -> str:
        node, names, attention = self._node, self._names, self._attention
        if self._architecture["model_type"] == "mpnet":
            attention = replace(attention, bias=self._distance_bias)
        query_weight, query_bias = self._weight_and_bias(f"{layer}.{names.query}")
        # The keys' bias cancels in the softmax, and the values' is folded into the output's bias.
        key_weight, _ = self._weight_and_bias(f"{layer}.{names.key}")
        value_weight, value_bias = self._weight_and_bias(f"{layer}.{names.value}")
        output_weight, output_bias = self._weight_and_bias(f"{layer}.{names.attention_output}")
        # This avoids a matrix product, whose last bits would depend on the machine's threads.
        output_bias = output_bias + (output_weight * value_bias).sum(axis=1)

        times, scale = self._products(node, rows), attention.head_width**-0.5
        queries = self._affine(times, scale * query_weight, scale * query_bias)
        attended = attend(attention, queries, times(key_weight), times(value_weight))
        output = self._affine(self._products(node, attended), output_weight, output_bias)
        return self._normed(node("Add", output, rows), f"{layer}.{names.attention_norm}")

    def _feed_forward(self, rows: str, layer: str) -> str:
        node, names = self._node, self._names
        times = self._products(node, rows)
        hidden = self._affine(times, *self._weight_and_bias(f"{layer}.{names.intermediate}"))
        hidden = node("Gelu", hidden, approximate=GELUS[_activation(self._architecture)])
        times = self._products(node, hidden, after_gelu=True)
        output = self._affine(times, *self._weight_and_bias(f"{layer}.{names.output}"))
        return self._normed(node("Add", output, rows), f"{layer}.{names.output_norm}")

    def _distance_bias(self, offsets: str) -> str:
        """Write MPNet's relative position bias [heads, queries, keys]."""
        node, most = self._node, self._config.max_tokens
        ahead = np.r_[0:most, -most:0]  # A negative offset indexes the table from its end.
        far = np.log(np.maximum(np.abs(ahead), 1) / _NEAR) / np.log(_FAR / _NEAR) * _NEAR + 1e-9
        buckets = np.where(np.abs(ahead) < _NEAR, np.abs(ahead), _NEAR + far.astype(int))
        buckets = np.minimum(buckets, 2 * _NEAR - 1) + 2 * _NEAR * (ahead > 0)
        table = self._weight("encoder.relative_attention_bias.weight")[buckets].T
        return node("Gather", node.constant(table), offsets, axis=1)

    def _normed(self, rows: str, name: str) -> str:
        epsilon = float(self._architecture.get("layer_norm_eps", 1e-12))
        scale, shift = map(self._node.constant, self._weight_and_bias(name))
        return self._node("LayerNormalization", rows, scale, shift, epsilon=epsilon)

    def _weight_and_bias(self, name: str) -> tuple[Floats, Floats]:
        return self._weight(f"{name}.weight"), self._weight(f"{name}.bias")
