"""Changing a model's examples or labels, and fitting it again."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from handful.core.answers import agree
from handful.core.balance import AskedBalance
from handful.core.codebook import Codebook
from handful.core.context import Context, are_alike, gather_contexts
from handful.core.dataset import Dataset
from handful.core.embedded import UNKNOWN_KEY, Embed, Encoder, embed_uncached, reusing, text_key
from handful.core.errors import HandfulError, counted, listed, option
from handful.core.examples import Example, Examples, TrainingData
from handful.core.labels import Label, label_type, name_as_words
from handful.core.model import Model, Predictor, Recipe, with_stale_thresholds
from handful.core.notices import note, warn
from handful.core.pool_texts import Pool
from handful.core.spelling import as_known, warn_of_slips
from handful.encoders.bridged import BridgedEncoder
from handful.encoders.opening import encoder_for_fit
from handful.learning.checkpoints import open_checkpoint
from handful.learning.comparison import are_right
from handful.learning.estimates import drop_estimate_after_hard_rows
from handful.learning.fit import FitPlan, fit_model, fit_planned, warn_of_unused_pool
from handful.learning.languages import with_second_encoder
from handful.learning.options import FitOptions, follow_renames
from handful.methods.registry import BUILT_IN, find_method

_SAME_TEXT = 0.99999  # two vectors with a greater cosine are taken to be of the same text
_MANY_NEW = 200  # with more new unlabelled texts than this, the model's focus is made again


@dataclass(frozen=True)
class Change:
    """A change to a model. Labels are removed and renamed first, and then rows are added."""

    added: Dataset = field(default_factory=lambda: Dataset.of(()))  # the rows, and any new labels
    remove: Sequence[Label] = ()
    rename: Sequence[tuple[Label, Label]] = ()  # renaming to a name in use is a merge
    other: Label | None = None  # a new catch-all
    balance: AskedBalance | None = None  # None keeps the model's


def update_model(
    saved: Predictor,
    change: Change,
    device: str = "auto",
    start: str | None = None,
    embed: Embed = embed_uncached,
) -> Model:
    """Make the change and refit. `start` is a tuned model's first encoder, if that has moved."""
    old = saved.first
    change, embed = _with_reviews(saved.last, change, embed)
    new = _refit(old, change, device, start, embed)
    new = drop_estimate_after_hard_rows(old, new, len(change.added.unlabelled), new.reusing(embed))
    return with_stale_thresholds(new, old)


def _with_reviews(model: Model, change: Change, embed: Embed) -> tuple[Change, Embed]:
    """Record whether each added row corrects the model or confirms it, unless its file has said.

    The share of corrections shows whether someone sent only the model's mistakes.
    """
    rows, known = change.added.labelled, {*model.labels} - {*change.remove, *dict(change.rename)}
    to_judge = [
        row
        for row in rows
        if row.selection == "unknown" and row.text.strip() and known >= {*row.answer.labels}
    ]
    if not to_judge or model.encoder.checkpoint.is_compressed:
        return change, embed
    embed = model.encoded((row.text for row in to_judge), model.reusing(embed))
    is_right = dict(zip(to_judge, are_right(model, to_judge, embed), strict=True))
    learned = model.examples.answers()
    if changed := sum(not agree(learned.get(row.text, row.answer), row.answer) for row in to_judge):
        note(f"The model had learned another label for {counted(changed, 'added text')}.")

    def reviewed(row: Example) -> Example:
        if row.text in learned:  # a new label does not change how the row was chosen
            earlier = model.examples.selections.get(row.text, row.selection)
            return row._replace(selection=earlier)
        if row not in is_right:
            return row
        return row._replace(selection="checked" if is_right[row] else "correction")

    added = replace(
        change.added,
        ids=(),
        texts=(),
        answers=(),
        contexts=(),
        elsewhere=[*map(reviewed, rows)],
        unlabelled=change.added.pool,
        unlabelled_contexts=change.added.pool_contexts,
    )
    return replace(change, added=added), embed


