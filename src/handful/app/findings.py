"""The summary, as the JSON that the page draws."""

from dataclasses import asdict
from typing import Any

import numpy as np
from pydantic import BaseModel

from handful.actions.summary import Summary
from handful.app.rows import Json
from handful.app.wording import in_words
from handful.core.arrays import Mask
from handful.insight.counting.counts import Counts
from handful.insight.counting.more_rows import rows_for_reaches
from handful.insight.reporting.count_charts import shares_chart
from handful.insight.reporting.findings import Findings
from handful.insight.reporting.report import Chart

REACHES = (0.1, 0.05, 0.03, 0.02)  # how far an interval may reach, as a person can choose


class Asked(BaseModel):
    by: list[str] = []
    where: dict[str, list[str]] = {}
    weight: str | None = None
    per: str | None = None
    day_first: bool | None = None

    @property
    def options(self) -> dict[str, Any]:
        return self.model_dump()


def shares_of(summary: Summary) -> Json:
    """The shares, and how many more random rows each precision would take."""
    counts = summary.count()
    needed = rows_for_reaches(summary.scored.tally, REACHES)
    return _overview(counts) | {"needed": [*zip(REACHES, needed, strict=True)]}


def findings_of(found: Findings) -> Json:
    cards = [*contrast_cards(found), *subject_cards(found)]
    return _overview(found.counts) | {
        "corrected": found.corrected,
        "common": [asdict(each) for each in found.findings if each.kind == "common"],
        "cards": [asdict(card) | {"chart": _chart(card.chart)} for card in cards],
        "breakdowns": [counts.to_json() for counts in found.breakdowns.values()],
        "inTime": found.in_time,
        "level": found.level,
        "method": found.method,
    }


def rows_behind(summary: Summary, asked: Asked, column: str, groups: list[str]) -> Mask:
    """The rows that pass the filters, and are in the column's `groups` if one is named."""
    split = summary.compared(**asked.options)
    rows = split.kept
    for own in (own for own in split.by if own.name == column):
        rows = rows & np.array([group in groups for group in own.groups])[own.codes]
    return rows


def _overview(counts: Counts) -> Json:
    return {
        "shares": _chart(shares_chart(counts)),
        "basis": counts.basis,
        "audited": counts.audited,
        "accuracy": counts.accuracy and asdict(counts.accuracy),
        "teacher": counts.teacher and str(counts.teacher),
        "notices": [*map(in_words, counts.notices)],
    }


def _chart(chart: Chart) -> Json:
    return asdict(chart) | {"highest": chart.highest}


def quoted_rows(findings: Findings) -> list[int]:
    """Return the rows whose predictions the findings give away, by quoting them under a label."""
    return [quote.place for finding in findings.findings for quote in finding.quotes]
