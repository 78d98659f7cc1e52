"""The report as a page, as slides and as a workbook."""

import io
import subprocess
from dataclasses import replace

import numpy as np
import openpyxl
import pptx
import pytest
from made_up import made_up_sheet, summary_of
from PIL import Image
from pptx.enum.chart import XL_LABEL_POSITION

import handful
from handful.actions.example import example_table
from handful.core.errors import option, without_options
from handful.insight.findings.sentences import capitalised, in_points, percent
from handful.insight.reporting.composing import compose
from handful.insight.reporting.picture import write_picture
from handful.insight.reporting.plots import plot_of
from handful.insight.reporting.report import Effects, Point

LABELS = ["</title><b>a", "=SUM(A1)", "{{ 7 * 7 }}\ud800"]


@pytest.fixture(scope="module")
def findings(tmp_path_factory):
    """The findings on the example's reviews, with an audit."""
    table = example_table(labelled=1200)
    rows = [dict(zip(table.columns, row.cells, strict=True)) for row in table.rows]
    truth = {row["id"]: row["label"] for row in rows}
    project = handful.Project(tmp_path_factory.mktemp("report") / "hotel.handful")
    project.add(
        [row | {"label": row["label"] * (at < 60)} for at, row in enumerate(rows)], tones=True
    )
    project.add([row | {"label": truth[row["id"]]} for row in project.audit(200)])
    return project.findings()


@pytest.fixture(scope="module")
def hostile():
    """Findings whose labels, groups and texts look like markup and formulas."""
    teams = np.repeat(["<img src=x onerror=alert(1)>", "=1+1"], 200)
    sheet = made_up_sheet([[0.8, 0.1, 0.1]] * 200 + [[0.3, 0.6, 0.1]] * 200, 4)
    texts = [f"=cmd|{at} <script>alert(1)</script> {'and so on ' * 15}" for at in range(400)]
    scores = 5 - sheet.truth @ [0, 1, 2] - np.arange(400) % 2
    columns = {"a/b: [c]?": teams, "score": scores}
    return summary_of(sheet, 80, labels=LABELS, texts=texts, **columns).findings()


def test_the_report_finds_what_the_example_was_made_with(findings):
    (trend,), (difference,) = findings.of_kind("trend"), findings.of_kind("difference")
    assert trend.headline == "Complaints about “Noise” have been more common since June 2026"
    assert (difference.label, difference.tone, difference.group) == (
        "Check-in",
        "negative",
        "Family",
    )
    costliest = findings.of_kind("driver")[0]
    assert (costliest.label, costliest.tone) == ("Noise", "negative")
    rows = [row.cells for row in example_table(labelled=1200).rows]
    pairs = sorted({pair for row in rows for pair in row[2].split("; ")})
    mentions = [[1, *(pair in row[2].split("; ") for pair in pairs)] for row in rows]
    true_effects = np.linalg.lstsq(mentions, [float(row[3]) for row in rows])[0][1:]
    true_effect = true_effects[pairs.index("Noise (negative)")]
    assert true_effect - 0.5 < costliest.effect_low < true_effect < costliest.effect_high < -0.8
    assert findings.score.nps is not None
    assert findings.audit.kappa > 0.9
    cited = findings.method["To cite"]
    assert all(part in cited for part in ("e5-small-v2", "seed 0", "kappa", "Handful 0."))


