"""How well the model agrees with the audit, label by label."""

from dataclasses import dataclass

import numpy as np

from handful.core.answers import Answer
from handful.core.arrays import Mask
from handful.core.labels import Label
from handful.insight.agreement import agreement_of
from handful.insight.counting.scored import Scored


@dataclass(frozen=True)
class LabelCheck:
    """A person gave the label to `rows` of the audit. A figure is None if it has no row."""

    label: Label
    rows: int
    recall: float | None
    precision: float | None


@dataclass(frozen=True)
class AuditCheck:
    """Of the audit's `rows` that were labelled blind. `kappa` is Cohen's. With several labels a
    row, it is the mean of each label's own, weighted by their rows."""

    rows: int
    kappa: float | None
    labels: tuple[LabelCheck, ...]


def check_against_audit(scored: Scored) -> AuditCheck | None:
    evidence = scored.evidence
    if not evidence.blind.any():
        return None
    truth, chosen = evidence.truth[evidence.blind], evidence.chosen[evidence.blind]
    given, predicted, hits = (each.sum(axis=0).tolist() for each in (truth, chosen, truth & chosen))
    labels = (
        LabelCheck(label, rows, _ratio(right, rows), _ratio(right, found))
        for label, rows, found, right in zip(scored.labels, given, predicted, hits, strict=True)
        if rows or found
    )
    kappa = _kappa(truth, chosen)
    if not evidence.kind.is_single and any(given):
        kappas = [_kappa(truth[:, [at]], chosen[:, [at]]) or 0 for at in range(len(given))]
        kappa = float(np.average(kappas, weights=given))
    by_size = sorted(labels, key=lambda each: -each.rows)
    return AuditCheck(len(truth), kappa and round(kappa, 4), (*by_size,))


def _ratio(part: int, whole: int) -> float | None:
    return round(part / whole, 4) if whole else None


def _kappa(*sides: Mask) -> float | None:
    answers = ([Answer.of(np.flatnonzero(row).tolist()) for row in side] for side in sides)
    return agreement_of(*answers).kappa
