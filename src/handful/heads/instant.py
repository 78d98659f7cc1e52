"""The instant head: label vectors from examples, names, descriptions and unlabelled texts."""

from dataclasses import dataclass, replace

import numpy as np

from handful.core.arrays import Floats, Mask
from handful.core.machine import one_to_a_core
from handful.core.notices import note
from handful.heads.anchors import anchors_for
from handful.heads.cosine import CosineScorer
from handful.heads.held_out import ENOUGH, HeldOut, hold_out
from handful.heads.pool import solve_with_pool
from handful.heads.settings import HeadSettings
from handful.heads.solver import solve
from handful.heads.support import Support

# The pool nearly always helps, so it is dropped only on a loss of this many standard errors.
_CLEAR_LOSS = 2.0


def solve_head(support: Support, pool: Floats, settings: HeadSettings) -> CosineScorer:
    """Cosines, not yet scaled, with the pool [U, d] taken on trust."""
    anchors = anchors_for(support, pool, settings)
    if not len(pool):
        return solve(anchors, settings.ridge)
    return solve_with_pool(anchors, support.names, pool, settings)


@dataclass(frozen=True)
class Calibration:
    """What held-out examples decide. It costs dozens of solves, and one more example barely
    changes it, so it can serve several."""

    scale: float  # from cosines to logits
    uses_pool: bool
    held_out: HeldOut  # with logits as its scores

    def solve(self, support: Support, pool: Floats, settings: HeadSettings) -> CosineScorer:
        return solve_head(support, pool if self.uses_pool else pool[:0], settings).scaled(
            self.scale
        )


def calibrate(
    support: Support, pool: Floats, settings: HeadSettings, for_pool: bool = False
) -> Calibration:
    """`for_pool` says that the pool is what will be labelled. Its texts have drawn the labels
    towards themselves, and so score higher than new texts, so held-out examples then join it too.
    """
    prior, uses_pool = default_scale(support.label_count), bool(len(pool))
    held_out = held_out_scores(support, pool[:0], settings)
    if uses_pool:
        with_pool = held_out_scores(support, pool, settings, join_pool=for_pool)
        if uses_pool := held_out.lead_over(with_pool, prior) <= _CLEAR_LOSS:
            held_out = with_pool
        else:
            note("The unlabelled texts were not used: they made held-out examples worse.")
    scale = held_out.best_scale(prior)
    return Calibration(scale, uses_pool, replace(held_out, scores=scale * held_out.scores))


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
    def score(held: Mask) -> Floats:
        vectors = support.examples.vectors[held]
        texts = np.concatenate([pool, vectors]) if join_pool else pool
        return solve_head(support.without(held), texts, settings).scores(vectors)

    return hold_out(
        support.examples.targets, support.label_count, score, None, enough, one_to_a_core
    )
