"""Counting the rows of each label. No audited row is scored by a model that learned from it."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

from handful.core.arrays import Indices, Mask
from handful.core.audit import Audit
from handful.core.embedded import Embed, embed_uncached, text_key
from handful.core.errors import HandfulError, counted, listed, option
from handful.core.examples import TrainingData
from handful.core.labels import Answer, Label, each_label, map_labels
from handful.core.model import Model, Predictor
from handful.core.notices import suppress_notices, warn
from handful.core.preparation import Preparation
from handful.core.progress import track
from handful.core.spelling import as_known
from handful.insight.counts import Counts, Evidence, accuracy_of, counts_of, roll_up
from handful.project.exporting import batch_name
from handful.project.snapshot import Snapshot
from handful.project.work import Work
from handful.tables.answers import predicted_elsewhere
from handful.tables.columns import matches
from handful.tables.names import BATCH, name_key
from handful.tables.periods import column_groups
from handful.workflow.fit import FitPlan, fit_planned, plan_fit
from handful.workflow.predict import probabilities
from handful.workflow.tasks import Extras, keep_options, task_of
from handful.workflow.update import Change, updated

_FOLDS, _FEWEST_AUDITED, _MOST_CELLS = 5, 30, 20_000

# From texts to leave out of the examples, to a model.
Refit = Callable[[Collection[str]], Predictor]


class Counted(NamedTuple):
    """Rows that are scored, and can be counted by any groups."""

    evidence: Evidence
    labels: list[Label]  # of its columns
    rows: list[int]  # the places of its rows: those that say something, or have a label
    waiting: int


def score_work(
    work: Work, model: Predictor | None, extras: Extras, embed: Embed = embed_uncached
) -> tuple[Predictor, Counted]:
    """Without a `model`, the work's own labels teach one."""
    (now,) = work.snapshots
    if model:
        refit = refit_from_model(model, work.request.options.get("device", "auto"), embed)
        return model, score_snapshot(now, model, refit, embed)
    if not now.labels and (now.view.sheet.label_places or not work.request.reader.label_columns):
        raise HandfulError(
            f"No row of {work.path} has a label. Label some, or give {option('model')} or "
            f"{option('labels')}."
        )
    task = task_of(work, now, extras)
    own, refit = refit_from_data(
        plan_fit(task.data, task.options), task.data, task.preparation, embed
    )
    keep_options(work)
    if missing := predicted_elsewhere(now.view.sheet.table, own.labels):
        warn(
            f"The sheet's predictions have labels that this count lacks: {listed(missing)}. Their "
            f"rows go to other labels. Give the {option('labels')} or {option('descriptions')} "
            "that named them."
        )
    return own, score_snapshot(now, own, refit, embed)


def split_rows(
    work: Work, by: str | None, per: str | None, day_first: bool | None
) -> list[str] | None:
    """Each row's group. Unless the user has a column "batch", that is the row's import."""
    if by is None:
        if per:
            raise HandfulError(
                f"{option('per')} needs a column of dates. Name it with {option('by')}."
            )
        return None
    view = work.snapshots[0].view
    if name_key(by).removeprefix("handful ") == BATCH and not matches(view.sheet.table, by):
        return [batch_name(work.project, key) for key in view.keys]
    return column_groups(view.sheet.table, by, per, day_first)


def score_snapshot(now: Snapshot, model: Predictor, refit: Refit, embed: Embed) -> Counted:
    sheet = replace(now.view.sheet, labels=now.answers)
    return score_rows(model, refit, now.texts, sheet.joined_labels, now.audit, embed, sheet.repeats)


def score_rows(
    model: Predictor,
    refit: Refit,
    texts: Sequence[str],
    answers: Sequence[Answer],
    audit: Audit,
    embed: Embed = embed_uncached,
    repeats: Collection[int] = (),
) -> Counted:
    """The `repeats` are rows that belong to another one."""
    answerable = model.last.answers(texts)
    rows = [row for row, answer in enumerate(answers) if answerable[row] or answer is not None]
    rows = [row for row in rows if row not in repeats]
    spelled = cache(partial(as_known, known=model.labels))
    given = [map_labels(spelled, answers[row]) for row in rows]
    labels = [*dict.fromkeys([*model.labels, *(y for each in given for y in each_label(each))])]
    own = [texts[row] for row in rows]
    labelled = np.array([answer is not None for answer in given], bool)
    frames, sample, waiting = _find_frames(audit, len(texts), rows, labelled)
    frames *= np.array([bool(text.strip()) for text in own], bool)
    place = {label: at for at, label in enumerate(labels)}
    truth, chosen = np.zeros((2, len(rows), len(labels)), bool)
    for at, answer in enumerate(given):
        truth[at, [place[label] for label in each_label(answer)]] = True
    scores, confidences = np.zeros(truth.shape, np.float32), np.zeros(len(rows))
    for scorer, places in _scorers(model, refit, own, (frames > 0) | ~labelled, labelled):
        found = probabilities(scorer, [own[at] for at in places], scorer.last.reusing(embed))
        cells, rule = (
            np.ix_(places, np.array([place[y] for y in scorer.labels])),
            scorer.last.head.rule,
        )
        scores[cells], chosen[cells] = found, rule.chosen(found)
        confidences[places] = rule.confidences(found)
    several, blank = model.last.examples.multi_label, len(texts) - len(repeats) - len(rows)
    seen = np.isin(rows, audit.seen)
    evidence = Evidence(
        scores, chosen, confidences, truth, labelled, sample, frames, several, blank, seen
    )
    return Counted(evidence, labels, rows, waiting)


