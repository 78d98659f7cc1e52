"""The instant head: label vectors from examples, names, descriptions and unlabelled texts."""

import logging
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from handful.core.model import Floats
from handful.core.progress import track
from handful.core.settings import above, at_least
from handful.heads.anchors import anchors_of
from handful.heads.cosine import CosineScorer
from handful.heads.held_out import ENOUGH, HeldOut, hold_out
from handful.heads.pool import solve_with_pool
from handful.heads.solver import solve
from handful.heads.support import Support

# The pool nearly always helps, so it is dropped only on a loss of this many standard errors.
_CLEAR_LOSS = 2.0

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class HeadSettings:
    """Chosen on the development sets. Weights are in examples."""

    name_weight: float = at_least(0, default=3.0)
    description_weight: float = above(0, default=3.0)
    ridge: float = above(0, default=1.5)
    pool_weight: float = at_least(0, default=1.0)
    pool_rounds: int = at_least(0, default=6)
    inner_weight: float = at_least(0, default=0.45)
    opening_weight: float = at_least(0, default=1.5)


def solve_head(support: Support, pool: Floats, settings: HeadSettings) -> CosineScorer:
    """Cosines, not yet scaled, with the pool [U, d] taken on trust."""
    anchors = anchors_of(support, settings.name_weight, settings.description_weight)
    if not len(pool):
        return solve(anchors, settings.ridge)
    # The more examples there are, the less a guessed label is worth beside them.
    weight = settings.pool_weight / max(1.0, float(np.median(support.counts))) ** 0.5
    return solve_with_pool(anchors, settings.ridge, pool, weight, settings.pool_rounds)


def fit_head(
    support: Support, pool: Floats, settings: HeadSettings, for_pool: bool = False
) -> tuple[CosineScorer, HeldOut]:
    """Held-out examples decide whether the pool is used, and set the confidence.

    `for_pool` says that the pool is what will be labelled. Its texts have drawn the labels towards
    themselves, and so score higher than new texts, so held-out examples then join it too.
    """
    usual = default_scale(support.label_count)
    with track("Solving for the labels", 2) as advance:
        held_out = held_out_scores(support, pool[:0], settings)
        if len(pool):
            with_pool = held_out_scores(support, pool, settings, join_pool=for_pool)
            if held_out.lead_over(with_pool, usual) > _CLEAR_LOSS:
                _log.info("The unlabelled texts were not used: they made held-out examples worse.")
                pool = pool[:0]
            else:
                held_out = with_pool
        advance(1)
        scale = held_out.best_scale(usual)
        scorer = solve_head(support, pool, settings).scaled(scale)
        return scorer, replace(held_out, scores=scale * held_out.scores)


def default_scale(label_count: int) -> float:
    """The default logit scale for this many labels, fitted on the development sets."""
    return 4 + 3.7 * float(np.log(label_count))


def held_out_scores(
    support: Support,
    pool: Floats,
    settings: HeadSettings,
    enough: float = ENOUGH,
    join_pool: bool = False,
) -> HeldOut:
    def score(held: NDArray[np.bool_]) -> Floats:
        vectors = support.examples.vectors[held]
        texts = np.concatenate([pool, vectors]) if join_pool else pool
        return solve_head(support.without(held), texts, settings).scores(vectors)

    return hold_out(support.examples.targets, support.label_count, score, enough=enough)
