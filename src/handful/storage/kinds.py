"""The fixed tables from each kind of encoder and scorer to its loader."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from handful.encoding.bilstm import BiLstmNetwork
from handful.encoding.checkpoint import Checkpoint, read_saved
from handful.encoding.encoder import NetworkEncoder
from handful.encoding.graph import can_write
from handful.encoding.runtime import RuntimeNetwork
from handful.encoding.words import WordsNetwork
from handful.errors import require_extra
from handful.heads.cosine import CosineScorer
from handful.heads.distance import DistanceScorer
from handful.heads.linear import LinearScorer
from handful.model import Encoder, Scorer


def network_encoder(checkpoint: Checkpoint, device: str = "cpu") -> NetworkEncoder:
    """Without PyTorch, unless the architecture or the device needs it."""
    if checkpoint.kind == "bilstm":
        return NetworkEncoder(checkpoint, BiLstmNetwork)
    if checkpoint.kind == "words":
        return NetworkEncoder(checkpoint, WordsNetwork)
    if device == "cpu" and can_write(checkpoint.config):
        return NetworkEncoder(checkpoint, RuntimeNetwork)
    purpose = f'The encoder "{checkpoint.reading.name}" ({checkpoint.config.get("model_type")})'
    require_extra("train", purpose, "torch", "transformers")
    from handful.neural.encoders.transformer import TorchNetwork

    return NetworkEncoder(checkpoint, partial(TorchNetwork, device=device))


def _load_network(folder: Path, settings: Mapping[str, Any]) -> Encoder:
    return network_encoder(read_saved(folder, settings))


def _load_episodic(folder: Path, settings: Mapping[str, Any]) -> Scorer:
    require_extra("train", "This model scores with a network, which", "torch")
    from handful.neural.episodic.scoring import EpisodicScorer

    return EpisodicScorer.load(folder, settings)


ENCODERS: dict[str, Callable[[Path, Mapping[str, Any]], Encoder]] = {
    "transformer": _load_network,
    "bilstm": _load_network,
    "words": _load_network,
}
SCORERS: dict[str, Callable[[Path, Mapping[str, Any]], Scorer]] = {
    CosineScorer.kind: CosineScorer.load,
    LinearScorer.kind: LinearScorer.load,
    DistanceScorer.kind: DistanceScorer.load,
    "episodic": _load_episodic,
}