def _refit(model: Model, change: Change, device: str, start: str | None, embed: Embed) -> Model:
    """Fit the model again on its changed examples, with the options that it had."""
    recipe, config = model.recipe, model.encoder.checkpoint.config
    if model.encoder.checkpoint.is_compressed:
        raise HandfulError(
            "A compressed model cannot learn. Update the model that it was made from, and compress "
            "that again."
        )
    model.examples.require_texts("An update")
    method = find_method(recipe.method, recipe.plugin)
    old = Codebook().with_new(model.labels)
    renamed = old.rename([*change.rename, *((label, None) for label in change.remove)])
    names = _new_names(old, renamed, change.added)
    dataset = _apply_change(model.examples, names, change.added)
    data = dataset.training
    asked = {"other": model.catch_all, "balance": model.asked_balance}
    kept = follow_renames(asked, old, renamed, data.examples.labels)
    if change.other is None and model.catch_all is not None and "other" not in kept:
        warn(
            f"{model.catch_all} was the catch-all, so there is now none. Name another with "
            f"{option('other')}."
        )
    options = FitOptions(
        recipe.method,
        start or recipe.encoder,
        saved_settings(recipe),
        recipe.seed,
        word_vectors=recipe.word_vectors,
        device=device,
        prefix=config.prefix if recipe.tuned and not start else None,
        precision=config.precision,
        other=kept.get("other") if change.other is None else change.other,
        balance=change.balance or _renormalised(kept["balance"], data.examples.labels),
    )
    codes = {code: names[y] for code, y in model.preparation.codes.items() if y in names}
    preparation = replace(model.preparation, codes=codes)
    if recipe.tuned:
        _check_retraining(model, data, options)
        return fit_model(dataset, options, preparation, embed)
    if start or change.added.background:
        raise HandfulError(
            f"{recipe.method} keeps its encoder as it is. Leave out {option('encoder')} and "
            f"{option('background')}, or fit a new model."
        )
    pool, embed = _pool_without(model, data, model.reusing(embed))
    settings = model.head.learner or options.settings()
    encoder = _encoder_for_new_texts(model, data, options, embed)
    focus = model.focus if len(data.unlabelled) <= _MANY_NEW else None
    plan = FitPlan(
        method,
        settings,
        encoder.checkpoint,
        recipe,
        options,
        encoder,
        pool,
        model.pool_facts,
        focus,
    )
    new = fit_planned(plan, data, preparation, embed)
    warn_of_unused_pool(new, data.unlabelled)
    return new


def _encoder_for_new_texts(
    model: Model, data: TrainingData, options: FitOptions, embed: Embed
) -> Encoder:
    """Return the model's encoder, joined by a second one if new texts are in other languages."""
    encoder = model.encoder
    if encoder.checkpoint.second or model.head.learner:
        return encoder
    new_texts = [*{*data.texts} - {*model.examples.texts}]
    second = with_second_encoder(encoder.checkpoint, new_texts, options).second
    if not second:
        return encoder
    return BridgedEncoder(
        encoder, encoder_for_fit(second, options.precision, options.device, embed)
    )


def saved_settings(recipe: Recipe) -> dict[str, Any]:
    """Return the saved settings that the method still has. Formats 1 and 2 hold others too."""
    if (method := BUILT_IN.get(recipe.method)) is None:
        return dict(recipe.settings)
    known = vars(method.presets["default"])
    return {name: value for name, value in recipe.settings.items() if name in known}


def match_labels(change: Change, model: Model) -> Change:
    """Give labels from a file or a command line the spelling and the type of the model's."""
    book = Codebook().with_new(model.labels)
    renames = [(old, book.new_name(old, new)) for old, new in change.rename]
    known = partial(as_known, known=[code.label for code in book.rename(renames).live])
    rows = [row._replace(answer=row.answer.renamed(known)) for row in change.added.elsewhere]
    added = [label for row in rows for label in row.answer.labels]
    if not {*added} <= {*model.labels}:
        warn_of_slips([*(model.labels[target] for target in model.examples.targets), *added])
    labels = {known(label): text for label, text in change.added.labels.items()}
    dataset = replace(change.added, elsewhere=rows, labels=labels)
    return replace(change, added=dataset, rename=renames)


def _new_names(old: Codebook, new: Codebook, added: Dataset) -> dict[Label, Label]:
    """Map each label that is not removed to its new name."""
    traced = ((code, new.trace(code.id, 0)[0]) for code in old.live)
    names = {code.label: heir.label for code, heir in traced if heir}
    if len({*map(label_type, names.values())}) > 1:
        raise HandfulError(
            f"The labels would mix types: {listed(map(repr, names.values()))}. Rename them all at "
            "once."
        )
    gone = {code.label for code in old.live} - {*names.values()}
    if revived := gone.intersection(y for row in added.labelled for y in row.answer.labels):
        warn(f"The added rows bring back {listed(sorted(revived))}. To be rid of it, relabel them.")
    return names


