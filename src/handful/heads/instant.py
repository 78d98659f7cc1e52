"""Label vectors from examples, names, descriptions and unlabelled texts."""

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
from handful.heads.support import Support


SINGLES = False

def solve_head(
    support: Support, pool: Floats, settings: HeadSettings, prior: Prior | None = None
) -> CosineScorer:
    """Cosines, not yet scaled, with the pool [U, d] taken on trust.

    Without a `prior`, the pool's shares are estimated along the way.
    """
    anchors = anchors_for(support, pool, settings)
    if not len(pool):
        return solve(anchors, settings.ridge)
    return solve_with_pool(anchors, support.names, pool, settings, prior)


def default_scale(label_count: int) -> float:
    """The default logit scale for this many labels, fitted on the development sets."""
    return 4 + 3.7 * float(np.log(label_count))


def held_out_scores(
    support: Support,
    pool: Floats,
    settings: HeadSettings,
    prior: Prior | None = None,
    enough: float = ENOUGH,
) -> HeldOut:
    """Held-out examples join the pool, since its texts draw the labels towards themselves."""

    def score(held: Mask) -> Floats:
        vectors = support.examples.vectors[held]
        texts = np.concatenate([pool, vectors]) if len(pool) else pool
        return solve_head(support.without(held), texts, settings, prior).scores(vectors)

    named = None
    if SINGLES and not is_quota(support.counts):
        named = np.isin(np.arange(support.label_count), support.names.targets)
    return hold_out(
        support.examples.targets, support.label_count, score, None, enough, one_to_a_core, named
    )
