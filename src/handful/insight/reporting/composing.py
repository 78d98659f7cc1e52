"""From a sheet's findings to the sections of its report."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date

from handful.core.errors import counted, with_full_stop
from handful.core.labels import label_text
from handful.core.printable import printable
from handful.insight.counting.scored import Target
from handful.insight.findings.finding import Finding
from handful.insight.findings.methods import CITATION
from handful.insight.findings.results import Results
from handful.insight.findings.sentences import (
    capitalised,
    in_points,
    in_quotes,
    joined,
    mentions,
    percent,
    period_in_words,
    points,
)
from handful.insight.findings.timeline import span, start_of
from handful.insight.reporting import brief
from handful.insight.reporting.count_charts import grid_of, name_of, shares_chart, trend_chart
from handful.insight.reporting.report import (
    Effects,
    Grid,
    Point,
    Priorities,
    Quotes,
    Report,
    Section,
)
from handful.tables.periods import BLANK, period_named

_MOST_LABELS, _MOST_EFFECTS, _MOST_PRIORITIES = 20, 12, 9
_MOST_TRENDS, _MOST_NOTES, _MOST_QUOTED = 4, 4, 6
_RARE_TONE = 0.03  # the share of rows below which a neutral or a mixed tone is left off the charts
_FEWEST_FOR_A_LINE, _SHORT_NAME, _FEW_GROUPS, _QUOTES_EACH = 4, 24, 5, 2
_HALF_PAGE_LETTERS = 28  # So many letters fit across a table's headings in half a printed page.


def compose(results: Results) -> Report:
    """Arrange a sheet's findings as a report."""
    sections = [_shares_section(results), *_driver_sections(results)]
    for column, counts in results.breakdowns.items():
        if column in results.in_time and len(counts.groups.keys() - {BLANK}) >= _FEWEST_FOR_A_LINE:
            sections += _trend_sections(results, column)
        elif counts.groups:
            sections.append(_grid_section(results, column))
    sections += [*_subject_sections(results), *_quote_sections(results)]
    method = dict(results.method)
    if results.remarks:
        method["Notes on the data"] = " ".join(results.remarks)
    method[CITATION] = method.pop(CITATION)  # The slides expect it to come last.
    return Report(
        name=printable(results.title, 200),
        date=period_in_words(date.today().isoformat()),
        title=brief.title_of(results),
        base=_base(results),
        cautions=[*map(printable, results.cautions)],
        tiles=[*brief.tiles_of(results)],
        brief=brief.brief_of(results),
        sections=sections,
        method={heading: printable(text) for heading, text in method.items()},
        accuracy=_accuracy_table(results),
    )


def _base(results: Results) -> str:
    """Say which rows the report covers."""
    counts = results.counts
    words = f"Base: {counts.rows:,} {results.noun}"
    for column in results.in_time:
        periods = [group for group in results.breakdowns[column].groups if group != BLANK]
        if periods and period_named(start_of(periods[-1])):
            words += f", from {period_in_words(span(periods[0], periods[-1]))}"
            break
    if counts.weight:
        words += f", weighted by {printable(counts.weight)}"
    if counts.where:
        words += f", where {printable(' and '.join(counts.where), 400)}"
    words = with_full_stop(words)
    return f"{words} Ranges are 95% intervals." if counts.accuracy else words


def _shares_section(results: Results) -> Section:
    chart, left_out = shares_chart(results.counts, _MOST_LABELS)
    kind = brief.label_noun(results)
    title = brief.lead_in_words(results, None) or f"The share of each {kind}"
    subtitle = f"Share of all {results.noun} with each {kind}"
    if results.counts.tones:
        praise, complaints = (brief.lead_in_words(results, t) for t in ("positive", "negative"))
        title = ". ".join(filter(None, [praise, complaints])) or title
        if praise and praise.removesuffix("praise") == complaints.removesuffix("complaints"):
            title = f"{praise}, and also the most complaints"
        subtitle = f"Share of all {results.noun} that mention each topic, by its tone"
        if not results.counts.parents:
            subtitle += ", from the best liked down"
    notes = []
    if results.multi_label:
        notes.append("Shares can add up to more than 100%.")
    if left_out:
        notes.append(f"Not shown: {counted(left_out, f'smaller {kind}')}.")
    return Section(title, subtitle, chart, notes=[" ".join(notes)] if notes else [])


