"""Choosing how much each of the encoder's views of a text counts."""

import numpy as np

from handful.core.arrays import unit
from handful.core.embedded import Embedded
from handful.core.examples import Examples
from handful.heads.instant import HeadSettings, default_scale, held_out_scores
from handful.heads.support import support_of

# The opening adds 16 points for kinds of question and harms topics, so it must prove itself by
# this many standard errors. No development set loses at this threshold.
_CLEAR_GAIN = 1.25
_WIDEST_RATIO = 4.0


def choose_mix(examples: Examples, embedded: Embedded, settings: HeadSettings) -> tuple[float, ...]:
    """A weight for each view."""
    if len(set(examples.texts)) < 2 or not (settings.inner_weight or settings.opening_weight):
        return ()
    views = unit(embedded.of(examples.texts).views)
    if views.shape[1] == 1:
        return ()
    # A view in which all texts look alike needs more weight to be heard.
    spreads = np.sqrt(views.var(axis=0).sum(axis=1)) + 1e-6
    _, inner, opening = np.clip(spreads[0] / spreads, 1 / _WIDEST_RATIO, _WIDEST_RATIO).tolist()
    plain = (1.0, round(settings.inner_weight * inner, 2), 0.0)
    if examples.multi_label or not settings.opening_weight:
        return plain
    opened = (*plain[:2], round(settings.opening_weight * opening, 2))
    first, second = (
        held_out_scores(support_of(examples, embedded, mix), views[:0, 0], settings)
        for mix in (plain, opened)
    )
    gain = second.lead_over(first, default_scale(len(examples.labels)))
    return opened if gain > _CLEAR_GAIN else plain
