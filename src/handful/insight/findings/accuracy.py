"""How well the model agrees with the audit, label by label."""

from dataclasses import dataclass

import numpy as np

from handful.core.labels import Label
from handful.insight.agreement import agreement_of_masks
from handful.insight.counting.scored import Scored


@dataclass(frozen=True)
class LabelCheck:
    """The model's recall and precision on one label, which a person gave to `rows` of the audit.

    A figure is None if it would rest on no row.
    """

    label: Label
    rows: int
    recall: float | None
    precision: float | None


@dataclass(frozen=True)
class AuditCheck:
    """The model's agreement with a person, on the audit's `rows` that were labelled blind.

    `kappa` is Cohen's. With several labels a row, it is the mean of each label's own kappa,
    weighted by their rows.
    """

    rows: int
    kappa: float | None
    labels: tuple[LabelCheck, ...]


def check_against_audit(scored: Scored) -> AuditCheck | None:
    """Compare the model with the audit's blind answers, or return None if there are none."""
    evidence = scored.evidence
    if not evidence.blind.any():
        return None
    truth, chosen = evidence.truth[evidence.blind], evidence.chosen[evidence.blind]
    given, predicted, hits = (each.sum(axis=0).tolist() for each in (truth, chosen, truth & chosen))
    labels = (
        LabelCheck(label, rows, _ratio(right, rows), _ratio(right, predictions))
        for label, rows, predictions, right in zip(
            scored.labels, given, predicted, hits, strict=True
        )
        if rows or predictions
    )
    if not evidence.kind.is_single and any(given):
        checks = (agreement_of_masks(truth[:, [at]], chosen[:, [at]]) for at in range(len(given)))
        kappa: float | None = float(np.average([c.kappa or 0 for c in checks], weights=given))
    else:
        kappa = agreement_of_masks(truth, chosen).kappa
    by_size = sorted(labels, key=lambda each: -each.rows)
    return AuditCheck(len(truth), kappa and round(kappa, 4), (*by_size,))


def _ratio(part: int, whole: int) -> float | None:
    return round(part / whole, 4) if whole else None
