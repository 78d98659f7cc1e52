"""The findings as one HTML file, with no script and nothing to fetch."""

from typing import TYPE_CHECKING

from handful.insight.findings import charts
from handful.insight.findings.finding import Finding
from handful.insight.findings.sentences import percent
from handful.insight.findings.timeline import end_of, start_of
from handful.insight.templates import render

if TYPE_CHECKING:
    from handful.insight.findings.results import Findings

_HEADLINES, _OPEN_CARDS = 4, 4


def findings_page(found: "Findings") -> str:
    contrasts = _varied([each for each in found.findings if each.kind != "common"])
    compared = {each.column for each in contrasts}
    return render(
        "findings/page.html",
        {"share": percent, "start": start_of, "end": end_of},
        found=found,
        common=[each for each in found.findings if each.kind == "common"],
        headlines=contrasts[:_HEADLINES],
        differences=[each for each in contrasts if each.column not in found.in_time],
        trends=[each for each in contrasts if each.column in found.in_time],
        level=[name for name in found.breakdowns if name not in compared],
        open_cards=_OPEN_CARDS,
        charts=charts,
    )


def _varied(findings: list[Finding]) -> list[Finding]:
    """In order of importance, but one on a label or a group that is told of already comes later."""
    first: list[Finding] = []
    for each in findings:
        alike = (other for other in first if other.column == each.column)
        if not any(each.label == other.label or each.group == other.group for other in alike):
            first.append(each)
    return first + [each for each in findings if each not in first]
