"""Filling in a sheet. Only a person's labels teach, and each of them stays in the sheet."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import permutations
from pathlib import Path

import numpy as np

from handful.core.embedded import Embed, embed_uncached, reusing
from handful.core.errors import counted, option, quoted
from handful.core.labels import Answer, each_label
from handful.core.limits import LABELS
from handful.core.model import Model
from handful.core.notices import note, warn
from handful.core.predictions import Prediction, PredictOptions
from handful.core.spelling import as_known
from handful.encoders.markers import with_markers_for
from handful.encoders.opening import encoder_for_fit
from handful.project.opening import open_work
from handful.project.recall import ExampleFiles
from handful.project.request import Request
from handful.project.setups import setups_of
from handful.project.snapshot import Snapshot
from handful.project.work import Work
from handful.tables.answers import count_predictions
from handful.tables.columns import label_places
from handful.tables.label_cells import loose_keys
from handful.tables.names import DISPUTED
from handful.tables.predictions import Answered
from handful.workflow.added import (
    joined_task,
    lacks_examples,
    open_added,
    open_remembered,
    unread_files,
    warn_of_lost_labels,
    with_labels_of,
)
from handful.workflow.estimates import drop_unreliable_estimate
from handful.workflow.fit import FitPlan, fit_planned, plan_fit
from handful.workflow.nesting import find_parents, pair_up
from handful.workflow.predict import predictions
from handful.workflow.student import add_student
from handful.workflow.tasks import Extras, Task, with_setup


@dataclass(frozen=True)
class Filling:
    """The rows of `work` are to be filled in. `others` hold further examples."""

    work: Work
    others: Sequence[Work]
    tasks: Sequence[Task]
    unread: ExampleFiles  # remembered files of examples that could not be opened this time

    def needed_again(self) -> ExampleFiles:
        """The files with examples that the filled-in sheet will not hold."""
        held = {*self.tasks[0].now.texts}
        works = [self.work, *self.others]
        needed = (w for w in works if any(now.known.keys() - held for now in w.snapshots))
        return {work.path: work.example_marks for work in needed}


def plan_filling(
    examples: Path,
    request: Request,
    texts: Path | None = None,
    added: Sequence[Path] = (),
    extras: Extras | None = None,
    prepare: Callable[[Work], Work] = lambda work: work,
) -> Filling:
    """Without `texts`, the rest of the `examples` is filled in. That sheet is `prepare`d first."""
    work = first = open_work(examples, request)
    named = [open_added(first, path) for path in added]
    remembered = open_remembered(first, named, apart=texts)
    others = [first] * bool(texts) + named + remembered
    needs_labels = named if remembered else others
    for now in (now for other in needs_labels for now in other.snapshots):
        if not (now.view.sheet.label_places or now.labels):
            label_places(now.view.sheet.table, request.reader.label_columns, True)
    if texts:
        like = setups_of(first.project, first.views)[: len(first.views)]
        again = replace(request, codebook=None, labels=(), forget=False)
        work = open_work(texts, again, like, teaches=False)
    unread: ExampleFiles = {}
    elsewhere = work.count_elsewhere(others) if others else 0
    if not texts and lacks_examples(work, others):  # it is said again, until they are back
        unread, elsewhere = unread_files(work, others), work.examples_elsewhere
    work = prepare(with_labels_of(others, work, elsewhere))
    tasks = [joined_task(work, now, others, extras) for now in work.snapshots]
    for task in tasks:
        _warn_of_disputes(work, task.now)
    if not texts and len(tasks) == 1 and _refreshes_predictions(tasks[0]):
        warn_of_lost_labels(tasks[0])
    return Filling(work, others, tasks, unread)


def classify_rows(
    tasks: Sequence[Task],
    answering: PredictOptions,
    embed: Embed = embed_uncached,
    full_model: bool = False,
) -> list[tuple[Model, list[Prediction]]]:
    """For each question of the same rows, its model and an answer for every row."""
    # Several questions share each row's vector, and the other options need the full model's scores.
    student = not full_model and len(tasks) == 1 and answering == PredictOptions()
    plans, embed = _share_encoder(tasks, _plan_each(tasks), embed)
    nested = {
        (upper, lower): parents
        for upper, lower in permutations(range(len(tasks)), 2)
        if (parents := find_parents(tasks[upper].now, tasks[lower].now))
    }
    asked = replace(answering, top_k=LABELS) if nested else answering
    models, found = [], []
    for task, plan in zip(tasks, plans, strict=True):
        model = fit_planned(plan, task.data, task.preparation, embed)
        found.append(fill_in(task.now, model, asked, embed, student))
        if not model.pool and answering == replace(answering, abstain=False, min_confidence=0.0):
            confidences = np.array([p.confidence for p in found[-1] if p.source == "model"])
            model = drop_unreliable_estimate(model, confidences)
        models.append(model)
    for (upper, lower), parents in nested.items():
        found[upper], found[lower] = pair_up(found[upper], found[lower], parents)
        parent, child = (tasks[at].now.question.name for at in (upper, lower))
        note(
            f'The labels of "{child}" lie under those of "{parent}", so only pairs that you have '
            f"given are predicted. For counts that roll up, ask {option('label_column', child)} "
            f"{option('parent_column', parent)}."
        )
    if nested:
        most = answering.top_k - 1
        found = [[replace(p, alternatives=p.alternatives[:most]) for p in own] for own in found]
    return [*zip(models, found, strict=True)]


def answered_questions(
    work: Work, tasks: Sequence[Task], results: Sequence[tuple[Model, list[Prediction]]]
) -> list[Answered]:
    *sheets, last = work.sheets([task.now for task in tasks])
    sheets.append(replace(last, table=with_setup(last.table, work)))
    return [
        Answered(task.now.question.name, sheet, model.labels, found, task.now.waiting)
        for task, sheet, (model, found) in zip(tasks, sheets, results, strict=True)
    ]


def fill_in(
    now: Snapshot, model: Model, answering: PredictOptions, embed: Embed, student: bool = False
) -> list[Prediction]:
    texts = [text for text, answer in zip(now.texts, now.answers, strict=True) if answer is None]
    if now.texts and not texts:
        warn(
            "Every row has a label already. If one means no label, name it with "
            f"{option('ignore_label')}."
        )
    embed = model.reusing(embed)
    predictor, embed = add_student(model, texts, embed) if student else (model, embed)
    found = iter(list(predictions(predictor, texts, len(texts), answering, embed)))
    spelled_as_known = cache(partial(as_known, known=model.labels))

    def given(answer: Answer) -> Prediction:
        labels = [*map(spelled_as_known, each_label(answer))]
        return Prediction(labels if isinstance(answer, tuple) else labels[0], 1.0, "given")

    return [next(found) if answer is None else given(answer) for answer in now.answers]


def _refreshes_predictions(task: Task) -> bool:
    """Whether the sheet's predictions answer this question, and not another."""
    predicted = count_predictions(task.now.view.sheet.table)
    return any(key in predicted for label in task.now.labels for key in loose_keys(label))


