"""The top of a report: its title, its headline figures and its few main sentences."""

from collections.abc import Iterator, Sequence

from handful.core.answers import Tone
from handful.core.errors import counted
from handful.core.labels import label_text
from handful.core.printable import printable
from handful.insight.findings.finding import Finding, Subject
from handful.insight.findings.results import Results
from handful.insight.findings.sentences import (
    capitalised,
    effect_in_words,
    in_quotes,
    joined,
    mentions,
    percent,
    percent_range,
    points,
    with_range,
)
from handful.insight.reporting.report import Rows, Statement, Tile

_MOST_STATEMENTS, _MOST_NAMED, _LONGEST_TITLE = 6, 3, 100


def rows_behind(statement: Finding | Subject) -> Rows:
    if isinstance(statement, Subject):
        return Rows(places=statement.places)
    return Rows(
        label_text(statement.label), statement.tone, statement.column or "", statement.groups
    )


def common_of(results: Results, tone: Tone | None) -> list[Finding]:
    return [finding for finding in results.of_kind("common") if finding.tone == tone]


def costs_of(results: Results) -> list[Finding]:
    """The drivers that clearly make the score worse, the costliest first."""
    return [f for f in results.of_kind("driver") if f.is_clear and (f.cost or 0) > 0]


def gains_of(results: Results) -> list[Finding]:
    return [f for f in results.of_kind("driver")[::-1] if f.is_clear and (f.cost or 0) < 0]


def lead_in_words(results: Results, tone: Tone | None) -> str:
    """Say which labels are commonest, or draw most of a tone. It names all that could be first."""
    if not (leading := [finding for finding in common_of(results, tone) if finding.is_leading]):
        return ""
    if len(leading) == 1:
        return leading[0].headline
    names, among = _names(leading), "among " * (len(leading) > _MOST_NAMED)
    if tone is None:
        return f"{names} are {among}the most common {'topics' if results.multi_label else 'labels'}"
    what = "praise" if tone == "positive" else "complaints"
    return f"{names} draw {'much of the' if among else 'the most'} {what}"


def cost_in_words(results: Results) -> str:
    if not (leading := [finding for finding in costs_of(results) if finding.is_leading]):
        return ""
    tones = {finding.tone for finding in leading}
    subject = joined([mentions(finding.label, finding.tone) for finding in leading[:_MOST_NAMED]])
    if tones == {"negative"}:
        subject = f"complaints about {_names(leading)}"
    is_plural = len(leading) > 1 or not (subject.startswith(("“", "praise")))
    how = "much" if len(leading) > _MOST_NAMED else "the most"
    return capitalised(f"{subject} {'cost' if is_plural else 'costs'} {how}")


def title_of(results: Results) -> str:
    first = lead_in_words(results, "positive") or lead_in_words(results, None)
    leading = {finding.label for finding in common_of(results, None) if finding.is_leading}
    contrasts = (
        f.headline for f in results.of_kind("difference", "trend") if f.label not in leading
    )
    second = cost_in_words(results) or lead_in_words(results, "negative") or next(contrasts, "")
    parts = [part for part in (first, second) if part] or [f"What the {results.noun} say"]
    if len("".join(parts)) > _LONGEST_TITLE:
        parts = [second if results.score or results.counts.tones else first]
    return " ".join(f"{part or first}." for part in parts)


def tiles_of(results: Results) -> Iterator[Tile]:
    counts, score = results.counts, results.score
    labelled = f"{results.labelled:,} labelled by a person" + " in all" * bool(counts.where)
    yield Tile(capitalised(results.noun), f"{counts.rows:,}", note=labelled)
    if score:
        scale = f"out of {score.best:g}" if score.direction > 0 else f"where {score.best:g} is best"
        note = f"From {score.rows:,} scores, on a scale of {score.worst:g} to {score.best:g}"
        note += ", also of rows with no comment" * (score.rows > counts.rows)
        yield Tile(
            "Mean score", f"{score.mean:.{1 + (abs(score.best - score.worst) < 7)}f}", scale, note
        )
    if score and score.nps is not None:
        shares = percent(score.promoters or 0), percent(score.detractors or 0)
        nps = f"{round(score.nps):+}".replace("-", "−")
        yield Tile("NPS", nps, note="{} promoters, {} detractors".format(*shares))
    elif counts.blank:
        yield Tile("Set aside", f"{counts.blank:,}", note="Empty, or saying nothing")
    if not score:
        kind = "Topics" if results.multi_label else "Labels"
        yield Tile(kind, f"{len(counts.counts):,}", note="In the codebook")
    audit = results.audit
    measured = f"Measured on {counted(audit.rows if audit else counts.audited, 'random row')}"
    if results.multi_label and results.corrected and audit and audit.kappa is not None:
        yield Tile("Model’s agreement with a person", f"{audit.kappa:.2f}", "kappa", measured)
    elif accuracy := counts.accuracy:
        ends = percent_range(accuracy.low, accuracy.high)
        yield Tile("Model’s accuracy", percent(accuracy.estimate), ends, measured)
    elif not results.corrected:
        yield Tile("Model’s accuracy", "?", note="Not measured yet")


