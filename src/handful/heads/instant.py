"""Label vectors from examples, names, descriptions and unlabelled texts."""

from collections.abc import Callable

import numpy as np

from handful.core.arrays import Floats, Mask
from handful.core.machine import one_to_a_core
from handful.heads.anchors import anchors_for
from handful.heads.cosine import CosineScorer
from handful.heads.held_out import ENOUGH, HeldOut, hold_out
from handful.heads.pool import solve_with_pool
from handful.heads.prior import Prior, is_quota
from handful.heads.settings import HeadSettings
from handful.heads.solver import solve
from handful.heads.support import NO_POOL, Support


def solve_head(
    support: Support,
    pool: Floats,
    settings: HeadSettings,
    prior: Prior | None = None,
    start: CosineScorer | None = None,
) -> CosineScorer:
    """Cosines, not yet scaled, with the pool [U, d] taken on trust.

    Without a `prior`, the pool's shares are estimated along the way.
    """
    anchors = anchors_for(support, pool, settings)
    if not len(pool):
        return solve(anchors, settings.ridge)
    return solve_with_pool(anchors, support, pool, settings, prior, start)


def default_scale(label_count: int) -> float:
    """The default logit scale for this many labels, fitted on the development sets."""
    return 4 + 3.7 * float(np.log(label_count))


def held_out_scores(
    support: Support, score: Callable[[Support, Mask], Floats], enough: float = ENOUGH
) -> HeldOut:
    """Score each fold of the examples. `score` gets the other folds, and marks for this one."""
    # Leaving out the rare labels' only examples would flatter the model.
    named = np.isin(np.arange(support.label_count), support.names.targets)
    return hold_out(
        support.examples.targets,
        support.label_count,
        lambda held: score(support.without(held), held),
        enough=enough,
        each=one_to_a_core,
        lone=None if is_quota(support.counts) else named,
    )


def plain_held_out(support: Support, settings: HeadSettings) -> HeldOut:
    """From the examples and the names alone."""
    vectors = support.examples.vectors
    return held_out_scores(
        support, lambda rest, held: solve_head(rest, NO_POOL, settings).scores(vectors[held])
    )
