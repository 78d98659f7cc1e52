"""How many more random rows a person should label."""

from collections.abc import Sequence
from math import ceil, inf

from handful.core.audit import FEWEST_AUDITED
from handful.insight.counting.scored import Scored
from handful.insight.counting.tally import NORMAL_QUANTILE, Tally

_REACH, _USUAL_ROWS = 0.05, 100


def rows_to_check(scored: Scored) -> int:
    """Return how many answers it takes for every figure to be corrected.

    Those are the audit's rows that wait, and a sample of any rows that no audit has drawn from.
    That sample is large enough to bring each share's interval within about five points.
    """
    if not scored.evidence.unaudited.any():
        return 0
    if not scored.unsampled:
        return scored.waiting
    (rows,) = rows_for_reaches(scored.tally, [_REACH])
    rows = rows if scored.evidence.audited.any() else max(rows, _USUAL_ROWS)
    return scored.waiting + min(rows, scored.unsampled)


def rows_for_reaches(tally: Tally, reaches: Sequence[float]) -> list[int]:
    """Estimate, for each half-width in `reaches`, the random rows that every interval still needs.

    With an audit, its intervals are scaled. Without one, the model's own doubt stands in for them.
    """
    evidence = tally.evidence
    if evidence.unaudited.any():
        rows, done = evidence.unaudited, 0
    else:
        rows, done = evidence.unknown, int(evidence.audited.sum())
    if not (left := int(rows.sum())):
        return [0] * len(reaches)
    # A squared half-width is `spread` times (1 / audited rows - 1 / all rows).
    chances = tally.chances.values[rows]
    spread = NORMAL_QUANTILE**2 * (chances * (1 - chances)).mean(axis=0).max() * rows.mean() ** 2
    reached = inf
    if done:
        lows, highs = tally.whole.figures.ends[:, 0] / len(tally.weights)
        reached = float((highs - lows).max() / 2)
        spread = max(spread, reached**2 / (1 / done - 1 / (done + left)))

    def rows_for(reach: float) -> int:
        if reach >= reached and done >= FEWEST_AUDITED:
            return 0
        more = 1 / (reach**2 / spread + 1 / (done + left)) - done
        return min(left, 10 * ceil(max(1, more, FEWEST_AUDITED - done) / 10))

    return [rows_for(reach) for reach in reaches]
