"""Learning from unlabelled texts: label them softly, solve again, and repeat.

The soft labels follow the class balance. The correction in each solve holds a label to its own
examples when the pool would draw it away. A teacher's answers are soft labels too, so one that
the other texts contradict does little harm.
"""

from dataclasses import replace

import numpy as np

from handful.core.arrays import Floats, softmax, unit
from handful.heads.anchors import Anchors
from handful.heads.cosine import CosineScorer
from handful.heads.prior import Prior, prior_from_pool
from handful.heads.settings import HeadSettings
from handful.heads.solver import PoolSummary, solve, whitened_means
from handful.heads.support import Support

# Chosen on the development sets, where accuracy is flat within a factor of two of each.
_SOFT_LABEL_SCALE = 28.0
_SCATTER_WEIGHT = 0.2
# Texts nearer to a label than this share of the pool count in full, and the others less.
_ON_TOPIC_QUANTILE = 0.7
# The names have no part in the first round if they label at most the first share of the examples
# rightly, and their whole part from the second.
_NAME_ACCURACIES = (0.25, 0.55)
# Past this many anchors times labels, the correction is most of the cost, so only the last has it.
_LARGE, _LARGE_ROUNDS = 500_000, 3
_WARM_ROUNDS = 2
# A text with a teacher's answer counts for so many others. The answer adds these log-odds to its
# soft label, which is first made less sharp. All were chosen with simulated teachers.
_HINT_WEIGHT, _HINT, _HINTED_SHARPNESS = 2.0, 4.0, 0.35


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
    anchors = replace(anchors, hints=support.hints) if len(support.hints) else anchors
    is_large = (len(anchors.points) + len(support.hints)) * len(anchors.counts) > _LARGE
    draft = whitened_means if is_large else solve
    rounds = min(settings.pool_rounds, _LARGE_ROUNDS) if is_large else settings.pool_rounds
    rounds = min(rounds, _WARM_ROUNDS) if start else rounds
    ridge, summary = settings.ridge, None
    # The more examples there are, the less a guessed label is worth beside them.
    weight = settings.pool_weight / max(1.0, float(np.median(anchors.counts))) ** 0.5
    relevance, names, hints = _relevance(anchors, pool), support.names, support.hints
    texts = np.concatenate([pool, hints.vectors]) if len(hints) else pool
    centred = texts - anchors.centre
    for done in range(rounds):
        scores = (start if start and not done else draft(anchors, ridge, summary)).scores(texts)
        if not (done or start) and len(names) == len(anchors.counts):
            # A few examples have accidents in common, which the pool would only reinforce.
            share = settings.name_start * anchors.name_trust * _start_from_names(support, texts)
            scores += share * (cosines_with_names(texts, texts, names.vectors) - scores)
        logits, current_prior = _SOFT_LABEL_SCALE * scores, prior
        if prior is None and done:
            current_prior = apparent_prior(scores[: len(pool)], bool(anchors.counts.any()))
        if current_prior is not None:
            logits += current_prior.bias(logits[: len(pool)])
        logits[len(pool) :] *= _HINTED_SHARPNESS
        logits[np.arange(len(pool), len(texts)), hints.targets] += _HINT
        probabilities = softmax(logits)
        trust = np.full((len(texts), 1), _HINT_WEIGHT, "f4")
        trust[: len(pool)] = probabilities[: len(pool)].max(axis=1, keepdims=True) * relevance
        probabilities *= trust
        mass = probabilities.sum(axis=0)[:, None] + 1e-6
        sums = probabilities.T @ centred
        total, between = centred * np.sqrt(trust), sums / np.sqrt(mass)
        summary = PoolSummary(
            sums=weight * (sums + mass * anchors.centre),
            weights=weight * mass[:, 0],
            scatter=_SCATTER_WEIGHT * (total.T @ total - between.T @ between),
        )
    return solve(anchors, ridge, summary)


def apparent_prior(cosines: Floats, has_examples: bool) -> Prior:
    """The class balance that the pool seems to have, from its cosines [U, N]."""
    return prior_from_pool(softmax(_SOFT_LABEL_SCALE * cosines), has_examples)


def cosines_with_names(vectors: Floats, texts: Floats, names: Floats) -> Floats:
    """Return cosines [T, N], with the vectors centred on some `texts` and the names on theirs."""
    return unit(vectors - texts.mean(axis=0)) @ unit(names - names.mean(axis=0)).T


def _start_from_names(support: Support, texts: Floats) -> float:
    """From 0 to 1. Two imagined examples keep a few real ones from settling it."""
    guesses = cosines_with_names(support.examples.vectors, texts, support.names.vectors)
    right = (guesses.argmax(axis=1) == support.examples.targets).sum() + 2 * _NAME_ACCURACIES[1]
    return float(np.interp(right / (len(guesses) + 2), _NAME_ACCURACIES, (0, 1)))


def _relevance(anchors: Anchors, pool: Floats) -> Floats:
    """[U, 1], low for off-topic texts. Not centred: what the labels share is their topic."""
    nearness = (pool @ unit(anchors.means).T).max(axis=1, keepdims=True)
    usual = max(float(np.quantile(nearness, _ON_TOPIC_QUANTILE)), 1e-6)
    relevance: Floats = np.clip(nearness / usual, 0, 1) ** 1.5
    return relevance
