"""One thing that a page says."""

from dataclasses import dataclass, field
from typing import Literal

from handful.core.labels import Label
from handful.insight.findings.quotes import Quote


@dataclass(frozen=True)
class Finding:
    """A label has this `share` of the rows, or of those in a `group` of a `column`.

    A difference or a trend sets that against `other_share`, of the `other_group`: the rest, or the
    earlier periods. `gap` is the first less the second. Intervals are 95%, and None where the
    figures are uncorrected. `groups` and `other_groups` name the values that are on each side.
    """

    kind: Literal["common", "difference", "trend"]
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


@dataclass(frozen=True)
class Subject:
    """It has about `rows` in the latest `group` of a `column`, and `earlier_rows` before."""

    words: tuple[str, ...]
    column: str
    group: str
    text: str
    rows: int
    share: float
    earlier_rows: int
    earlier_share: float
    quotes: tuple[Quote, ...] = ()
    places: tuple[int, ...] = field(default=(), repr=False)  # of the latest rows, counted from 0
