"""Noticing that new texts are unlike those that a model was fitted on."""

from handful.core.model import Model
from handful.core.notices import warn

_FEWEST_TEXTS, _SAMPLE = 20, 2000
# About a twentieth of familiar texts fit no label. Three times that is seldom chance.
_USUAL_SHARE, _CLEAR_RISE, _DEVIATIONS = 0.06, 0.12, 3


def note_drift(model: Model, outside: int, texts: int) -> None:
    """Warn if `outside`, the number of `texts` that fit no label, is unusually large."""
    if texts < _FEWEST_TEXTS or outside < (_USUAL_SHARE + _CLEAR_RISE) * texts:
        return
    scope, usual = model.head.scope, _USUAL_SHARE
    if model.pool:
        sample = model.pool.select(range(0, len(model.pool), 1 + len(model.pool) // _SAMPLE))
        nearness = model.head.nearness(sample).max(axis=1)
        usual = max(usual, float((nearness < scope.threshold).mean()))
    elif scope.other is not None:  # Any share of the texts may belong to the catch-all label.
        return
    standard_error = (usual * (1 - usual) / texts) ** 0.5
    if outside / texts - usual > max(_CLEAR_RISE, _DEVIATIONS * standard_error):
        warn(
            "These texts have drifted from those that the model was fitted on: "
            f"{outside / texts:.0%} fit no label, where about {usual:.0%} is usual. Look for new "
            "topics with `discover`, and measure the accuracy with `audit`."
        )
