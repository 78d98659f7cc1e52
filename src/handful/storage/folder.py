"""Saving and loading a model. docs/model-format.md describes the folder."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError

from handful.core.atomic import locked, replacing_folder, require_writable, restore_folder
from handful.core.balance import Balance
from handful.core.checkpoint import Checkpoint
from handful.core.decisions import OneLabel, Scope, SeveralLabels
from handful.core.embedded import Encoder
from handful.core.errors import HandfulError, listed, option
from handful.core.language import is_english_only
from handful.core.model import Cascade, Estimate, Head, Model, Predictor, Recipe, Thresholds
from handful.core.non_answer_labels import NonAnswers
from handful.core.non_answers import Overrules
from handful.core.preparation import Preparation
from handful.heads.settings import FORMAT_1
from handful.neural.episodic.weights import LearnerWeights
from handful.storage.fields import read_fields, write_fields
from handful.storage.manifest import (
    MANIFEST,
    MODEL,
    damaged,
    format_in,
    read_manifest,
    unlisted_files,
    write_manifest,
)
from handful.storage.parts import (
    read_checkpoint,
    read_context,
    read_embedded,
    read_examples,
    read_focus,
    read_passages,
    read_pool_facts,
    read_scorer,
    read_scorers,
    write_blocks,
    write_checkpoint,
    write_context,
    write_embedded,
    write_examples,
    write_focus,
    write_learner,
    write_passages,
    write_pool_facts,
    write_scorer,
)

_EXAMPLES, _POOL, _VECTORS = "examples.jsonl", "pool.safetensors", "encoder/memory.safetensors"
_POOL_FACTS = "pool.json"
_LITTER = (".DS_Store", "Thumbs.db")
_POOL_PASSAGES, _FOCUS = "pool-passages.safetensors", "focus.safetensors"


def require_replaceable(folder: Path, form: str = MODEL) -> None:
    """Only an empty folder or a model, with nothing of the user's in it, is ever replaced."""
    require_writable(
        next(p for p in (folder, *folder.absolute().parents) if p.absolute().parent.exists())
    )
    if not folder.exists() or (folder.is_dir() and not any(folder.iterdir())):
        return
    if format_in(folder) != form:
        kind = "a Handful model" if form == MODEL else "a pretrained folder"
        raise HandfulError(
            f"{folder} exists and is not {kind}, so it was left alone. Choose another "
            "path, or remove it yourself."
        )
    if others := [name for name in unlisted_files(folder) if not name.endswith(_LITTER)]:
        raise HandfulError(
            f"{folder} holds files that are not part of the model ({listed(others)}), and saving "
            "would delete them. Move them out, or choose another path."
        )


@contextmanager
def saving(folder: Path, form: str) -> Iterator[Path]:
    with locked(folder):
        require_replaceable(folder, form)
        with replacing_folder(folder) as draft:
            try:
                yield draft
            except SafetensorError as error:  # how that library reports a full disk
                raise OSError(str(error)) from error


def save_model(model: Predictor, folder: Path) -> None:
    with saving(folder, MODEL) as draft:
        _write_model(model, draft)


def _write_model(saved: Predictor, folder: Path) -> None:
    model, head = saved.first, saved.first.head
    if isinstance(saved, Cascade):
        (folder / "teacher").mkdir()
        _write_model(saved.last, folder / "teacher")
    contents = {
        "recipe": write_fields(model.recipe),
        "encoder": write_checkpoint(model.encoder.checkpoint, folder / "encoder"),
        "mix": head.mix,
        "scorer": write_scorer(head.scorer, folder / "scorer"),
        "blocks": write_blocks(head.blocks, folder),
        "context": head.context and write_context(head.context),
        "passages": head.passages and write_scorer(head.passages, folder / "passages"),
        "tones": head.tones and write_scorer(head.tones, folder / "tones"),
        "english_only": head.english_only,
        "scope": write_scorer(head.scope.scorer, folder / "scope")
        | write_fields(head.scope, "scorer", "threshold")
        | {"bar": head.scope.threshold},
        "learner": head.learner and write_learner(head.learner, folder / "learner"),
        "labels": write_examples(model.examples, folder / _EXAMPLES),
        "examples_withheld": model.examples.withheld,
        "preparation": write_fields(model.preparation, "overrules"),
        "overrules": write_fields(model.preparation.overrules),
        "threshold": head.rule.threshold if isinstance(head.rule, SeveralLabels) else None,
        "confidence": head.rule.calibration if isinstance(head.rule, SeveralLabels) else (),
        "estimate": head.estimate and write_fields(head.estimate),
        "unrepresentative": head.unrepresentative,
        "balance": head.balance and write_fields(head.balance),
        "non_answers": head.non_answers and write_fields(head.non_answers),
        "thresholds": model.thresholds and write_fields(model.thresholds),
        "doubt": saved.margin if isinstance(saved, Cascade) else None,
        "passes_refused": isinstance(saved, Cascade) and saved.passes_refused,
    }
    write_embedded(model.embedded, folder / _VECTORS)
    write_embedded(model.pool, folder / _POOL)
    write_pool_facts(model.pool_facts, folder / _POOL_FACTS)
    if head.passages and model.pool_passages:
        write_passages(model.pool_passages, folder / _POOL_PASSAGES)
    if model.focus:
        write_focus(model.focus, folder / _FOCUS)
    write_manifest(folder, contents, MODEL)


