"""A teacher for the work on a sheet or a project, which keeps its answers."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from handful.core.embedded import Embed
from handful.core.errors import HandfulError, counted, listed, option, quoted
from handful.core.examples import TrainingData
from handful.core.gathering import with_hints
from handful.core.labels import each_label
from handful.core.notices import note, suppress_notices
from handful.project import edits
from handful.project.hints import drop_hints, record_hints
from handful.project.project import Project
from handful.project.snapshot import Snapshot
from handful.project.work import Work
from handful.tables.columns import matches
from handful.tables.label_cells import cell_value
from handful.tables.reader import Reader
from handful.teacher.options import TeacherOptions
from handful.workflow.consulting import Consultation, HintsByText
from handful.workflow.fit import plan_fit
from handful.workflow.options import FitOptions
from handful.workflow.tasks import FITTING, Task, frozen_options

TITLE = "the teacher's answers"
_MOST_NAMED = 300  # labels, past which a column more likely holds free text


def prepare_for_teacher(work: Work, teacher: TeacherOptions, drops: bool = False) -> Work:
    """Drop earlier answers if asked, and take labels from a teacher's column if there are none."""
    if not (drops or teacher.column):
        return work
    work = work.with_one_question() if teacher.column else work
    with work.project.changing("the change of teacher"):
        for now in work.snapshots:
            if drops:
                drop_hints(work.project, now.question.id)
            if teacher.column:
                name_labels_from(work.project, now, teacher.column)
    return replace(work)


def name_labels_from(project: Project, now: Snapshot, column: str) -> None:
    """Take the labels from a column, if there are none yet. Call it within `Project.changing`."""
    _require_column(now, column)
    if not now.labels:
        edits.describe(project, now.question.id, dict.fromkeys(_labels_in(now, column)))


def consult_teacher(
    work: Work, tasks: Sequence[Task], teacher: TeacherOptions, embed: Embed
) -> list[Task]:
    """Add the teacher's answers to each task. Several questions share the budget."""
    if not teacher:
        return [*tasks]
    if teacher.most < len(tasks):
        raise HandfulError(f"There are {len(tasks)} questions. Give a {option('budget')} for each.")
    for task in tasks:  # so that a mistake in the options is found before anything is paid for
        with suppress_notices():
            plan_fit(
                task.data, task.options if len(tasks) == 1 else replace(task.options, other=None)
            )
    share = replace(teacher, budget=teacher.most // len(tasks))

    def save(edit: Callable[[Project], None]) -> None:
        with work.project.changing(TITLE):
            edit(work.project)

    found = []
    for task in tasks:
        hints = consultation_for(work, task, share, embed, save).run(task.data)
        now = replace(task.now, hints={**task.now.hints, **hints})
        found.append(replace(task, now=now, data=with_hints(task.data, hints)))
    return found


def with_teacher(
    data: TrainingData,
    teacher: TeacherOptions,
    cells: Mapping[str, Any] | None,
    options: FitOptions,
    clean: str | None,
    embed: Embed,
) -> TrainingData:
    """Add the teacher's answers to texts that belong to no sheet."""
    plan_fit(data, options)
    fitting = frozen_options({name: getattr(options, name) for name in FITTING})
    return with_hints(data, Consultation(teacher, fitting, embed, clean, cells).run(data))


def consultation_for(
    work: Work,
    task: Task,
    teacher: TeacherOptions,
    embed: Embed,
    save: Callable[[Callable[[Project], None]], None],
) -> Consultation:
    """Plan the asking for one question, so that no answer is paid for twice.

    `save` makes an edit as one step. Answers in a sheet's own column may be any teacher's.
    """
    now, log = task.now, work.project.hints[task.now.question.id]
    rows = [*zip(now.view.keys, now.texts, strict=True)]
    own = {key for key, hint in log.items() if hint.author in ("", teacher.name)}
    asked = [(key, text) for key, text in rows if key in own and text in now.hints]
    # Each new batch of rows has a budget of its own.
    latest = max((batch.step for batch in work.project.batches.values()), default=0)
    # The joined codebook of several sheets is not the project's.
    book = replace(work.project.codebook(now.question.id), step=work.project.step - 1)

    def keep(hints: HintsByText) -> None:
        found = {key: hints[text] for key, text in rows if text in hints}
        known = {key: y for key, y in found.items() if all(map(book.find, each_label(y)))}
        save(lambda project: record_hints(project, book, known, teacher.name))

    return Consultation(
        teacher,
        frozen_options(work.options_for(now)),
        embed,
        task.preparation.clean,
        _cells_of(now, teacher.column) if teacher.column else None,
        {text for _, text in asked},
        len({text for key, text in asked if log[key].step >= latest}),
        {now.texts[place] for place in now.audit.sample},
        keep,
    )


def _require_column(now: Snapshot, name: str) -> str:
    sheet, flag = now.view.sheet, option("teacher_column")
    if not (found := matches(sheet.table, name)):
        raise HandfulError(
            f"{sheet.table.name} has no column {quoted(name)} (found: "
            f"{listed(sheet.table.columns, 20)}). Correct {flag}."
        )
    if found[0] in (*sheet.label_columns, *sheet.text_columns):
        raise HandfulError(
            f"{quoted(name)} is read as the texts or as people's labels, so it cannot be {flag}. "
            f"If it holds a model's answers, rename it, or name another {option('label_column')}."
        )
    return found[0]


def _cells_of(now: Snapshot, name: str) -> dict[str, Any]:
    place = [*now.view.sheet.table.columns].index(_require_column(now, name))
    cells = (
        (text, cell_value(row.cells[place]))
        for text, row in zip(now.texts, now.view.rows, strict=True)
    )
    if not (found := {text: cell for text, cell in cells if cell is not None}):
        raise HandfulError(
            f"The column {quoted(name)} is empty. Correct {option('teacher_column')}."
        )
    return found


def _labels_in(now: Snapshot, name: str) -> list[Any]:
    reader = Reader(label_columns=[name], multi_label=now.question.multi_label)
    with suppress_notices():
        answers = reader.with_labels(now.view.sheet, optional=False).labels
    labels = [*dict.fromkeys(label for answer in answers for label in each_label(answer))]
    if len(labels) > min(_MOST_NAMED, max(10, len(answers) // 3)):
        raise HandfulError(
            f"The column {quoted(name)} has {len(labels):,} different answers, too many to take as "
            f"the labels. Name those with {option('labels')} or {option('descriptions')}."
        )
    note(f"Taking {counted(len(labels), 'label')} from the column {quoted(name)}.")
    return labels
