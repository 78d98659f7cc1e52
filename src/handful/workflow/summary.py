"""Counts, accuracy, findings and notices, as data. Every face presents a `Summary`."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from handful.core.audit import Audit
from handful.core.embedded import Embed
from handful.core.errors import HandfulError, Spelling, counted, in_python, option, quoted, spelled
from handful.core.labels import Answer, Label
from handful.core.machine import limited_to
from handful.core.masking import mask_contacts
from handful.core.model import Predictor
from handful.core.notices import collect_warnings, warn
from handful.insight.counting.breakdown import Breakdown, most_groups, require_few_groups
from handful.insight.counting.counts import Counts
from handful.insight.counting.scored import Scored
from handful.insight.findings.methods import describe_method, rows_to_check
from handful.insight.findings.quotes import Quoter
from handful.insight.findings.results import Findings
from handful.insight.findings.search import Search
from handful.insight.findings.timeline import join_thin_periods, without_examples
from handful.project.exporting import batch_name
from handful.project.locating import title_of
from handful.project.work import Work
from handful.tables.periods import FOR_FINDINGS
from handful.tables.splits import FEWEST_ROWS, Columns, Split, Where
from handful.tables.table import Table
from handful.workflow.asking import require_audit_of
from handful.workflow.scoring import RowScorer, refit_from_model, score_rows, score_work
from handful.workflow.tasks import Extras

Names = str | Sequence[str] | None
Score = Callable[[], tuple[Predictor, Scored]]
_MOST_COMPARED = 200  # groups of one column


class Summary:
    """One question's rows, to count in any way. They are scored once, when first needed.

    `by` names columns, or "batch". Dates are grouped `per` day, week, month, quarter or year.
    `where` keeps the rows with a value, or one of a list, in each of its columns. `weight` names a
    column of survey weights.
    """

    def __init__(
        self,
        columns: Columns,
        labels: Collection[Label],
        score: Score,
        warnings: Sequence[str],
        spelling: Spelling,
    ) -> None:
        self._columns, self._labels, self._score = columns, labels, score
        self._warnings, self._spelling = [*warnings], spelling

    def count(
        self,
        by: Names = None,
        *,
        where: Where | None = None,
        weight: str | None = None,
        per: str | None = None,
        day_first: bool | None = None,
    ) -> Counts:
        """The rows of each label, split by up to two columns."""
        if len(names := _names(by)) > 2:
            raise HandfulError(
                f"Counts are split by one column or two, and {option('by')} names {len(names)}. "
                f"Choose one value of the others with {option('where')}."
            )
        with collect_warnings() as heard:
            split = self._columns.split(names, where or {}, weight, per, day_first)
        require_few_groups(split, split.by, most_groups(len(self._labels)))
        counts = Breakdown(self.scored, split).counts(split.by)
        return replace(counts, notices=self._notices(_raw_counts(counts), heard))

    def findings(
        self,
        by: Names = None,
        *,
        where: Where | None = None,
        weight: str | None = None,
        per: str | None = None,
        day_first: bool | None = None,
        quotes: bool = True,
    ) -> Findings:
        """What is common, where it differs and what is rising.

        Each column is compared by itself. Without any, those worth comparing are chosen.
        """
        with collect_warnings() as heard:
            split = self.compared(by, where=where, weight=weight, per=per, day_first=day_first)
        scored, by_columns = self.scored, split.by
        breakdown = audited = Breakdown(scored, split)
        if audited.whole.figures.unaudited[0, 0]:  # corrected and raw shares cannot be compared
            breakdown = Breakdown(replace(scored, evidence=scored.evidence.without_audit()), split)
        quoter = Quoter(scored) if quotes else None
        search = Search(breakdown, audited.tally, quoter)
        columns = [column.select(scored.rows) for column in by_columns]
        common, (contrasts, tests) = search.common(), search.contrasts(columns)
        in_time = [column for column in columns if column.in_time]
        dated = [column for column in in_time if column.name in tests]
        with collect_warnings() as uncompared:
            for name in (quoted(c.name) for c in columns if by and c.name not in tests):
                warn(f"Nothing was compared by {name}: it needs two groups of {FEWEST_ROWS} rows.")
        heard += uncompared
        to_check = 0 if search.is_corrected else rows_to_check(audited.tally)
        uncorrected = (
            "These figures are uncorrected: they hold the model's mistakes, and have no intervals. "
            f"To correct them, have a person check {counted(to_check, 'random row')} in an audit."
        )
        notices = (*map(mask_contacts, self._notices([uncorrected] if to_check else [], heard)),)
        without_options = {*map(mask_contacts, [uncorrected, *self._warnings, *heard])}
        counts = replace(breakdown.counts(()), notices=notices)
        return Findings(
            title_of(Path(self._columns.table.name), len({*self._columns.batches})),
            (*common, *contrasts),
            (*search.subjects(dated[0]),) if dated else (),
            counts,
            {c.name: replace(breakdown.counts([c]), notices=notices) for c in by_columns},
            tuple(column.name for column in in_time),
            (*tests,),
            search.is_corrected,
            to_check,
            describe_method(audited.tally, counts, search.is_corrected, tests),
            notices,
            tuple(notice for notice in notices if notice in without_options),
        )

    def compared(
        self,
        by: Names = None,
        *,
        where: Where | None = None,
        weight: str | None = None,
        per: str | None = None,
        day_first: bool | None = None,
    ) -> Split:
        """Each row's group in the columns that `findings` compares."""
        used = [*(where or ()), weight or ""]
        names = _names(by) or self._columns.worth_comparing(self._labels, used, day_first)
        split = self._columns.split(names, where or {}, weight, per, day_first, FOR_FINDINGS)
        for column in split.by:
            column = join_thin_periods(column, split.kept) if column.in_time else column
            require_few_groups(split, [column], min(_MOST_COMPARED, most_groups(len(self._labels))))
        columns = (
            join_thin_periods(without_examples(c, self.scored), split.kept) if c.in_time else c
            for c in split.by
        )
        return replace(split, by=(*columns,))

    @property
    def model(self) -> Predictor:
        return self._fitted[0]

    @property
    def scored(self) -> Scored:
        return self._fitted[1]

    @cached_property
    def _fitted(self) -> tuple[Predictor, Scored]:
        with collect_warnings() as heard:
            fitted = self._score()
        self._warnings += heard
        return fitted

    def _notices(self, first: Sequence[str], last: Sequence[str]) -> tuple[str, ...]:
        messages = dict.fromkeys([*first, *self._warnings, *last])
        return tuple(spelled(message, self._spelling) for message in messages)


