"""How many more random rows a person should label."""

from collections.abc import Sequence
from math import ceil, inf

from handful.core.audit import FEWEST_AUDITED
from handful.insight.counting.scored import Scored
from handful.insight.counting.tally import Tally

_REACH, _USUAL_ROWS = 0.05, 100


def rows_to_check(scored: Scored) -> int:
    """Return how many answers it takes for every figure to be corrected.

    Those are the audit's rows that wait, and a sample of any rows that no audit has drawn from.
    That is large enough to bring each share's interval within about five points.
    """
    if not scored.evidence.unaudited.any():
        return 0
    if not scored.unsampled:
        return scored.waiting
    (rows,) = rows_for_reaches(scored.tally, [_REACH])
    rows = rows if scored.evidence.audited.any() else max(rows, _USUAL_ROWS)
    return scored.waiting + min(rows, scored.unsampled)


def rows_for_reaches(tally: Tally, reaches: Sequence[float]) -> list[int]:
    """About how many more random rows it takes for every interval to reach only so far each way.

    With an audit, the intervals are scaled. Without one, the model's own doubt stands in for them.
    """
    e, (lows, highs) = tally.evidence, tally.whole.figures.ends[:, 0] / len(tally.weights)
    rows = e.unaudited if e.unaudited.any() else e.unknown
    if not (left := int(rows.sum())):
        return [0] * len(reaches)
    done, chances = int(e.audited.sum()) * (not e.unaudited.any()), tally.chances.values[rows]
    spread = 1.96**2 * (chances * (1 - chances)).mean(axis=0).max() * rows.mean() ** 2
    reached = float((highs - lows).max() / 2) if done else inf
    if done:  # a square reach is the spread times 1 / audited - 1 / all
        spread = max(spread, reached**2 / (1 / done - 1 / (done + left)))
    wanted = (1 / (reach**2 / spread + 1 / (done + left)) - done for reach in reaches)
    return [
        0
        if reach >= reached and done >= FEWEST_AUDITED
        else min(left, 10 * ceil(max(1, more, FEWEST_AUDITED - done) / 10))
        for reach, more in zip(reaches, wanted, strict=True)
    ]
