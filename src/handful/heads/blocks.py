"""The blocks of scores that the combiner weighs, each with its out-of-fold scores."""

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

# The blocks' default weights were chosen on the development sheets.
_REGRESSION_WEIGHT = 1.5
# The knowledge has the first weight if it knows no label's name, and the second if it knows all.
_KNOWLEDGE_WEIGHTS = (0.1, 0.8)
# The rounds of self-training in each fold. Further rounds barely change an out-of-fold score.
_FOLD_ROUNDS = 4


class Scalable(Scorer, Protocol):
    def scaled(self, scale: float) -> Scorer: ...


@dataclass(frozen=True)
class Block:
    """A scorer, with the scores on which the combiner fits its weight."""

    scorer: Scalable
    held_out: Floats  # [n, N], the out-of-fold scores of the trial's held-out examples
    pool: Floats  # [U, N], the scores of the unlabelled texts
    default_weight: float


@dataclass(frozen=True)
class Prototypes:
    """The first block. Its scores are cosines, and its class-prior biases are in the same units."""

    scorer: CosineScorer
    held_out: Floats  # [n, N], without a bias
    held_out_bias: Floats  # [n, N], each row from a class balance that did not count that example
    pool: Floats  # [U, N], without a bias
    pool_bias: Floats  # [N]


def prototypes_of(
    trial: Trial, balance: BalanceEvidence, scale: float, uses_pool: bool
) -> Prototypes:
    """Solve for the prototypes, and score each fold without its part in them or in the balance."""
    support, pool, prior = trial.support, trial.pool, balance.posterior()
    scorer = solve_head(trial.typical, pool if uses_pool else NO_POOL, trial.settings, prior)
    pool_scores = scorer.scores(pool)
    rounds = min(trial.settings.pool_rounds, _FOLD_ROUNDS)
    fold_settings = replace(trial.settings, pool_rounds=rounds)

    def scores_and_biases(fold: Mask) -> Floats:
        """Return two rows for each example of the fold: its cosines, and then its bias."""
        fold_prior = balance.posterior(without=fold)
        scores, fold_pool_scores = trial.baseline.scores[fold[trial.rows]], pool_scores
        if uses_pool and len(pool):
            # The pool's texts draw the prototypes towards themselves. The held-out examples join
            # the pool, so that they are scored as its texts are.
            training = support.without(fold | ~trial.roles.is_typical)
            texts = np.vstack([pool, support.examples.vectors[fold]])
            fold_scorer = solve_head(training, texts, fold_settings, fold_prior)
            fold_pool_scores, scores = np.split(fold_scorer.scores(texts), [len(pool)])
        biases = np.broadcast_to(fold_prior.bias(scale * fold_pool_scores) / scale, scores.shape)
        return np.stack([scores, biases], axis=1).reshape(-1, support.label_count)

    interleaved = trial.held_out(scores_and_biases).scores
    pool_bias = prior.bias(scale * pool_scores) / scale
    return Prototypes(scorer, interleaved[::2], interleaved[1::2], pool_scores, pool_bias)


def corrections_block(trial: Trial, default_weight: float) -> Block:
    """Return a second set of prototypes, made from the corrections too and without the pool."""
    held_out = trial.baseline_held_out(np.zeros_like(trial.roles.is_typical)).scores
    scorer = solve_head(trial.support, NO_POOL, trial.settings)
    pool = scorer.scores(trial.pool)
    mean = np.vstack([pool, held_out]).mean(axis=0)
    return Block(replace(scorer, bias=-mean), held_out - mean, pool - mean, default_weight)


def regression_block(trial: Trial) -> Block:
    """Return the ridge regression on the examples' vectors and spelling.

    Its scores are centred, so that it does not learn the class balance from the examples.
    """
    given, support = trial.given, trial.support
    others = np.setdiff1d(np.arange(len(support.examples)), trial.rows)
    rows = np.r_[trial.rows, others][:MOST_EXAMPLES]
    truth = np.eye(support.label_count, dtype="f4")[support.examples.targets[rows]]
    features = given.features([given.examples.texts[row] for row in rows], trial.mix)
    scorer, leave_one_out = fit_regression(features, truth, name_features(given, support))
    mean = leave_one_out.mean(axis=0)
    scorer = replace(scorer, bias=scorer.bias - mean)
    held_out = leave_one_out[: len(trial.rows)] - mean
    if len(unlearned := trial.rows[MOST_EXAMPLES:]):
        texts = [given.examples.texts[row] for row in unlearned]
        held_out = np.vstack([held_out, scorer.logits(given.features(texts, trial.mix))])
    # A model keeps no text of its pool, so the pool is scored by its vectors alone.
    pool = (trial.pool - features.vectors.mean(axis=0)) @ scorer.weights
    return Block(scorer, held_out, pool, _REGRESSION_WEIGHT)


def knowledge_block(trial: Trial) -> Block:
    """Return the block that scores texts by the built-in knowledge of their concepts."""
    given, is_typical = trial.given, trial.roles.is_typical
    assert given.knowledge is not None
    concepts = given.knowledge.probabilities(given.embedded.of(given.examples.texts).views)
    pool = given.knowledge.probabilities(given.pool.views) if given.pool else concepts[:0]
    names = support_of(given.examples, given.embedded).names
    examples = Points(concepts, trial.support.examples.targets)
    profiles = Profiles.of(given.knowledge, names, examples, pool, trial.support.label_count)
    held_out = trial.held_out(
        lambda fold: profiles.scorer(is_typical & ~fold).scores(concepts[fold])
    )
    scorer = profiles.scorer(is_typical)
    weight = np.interp(profiles.known_share, (0, 1), _KNOWLEDGE_WEIGHTS)
    return Block(scorer, held_out.scores, scorer.scores(pool), float(weight))
