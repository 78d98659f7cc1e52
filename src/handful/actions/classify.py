"""The commands `classify` and `fit`. Neither learns from a prediction or drops a typed label."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import permutations
from pathlib import Path

import numpy as np

from handful.actions.nesting import find_parents, pair_up
from handful.actions.tasks import FitInputs, Task, keep_options, task_of, warn_of_lost_labels
from handful.actions.teaching import consult_teacher, prepare_for_teacher
from handful.core.answers import Answer
from handful.core.context import select
from handful.core.dataset import Dataset
from handful.core.embedded import Embed, embed_uncached, reusing
from handful.core.errors import counted, option, quoted
from handful.core.limits import LABELS
from handful.core.model import Model
from handful.core.notices import note, warn
from handful.core.predictions import Prediction, PredictOptions
from handful.core.spelling import as_known
from handful.encoders.markers import with_markers_for
from handful.encoders.opening import encoder_for_fit
from handful.exchange.destination import Destination, is_same_file
from handful.exchange.examples import with_examples
from handful.exchange.opening import open_work
from handful.exchange.request import Request
from handful.exchange.work import Work
from handful.learning.estimates import drop_unreliable_estimate
from handful.learning.fit import FitPlan, fit_model, fit_planned, plan_fit
from handful.learning.options import FitOptions
from handful.learning.predict import predictions
from handful.learning.student import add_student
from handful.project.snapshot import Snapshot
from handful.tables.answers import count_predictions
from handful.tables.label_cells import loose_keys
from handful.tables.names import DISPUTED
from handful.tables.predictions import Answered


def fit(path: Path, request: Request, inputs: FitInputs) -> Model:
    """Fit a model on one question of a sheet or a project, and remember the options."""
    work = with_examples(open_work(path, request).with_one_question())
    work = prepare_for_teacher(work, inputs.teacher)
    tasks = [task_of(work, work.dataset, inputs.extras)]
    (task,) = consult_teacher(work, tasks, inputs.teacher, inputs.embed)
    model = fit_model(task.dataset, task.options, task.preparation, inputs.embed)
    keep_options(work)
    return model


def classify(
    path: Path,
    request: Request,
    to: Destination,
    inputs: FitInputs,
    answering: PredictOptions,
    texts: Path | None = None,
    full_model: bool = False,
) -> tuple[Work, list[Model]]:
    """Label the rest of a sheet or a project, or else the `texts`, and write the rows.

    Return the work, and the model of each question.
    """
    input_files = filter(None, (path, *request.examples, request.codebook, *inputs.extras))
    to.require_apart(*(file for file in input_files if not is_same_file(file, texts or path)))
    work = prepare_for_teacher(with_examples(open_work(path, request), texts), inputs.teacher)
    tasks = [task_of(work, dataset, inputs.extras) for dataset in work.datasets]
    for dataset in work.datasets:
        _warn_of_disputes(work, dataset)
    if not texts and len(tasks) == 1 and _refreshes_predictions(work.dataset):
        warn_of_lost_labels(tasks[0])
    to.require_safe(work)
    tasks = consult_teacher(work, tasks, inputs.teacher, inputs.embed)
    results = classify_rows(tasks, answering, inputs.embed, full_model)
    models, predicted = zip(*results, strict=True)
    keep_options(work)
    write_predictions(work, [task.dataset for task in tasks], models, predicted, answering, to)
    return work, [*models]


def classify_rows(
    tasks: Sequence[Task],
    answering: PredictOptions,
    embed: Embed = embed_uncached,
    full_model: bool = False,
) -> list[tuple[Model, list[Prediction]]]:
    """Fit each question about the same rows, and return its model and an answer for every row."""
    # A quicker student model may answer the easy rows. It is not used for several questions, which
    # share each row's vector, or with options that need the full model's scores.
    student = not full_model and len(tasks) == 1 and answering == PredictOptions()
    plans, embed = _share_encoder(tasks, _plan_each(tasks), embed)
    nested = {
        (upper, lower): parents
        for upper, lower in permutations(range(len(tasks)), 2)
        if (parents := find_parents(tasks[upper].dataset, tasks[lower].dataset))
    }
    # To pair nested answers, every label's probability is needed.
    asked = replace(answering, top_k=LABELS) if nested else answering
    answers_every_row = not answering.abstain and not answering.min_confidence
    models, predicted = [], []
    for task, plan in zip(tasks, plans, strict=True):
        model = fit_planned(plan, task.dataset.training, task.preparation, embed)
        predicted.append(fill_in(task.dataset, model, asked, embed, student))
        if not model.pool and answers_every_row:
            confidences = np.array([p.confidence for p in predicted[-1] if p.source == "model"])
            model = drop_unreliable_estimate(model, confidences)
        models.append(model)
    for (upper, lower), parents in nested.items():
        predicted[upper], predicted[lower] = pair_up(
            predicted[upper], predicted[lower], parents, answering.min_confidence
        )
        parent, child = (tasks[at].dataset.question.name for at in (upper, lower))
        note(
            f'The labels of "{child}" lie under those of "{parent}", so only pairs that you have '
            f"given are predicted. For counts that roll up, ask {option('label_column', child)} "
            f"{option('parent_column', parent)}."
        )
    if nested:
        runners_up = answering.top_k - 1
        predicted = [
            [replace(p, alternatives=p.alternatives[:runners_up]) for p in rows]
            for rows in predicted
        ]
    return [*zip(models, predicted, strict=True)]


def write_predictions(
    work: Work,
    datasets: Sequence[Snapshot],
    models: Sequence[Model],
    predictions: Sequence[Sequence[Prediction]],
    answering: PredictOptions,
    to: Destination,
) -> None:
    """Write the work's rows, with each question's labels and its model's predictions."""
    parts = zip(datasets, work.sheets(datasets), models, predictions, strict=True)
    questions = [
        Answered(dataset.question.name, sheet, model.labels, rows, dataset.kind, dataset.waiting)
        for dataset, sheet, model, rows in parts
    ]
    to.write_answers(questions, answering, partial(work.export, is_predicted=True))


