"""The choice of the mix, which weighs the encoder's views of a text.

A text has three views: the encoder's output, the mean of an inner layer, and the opening, which is
the state of its first word. A relation has four.
"""

import numpy as np

from handful.core.arrays import Floats, unit
from handful.core.embedded import NO_TEXTS, Embedded
from handful.core.examples import Examples
from handful.heads.head_input import HeadInput
from handful.heads.selection import roles_of
from handful.heads.settings import HeadSettings
from handful.heads.trial import Trial

# A heavy opening helps with kinds of question and harms topics, so it is chosen only if it wins by
# this many standard errors. No development set loses at this threshold.
_CLEAR_GAIN = 1.25
_RELATION_WEIGHTS = (1.0, 1.0, 1.4, 1.1)  # chosen on FewRel's training and validation labels
_WIDEST_RATIO = 4.0  # the most by which a view's weight is changed to make up for its spread
_ENOUGH_TEXTS = 500  # for measuring the spreads, where there are too few examples


def choose_mix(given: HeadInput, settings: HeadSettings, enough: float) -> Trial:
    """Return the trial of the usual mix or, if held-out examples favour it, of a heavy opening."""
    mixes = _mixes(_sample_views(given.examples, given.embedded, settings, given.pool), settings)
    roles = roles_of(given.examples)
    usual, heavy = (Trial(given, settings, roles, mix, enough) for mix in mixes)
    if usual.mix == heavy.mix or not usual.is_representative.any():
        return usual
    gain = usual.advantage(heavy.baseline.scores, usual.baseline.scores)
    return heavy if gain > _CLEAR_GAIN else usual


def usual_mix(
    examples: Examples, embedded: Embedded, settings: HeadSettings, pool: Embedded = NO_TEXTS
) -> tuple[float, ...]:
    """Return the mix that `choose_mix` keeps unless held-out examples favour the other."""
    return _mixes(_sample_views(examples, embedded, settings, pool), settings)[0]


def tuned_scope_mix(examples: Examples, embedded: Embedded) -> tuple[float, ...]:
    """Return the mix for a tuned encoder's scope, in which the inner layer equals the output.

    Tuning draws every text towards some label, and does so least in the inner layer.
    """
    settings = HeadSettings(inner_weight=1.0, usual_opening=0.0)
    return usual_mix(examples, embedded, settings)


def _sample_views(
    examples: Examples, embedded: Embedded, settings: HeadSettings, pool: Embedded
) -> Floats:
    """Return the examples' views or, if there are fewer examples than labels, other texts'."""
    views = embedded.of(examples.texts).views
    if len(set(examples.texts)) < len(examples.labels) and settings.name_start:
        return (pool if len(pool) > len(views) else embedded).views[:_ENOUGH_TEXTS]
    return views


def _mixes(views: Floats, settings: HeadSettings) -> tuple[tuple[float, ...], tuple[float, ...]]:
    """Return the mix with the usual opening and that with a heavy one, for views [T, V, d]."""
    if (
        len(views) < 2
        or views.shape[1] == 1
        or not (settings.inner_weight or settings.opening_weight)
    ):
        return (), ()
    # A view in which all texts look alike needs more weight to have the same influence.
    spreads = np.sqrt(unit(views).var(axis=0).sum(axis=1)) + 1e-6
    ratios = np.clip(spreads[0] / spreads, 1 / _WIDEST_RATIO, _WIDEST_RATIO).tolist()

    def mix(*weights: float) -> tuple[float, ...]:
        return tuple(
            round(weight * ratio, 2) for weight, ratio in zip(weights, ratios, strict=True)
        )

    if len(ratios) == len(_RELATION_WEIGHTS):
        return mix(*_RELATION_WEIGHTS), mix(*_RELATION_WEIGHTS)
    inner, heavy = settings.inner_weight, settings.opening_weight
    return mix(1.0, inner, min(settings.usual_opening, heavy)), mix(1.0, inner, heavy)
