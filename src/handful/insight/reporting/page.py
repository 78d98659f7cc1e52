"""The report as HTML: one file with no script and nothing to fetch, or the workbench's part."""

from collections.abc import Iterator, Sequence

from markupsafe import Markup

from handful.insight.findings.methods import CITATION
from handful.insight.findings.sentences import percent
from handful.insight.reporting.canvas import Link
from handful.insight.reporting.drawing import NARROW, WIDE, draw
from handful.insight.reporting.palette import style_sheet
from handful.insight.reporting.report import TONE_COLOURS, Report, Section
from handful.insight.templates import render


def report_page(report: Report) -> str:
    body, style = Markup(report_body(report)), Markup(style_sheet())
    return render("reporting/page.html", {}, report=report, body=body, style=style)


def report_body(report: Report, link: Link | None = None) -> str:
    """Return the report as an HTML fragment. With a `link`, every figure leads to its rows."""

    def chart(section: Section, is_paired: bool) -> str:
        assert section.chart
        canvas = draw(section.chart, NARROW if is_paired else WIDE, link)
        return Markup(canvas.svg(f"{section.title}. {section.subtitle}"))

    return render(
        "reporting/body.html",
        {"chart": chart, "percent": percent},
        report=report,
        bands=[*_in_bands(report.sections)],
        link=link,
        colours=TONE_COLOURS,
        citation=CITATION,
    )


def _in_bands(sections: Sequence[Section]) -> Iterator[Sequence[Section]]:
    """Set two narrow sections that follow each other side by side."""
    at = 0
    while band := sections[at : at + 2]:
        band = band if all(section.is_narrow for section in band) else band[:1]
        yield band
        at += len(band)
