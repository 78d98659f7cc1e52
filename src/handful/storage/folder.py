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
from handful.core.decisions import OneLabel, Rule, Scope, SeveralLabels
from handful.core.embedded import Encoder
from handful.core.errors import HandfulError, listed, option
from handful.core.language import is_english_only
from handful.core.model import Cascade, Estimate, Head, Model, Predictor, Recipe, Thresholds
from handful.core.non_answer_labels import NonAnswers
from handful.core.non_answers import Overrules
from handful.core.preparation import Preparation
from handful.heads.settings import FORMAT_1
from handful.neural.episodic.weights import LearnerWeights
from handful.storage.fields import read_fields, read_optional, write_fields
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
    """Refuse to save here, unless the path is free, empty, or a model with no other files in it."""
    # Saving makes any missing parents, so it is the first of those that must be writable.
    paths = (folder, *folder.absolute().parents)
    require_writable(next(path for path in paths if path.absolute().parent.exists()))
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
    """Lock a folder, and yield a draft that takes its place if the block succeeds."""
    with locked(folder):
        require_replaceable(folder, form)
        with replacing_folder(folder) as draft:
            try:
                yield draft
            except SafetensorError as error:  # This is how that library reports a full disk.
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
    """Load a saved model or cascade. `open_encoder` decides where its encoder runs."""
    with opened(folder, MODEL) as manifest:
        pool = read_embedded(folder / _POOL)
        model = Model(
            encoder=open_encoder(read_checkpoint(folder / "encoder", manifest["encoder"])),
            head=_read_head(folder, manifest),
            examples=read_examples(folder / _EXAMPLES, manifest),
            recipe=_read_recipe(manifest),
            preparation=_read_preparation(manifest),
            embedded=read_embedded(folder / _VECTORS),
            pool=pool,
            thresholds=read_optional(Thresholds, manifest.get("thresholds")),
            pool_facts=read_pool_facts(folder / _POOL_FACTS),
            pool_passages=read_passages(folder / _POOL_PASSAGES, pool),
            focus=read_focus(folder / _FOCUS),
        )
        if "english_only" not in manifest:  # Formats 1 to 3 did not record it.
            english_only = is_english_only(model.encoder.checkpoint, model.examples.texts)
            model = replace(model, head=replace(model.head, english_only=english_only))
        # Parts that do not fit together should fail here, with the folder's name, and not in use.
        if not np.isfinite(model.scores(["a b"]).probabilities).all():
            raise ValueError("the scores are not finite")
        if manifest["doubt"] is None:
            return model
        teacher = read_model(folder / "teacher", open_encoder).last
        margin = float(manifest["doubt"])
        return Cascade(model, teacher, margin, manifest.get("passes_refused", False))


def _read_preparation(manifest: Mapping[str, Any]) -> Preparation:
    saved = manifest["preparation"]
    columns = {name: tuple(saved.get(name, ())) for name in ("text_columns", "context_columns")}
    # JSON has only lists, and joining the overrules to none turns those back into tuples.
    overrules = Overrules() | read_fields(Overrules, manifest.get("overrules", {}))
    return read_fields(Preparation, saved, **columns, overrules=overrules)


def _read_recipe(manifest: Mapping[str, Any]) -> Recipe:
    recipe = read_fields(Recipe, manifest["recipe"])
    if manifest["format_version"] == 1 and "name_weight" in recipe.settings:
        return replace(recipe, settings={**FORMAT_1, **recipe.settings})
    return recipe


def _read_head(folder: Path, manifest: Mapping[str, Any]) -> Head:
    scope, learner = manifest["scope"], manifest["learner"]
    # Format 1 kept the mix among the encoder's settings.
    holds_mix = manifest["encoder"]["settings"] if manifest["format_version"] == 1 else manifest
    scorer, blocks = read_scorers(folder, manifest)
    passages, tones = (
        manifest.get(name) and read_scorer(folder / name, manifest[name])
        for name in ("passages", "tones")
    )
    scope_scorer = read_scorer(folder / "scope", scope)
    rule: Rule = OneLabel()
    if manifest["threshold"] is not None:
        rule = SeveralLabels(manifest["threshold"], tuple(manifest.get("confidence", ())))
    return Head(
        scorer=scorer,
        scope=read_fields(Scope, scope, threshold=scope["bar"], scorer=scope_scorer),
        mix=tuple(holds_mix["mix"]),
        rule=rule,
        estimate=read_optional(Estimate, manifest["estimate"]),
        learner=learner and LearnerWeights.load(folder / "learner", learner["settings"]),
        unrepresentative=manifest.get("unrepresentative", False),
        balance=read_optional(Balance, manifest.get("balance")),
        non_answers=read_optional(NonAnswers, manifest.get("non_answers")),
        blocks=blocks,
        context=read_context(manifest["context"]) if manifest.get("context") else None,
        passages=passages,
        tones=tones,
        english_only=manifest.get("english_only", False),
    )


def load_checkpoint(folder: Path) -> Checkpoint:
    """Load only the encoder of a saved model, or of a pretrained folder."""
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
    """Yield a folder's checked manifest, and report any error in the block as a damaged model."""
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
    except Exception as error:  # The tokenizer and the runtime raise nothing more specific.
        raise damaged(folder, MANIFEST, f"does not describe its files ({error!r:.200})") from error
