"""The combiner for examples in which a person has corrected only the model's mistakes.

Each correction stands for some rows that the person read and left alone, since they were right.
Those rows are imputed, so that the combiner sees mistakes and right answers in their true shares.
"""

from typing import NamedTuple

import numpy as np

from handful.core.arrays import Floats, Mask, softmax
from handful.heads.combiner import Blocks, Combination, combine
from handful.heads.trial import Trial

# The standard deviation of the prior on each label's bias. It grows with the number of corrections,
# and reaches half of its value at the second number.
_BIAS_SPREAD, _FEW_CORRECTIONS = 1.0, 5
# People often read only the least confident rows. A row may have been read if its confidence is at
# most this quantile of the reviewed rows' confidences, plus this margin.
_READ_QUANTILE, _READ_MARGIN = 0.9, 0.05
_MIN_ERROR_RATE = 0.01
# Examples in a quota are not in the sheet's shares, so they count for less beside the corrections.
_QUOTA_WEIGHT = 0.3


class _RightAnswers(NamedTuple):
    """Rows that stand in for those that a person read and found to be right."""

    scores: Blocks
    truth: Mask  # [m, N]
    weights: Floats  # [m], in proportion to the probability that each is right
    error_rate: float  # the estimated share of mistakes among the rows that were read


def combine_with_corrections(
    trial: Trial, held_out: Blocks, pool: Blocks, earlier: Combination, default: Combination
) -> Combination:
    """Fit the blocks' weights and a bias. `earlier` is the model that the person corrected."""
    roles = trial.roles
    is_reviewed = roles.is_reviewed[trial.rows]
    before = softmax(earlier.logits(held_out))
    if len(trial.pool):
        right = _impute_from_pool(pool, softmax(earlier.logits(pool)), before[is_reviewed])
    else:
        right = _impute_from_examples(trial, held_out, before, is_reviewed)
    if not len(right.truth):
        return default

    corrections = int(roles.is_correction[trial.rows].sum())
    confirmed = int(is_reviewed.sum()) - corrections
    implied_right = corrections * (1 - right.error_rate) / max(right.error_rate, _MIN_ERROR_RATE)
    imputed_count = max(0.0, implied_right - confirmed)
    unreviewed_weights = _QUOTA_WEIGHT + (1 - _QUOTA_WEIGHT) * roles.balance_weights[trial.rows]
    row_weights = np.r_[
        np.where(is_reviewed, 1, unreviewed_weights),
        imputed_count * right.weights / right.weights.sum(),
    ]
    scores = {name: np.vstack([held_out[name], right.scores[name]]) for name in held_out}
    truth = np.vstack([trial.baseline.truth, right.truth])
    bias_spread = _BIAS_SPREAD * corrections / (corrections + _FEW_CORRECTIONS)
    return combine(scores, truth, default, row_weights, bias_spread)


def _impute_from_pool(pool: Blocks, probabilities: Floats, reviewed: Floats) -> _RightAnswers:
    """Return the pool's rows that may have been read, labelled with the earlier model's answers.

    `probabilities` and `reviewed` are what that model gives the pool and the reviewed examples.
    """
    confidences = probabilities.max(axis=1)
    limit = np.quantile(reviewed.max(axis=1), _READ_QUANTILE) + _READ_MARGIN
    may_be_read = confidences <= max(limit, confidences.min())
    probabilities = probabilities[may_be_read]
    truth = np.eye(probabilities.shape[1], dtype=bool)[probabilities.argmax(axis=1)]
    error_rate = 1 - np.vstack([probabilities, reviewed]).max(axis=1).mean()
    scores = {name: block[may_be_read] for name, block in pool.items()}
    return _RightAnswers(scores, truth, probabilities[truth], error_rate)


def _impute_from_examples(
    trial: Trial, held_out: Blocks, probabilities: Floats, is_reviewed: Mask
) -> _RightAnswers:
    """Return the unreviewed examples that the earlier model's `probabilities` get right."""
    is_right = ~is_reviewed & (probabilities.argmax(axis=1) == trial.baseline.targets)
    scores = {name: block[is_right] for name, block in held_out.items()}
    truth = trial.baseline.truth[is_right]
    error_rate = 1 - (is_right.sum() + 1) / ((~is_reviewed).sum() + 2)
    return _RightAnswers(scores, truth, np.ones(len(truth)), error_rate)
