"""The top of a report: its title, its headline figures and its few main sentences."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from handful.core.answers import Tone
from handful.core.errors import counted
from handful.core.labels import Label, label_text
from handful.core.printable import printable
from handful.insight.findings.finding import Finding, Subject
from handful.insight.findings.results import Results
from handful.insight.findings.score import ScoreSummary
from handful.insight.findings.sentences import (
    capitalised,
    effect_in_words,
    in_points,
    in_quotes,
    joined,
    mentions,
    percent,
    percent_range,
    with_range,
)
from handful.insight.reporting.report import Rows, Statement, Tile

_MOST_STATEMENTS, _MOST_NAMED, _LONGEST_TITLE = 6, 3, 100


def label_noun(results: Results) -> str:
    """Return what the report calls a label, which is a topic if a row may have several."""
    return "topic" if results.multi_label else "label"


def rows_behind(statement: Finding | Subject) -> Rows:
    """Return the filter that finds the rows which a statement is about."""
    if isinstance(statement, Subject):
        return Rows(places=statement.places)
    return Rows(
        label_text(statement.label), statement.tone, statement.column or "", statement.groups
    )


def common_of(results: Results, tone: Tone | None) -> list[Finding]:
    return [finding for finding in results.of_kind("common") if finding.tone == tone]


def costs_of(results: Results) -> list[Finding]:
    """Return the drivers that clearly make the score worse, the costliest first."""
    return [f for f in results.of_kind("driver") if f.is_clear and (f.cost or 0) > 0]


def _gains_of(results: Results) -> list[Finding]:
    return [f for f in results.of_kind("driver")[::-1] if f.is_clear and (f.cost or 0) < 0]


def lead_in_words(results: Results, tone: Tone | None) -> str:
    """Say which labels are commonest, or draw most of a tone, naming all that could be first."""
    if not (leading := [finding for finding in common_of(results, tone) if finding.is_leading]):
        return ""
    if len(leading) == 1:
        return leading[0].headline
    names, names_all = capitalised(_names(leading)), len(leading) <= _MOST_NAMED
    if tone is None:
        rank = "the most" if names_all else "among the most"
        return f"{names} are {rank} common {label_noun(results)}s"
    what = "praise" if tone == "positive" else "complaints"
    return f"{names} draw {'the most' if names_all else 'much of the'} {what}"


def cost_in_words(results: Results) -> str:
    """Say which labels cost the score most, naming all that could be first."""
    if not (leading := [finding for finding in costs_of(results) if finding.is_leading]):
        return ""
    if all(finding.tone == "negative" for finding in leading):
        subject = f"complaints about {_names(leading)}"
    else:
        subject = joined([mentions(each.label, each.tone) for each in leading[:_MOST_NAMED]])
    is_plural = len(leading) > 1 or leading[0].tone not in (None, "positive")
    how = "much" if len(leading) > _MOST_NAMED else "the most"
    return capitalised(f"{subject} {'cost' if is_plural else 'costs'} {how}")


def title_of(results: Results) -> str:
    """Return the report's title: what is commonest or best liked, and what is worst or differs."""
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
    """Yield the headline figures: the rows, any score, and how accurate the model is."""
    counts, score = results.counts, results.score
    labelled = f"{results.labelled:,} labelled directly"
    if counts.where:
        labelled += " in all"
    yield Tile(capitalised(results.noun), f"{counts.rows:,}", note=labelled)
    if score:
        yield _mean_tile(score, counts.rows)
    if score and score.nps is not None:
        nps = f"{round(score.nps):+}".replace("-", "−")
        promoters, detractors = percent(score.promoters or 0), percent(score.detractors or 0)
        yield Tile("NPS", nps, note=f"{promoters} promoters, {detractors} detractors")
    elif counts.blank:
        yield Tile("Set aside", f"{counts.blank:,}", note="Empty, or saying nothing")
    if not score:
        name = capitalised(f"{label_noun(results)}s")
        yield Tile(name, f"{len(counts.counts):,}", note="In the codebook")
    if accuracy := _accuracy_tile(results):
        yield accuracy


def _mean_tile(score: ScoreSummary, comments: int) -> Tile:
    scale = f"out of {score.best:g}" if score.direction > 0 else f"where {score.best:g} is best"
    low, high = sorted([score.worst, score.best])
    note = f"From {score.rows:,} scores, on a scale of {low:g} to {high:g}"
    if score.rows > comments:
        note += ", also of rows with no comment"
    digits = 2 if abs(score.best - score.worst) < 7 else 1
    return Tile("Mean score", f"{score.mean:.{digits}f}", scale, note)


