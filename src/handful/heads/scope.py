"""The scope, which tells texts that fit some label from texts that fit none.

It needs no example of the latter. A text's nearness is its cosine with the nearest label's mean.
After centring and whitening, that also rejects subjects that are close to the labels. But what a
few labels share is just what an unrelated text lacks, so the fewer the labels, the less is centred
away.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from handful.core.arrays import Floats, Mask, unit
from handful.core.decisions import Scope
from handful.core.embedded import Features
from handful.heads.anchors import anchors_for
from handful.heads.cosine import CosineScorer
from handful.heads.held_out import hold_out
from handful.heads.linear import LinearScorer
from handful.heads.settings import HeadSettings
from handful.heads.solver import whitened_means
from handful.heads.support import NO_POOL, Points, Support, label_sums

# The threshold lies this many standard deviations below the mean out-of-fold nearness. They were
# chosen on the development sets, to refuse about 6% of the texts that do fit.
_DEVIATIONS, _WHITENED_DEVIATIONS = 1.6, 1.4
_HALF_CENTRED_LABELS = 15  # with this many labels, half of the centre is subtracted
# These two are shares of the distance from the mean cosine between labels up to 1. They give the
# prior for the nearness's standard deviation, and the threshold where no example can be held out.
_PRIOR_SPREAD, _DEFAULT_THRESHOLD = 0.1, 0.05
_PRIOR_EXAMPLES = 5  # the weight of that prior, in examples
# Examples that the encoder was trained on lie too near their labels. The threshold is then only a
# share of the way up to them, which grows by this with the logarithm of the number of labels.
_SEEN_THRESHOLD_GROWTH = 0.04
# The log-odds against sending a text to a catch-all label, to which the head sends some texts too.
# It was chosen with catch-alls of 5 to 35% of the rows, on subjects near the labels and far off.
_CATCH_ALL_PENALTY = 2.0
# The prior for how much less near the catch-all's texts are, in standard deviations, and the weight
# of that prior in examples.
_PRIOR_GAP, _PRIOR_OTHERS = 2.0, 2


def fit_scope(
    support: Support,
    settings: HeadSettings,
    other: int | None = None,
    seen: bool = False,
    pool: Floats = NO_POOL,
) -> Scope:
    """Return the scope, with the threshold of nearness below which a text fits no label.

    `other` is the index of any catch-all label. `seen` says that the encoder was trained on the
    examples, so that holding them out does not make them new to it.
    """
    settings = replace(settings, whitened_scope=False) if seen else settings
    scope = _unpenalised_scope(support, settings, other, seen, pool)
    if other is None:
        return scope
    return replace(scope, threshold=scope.threshold - _CATCH_ALL_PENALTY / scope.sharpness)


def _unpenalised_scope(
    support: Support, settings: HeadSettings, other: int | None, seen: bool, pool: Floats
) -> Scope:
    """Return the scope in which a text at the threshold has even odds of any catch-all."""
    scorer = _nearness_scorer(support, pool, settings, other)
    between = _cosine_between_labels(support, scorer)
    score = partial(held_out_nearness, support, settings, other, pool)
    held_out = hold_out(support.examples.targets, support.label_count, score)
    prior_spread = _PRIOR_SPREAD * (1 - between)
    nearness = held_out.scores.max(axis=1)[held_out.targets != other]
    if len(nearness) < 2 and settings.whitened_scope:
        nearness = scorer.logits(Features(pool)).max(axis=1) if len(pool) else nearness
        if not len(nearness) and not len(support.examples):
            # There is no text to compare with, so none is refused.
            return Scope(scorer, -1.0, other)
    if seen or len(nearness) < 2:
        log_labels = float(np.log(support.label_count))
        threshold = between + _DEFAULT_THRESHOLD * log_labels * (1 - between)
        if len(nearness) > 1:
            share = settings.seen_threshold + _SEEN_THRESHOLD_GROWTH * log_labels
            threshold = between + share * (float(nearness.mean()) - between)
        return Scope(scorer, threshold, other, _PRIOR_GAP / max(prior_spread, 1e-3))
    squares = len(nearness) * nearness.var() + _PRIOR_EXAMPLES * prior_spread**2
    variance = squares / (len(nearness) - 1 + _PRIOR_EXAMPLES)
    mean, spread = float(nearness.mean()), max(float(np.sqrt(variance)), 1e-3)
    if other is None:
        deviations = _WHITENED_DEVIATIONS if settings.whitened_scope else _DEVIATIONS
        return Scope(scorer, mean - deviations * spread, picks_windows=settings.whitened_scope)

    # Two Gaussians with equal variance, for the catch-all's examples and the rest, give a sigmoid.
    catch_all = Features(support.examples.vectors[support.examples.targets == other])
    gaps = mean - scorer.logits(catch_all).max(axis=1)
    gap = (float(gaps.sum()) + _PRIOR_OTHERS * _PRIOR_GAP * spread) / (len(gaps) + _PRIOR_OTHERS)
    sharpness = max(gap, 0.1 * spread) / spread**2
    return Scope(scorer, mean - gap / 2, other, sharpness)


def held_out_nearness(
    support: Support, settings: HeadSettings, other: int | None, pool: Floats, fold: Mask
) -> Floats:
    """Return how near [n, N] a fold's examples are to the labels that the others make."""
    # A text with several labels is an example of each. Its copies are left out too, unless that
    # would leave a label without examples.
    vectors, targets = support.examples.vectors, support.examples.targets
    leaving = {vector.tobytes() for vector in vectors[fold]}
    is_copy = np.array([vector.tobytes() in leaving for vector in vectors], bool)
    left_out = fold | (is_copy & np.isin(targets, targets[~is_copy]))
    scorer = _nearness_scorer(support.without(left_out), pool, settings, other)
    return scorer.logits(Features(support.examples.vectors[fold]))


def _nearness_scorer(
    support: Support, pool: Floats, settings: HeadSettings, other: int | None
) -> CosineScorer | LinearScorer:
    """Return the scorer of a text's cosine with each label's mean.

    The catch-all label is no topic, so its score is always -1.
    """
    anchors, count = anchors_for(support, pool, settings), support.label_count
    is_topic = (np.arange(count) != other).astype("f4")
    if not settings.whitened_scope:
        return LinearScorer(
            unit(anchors.means) * is_topic[:, None], is_topic - 1, 0 * anchors.centre
        )
    centre = anchors.centre * np.float32(count / (count + _HALF_CENTRED_LABELS))
    scorer = whitened_means(replace(anchors, centre=centre), settings.ridge)
    return replace(
        scorer, label_vectors=scorer.label_vectors * is_topic[:, None], bias=is_topic - 1
    )


def _cosine_between_labels(support: Support, scorer: CosineScorer | LinearScorer) -> float:
    """Return the mean cosine between texts of different labels, or else between their wordings."""
    kinds = support.examples, support.descriptions, support.names
    points = next((each for each in kinds if len(np.unique(each.targets)) > 1), support.examples)
    if isinstance(scorer, CosineScorer):
        points = Points(scorer.project(points.vectors), points.targets)
    sums = label_sums(points, support.label_count)
    counts = np.bincount(points.targets)
    pairs = counts.sum() ** 2 - np.square(counts).sum()
    return float((np.square(sums.sum(axis=0)).sum() - np.square(sums).sum()) / max(pairs, 1))
