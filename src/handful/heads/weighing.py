"""The step that weighs the prototypes against the other blocks, and gives one calibration."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from handful.core.arrays import Floats, softmax
from handful.heads.anchors import anchors_for
from handful.heads.blocks import (
    Block,
    Prototypes,
    corrections_block,
    knowledge_block,
    regression_block,
)
from handful.heads.calibration import Calibration
from handful.heads.combiner import Blocks, Combination, combine
from handful.heads.corrections import combine_with_corrections
from handful.heads.pool import cosines_with_names
from handful.heads.prior import MIN_TEXTS_PER_LABEL
from handful.heads.trial import Trial

_PROTOTYPES = "prototypes"
# These were chosen on the development sheets. Labels are harder to tell apart in a sheet's own
# shares than in equal shares, so their logits are scaled by this factor.
SHEET_SCALE = 0.75
# The corrections block takes up to this share of the prototypes' default weight. It takes half of
# that at the second number of corrections.
_CORRECTIONS_SHARE, _FEW_CORRECTIONS = 0.5, 20


@dataclass(frozen=True)
class Weighed:
    """A calibration, with the logits that it gives."""

    calibration: Calibration
    # [n, N], out-of-fold, with the class-prior bias as far as the examples are a random sample.
    held_out: Floats
    held_out_as_predicted: Floats  # [n, N], out-of-fold, with the whole bias that `predict` adds
    pool: Floats  # [U, N]


def weigh_blocks(start: Calibration, trial: Trial, prototypes: Prototypes) -> Weighed:
    """Make the other blocks, fit the combiner, and add the result to the calibration."""
    prior, randomness = start.prior, trial.roles.randomness
    blocks = _other_blocks(trial, start.scale)
    held_out = {name: block.held_out for name, block in blocks.items()}
    pool = {name: block.pool for name, block in blocks.items()}
    # A quota is not in the sheet's shares, so the class-prior bias does not apply to it.
    bias_shares = np.where(trial.is_representative, randomness, 1)[:, None]
    held_out[_PROTOTYPES] = prototypes.held_out + bias_shares * prototypes.held_out_bias
    pool[_PROTOTYPES] = prototypes.pool + prototypes.pool_bias
    fitted = _fit_combiner(trial, start.scale, blocks, held_out, pool)
    held_out_logits = fitted.logits(held_out)
    has_corrections = "corrections" in blocks
    is_calibrated = trial.is_representative.any() and not has_corrections
    if is_calibrated:
        fitted = fitted.scaled(SHEET_SCALE ** (prior.strength * (1 - randomness) / 2))

    scale = fitted.weights[_PROTOTYPES]
    prior_bias = prior.bias(scale * prototypes.pool)
    combiner_bias = fitted.bias + scale * prototypes.pool_bias
    unbiased_pool = fitted.logits(pool) - combiner_bias
    if trial.given.balance:
        bias = prior.bias(unbiased_pool)
    elif is_calibrated:
        bias = prior_bias
    else:
        # Without examples to calibrate on, a change of scale must change no answer.
        bias = combiner_bias
    pool_logits = unbiased_pool + bias

    weighted = {name: block.scorer.scaled(fitted.weights[name]) for name, block in blocks.items()}
    calibration = replace(
        start, scale=scale, blocks=weighted, bias=bias - prior_bias, prototypes=prototypes.scorer
    )
    if has_corrections and len(trial.pool):
        rows = np.vstack([softmax(pool_logits), trial.baseline.truth[~trial.is_representative]])
        calibration = replace(calibration, shares=rows.mean(axis=0))
    fully_biased = held_out | {_PROTOTYPES: prototypes.held_out + prototypes.held_out_bias}
    as_predicted = fitted.logits(fully_biased) - combiner_bias + bias
    return Weighed(calibration, held_out_logits, as_predicted, pool_logits)


def _other_blocks(trial: Trial, scale: float) -> dict[str, Block]:
    blocks = {"knowledge": knowledge_block(trial)} if trial.given.knowledge else {}
    if not trial.roles.is_typical[trial.rows].all():
        blocks["corrections"] = corrections_block(trial, _corrections_share(trial) * scale)
    if len(trial.rows) > 1:
        blocks["regression"] = regression_block(trial)
    return blocks


def _corrections_share(trial: Trial) -> float:
    """Return the share of the prototypes' default weight that goes to the corrections block."""
    sought = int((~trial.roles.is_typical).sum())
    return _CORRECTIONS_SHARE * sought / (sought + _FEW_CORRECTIONS)


def _fit_combiner(
    trial: Trial, scale: float, blocks: Mapping[str, Block], held_out: Blocks, pool: Blocks
) -> Combination:
    defaults = {name: block.default_weight for name, block in blocks.items()}
    # The model before any correction consists of the blocks that do not learn from corrections.
    earlier_weights = {_PROTOTYPES: scale}
    if "knowledge" in defaults:
        earlier_weights["knowledge"] = defaults["knowledge"]
    earlier = Combination(earlier_weights)
    if len(trial.pool) and not (trial.typical.examples or trial.typical.hints):
        earlier = _calibrate_on_names(earlier, trial, pool)
    defaults |= earlier.weights
    if "corrections" not in blocks:
        row_weights = trial.is_representative.astype(float)
        return combine(held_out, trial.baseline.truth, Combination(defaults), row_weights)
    defaults[_PROTOTYPES] *= 1 - _corrections_share(trial)
    return combine_with_corrections(trial, held_out, pool, earlier, Combination(defaults))


def _calibrate_on_names(default: Combination, trial: Trial, pool: Blocks) -> Combination:
    """Scale the weights where there is no example to hold out.

    Self-training makes any model sure of itself. It is right about as often as it still agrees
    with the names that it started from, so that is taken for its mean confidence.
    """
    logits = default.logits(pool)
    anchors = anchors_for(trial.typical, trial.pool, trial.settings)
    by_name = cosines_with_names(trial.pool, trial.pool, anchors.means)
    agreed = (by_name.argmax(axis=1) == logits.argmax(axis=1)).sum()
    factors = np.geomspace(0.2, 5, 15)
    confidences = [softmax(factor * logits).max(axis=1).sum() for factor in factors]
    factor = float(np.interp(agreed, confidences, factors))
    # With a small pool, the factor is shrunk towards 1.
    pool_weight = len(logits) / (len(logits) + MIN_TEXTS_PER_LABEL * logits.shape[1])
    return default.scaled(factor**pool_weight)
