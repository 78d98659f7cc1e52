"""A BERT-family network as an ONNX graph of fused operators, written from its weights.

Few encoders publish an ONNX file, and no tuned one has one, so this is the only route to the
runtime. The graph maps word vectors [B, T, d], with their positions added, and lengths [B] to
token states [B, T, d]. The table lookup before it stays in NumPy: the table is most of a
multilingual encoder's size, and the runtime would hold a second copy.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from onnx import TensorProto, helper

from handful.encoding.checkpoint import WORDS, Checkpoint, first_position, plain_names
from handful.errors import HandfulError
from handful.model import Floats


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
}
_ACTIVATIONS = {"gelu": "BiasGelu", "gelu_new": "FastGelu", "gelu_pytorch_tanh": "FastGelu"}
_FUSED = "com.microsoft"
_WORDS = "embeddings.word_embeddings.weight"


@dataclass(frozen=True)
class Graph:
    serialised: bytes  # without the weights, which would be slow to copy through protobuf
    weights: Mapping[str, Floats]
    words: Floats  # [vocabulary, d]
    positions: Floats  # [T, d], from the first token on, with the token type's vector added


def word_table(checkpoint: Checkpoint) -> Floats | None:
    names = (name for name in checkpoint.weights if name == WORDS or name.endswith(_WORDS))
    return checkpoint.weights.get(next(names, ""))


def can_write(config: Mapping[str, Any]) -> bool:
    return (
        config.get("model_type") in _FAMILIES
        and _activation(config) in _ACTIVATIONS
        and config.get("position_embedding_type", "absolute") == "absolute"
        and not config.get("is_decoder")
    )


def write_graph(checkpoint: Checkpoint) -> Graph:
    try:
        return _Writer(checkpoint).write()
    except KeyError as error:
        raise HandfulError(
            f'The encoder "{checkpoint.reading.name}" lacks {error}, which its architecture '
            "needs. Download it again, or choose another encoder."
        ) from error


def _activation(config: Mapping[str, Any]) -> str:
    return str(config.get("hidden_act") or config.get("activation") or "gelu")


class _Writer:
    def __init__(self, checkpoint: Checkpoint) -> None:
        self.config = checkpoint.config
        prefixes = (key.removesuffix(_WORDS) for key in checkpoint.weights if key.endswith(_WORDS))
        self.source = plain_names(checkpoint.weights, next(prefixes, ""))
        self.names = _FAMILIES[self.config["model_type"]]
        self.epsilon = float(self.config.get("layer_norm_eps", 1e-12))
        self.nodes: list[Any] = []
        self.weights: dict[str, Floats] = {}

    def write(self) -> Graph:
        states = self.node(
            "LayerNormalization",
            "embedded",
            *self.norm("embeddings.LayerNorm"),
            domain="",
            epsilon=self.epsilon,
        )
        for number in range(self.config.get("num_hidden_layers") or self.config["n_layers"]):
            states = self.layer(states, f"{self.names.layer}.{number}")
        positions = self.source["embeddings.position_embeddings.weight"]
        positions = positions[first_position(self.config) :]
        if (types := self.source.get("embeddings.token_type_embeddings.weight")) is not None:
            positions = positions + types[0]
        return Graph(self.serialise(states), self.weights, self.source[_WORDS], positions)

    def layer(self, states: str, at: str) -> str:
        names = self.names
        parts = [f"{at}.{part}" for part in (names.query, names.key, names.value)]
        attended = self.node(
            "Attention",
            states,
            self.constant(np.concatenate([self.source[f"{part}.weight"] for part in parts]).T),
            self.constant(np.concatenate([self.source[f"{part}.bias"] for part in parts])),
            "lengths",
            num_heads=self.config.get("num_attention_heads") or self.config["n_heads"],
        )
        states = self.residual(attended, states, f"{at}.{names.mix}", f"{at}.{names.mix_norm}")
        wide = self.node(
            _ACTIVATIONS[_activation(self.config)], *self.linear(states, f"{at}.{names.widen}")
        )
        return self.residual(wide, states, f"{at}.{names.narrow}", f"{at}.{names.norm}")

    def residual(self, states: str, skipped: str, linear: str, norm: str) -> str:
        product, bias = self.linear(states, linear)
        return self.node(
            "SkipLayerNormalization", product, skipped, *self.norm(norm), bias, epsilon=self.epsilon
        )

    def linear(self, states: str, name: str) -> tuple[str, str]:
        """The product and the bias apart, since the next operator adds the bias in passing."""
        weight = self.constant(self.source[f"{name}.weight"].T)
        bias = self.constant(self.source[f"{name}.bias"])
        return self.node("MatMul", states, weight, domain=""), bias

    def norm(self, name: str) -> list[str]:
        return [self.constant(self.source[f"{name}.{part}"]) for part in ("weight", "bias")]

    def constant(self, array: Floats) -> str:
        name = f"weight{len(self.weights)}"
        self.weights[name] = np.ascontiguousarray(array)
        return name

    def node(self, operator: str, *inputs: str, domain: str = _FUSED, **attributes: Any) -> str:
        output = f"{operator}{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [output], domain=domain, **attributes))
        return output

    def serialise(self, output: str) -> bytes:
        placeholders = []
        for name, array in self.weights.items():
            tensor = TensorProto(name=name, data_type=TensorProto.FLOAT, dims=array.shape)
            tensor.data_location = TensorProto.EXTERNAL
            tensor.external_data.add(key="location", value="memory")
            placeholders.append(tensor)
        shape = ["batch", "tokens", self.source[_WORDS].shape[1]]
        graph = helper.make_graph(
            self.nodes,
            "encoder",
            [
                helper.make_tensor_value_info("embedded", TensorProto.FLOAT, shape),
                helper.make_tensor_value_info("lengths", TensorProto.INT32, ["batch"]),
            ],
            [helper.make_tensor_value_info(output, TensorProto.FLOAT, shape)],
            placeholders,
        )
        versions = [helper.make_opsetid("", 17), helper.make_opsetid(_FUSED, 1)]
        model = helper.make_model(graph, opset_imports=versions, ir_version=8)
        return bytes(model.SerializeToString())
