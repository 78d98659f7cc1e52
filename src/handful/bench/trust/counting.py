"""The intervals of `count` and the thresholds of `calibrate`, by simulation.

A task's unlabelled texts are the sheet, and their true labels stand in for the person.
"""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.stats import beta

from handful.bench.store import Figures
from handful.bench.tasks import Rows
from handful.core.arrays import Floats, Mask
from handful.core.decisions import OneLabel
from handful.core.embedded import Embed
from handful.core.labels import ordered
from handful.core.model import Model
from handful.heads.precision import least_confidence
from handful.insight.counts import Evidence, accuracy_of, counts_of
from handful.workflow.predict import probabilities

_AUDITS, _SAMPLE, _TARGET = 40, 200, 0.95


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


def scored_by(model: Model, rows: Rows, embed: Embed) -> Scored:
    truth = np.array([[label == own for label in model.labels] for own in rows.labels])
    return Scored(probabilities(model, rows.texts, model.reusing(embed)), truth)


def lopsided(rows: Rows, random: np.random.Generator) -> Rows:
    """Shares fall as 1/rank."""
    ranks = {
        y: rank
        for rank, y in enumerate(random.permutation(np.array(ordered(rows.labels), object)), 1)
    }
    return rows.select(at for at, y in enumerate(rows.labels) if random.random() < 1 / ranks[y])


def interval_figures(sheet: Scored, random: np.random.Generator, later: int = 0) -> Figures:
    """With `later`, the person also corrects that many of the mistakes after the audit."""
    total, chosen, found = sheet.truth.sum(axis=0), sheet.chosen, defaultdict(list)
    size, confidences = len(chosen), sheet.probabilities.max(axis=1)
    for _ in range(_AUDITS):
        audited = random.permutation(size) < min(_SAMPLE, size // 3)
        labelled = audited.copy()
        labelled[random.permutation(np.flatnonzero(~audited & ~sheet.right))[:later]] = True
        frame = np.ones(size, int)
        evidence = Evidence(
            sheet.probabilities, chosen, confidences, sheet.truth, labelled, audited, frame, False
        )
        counts = counts_of(evidence, range(len(total)), {None: np.arange(size)})
        intervals = {
            "count": np.array([(count.low, count.high) for count in counts]).T,
            "sample": _sample_alone(sheet.truth[audited], size),
            "prediction-powered": _prediction_powered(chosen, sheet.truth, audited),
        }
        for name, (low, high) in intervals.items():
            found[f"{name} holds"].append(np.mean((low <= total) & (total <= high)))
            found[f"{name} width"].append(np.mean(high - low))
        accuracy = accuracy_of(evidence)
        assert accuracy is not None
        found["accuracy holds"].append(
            accuracy.low <= round(sheet.right[~labelled].mean(), 4) <= accuracy.high
        )
    means = {name: float(np.mean(values)) for name, values in found.items()}
    return {
        "Model right": float(sheet.right.mean()),
        "Intervals hold": means["count holds"],
        "Width": means["count width"] / means["sample width"],
        "Accuracy holds": means["accuracy holds"],
        "PPI holds": means["prediction-powered holds"],
        "PPI width": means["prediction-powered width"] / means["sample width"],
    }


def threshold_figures(sheet: Scored, random: np.random.Generator) -> Figures:
    """Each sample is drawn with replacement, so that the whole sheet is the fresh rows."""
    confidences, right, reached, answered = sheet.probabilities.max(axis=1), sheet.right, [], []
    for _ in range(10 * _AUDITS):
        rows = random.integers(len(right), size=2 * _SAMPLE)
        if (least := least_confidence(confidences[rows], right[rows], _TARGET)) is not None:
            reached.append(right[confidences >= least].mean() >= _TARGET)
            answered.append(np.mean(confidences >= least))
    if not reached:
        return {"Threshold found": 0.0}
    return {
        "Threshold found": len(reached) / (10 * _AUDITS),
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
    reach = (
        1.96 * size * errors.std(axis=0, ddof=1) * ((1 - len(errors) / size) / len(errors)) ** 0.5
    )
    middle = chosen.sum(axis=0) + size * errors.mean(axis=0)
    return middle - reach, middle + reach