def _driver_sections(results: Results) -> Iterator[Section]:
    """Yield the effects on the score and the priorities. With tones, praise has its own chart."""
    drivers = [
        finding
        for finding in results.of_kind("driver")
        if finding.tone not in ("neutral", "mixed") or finding.share >= _RARE_TONE
    ]
    drivers.sort(key=lambda finding: (not finding.is_clear, -abs(finding.cost or 0)))
    others = [finding for finding in drivers if finding.tone not in ("positive", "neutral")]
    praise = [finding for finding in drivers if finding.tone in ("positive", "neutral")]
    yield from _effects_section(results, others, best_first=False)
    yield from _priorities_section(results, [f for f in others if (f.cost or 0) > 0])
    yield from _effects_section(results, praise, best_first=True)


def _effects_section(
    results: Results, drivers: Sequence[Finding], best_first: bool
) -> Iterator[Section]:
    """Chart the drivers' effects, if any is clear. The title names the first clear one."""
    shown = [*drivers[:_MOST_EFFECTS]]
    if not (score := results.score) or not any(finding.is_clear for finding in shown):
        return
    shown.sort(key=lambda finding: score.direction * (finding.effect or 0), reverse=best_first)
    first = next(finding for finding in shown if finding.is_clear)
    way = "worse" if (first.cost or 0) > 0 else "better"
    change = f"{in_points(abs(first.effect or 0))} {way}"
    title = f"{capitalised(results.noun)} with {mentions(first.label, first.tone)} score {change}"
    kinds = {"negative": "complaint", "positive": "kind of praise"}
    kind = kinds.get(first.tone or "", brief.label_noun(results))
    subtitle = f"The difference in the score with each {kind}, where {score.best:g} is best"
    if score.direction < 0:
        subtitle += ", so a plus is worse"
    note = "A link is not a cause."
    if len(drivers) > len(shown):
        note += f" Not shown: {len(drivers) - len(shown):,} more."
    dots = [_dot(finding, score.direction) for finding in shown]
    yield Section(title, subtitle, Effects(dots), notes=[note], is_narrow=_are_short(dots))


def _priorities_section(results: Results, harmful: Sequence[Finding]) -> Iterator[Section]:
    """Chart how often each harmful label comes up against what it costs, if there are several."""
    shown, costs = harmful[:_MOST_PRIORITIES], brief.costs_of(results)
    if len(shown) < 2 or not costs or not (score := results.score):
        return
    first = costs[0]
    subtitle = (
        f"Over all {results.noun}, the mean is {in_points(first.cost or 0)} worse for "
        f"{mentions(first.label, first.tone)}"
    )
    if len(costs) > 1:
        subtitle += f", and {points(costs[1].cost or 0)} for {in_quotes(costs[1].label)}"
    dots = [_dot(finding, score.direction) for finding in shown]
    dots = [replace(dot, value=abs(dot.value), low=None, high=None) for dot in dots]
    chart = Priorities([finding.share for finding in shown], dots)
    title = brief.cost_in_words(results) or first.headline
    yield Section(title, subtitle, chart, is_narrow=_are_short(dots))


def _dot(driver: Finding, direction: int) -> Point:
    """Return a driver's effect as a point. `direction` is 1 if a higher score is better."""
    assert driver.effect is not None
    name = name_of(driver) if driver.tone in ("neutral", "mixed") else label_text(driver.label)
    return Point(
        name,
        driver.effect,
        driver.effect_low,
        driver.effect_high,
        colour="pos" if direction * driver.effect > 0 else "neg",
        rows=brief.rows_behind(driver),
        is_clear=driver.is_clear,
    )


def _grid_section(results: Results, column: str) -> Section:
    counts, name = results.breakdowns[column], printable(column, 90)
    findings = [finding for finding in results.findings if finding.column == column]
    grid = grid_of(results.counts, counts, findings, column in results.in_time)
    further, notes = [finding.text for finding in findings[1:_MOST_NOTES]], []
    if findings:
        title = findings[0].headline
        key = "▲ and ▼ mark what is clearly above or below the others."
        notes = [findings[0].detail, *further, key]
    elif column in results.compared:
        title = f"Nothing clearly differs by {name}"
    else:
        title = f"By {name}"
    groups_shown = len(grid.headings) - 1  # The last heading is that of all rows.
    if (left_out := len(counts.groups.keys() - {BLANK}) - groups_shown) > 0:
        notes.append(f"Not shown: {counted(left_out, 'smaller group')}.")
    kind = "complaint" if grid.colour == "neg" else brief.label_noun(results)
    return Section(
        title,
        f"Share of each group’s {results.noun} with the {kind}, by {name}",
        grid=grid,
        notes=notes,
        is_narrow=_fits_half_a_page(grid) and len(notes) < 4,
        optional_notes=further,
    )


