"""A model as a folder that any ONNX runtime can use: the graph, the tokenizer and the labels."""

import json
from pathlib import Path

from tokenizers import Regex, Tokenizer, normalizers

from handful.core.atomic import replacing_folder
from handful.core.checkpoint import Checkpoint
from handful.core.errors import HandfulError, warn
from handful.core.model import Model
from handful.deploy.graph import SCORERS, model_graph
from handful.encoders.architectures.bert import can_write
from handful.encoders.architectures.static import StaticEncoder
from handful.encoders.encoder import NetworkEncoder

_GRAPH, _TOKENIZER, _LABELS = _FILES = ("model.onnx", "tokenizer.json", "labels.json")
_LARGEST_GRAPH = 2**31  # protobuf's limit


def export(model: Model, folder: Path) -> None:
    checkpoint = _exportable(model)
    held = {entry.name for entry in folder.iterdir()} if folder.is_dir() else None
    if folder.exists() and held not in (set(), set(_FILES)):
        raise HandfulError(
            f"{folder} exists and is not an earlier export, so it was left alone. Choose another "
            "path, or remove it yourself."
        )
    if model.preparation.clean:
        warn("--clean is no part of the export. Clean the texts yourself, or answers may differ.")
    with replacing_folder(folder) as draft:
        (draft / _GRAPH).write_bytes(model_graph(model, checkpoint))
        (draft / _TOKENIZER).write_text(_tokenizer(checkpoint), encoding="utf-8")
        (draft / _LABELS).write_text(json.dumps(model.labels, indent=2) + "\n", encoding="utf-8")


def _exportable(model: Model) -> Checkpoint:
    encoder = model.encoder
    assert isinstance(encoder, NetworkEncoder | StaticEncoder)
    checkpoint = encoder.checkpoint
    size = sum(array.nbytes for array in checkpoint.weights.values())
    obstacles = {
        "is a cascade of two": model.teacher is not None,
        f"scores with {model.recipe.method}'s own network": not isinstance(model.scorer, SCORERS),
        "reads long texts in windows": model.preparation.window,
        "reads a head and a tail": encoder.reads_entities,
        f"has a {checkpoint.architecture.get('model_type')} encoder": not (
            checkpoint.kind == "static" or can_write(checkpoint.architecture)
        ),
        "is larger than ONNX's 2 GB": size >= _LARGEST_GRAPH,
    }
    if found := [obstacle for obstacle, present in obstacles.items() if present]:
        raise HandfulError(
            f"This model cannot be exported, because it {found[0]}. Use `handful serve`, or "
            "export one that was fitted or compressed without that."
        )
    return checkpoint


def _tokenizer(checkpoint: Checkpoint) -> str:
    """With all that `TextTokenizer` does to a text, and padding."""
    tokenizer, config = Tokenizer.from_str(checkpoint.tokenizer), checkpoint.config
    steps: list[normalizers.Normalizer] = [normalizers.Strip()]
    if config.max_words:
        rest = Regex(rf"\A(?>\s*\S+){{{config.max_words}}}\K[\s\S]+")
        steps.append(normalizers.Replace(rest, ""))
    steps += [normalizers.Prepend(config.prefix)] if config.prefix else []
    steps += [normalizers.Lowercase()] if config.lower_case else []
    steps += [] if tokenizer.normalizer is None else [tokenizer.normalizer]
    tokenizer.normalizer = normalizers.Sequence(steps)
    tokenizer.enable_truncation(config.max_tokens)
    tokenizer.enable_padding(pad_id=0, pad_token=tokenizer.id_to_token(0))
    return str(tokenizer.to_str())
