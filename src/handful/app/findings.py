"""The shares and the report, as the page shows them. Every figure links to its rows."""

import json
from dataclasses import asdict, replace
from typing import Any
from urllib.parse import urlencode

import numpy as np
from pydantic import BaseModel

from handful.actions.summary import Summary
from handful.app import payloads
from handful.app.state import labels_of, place_of
from handful.app.wording import in_words
from handful.core.arrays import Mask
from handful.insight.counting.more_rows import rows_for_reaches
from handful.insight.reporting.canvas import Link
from handful.insight.reporting.composing import compose
from handful.insight.reporting.count_charts import shares_chart
from handful.insight.reporting.drawing import draw
from handful.insight.reporting.findings import Findings
from handful.insight.reporting.page import report_body
from handful.insight.reporting.report import Bars, Point, Rows
from handful.workbench.workbench import Workbench

REACHES = (0.1, 0.05, 0.03, 0.02)  # the half-widths of an interval that a person can aim for
_PANEL_WIDTH, _PANEL_LINES = 330, 9


class Asked(BaseModel):
    """The options that a person has chosen under Findings. None leaves a choice to Handful."""

    by: list[str] | None = None
    where: dict[str, list[str]] = {}
    weight: str | None = None
    per: str | None = None
    day_first: bool | None = None
    score: str | None = None
    scale: str | None = None
    cluster: str | None = None

    def count_options(self) -> dict[str, Any]:
        """Return the options that apply to the counts, as arguments for `Summary.count`."""
        options = self.model_dump(exclude={"score", "scale", "cluster"})
        return options if self.by else options | {"per": None}


def link_to_rows(bench: Workbench, asked: Asked | None = None) -> Link:
    """Return the function that writes the address of Review, filtered to a figure's rows."""
    place, labels = place_of(bench), labels_of(bench)
    has_questions = bench.columns.question is not None
    topics = {label["name"]: label["id"] for label in labels}
    themes = {label["parent"]: label["id"] for label in labels if label["parent"]}

    def link(rows: Rows) -> str:
        name, ids = ("theme", themes) if rows.label in themes else ("topic", topics)
        fields = {
            **place,
            name: ids.get(rows.label),
            "tone": rows.tone,
            "places": ".".join(map(str, rows.places)),
            "column": rows.column,
            "group": rows.groups,
        }
        if asked and (rows.column or asked.where or has_questions):
            fields["finding"] = json.dumps(asked.model_dump(exclude_defaults=True))
        filled = {field: value for field, value in fields.items() if value}
        return f"#review?{urlencode(filled, doseq=True, errors='replace')}"

    return link


def raw_chart(bench: Workbench) -> str:
    """Draw the uncorrected shares from the live model, which needs no full fit."""
    labels, rows = labels_of(bench), max(bench.predictions.counted, 1)
    shares = {label["name"]: (label["given"] + label["predicted"]) / rows for label in labels}
    largest = sorted(shares, key=lambda name: -shares[name])[:_PANEL_LINES]
    bars = Bars([Point(name, shares[name], colour="share", rows=Rows(name)) for name in largest])
    return draw(bars, _PANEL_WIDTH, link_to_rows(bench)).svg("The largest shares, uncorrected")


def shares_of(summary: Summary, link: Link) -> payloads.Shares:
    """Return the corrected shares, and how many more random rows each precision would take."""
    counts, scored = summary.count(), summary.scored
    needed = (max(rows, scored.waiting) for rows in rows_for_reaches(scored.tally, REACHES))
    chart, _ = shares_chart(replace(counts, tones=()), _PANEL_LINES)
    ends = [(count.share_low, count.share_high) for count in counts.counts]
    reaches = [(high - low) / 2 for low, high in ends if low is not None and high is not None]
    return {
        "chart": draw(chart, _PANEL_WIDTH, link).svg("The largest shares"),
        "audited": counts.audited,
        "reach": max(reaches) if len(reaches) == len(ends) else None,
        "targets": [{"reach": r, "rows": rows} for r, rows in zip(REACHES, needed, strict=True)],
        "accuracy": asdict(counts.accuracy) if counts.accuracy else None,
        "teacher": str(counts.teacher or ""),
        "notices": [*map(in_words, counts.notices)],
    }


def report_of(findings: Findings, report_id: str, link: Link) -> payloads.Report:
    score = findings.score
    return {
        "id": report_id,
        "html": report_body(compose(findings), link),
        "rows_to_check": 0 if findings.corrected else findings.rows_to_check,
        "notices": [notice for notice in findings.notices if notice not in findings.cautions],
        "score_ends": sorted([score.worst, score.best]) if score else None,
    }


def rows_behind(summary: Summary, asked: Asked, column: str, groups: list[str]) -> Mask:
    """Find the rows that pass the filters, and are in the column's `groups` if one is named."""
    split = summary.compared(**asked.model_dump())
    rows = split.kept
    for compared in split.by:
        if compared.name == column:
            rows = rows & np.array([group in groups for group in compared.groups])[compared.codes]
    return rows


def quoted_rows(findings: Findings) -> list[int]:
    """Return the rows whose predictions the findings give away, by quoting them under a label."""
    return [quote.place for finding in findings.findings for quote in finding.quotes]
