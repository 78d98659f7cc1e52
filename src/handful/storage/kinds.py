"""The fixed tables from each kind of encoder and scorer to its loader."""

from collections.abc import Callable, Mapping
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from handful.core.checkpoint import Checkpoint, read_saved
from handful.core.errors import HandfulError, listed, require_extra
from handful.core.model import Encoder, Scorer
from handful.encoders.architectures.bert import can_write
from handful.encoders.architectures.bilstm import BiLstmNetwork
from handful.encoders.architectures.static import StaticEncoder
from handful.encoders.architectures.words import WordsNetwork
from handful.encoders.devices import require_device_name
from handful.encoders.encoder import Network, NetworkEncoder
from handful.encoders.graph.runtime import RuntimeNetwork, runtime_has_cuda
from handful.encoders.memory import MEMORY, Memory
from handful.encoders.precision import PRECISIONS, is_int8_accurate
from handful.heads.cosine import CosineScorer
from handful.heads.distance import DistanceScorer
from handful.heads.linear import LinearScorer

_NUMPY_NETWORKS: dict[str, Callable[[Checkpoint], Network]] = {
    "bilstm": BiLstmNetwork,
    "words": WordsNetwork,
}


def network_encoder(checkpoint: Checkpoint, device: str = "cpu") -> NetworkEncoder:
    """Without PyTorch, unless the architecture or the device needs it. A GPU runs in float32."""
    if checkpoint.kind in _NUMPY_NETWORKS:
        return NetworkEncoder(checkpoint, _NUMPY_NETWORKS[checkpoint.kind])
    on_runtime = device == "cpu" or (device.startswith("cuda") and runtime_has_cuda())
    if on_runtime and can_write(checkpoint.architecture):
        return NetworkEncoder(checkpoint, partial(RuntimeNetwork, device=device))
    purpose = (
        f'The encoder "{checkpoint.config.name}" ({checkpoint.architecture.get("model_type")})'
    )
    require_extra("train", purpose, "torch", "transformers")
    from handful.neural.encoders.transformer import TorchNetwork

    return NetworkEncoder(checkpoint, partial(TorchNetwork, device=device))


def encoder_for_fit(checkpoint: Checkpoint, precision: str, device: str) -> NetworkEncoder:
    """The precision is settled here, and saved with the model."""
    if precision not in PRECISIONS:
        raise HandfulError(f'The precision is "{precision}". Choose from: {listed(PRECISIONS)}.')
    device, able = encoding_device(device), can_write(checkpoint.architecture)
    if precision == "int8" and not able:
        raise HandfulError(
            f'The encoder "{checkpoint.config.name}" cannot run in int8. Leave out the precision.'
        )
    if precision == "auto":
        precision = (
            "int8" if able and device == "cpu" and is_int8_accurate(checkpoint) else "float32"
        )
    return network_encoder(checkpoint.at(precision), "cpu" if precision == "int8" else device)


def encoding_device(name: str) -> str:
    """Texts are read on the CPU, unless a GPU is asked for by name."""
    if name in ("auto", "cpu"):
        return "cpu"
    require_device_name(name)
    if name != "mps" and runtime_has_cuda():
        return name
    if find_spec("torch") is None:
        raise HandfulError(
            f"This ONNX Runtime cannot use the device {name}. Use --device cpu, or install either "
            'onnxruntime-gpu in its place or the "train" extra.'
        )
    from handful.neural.devices import find_device

    return str(find_device(name))


def _load_network(folder: Path, settings: Mapping[str, Any], device: str) -> Encoder:
    encoder = network_encoder(read_saved(folder, settings), device)
    return (
        encoder.remembering(Memory.load(folder / MEMORY)) if (folder / MEMORY).exists() else encoder
    )


def _load_static(folder: Path, settings: Mapping[str, Any], device: str) -> Encoder:
    return StaticEncoder(read_saved(folder, settings))


def _load_episodic(folder: Path, settings: Mapping[str, Any]) -> Scorer:
    require_extra("train", "This model scores with a network, which", "torch")
    from handful.neural.episodic.scoring import EpisodicScorer

    return EpisodicScorer.load(folder, settings)


ENCODERS: dict[str, Callable[[Path, Mapping[str, Any], str], Encoder]] = {
    "transformer": _load_network,
    "bilstm": _load_network,
    "words": _load_network,
    "static": _load_static,
}
SCORERS: dict[str, Callable[[Path, Mapping[str, Any]], Scorer]] = {
    CosineScorer.kind: CosineScorer.load,
    LinearScorer.kind: LinearScorer.load,
    DistanceScorer.kind: DistanceScorer.load,
    "episodic": _load_episodic,
}
