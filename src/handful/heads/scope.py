"""Telling the texts that fit some label from those that fit none, with no example of the latter.

The signal is the cosine to the nearest label's mean. Centred and whitened, it also tells near
neighbours of the labels apart. But what a few labels share is just what a foreign text lacks, so
the fewer they are, the less is centred away.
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

# Chosen on the development sets, to refuse about 6% of the texts that do fit.
_DEVIATIONS, _WHITENED_DEVIATIONS = 1.6, 1.4
_UNCENTRED_LABELS = 15  # at which half of the centre is taken away
# As shares of the room above the cosine between labels: the usual spread of the held-out cosines,
# what that is worth in examples, and where the threshold lies without any.
_USUAL_SPREAD, _PRIOR_EXAMPLES, _USUAL_THRESHOLD = 0.1, 5, 0.05
# Examples that the encoder was trained on lie too near their labels. The threshold is then
# part of the way up to them, and grows by this with the logarithm of the number of labels.
_SEEN_THRESHOLD_GROWTH = 0.04
# The log-odds against sending a text to a catch-all label, to which the head sends some too.
# Chosen with catch-alls of 5 to 35% of the rows, on subjects near the labels and far from them.
_LEAN = 2.0
_USUAL_GAP, _PRIOR_OTHERS = 2.0, 2  # in deviations, and in examples


def fit_scope(
    support: Support,
    settings: HeadSettings,
    other: int | None = None,
    seen: bool = False,
    pool: Floats = NO_POOL,
) -> Scope:
    """Set the threshold below which a text fits no label.

    `seen` says that the encoder was trained on the examples, so that none can be held out.
    """
    settings = replace(settings, whitened_scope=False) if seen else settings
    scope = _at_even_odds(support, settings, other, seen, pool)
    if other is None:
        return scope
    return replace(scope, threshold=scope.threshold - _LEAN / scope.sharpness)


def _at_even_odds(
    support: Support, settings: HeadSettings, other: int | None, seen: bool, pool: Floats
) -> Scope:
    scorer = _cosines(support, pool, settings, other)
    between = _between_labels(support, scorer)
    score = partial(held_out_nearness, support, settings, other, pool)
    held_out = hold_out(support.examples.targets, support.label_count, score)
    usual = _USUAL_SPREAD * (1 - between)
    nearness = held_out.scores.max(axis=1)[held_out.targets != other]
    if len(nearness) < 2 and settings.whitened_scope:
        nearness = scorer.logits(Features(pool)).max(axis=1) if len(pool) else nearness
        if not len(nearness) and not len(support.examples):  # no text has been seen to compare with
            return Scope(scorer, -1.0, other)
    if seen or len(nearness) < 2:
        size = float(np.log(support.label_count))
        threshold = between + _USUAL_THRESHOLD * size * (1 - between)
        if len(nearness) > 1:
            share = settings.seen_threshold + _SEEN_THRESHOLD_GROWTH * size
            threshold = between + share * (float(nearness.mean()) - between)
        return Scope(scorer, threshold, other, _USUAL_GAP / max(usual, 1e-3))
    squares = len(nearness) * nearness.var() + _PRIOR_EXAMPLES * usual**2
    variance = squares / (len(nearness) - 1 + _PRIOR_EXAMPLES)
    middle, spread = float(nearness.mean()), max(float(np.sqrt(variance)), 1e-3)
    if other is None:
        deviations = _WHITENED_DEVIATIONS if settings.whitened_scope else _DEVIATIONS
        return Scope(scorer, middle - deviations * spread, picks_windows=settings.whitened_scope)

    # Two Gaussians with equal variance, for the catch-all's examples and the rest, give a sigmoid.
    strays = Features(support.examples.vectors[support.examples.targets == other])
    gaps = middle - scorer.logits(strays).max(axis=1)
    gap = (float(gaps.sum()) + _PRIOR_OTHERS * _USUAL_GAP * spread) / (len(gaps) + _PRIOR_OTHERS)
    sharpness = max(gap, 0.1 * spread) / spread**2
    return Scope(scorer, middle - gap / 2, other, sharpness)


def held_out_nearness(
    support: Support, settings: HeadSettings, other: int | None, pool: Floats, held: Mask
) -> Floats:
    """[n, N]: how near the `held` examples are to the labels that the others make."""
    # A text stands once for each of its labels, so its copies leave too, where others remain.
    vectors, targets = support.examples.vectors, support.examples.targets
    leaving = {vector.tobytes() for vector in vectors[held]}
    is_copy = np.array([vector.tobytes() in leaving for vector in vectors], bool)
    left_out = held | (is_copy & np.isin(targets, targets[~is_copy]))
    scorer = _cosines(support.without(left_out), pool, settings, other)
    return scorer.logits(Features(support.examples.vectors[held]))


def _cosines(
    support: Support, pool: Floats, settings: HeadSettings, other: int | None
) -> CosineScorer | LinearScorer:
    """The catch-all label is no topic, so no text is near it."""
    anchors, count = anchors_for(support, pool, settings), support.label_count
    topics = (np.arange(count) != other).astype("f4")
    if not settings.whitened_scope:
        return LinearScorer(unit(anchors.means) * topics[:, None], topics - 1, 0 * anchors.centre)
    centre = anchors.centre * np.float32(count / (count + _UNCENTRED_LABELS))
    scorer = whitened_means(replace(anchors, centre=centre), settings.ridge)
    return replace(scorer, label_vectors=scorer.label_vectors * topics[:, None], bias=topics - 1)


def _between_labels(support: Support, scorer: CosineScorer | LinearScorer) -> float:
    """The mean cosine between texts of different labels, or else between their wordings."""
    kinds = support.examples, support.descriptions, support.names
    points = next((each for each in kinds if len(np.unique(each.targets)) > 1), support.examples)
    if isinstance(scorer, CosineScorer):
        points = Points(scorer.project(points.vectors), points.targets)
    sums = label_sums(points, support.label_count)
    counts = np.bincount(points.targets)
    pairs = counts.sum() ** 2 - np.square(counts).sum()
    return float((np.square(sums.sum(axis=0)).sum() - np.square(sums).sum()) / max(pairs, 1))
