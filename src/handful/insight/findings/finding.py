"""The single statements that a report is made of: findings and new subjects."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from handful.core.answers import Tone
from handful.core.arrays import Floats, Mask
from handful.core.labels import Label
from handful.insight.counting.breakdown import Breakdown
from handful.insight.counting.tally import Figures
from handful.insight.findings.quotes import Quote

Kind = Literal["common", "difference", "trend", "driver"]
# The chance that the truly largest is among the leaders. So one of two leads alone only if the 95%
# interval of their gap leaves out zero.
_SURE = 0.975
_CLEAR_LEAD = 1.5  # without an audit, the ratio by which one must lead the next


@dataclass(frozen=True)
class Finding:
    """A statement that a label, or one `tone` of it, has this `share` of the rows or of a `group`.

    A difference or a trend sets that against `other_share`, of the `other_group`: the rest, or the
    earlier periods. `gap` is the first less the second. Intervals are 95%, and None where the
    figures are uncorrected. `groups` and `other_groups` name the values that are on each side.

    A driver's `effect` is in the score's own points. Its `cost` is how much worse it makes the mean
    of all rows, and is negative for a gain. It `is_clear` if the effect's interval leaves out zero.
    A finding `is_leading` if it could well be the largest of its kind. `text` is the `headline` and
    then the `detail`.
    """

    kind: Kind
    label: Label
    column: str | None
    group: str | None
    text: str
    rows: int
    share: float
    low: float | None
    high: float | None
    other_group: str | None = None
    other_share: float | None = None
    gap: float | None = None
    gap_low: float | None = None
    gap_high: float | None = None
    groups: tuple[str, ...] = ()
    other_groups: tuple[str, ...] = ()
    quotes: tuple[Quote, ...] = ()
    tone: Tone | None = None
    effect: float | None = None
    effect_low: float | None = None
    effect_high: float | None = None
    cost: float | None = None
    is_clear: bool = True
    is_leading: bool = False
    headline: str = ""
    detail: str = ""

    @classmethod
    def of_share(
        cls, kind: Kind, breakdown: Breakdown, figures: Figures, at: int, rows: Mask | None = None
    ) -> "Finding":
        """Start a finding from the share of the target `at`, in the figures' first cell.

        `rows` marks that cell's rows, which by default are all that are kept.
        """
        label, tone = breakdown.scored.targets[at]
        ends = figures.ends[:, 0, at] / figures.bases[0]
        share, low, high = np.round([figures.shares[0, at], *ends], 5).tolist()
        low, high = (None, None) if figures.unaudited[0, at] else (low, high)
        size = int((breakdown.split.kept if rows is None else rows).sum())
        return cls(kind, label, None, None, "", size, share, low, high, tone=tone)


@dataclass(frozen=True)
class Subject:
    """A new subject, with about `rows` in the latest `group` of a `column`, and few before it."""

    words: tuple[str, ...]
    column: str
    group: str
    text: str
    rows: int
    share: float
    earlier_rows: int
    earlier_share: float
    quotes: tuple[Quote, ...] = ()
    places: tuple[int, ...] = field(default=(), repr=False)  # its latest rows, counted from 0
    headline: str = ""
    detail: str = ""


def leaders(values: Floats, draws: Floats | None) -> list[int]:
    """Return the indices of the fewest `values` [n] that are nearly sure to include the largest.

    `draws` [D, n] are from the values' posterior. Without them, a fixed ratio decides.
    """
    order = np.argsort(-values, kind="stable")
    if draws is None:
        return [at for at in order.tolist() if _CLEAR_LEAD * values[at] > values[order[0]]]
    wins = np.bincount(draws.argmax(axis=1), minlength=len(values))[order] / len(draws)
    return [*order[: 1 + np.searchsorted(wins.cumsum(), _SURE)].tolist()]
