"""From the prototypes and the other blocks to one calibration, through the combiner."""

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
from handful.heads.prior import TEXTS_A_LABEL
from handful.heads.trial import Trial

_PROTOTYPES = "prototypes"
# These were chosen on the development sheets. Labels in a sheet's own shares are harder to tell
# apart than in equal ones, by this factor on the logits.
SHEET_SCALE = 0.75
# The usual share of the prototypes that learn from corrections, and how many earn half of it.
_CORRECTIONS_SHARE, _FEW_CORRECTIONS = 0.5, 20


@dataclass(frozen=True)
class Weighed:
    """A calibration, with the logits that it gives."""

    calibration: Calibration
    held_out: Floats  # [n, N], leaning as far as the examples are in the sheet's shares
    answers: Floats  # [n, N], leaning as other texts will
    pool: Floats  # [U, N]


def weigh_blocks(start: Calibration, trial: Trial, prototypes: Prototypes) -> Weighed:
    """Make the other blocks, and fit the combiner."""
    blocks, prior, randomness = (
        _other_blocks(trial, start.scale),
        start.prior,
        trial.roles.randomness,
    )
    held = {name: block.held_out for name, block in blocks.items()}
    pool = {name: block.pool for name, block in blocks.items()}
    leaning = np.where(trial.judges, randomness, 1)[:, None]
    held[_PROTOTYPES] = prototypes.held_out + leaning * prototypes.leans
    pool[_PROTOTYPES] = prototypes.pool + prototypes.pool_lean
    fitted = _fit_combiner(trial, start.scale, blocks, held, pool)
    held_logits, has_corrections = fitted.logits(held), "corrections" in blocks
    is_calibrated = trial.judges.any() and not has_corrections
    if is_calibrated:
        fitted = fitted.scaled(SHEET_SCALE ** (prior.strength * (1 - randomness) / 2))

    scale = fitted.weights[_PROTOTYPES]
    prior_bias = prior.bias(scale * prototypes.pool)
    combiner_bias = fitted.bias + scale * prototypes.pool_lean
    unbiased = fitted.logits(pool) - combiner_bias
    if trial.given.balance:
        bias = prior.bias(unbiased)
    else:
        # Without examples to calibrate on, a change of scale must change no answer.
        bias = prior_bias if is_calibrated else combiner_bias
    weighted = {name: block.scorer.scaled(fitted.weights[name]) for name, block in blocks.items()}
    calibration = replace(
        start, scale=scale, blocks=weighted, bias=bias - prior_bias, solved=prototypes.solved
    )
    if has_corrections and len(trial.pool):
        rows = np.vstack([softmax(unbiased + bias), trial.plain.truth[~trial.judges]])
        calibration = replace(calibration, shares=rows.mean(axis=0))
    answers = fitted.logits(held | {_PROTOTYPES: prototypes.held_out + prototypes.leans})
    return Weighed(calibration, held_logits, answers - combiner_bias + bias, unbiased + bias)


def _other_blocks(trial: Trial, scale: float) -> dict[str, Block]:
    blocks = {"knowledge": knowledge_block(trial)} if trial.given.knowledge else {}
    if not trial.roles.is_typical[trial.rows].all():
        blocks["corrections"] = corrections_block(trial, _corrections_share(trial) * scale)
    if len(trial.rows) > 1:
        blocks["regression"] = regression_block(trial)
    return blocks


def _corrections_share(trial: Trial) -> float:
    sought = int((~trial.roles.is_typical).sum())
    return _CORRECTIONS_SHARE * sought / (sought + _FEW_CORRECTIONS)


def _fit_combiner(
    trial: Trial, scale: float, blocks: Mapping[str, Block], held: Blocks, pool: Blocks
) -> Combination:
    usual = {name: block.usual_weight for name, block in blocks.items()}
    # These are the blocks that learn nothing from corrections.
    earlier = Combination(
        {_PROTOTYPES: scale} | {n: w for n, w in usual.items() if n == "knowledge"}
    )
    if len(trial.pool) and not (trial.typical.examples or trial.typical.hints):
        earlier = _as_sure_as_the_names(earlier, trial, pool)
    usual |= earlier.weights
    if "corrections" not in blocks:
        return combine(held, trial.plain.truth, Combination(usual), trial.judges * 1.0)
    usual[_PROTOTYPES] *= 1 - _corrections_share(trial)
    return combine_with_corrections(trial, held, pool, earlier, Combination(usual))


def _as_sure_as_the_names(usual: Combination, trial: Trial, pool: Blocks) -> Combination:
    """Scale the weights where there is no example to hold out.

    Self-training makes any model sure of itself. It is right about as often as it still agrees
    with the names that it started from, so that is taken for its mean confidence.
    """
    logits = usual.logits(pool)
    anchors = anchors_for(trial.typical, trial.pool, trial.settings)
    by_name = cosines_with_names(trial.pool, trial.pool, anchors.means)
    agreed = (by_name.argmax(axis=1) == logits.argmax(axis=1)).sum()
    factors = np.geomspace(0.2, 5, 15)
    confidences = [softmax(factor * logits).max(axis=1).sum() for factor in factors]
    factor = float(np.interp(agreed, confidences, factors))
    return usual.scaled(factor ** (len(logits) / (len(logits) + TEXTS_A_LABEL * logits.shape[1])))
