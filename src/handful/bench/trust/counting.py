"""The intervals of `count` and the thresholds of `calibrate`, by simulation.

A task's unlabelled texts are the sheet, and their true labels stand in for the person.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.stats import beta

from handful.actions.summary import Summary
from handful.bench.audited import AuditedProject
from handful.bench.store import Figures
from handful.bench.tasks import Rows
from handful.bench.trust.trial import Draw
from handful.core.answers import Answer, AnswerKind
from handful.core.arrays import Floats, Indices, Mask
from handful.core.decisions import OneLabel
from handful.core.embedded import Embed, reusing
from handful.core.errors import HandfulError
from handful.core.labels import ordered
from handful.core.model import Model
from handful.core.notices import suppress_notices
from handful.core.predictions import PredictOptions
from handful.learning.calibrate import calibrate_model
from handful.learning.evaluate import shared_with_examples
from handful.learning.predict import predictions, probabilities

_AUDITS, _SAMPLE = 10, 200
_CALIBRATIONS, _TARGET = 400, 0.95


@dataclass(frozen=True)
class Scored:
    """What one model makes of rows whose labels are known."""

    probabilities: Floats
    truth: Mask

    @property
    def chosen(self) -> Mask:
        return OneLabel().chosen(self.probabilities)

    @property
    def right(self) -> Mask:
        right: Mask = (self.chosen == self.truth).all(axis=1)
        return right


def score_rows(model: Model, rows: Rows, embed: Embed) -> Scored:
    truth = np.array([[label == own for label in model.labels] for own in rows.labels])
    return Scored(probabilities(model, rows.texts, model.reusing(embed)), truth)


def make_lopsided(rows: Rows, random: np.random.Generator) -> Rows:
    """Thin the rows, so that the labels' shares fall as 1/rank."""
    ranked = random.permutation(np.array(ordered(rows.labels), object))
    ranks = {label: rank for rank, label in enumerate(ranked, 1)}
    return rows.select(at for at, y in enumerate(rows.labels) if random.random() < 1 / ranks[y])


def audits_of(trial: Draw, sheet: Rows, later: int = 0) -> Iterator[tuple[Summary, Mask]]:
    """What `count` makes of a project after each audit, with the true labels of its rows.

    With `later`, the person also corrects that many of the mistakes after the audit.
    """
    known, random = trial.examples, trial.random
    rows = [{"text": text} for text in (*known.texts, *sheet.texts)]
    truth = [Answer((label,)) for label in (*known.labels, *sheet.labels)]
    examples = len(known.texts)
    project = AuditedProject({"sheet": rows}, truth, AnswerKind.ONE, examples, trial.fitting)
    for seed in random.integers(2**31, size=_AUDITS).tolist():
        project.audit(min(_SAMPLE, len(sheet.texts) // 3), seed)
        if later:
            e = (summary := project.summary(trial.embed)).scored.evidence
            is_wrong = e.unknown & (e.chosen != project.truth_of(summary)).any(axis=1)
            wrong = np.array(summary.scored.rows)[is_wrong]
            project.answer(random.permutation(wrong)[:later].tolist())
        summary = project.summary(trial.embed)
        yield summary, project.truth_of(summary)


def interval_figures(audits: Iterable[tuple[Summary, Mask]]) -> Figures:
    """How often the intervals hold, and how wide they are, over audits and their true labels."""
    found = defaultdict(list)
    for summary, truth in audits:
        e, counts = summary.scored.evidence, summary.count()
        total, before = truth.sum(axis=0), truth[~e.frame].sum(axis=0)
        right, sample = (e.chosen == truth).all(axis=1), e.audited[e.frame]
        intervals = {
            "count": np.array([(count.low, count.high) for count in counts.counts]).T,
            "sample": before + _sample_alone(truth[e.audited], len(sample)),
            "prediction-powered": before
            + np.array(_prediction_powered(e.chosen[e.frame], truth[e.frame], sample)),
        }
        for name, (low, high) in intervals.items():
            found[f"{name} holds"].append(np.mean((low <= total) & (total <= high)))
            found[f"{name} width"].append(np.mean(high - low))
        assert counts.accuracy is not None
        found["right"].append(right[e.frame].mean())
        found["accuracy holds"].append(
            counts.accuracy.low <= round(right[e.unknown].mean(), 4) <= counts.accuracy.high
        )
    means = {name: float(np.mean(values)) for name, values in found.items()}
    return {
        "Model right": means["right"],
        "Intervals hold": means["count holds"],
        "Width": means["count width"] / means["sample width"],
        "Accuracy holds": means["accuracy holds"],
        "PPI holds": means["prediction-powered holds"],
        "PPI width": means["prediction-powered width"] / means["sample width"],
    }


def calibration_figures(
    model: Model, sheet: Rows, embed: Embed, random: np.random.Generator
) -> Figures:
    """What `calibrate` makes of a model, on samples of a sheet."""
    sheet = sheet.without_texts(shared_with_examples(model, sheet.texts))
    embed = reusing(model.encoder, embed(model.encoder, sheet.texts), embed)

    def answered_after(rows: Indices) -> Mask | None:
        try:
            changed, _ = calibrate_model(model, sheet.select(rows).as_dataset(), _TARGET, embed)
        except HandfulError:  # the target is out of reach
            return None
        found = predictions(changed, sheet.texts, len(sheet.texts), PredictOptions(), embed)
        return np.array([each.label is not None for each in found])

    with suppress_notices():
        return sampled_figures(score_rows(model, sheet, embed).right, answered_after, random)


def sampled_figures(
    right: Mask, answered_after: Callable[[Indices], Mask | None], random: np.random.Generator
) -> Figures:
    """Each sample is drawn with replacement, so that the whole sheet is the fresh rows."""
    reached, answered = [], []
    for _ in range(_CALIBRATIONS):
        if (kept := answered_after(random.integers(len(right), size=2 * _SAMPLE))) is not None:
            reached.append(right[kept].mean() >= _TARGET)
            answered.append(kept.mean())
    if not reached:
        return {"Threshold found": 0.0}
    return {
        "Threshold found": len(reached) / _CALIBRATIONS,
        "Precision reached": float(np.mean(reached)),
        "Answered": float(np.mean(answered)),
    }


def _sample_alone(truth: Mask, size: int) -> Any:
    """Jeffreys' interval, narrowed for a finite sheet."""
    hits, count = truth.sum(axis=0), len(truth)
    ends = beta.ppf([[0.025], [0.975]], hits + 0.5, count - hits + 0.5)
    return size * (hits / count + (ends - hits / count) * (1 - count / size) ** 0.5)


def _prediction_powered(chosen: Mask, truth: Mask, audited: Mask) -> Any:
    """Angelopoulos et al. (2023): the predicted count plus the mean error, with Wald's interval."""
    errors, size = truth[audited].astype(float) - chosen[audited], len(chosen)
    narrowing = ((1 - len(errors) / size) / len(errors)) ** 0.5
    reach = 1.96 * size * errors.std(axis=0, ddof=1) * narrowing
    middle = chosen.sum(axis=0) + size * errors.mean(axis=0)
    return middle - reach, middle + reach
