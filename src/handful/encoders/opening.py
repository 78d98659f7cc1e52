"""From a checkpoint to an encoder: on which back end and device, and in which precision."""

from dataclasses import replace
from functools import partial
from importlib.util import find_spec

from handful.core.arrays import Floats, unit
from handful.core.checkpoint import Checkpoint
from handful.core.embedded import Embed, Encoder, embed_uncached
from handful.core.errors import HandfulError, listed, option, require_extra
from handful.core.machine import require_device_name
from handful.core.notices import note
from handful.encoders.architectures.bilstm import BiLstmNetwork
from handful.encoders.architectures.families import can_write
from handful.encoders.architectures.static import StaticEncoder
from handful.encoders.architectures.words import WordsNetwork
from handful.encoders.bridged import BridgedEncoder
from handful.encoders.encoder import NetworkEncoder
from handful.encoders.graph.runtime import RuntimeNetwork, runtime_has_cuda

_PRECISIONS = ("auto", "int8", "float32")
# Int8 is used only if it gives these texts nearly the same vectors as float32 does.
_PROBES = (
    "The parcel arrived late, and the box was open.",
    "How do I change the address on my account?",
    "a warm, funny film",
    "Shares fell 4% after the bank cut its forecast for 2031.",
    "Rinse the rice twice, then simmer it for ten minutes.",
    "Who wrote this?",
)
# MiniLM reaches 0.996, which costs it no accuracy that can be measured.
_CLOSE_ENOUGH = 0.99


def open_encoder(checkpoint: Checkpoint, device: str = "auto") -> Encoder:
    """Return an encoder that runs this checkpoint on the device.

    PyTorch is used only if the architecture or the device needs it. A GPU runs in float32.
    """
    if second := checkpoint.second:
        english = open_encoder(replace(checkpoint, second=None), device)
        return BridgedEncoder(english, open_encoder(second, device))
    device = _encoding_device(device)
    if checkpoint.is_compressed:
        return StaticEncoder(checkpoint)
    if checkpoint.kind == "bilstm":
        return NetworkEncoder(checkpoint, BiLstmNetwork)
    if checkpoint.kind == "words":
        return NetworkEncoder(checkpoint, WordsNetwork)
    on_runtime = device == "cpu" or (device.startswith("cuda") and runtime_has_cuda())
    if on_runtime and can_write(checkpoint.architecture):
        return NetworkEncoder(checkpoint, partial(RuntimeNetwork, device=device))
    family = checkpoint.architecture.get("model_type")
    purpose = f'The encoder "{checkpoint.config.name}" ({family})'
    require_extra("train", purpose, "torch", "transformers")
    from handful.neural.encoders.transformer import TorchNetwork

    return NetworkEncoder(checkpoint, partial(TorchNetwork, device=device))


def encoder_for_fit(
    checkpoint: Checkpoint, precision: str, device: str, embed: Embed = embed_uncached
) -> Encoder:
    """Open an encoder for a new model, and settle the precision that is saved with it."""
    if precision not in _PRECISIONS:
        raise HandfulError(f'The precision is "{precision}". Choose from: {listed(_PRECISIONS)}.')
    if second := checkpoint.second:
        parts = replace(checkpoint, second=None), second
        return BridgedEncoder(*(encoder_for_fit(part, precision, device, embed) for part in parts))
    device, supports_int8 = _encoding_device(device), can_write(checkpoint.architecture)
    if precision == "int8" and not supports_int8:
        raise HandfulError(
            f'The encoder "{checkpoint.config.name}" cannot run in int8. Leave out '
            f"{option('precision')}."
        )
    if precision == "int8":
        return open_encoder(checkpoint.at("int8"))
    exact = open_encoder(checkpoint.at("float32"), device)
    # A relation's vector is two tokens' states, so it has no mean to even out the rounding of int8.
    if (
        precision == "auto"
        and supports_int8
        and device == "cpu"
        and not checkpoint.config.pool_entities
    ):
        quantised = open_encoder(checkpoint.at("int8"))
        if _is_int8_accurate(*(embed(each, _PROBES).vectors() for each in (quantised, exact))):
            return quantised
        note(f"Int8 distorts {checkpoint.config.name}, so it runs in float32.")
    return exact


def _is_int8_accurate(rounded: Floats, exact: Floats) -> bool:
    """Return whether the probes' vectors in int8 are close enough to those in float32.

    Some networks have a few huge activations, beside which int8 loses all the rest.
    """
    # The vectors are centred, since only the differences between texts matter.
    cosines = (unit(rounded - rounded.mean(axis=0)) * unit(exact - exact.mean(axis=0))).sum(axis=1)
    return bool(cosines.mean() >= _CLOSE_ENOUGH)


def _encoding_device(name: str) -> str:
    """Return the device that encodes texts, which is the CPU unless a GPU is named."""
    if name in ("auto", "cpu"):
        return "cpu"
    require_device_name(name)
    if name != "mps" and runtime_has_cuda():
        return name
    if find_spec("torch") is None:
        raise HandfulError(
            f"This ONNX Runtime cannot use the device {name}. Use {option('device', 'cpu')}, or "
            'install either onnxruntime-gpu in its place or the "train" extra.'
        )
    from handful.neural.devices import find_device

    return str(find_device(name))