def brief_of(results: Results) -> list[Statement]:
    tones: Sequence[Tone | None] = ("positive", "negative") if results.counts.tones else (None,)
    statements = [_of_common(results, tone) for tone in tones if common_of(results, tone)]
    if costs := costs_of(results):
        statements.append(_of_costs(results, costs))
    if gains := gains_of(results) if not (costs and results.counts.tones) else []:
        statements.append(_of(gains[0]))
    if results.score and not results.of_kind("driver"):
        headline = (
            f"No {'topic' if results.multi_label else 'label'} is clearly linked to the score."
        )
        statements.append(Statement(headline, "A small link could be hidden by chance."))
    contrasts = results.of_kind("difference", "trend")
    # Each column's main finding comes first, and a label is told once for each column.
    firsts = {finding.column: finding for finding in reversed(contrasts)}.values()
    mains = {(f.column, f.label): f for f in reversed(contrasts)}.values()
    ordered = sorted((f for f in contrasts if f in mains), key=lambda each: each not in firsts)
    subjects = [*map(_of, results.new_subjects[:1])]
    statements += map(_of, ordered[: _MOST_STATEMENTS - len(statements) - len(subjects)])
    statements += subjects
    if results.level and len(statements) < _MOST_STATEMENTS:
        columns = joined([*map(printable, results.level)], "or")
        hidden = "A small difference could be hidden by chance."
        statements.append(Statement(f"Nothing clearly differs by {columns}.", hidden))
    return statements


def sentences_of(results: Results) -> list[str]:
    """The brief as plain text, and then the differences and trends that it has no room for."""
    later = [*map(_of, results.of_kind("difference", "trend")), *map(_of, results.new_subjects)]
    return [f"{each.headline} {each.detail}" for each in dict.fromkeys(brief_of(results) + later)]


def _of(statement: Finding | Subject) -> Statement:
    return Statement(f"{statement.headline}.", statement.detail, rows_behind(statement))


def _of_common(results: Results, tone: Tone | None) -> Statement:
    first, *others = common_of(results, tone)[:_MOST_NAMED]
    if not any(other.is_leading for other in others):
        after = joined(
            [f"{in_quotes(other.label)} is in {percent(other.share)}" for other in others]
        )
        return _of(first)._replace(
            detail=first.detail + (f" {after}." if after and not tone else "")
        )
    verb = {None: "mention", "positive": "praise"}.get(tone, "complain about")
    verb = verb if results.multi_label else "are"
    figures = [
        f"{with_range(other)} {in_quotes(other.label)}" for other in others if other.is_leading
    ]
    opening = f"{with_range(first, f'of {results.noun}')} {verb} {in_quotes(first.label)}"
    detail = joined([opening, *figures]) + ("." if results.corrected else " (uncorrected).")
    return Statement(f"{lead_in_words(results, tone)}.", detail, rows_behind(first))


def _of_costs(results: Results, costs: Sequence[Finding]) -> Statement:
    leading, headline = [finding for finding in costs if finding.is_leading], cost_in_words(results)
    if len(leading) < 2:
        return _of(costs[0])._replace(headline=f"{headline or costs[0].headline}.")
    shown = leading[:_MOST_NAMED]
    each = joined([effect_in_words(finding, "worse") for finding in shown])
    total = points(sum(finding.cost or 0 for finding in shown))
    detail = f"Such {results.noun} score {each}. Together they cost the mean {total} points"
    detail += "." if results.corrected else " (uncorrected)."
    return Statement(f"{headline}.", detail, rows_behind(shown[0]))


def _names(findings: Sequence[Finding]) -> str:
    return joined([in_quotes(finding.label) for finding in findings[:_MOST_NAMED]])
