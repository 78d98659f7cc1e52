"""The error of the effects that `findings` gives, and how often it finds one that is not there."""

import numpy as np

from handful.actions.summary import Summary
from handful.bench.audited import AuditedProject
from handful.bench.store import Figures
from handful.bench.whole_sheets import WholeSheet
from handful.core.arrays import Floats, Mask
from handful.core.embedded import Embed
from handful.insight.counting.scored import Target
from handful.learning.options import FitOptions

_EXAMPLES, _AUDIT, _SHUFFLES, _FEWEST_ROWS = 100, 100, 10, 30


def measure_drivers(sheet: WholeSheet, fitting: FitOptions, embed: Embed) -> Figures:
    """The sheet's `groups` are its scores. The truth is the regression on every row's true labels.

    Errors are in hundredths of a point, for the labels that have 30 rows or more.
    """
    random = np.random.default_rng(fitting.seed)
    sheet = sheet.select(random.permutation(len(sheet.texts)).tolist())
    columns = {"text": sheet.texts, "score": sheet.groups}
    columns |= {f"x{at}": random.permutation(sheet.groups).tolist() for at in range(_SHUFFLES)}
    rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    project = AuditedProject({"sheet": rows}, sheet.answers, sheet.kind, _EXAMPLES, fitting)
    project.audit(_AUDIT, fitting.seed)
    summary = project.summary(embed)
    scored = summary.scored

    def drivers_of(column: str) -> dict[Target, list[float]]:
        drivers = summary.findings((), score=column, quotes=False).of_kind("driver")
        figures = ([f.effect, f.effect_low, f.effect_high] for f in drivers)
        targets = (Target(finding.label, finding.tone) for finding in drivers)
        return dict(zip(targets, np.array([*figures], float).tolist(), strict=True))

    targets = [target for target in scored.targets if bool(target.tone) == sheet.kind.has_tones]
    targets = targets if sheet.kind.has_tones else targets[: len(scored.labels)]
    answers = [sheet.answers[row] for row in scored.rows]
    truth = np.array(
        [[y in a.labels and a.tones.get(y) == tone for y, tone in targets] for a in answers]
    )
    scores, evidence = _scores_of(summary), (scored.by_tone or scored).evidence
    true_effects, is_common = _least_squares(truth, scores), truth.sum(axis=0) >= _FEWEST_ROWS
    found = drivers_of("score")
    effects, lows, highs = np.array([found.get(target, [0.0] * 3) for target in targets]).T
    estimates = {
        "Error": effects,
        "On the predictions": _least_squares(evidence.carried[:, : len(targets)], scores),
        "On the labelled rows": _least_squares(truth, np.where(evidence.labelled, scores, np.nan)),
    }
    errors = {name: 100 * abs(each - true_effects) for name, each in estimates.items()}
    errors["Hold"] = 100.0 * ((lows <= true_effects) & (true_effects <= highs))
    shuffled = np.mean([bool(drivers_of(f"x{at}")) for at in range(_SHUFFLES)])
    figures = {name: float(each[is_common].mean()) for name, each in errors.items()}
    return figures | {"False, shuffled": 100 * float(shuffled)}


def _scores_of(summary: Summary) -> Floats:
    score = summary.compared((), score="score").score
    assert score is not None
    return score.values[summary.scored.rows]


def _least_squares(labels: Mask, scores: Floats) -> Floats:
    rows = ~np.isnan(scores)
    inputs = np.c_[labels[rows], np.ones(rows.sum())]
    return np.linalg.lstsq(inputs, scores[rows])[0][:-1]