def _warn_of_disputes(work: Work, now: Snapshot) -> None:
    if now.disputes:
        how = "Run `handful agree`" if work.is_whole else "Type the right one, and clear that cell,"
        warn(
            f"There is another label for {counted(len(now.disputes), 'row')}, such as "
            f"{quoted(now.texts[min(now.disputes)])}. The column {DISPUTED} lists them by author, "
            f"and the first holds. {how} to settle one."
        )


def _plan_each(tasks: Sequence[Task]) -> list[FitPlan]:
    """A catch-all is for those questions that have the label."""
    labels = [task.data.examples.labels for task in tasks]
    has = [
        as_known(t.options.other or "", own) in own for t, own in zip(tasks, labels, strict=True)
    ]
    return [
        plan_fit(
            task.data, task.options if own or not any(has) else replace(task.options, other=None)
        )
        for task, own in zip(tasks, has, strict=True)
    ]


def _share_encoder(
    tasks: Sequence[Task], plans: Sequence[FitPlan], embed: Embed
) -> tuple[Sequence[FitPlan], Embed]:
    """So that each text is read once."""
    kinds = {
        (p.recipe.encoder, p.recipe.method, p.options.prefix, p.options.precision) for p in plans
    }
    if len(plans) < 2 or plans[0].recipe.tuned or len(kinds) > 1:
        return plans, embed
    options, start = plans[0].options, with_markers_for(tasks[0].now.texts, plans[0].start)
    encoder = encoder_for_fit(start, options.precision, options.device, embed)
    pieces = {
        piece: None
        for task in tasks
        for text in (*task.now.texts, *task.data.examples.texts, *task.data.unlabelled)
        if text
        for piece in task.preparation.pieces(text)
    }
    embed = reusing(encoder, embed(encoder, [*pieces]), embed)
    return [replace(plan, start=start, encoder=encoder) for plan in plans], embed
