"""Gathering all of a sheet's findings."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from handful.core.errors import counted, option, quoted
from handful.core.notices import note, warn
from handful.insight.counting.breakdown import Breakdown
from handful.insight.counting.more_rows import rows_to_check
from handful.insight.counting.scored import Scored
from handful.insight.findings.accuracy import check_against_audit
from handful.insight.findings.drivers import find_drivers
from handful.insight.findings.finding import Finding
from handful.insight.findings.methods import describe_method, describe_scale
from handful.insight.findings.quotes import Quoter
from handful.insight.findings.results import Results
from handful.insight.findings.score import summarise_score
from handful.insight.findings.search import Search
from handful.insight.findings.sentences import Writer
from handful.tables.comparisons import FEWEST_ROWS
from handful.tables.names import name_key
from handful.tables.splits import Split

_QUOTED_DRIVERS, _FEW_UNITS = 2, 10


def gather_findings(scored: Scored, split: Split, noun: str, has_quotes: bool) -> Results:
    """Return the findings without a title or notices. `split` covers the whole sheet."""
    breakdown = audited = Breakdown(scored, split)
    is_corrected = not audited.whole.figures.unaudited[0, 0]
    if not is_corrected:
        # Corrected and raw shares cannot be compared, so all are shown raw.
        breakdown = Breakdown(scored.without_audit(), split)
    score = None
    if split.score:
        score = summarise_score(split.score, split.weights * split.kept, split.units)
        reversed_scale = option("scale", f"{score.best:g} to {score.worst:g}")
        note(f"The score {describe_scale(score)} To reverse it, give {reversed_scale}.")
    writer = Writer(noun, is_corrected, score)
    search = Search(breakdown, audited, writer, Quoter(scored) if has_quotes else None)
    columns = breakdown.split.by
    common, drivers = search.common(), _drivers(search, split)
    contrasts, tests = search.contrasts(columns)
    for column in columns:
        if split.is_asked and column.name not in tests:
            warn(
                f"Nothing was compared by {quoted(column.name)}: it needs two groups of "
                f"{FEWEST_ROWS} rows."
            )
    dated = [column for column in columns if column.in_time and column.name in tests]
    results = Results(
        title="",
        findings=(*common, *contrasts, *drivers),
        new_subjects=(*search.subjects(dated[0]),) if dated else (),
        counts=breakdown.counts(()),
        breakdowns={column.name: breakdown.counts([column]) for column in split.by},
        in_time=tuple(column.name for column in columns if column.in_time),
        compared=(*tests,),
        corrected=is_corrected,
        rows_to_check=0 if is_corrected else rows_to_check(scored),
        notices=(),
        cautions=(),
        score=score,
        cluster=split.cluster,
        units=len(np.unique(breakdown.split.units[breakdown.split.kept])),
        audit=check_against_audit(scored),
        labelled=int(scored.evidence.labelled.sum()),
        multi_label=not scored.evidence.kind.is_single,
        noun=noun,
    )
    if split.cluster:
        note(
            f"Rows with the same {quoted(split.cluster)} count as one unit, of "
            f"{counted(results.units, 'unit')}. To count each row, give {option('cluster', '')}."
        )
    if split.cluster and results.units < _FEW_UNITS:
        warn(
            f"The rows come from only {counted(results.units, 'unit')}, so differences are hard "
            "to show, and the effects' intervals are rough."
        )
    return replace(results, method=describe_method(results, scored, tests))


def _drivers(search: Search, split: Split) -> Sequence[Finding]:
    """Return the score's drivers in words, with quotes for the costliest."""
    score, summary, unaided = split.score, search.writer.score, search.audited
    if score is None or summary is None:
        return []
    scored = unaided.scored
    read = [column for column in scored.context_columns if name_key(column) == name_key(score.name)]
    # A model that read the score as context would make the score explain itself.
    if read and scored.model:
        unaided = Breakdown(scored.model.without_context(read[0]), split)
    drivers, is_single = [], scored.evidence.kind.is_single
    for at, finding in enumerate(find_drivers(search.breakdown, unaided, score, summary)):
        finding = search.writer.driver(finding, is_single)
        is_quoted = at < _QUOTED_DRIVERS and finding.is_clear
        drivers.append(search.with_quotes(finding, unaided.split.kept) if is_quoted else finding)
    return drivers
