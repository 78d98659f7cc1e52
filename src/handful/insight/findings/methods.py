"""How a page's figures were made, in words."""

from collections.abc import Sequence
from math import ceil

import numpy as np

from handful.core.errors import counted
from handful.core.printable import printable
from handful.insight.counting.counts import Counts
from handful.insight.counting.tally import Tally

_REACH, _USUAL_ROWS = 0.05, 100


def rows_to_check(tally: Tally) -> int:
    """The audit that would bring each share's interval within about five points."""
    e, chances = tally.evidence, tally.chances.values[tally.evidence.unaudited]
    doubt, part = (chances * (1 - chances)).mean(axis=0).max(), e.unaudited.mean()
    rows = 1 / ((_REACH / 1.96 / part) ** 2 / doubt + 1 / len(chances))
    return int(np.clip(10 * ceil(rows / 10), min(_USUAL_ROWS, len(chances)), len(chances)))


def describe_method(
    tally: Tally, counts: Counts, is_corrected: bool, columns: Sequence[str], tests: int
) -> dict[str, str]:
    """Each part, under its heading."""
    e, rest = tally.evidence, int(tally.evidence.unknown.sum())
    several = " A row may have several labels, so shares need not add up to 100%." * e.multi_label
    whole = f"Of the whole sheet's {len(e.truth):,} rows, people" if counts.where else "People"
    parts = {
        "Rows": counts.basis + several,
        "Labels": f"{whole} labelled {int(e.labelled.sum()):,}, and those labels count as they are."
        + f" A model labelled the other {rest:,}." * bool(rest),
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
            f"The model's {'whole answer' if e.multi_label else 'label'} is right in "
            f"{found.estimate:.0%} of the rows that it labels ({found.low:.0%} to "
            f"{found.high:.0%})."
        )
    elif rest:
        parts["Accuracy"] = "It is not measured."
    if rest and is_corrected:
        parts["Intervals"] = (
            "The ranges, and the lines in the charts, are 95% intervals. They are for these rows, "
            "and allow for mistakes that differ by group."
        )
    if tests:
        parts["Comparisons"] = (
            f"{tests:,} were made, by {', '.join(map(printable, columns))}. Only those are shown "
            "that chance and the model's mistakes do not explain. If nothing differed, at most one "
            "such page in ten would show any. A difference does not say its cause."
        )
    return parts
