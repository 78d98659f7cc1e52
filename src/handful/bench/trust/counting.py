"""Simulations of the intervals of `count` and the thresholds of `calibrate`.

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
from handful.insight.counting.evidence import Evidence
from handful.learning.calibrate import calibrate_model
from handful.learning.evaluate import shared_with_examples
from handful.learning.predict import predictions, probabilities

_AUDITS, _SAMPLE = 10, 200
_CALIBRATIONS, _TARGET = 400, 0.95


@dataclass(frozen=True)
class Scored:
    """A model's probabilities for some rows, with their true labels. Both are [rows, labels]."""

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
    truth = np.array([[label == true for label in model.labels] for true in rows.labels])
    return Scored(probabilities(model, rows.texts, model.reusing(embed)), truth)


def make_lopsided(rows: Rows, random: np.random.Generator) -> Rows:
    """Thin the rows, so that the labels' shares fall as 1/rank."""
    ranked = random.permutation(np.array(ordered(rows.labels), object))
    ranks = {label: rank for rank, label in enumerate(ranked, 1)}
    return rows.select(at for at, y in enumerate(rows.labels) if random.random() < 1 / ranks[y])


def audits_of(trial: Draw, sheet: Rows, corrections: int = 0) -> Iterator[tuple[Summary, Mask]]:
    """Yield a project's summary after each of several audits, with its rows' true labels.

    With `later`, the person also corrects that many of the mistakes after the audit.
    """
    drawn, random = trial.examples, trial.random
    rows = [{"text": text} for text in (*drawn.texts, *sheet.texts)]
    truth = [Answer((label,)) for label in (*drawn.labels, *sheet.labels)]
    examples = len(drawn.texts)
    project = AuditedProject({"sheet": rows}, truth, AnswerKind.ONE, examples, trial.fitting)
    for seed in random.integers(2**31, size=_AUDITS).tolist():
        project.audit(min(_SAMPLE, len(sheet.texts) // 3), seed)
        if corrections:
            summary = project.summary(trial.embed)
            evidence = summary.scored.evidence
            is_wrong = evidence.unknown & (evidence.chosen != project.truth_of(summary)).any(axis=1)
            wrong = np.array(summary.scored.rows)[is_wrong]
            project.answer(random.permutation(wrong)[:corrections].tolist())
        summary = project.summary(trial.embed)
        yield summary, project.truth_of(summary)


def interval_figures(audits: Iterable[tuple[Summary, Mask]]) -> Figures:
    """Measure how often the intervals of `count` hold, and how wide they are, over some audits.

    Each audit is a summary with its true labels. Widths are relative to those of the sample alone.
    """
    results = defaultdict(list)
    for summary, truth in audits:
        evidence, counts = summary.scored.evidence, summary.count()
        true_counts = truth.sum(axis=0)
        intervals = {
            "count": np.array([(count.low, count.high) for count in counts.counts]).T,
            **_rival_intervals(evidence, truth),
        }
        for name, (low, high) in intervals.items():
            results[f"{name} holds"].append(np.mean((low <= true_counts) & (true_counts <= high)))
            results[f"{name} width"].append(np.mean(high - low))
        right = (evidence.chosen == truth).all(axis=1)
        results["right"].append(right[evidence.frame].mean())
        accuracy = round(right[evidence.unknown].mean(), 4)
        assert counts.accuracy is not None
        results["accuracy holds"].append(counts.accuracy.low <= accuracy <= counts.accuracy.high)
    means = {name: float(np.mean(values)) for name, values in results.items()}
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
    """Calibrate a model on many samples of a sheet, and measure the result on the whole sheet."""
    sheet = sheet.without_texts(shared_with_examples(model, sheet.texts))
    embed = reusing(model.encoder, embed(model.encoder, sheet.texts), embed)

    def answered_after(rows: Indices) -> Mask | None:
        try:
            changed, _ = calibrate_model(model, sheet.select(rows).as_dataset(), _TARGET, embed)
        except HandfulError:  # The target is out of reach.
            return None
        predicted = predictions(changed, sheet.texts, len(sheet.texts), PredictOptions(), embed)
        return np.array([each.label is not None for each in predicted])

    with suppress_notices():
        return sampled_figures(score_rows(model, sheet, embed).right, answered_after, random)


def sampled_figures(
    right: Mask, answered_after: Callable[[Indices], Mask | None], random: np.random.Generator
) -> Figures:
    """Measure how often a threshold is found, and how often it reaches the target precision.

    `answered_after` calibrates on a sample, and marks the rows that then get an answer. Samples are
    drawn with replacement, so the whole sheet is the population that they come from.
    """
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


def _rival_intervals(evidence: Evidence, truth: Mask) -> dict[str, Floats]:
    """Return the intervals of two usual methods, each as an array of shape [2, labels]."""
    frame = evidence.frame
    outside_frame = truth[~frame].sum(axis=0)
    alone = _sample_alone(truth[evidence.audited], int(frame.sum()))
    powered = _prediction_powered(evidence.chosen[frame], truth[frame], evidence.audited[frame])
    return {
        "sample": outside_frame + alone,
        "prediction-powered": outside_frame + np.array(powered),
    }


def _sample_alone(truth: Mask, size: int) -> Any:
    """Return Jeffreys' interval for each count, narrowed by the finite population correction."""
    hits, count = truth.sum(axis=0), len(truth)
    ends = beta.ppf([[0.025], [0.975]], hits + 0.5, count - hits + 0.5)
    return size * (hits / count + (ends - hits / count) * (1 - count / size) ** 0.5)


def _prediction_powered(chosen: Mask, truth: Mask, audited: Mask) -> Any:
    """Correct the predicted counts by their mean error, with Wald's interval.

    This is the prediction-powered inference of Angelopoulos et al. (2023).
    """
    errors, size = truth[audited].astype(float) - chosen[audited], len(chosen)
    narrowing = ((1 - len(errors) / size) / len(errors)) ** 0.5
    half_width = 1.96 * size * errors.std(axis=0, ddof=1) * narrowing
    middle = chosen.sum(axis=0) + size * errors.mean(axis=0)
    return middle - half_width, middle + half_width