def test_the_page_is_one_file_with_every_part_and_no_text_out_of_its_chart(
    findings, page, tmp_path
):
    findings.save(tmp_path / "page.html")
    page.goto((tmp_path / "page.html").as_uri())
    assert (
        page.inner_text("h1")
        == "“Staff” draws the most praise. Complaints about “Noise” cost the most."
    )
    assert page.locator("svg.plot").count() == 5
    assert "▲" in page.locator(".heat tr", has_text="Check-in").inner_text()
    assert page.locator("blockquote mark").count() > 1
    assert "A link is not a cause" in page.inner_text("main")
    strays = """() => [...document.querySelectorAll("svg.plot text")].filter((text) => {
      const own = text.getBoundingClientRect();
      const chart = text.closest(".shown").getBoundingClientRect();
      return own.width && (own.left < chart.left - 4 || own.right > chart.right + 8);
    }).map((text) => text.textContent)"""
    assert page.evaluate(strays) == []
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_the_slides_have_findings_as_titles_and_charts_that_can_be_edited(findings, tmp_path):
    findings.save(tmp_path / "deck.pptx")
    slides = {s.shapes.title.text: s for s in pptx.Presentation(tmp_path / "deck.pptx").slides}
    (trend,) = findings.of_kind("trend")
    (chart,) = (shape.chart for shape in slides[trend.headline].shapes if shape.has_chart)
    by_month = findings.breakdowns["date"].tones
    shares = [each.share for each in by_month if (each.label, each.tone) == ("Noise", "negative")]
    cells = openpyxl.load_workbook(io.BytesIO(chart.part.chart_workbook.xlsx_part.blob)).active
    assert [*chart.series[0].values] == [cell.value for cell in cells["B"][1:]] == shares
    command = ["soffice", f"-env:UserInstallation={tmp_path.as_uri()}/office", "--headless"]
    subprocess.run([*command, "--convert-to", "pdf", "deck.pptx"], cwd=tmp_path, check=True)
    assert (tmp_path / "deck.pdf").read_bytes().count(b"/Type/Page/") == len(slides)


def test_a_bars_figure_stands_past_its_interval_and_within_the_axis(findings, tmp_path):
    findings.save(tmp_path / "deck.pptx")
    shapes = pptx.Presentation(tmp_path / "deck.pptx").slides[2].shapes
    (chart,) = (shape.chart for shape in shapes if shape.has_chart)
    low, high = chart.value_axis.minimum_scale, chart.value_axis.maximum_scale
    for series in chart.series:
        shifts = np.array(series._element.xpath("c:dLbls/c:dLbl//c:x/@val"), float)
        assert series.data_labels.position == XL_LABEL_POSITION.OUTSIDE_END
        assert (np.sign(shifts) == np.sign(series.values)).all()
        places = (np.array(series.values) - low) / (high - low) + shifts
        assert 0.05 < places.min() < places.max() < 0.95


def test_the_workbooks_first_sheet_is_for_a_person(findings, tmp_path):
    findings.save(tmp_path / "findings.xlsx")
    book = openpyxl.load_workbook(tmp_path / "findings.xlsx")
    assert (
        book.active["A2"].value
        == "“Staff” draws the most praise. Complaints about “Noise” cost the most."
    )
    assert book.active["A1"].value.startswith("Findings from hotel · ")
    assert len(book.active._charts) == 5
    assert [cell.value for cell in book["Findings"]["A"][1:]] == [f.text for f in findings.findings]


def test_users_text_stays_text_on_the_page(hostile, page, tmp_path):
    hostile.save(tmp_path / "page.html")
    fetched = []
    page.on("request", lambda request: fetched.append(request.url))
    page.goto((tmp_path / "page.html").as_uri())
    assert page.locator("script, img, svg b, h2 b, td b").count() == 0
    assert len(fetched) == 1
    shown = page.inner_text("body")
    assert all(part in shown for part in ("</title><b>a", "<img src=x", "{{ 7 * 7 }}", "<script>"))


def test_users_text_is_no_formula_in_a_workbook_or_behind_a_slide(hostile, tmp_path):
    hostile.save(tmp_path / "findings.xlsx")
    hostile.save(tmp_path / "deck.pptx")
    shapes = (
        shape
        for slide in pptx.Presentation(tmp_path / "deck.pptx").slides
        for shape in slide.shapes
    )
    blobs = [shape.chart.part.chart_workbook.xlsx_part.blob for shape in shapes if shape.has_chart]
    assert len(blobs) == 3
    for file in (tmp_path / "findings.xlsx", *map(io.BytesIO, blobs)):
        cells = [cell for sheet in openpyxl.load_workbook(file) for row in sheet for cell in row]
        assert "=SUM(A1)" in [cell.value for cell in cells]
        assert "f" not in [cell.data_type for cell in cells]


