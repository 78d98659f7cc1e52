"""Asking a teacher about the rows of a sheet or a project, and recording its answers there."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from handful.actions.tasks import FITTING, Task, frozen_options
from handful.core.answers import each_label
from handful.core.dataset import Dataset
from handful.core.embedded import Embed
from handful.core.errors import HandfulError, counted, listed, option, quoted
from handful.core.notices import note, suppress_notices
from handful.core.preparation import Preparation
from handful.exchange.work import Work
from handful.learning.consulting import Consultation, HintsByText
from handful.learning.fit import plan_fit
from handful.learning.options import FitOptions
from handful.project import edits
from handful.project.hints import drop_hints, record_hints
from handful.project.project import Project
from handful.project.snapshot import Snapshot
from handful.tables.columns import matches
from handful.tables.label_cells import cell_value
from handful.tables.reader import Reader
from handful.teacher.options import TeacherOptions

TITLE = "the teacher's answers"
# A column with more different answers than this more likely holds free text than labels.
_MOST_NAMED = 300


def prepare_for_teacher(work: Work, teacher: TeacherOptions) -> Work:
    """Drop earlier answers if asked, and take labels from a teacher's column if there are none."""

    def edit(project: Project) -> None:
        for dataset in work.datasets:
            if teacher.drops:
                drop_hints(project, dataset.question.id)
            if teacher.column:
                name_labels_from(project, dataset, teacher.column)

    work = work.with_one_question() if teacher.column else work
    return work.change("the change of teacher", edit) if teacher.drops or teacher.column else work


def name_labels_from(project: Project, dataset: Snapshot, column: str) -> None:
    """Take the labels from a column, if there are none yet. Call it within `Project.changing`."""
    _require_column(dataset, column)
    if not dataset.labels:
        edits.describe(project, dataset.question.id, dict.fromkeys(_labels_in(dataset, column)))


def consult_teacher(
    work: Work, tasks: Sequence[Task], teacher: TeacherOptions, embed: Embed
) -> list[Task]:
    """Add the teacher's answers to each task. Several questions share the budget."""
    if not teacher:
        return [*tasks]
    if teacher.most < len(tasks):
        raise HandfulError(f"There are {len(tasks)} questions. Give a {option('budget')} for each.")
    for task in tasks:  # Planning finds any mistake in the options before a call is paid for.
        options = task.options if len(tasks) == 1 else replace(task.options, other=None)
        with suppress_notices():
            plan_fit(task.dataset.training, options)
    share = replace(teacher, budget=teacher.most // len(tasks))

    taught = []
    for task in tasks:
        consultation = consultation_for(work, task, share, embed, partial(work.change, TITLE))
        hints = {**task.dataset.hints, **consultation.run(task.dataset)}
        taught.append(replace(task, dataset=replace(task.dataset, hints=hints)))
    return taught


def with_teacher(
    dataset: Dataset,
    teacher: TeacherOptions,
    cells: Mapping[str, Any] | None,
    options: FitOptions,
    preparation: Preparation,
    embed: Embed,
) -> Dataset:
    """Add the teacher's answers to texts that belong to no sheet."""
    plan_fit(dataset.training, options)
    fitting = frozen_options({name: getattr(options, name) for name in FITTING})
    consultation = Consultation(teacher, fitting, embed, preparation, cells)
    return replace(dataset, hints=consultation.run(dataset))


def consultation_for(
    work: Work,
    task: Task,
    teacher: TeacherOptions,
    embed: Embed,
    save: Callable[[Callable[[Project], None]], object],
) -> Consultation:
    """Plan the asking for one question, so that no answer is paid for twice.

    `save` makes an edit as one step. Answers in a sheet's own column may be any teacher's.
    """
    dataset, log = task.dataset, work.project.hints[task.dataset.question.id]
    rows = [*zip(dataset.view.keys, dataset.texts, strict=True)]
    this_teachers = {key for key, hint in log.items() if hint.author in ("", teacher.name)}
    asked = [(key, text) for key, text in rows if key in this_teachers and text in dataset.hints]
    # Each new batch of rows has a budget of its own.
    batches = work.store.batches.values()
    latest = max((batch.step for batch in batches if batch.role != "examples"), default=0)
    # The answers are recorded under the codebook as it is now, which may change while they come.
    books = {
        project: replace(project.codebook(dataset.question.id), step=project.step - 1)
        for project in (work.store, work.project)
    }

    def keep(hints: HintsByText) -> None:
        answers = {key: hints[text] for key, text in rows if text in hints}

        def edit(project: Project) -> None:
            record_hints(project, books.get(project, books[work.store]), answers, teacher.name)

        save(edit)

    return Consultation(
        teacher,
        frozen_options(work.options_for(dataset)),
        embed,
        task.preparation,
        cells=_cells_of(dataset, teacher.column) if teacher.column else None,
        asked={text for _, text in asked},
        spent={text for key, text in asked if log[key].step >= latest},
        audited={dataset.texts[place] for place in dataset.audit.sample},
        keep=keep,
    )


def _require_column(dataset: Snapshot, name: str) -> str:
    """Return the sheet's name for a teacher's column, which must hold no texts or labels."""
    sheet, flag = dataset.view.sheet, option("teacher_column")
    if not (columns := matches(sheet.table, name)):
        raise HandfulError(
            f"{sheet.table.name} has no column {quoted(name)} (found: "
            f"{listed(sheet.table.columns, 20)}). Correct {flag}."
        )
    if columns[0] in (*sheet.label_columns, *sheet.text_columns):
        raise HandfulError(
            f"{quoted(name)} is read as the texts or as people's labels, so it cannot be {flag}. "
            f"If it holds a model's answers, rename it, or name another {option('label_column')}."
        )
    return columns[0]


def _cells_of(dataset: Snapshot, name: str) -> dict[str, Any]:
    """Map each text to its cell in a teacher's column, where that is not empty."""
    place = [*dataset.view.sheet.table.columns].index(_require_column(dataset, name))
    rows = zip(dataset.texts, dataset.view.rows, strict=True)
    cells = ((text, cell_value(row.cells[place])) for text, row in rows)
    if not (by_text := {text: cell for text, cell in cells if cell is not None}):
        raise HandfulError(
            f"The column {quoted(name)} is empty. Correct {option('teacher_column')}."
        )
    return by_text


def _labels_in(dataset: Snapshot, name: str) -> list[Any]:
    reader = Reader(label_columns=[name], kind=dataset.kind)
    with suppress_notices():
        answers = reader.with_labels(dataset.view.sheet, optional=False).labels
    labels = [*dict.fromkeys(label for answer in answers for label in each_label(answer))]
    if len(labels) > min(_MOST_NAMED, max(10, len(answers) // 3)):
        raise HandfulError(
            f"The column {quoted(name)} has {len(labels):,} different answers, too many to take as "
            f"the labels. Name those with {option('labels')} or {option('descriptions')}."
        )
    note(f"Taking {counted(len(labels), 'label')} from the column {quoted(name)}.")
    return labels
