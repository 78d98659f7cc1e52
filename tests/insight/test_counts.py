"""Intervals on made-up sheets, where the truth is known."""

import numpy as np
import pytest

from handful import agree
from handful.bench.trust.counting import Scored, interval_figures, threshold_figures
from handful.core.arrays import softmax
from handful.insight.counts import Evidence, counts_of
from handful.workflow.count import Counted


def scored(shares, strength, overconfidence=1.0, rows=3000):
    random = np.random.default_rng(0)
    truth = random.choice(len(shares), rows, p=shares)[:, None] == np.arange(len(shares))
    logits = strength * truth + random.normal(size=truth.shape)
    return Scored(softmax(overconfidence * strength * logits), truth)


def audits(sheet, later):
    """After each, the person corrects `later` of the mistakes."""
    random, (size, labels) = np.random.default_rng(1), sheet.truth.shape
    scores = sheet.probabilities, sheet.chosen, sheet.probabilities.max(axis=1)
    for _ in range(40):
        audited = random.permutation(size) < 200
        labelled = audited.copy()
        labelled[random.permutation(np.flatnonzero(~audited & ~sheet.right))[:later]] = True
        evidence = Evidence(*scores, sheet.truth, labelled, audited, np.ones(size, int), False)
        yield Counted(evidence, [*range(labels)], [*range(size)], 0), sheet.truth


@pytest.mark.parametrize("later", [0, 200])
@pytest.mark.parametrize("overconfidence", [1, 3])
@pytest.mark.parametrize(
    "shares", [[0.25] * 4, [0.6, 0.25, 0.1, 0.04, 0.01]], ids=["even", "lopsided"]
)
def test_intervals_hold_and_are_narrower_than_the_samples_own(shares, overconfidence, later):
    found = interval_figures(audits(scored(shares, 2.3, overconfidence), later))
    assert 0.8 < found["Model right"] < 0.9
    assert found["Intervals hold"] > 0.89
    assert found["Accuracy holds"] > 0.85
    assert found["Width"] < 0.85


def test_a_threshold_keeps_its_precision_on_fresh_rows():
    found = threshold_figures(scored([0.25] * 4, 2.3), np.random.default_rng(0))
    assert found["Precision reached"] >= 0.9
    assert found["Answered"] > 0.55


def test_kappa_and_alpha_match_worked_values():
    from sklearn.metrics import cohen_kappa_score

    # Krippendorff's (2011) example of two observers and five nominal values.
    first, second = "aabbdccceddA", "babbbcccedDd"
    found = agree([*first, None], [*second, "a"])
    assert (found.rows, found.alpha) == (12, pytest.approx(0.692, abs=1e-3))
    assert found.kappa == pytest.approx(cohen_kappa_score([*first.lower()], [*second.lower()]))
    assert agree(["a", "a"], ["a", "a"]).kappa is None


def test_intervals_hold_over_batches_that_differ_and_have_unequal_samples():
    sheets = [scored(shares, 1.8, 2, 600) for shares in ([0.8, 0.15, 0.05], [0.1, 0.3, 0.6]) * 3]
    found, truth = (
        np.concatenate([vars(s)[part] for s in sheets]) for part in ("probabilities", "truth")
    )
    frames, random, holds = np.repeat(np.arange(1, 7), 600), np.random.default_rng(0), []
    for _ in range(100):
        sample = random.random(3600) < np.where(frames % 2, 0.03, 0.15)
        chosen = found == found.max(axis=1, keepdims=True)
        evidence = Evidence(found, chosen, found.max(axis=1), truth, sample, sample, frames, False)
        counts = counts_of(evidence, range(3), {None: np.arange(3600)})
        holds += [c.low <= n <= c.high for c, n in zip(counts, truth.sum(axis=0), strict=True)]
    assert np.mean(holds) >= 0.92
