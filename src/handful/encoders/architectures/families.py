"""The families of transformers that run without PyTorch."""

from collections.abc import Mapping
from typing import Any

from handful.core.checkpoint import Checkpoint
from handful.encoders.architectures.bert import Bert
from handful.encoders.architectures.modernbert import ModernBert
from handful.encoders.architectures.transformer import Transformer
from handful.encoders.graph.nodes import Nodes

_FAMILIES: tuple[type[Transformer], ...] = (Bert, ModernBert)


def can_write(architecture: Mapping[str, Any]) -> bool:
    """Return whether an ONNX graph can be written for the network with this config.json."""
    return any(family.can_write(architecture) for family in _FAMILIES)


def transformer_of(checkpoint: Checkpoint, node: Nodes) -> Transformer:
    family = next(each for each in _FAMILIES if each.can_write(checkpoint.architecture))
    return family(checkpoint, node)
