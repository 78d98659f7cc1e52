"""A model as a folder that any ONNX runtime can use: the graph, the tokenizer and the labels."""

import json
from itertools import starmap
from pathlib import Path

from tokenizers import Regex, Tokenizer, normalizers

from handful.core.atomic import replacing_folder
from handful.core.checkpoint import Checkpoint
from handful.core.cutting import LONG_WORDS
from handful.core.emoji import emoji_names
from handful.core.errors import HandfulError, listed
from handful.core.model import STALE, Cascade, Model, Predictor
from handful.core.notices import note, warn
from handful.deploy.graph import SCORERS, exported_checkpoint, model_graph
from handful.encoders.architectures.families import can_write

_GRAPH, _TOKENIZER, _LABELS = _FILES = ("model.onnx", "tokenizer.json", "labels.json")
_LARGEST_GRAPH = 2**31  # This is protobuf's limit, in bytes.


def export(saved: Predictor, folder: Path) -> None:
    """Write the model's graph, tokenizer and labels. Only an earlier export is replaced."""
    model = _exportable(saved)
    checkpoint = exported_checkpoint(model)
    contents = {entry.name for entry in folder.iterdir()} if folder.is_dir() else None
    if folder.exists() and contents not in (set(), set(_FILES)):
        raise HandfulError(
            f"{folder} exists and is not an earlier export, so it was left alone. Choose another "
            "path, or remove it yourself."
        )
    _warn_of_differences(model)
    with replacing_folder(folder) as draft:
        (draft / _GRAPH).write_bytes(model_graph(model))
        (draft / _TOKENIZER).write_text(_tokenizer(checkpoint), encoding="utf-8")
        (draft / _LABELS).write_text(json.dumps(model.labels, indent=2) + "\n", encoding="utf-8")


def _warn_of_differences(model: Model) -> None:
    """Name each step of the model that the graph cannot take."""
    if model.preparation.clean:
        warn(
            "The export does not clean texts as the model does. Clean them, or answers may differ."
        )
    if model.encoder.checkpoint.second:
        warn(
            "The export reads every language with the multilingual encoder, so some of its answers "
            "for English texts differ from the model's."
        )
    if model.head.passages:
        warn(
            "The export reads each text as one passage, so its answers differ from the model's for "
            "texts of several clauses. `handful serve` gives the model's own."
        )
    elif (words := LONG_WORDS.get(model.preparation.reading)) is not None:
        note(f"The export reads only the opening of a text, so past {words} words it may differ.")
    if columns := model.preparation.context_columns:
        warn(f"The export reads the text alone, and answers as if {listed(columns)} were blank.")
    if model.thresholds and model.thresholds.stale:
        warn(STALE)
    elif model.thresholds:
        limits = f"{model.thresholds.min_confidence:.4f}"
        if by_label := model.thresholds.by_label:
            limits = ", ".join(f"{least:.4f} for {y}" for y, least in by_label.items() if least)
        if limits:
            warn(
                f"The export answers every text. To keep the precision, drop those below {limits}."
            )


def _exportable(saved: Predictor) -> Model:
    """Return the single model to export, or raise an error that says why it cannot be."""
    model, checkpoint = saved.first, saved.first.encoder.checkpoint
    size = sum(array.nbytes for array in checkpoint.weights.values())
    has_network = not isinstance(model.head.scorer, SCORERS)
    is_writable = checkpoint.is_compressed or can_write(checkpoint.architecture)
    obstacles = {
        "is a cascade of two": isinstance(saved, Cascade),
        f"scores with {model.recipe.method}'s own network": has_network,
        "passes over an opening": model.preparation.opening_length,
        "reads long texts in windows": model.preparation.window,
        "gives tones": model.head.tones,
        "reads a head and a tail": checkpoint.config.reads_entities,
        f"has a {checkpoint.architecture.get('model_type')} encoder": not is_writable,
        "is larger than ONNX's 2 GB": size >= _LARGEST_GRAPH,
    }
    if reasons := [obstacle for obstacle, present in obstacles.items() if present]:
        raise HandfulError(
            f"This model cannot be exported, because it {reasons[0]}. Use `handful serve`, or "
            "export one that was fitted or compressed without that."
        )
    return model


def _tokenizer(checkpoint: Checkpoint) -> str:
    """Return a tokenizer.json that prepares a text as `TextTokenizer` does, and pads a batch."""
    tokenizer, config = Tokenizer.from_str(checkpoint.tokenizer), checkpoint.config
    steps: list[normalizers.Normalizer] = [normalizers.Strip()]
    if config.max_words:
        rest = Regex(rf"\A(?>\s*\S+){{{config.max_words}}}\K[\s\S]+")
        steps.append(normalizers.Replace(rest, ""))
    if config.names_emoji:
        steps += starmap(normalizers.Replace, emoji_names().items())
    if config.prefix:
        steps.append(normalizers.Prepend(config.prefix))
    if config.lower_case:
        steps.append(normalizers.Lowercase())
    if tokenizer.normalizer is not None:
        steps.append(tokenizer.normalizer)
    tokenizer.normalizer = normalizers.Sequence(steps)
    tokenizer.enable_truncation(config.max_tokens)
    tokenizer.enable_padding(pad_id=0, pad_token=tokenizer.id_to_token(0))
    return str(tokenizer.to_str())
