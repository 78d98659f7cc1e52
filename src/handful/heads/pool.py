"""Self-training on the unlabelled texts: label them softly, solve again, and repeat.

The soft labels follow the class balance. The logistic regression in each solve holds a label to its
own examples when the pool would draw it away. A teacher's answers are soft labels too, so one that
the other texts contradict does little harm.
"""

from dataclasses import replace

import numpy as np

from handful.core.arrays import Floats, Indices, softmax, unit
from handful.heads.anchors import Anchors
from handful.heads.cosine import CosineScorer
from handful.heads.prior import Prior, prior_from_pool
from handful.heads.settings import HeadSettings
from handful.heads.solver import PoolSummary, solve, whitened_means
from handful.heads.support import Support

# These two were chosen on the development sets. Halving or doubling either barely matters.
_SOFT_LABEL_SCALE = 28.0
_SCATTER_WEIGHT = 0.2
# A text counts in full if it is nearer to a label than this share of the pool is, and else less.
_ON_TOPIC_QUANTILE = 0.7
# The names have no part in the first round if their accuracy on the examples is at most the first
# number, and have their whole part from the second.
_NAME_ACCURACIES = (0.25, 0.55)
# Past this many anchors times labels, the logistic regression is most of the cost. Such a fit has
# fewer rounds, and runs the regression only at the end.
_LARGE, _LARGE_ROUNDS = 500_000, 3
_WARM_ROUNDS = 2  # the most rounds after a start from an earlier solution
# A text with a teacher's answer counts as this many other texts. Its logits are multiplied by the
# sharpness, and the answer then adds these log-odds. All were chosen with simulated teachers.
_HINT_WEIGHT, _HINT_LOG_ODDS, _HINTED_SHARPNESS = 2.0, 4.0, 0.35


def solve_with_pool(
    anchors: Anchors,
    support: Support,
    pool: Floats,
    settings: HeadSettings,
    prior: Prior | None,
    start: CosineScorer | None = None,
) -> CosineScorer:
    """Solve for the label vectors, with soft labels for the pool's unit vectors [U, d].

    Without a `prior`, each round estimates one. A `start` is the solution for nearly the same
    anchors, which saves most of the rounds.
    """
    names, hints = support.names, support.hints
    if len(hints):
        anchors = replace(anchors, hints=hints)
    solve_round, rounds = solve, settings.pool_rounds
    if (len(anchors.points) + len(hints)) * len(anchors.counts) > _LARGE:
        solve_round, rounds = whitened_means, min(rounds, _LARGE_ROUNDS)
    if start:
        rounds = min(rounds, _WARM_ROUNDS)
    # The more examples there are, the less a soft label is worth beside them.
    weight = settings.pool_weight / max(1.0, float(np.median(anchors.counts))) ** 0.5
    relevance = _relevance(anchors, pool)
    texts = np.concatenate([pool, hints.vectors]) if len(hints) else pool
    centred, summary = texts - anchors.centre, None
    for number in range(rounds):
        is_first = number == 0
        scorer = start if start and is_first else solve_round(anchors, settings.ridge, summary)
        scores = scorer.scores(texts)
        if is_first and not start and len(names) == len(anchors.counts):
            # A few examples have accidents in common, which the pool would only reinforce. So the
            # first soft labels come partly from the names.
            share = settings.name_start * anchors.name_trust * _name_reliability(support, texts)
            scores += share * (cosines_with_names(texts, texts, names.vectors) - scores)
        current_prior = prior
        if prior is None and not is_first:
            current_prior = apparent_prior(scores[: len(pool)], bool(anchors.counts.any()))
        soft_labels = _soft_labels(scores, current_prior, hints.targets)
        summary = _summarise(centred, soft_labels, relevance, anchors.centre, weight)
    return solve(anchors, settings.ridge, summary)


def _soft_labels(cosines: Floats, prior: Prior | None, hints: Indices) -> Floats:
    """Return the probabilities of the pool's texts, and then of those with a teacher's answer."""
    pool_size, logits = len(cosines) - len(hints), _SOFT_LABEL_SCALE * cosines
    if prior is not None:
        logits += prior.bias(logits[:pool_size])
    logits[pool_size:] *= _HINTED_SHARPNESS
    logits[np.arange(pool_size, len(cosines)), hints] += _HINT_LOG_ODDS
    return softmax(logits)


def _summarise(
    centred: Floats, soft_labels: Floats, relevance: Floats, centre: Floats, weight: float
) -> PoolSummary:
    """Sum the centred texts by label. A pool text counts by its confidence and its relevance."""
    pool_size = len(relevance)
    row_weights = np.full((len(centred), 1), _HINT_WEIGHT, "f4")
    row_weights[:pool_size] = soft_labels[:pool_size].max(axis=1, keepdims=True) * relevance
    weighted = soft_labels * row_weights
    mass = weighted.sum(axis=0)[:, None] + 1e-6
    sums = weighted.T @ centred
    total, between = centred * np.sqrt(row_weights), sums / np.sqrt(mass)
    return PoolSummary(
        sums=weight * (sums + mass * centre),
        weights=weight * mass[:, 0],
        scatter=_SCATTER_WEIGHT * (total.T @ total - between.T @ between),
    )


def apparent_prior(cosines: Floats, has_examples: bool) -> Prior:
    """Return the class balance that the pool seems to have, from its cosines [U, N]."""
    return prior_from_pool(softmax(_SOFT_LABEL_SCALE * cosines), has_examples)


def cosines_with_names(vectors: Floats, texts: Floats, names: Floats) -> Floats:
    """Return cosines [T, N], with the vectors centred on some `texts` and the names on theirs."""
    return unit(vectors - texts.mean(axis=0)) @ unit(names - names.mean(axis=0)).T


def _name_reliability(support: Support, texts: Floats) -> float:
    """Return how well the names alone label the examples, from 0 to 1.

    Two pseudo-examples keep a few real ones from deciding it.
    """
    guesses = cosines_with_names(support.examples.vectors, texts, support.names.vectors)
    right = (guesses.argmax(axis=1) == support.examples.targets).sum() + 2 * _NAME_ACCURACIES[1]
    return float(np.interp(right / (len(guesses) + 2), _NAME_ACCURACIES, (0, 1)))


def _relevance(anchors: Anchors, pool: Floats) -> Floats:
    """Return a weight [U, 1] for each text of the pool, which is low if it is off the topic.

    The vectors are not centred, because what the labels have in common is their topic.
    """
    nearness = (pool @ unit(anchors.means).T).max(axis=1, keepdims=True)
    on_topic = max(float(np.quantile(nearness, _ON_TOPIC_QUANTILE)), 1e-6)
    relevance: Floats = np.clip(nearness / on_topic, 0, 1) ** 1.5
    return relevance
