"""The error of the effects that `findings` gives, and how often it finds one that is not there."""

import numpy as np

from handful.actions.summary import Summary
from handful.bench.audited import AuditedProject
from handful.bench.store import Figures
from handful.bench.whole_sheets import WholeSheet, as_rows
from handful.core.arrays import Floats, Mask
from handful.core.embedded import Embed
from handful.insight.counting.scored import Target
from handful.learning.options import FitOptions

_EXAMPLES, _AUDIT, _SHUFFLES, _FEWEST_ROWS = 100, 100, 10, 30


def measure_drivers(sheet: WholeSheet, fitting: FitOptions, embed: Embed) -> Figures:
    """Compare the effects in `findings` with a regression of the score on all the true labels.

    The sheet's `groups` are its scores. Shuffled copies of them show how often an effect is false.
    Errors are in hundredths of a point, for the labels that have 30 rows or more.
    """
    random = np.random.default_rng(fitting.seed)
    sheet = sheet.shuffled(random)
    columns = {"text": sheet.texts, "score": sheet.groups}
    columns |= {f"x{at}": random.permutation(sheet.groups).tolist() for at in range(_SHUFFLES)}
    rows = as_rows(columns)
    project = AuditedProject({"sheet": rows}, sheet.answers, sheet.kind, _EXAMPLES, fitting)
    project.audit(_AUDIT, fitting.seed)
    summary = project.summary(embed)
    scored = summary.scored
    if sheet.kind.has_tones:
        targets = [target for target in scored.targets if target.tone]
    else:
        targets = [target for target in scored.targets if not target.tone][: len(scored.labels)]
    truth = np.array(
        [
            [label in answer.labels and answer.tones.get(label) == tone for label, tone in targets]
            for answer in (sheet.answers[row] for row in scored.rows)
        ]
    )
    scores, evidence = _scores_of(summary), (scored.by_tone or scored).evidence
    true_effects = _least_squares(truth, scores)
    is_common = truth.sum(axis=0) >= _FEWEST_ROWS
    stated = _drivers_of(summary, "score")
    effects, lows, highs = np.array([stated.get(target, [0.0] * 3) for target in targets]).T
    estimates = {
        "Error": effects,
        "On the predictions": _least_squares(evidence.carried[:, : len(targets)], scores),
        "On the labelled rows": _least_squares(truth, np.where(evidence.labelled, scores, np.nan)),
    }
    errors = {name: 100 * abs(each - true_effects) for name, each in estimates.items()}
    errors["Hold"] = 100.0 * ((lows <= true_effects) & (true_effects <= highs))
    shuffled = np.mean([bool(_drivers_of(summary, f"x{at}")) for at in range(_SHUFFLES)])
    figures = {name: float(each[is_common].mean()) for name, each in errors.items()}
    return figures | {"False, shuffled": 100 * float(shuffled)}


def _drivers_of(summary: Summary, score_column: str) -> dict[Target, list[float]]:
    """Map each driver that `findings` names to its effect, and the two ends of its interval."""
    drivers = summary.findings((), score=score_column, quotes=False).of_kind("driver")
    return {
        Target(driver.label, driver.tone): np.array(
            [driver.effect, driver.effect_low, driver.effect_high], float
        ).tolist()
        for driver in drivers
    }


def _scores_of(summary: Summary) -> Floats:
    score = summary.compared((), score="score").score
    assert score is not None
    return score.values[summary.scored.rows]


def _least_squares(labels: Mask, scores: Floats) -> Floats:
    """Return each label's coefficient in a linear regression, on the rows that have a score."""
    rows = ~np.isnan(scores)
    inputs = np.c_[labels[rows], np.ones(rows.sum())]
    return np.linalg.lstsq(inputs, scores[rows])[0][:-1]
