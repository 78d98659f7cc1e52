"""Deciding whether a model's estimate of its accuracy can be trusted.

Held-out examples say how the model does on texts like them. Rows that were picked for being hard,
as `suggest` picks them, are not like the rest, and the model's confidence shows it.
"""

from dataclasses import replace
from itertools import compress

import numpy as np

from handful.core.arrays import Floats
from handful.core.embedded import Embed, text_key
from handful.core.model import Model
from handful.heads.selection import roles_of

# With fewer rows, the interval is too wide for a difference to be told from chance.
_MIN_EXAMPLES, _MIN_ADDED = 40, 10
# On random examples of the development sets, the mean confidence stays this near the interval.
_SLACK, _ADDED_SLACK = 0.03, 0.1
# How much harder or easier than other rows the examples may be, in standard errors. Random examples
# of the development sheets stayed within 1.3.
_HARDER, _EASIER = 2.0, 3.0
# On the development sheets, tuning gained two to five points with at least this many examples in
# all and for each label, and below this accuracy.
_TUNING_FROM, _TUNING_FROM_PER_LABEL, _TUNING_BELOW = 150, 10, 0.9


def tuning_would_pay(model: Model) -> bool:
    """Return whether a tuned method is likely to be clearly more accurate than this model."""
    examples, head = model.examples, model.head
    if model.recipe.method != "instant" or not examples.kind.is_single:
        return False
    if model.encoder.checkpoint.kind != "transformer":
        return False
    enough = len(examples.texts) >= max(_TUNING_FROM, _TUNING_FROM_PER_LABEL * len(model.labels))
    return enough and (head.estimate is None or head.estimate.accuracy < _TUNING_BELOW)


def drop_unreliable_estimate(model: Model, confidences: Floats) -> Model:
    """Drop the estimate if it is far from the model's confidence in unlabelled texts."""
    estimate = model.head.estimate
    if estimate is None or min(estimate.examples, len(confidences)) < _MIN_EXAMPLES:
        return model
    is_near = estimate.low - 2 * _SLACK <= confidences.mean() <= estimate.high + _SLACK
    return model if is_near and not _were_picked(model, confidences) else _withhold_estimate(model)


def _were_picked(model: Model, confidences: Floats) -> bool:
    """Return whether the held-out examples' mean confidence is clearly unlike other texts'."""
    # A quota differs from the other texts only in its labels' shares, so it is left out here.
    roles = roles_of(model.examples)
    texts = compress(model.examples.texts, roles.balance_weights < 0.5)
    quota = {*map(text_key, model.preparation.first_pieces(texts))}
    answers = [answer for key, answer in model.head.held_out.items() if key not in quota]
    if len(answers) < _MIN_EXAMPLES:
        return False
    held_out = model.head.rule.confidences(np.array(answers))
    gap = float(confidences.mean() - held_out.mean())
    error = float(held_out.var() / len(held_out) + confidences.var() / len(confidences)) ** 0.5
    return abs(gap) > _SLACK and not -_EASIER * error < gap < _HARDER * error


def drop_estimate_after_hard_rows(old: Model, new: Model, unlabelled: int, embed: Embed) -> Model:
    """Drop the estimate if the added examples were hard ones.

    Without unlabelled texts, only the old model's doubt about them can tell.
    """
    if new.pool and unlabelled >= _MIN_EXAMPLES:
        return new
    representative = compress(new.examples.texts, roles_of(new.examples).is_representative)
    added = sorted({*representative} - {*old.examples.texts})
    if old.head.unrepresentative:
        return _withhold_estimate(new)
    if old.head.estimate is None or len(added) < _MIN_ADDED:
        return new
    confidences = old.head.rule.confidences(old.scores(added, embed).probabilities)
    were_hard = confidences.mean() < old.head.estimate.accuracy - _ADDED_SLACK
    return _withhold_estimate(new) if were_hard else new


def _withhold_estimate(model: Model) -> Model:
    return replace(model, head=replace(model.head, estimate=None, unrepresentative=True))
