"""Changing a model's examples or labels, and fitting it again."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from handful.core.errors import HandfulError, counted, listed, warn
from handful.core.examples import Examples, TrainingData, gather
from handful.core.labels import Answer, Label, each_label, label_type
from handful.core.model import Floats, Model, unit
from handful.encoders.encoder import NetworkEncoder
from handful.methods.episodic import fit_learner
from handful.methods.request import FitOptions
from handful.neural.episodic.weights import LearnerWeights
from handful.storage.folder import open_checkpoint
from handful.workflow.fit import assembled, fit_model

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


def updated(model: Model, change: Change, device: str = "auto", start: str | None = None) -> Model:
    """`start` is where a tuned model's first encoder is now, if it has moved."""
    encoder, recipe = model.encoder, model.recipe
    if not isinstance(encoder, NetworkEncoder):
        raise HandfulError(
            "A compressed model cannot learn. Update the model that it was made from, and compress "
            "that again."
        )
    model.examples.require_texts("An update")
    names = _new_names(model.examples, change)
    data = _changed(model.examples, names, change)
    request = FitOptions(
        recipe.method,
        start or recipe.encoder,
        recipe.settings,
        recipe.seed,
        word_vectors=recipe.word_vectors,
        device=device,
        precision=encoder.precision,
        other=_catch_all(model, names, data.examples) if change.other is None else change.other,
    )
    if not recipe.tuned and (start or change.background):
        raise HandfulError(
            f"{recipe.method} keeps its encoder as it is. Leave out --encoder and --background, or "
            "fit a new model."
        )
    if isinstance(model.learner, LearnerWeights):
        fitted = fit_learner(data.prepared(model.preparation), encoder, model.learner, request)
        return assembled(fitted, data, request, recipe, model.preparation)
    if recipe.tuned:
        _check_retraining(model, data, request)
        return fit_model(data, request, model.preparation)
    encoder = encoder.growing()
    request = replace(request, frozen=encoder, pool=_pool_without(model, encoder, data))
    return fit_model(data, request, model.preparation)


def _new_names(examples: Examples, change: Change) -> dict[Label, Label]:
    """From each label that stays to what it will be called."""
    names = {label: label for label in examples.labels}
    renamed = {examples.labels[examples.place_of(old)]: new for old, new in change.rename}
    if len(renamed) < len(change.rename):
        raise HandfulError("A label is renamed twice. Give it one new name.")
    names |= renamed
    removed = {examples.labels[examples.place_of(label)] for label in change.remove}
    if both := [label for label in removed if names[label] != label]:
        raise HandfulError(f"{listed(both)} cannot be both removed and renamed. Choose one.")
    names = {old: new for old, new in names.items() if old not in removed}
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
    """It keeps its part under a new name, but not if it is merged into a label that was there."""
    if (old := model.catch_all) is None:
        return None
    new = names.get(old)
    if new is not None and new in examples.labels and (new == old or names.get(new) != new):
        return new
    warn(f"{old} was the catch-all, so the model now has none. Name another with --other.")
    return None


def _changed(examples: Examples, names: Mapping[Label, Label], change: Change) -> TrainingData:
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
    left = {label for _, answer in rows for label in each_label(answer)} | {*described}
    if lost := [label for label in dict.fromkeys(names.values()) if label not in left]:
        warn(f"Every example of {listed(lost)} now has another label, so the model has lost it.")
    return gather(
        [text for text, _ in rows],
        [answer for _, answer in rows],
        change.unlabelled,
        {**described, **change.descriptions},
        background=change.background,
        multi_label=examples.multi_label,
    )


def _pool_without(model: Model, encoder: NetworkEncoder, data: TrainingData) -> Floats:
    """A pool holds no texts, so those that come again are known by their vectors."""
    new = sorted({*data.examples.texts, *data.unlabelled} - {*model.examples.texts})
    if not new or not len(model.pool):
        return model.pool
    views = encoder.views([model.preparation.pieces(text)[0] for text in new]).vectors
    earlier, kept = unit(model.pool[:, 0]), np.ones(len(model.pool), dtype=bool)
    for part in np.array_split(unit(views[:, 0]), 1 + len(new) // 1000):
        for same in part @ earlier.T > _SAME_TEXT:
            kept[np.flatnonzero(same & kept)[:1]] = False
    return model.pool[kept]


def _check_retraining(model: Model, data: TrainingData, request: FitOptions) -> None:
    try:
        if request.encoder != "bilstm":
            open_checkpoint(request.encoder)
    except HandfulError as error:
        raise HandfulError(
            f"A tuned model is trained again from the encoder that it started with. {error} Name "
            "it with --encoder, which may also be this model."
        ) from error
    if len(model.pool) > 2 * len(data.unlabelled):
        warn(
            f"The model had learned from {counted(len(model.pool), 'unlabelled text')}, which a "
            "new encoder must read again. Give them with --unlabelled."
        )
    if model.recipe.background and not data.background:
        warn("The model was trained with background, which it does not keep. Give --background.")