def count_groups(counted: Counted, by: Sequence[str] | None) -> Counts:
    """`by` gives each row's group."""
    evidence, labels, rows, waiting = counted
    groups: dict[str | None, list[int]] = defaultdict(list)
    for at, row in enumerate(rows):
        groups[by[row] if by else None].append(at)
    if len(groups) * len(labels) > _MOST_CELLS:
        raise HandfulError(
            f"There are {len(groups):,} groups, too many to count. Give {option('by')} a column "
            "with fewer values."
        )
    members = {group: np.array(groups[group]) for group in sorted(groups, key=_natural_order)}
    counts = counts_of(evidence, labels, members)
    return Counts(
        len(rows),
        int(evidence.blind.sum()),
        accuracy_of(evidence),
        tuple(counts),
        waiting,
        {group: len(places) for group, places in members.items() if group is not None},
        evidence.blank,
        tuple(roll_up(evidence, counts, members) if counts else ()),
        int((evidence.unknown & ~evidence.frame).sum()),
    )


def _find_frames(
    audit: Audit, size: int, rows: Sequence[int], labelled: Mask
) -> tuple[Indices, Mask, int]:
    """For these `rows`, the stratum whose answers speak for each, and the sample. With how many
    rows wait for an answer."""
    strata = np.array(audit.strata_of(size), int)[rows]
    before, again, drawn = (np.isin(rows, own) for own in (audit.before, audit.again, audit.sample))
    if cleared := int((before & ~labelled & ~again).sum()):
        warn(
            f"{counted(cleared, 'row')} lost a label since the audit began, and had no chance to "
            "be drawn. The intervals assume that they are like the rest."
        )
    speaks = np.isin(strata, strata[drawn & labelled]) & ~np.isin(strata, strata[again])
    if again.any():
        warn(
            f"{counted(int(again.sum()), 'row')} of the audit must be answered again, since the "
            "labels have changed or the predictions were in view. Until then, their part of the "
            "rows has no intervals."
        )
    if audit.sample and (later := int(((strata == 0) & ~labelled).sum())):
        warn(
            f"{counted(later, 'row')} came after the audit, which cannot speak for them. They have "
            "no intervals until they have a sample of their own."
        )
    if speaks.any():
        _say_what_is_missing(int((drawn & speaks & labelled).sum()), int((drawn & speaks).sum()))
    frames = strata * (speaks & ~(before & labelled))
    return frames, drawn | np.isin(rows, audit.seen), int(((drawn & ~labelled) | again).sum())


def refit_from_data(
    plan: FitPlan, data: TrainingData, preparation: Preparation, embed: Embed = embed_uncached
) -> tuple[Model, Refit]:
    """The model that `classify` would fit, and the way to fit it again with fewer examples."""
    model = fit_planned(plan, data, preparation, embed)
    plan = (
        plan
        if plan.recipe.tuned
        else replace(plan, start=model.encoder.checkpoint, encoder=model.encoder)
    )

    def refit(texts: Collection[str]) -> Model:
        return fit_planned(plan, data.without(texts), preparation, model.reusing(embed))

    return model, refit


def refit_from_model(
    model: Predictor, device: str = "auto", embed: Embed = embed_uncached
) -> Refit:
    """For a saved model."""
    if model.last.examples.withheld:
        warn("The model holds no examples, so it cannot be checked for audited rows among them.")

    def refit(texts: Collection[str]) -> Model:
        first = model.first
        if first.encoder.checkpoint.is_compressed:
            raise HandfulError(
                "The model learned from labelled rows of this audit, and is compressed, so it "
                "cannot forget them. Count with the model that it was made from."
            )
        fewer = replace(first, examples=TrainingData(first.examples).without(texts).examples)
        return updated(fewer, Change(), device, None, embed)

    return refit


def _scorers(
    model: Predictor, refit: Refit, texts: Sequence[str], frame: Mask, labelled: Mask
) -> Iterator[tuple[Predictor, Indices]]:
    """Each model, with the rows that it is to score."""
    learned = {*model.last.examples.texts, *model.last.examples.untagged}
    held = sorted(
        learned.intersection(texts[at] for at in np.flatnonzero(frame & labelled).tolist()),
        key=text_key,
    )
    fold_of = {text: at % _FOLDS for at, text in enumerate(held)}
    folds = np.where(labelled, [fold_of.get(text, -1) for text in texts], -1)
    yield model, np.flatnonzero(frame & (folds < 0))
    with track("Scoring the audit", min(_FOLDS, len(held))) as advance:
        for fold in range(min(_FOLDS, len(held))):
            with suppress_notices():  # the first fit has said it all
                yield refit({*held[fold::_FOLDS]}), np.flatnonzero(frame & (folds == fold))
            advance(1)


def _natural_order(group: str | None) -> list[Any]:
    parts = re.split(r"(\d{1,18})", group or "")
    return [int(part) if at % 2 else part.casefold() for at, part in enumerate(parts)]


def _say_what_is_missing(audited: int, drawn: int) -> None:
    if 0 < audited < drawn:
        warn(
            f"The audit is half-filled: {audited:,} of its {drawn:,} rows have a label. Unless "
            "those were picked at random, the figures are biased. Label the rest."
        )
    elif 0 < audited < _FEWEST_AUDITED:
        warn(f"An audit of {counted(audited, 'row')} says little. Extend it to 100 rows or more.")
