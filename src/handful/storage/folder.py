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

from handful.core.atomic import replacing_folder, restore_folder
from handful.core.checkpoint import Checkpoint, read_published, read_saved
from handful.core.errors import HandfulError, listed
from handful.core.examples import Examples
from handful.core.labels import label_type
from handful.core.model import Estimate, Model, Part, Recipe, Scope
from handful.core.preparation import Preparation
from handful.encoders.hub import locate
from handful.neural.episodic.weights import LearnerWeights
from handful.storage.kinds import ENCODERS, SCORERS, encoding_device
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
    "scope",
    "learner",
    "teacher",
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
    with saving(folder, MODEL) as draft:
        _write_model(model, draft)


def _write_model(model: Model, folder: Path) -> None:
    examples, scope = model.examples, model.scope
    save_file({"views": model.pool}, folder / _POOL)
    with (folder / _EXAMPLES).open("w", encoding="utf-8", newline="\n") as stream:
        for text, target in zip(examples.texts, examples.targets, strict=True):
            stream.write(json.dumps({"text": text, "label": examples.labels[target]}) + "\n")
        stream.writelines(json.dumps({"text": t, "label": None}) + "\n" for t in examples.untagged)
    if model.teacher is not None:
        (folder / "teacher").mkdir()
        _write_model(model.teacher, folder / "teacher")
    contents = {
        "recipe": asdict(model.recipe),
        "encoder": save_part(model.encoder, folder / "encoder"),
        "scorer": save_part(model.scorer, folder / "scorer"),
        "scope": save_part(scope.scorer, folder / "scope")
        | {"bar": scope.threshold, "other": scope.other, "sharpness": scope.sharpness},
        "learner": model.learner and save_part(model.learner, folder / "learner"),
        "labels": [
            {"value": y, "type": label_type(y), "description": examples.descriptions.get(y)}
            for y in examples.labels
        ],
        "examples_withheld": examples.withheld,
        "preparation": asdict(model.preparation),
        "threshold": model.threshold,
        "estimate": model.estimate and asdict(model.estimate),
        "doubt": None if model.teacher is None else model.doubt,
    }
    write_manifest(folder, contents, MODEL)


def load_model(folder: Path, device: str = "auto") -> Model:
    device = encoding_device(device)
    with opened(folder, MODEL) as manifest:
        preparation, scope, doubt = manifest["preparation"], manifest["scope"], manifest["doubt"]
        learner, estimate = manifest["learner"], manifest["estimate"]
        model = Model(
            encoder=_load_part(folder, "encoder", manifest, ENCODERS, device),
            scorer=_load_part(folder, "scorer", manifest, SCORERS),
            scope=Scope(
                _load_part(folder, "scope", manifest, SCORERS),
                float(scope["bar"]),
                scope["other"],
                float(scope["sharpness"]),
            ),
            examples=_load_examples(folder, manifest),
            pool=load_file(folder / _POOL)["views"],
            recipe=Recipe(**manifest["recipe"]),
            preparation=Preparation(
                **preparation | {"text_columns": tuple(preparation["text_columns"])}
            ),
            threshold=None if manifest["threshold"] is None else float(manifest["threshold"]),
            estimate=estimate and Estimate(**estimate),
            learner=learner and LearnerWeights.load(folder / "learner", learner["settings"]),
            teacher=None if doubt is None else load_model(folder / "teacher", device),
            doubt=float(doubt or 0),
        )
        # Parts that do not fit together should fail here, with the folder's name, and not in use.
        if not np.isfinite(model.scores(["a", "a b"]).probabilities).all():
            raise ValueError("the scores are not finite")
        return model


def open_checkpoint(name: str) -> Checkpoint:
    """An encoder's files, from an alias, a hub name, a Transformers folder or a saved model."""
    folder = Path(name).expanduser()
    if form := format_in(folder):
        with opened(folder, form) as manifest:
            if manifest["encoder"]["kind"] == "static":
                raise HandfulError(
                    f"{folder} is compressed, and its table knows only its own labels. Give "
                    "--encoder the model that it was made from."
                )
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
    loaders: Mapping[str, Callable[..., Loaded]],
    *more: str,
) -> Loaded:
    kind = manifest[part]["kind"]
    if kind not in loaders:
        raise HandfulError(
            f'{folder / MANIFEST} names the {part} "{kind}", which this Handful does not have. '
            "Upgrade Handful."
        )
    return loaders[kind](folder / part, manifest[part]["settings"], *more)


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
        withheld=bool(manifest["examples_withheld"]),
    )
