"""The commands `count` and `findings`, which every interface reaches through a `Summary`."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np

from handful.actions.tasks import (
    FitInputs,
    Task,
    for_model,
    keep_options,
    task_of,
    warn_of_lost_labels,
)
from handful.core.audit import FEWEST_AUDITED
from handful.core.dataset import Dataset
from handful.core.embedded import Embed
from handful.core.errors import (
    HandfulError,
    Spelling,
    counted,
    in_python,
    listed,
    option,
    quoted,
    spelled,
    without_options,
)
from handful.core.labels import Label
from handful.core.machine import limited_to, numpy_threads
from handful.core.model import Predictor
from handful.core.notices import collect_warnings, suppress_notices, warn
from handful.core.personal import mask_personal
from handful.core.privacy import readable_mode
from handful.exchange.examples import with_examples
from handful.exchange.locating import title_of
from handful.exchange.opening import open_work
from handful.exchange.request import Request
from handful.exchange.work import Work
from handful.insight.counting.breakdown import Breakdown, most_groups, require_few_groups
from handful.insight.counting.counts import Counts
from handful.insight.counting.group_names import without_group_names
from handful.insight.counting.scored import Scored
from handful.insight.findings.gathering import gather_findings
from handful.insight.findings.groups import in_bands, pool_thin_groups
from handful.insight.findings.results import Results
from handful.insight.findings.score import as_the_texts_show
from handful.insight.findings.sentences import noun_for
from handful.insight.findings.timeline import join_thin_periods, without_examples
from handful.insight.reporting.findings import Findings
from handful.learning.fit import FitPlan, plan_fit
from handful.learning.scoring import RowScorer, refit_from_data, refit_from_model, score_rows
from handful.project.snapshot import Snapshot
from handful.tables.answers import model_predictions
from handful.tables.comparisons import worth_comparing
from handful.tables.context import warn_of_absent_context
from handful.tables.label_cells import topic_keys
from handful.tables.names import name_key, name_tuple
from handful.tables.periods import BLANK, FOR_FINDINGS, Column
from handful.tables.scores import Ends
from handful.tables.splits import Columns, Split, Where
from handful.tables.table import Table

Names = str | Sequence[str] | None
Score = Callable[[], tuple[Predictor, Scored]]
_MOST_COMPARED = 200  # The groups that one column may have in the findings.
# A few corrections change the predictions of far fewer rows than this share.
_MOST_DIFFERING = 1 / 3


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
        self._warnings, self._spelling, self._mode = [*warnings], spelling, readable_mode()

    def count(
        self,
        by: Names = None,
        *,
        where: Where | None = None,
        weight: str | None = None,
        per: str | None = None,
        day_first: bool | None = None,
    ) -> Counts:
        """Count the rows of each label, split by up to two columns.

        Without any, a sheet that answers several open questions is also counted `by_question`.
        """
        if len(names := name_tuple(by)) > 2:
            raise HandfulError(
                f"Counts are split by one column or two, and {option('by')} names {len(names)}. "
                f"Choose one value of the others with {option('where')}."
            )
        with collect_warnings() as warnings:
            split = self._columns.split(names, where or {}, weight, per, day_first)
        require_few_groups(split, split.by, most_groups(len(self._labels)))
        counts = Breakdown(self.scored, split).counts(split.by)
        warnings += self._warn_of_context(
            [column.name for column in split.by], not counts.unaudited
        )
        counts = replace(counts, notices=self._notices(_notices_of_raw_counts(counts), warnings))
        question = self._columns.question
        if names or not question or name_key(question) in map(name_key, where or ()):
            return counts
        by_question = self.count(question, where=where, weight=weight, day_first=day_first)
        return replace(counts, by_question=by_question)

    def findings(
        self,
        by: Names = None,
        *,
        where: Where | None = None,
        weight: str | None = None,
        per: str | None = None,
        day_first: bool | None = None,
        score: str | None = None,
        scale: Ends | None = None,
        cluster: str | None = None,
        quotes: bool = True,
    ) -> Findings:
        """Find what is common, what moves the score, where it differs and what is changing.

        Each column is compared by itself. `score` names a column of scores, and `scale` gives its
        worst and its best value. Rows with the same `cluster` count as one unit. Handful chooses
        whichever of these is None, and "" leaves one out.
        """
        with collect_warnings() as warnings:
            split = self.compared(by, where, weight, per, day_first, score, scale, cluster)
            with numpy_threads(1):
                noun = noun_for(self._columns.text_columns)
                results = gather_findings(self.scored, split, noun, quotes)
        warnings += self._warn_of_context([column.name for column in split.by], results.corrected)
        title = title_of(Path(self._columns.table.name), len({*self._columns.batches}))
        results = self._with_notices(replace(results, title=title), warnings)
        return Findings(**vars(results), _mode=self._mode)

    def _with_notices(self, results: Results, warnings: Sequence[str]) -> Results:
        """Add the warnings, sorted into cautions for any reader and remarks for the analyst."""
        uncorrected = (
            "These figures are uncorrected: they hold the model's mistakes, and have no intervals. "
            f"To correct them, have a person check {counted(results.rows_to_check, 'random row')} "
            "in an audit."
        )
        messages = self._notices([] if results.corrected else [uncorrected], warnings)
        notices = tuple(map(mask_personal, messages))
        # Warnings that name an option, or come from reading and fitting, are for the analyst.
        cautions = ({uncorrected, *warnings} - {*self._warnings}) | {*self.scored.cautions}
        for_readers = {*map(mask_personal, cautions)} & {*notices}
        others = (mask_personal(each) for each in dict.fromkeys([*self._warnings, *warnings]))
        remarks = (without_options(each) for each in others if each not in for_readers)
        return replace(
            results,
            counts=replace(results.counts, notices=notices),
            breakdowns={
                name: replace(c, notices=notices) for name, c in results.breakdowns.items()
            },
            notices=notices,
            cautions=tuple(notice for notice in notices if notice in for_readers),
            remarks=tuple(filter(None, remarks)),
        )

    def compared(
        self,
        by: Names = None,
        where: Where | None = None,
        weight: str | None = None,
        per: str | None = None,
        day_first: bool | None = None,
        score: str | None = None,
        scale: Ends | None = None,
        cluster: str | None = None,
    ) -> Split:
        """Return each row's score, cluster and group in the columns that `findings` compares."""
        columns, names, most = self._columns, [*name_tuple(by)], most_groups(len(self._labels))
        with suppress_notices():  # A bad request is refused before the rows are scored.
            asked = columns.split((), where or {}, weight, None, day_first)
        columns.with_clusters(columns.with_score(asked, score, scale), cluster or "")
        where = {**self._main_question(names, where or {}), **(where or {})}
        with suppress_notices():
            split = columns.split((), where, weight, None, day_first)
        split = columns.with_clusters(columns.with_score(split, score, scale), cluster)
        scores = split.score and as_the_texts_show(split.score, self.scored)
        if by is None:
            used = [*where, weight or "", split.cluster or "", scores.name if scores else ""]
            counted = split.kept & np.isin(np.arange(len(split.kept)), self.scored.rows)
            names = worth_comparing(columns, self._labels, used, day_first, counted, bool(per))
        compared = columns.split(names, where, weight, per, day_first, FOR_FINDINGS).by
        groups = []
        for column in (each for whole in compared for each in _split_ticks(whole)):
            if column.in_time:
                column = join_thin_periods(without_examples(column, self.scored), split.kept)
            column = in_bands(column, split.kept, scores)
            require_few_groups(split, [column], min(_MOST_COMPARED, most))
            groups.append(pool_thin_groups(column, split.kept))
        return replace(split, by=(*groups,), is_asked=bool(by), score=scores)

    def _main_question(self, by: Sequence[str], where: Where) -> Where:
        """Return a filter for the commonest open question, if the rows answer several.

        Answers to different questions cannot be compared with each other.
        """
        name = self._columns.question
        if not name or name_key(name) in map(name_key, [*by, *where]):
            return {}
        with suppress_notices():
            split = self._columns.split([name], where, None, None, None).select(self.scored.rows)
        (column,) = split.by
        sizes = np.bincount(column.codes[split.kept])
        if np.count_nonzero(sizes) < 2:
            return {}
        main, *others = (column.groups[at] for at in np.argsort(-sizes)[: np.count_nonzero(sizes)])
        warn(
            f"The rows answer several questions, and these findings are of {quoted(main)}. For "
            f"{listed(map(quoted, others), 5)}, choose a value of {quoted(name)} with "
            f"{option('where')}."
        )
        return {name: main}

    @property
    def model(self) -> Predictor:
        return self._fitted[0]

    @property
    def scored(self) -> Scored:
        return self._fitted[1]

    @cached_property
    def _fitted(self) -> tuple[Predictor, Scored]:
        with collect_warnings() as warnings:
            model, scored = self._score()
        self._warnings += warnings
        groupings = (column.select(scored.rows) for column in self._columns.groupings)
        return model, without_group_names(scored, groupings)

    def _warn_of_context(self, columns: Sequence[str], is_corrected: bool) -> list[str]:
        """Warn of each of these columns that the model read, unless an audit corrects for that."""
        read = {name_key(c) for c in self.scored.context_columns if c != self._columns.question}
        with collect_warnings() as warnings:
            for name in (name for name in columns if name_key(name) in read and not is_corrected):
                warn(
                    f"The model read {quoted(name)} as context, so differences between its groups "
                    "are partly the model's own assumption. An audit corrects them."
                )
        return warnings

    def _notices(self, first: Sequence[str], last: Sequence[str]) -> tuple[str, ...]:
        messages = dict.fromkeys([*first, *self._warnings, *last])
        return tuple(spelled(message, self._spelling) for message in messages)


