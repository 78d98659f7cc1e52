"""From a sheet's findings to the sections of its report."""

from collections.abc import Iterator, Sequence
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
from handful.insight.reporting.report import Effects, Point, Priorities, Quotes, Report, Section
from handful.tables.periods import BLANK, period_named

_MOST_LABELS, _MOST_EFFECTS, _MOST_TRENDS, _MOST_NOTES, _MOST_QUOTED = 20, 12, 4, 4, 6
_RARE_TONE = 0.03  # the share of rows below which a neutral or a mixed tone is left off the charts
_FEWEST_FOR_A_LINE, _SHORT_NAME, _FEW_GROUPS, _QUOTES_EACH = 4, 24, 5, 2


def compose(results: Results) -> Report:
    sections = [_shares(results), *_drivers(results)]
    for column in results.breakdowns:
        sections += _of_column(results, column)
    sections += [*_new_subjects(results), *_quotes(results)]
    method = dict(results.method)
    if results.remarks:
        method |= {"Notes on the data": " ".join(results.remarks)}
    method[CITATION] = method.pop(CITATION)
    return Report(
        printable(results.title, 200),
        period_in_words(date.today().isoformat()),
        brief.title_of(results),
        _base(results),
        [*map(printable, results.cautions)],
        [*brief.tiles_of(results)],
        brief.brief_of(results),
        sections,
        {heading: printable(text) for heading, text in method.items()},
        _accuracy(results),
    )


def _base(results: Results) -> str:
    counts = results.counts
    words = f"Base: {counts.rows:,} {results.noun}"
    for column in results.in_time:
        periods = [group for group in results.breakdowns[column].groups if group != BLANK]
        if periods and period_named(start_of(periods[-1])):
            words += f", from {period_in_words(span(periods[0], periods[-1]))}"
            break
    words += f", weighted by {printable(counts.weight)}" * bool(counts.weight)
    words += f", where {printable(' and '.join(counts.where), 400)}" * bool(counts.where)
    return with_full_stop(words) + " Ranges are 95% intervals." * bool(counts.accuracy)


def _shares(results: Results) -> Section:
    chart, left_out = shares_chart(results.counts, _MOST_LABELS)
    kind, notes = "topic" if results.multi_label else "label", list[str]()
    title = brief.lead_in_words(results, None) or f"The share of each {kind}"
    subtitle = f"Share of all {results.noun} with each {kind}"
    if results.counts.tones:
        praise, complaints = (brief.lead_in_words(results, t) for t in ("positive", "negative"))
        title = "; ".join(filter(None, [praise, complaints])) or title
        if praise and praise.removesuffix("praise") == complaints.removesuffix("complaints"):
            title = f"{praise}, and also the most complaints"
        subtitle = f"Share of all {results.noun} that mention each topic, by its tone"
        subtitle += ", from the best liked down" * (not results.counts.parents)
    notes += ["Shares can add up to more than 100%."] * results.multi_label
    notes += [f"Not shown: {counted(left_out, f'smaller {kind}')}."] * bool(left_out)
    return Section(title, subtitle, chart, notes=[" ".join(notes)] * bool(notes))


def _drivers(results: Results) -> Iterator[Section]:
    if not (drivers := results.of_kind("driver")) or not (score := results.score):
        return
    drivers = [f for f in drivers if f.tone not in ("neutral", "mixed") or f.share >= _RARE_TONE]
    ranked = sorted(drivers, key=lambda f: (not f.is_clear, -abs(f.cost or 0)))
    worse = [finding for finding in drivers if (finding.cost or 0) > 0]
    if results.counts.tones:
        worse = [finding for finding in worse if finding.tone in ("negative", "mixed")]
        yield from _effects(results, [f for f in ranked if f.tone in ("negative", "mixed")], -1)
    else:
        yield from _effects(results, ranked, -1)
    worse = sorted(worse, key=lambda finding: (not finding.is_clear, -(finding.cost or 0)))[:9]
    if len(worse) > 1 and (costs := brief.costs_of(results)):
        first, *later = costs[:2]
        subtitle = (
            f"Over all {results.noun}, the mean is {points(first.cost or 0)} points worse for "
            f"{mentions(first.label, first.tone)}"
        )
        subtitle += "".join(f", and {points(f.cost or 0)} for {in_quotes(f.label)}" for f in later)
        dots = [_dot(finding, score.direction, False) for finding in worse]
        chart = Priorities([finding.share for finding in worse], dots)
        title = brief.cost_in_words(results) or first.headline
        yield Section(title, subtitle, chart, is_narrow=_are_short(dots))
    if results.counts.tones:
        yield from _effects(results, [f for f in ranked if f.tone in ("positive", "neutral")], 1)


def _effects(results: Results, drivers: Sequence[Finding], way: int) -> Iterator[Section]:
    """The title names the largest clear effect, of those that go this `way` if any do."""
    assert results.score
    direction, shown = results.score.direction, [*drivers[:_MOST_EFFECTS]]
    shown.sort(key=lambda finding: -way * direction * (finding.effect or 0))
    if not (clear := [finding for finding in shown if finding.is_clear]):
        return
    first = clear[0]
    change = (
        f"{points(abs(first.effect or 0))} points {'worse' if (first.cost or 0) > 0 else 'better'}"
    )
    title = f"{capitalised(results.noun)} with {mentions(first.label, first.tone)} score {change}"
    what = {"negative": "complaint", "positive": "kind of praise"}.get(first.tone or "", "topic")
    subtitle = f"The difference in the score with each {what if results.multi_label else 'label'}, "
    subtitle += f"where {results.score.best:g} is best"
    subtitle += ", so a plus is worse" * (direction < 0)
    notes = ["A link is not a cause."]
    notes += [f"Not shown: {len(drivers) - len(shown):,} more."] * (len(drivers) > len(shown))
    dots = [_dot(finding, direction, True) for finding in shown]
    yield Section(
        title, subtitle, Effects(dots), notes=[" ".join(notes)], is_narrow=_are_short(dots)
    )