def summarise_work(
    work: Work,
    model: Predictor | None,
    extras: Extras,
    embed: Embed,
    warnings: Sequence[str] = (),
    spelling: Spelling = in_python,
) -> Summary:
    """Summarise a sheet or a project. `warnings` were given while it was opened."""
    labels = model.labels if model else work.snapshots[0].labels
    return Summary(
        columns_of(work), labels, lambda: score_work(work, model, extras, embed), warnings, spelling
    )


def summarise_texts(
    model: Predictor,
    texts: Sequence[str],
    answers: Sequence[Answer],
    audit: Audit | None,
    columns: Table,
    embed: Embed,
    device: str,
    threads: int | None,
) -> Summary:
    drawn = require_audit_of(texts, audit, "audit")

    def score() -> tuple[Predictor, Scored]:
        with limited_to(threads):
            scorer = RowScorer(model, refit_from_model(model, device, embed), embed)
            return model, score_rows(scorer, texts, answers, drawn)

    return Summary(Columns(columns), model.labels, score, (), in_python)


def columns_of(work: Work) -> Columns:
    view, questions = work.snapshots[0].view, work.project.questions.values()
    taken = [name for q in questions for name in (q.name, *q.label_columns, q.parent_column)]
    taken += [name for q in questions for name in q.text_columns]
    batches = [batch_name(work.project, key) for key in view.keys]
    return Columns(
        replace(view.sheet.table, rows=view.rows), batches, taken, view.sheet.label_columns
    )


def _names(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else [*dict.fromkeys(names or ())]


def _raw_counts(counts: Counts) -> list[str]:
    if not counts.unaudited:
        return []
    if not counts.audited:
        return ["These are raw counts, with the model's mistakes in them. An audit corrects them."]
    return [
        f"No audit speaks for {counted(counts.unaudited, 'row')}. They count as predicted, and the "
        "rest as corrected, so a figure with any of them has no interval. Extend the audit."
    ]