def summarise(
    path: Path,
    request: Request,
    inputs: FitInputs,
    model: Predictor | None = None,
    spelling: Spelling = in_python,
) -> tuple[Work, Summary]:
    """Summarise a sheet or a project. Without a `model`, one is fitted on its own labels."""
    with collect_warnings() as warnings:
        request = replace(for_model(request, model.last) if model else request, is_trial=True)
        work = open_work(path, request).with_one_question()
        work = work if model else with_examples(work)
        warn_of_absent_context(work.dataset.view.sheet.table, request.reader.context_columns)
    return work, summarise_work(work, inputs, model, warnings, spelling)


def summarise_work(
    work: Work,
    inputs: FitInputs,
    model: Predictor | None = None,
    warnings: Sequence[str] = (),
    spelling: Spelling = in_python,
) -> Summary:
    dataset, embed = work.dataset, inputs.embed

    def score() -> tuple[Predictor, Scored]:
        if model:
            refit = refit_from_model(model, work.request.options.get("device", "auto"), embed)
            return model, score_view(RowScorer(model, refit, embed), dataset)
        lacks_column = work.request.reader.label_columns and not dataset.view.sheet.label_places
        if not (dataset.labels or lacks_column):
            raise HandfulError(
                f"No row of {work.path} has a label. Label some, or give {option('model')} or "
                f"{option('labels')}."
            )
        task = task_of(work, dataset, inputs.extras)
        scorer = fit_scorer(task, plan_fit(task.dataset.training, task.options), embed)
        keep_options(work)
        warn_of_lost_labels(task)
        scored = score_view(scorer, dataset)
        _warn_of_other_predictions(dataset, scored)
        return scorer.model, scored

    labels = model.labels if model else dataset.labels
    return Summary(columns_of(work), labels, score, warnings, spelling)


