"""The prototypes of the labels, from examples, names, descriptions and unlabelled texts."""

import numpy as np

from handful.core.arrays import Floats
from handful.heads.anchors import anchors_for
from handful.heads.cosine import CosineScorer
from handful.heads.pool import solve_with_pool
from handful.heads.prior import Prior
from handful.heads.settings import HeadSettings
from handful.heads.solver import solve
from handful.heads.support import Support


def solve_head(
    support: Support,
    pool: Floats,
    settings: HeadSettings,
    prior: Prior | None = None,
    start: CosineScorer | None = None,
) -> CosineScorer:
    """Return a scorer of unscaled cosines, self-trained on the pool [U, d] if that has any rows.

    It does not check that the pool helps. Without a `prior`, the pool's shares are estimated along
    the way. `start` is an earlier solution, which saves rounds.
    """
    anchors = anchors_for(support, pool, settings)
    if not len(pool):
        return solve(anchors, settings.ridge)
    return solve_with_pool(anchors, support, pool, settings, prior, start)


def default_scale(label_count: int) -> float:
    """Return the factor from cosines to logits, as fitted on the development sets."""
    return 4 + 3.7 * float(np.log(label_count))
