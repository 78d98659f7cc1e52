"""Findings that share a chart, as the page and the workbook show them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest
from typing import TYPE_CHECKING

from handful.core.labels import Label
from handful.insight.findings.charts import Chart, contrast_chart, subject_chart
from handful.insight.findings.finding import Finding
from handful.insight.findings.quotes import Quote

if TYPE_CHECKING:
    from handful.insight.findings.results import Findings


@dataclass(frozen=True)
class Card:
    column: str
    sentences: Sequence[str]
    chart: Chart
    quotes: Sequence[Quote]
    groups: Sequence[Sequence[str]]  # that each sentence is about
    places: Sequence[int] = ()  # of a new subject's rows


def contrast_cards(found: "Findings") -> list[Card]:
    """One for each label and column, in order of importance."""
    alike: dict[tuple[Label, str], list[Finding]] = defaultdict(list)
    for each in found.findings:
        if each.column is not None:
            alike[each.label, each.column].append(each)
    cards = []
    for (_, column), own in alike.items():
        quotes = [*filter(None, chain(*zip_longest(*(each.quotes for each in own))))]
        quotes = quotes[: max(len(own), len(own[0].quotes))]
        chart = contrast_chart(own, found.breakdowns[column], column in found.in_time)
        sentences, groups = [each.text for each in own], [each.groups for each in own]
        cards.append(Card(column, sentences, chart, quotes, groups))
    return cards


def subject_cards(findings: "Findings") -> list[Card]:
    return [
        Card(new.column, [new.text], subject_chart(new), new.quotes, [[new.group]], new.places)
        for new in findings.new_subjects
    ]