def fit_scorer(task: Task, plan: FitPlan, embed: Embed) -> RowScorer:
    return RowScorer(*refit_from_data(plan, task.dataset.training, task.preparation, embed), embed)


def score_view(scorer: RowScorer, dataset: Snapshot) -> Scored:
    """Score the rows in view. Where an answer has a row for each label, the first counts."""
    sheet = replace(dataset.view.sheet, labels=dataset.answers)
    return score_rows(scorer, replace(dataset, answers=sheet.joined_labels), sheet.repeats)


def summarise_texts(
    model: Predictor,
    dataset: Dataset,
    columns: Table,
    embed: Embed,
    device: str,
    threads: int | None,
) -> Summary:
    """Summarise texts that belong to no sheet, with a fitted model."""

    def score() -> tuple[Predictor, Scored]:
        with limited_to(threads):
            scorer = RowScorer(model, refit_from_model(model, device, embed), embed)
            return model, score_rows(scorer, dataset)

    return Summary(Columns(columns), model.labels, score, (), in_python)


def columns_of(work: Work) -> Columns:
    """Return the columns by which the work's rows can be split."""
    view, questions = work.dataset.view, work.project.questions.values()
    taken = [name for q in questions for name in (*q.headings, q.parent_column)]
    taken += [name for q in questions for name in q.text_columns]
    names = {batch.id: batch.name for batch in work.project.batches.values()}
    batches = [names.get(batch, "") for batch in view.batches]
    table = replace(view.sheet.table, rows=view.rows)
    sheet, outline = view.sheet, work.project.outline
    return Columns(
        table,
        batches,
        taken,
        sheet.label_columns,
        sheet.text_columns,
        outline.roles,
        outline.day_first,
    )


def _split_ticks(column: Column) -> list[Column]:
    """Make a yes-or-no column of each value, where a row may have ticked several values."""
    if not column.ticks:
        return [column]
    values = (value for value in column.ticks if value != BLANK)
    return [column.with_value(v, f"{column.name}: {v}", ("ticked", "not ticked")) for v in values]


def _notices_of_raw_counts(counts: Counts) -> list[str]:
    if not counts.unaudited:
        return []
    if not counts.audited:
        return ["These are raw counts, with the model's mistakes in them. An audit corrects them."]
    return [
        f"No audit speaks for {counted(counts.unaudited, 'row')}. They count as predicted, and the "
        "rest as corrected, so a figure with any of them has no interval. Extend the audit."
    ]


def _warn_of_other_predictions(dataset: Snapshot, scored: Scored) -> None:
    """Warn if uncorrected counts contradict the predictions in the sheet's own column."""
    earlier = model_predictions(dataset.view.sheet.table, dataset.earlier_places)
    chosen = scored.evidence.chosen
    keys = [topic_keys(label) for label in scored.labels]
    differs = [
        all(earlier[row].isdisjoint(keys[label]) for label in np.flatnonzero(chosen[at]))
        for at, row in enumerate(scored.rows)
        if earlier.get(row) and scored.evidence.unaudited[at]
    ]
    if len(differs) >= FEWEST_AUDITED and (share := float(np.mean(differs))) > _MOST_DIFFERING:
        warn(
            "These figures come from a model of the sheet's own labels, which differs from its "
            f"predictions on {share:.0%} of the rows. If those came from a saved model, give it "
            f"with {option('model')}. If from another file's examples, name it with "
            f"{option('add')}."
        )
