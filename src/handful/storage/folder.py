"""Saving and loading a model. docs/model-format.md describes the folder."""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file

from handful.data.atomic import replacing_folder, restore_folder
from handful.data.examples import Examples
from handful.data.labels import label_type
from handful.data.preparation import Preparation
from handful.encoding.checkpoint import Checkpoint, read_published, read_saved
from handful.encoding.hub import locate
from handful.errors import HandfulError, listed
from handful.model import Encoder, Model, Part, Recipe
from handful.storage.kinds import ENCODERS, SCORERS, network_encoder
from handful.storage.manifest import (
    MANIFEST,
    MODEL,
    damaged,
    format_in,
    read_manifest,
    write_manifest,
)

_EXAMPLES, _POOL = "examples.jsonl", "pool.safetensors"
_OWN_ENTRIES = {
    MANIFEST,
    _EXAMPLES,
    _POOL,
    "encoder",
    "scorer",
    "learner",
    ".DS_Store",
    "Thumbs.db",
}

Loaded = TypeVar("Loaded")


def require_replaceable(folder: Path, form: str = MODEL) -> None:
    """Only an empty folder or a model, with nothing of the user's in it, is ever replaced."""
    if not folder.exists() or (folder.is_dir() and not any(folder.iterdir())):
        return
    if format_in(folder) != form:
        kind = "a Handful model" if form == MODEL else "a pretrained folder"
        raise HandfulError(
            f"{folder} exists and is not {kind}, so it was left alone. Choose another "
            "path, or remove it yourself."
        )
    if others := sorted({entry.name for entry in folder.iterdir()} - _OWN_ENTRIES):
        raise HandfulError(
            f"{folder} holds files that are not part of the model ({listed(others)}), and saving "
            "would delete them. Move them out, or choose another path."
        )


@contextmanager
def saving(folder: Path, form: str) -> Iterator[Path]:
    require_replaceable(folder, form)
    with replacing_folder(folder) as draft:
        try:
            yield draft
        except SafetensorError as error:  # how that library reports a full disk
            raise OSError(str(error)) from error


def save_model(model: Model, folder: Path) -> None:
    examples = model.examples
    with saving(folder, MODEL) as draft:
        save_file({"vectors": model.pool}, draft / _POOL)
        encoder = save_part(model.encoder, draft / "encoder")
        scorer = save_part(model.scorer, draft / "scorer")
        with (draft / _EXAMPLES).open("w", encoding="utf-8", newline="\n") as stream:
            for text, target in zip(examples.texts, examples.targets, strict=True):
                stream.write(json.dumps({"text": text, "label": examples.labels[target]}) + "\n")
            stream.writelines(
                json.dumps({"text": t, "label": None}) + "\n" for t in examples.untagged
            )
        labels = [
            {"value": y, "type": label_type(y), "description": examples.descriptions.get(y)}
            for y in examples.labels
        ]
        contents = {
            "recipe": asdict(model.recipe),
            "encoder": encoder,
            "scorer": scorer,
            "labels": labels,
            "preparation": asdict(model.preparation),
            "threshold": model.threshold,
        }
        write_manifest(draft, contents, MODEL)


def load_model(folder: Path) -> Model:
    with opened(folder, MODEL) as manifest:
        preparation = manifest["preparation"]
        model = Model(
            encoder=_load_part(folder, "encoder", manifest, ENCODERS),
            scorer=_load_part(folder, "scorer", manifest, SCORERS),
            examples=_load_examples(folder, manifest),
            pool=load_file(folder / _POOL)["vectors"],
            recipe=Recipe(**manifest["recipe"]),
            preparation=Preparation(
                **preparation | {"text_columns": tuple(preparation["text_columns"])}
            ),
            threshold=None if manifest["threshold"] is None else float(manifest["threshold"]),
        )
        # Parts that do not fit together should fail here, with the folder's name, and not in use.
        trial = model.scorer.logits(model.encoder.encode(["a"], model.scorer.needs_states))
        if trial.shape != (1, len(model.labels)) or not np.isfinite(trial).all():
            raise ValueError("the scorer does not fit the labels")
        return model


def open_encoder(name: str) -> Encoder:
    return network_encoder(open_checkpoint(name))


def open_checkpoint(name: str) -> Checkpoint:
    """An encoder's files, from an alias, a hub name, a Transformers folder or a saved model."""
    folder = Path(name).expanduser()
    if form := format_in(folder):
        with opened(folder, form) as manifest:
            return _load_part(folder, "encoder", manifest, dict.fromkeys(ENCODERS, read_saved))
    return read_published(locate(name))


@contextmanager
def opened(folder: Path, form: str) -> Iterator[dict[str, Any]]:
    try:
        restore_folder(folder)
        yield read_manifest(folder, form)
    except HandfulError:
        raise
    except OSError as error:
        raise HandfulError(
            f"Cannot read {error.filename or folder} ({error.strerror or error}). Check that you "
            "may read every file of the model."
        ) from error
    except Exception as error:  # the tokenizer and the runtime raise nothing more specific
        raise damaged(folder, MANIFEST, f"does not describe its files ({error!r:.200})") from error


def save_part(part: Part, folder: Path) -> dict[str, Any]:
    folder.mkdir()
    return {"kind": part.kind, "settings": part.save(folder)}


def _load_part(
    folder: Path,
    part: str,
    manifest: Mapping[str, Any],
    loaders: Mapping[str, Callable[[Path, Mapping[str, Any]], Loaded]],
) -> Loaded:
    kind = manifest[part]["kind"]
    if kind not in loaders:
        raise HandfulError(
            f'{folder / MANIFEST} names the {part} "{kind}", which this Handful does not have. '
            "Upgrade Handful."
        )
    return loaders[kind](folder / part, manifest[part]["settings"])


def _load_examples(folder: Path, manifest: Mapping[str, Any]) -> Examples:
    entries = manifest["labels"]
    index = {entry["value"]: position for position, entry in enumerate(entries)}
    rows = [json.loads(line) for line in (folder / _EXAMPLES).read_bytes().splitlines()]
    tagged = [row for row in rows if row["label"] is not None]
    return Examples(
        labels=tuple(index),
        texts=tuple(row["text"] for row in tagged),
        targets=tuple(index[row["label"]] for row in tagged),
        multi_label=manifest["threshold"] is not None,
        untagged=tuple(row["text"] for row in rows if row["label"] is None),
        descriptions={e["value"]: e["description"] for e in entries if e["description"]},
    )