def fill_in(
    dataset: Dataset, model: Model, answering: PredictOptions, embed: Embed, student: bool = False
) -> list[Prediction]:
    """Return an answer for every row: the one that a person gave, or else the model's."""
    rows = [at for at, answer in enumerate(dataset.answers) if answer is None]
    texts, contexts = [dataset.texts[at] for at in rows], select(dataset.contexts, rows)
    if dataset.texts and not texts:
        warn(
            "Every row has a label already. If one means no label, name it with "
            f"{option('ignore_label')}."
        )
    embed = model.reusing(embed)
    predictor, embed = add_student(model, texts, embed) if student else (model, embed)
    predicted = iter(list(predictions(predictor, texts, len(texts), answering, embed, contexts)))
    spelled_as_known = cache(partial(as_known, known=model.labels))

    def given(answer: Answer) -> Prediction:
        answer = answer.renamed(spelled_as_known)
        labels = dataset.kind.plain(answer)
        return Prediction(labels, 1.0, "given", tones=answer.tones, passages=answer.passages)

    return [next(predicted) if answer is None else given(answer) for answer in dataset.answers]


def _refreshes_predictions(dataset: Snapshot) -> bool:
    """Return whether the sheet's predictions answer this question, and not another."""
    predicted = count_predictions(dataset.view.sheet.table)
    return any(key in predicted for label in dataset.labels for key in loose_keys(label))


def _warn_of_disputes(work: Work, dataset: Snapshot) -> None:
    if dataset.disputes:
        how = "Run `handful agree`" if work.inbox else "Type the right one, and clear that cell,"
        warn(
            f"There is another label for {counted(len(dataset.disputes), 'row')}, such as "
            f"{quoted(dataset.texts[min(dataset.disputes)])}. The column {DISPUTED} lists them by "
            f"author, and the first holds. {how} to settle one."
        )


def _plan_each(tasks: Sequence[Task]) -> list[FitPlan]:
    """Plan each question's fit. The catch-all label applies only to the questions that have it."""

    def has_catch_all(task: Task) -> bool:
        labels = task.dataset.training.examples.labels
        return as_known(task.options.other or "", labels) in labels

    def options_of(task: Task) -> FitOptions:
        is_for_another = not has_catch_all(task) and any(map(has_catch_all, tasks))
        return replace(task.options, other=None) if is_for_another else task.options

    return [plan_fit(task.dataset.training, options_of(task)) for task in tasks]


def _share_encoder(
    tasks: Sequence[Task], plans: Sequence[FitPlan], embed: Embed
) -> tuple[Sequence[FitPlan], Embed]:
    """Encode the texts once for all the questions, if their plans use the same frozen encoder.

    Return the plans with that encoder, and an `embed` that reuses the vectors.
    """
    kinds = {
        (p.recipe.encoder, p.recipe.method, p.options.prefix, p.options.precision) for p in plans
    }
    if len(plans) < 2 or plans[0].recipe.tuned or len(kinds) > 1:
        return plans, embed
    options, start = plans[0].options, with_markers_for(tasks[0].dataset.texts, plans[0].start)
    encoder = encoder_for_fit(start, options.precision, options.device, embed)
    pieces: list[str] = []
    for task in tasks:
        training = task.dataset.training
        texts = (*task.dataset.texts, *training.examples.texts, *training.unlabelled)
        preparation = task.preparation
        if plans[0].method.capabilities.passages:
            preparation = preparation.with_reading_for(training.texts, task.dataset.kind)
        pieces += preparation.to_encode(texts)
    embed = reusing(encoder, embed(encoder, [*dict.fromkeys(pieces)]), embed)
    return [replace(plan, start=start, encoder=encoder) for plan in plans], embed