def _fits_half_a_page(grid: Grid) -> bool:
    """Return whether a table fits half of a printed A4 page, with no heading broken in a word."""
    longest_word = _HALF_PAGE_LETTERS // max(1, len(grid.headings))
    return (
        len(grid.headings) <= _FEW_GROUPS
        and all(len(name) <= _SHORT_NAME for name, _ in grid.lines)
        and all(
            len(word) <= longest_word for heading, _ in grid.headings for word in heading.split()
        )
    )


def _trend_sections(results: Results, column: str) -> Iterator[Section]:
    """Yield a line chart for each main change or, if nothing changed, for the largest label."""
    counts = results.breakdowns[column]
    findings = [finding for finding in results.findings if finding.column == column]
    period = period_named(start_of(next(iter(counts.groups)))) or printable(column, 90)

    def subtitle(target: Target) -> str:
        return f"Share of {results.noun} with {mentions(*target)}, by {period}"

    for number, finding in enumerate(findings[:_MOST_TRENDS], 1):
        target, notes = Target(finding.label, finding.tone), [finding.detail]
        if number == _MOST_TRENDS:  # The changes that get no chart are told under the last one.
            notes += [other.text for other in findings[_MOST_TRENDS:][:_MOST_NOTES]]
        chart = trend_chart(counts, target, finding)
        yield Section(finding.headline, subtitle(target), chart, notes=notes, is_narrow=True)
    largest = brief.common_of(results, "negative") or brief.common_of(results, None)
    if largest and not findings:
        target = Target(largest[0].label, largest[0].tone)
        chart = trend_chart(counts, target)
        notes = ["Swings of this size can come by chance, from who happened to write."]
        title = "Nothing clearly rose or fell"
        yield Section(title, subtitle(target), chart, notes=notes, is_narrow=True)


def _subject_sections(results: Results) -> Iterator[Section]:
    for subject in results.new_subjects:
        figure, rows = f"{percent(subject.share)} of {results.noun}", brief.rows_behind(subject)
        heading = joined(subject.words[:2]) or "New"
        quotes = [Quotes(heading, figure, rows, subject.quotes)] if subject.quotes else []
        yield Section(subject.headline, subject.detail, quotes=quotes, is_narrow=True)


def _quote_sections(results: Results) -> Iterator[Section]:
    """Quote the costliest labels first, and then the commonest and those that differ."""
    quoted: dict[Target, Quotes] = {}
    for finding in (*results.of_kind("driver"), *results.of_kind("common"), *results.findings):
        target = Target(finding.label, finding.tone)
        if not finding.quotes or target in quoted:
            continue
        where = f"of {results.noun}"
        if finding.group and finding.column in results.in_time:
            where = f"for {period_in_words(finding.group, is_short=True)}"
        elif finding.group:
            where = f"for {printable(finding.group, 90)}"
        figure, rows = f"{percent(finding.share)} {where}", brief.rows_behind(finding)
        quoted[target] = Quotes(name_of(target), figure, rows, finding.quotes[:_QUOTES_EACH])
    if shown := [*quoted.values()][:_MOST_QUOTED]:
        subtitle = f"Typical {results.noun}, with the passage that earned the label"
        # The sets stand in rows of three, and a second row is shown only if it is full.
        yield Section("In their own words", subtitle, quotes=shown[: max(3, len(shown) // 3 * 3)])


def _accuracy_table(results: Results) -> list[list[str]]:
    if not results.audit:
        return []
    lines = [["Label", "Rows in the audit", "Recall", "Precision"]]
    for check in results.audit.labels:
        shares = (
            "–" if share is None else percent(share) for share in (check.recall, check.precision)
        )
        lines.append([printable(check.label, 90), f"{check.rows:,}", *shares])
    return lines


def _are_short(dots: Sequence[Point]) -> bool:
    return all(len(dot.name) <= _SHORT_NAME for dot in dots)
