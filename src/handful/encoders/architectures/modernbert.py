"""ModernBERT (Warner et al., 2024): rotary positions, a gated feed-forward step, normalisation
before each step, and attention that in most layers sees only a window."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from handful.core.checkpoint import Checkpoint, inner_layer
from handful.encoders.architectures.transformer import GELUS, Transformer
from handful.encoders.graph.attention import UNSEEN, Attend, Attention
from handful.encoders.graph.nodes import Nodes

_USUAL_BASES = {"full_attention": 160_000, "sliding_attention": 10_000}
_BASE_KEYS = {"full_attention": "global_rope_theta", "sliding_attention": "local_rope_theta"}


class ModernBert(Transformer):
    word_table = "embeddings.tok_embeddings.weight"

    def __init__(self, checkpoint: Checkpoint, node: Nodes) -> None:
        super().__init__(checkpoint, node)
        self.positions = np.zeros((checkpoint.config.max_tokens, 1), np.float32)

    @staticmethod
    def can_write(architecture: Mapping[str, Any]) -> bool:
        ropes = (architecture.get("rope_parameters") or {}).values()
        return (
            architecture.get("model_type") == "modernbert"
            and architecture.get("hidden_activation", "gelu") in GELUS
            and not architecture.get("rope_scaling")
            and all(rope.get("rope_type", "default") == "default" for rope in ropes)
        )

    def states(self, rows: str, attend: Attend) -> tuple[str, str]:
        node, config = self._node, self._architecture
        global_period = config.get("global_attn_every_n_layers", 3)
        kinds = config.get("layer_types") or [
            "sliding_attention" if number % global_period else "full_attention"
            for number in range(config["num_hidden_layers"])
        ]
        attentions = {kind: self._attention_of(kind) for kind in dict.fromkeys(kinds)}
        layers = [self._normed(rows, "embeddings.norm")]
        for number, kind in enumerate(kinds):
            layer, rows = f"layers.{number}", layers[-1]
            normed = self._normed(rows, f"{layer}.attn_norm") if number else rows
            scale = self._attention.head_width**-0.5
            attended = attend(
                attentions[kind], *self._linear(normed, f"{layer}.attn.Wqkv", scale, 1, 1)
            )
            rows = node("Add", rows, *self._linear(attended, f"{layer}.attn.Wo", 1))
            hidden, gate = self._linear(
                self._normed(rows, f"{layer}.mlp_norm"), f"{layer}.mlp.Wi", 1, 1
            )
            hidden = node(
                "Gelu", hidden, approximate=GELUS[config.get("hidden_activation", "gelu")]
            )
            output = self._linear(node("Mul", hidden, gate), f"{layer}.mlp.Wo", 1)
            layers.append(node("Add", rows, *output))
        last = self._normed(layers[-1], "final_norm")
        return last, [*layers[:-1], last][inner_layer(len(kinds))]

    def _attention_of(self, kind: str) -> Attention:
        """Return the attention of one kind of layer, with its rotary positions and any window."""
        node, config, width = self._node, self._architecture, self._attention.head_width
        stated = (config.get("rope_parameters") or {}).get(kind, {}).get("rope_theta")
        base = stated or config.get(_BASE_KEYS[kind]) or _USUAL_BASES[kind]
        rates = base ** -(np.arange(0, width, 2) / width)
        angles = np.arange(self._config.max_tokens)[:, None, None] * rates
        cosines = node.constant(np.tile(np.cos(angles), 2))
        sines = node.constant(np.concatenate([-np.sin(angles), np.sin(angles)], axis=2))

        def rotated(values: str, length: str) -> str:
            # Each is a start, an end and an axis.
            halves = (width // 2, width, 3), (0, width // 2, 3)
            swapped = [node("Slice", values, *map(node.integers, half)) for half in halves]
            parts = zip((values, node("Concat", *swapped, axis=3)), (cosines, sines), strict=True)
            zero = node.integers(0)
            return node("Add", *(node("Mul", v, node("Slice", t, zero, length)) for v, t in parts))

        def window(offsets: str) -> str:
            reach = node.integers(config.get("local_attention", 128) // 2)
            beyond = node("Greater", node("Abs", offsets), reach)
            return node("Where", beyond, node.constant(UNSEEN), node.constant(0))

        bias = window if kind == "sliding_attention" else None
        return replace(self._attention, rotated=rotated, bias=bias)

    def _linear(self, rows: str, name: str, *scales: float) -> list[str]:
        """Apply a weight that stacks one matrix for each of `scales`, and return each product."""
        times, weight = self._products(self._node, rows), self._weight(f"{name}.weight")
        weights, bias = np.split(weight, len(scales)), self._weights.get(f"{name}.bias")
        if bias is None:
            return [times(scale * part) for scale, part in zip(scales, weights, strict=True)]
        parts = zip(scales, weights, np.split(bias, len(scales)), strict=True)
        return [
            self._affine(times, scale * part, scale * part_bias) for scale, part, part_bias in parts
        ]

    def _normed(self, rows: str, name: str) -> str:
        scale = self._weight(f"{name}.weight")
        parts = map(self._node.constant, (scale, self._weights.get(f"{name}.bias", 0 * scale)))
        epsilon = float(self._architecture.get("norm_eps", 1e-5))
        return self._node("LayerNormalization", rows, *parts, epsilon=epsilon)
