"""BERT and its kin, which add positions to the words and normalise after each step."""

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
    """What a family calls the parts of a layer."""

    layer: str = "encoder.layer"
    query: str = "attention.self.query"
    key: str = "attention.self.key"
    value: str = "attention.self.value"
    mix: str = "attention.output.dense"
    mix_norm: str = "attention.output.LayerNorm"
    widen: str = "intermediate.dense"
    narrow: str = "output.dense"
    norm: str = "output.LayerNorm"


_FAMILIES = {
    **dict.fromkeys(("bert", "roberta", "xlm-roberta", "camembert"), _Names()),
    "distilbert": _Names(
        layer="transformer.layer",
        query="attention.q_lin",
        key="attention.k_lin",
        value="attention.v_lin",
        mix="attention.out_lin",
        mix_norm="sa_layer_norm",
        widen="ffn.lin1",
        narrow="ffn.lin2",
        norm="output_layer_norm",
    ),
    "mpnet": _Names(
        query="attention.attn.q",
        key="attention.attn.k",
        value="attention.attn.v",
        mix="attention.attn.o",
        mix_norm="attention.LayerNorm",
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
            at = f"{self._names.layer}.{number}"
            layers.append(self._feed_forward(self._attended(layers[-1], at, attend), at))
        return layers[-1], layers[inner_layer(len(layers) - 1)]

    def _attended(self, rows: str, at: str, attend: Attend) -> str:
        node, names, attention = self._node, self._names, self._attention
        if self._architecture["model_type"] == "mpnet":
            attention = replace(attention, bias=self._distance_bias)
        times, shrink = self._products(node, rows), attention.head_width**-0.5
        parts = names.query, names.key, names.value, names.mix
        query, key, value, mix = (self._linear(f"{at}.{part}") for part in parts)
        # The keys' bias cancels in the softmax, and the values' passes through to the next bias.
        queries = self._applied(times, shrink * query[0], shrink * query[1])
        times = self._products(node, attend(attention, queries, times(key[0]), times(value[0])))
        # Not a matrix product, whose last bits would depend on the machine's threads.
        mixed = self._applied(times, mix[0], mix[1] + (mix[0] * value[1]).sum(axis=1))
        return self._normed(node("Add", mixed, rows), f"{at}.{names.mix_norm}")

    def _feed_forward(self, rows: str, at: str) -> str:
        node, names = self._node, self._names
        wide = self._applied(self._products(node, rows), *self._linear(f"{at}.{names.widen}"))
        wide = node("Gelu", wide, approximate=GELUS[_activation(self._architecture)])
        times = self._products(node, wide, after_gelu=True)
        narrow = self._applied(times, *self._linear(f"{at}.{names.narrow}"))
        return self._normed(node("Add", narrow, rows), f"{at}.{names.norm}")

    def _distance_bias(self, offsets: str) -> str:
        """MPNet's score [heads, queries, keys] for how far a key lies from its query."""
        node, most = self._node, self._config.max_tokens
        ahead = np.r_[0:most, -most:0]  # a negative index counts from the end
        far = np.log(np.maximum(np.abs(ahead), 1) / _NEAR) / np.log(_FAR / _NEAR) * _NEAR + 1e-9
        buckets = np.where(np.abs(ahead) < _NEAR, np.abs(ahead), _NEAR + far.astype(int))
        buckets = np.minimum(buckets, 2 * _NEAR - 1) + 2 * _NEAR * (ahead > 0)
        table = self._weight("encoder.relative_attention_bias.weight")[buckets].T
        return node("Gather", node.constant(table), offsets, axis=1)

    def _normed(self, rows: str, name: str) -> str:
        epsilon = float(self._architecture.get("layer_norm_eps", 1e-12))
        scale, shift = map(self._node.constant, self._linear(name))
        return self._node("LayerNormalization", rows, scale, shift, epsilon=epsilon)

    def _linear(self, name: str) -> tuple[Floats, Floats]:
        return self._weight(f"{name}.weight"), self._weight(f"{name}.bias")
