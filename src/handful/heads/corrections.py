"""Weighing the blocks where a person has corrected only what was wrong.

Each correction stands for some rows that the person read and left alone, since they were right.
Those rows are imputed, so that the combiner sees mistakes and right answers in their true shares.
"""

import numpy as np

from handful.core.arrays import Floats, Mask, softmax
from handful.heads.combiner import Blocks, Combination, combine
from handful.heads.trial import Trial

# The spread of the prior on each label's bias, and the corrections that earn half of it.
_BIAS_SPREAD, _FEW_CORRECTIONS = 1.0, 5
# People often read only the least confident rows. A row is taken to have been read if it is no
# more confident than this quantile of the corrections is, with this margin.
_READ_QUANTILE, _READ_MARGIN = 0.9, 0.05
_LEAST_ERROR = 0.01
# Examples in a quota are not in the sheet's shares, so they count for less beside the corrections.
_QUOTA_WEIGHT = 0.3


def combine_with_corrections(
    trial: Trial, held: Blocks, pool: Blocks, earlier: Combination, usual: Combination
) -> Combination:
    """Fit the weights and a bias. `earlier` makes the model that the person corrected."""
    roles, truth = trial.roles, trial.plain.truth
    is_reviewed, before = roles.is_reviewed[trial.rows], softmax(earlier.logits(held))
    corrections = int(roles.is_correction[trial.rows].sum())
    if len(trial.pool):
        guessed = softmax(earlier.logits(pool))
        surest_read = np.quantile(before[is_reviewed].max(axis=1), _READ_QUANTILE) + _READ_MARGIN
        may_be_read = guessed.max(axis=1) <= max(surest_read, guessed.max(axis=1).min())
        guessed, stand_ins = (
            guessed[may_be_read],
            {name: s[may_be_read] for name, s in pool.items()},
        )
        answers = np.eye(truth.shape[1], dtype=bool)[guessed.argmax(axis=1)]
        error = 1 - np.vstack([guessed, before[is_reviewed]]).max(axis=1).mean()
        chances = guessed[answers]
    else:
        is_right: Mask = ~is_reviewed & (before.argmax(axis=1) == trial.plain.targets)
        stand_ins, answers = {name: s[is_right] for name, s in held.items()}, truth[is_right]
        error = 1 - (is_right.sum() + 1) / ((~is_reviewed).sum() + 2)
        chances = np.ones(len(answers))
    confirmed = int(is_reviewed.sum()) - corrections
    unseen = max(0.0, corrections * (1 - error) / max(error, _LEAST_ERROR) - confirmed)
    others = _QUOTA_WEIGHT + (1 - _QUOTA_WEIGHT) * roles.speaks[trial.rows]
    weights: Floats = np.where(is_reviewed, 1, others)
    if not len(answers):  # nothing shows what the right answers were like
        return usual
    scores = {name: np.vstack([held[name], stand_ins[name]]) for name in held}
    spread = _BIAS_SPREAD * corrections / (corrections + _FEW_CORRECTIONS)
    row_weights = np.r_[weights, unseen * chances / chances.sum()]
    return combine(scores, np.vstack([truth, answers]), usual, row_weights, spread)