def test_a_picture_pools_thin_groups_and_is_drawn_in_each_format(tmp_path):
    teams = ["north"] * 100 + ["south"] * 97 + [*"xyz"]
    counts = summary_of(made_up_sheet([[0.5, 0.5]] * 200, 3), 50, team=teams).count("team")
    for ending in ("svg", "png", "pdf"):
        write_picture(counts, tmp_path / f"a.{ending}", ending)
    drawn = (tmp_path / "a.svg").read_text("utf-8")
    assert "3 smaller groups" in drawn
    assert "x (1)" not in drawn
    assert "var(" not in drawn
    title = np.array(Image.open(tmp_path / "a.png").convert("L"))[40:100]
    assert (title < 100).mean() > 0.01
    assert (tmp_path / "a.pdf").read_bytes().startswith(b"%PDF")


def test_a_report_gives_its_reader_no_advice_about_options():
    sheet = made_up_sheet([[0.8, 0.1, 0.1]] * 400, 4)
    questions = ["What went well? Say why."] * 250 + ["What went badly?"] * 150
    findings = summary_of(sheet, 80, question=questions).findings()
    assert "`where`" in " ".join(findings.notices)
    assert findings.remarks == (
        'The rows answer several questions, and these findings are of "What went well? Say why.".',
    )
    assert "several questions" in findings.to_html() and "`where`" not in findings.to_html()


def test_a_line_break_in_a_warning_loses_none_of_its_words():
    warning = "The labels " + '"a", ' * 30 + "and b\nc say little."
    assert without_options(f"{warning} Give {option('labels')}.") == warning


def test_a_headline_starts_with_a_capital_though_its_label_has_none():
    sheet = made_up_sheet([[0.45, 0.45, 0.1]] * 400, 4)
    report = compose(summary_of(sheet, labels=["food", "staff", "noise"]).findings())
    assert report.title in {
        "“Food” and “staff” are the most common labels.",
        "“Staff” and “food” are the most common labels.",
    }
    assert capitalised("“iPhone” is common") == "“iPhone” is common"


def test_one_point_is_written_in_the_singular():
    assert [in_points(n) for n in (0.25, 0.98, 1.2)] == ["0.25 points", "1 point", "1.2 points"]
    assert in_points(-1, signed=True) == "−1 point"


def test_a_reversed_scale_is_named_from_its_lower_end():
    summary = summary_of(made_up_sheet([[0.5, 0.5]] * 100, 3), score=[1, 2, 3, 4, 5] * 20)
    tile = compose(summary.findings(scale="5-1")).tiles[1]
    assert tile[1:] == ("3.00", "where 1 is best", "From 100 scores, on a scale of 1 to 5")


def test_the_method_credits_no_model_where_people_labelled_every_row():
    sheet = made_up_sheet([[0.8, 0.2]] * 100 + [[0.2, 0.8]] * 100, 3)
    method = summary_of(sheet, 200, team=np.repeat([*"ab"], 100)).findings().method
    assert "People coded all of them." in method["To cite"]
    assert method["Differences"].startswith("1 comparison was made")


def test_a_group_that_is_no_period_keeps_its_name_above_its_quotes():
    sheet = made_up_sheet([[0.3, 0.25, 0.25, 0.2]] * 200 + [[0.4, 0.3, 0.3, 0]] * 800, 5)
    routes = ["A to B to C"] * 200 + ["D"] * 800
    findings = summary_of(sheet, 100, route=routes).findings("route")
    findings = replace(findings, findings=findings.of_kind("difference"))
    assert compose(findings).sections[-1].quotes[0].figure.endswith("for A to B to C")


def test_sentences_round_halves_as_the_slides_charts_do():
    assert [*map(percent, (0.125, 0.145, 0.465, 0.4649))] == ["13%", "15%", "47%", "46%"]
    assert in_points(-1.25) == "−1.3 points"


def test_a_slide_shows_no_negative_zero():
    effects = Effects([Point("noise", -1.2, -1.5, -0.9), Point("view", -0.03, -0.4, 0.3)])
    (series,) = plot_of(effects).series
    assert (series.values, series.error_bars) == ([-1.2, 0], ([0.3, 0.4], [0.3, 0.3]))
