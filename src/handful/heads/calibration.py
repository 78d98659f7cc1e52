"""What held-out examples decide: the weight of each block, and whether the pool is any help."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from handful.core.arrays import Floats, Mask, softmax
from handful.core.context import ContextScorer
from handful.core.decisions import Scope, Scorer
from handful.core.labels import Label
from handful.heads.anchors import anchors_for
from handful.heads.balance import BalanceEvidence
from handful.heads.blocks import Block, corrections_block, knowledge_block, regression_block
from handful.heads.combiner import Blocks, Combination, combine
from handful.heads.corrections import combine_with_corrections
from handful.heads.cosine import CosineScorer
from handful.heads.held_out import HeldOut
from handful.heads.pool import cosines_with_names
from handful.heads.prior import TEXTS_A_LABEL, Prior
from handful.heads.prototypes import solve_head
from handful.heads.support import NO_POOL
from handful.heads.trial import Trial

PROTOTYPES = "prototypes"
# These were chosen on the development sheets. Labels in a sheet's own shares are harder to tell
# apart than in equal ones, by this factor on the logits.
SHEET_SCALE = 0.75
# The usual share of the prototypes that learn from corrections, and how many earn half of it.
_CORRECTIONS_SHARE, _FEW_CORRECTIONS = 0.5, 20
# Self-training is right on about this share of the texts on which the bare names agree with it.
_RIGHT_WHERE_NAMES_AGREE = 0.97
_FOLD_ROUNDS = 4  # of self-training. More of them change no held-out example's score by much.


@dataclass(frozen=True)
class Calibration:
    labels: tuple[Label, ...]
    mix: tuple[float, ...]
    scope: Scope
    prior: Prior
    scale: float  # from the prototypes' cosines to logits
    uses_pool: bool = True
    blocks: Mapping[str, Scorer] = field(default_factory=dict)  # the others, already weighted
    bias: Floats | float = 0.0  # what the combiner adds to the prior's
    shares: Floats | None = None  # of the labels, where corrections have changed the prior's
    context: ContextScorer | None = None
    held_out: HeldOut | None = None  # with probabilities as its scores
    judges: Mask | None = None  # those of them that show how the model does on typical texts
    answers: Mapping[bytes, Floats] = field(default_factory=dict)  # as `Head.held_out`
    solved: CosineScorer | None = None  # by a solve under it, from which the next can start


@dataclass(frozen=True)
class Prototypes:
    """The first block. A lean is the class balance's bias, in the units of a cosine."""

    solved: CosineScorer
    held_out: Floats  # [n, N]
    leans: Floats  # [n, N], each from a balance that had not counted that example
    pool: Floats  # [U, N]
    pool_lean: Floats  # [N]


@dataclass(frozen=True)
class Weighed:
    """A calibration, with the logits that it gives."""

    calibration: Calibration
    held_out: Floats  # [n, N], leaning as far as the examples are in the sheet's shares
    answers: Floats  # [n, N], leaning as other texts will
    pool: Floats  # [U, N]


def prototypes_of(
    trial: Trial, balance: BalanceEvidence, scale: float, uses_pool: bool
) -> Prototypes:
    """Hold examples out from the prototypes and from the class balance alike."""
    support, pool, prior = trial.support, trial.pool, balance.prior()
    solved = solve_head(trial.typical, pool if uses_pool else NO_POOL, trial.settings, prior)
    in_pool = solved.scores(pool)
    quicker = replace(trial.settings, pool_rounds=min(trial.settings.pool_rounds, _FOLD_ROUNDS))

    def scores_and_leans(held: Mask) -> Floats:
        vectors, fold_prior = support.examples.vectors[held], balance.prior(held)
        scores, fold_pool = trial.plain.scores[held[trial.rows]], in_pool
        if uses_pool and len(pool):
            # They join the pool, since its texts draw the labels towards themselves.
            rest, texts = (
                support.without(held | ~trial.roles.is_typical),
                np.vstack([pool, vectors]),
            )
            scorer = solve_head(rest, texts, quicker, fold_prior)
            fold_pool, scores = np.split(scorer.scores(texts), [len(pool)])
        leans = np.broadcast_to(fold_prior.bias(scale * fold_pool) / scale, scores.shape)
        return np.stack([scores, leans], axis=1).reshape(-1, support.label_count)

    both = trial.held_out(scores_and_leans).scores
    return Prototypes(solved, both[::2], both[1::2], in_pool, prior.bias(scale * in_pool) / scale)


