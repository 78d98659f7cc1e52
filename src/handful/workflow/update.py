"""Changing a model's examples or labels, and fitting it again."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from handful.core.balance import AskedBalance
from handful.core.codebook import Codebook
from handful.core.embedded import UNKNOWN_KEY, Embed, Embedded, embed_uncached, reusing, text_key
from handful.core.errors import HandfulError, counted, listed, option
from handful.core.examples import Examples, TrainingData
from handful.core.gathering import gather, with_hints
from handful.core.labels import Answer, Label, each_label, label_type, map_labels
from handful.core.model import Model, Predictor, Recipe, with_stale_thresholds
from handful.core.notices import warn
from handful.core.spelling import as_known, warn_of_slips
from handful.methods.registry import BUILT_IN, find_method
from handful.workflow.checkpoints import open_checkpoint
from handful.workflow.estimates import drop_estimate_after_hard_rows
from handful.workflow.fit import FitPlan, fit_model, fit_planned, warn_of_unused_pool
from handful.workflow.options import FitOptions

_SAME_TEXT = 0.99999  # as a cosine


@dataclass(frozen=True)
class Change:
    """Labels are removed and renamed first, and then rows are added."""

    texts: Sequence[str] = ()
    labels: Sequence[Answer] = ()
    unlabelled: Sequence[str] = ()
    descriptions: Mapping[Label, str] = field(default_factory=dict)
    background: tuple[Sequence[str], Sequence[Answer]] | None = None
    remove: Sequence[Label] = ()
    rename: Sequence[tuple[Label, Label]] = ()  # to a name in use, it is a merge
    other: Label | None = None  # a new catch-all
    origins: Mapping[str, str] = field(default_factory=dict)  # of the added texts
    named: Sequence[Label] = ()  # new labels that need no example
    balance: AskedBalance | None = None  # in the place of what was asked before


def update_model(
    saved: Predictor,
    change: Change,
    device: str = "auto",
    start: str | None = None,
    embed: Embed = embed_uncached,
) -> Model:
    """Make the change and refit. `start` is a tuned model's first encoder, if that has moved."""
    old = saved.first
    new = _refit(old, change, device, start, embed)
    new = drop_estimate_after_hard_rows(old, new, len(change.unlabelled), new.reusing(embed))
    return with_stale_thresholds(new, old)


def _refit(model: Model, change: Change, device: str, start: str | None, embed: Embed) -> Model:
    encoder, recipe = model.encoder, model.recipe
    if encoder.checkpoint.is_compressed:
        raise HandfulError(
            "A compressed model cannot learn. Update the model that it was made from, and compress "
            "that again."
        )
    model.examples.require_texts("An update")
    method, names = find_method(recipe.method, recipe.plugin), _new_names(model.examples, change)
    data = _apply_change(model.examples, names, change)
    options = FitOptions(
        recipe.method,
        start or recipe.encoder,
        saved_settings(recipe),
        recipe.seed,
        word_vectors=recipe.word_vectors,
        device=device,
        prefix=encoder.checkpoint.config.prefix if recipe.tuned and not start else None,
        precision=encoder.checkpoint.config.precision,
        other=_catch_all(model, names, data.examples) if change.other is None else change.other,
        balance=change.balance or _kept_balance(model, names, data.examples),
    )
    codes = {code: names[y] for code, y in model.preparation.codes.items() if y in names}
    preparation = replace(model.preparation, codes=codes)
    if recipe.tuned:
        _check_retraining(model, data, options)
        return fit_model(data, options, preparation, embed)
    if start or change.background:
        raise HandfulError(
            f"{recipe.method} keeps its encoder as it is. Leave out {option('encoder')} and "
            f"{option('background')}, or fit a new model."
        )
    pool, embed = _pool_without(model, data, model.reusing(embed))
    settings = model.head.learner or options.settings()
    plan = FitPlan(method, settings, encoder.checkpoint, recipe, options, encoder, pool)
    new = fit_planned(plan, data, preparation, embed)
    warn_of_unused_pool(new, data.unlabelled)
    return new


def saved_settings(recipe: Recipe) -> dict[str, Any]:
    """The settings that the method still has. Models in formats 1 and 2 hold others too."""
    if (method := BUILT_IN.get(recipe.method)) is None:
        return dict(recipe.settings)
    known = vars(method.presets["default"])
    return {name: value for name, value in recipe.settings.items() if name in known}


def match_labels(change: Change, model: Model) -> Change:
    """Give labels from a file or a command line the spelling and the type of the model's."""
    book = Codebook().with_new(model.labels)
    renames = [(old, book.new_name(old, new)) for old, new in change.rename]
    known = partial(as_known, known=[code.label for code in book.rename(renames).live])
    labels = [map_labels(known, answer) for answer in change.labels]
    added = [label for answer in labels for label in each_label(answer)]
    if not {*added} <= {*model.labels}:
        warn_of_slips([*(model.labels[target] for target in model.examples.targets), *added])
    described = {known(label): text for label, text in change.descriptions.items()}
    return replace(change, labels=labels, descriptions=described, rename=renames)


