"""The fixed tables from each kind of encoder and scorer to its loader."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from handful.encoding.checkpoint import Checkpoint, read_saved
from handful.encoding.graph import can_write
from handful.encoding.runtime import RuntimeNetwork
from handful.encoding.transformer import TransformerEncoder
from handful.errors import require_extra
from handful.heads.cosine import CosineScorer
from handful.model import Encoder, Scorer


def transformer_encoder(checkpoint: Checkpoint) -> TransformerEncoder:
    """On the fast runtime where it has a graph for the architecture, and else in PyTorch."""
    if can_write(checkpoint.config):
        return TransformerEncoder(checkpoint, RuntimeNetwork)
    purpose = f'The encoder "{checkpoint.reading.name}" ({checkpoint.config.get("model_type")})'
    require_extra("train", purpose, "torch", "transformers")
    from handful.neural.encoders.transformer import TorchNetwork

    return TransformerEncoder(checkpoint, TorchNetwork)


def _load_transformer(folder: Path, settings: Mapping[str, Any]) -> Encoder:
    return transformer_encoder(read_saved(folder, settings))


ENCODERS: dict[str, Callable[[Path, Mapping[str, Any]], Encoder]] = {
    TransformerEncoder.kind: _load_transformer,
}
SCORERS: dict[str, Callable[[Path, Mapping[str, Any]], Scorer]] = {
    CosineScorer.kind: CosineScorer.load,
}
