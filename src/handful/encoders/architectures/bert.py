"""A BERT-family network as an ONNX graph, written from its weights.

Few encoders publish an ONNX file, and no tuned one has one, so this is the only route to the
runtime. An exported model has the same nodes, and so rounds in the same way. The graph maps word
vectors [tokens, d], with their positions added, to token states. The table lookup before
it is the caller's: the table is most of an encoder's size, and the runtime would hold a copy.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from handful.core.arrays import Floats
from handful.core.checkpoint import Checkpoint, first_position, inner_layer, plain_names
from handful.core.errors import HandfulError
from handful.encoders.graph.nodes import Nodes
from handful.encoders.graph.products import PRODUCTS, Times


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
_ACTIVATIONS = {"gelu": "none", "gelu_new": "tanh", "gelu_pytorch_tanh": "tanh"}
# From queries, keys and values [tokens, d] to what each token finds in its own text.
Attend = Callable[[str, str, str], str]
_WORDS = "embeddings.word_embeddings.weight"
# MPNet tells distances under 8 apart, and gives those up to 128 eight more buckets, each way.
_NEAR, _FAR = 8, 128


def can_write(config: Mapping[str, Any]) -> bool:
    return (
        config.get("model_type") in _FAMILIES
        and _activation(config) in _ACTIVATIONS
        and config.get("position_embedding_type", "absolute") == "absolute"
        and not config.get("is_decoder")
    )


def _activation(config: Mapping[str, Any]) -> str:
    return str(config.get("hidden_act") or config.get("activation") or "gelu")


class Transformer:
    def __init__(self, checkpoint: Checkpoint, node: Nodes) -> None:
        self._node, self._config = node, checkpoint.config
        self._architecture = checkpoint.architecture
        prefixes = (key.removesuffix(_WORDS) for key in checkpoint.weights if key.endswith(_WORDS))
        self._weights = plain_names(checkpoint.weights, next(prefixes, ""))
        self._names = _FAMILIES[self._architecture["model_type"]]
        self.heads = self._architecture.get("num_attention_heads") or self._architecture["n_heads"]
        self.max_tokens = checkpoint.config.max_tokens
        self._products = PRODUCTS[checkpoint.config.precision]

        self.words = self._weight(_WORDS)  # [vocabulary, d]
        positions = self._weight("embeddings.position_embeddings.weight")
        types = self._weights.get("embeddings.token_type_embeddings.weight", [0])
        self.positions = positions[first_position(self._architecture) :] + types[0]  # [T, d]

    def states(self, rows: str, attend: Attend) -> tuple[str, str]:
        """From word vectors with their positions [tokens, d], to the last and the inner states."""
        layers, config = [self._normed(rows, "embeddings.LayerNorm")], self._architecture
        for number in range(config.get("num_hidden_layers") or config["n_layers"]):
            at = f"{self._names.layer}.{number}"
            layers.append(self._feed_forward(self._attention(layers[-1], at, attend), at))
        return layers[-1], layers[inner_layer(len(layers) - 1)]

    def _attention(self, rows: str, at: str, attend: Attend) -> str:
        node, names = self._node, self._names
        times, shrink = self._products(node, rows), (self.words.shape[1] // self.heads) ** -0.5
        query, key, value, mix = (
            self._linear(f"{at}.{name}")
            for name in (names.query, names.key, names.value, names.mix)
        )
        # The keys' bias cancels in the softmax, and the values' passes through to the next bias.
        queries = self._applied(times, shrink * query[0], shrink * query[1])
        times = self._products(node, attend(queries, times(key[0]), times(value[0])))
        # Not a matrix product, whose last bits would depend on the machine's threads.
        mixed = self._applied(times, mix[0], mix[1] + (mix[0] * value[1]).sum(axis=1))
        return self._normed(node("Add", mixed, rows), f"{at}.{names.mix_norm}")

    def _feed_forward(self, rows: str, at: str) -> str:
        node, names = self._node, self._names
        wide = self._applied(self._products(node, rows), *self._linear(f"{at}.{names.widen}"))
        wide = node("Gelu", wide, approximate=_ACTIVATIONS[_activation(self._architecture)])
        times = self._products(node, wide, after_gelu=True)
        narrow = self._applied(times, *self._linear(f"{at}.{names.narrow}"))
        return self._normed(node("Add", narrow, rows), f"{at}.{names.norm}")

    def distance_bias(self, length: str) -> list[str]:
        """MPNet's score [1, heads, T, T] for how far a key lies from its query."""
        if self._architecture["model_type"] != "mpnet":
            return []
        node, places = self._node, np.arange(self.max_tokens)
        ahead = places - places[:, None]
        far = np.log(np.maximum(np.abs(ahead), 1) / _NEAR) / np.log(_FAR / _NEAR) * _NEAR + 1e-9
        buckets = np.where(np.abs(ahead) < _NEAR, np.abs(ahead), _NEAR + far.astype(int))
        buckets = np.minimum(buckets, 2 * _NEAR - 1) + 2 * _NEAR * (ahead > 0)
        ends = node("Concat", length, length, axis=0)
        buckets_in_use = node("Slice", node.constant(buckets, np.int32), node.integers(0, 0), ends)
        table = node.constant(self._weight("encoder.relative_attention_bias.weight").T[None])
        return [node("Gather", table, buckets_in_use, axis=2)]

    def _applied(self, times: Times, weight: Floats, bias: Floats) -> str:
        return self._node("Add", times(weight), self._node.constant(bias))

    def _normed(self, rows: str, name: str) -> str:
        epsilon = float(self._architecture.get("layer_norm_eps", 1e-12))
        scale, shift = map(self._node.constant, self._linear(name))
        return self._node("LayerNormalization", rows, scale, shift, epsilon=epsilon)

    def _linear(self, name: str) -> tuple[Floats, Floats]:
        return self._weight(f"{name}.weight"), self._weight(f"{name}.bias")

    def _weight(self, name: str) -> Floats:
        if name not in self._weights:
            raise HandfulError(
                f'The encoder "{self._config.name}" lacks {name}, which its architecture '
                "needs. Download it again, or choose another encoder."
            )
        return self._weights[name]