def _new_names(examples: Examples, change: Change) -> dict[Label, Label]:
    """From each label that stays to what it will be called."""
    old = Codebook().with_new(examples.labels)
    new = old.rename([*change.rename, *((label, None) for label in change.remove)])
    traced = ((code, new.trace(code.id, 0)[0]) for code in old.live)
    names = {code.label: now.label for code, now in traced if now}
    if len({*map(label_type, names.values())}) > 1:
        raise HandfulError(
            f"The labels would mix types: {listed(map(repr, names.values()))}. Rename them all at "
            "once."
        )
    gone = {*examples.labels} - {*names.values()}
    if back := gone.intersection(y for answer in change.labels for y in each_label(answer)):
        warn(f"The added rows bring back {listed(sorted(back))}. To be rid of it, relabel them.")
    return names


def _catch_all(model: Model, names: Mapping[Label, Label], examples: Examples) -> Label | None:
    """The catch-all after the change: it survives a new name, but not a merge into another."""
    if (old := model.catch_all) is None:
        return None
    new = names.get(old)
    if new is not None and new in examples.labels and (new == old or names.get(new) != new):
        return new
    warn(f"{old} was the catch-all, so there is now none. Name another with {option('other')}.")
    return None


def _kept_balance(model: Model, names: Mapping[Label, Label], examples: Examples) -> AskedBalance:
    """Stated shares follow their labels through a rename, a merge or a removal."""
    if isinstance(stated := model.asked_balance, str):
        return stated
    shares = dict.fromkeys(examples.labels, 0.0)
    for label, share in stated.items():
        if label in names and names[label] in shares:
            shares[names[label]] += share
    if new := [label for label, share in shares.items() if not share]:
        raise HandfulError(
            f"The model has a stated class balance, with no share for {listed(new)}. State it "
            f"again, or give {option('balance', 'learn')}."
        )
    return {label: share / sum(shares.values()) for label, share in shares.items()}


def _apply_change(examples: Examples, names: Mapping[Label, Label], change: Change) -> TrainingData:
    if len(change.texts) != len(change.labels):
        raise HandfulError("There are more texts than labels, or fewer. Give one for each text.")
    rows: list[tuple[str, Answer]] = [(text, ()) for text in examples.untagged]
    for text, target in zip(examples.texts, examples.targets, strict=True):
        if (label := examples.labels[target]) in names:
            rows.append((text, names[label]))
        elif examples.multi_label:  # it still shows that the other labels do not apply
            rows.append((text, ()))
    added = list(zip(change.texts, change.labels, strict=True))
    relabelled = {text for text, answer in added if answer is not None}
    rows = added + [row for row in rows if row[0] not in relabelled]
    described: dict[Label, str] = {}
    for old, text in examples.descriptions.items():
        if old in names:
            described[names[old]] = f"{described.get(names[old], '')} {text}".strip()
    named = [*(names[label] for label in examples.untaught() if label in names), *change.named]
    left = {label for _, answer in rows for label in each_label(answer)} | {*described, *named}
    if lost := [label for label in dict.fromkeys(names.values()) if label not in left]:
        warn(f"Every example of {listed(lost)} now has another label, so the model has lost it.")
    hints = {
        text: tuple(dict.fromkeys(names[y] for at in own if (y := examples.labels[at]) in names))
        for text, own in examples.hints.items()
    }
    if hints and (new := left - {*names.values()}):
        warn(f"The teacher could not choose {listed(sorted(new))}, so its answers were dropped.")
        hints = {}
    data = (
        gather(
            [text for text, _ in rows],
            [answer for _, answer in rows],
            change.unlabelled,
            {**described, **change.descriptions},
            background=change.background,
            multi_label=examples.multi_label,
            named=[label for label in named if label not in described],
        )
        .with_aliases(examples.aliases)
        .with_origins({**examples.origins, **change.origins})
    )
    return with_hints(data, hints)


def _pool_without(model: Model, data: TrainingData, embed: Embed) -> tuple[Embedded, Embed]:
    """The earlier pool, less the texts that come again."""
    pool, new = model.pool, {*data.examples.texts, *data.unlabelled} - {*model.examples.texts}
    texts = model.preparation.first_pieces(sorted(new))
    again = {*map(text_key, texts)}
    kept = np.array([key not in again for key in pool.keys], dtype=bool)
    keyless = np.array([key == UNKNOWN_KEY for key in pool.keys], dtype=bool)
    if texts and keyless.any():  # rows that were saved in format 1 are known by their vectors
        embedded, earlier = embed(model.encoder, texts), pool.vectors()
        embed = reusing(model.encoder, embedded, embed)
        for part in np.array_split(embedded.vectors(), 1 + len(texts) // 1000):
            for same in part @ earlier.T > _SAME_TEXT:
                kept[np.flatnonzero(same & kept & keyless)[:1]] = False
    return pool.select(np.flatnonzero(kept)), embed


def _check_retraining(model: Model, data: TrainingData, options: FitOptions) -> None:
    try:
        if options.encoder != "bilstm":
            open_checkpoint(options.encoder)
    except HandfulError as error:
        raise HandfulError(
            f"A tuned model is trained again from the encoder that it began with. {error.message} "
            f"Name it with {option('encoder')}, which may also be this model."
        ) from error
    if len(model.pool) > 2 * len(data.unlabelled):
        warn(
            f"The model had learned from {counted(len(model.pool), 'unlabelled text')}, which a "
            f"new encoder must read again. Give them with {option('unlabelled')}."
        )
    if model.recipe.background and not data.background:
        warn(f"The model does not keep the background that it had. Give {option('background')}.")