def _renormalised(stated: AskedBalance, labels: Sequence[Label]) -> AskedBalance:
    """Scale the stated shares that are left to add up to 1. Refuse a new label without one."""
    if isinstance(stated, str):
        return stated
    if new := [label for label in labels if not stated.get(label)]:
        raise HandfulError(
            f"The model has a stated class balance, with no share for {listed(new)}. State it "
            f"again, or give {option('balance', 'learn')}."
        )
    return {label: share / sum(stated.values()) for label, share in stated.items()}


def _apply_change(examples: Examples, names: Mapping[Label, Label], added: Dataset) -> Dataset:
    """Return the model's examples under their new names. An added row takes its text's place."""
    relabelled = gather_contexts((row.text, row.context) for row in added.labelled)
    # A row without a context takes the place of its text in every context.
    replaced = {row.text for row in added.labelled if not any(row.context)}

    def is_replaced(text: str, context: Context) -> bool:
        others = relabelled.get(text, ())
        return text in replaced or any(not context or are_alike(context, c) for c in others)

    rows = [*added.labelled] + [
        Example(
            text,
            renamed,
            examples.selections.get(text, "unknown"),
            examples.origins.get(text, ""),
            context,
        )
        for text, answer in examples.rows()
        # With several labels, a row that loses its last still shows that the others do not apply.
        if examples.kind.allows(renamed := answer.renamed(names.get))
        for context in examples.contexts_of(text, answer) or [()]
        if not is_replaced(text, context)
    ]
    labels = {names[label]: "" for label in examples.untaught() if label in names}
    for label, text in examples.descriptions.items():
        if label in names:
            labels[names[label]] = f"{labels.get(names[label], '')} {text}".strip()
    labels |= {label: text or labels.get(label, "") for label, text in added.labels.items()}
    remaining = {label for row in rows for label in row.answer.labels} | {*labels}
    if lost := [label for label in dict.fromkeys(names.values()) if label not in remaining]:
        warn(f"Every example of {listed(lost)} now has another label, so the model has lost it.")
    hints = {
        text: examples.answer_of(at, text).renamed(names.get) for text, at in examples.hints.items()
    }
    if hints and (new := remaining - {*names.values()}):
        warn(f"The teacher could not choose {listed(sorted(new))}, so its answers were dropped.")
        hints = {}
    dataset = Dataset.of(
        (),
        elsewhere=rows,
        unlabelled=added.pool,
        unlabelled_contexts=added.pool_contexts,
        background=added.background,
    )
    aliases = _new_aliases(examples, names, added)
    return replace(dataset, kind=examples.kind, labels=labels, aliases=aliases, hints=hints)


def _new_aliases(
    examples: Examples, names: Mapping[Label, Label], added: Dataset
) -> dict[Label, str]:
    """Map each label that is a code to its name in words, which follows it to another code."""
    aliases = {code: name for code, name in added.aliases.items() if code not in names.values()}
    for old, new in names.items():
        is_merged = new != old and names.get(new) == new
        if old in examples.aliases and (new == old or not (is_merged or name_as_words(new))):
            aliases[new] = examples.aliases[old]
    return aliases


def _pool_without(model: Model, data: TrainingData, embed: Embed) -> tuple[Pool, Embed]:
    """Return the model's pool without the texts that `data` brings again."""
    pool, new = model.pool, {*data.examples.texts, *data.unlabelled} - {*model.examples.texts}
    texts = model.preparation.first_pieces(sorted(new))
    again = {*map(text_key, texts)}
    kept = np.array([key not in again for key in pool.keys], dtype=bool)
    keyless = np.array([key == UNKNOWN_KEY for key in pool.keys], dtype=bool)
    if texts and keyless.any():
        # A pool in format 1 has no keys, so its texts are recognised by their vectors.
        embedded, earlier = embed(model.encoder, texts), pool.vectors()
        embed = reusing(model.encoder, embedded, embed)
        for part in np.array_split(embedded.vectors(), 1 + len(texts) // 1000):
            for same in part @ earlier.T > _SAME_TEXT:
                kept[np.flatnonzero(same & kept & keyless)[:1]] = False
    return Pool(pool, model.pool_passages).select(np.flatnonzero(kept)), embed


def _check_retraining(model: Model, data: TrainingData, options: FitOptions) -> None:
    """Check that a tuned model's first encoder opens, and warn of data that it has not kept."""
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
