"""Choosing how much each of the encoder's views of a text counts."""

import numpy as np

from handful.core.arrays import Floats, unit
from handful.core.embedded import NO_TEXTS, Embedded
from handful.core.examples import Examples
from handful.heads.head_input import HeadInput
from handful.heads.selection import roles_of
from handful.heads.settings import HeadSettings
from handful.heads.trial import Trial

# A heavy opening helps with kinds of question and harms topics, so it must prove itself by
# this many standard errors. No development set loses at this threshold.
_CLEAR_GAIN = 1.25
_RELATION_WEIGHTS = (1.0, 1.0, 1.4, 1.1)  # chosen on FewRel's training and validation labels
_WIDEST_RATIO, _ENOUGH_TEXTS = 4.0, 500


def choose_mix(given: HeadInput, settings: HeadSettings, enough: float) -> Trial:
    """Return the trial of the usual mix or, if held-out examples favour it, of a heavy opening."""
    mixes = _mixes(_sample(given.examples, given.embedded, settings, given.pool), settings)
    roles = roles_of(given.examples)
    usual, opened = (Trial(given, settings, roles, mix, enough) for mix in mixes)
    if usual.mix == opened.mix or not usual.judges.any():
        return usual
    return opened if usual.lead(opened.plain.scores, usual.plain.scores) > _CLEAR_GAIN else usual


def usual_mix(
    examples: Examples, embedded: Embedded, settings: HeadSettings, pool: Embedded = NO_TEXTS
) -> tuple[float, ...]:
    """The mix that `choose_mix` keeps unless held-out examples speak against it."""
    return _mixes(_sample(examples, embedded, settings, pool), settings)[0]


def steady_mix(examples: Examples, embedded: Embedded) -> tuple[float, ...]:
    """For the scope of a tuned encoder: the inner layer counts as much as the output.

    Tuning draws every text towards some label, and does so least in the inner layer.
    """
    settings = HeadSettings(inner_weight=1.0, usual_opening=0.0)
    return usual_mix(examples, embedded, settings)


def _sample(
    examples: Examples, embedded: Embedded, settings: HeadSettings, pool: Embedded
) -> Floats:
    views = embedded.of(examples.texts).views
    if len(set(examples.texts)) < len(examples.labels) and settings.name_start:
        return (pool if len(pool) > len(views) else embedded).views[:_ENOUGH_TEXTS]
    return views


def _mixes(views: Floats, settings: HeadSettings) -> tuple[tuple[float, ...], tuple[float, ...]]:
    """For some texts' views [T, V, d]: the mix with the usual opening, and with a heavy one."""
    if (
        len(views) < 2
        or views.shape[1] == 1
        or not (settings.inner_weight or settings.opening_weight)
    ):
        return (), ()
    # A view in which all texts look alike needs more weight to be heard.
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
