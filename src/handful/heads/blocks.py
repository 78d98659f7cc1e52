"""The blocks that the combiner weighs, each with its held-out scores."""

from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from handful.core.arrays import Floats, Mask
from handful.core.decisions import Scorer
from handful.heads.balance import BalanceEvidence
from handful.heads.cosine import CosineScorer
from handful.heads.knowledge import Profiles
from handful.heads.prototypes import solve_head
from handful.heads.regression import MOST_EXAMPLES, fit_regression, name_features
from handful.heads.support import NO_POOL, Points, support_of
from handful.heads.trial import Trial

# The blocks' usual weights, chosen on the development sheets. The knowledge gets the first where
# no label's name is known to it, and the second where all are.
_REGRESSION_WEIGHT, _KNOWLEDGE_WEIGHTS = 1.5, (0.1, 0.8)
_FOLD_ROUNDS = 4  # of self-training. More of them change no held-out example's score by much.


class Scalable(Scorer, Protocol):
    def scaled(self, scale: float) -> Scorer: ...


@dataclass(frozen=True)
class Block:
    scorer: Scalable
    held_out: Floats  # [n, N], for the trial's held-out examples
    pool: Floats  # [U, N]
    usual_weight: float


@dataclass(frozen=True)
class Prototypes:
    """The first block. A lean is the class balance's bias, in the units of a cosine."""

    solved: CosineScorer
    held_out: Floats  # [n, N]
    leans: Floats  # [n, N], each from a balance that had not counted that example
    pool: Floats  # [U, N]
    pool_lean: Floats  # [N]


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


def corrections_block(trial: Trial, usual_weight: float) -> Block:
    """Make prototypes of every example, the corrections too. The pool does not move them."""
    held = trial.plain_held_out(np.zeros_like(trial.roles.is_typical)).scores
    scorer = solve_head(trial.support, NO_POOL, trial.settings)
    pool = scorer.scores(trial.pool)
    mean = np.vstack([pool, held]).mean(axis=0)
    return Block(replace(scorer, bias=-mean), held - mean, pool - mean, usual_weight)


def regression_block(trial: Trial) -> Block:
    """Regress the labels on the examples' vectors and spelling. It says nothing of the balance."""
    given, support = trial.given, trial.support
    others = np.setdiff1d(np.arange(len(support.examples)), trial.rows)
    rows = np.r_[trial.rows, others][:MOST_EXAMPLES]
    truth = np.eye(support.label_count, dtype="f4")[support.examples.targets[rows]]
    features = given.features([given.examples.texts[row] for row in rows], trial.mix)
    scorer, left_out = fit_regression(features, truth, name_features(given, support))
    mean = left_out.mean(axis=0)
    scorer, held = replace(scorer, bias=scorer.bias - mean), left_out[: len(trial.rows)] - mean
    if len(unlearned := trial.rows[MOST_EXAMPLES:]):
        texts = [given.examples.texts[row] for row in unlearned]
        held = np.vstack([held, scorer.logits(given.features(texts, trial.mix))])
    # A model keeps no text of its pool, so the pool's spelling is unknown.
    pool = (trial.pool - features.vectors.mean(axis=0)) @ scorer.weights
    return Block(scorer, held, pool, _REGRESSION_WEIGHT)


def knowledge_block(trial: Trial) -> Block:
    given, is_typical = trial.given, trial.roles.is_typical
    assert given.knowledge is not None
    concepts = given.knowledge.probabilities(given.embedded.of(given.examples.texts).views)
    pool = given.knowledge.probabilities(given.pool.views) if given.pool else concepts[:0]
    names = support_of(given.examples, given.embedded).names
    examples = Points(concepts, trial.support.examples.targets)
    profiles = Profiles.of(given.knowledge, names, examples, pool, trial.support.label_count)
    held = trial.held_out(lambda fold: profiles.scorer(is_typical & ~fold).scores(concepts[fold]))
    scorer, weight = (
        profiles.scorer(is_typical),
        np.interp(profiles.named, (0, 1), _KNOWLEDGE_WEIGHTS),
    )
    return Block(scorer, held.scores, scorer.scores(pool), float(weight))