def _dot(driver: Finding, direction: int, has_interval: bool) -> Point:
    """Without an interval, the effect has no sign either. `direction` is that of the scale."""
    assert driver.effect is not None
    ends = (driver.effect_low, driver.effect_high) if has_interval else (None, None)
    name = name_of(driver) if driver.tone in ("neutral", "mixed") else label_text(driver.label)
    is_gain, rows = direction * driver.effect > 0, brief.rows_behind(driver)
    value = driver.effect if has_interval else abs(driver.effect)
    return Point(name, value, *ends, "pos" if is_gain else "neg", rows, is_clear=driver.is_clear)


def _of_column(results: Results, column: str) -> Iterator[Section]:
    counts, in_time = results.breakdowns[column], column in results.in_time
    findings = [finding for finding in results.findings if finding.column == column]
    has_line = in_time and len(counts.groups.keys() - {BLANK}) >= _FEWEST_FOR_A_LINE
    if has_line:
        yield from _trends(results, column, findings)
        return
    if not counts.groups:
        return
    grid, name = grid_of(results.counts, counts, findings, in_time), printable(column, 90)
    title = f"Nothing clearly differs by {name}" if column in results.compared else f"By {name}"
    what = (
        "the complaint"
        if grid.colour == "neg"
        else "the topic"
        if results.multi_label
        else "the label"
    )
    further = [each.text for each in findings[1:_MOST_NOTES]]
    notes = [findings[0].detail, *further] if findings else []
    notes += ["▲ and ▼ mark what is clearly above or below the others."] * bool(findings)
    if (left_out := len(counts.groups.keys() - {BLANK}) + 1 - len(grid.headings)) > 0:
        notes.append(f"Not shown: {counted(left_out, 'smaller group')}.")
    is_narrow = len(grid.headings) <= _FEW_GROUPS and len(notes) < 4
    is_narrow &= all(len(line) <= _SHORT_NAME for line, _ in grid.lines)
    is_narrow &= all(len(word) <= 9 for heading, _ in grid.headings for word in heading.split())
    subtitle = f"Share of each group’s {results.noun} with {what}, by {name}"
    title = findings[0].headline if findings else title
    yield Section(
        title, subtitle, grid=grid, notes=notes, is_narrow=is_narrow, optional_notes=further
    )


def _trends(results: Results, column: str, findings: Sequence[Finding]) -> Iterator[Section]:
    counts = results.breakdowns[column]

    period = period_named(start_of(next(iter(counts.groups)))) or printable(column, 90)

    def subtitle(target: Target) -> str:
        return f"Share of {results.noun} with {mentions(*target)}, by {period}"

    for at, finding in enumerate(findings[:_MOST_TRENDS], 1):
        target = Target(finding.label, finding.tone)
        notes = [finding.detail]
        notes += (
            other.text for other in findings[_MOST_TRENDS:][:_MOST_NOTES] if at == _MOST_TRENDS
        )
        chart = trend_chart(counts, target, finding)
        yield Section(finding.headline, subtitle(target), chart, notes=notes, is_narrow=True)
    largest = brief.common_of(results, "negative") or brief.common_of(results, None)
    if largest and not findings:
        target = Target(largest[0].label, largest[0].tone)
        chart = trend_chart(counts, target)
        notes = ["Swings of this size can come by chance, from who happened to write."]
        title = "Nothing clearly rose or fell"
        yield Section(title, subtitle(target), chart, notes=notes, is_narrow=True)


def _new_subjects(results: Results) -> Iterator[Section]:
    for subject in results.new_subjects:
        figure, rows = f"{percent(subject.share)} of {results.noun}", brief.rows_behind(subject)
        quotes = [Quotes(joined(subject.words[:2]) or "New", figure, rows, subject.quotes)]
        yield Section(
            subject.headline, subject.detail, quotes=quotes * bool(subject.quotes), is_narrow=True
        )


def _quotes(results: Results) -> Iterator[Section]:
    """The costliest labels come first, and then the commonest and those that differ."""
    quoted: dict[Target, Quotes] = {}
    for finding in (*results.of_kind("driver"), *results.of_kind("common"), *results.findings):
        if finding.quotes and (target := Target(finding.label, finding.tone)) not in quoted:
            where = (
                f"for {period_in_words(finding.group, True)}"
                if finding.group
                else f"of {results.noun}"
            )
            figure, rows = f"{percent(finding.share)} {where}", brief.rows_behind(finding)
            quoted[target] = Quotes(name_of(target), figure, rows, finding.quotes[:_QUOTES_EACH])
    if shown := [*quoted.values()][:_MOST_QUOTED]:
        subtitle = f"Typical {results.noun}, with the passage that earned the label"
        yield Section("In their own words", subtitle, quotes=shown[: max(3, len(shown) // 3 * 3)])


def _accuracy(results: Results) -> list[list[str]]:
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