def _accuracy_tile(results: Results) -> Tile | None:
    audit, counts = results.audit, results.counts
    measured = f"Measured on {counted(audit.rows if audit else counts.audited, 'random row')}"
    if results.multi_label and results.corrected and audit and audit.kappa is not None:
        return Tile("Model’s agreement", f"{audit.kappa:.2f}", "kappa", measured)
    if accuracy := counts.accuracy:
        ends = percent_range(accuracy.low, accuracy.high)
        return Tile("Model’s accuracy", percent(accuracy.estimate), ends, measured)
    return None if results.corrected else Tile("Model’s accuracy", "?", note="Not measured yet")


def brief_of(results: Results) -> list[Statement]:
    """Return the few main statements: what is common, what moves the score, and what differs."""
    tones: Sequence[Tone | None] = ("positive", "negative") if results.counts.tones else (None,)
    statements = [_common_statement(results, tone) for tone in tones if common_of(results, tone)]
    costs, gains = costs_of(results), _gains_of(results)
    if costs:
        statements.append(_cost_statement(results, costs))
    if gains and not (costs and results.counts.tones):
        statements.append(_statement(gains[0]))
    if results.score and not results.of_kind("driver"):
        headline = f"No {label_noun(results)} is clearly linked to the score."
        statements.append(Statement(headline, "A small link could be hidden by chance."))
    subjects = [*map(_statement, results.new_subjects[:1])]
    room = _MOST_STATEMENTS - len(statements) - len(subjects)
    statements += map(_statement, _main_contrasts(results)[:room])
    statements += subjects
    if results.level and len(statements) < _MOST_STATEMENTS:
        columns = joined([*map(printable, results.level)], "or")
        hidden = "A small difference could be hidden by chance."
        statements.append(Statement(f"Nothing clearly differs by {columns}.", hidden))
    return statements


def _main_contrasts(results: Results) -> list[Finding]:
    """Return each column's main finding, and then the main one on each other label there."""
    firsts, others = list[Finding](), list[Finding]()
    labels_by_column = defaultdict[str | None, set[Label]](set)
    for finding in results.of_kind("difference", "trend"):
        labels = labels_by_column[finding.column]
        if not labels:
            firsts.append(finding)
        elif finding.label not in labels:
            others.append(finding)
        labels.add(finding.label)
    return firsts + others


def sentences_of(results: Results) -> list[str]:
    """Return the brief as plain text, then the differences and trends that it has no room for."""
    later = [
        *map(_statement, results.of_kind("difference", "trend")),
        *map(_statement, results.new_subjects),
    ]
    return [f"{each.headline} {each.detail}" for each in dict.fromkeys(brief_of(results) + later)]


def _statement(statement: Finding | Subject) -> Statement:
    return Statement(f"{statement.headline}.", statement.detail, rows_behind(statement))


def _common_statement(results: Results, tone: Tone | None) -> Statement:
    first, *others = common_of(results, tone)[:_MOST_NAMED]
    if not any(other.is_leading for other in others):
        statement = _statement(first)
        if tone or not others:
            return statement
        shares = [f"{in_quotes(other.label)} is in {percent(other.share)}" for other in others]
        return statement._replace(detail=f"{first.detail} {capitalised(joined(shares))}.")
    verb = "are"
    if results.multi_label:
        verb = {None: "mention", "positive": "praise"}.get(tone, "complain about")
    figures = [
        f"{with_range(other)} {in_quotes(other.label)}" for other in others if other.is_leading
    ]
    opening = f"{with_range(first, f'of {results.noun}')} {verb} {in_quotes(first.label)}"
    detail = joined([opening, *figures]) + ("." if results.corrected else " (uncorrected).")
    return Statement(f"{lead_in_words(results, tone)}.", detail, rows_behind(first))


def _cost_statement(results: Results, costs: Sequence[Finding]) -> Statement:
    leading, headline = [finding for finding in costs if finding.is_leading], cost_in_words(results)
    if len(leading) < 2:
        return _statement(costs[0])._replace(headline=f"{headline or costs[0].headline}.")
    shown = leading[:_MOST_NAMED]
    effects = joined([effect_in_words(finding, "worse") for finding in shown])
    total = in_points(sum(finding.cost or 0 for finding in shown))
    detail = f"Such {results.noun} score {effects}. Together they cost the mean {total}"
    detail += "." if results.corrected else " (uncorrected)."
    return Statement(f"{headline}.", detail, rows_behind(shown[0]))


def _names(findings: Sequence[Finding]) -> str:
    return joined([in_quotes(finding.label) for finding in findings[:_MOST_NAMED]])