def read_model(folder: Path, open_encoder: Callable[[Checkpoint], Encoder]) -> Predictor:
    with opened(folder, MODEL) as manifest:
        preparation = manifest["preparation"]
        columns = {k: tuple(preparation.get(k, ())) for k in ("text_columns", "context_columns")}
        overrules = read_fields(Overrules, manifest.get("overrules", {}))
        model = Model(
            open_encoder(read_checkpoint(folder / "encoder", manifest["encoder"])),
            _read_head(folder, manifest),
            read_examples(folder / _EXAMPLES, manifest),
            _read_recipe(manifest),
            read_fields(Preparation, preparation, **columns, overrules=Overrules() | overrules),
            read_embedded(folder / _VECTORS),
            pool := read_embedded(folder / _POOL),
            read_fields(Thresholds, manifest["thresholds"]) if manifest.get("thresholds") else None,
            read_pool_facts(folder / _POOL_FACTS),
            read_passages(folder / _POOL_PASSAGES, pool),
            read_focus(folder / _FOCUS),
        )
        if "english_only" not in manifest:  # formats 1 to 3 did not record it
            english_only = is_english_only(model.encoder.checkpoint, model.examples.texts)
            model = replace(model, head=replace(model.head, english_only=english_only))
        # Parts that do not fit together should fail here, with the folder's name, and not in use.
        if not np.isfinite(model.scores(["a b"]).probabilities).all():
            raise ValueError("the scores are not finite")
        if manifest["doubt"] is None:
            return model
        teacher = read_model(folder / "teacher", open_encoder).last
        return Cascade(
            model, teacher, float(manifest["doubt"]), manifest.get("passes_refused", False)
        )


def _read_recipe(manifest: Mapping[str, Any]) -> Recipe:
    recipe = read_fields(Recipe, manifest["recipe"])
    if manifest["format_version"] == 1 and "name_weight" in recipe.settings:
        return replace(recipe, settings={**FORMAT_1, **recipe.settings})
    return recipe


def _read_head(folder: Path, manifest: Mapping[str, Any]) -> Head:
    scope, threshold = manifest["scope"], manifest["threshold"]
    learner, estimate = manifest["learner"], manifest["estimate"]
    mixed_by = manifest["encoder"]["settings"] if manifest["format_version"] == 1 else manifest
    scorer, blocks = read_scorers(folder, manifest)
    passages, tones = (
        manifest.get(n) and read_scorer(folder / n, manifest[n]) for n in ("passages", "tones")
    )
    return Head(
        scorer,
        read_fields(
            Scope, scope, threshold=scope["bar"], scorer=read_scorer(folder / "scope", scope)
        ),
        tuple(mixed_by["mix"]),
        OneLabel()
        if threshold is None
        else SeveralLabels(threshold, tuple(manifest.get("confidence", ()))),
        estimate and read_fields(Estimate, estimate),
        learner and LearnerWeights.load(folder / "learner", learner["settings"]),
        manifest.get("unrepresentative", False),
        read_fields(Balance, manifest["balance"]) if manifest.get("balance") else None,
        read_fields(NonAnswers, manifest["non_answers"]) if manifest.get("non_answers") else None,
        blocks,
        read_context(manifest["context"]) if manifest.get("context") else None,
        passages,
        tones,
        english_only=manifest.get("english_only", False),
    )


def load_checkpoint(folder: Path) -> Checkpoint:
    """The encoder of a model, or of a pretrained folder."""
    with opened(folder, format_in(folder) or MODEL) as manifest:
        checkpoint = read_checkpoint(folder / "encoder", manifest["encoder"])
    if checkpoint.is_compressed:
        raise HandfulError(
            f"{folder} is compressed, and its table knows only its own labels. Give "
            f"{option('encoder')} the model that it was made from."
        )
    return checkpoint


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