def weigh_blocks(start: Calibration, trial: Trial, prototypes: Prototypes) -> Weighed:
    """Make the other blocks, and fit the combiner."""
    roles, prior, blocks = trial.roles, start.prior, dict[str, Block]()
    if trial.given.knowledge:
        blocks["knowledge"] = knowledge_block(trial)
    pool = {name: block.pool for name, block in blocks.items()}
    pool[PROTOTYPES] = prototypes.pool + prototypes.pool_lean
    usual = Combination({PROTOTYPES: start.scale} | {n: b.usual_weight for n, b in blocks.items()})
    has_only_names = len(trial.pool) and not (trial.typical.examples or trial.typical.hints)
    if has_only_names:
        usual = _as_sure_as_the_names(usual, trial, pool)
    earlier, has_corrections = usual, not roles.is_typical[trial.rows].all()
    if has_corrections:
        sought = int((~roles.is_typical).sum())
        share = _CORRECTIONS_SHARE * sought / (sought + _FEW_CORRECTIONS)
        usual = Combination({**usual.weights, PROTOTYPES: (1 - share) * usual.weights[PROTOTYPES]})
        blocks["corrections"] = corrections_block(trial, share * start.scale)
    if len(trial.rows) > 1:
        blocks["regression"] = regression_block(trial)
    usual = Combination(
        {name: block.usual_weight for name, block in blocks.items()} | {**usual.weights}
    )
    pool |= {name: block.pool for name, block in blocks.items()}
    leaning = np.where(trial.judges, roles.randomness, 1)[:, None]
    held = {name: block.held_out for name, block in blocks.items()}
    held[PROTOTYPES] = prototypes.held_out + leaning * prototypes.leans

    if has_corrections:
        fitted = combine_with_corrections(trial, held, pool, earlier, usual)
    else:
        fitted = combine(held, trial.plain.truth, usual, trial.judges * 1.0)
    held_logits = fitted.logits(held)
    if trial.judges.any() and not has_corrections:
        fitted = fitted.scaled(SHEET_SCALE ** (prior.strength * (1 - roles.randomness) / 2))
    scale = fitted.weights[PROTOTYPES]
    prior_bias, leaned = prior.bias(scale * prototypes.pool), scale * prototypes.pool_lean
    unbiased = fitted.logits(pool) - fitted.bias - leaned
    if trial.given.balance:
        bias = prior.bias(unbiased)
    else:
        bias = fitted.bias + (leaned if has_corrections or has_only_names else prior_bias)
    answers = fitted.logits(held | {PROTOTYPES: prototypes.held_out + prototypes.leans})
    calibration = replace(
        start,
        scale=scale,
        blocks={name: block.scorer.scaled(fitted.weights[name]) for name, block in blocks.items()},
        bias=bias - prior_bias,
        solved=prototypes.solved,
    )
    if has_corrections and len(trial.pool):
        rows = np.vstack([softmax(unbiased + bias), trial.plain.truth[~trial.judges]])
        calibration = replace(calibration, shares=rows.mean(axis=0))
    return Weighed(calibration, held_logits, answers - fitted.bias - leaned + bias, unbiased + bias)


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
    factor = float(np.interp(_RIGHT_WHERE_NAMES_AGREE * agreed, confidences, factors))
    return usual.scaled(factor ** (len(logits) / (len(logits) + TEXTS_A_LABEL * logits.shape[1])))
