"""How a page's figures were made, in words."""

from collections.abc import Mapping, Sequence
from math import ceil, inf

from handful.core.audit import FEWEST_AUDITED
from handful.core.errors import counted
from handful.core.printable import printable
from handful.insight.counting.counts import Counts
from handful.insight.counting.tally import Tally

_REACH, _USUAL_ROWS = 0.05, 100


def rows_to_check(tally: Tally) -> int:
    """The audit that would bring each share's interval within about five points."""
    (rows,), unaudited = rows_for_reaches(tally, [_REACH]), int(tally.evidence.unaudited.sum())
    return min(max(rows, _USUAL_ROWS), unaudited)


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


def describe_method(
    tally: Tally, counts: Counts, is_corrected: bool, tests: Mapping[str, int]
) -> dict[str, str]:
    """Each part, under its heading."""
    e, rest = tally.evidence, int(tally.evidence.unknown.sum())
    several = " A row may have several labels, so shares need not add up to 100%."
    confirmed = f" Of those, {e.confirmed:,} were confirmed in bulk, and may still be wrong."
    whole = f"Of the whole sheet's {len(e.truth):,} rows, people" if counts.where else "People"
    parts = {
        "Rows": counts.basis + ("" if e.kind.is_single else several),
        "Labels": f"{whole} labelled {int(e.labelled.sum()):,}, and those labels count as they are."
        + f" A model labelled the other {rest:,}." * bool(rest)
        + confirmed * bool(e.confirmed),
    }
    if rest and is_corrected:
        parts["Audit"] = (
            f"{counted(counts.audited, 'row')} were drawn at random, and labelled without sight of "
            "the model's answer. They correct the shares for its mistakes."
        )
    elif rest:
        parts["Audit"] = "None speaks for all these rows, so the shares hold the model's mistakes."
    if found := counts.accuracy:
        parts["Accuracy"] = (
            f"The model's {'label' if e.kind.is_single else 'whole answer'} is right in "
            f"{found.estimate:.0%} of the rows that it labels ({found.low:.0%} to "
            f"{found.high:.0%})."
        )
    elif rest:
        parts["Accuracy"] = "It is not measured."
    if counts.teacher:
        parts["Teacher"] = str(counts.teacher)
    if rest and is_corrected:
        parts["Intervals"] = (
            "The ranges, and the lines in the charts, are 95% intervals. They are for these rows, "
            "and allow for mistakes that differ by group."
        )
    if tests:
        parts["Comparisons"] = (
            f"{sum(tests.values()):,} were made, by {', '.join(map(printable, tests))}. Only those "
            "are shown that chance and the model's mistakes are unlikely to explain. If nothing "
            "differed, at most one such page in ten would show any. A difference does not say its "
            "cause."
        )
    return parts
