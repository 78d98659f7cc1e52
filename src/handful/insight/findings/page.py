"""The findings as one HTML file, with no script and nothing to fetch."""

from typing import TYPE_CHECKING

from handful.insight.findings.cards import contrast_cards, subject_cards
from handful.insight.findings.charts import shares_chart
from handful.insight.findings.sentences import percent
from handful.insight.findings.timeline import end_of, start_of
from handful.insight.templates import render

if TYPE_CHECKING:
    from handful.insight.findings.results import Findings

_HEADLINES, _OPEN_CARDS = 4, 4


def findings_page(found: "Findings") -> str:
    cards = contrast_cards(found)
    return render(
        "findings/page.html",
        {"share": percent, "start": start_of, "end": end_of},
        found=found,
        common=[each for each in found.findings if each.kind == "common"],
        shares=shares_chart(found.counts),
        headlines=cards[:_HEADLINES],
        differences=[card for card in cards if card.column not in found.in_time],
        trends=[card for card in cards if card.column in found.in_time],
        subjects=subject_cards(found),
        level=found.level,
        open_cards=_OPEN_CARDS,
    )
