"""The Python counterpart of the commands that take a project."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from handful.core.codebook import Entry
from handful.core.errors import HandfulError, listed
from handful.core.labels import Label
from handful.core.notices import collect_warnings
from handful.core.predictions import PredictOptions
from handful.core.spelling import typed_labels
from handful.encoders.cache import embedding
from handful.insight.counting.counts import Counts
from handful.insight.findings.results import Findings
from handful.project import edits
from handful.project.agreement import ProjectAgreement, agreement_in
from handful.project.intake import Added, add_sheets
from handful.project.opening import load_project, open_project
from handful.project.request import Request
from handful.project.snapshot import Snapshot
from handful.project.work import Work
from handful.tables.inputs import as_descriptions, as_table
from handful.tables.overwriting import lost_work, note_written
from handful.tables.predictions import answered_table
from handful.tables.reader import Reader
from handful.tables.table import Hints, Joined, Table, distinct_names
from handful.tables.writing import format_of, write_table
from handful.teacher.options import TeacherOptions
from handful.workflow.asking import (
    labelled_table,
    table_for_colleague,
    table_to_settle,
    write_audit,
)
from handful.workflow.classify import answered_questions, classify_rows
from handful.workflow.codebooks import CodebookChange, Line, change_codebook, codebook_lines
from handful.workflow.fit import fit_model
from handful.workflow.suggest import table_to_label
from handful.workflow.summary import Summary, summarise_work
from handful.workflow.tasks import CLEANING, FITTING, Extras, Task, keep_options, task_of
from handful.workflow.teaching import consult_teacher, prepare_for_teacher

if TYPE_CHECKING:
    from handful.classifier import Classifier

File = str | PathLike[str]
Rows = list[dict[str, Any]]
Names = str | Sequence[str]
_ASKED = ("where", "weight", "per", "day_first")
_RENAMED = {"settings": "changes", "random_state": "seed"}


class Project:
    """Rows, a codebook and everyone's labels, in a `.handful` file that the first `add` makes.

    With several questions, name one by its `label_column`. Methods that give rows give a list of
    dicts, and write them to `output` if that is given. Their `options` are `Classifier`'s, such as
    `encoder` or `clean`, and are remembered. `classify` and `fit` also take `teacher`,
    `teacher_url`, `teacher_column`, `budget` and `drop_teacher`, which never are.
    """

    def __init__(self, path: File, label_column: Names = (), *, cache: bool | File = True) -> None:
        self.path, self.label_column, self.cache = Path(path), label_column, cache

    def __repr__(self) -> str:
        return f"Project({str(self.path)!r})"

    def add(
        self,
        sheet: Any,
        *,
        author: str | None = None,
        name: str = "rows",
        id_column: str | None = None,
        text_column: Names = (),
        label_column: Names = (),
        parent_column: str = "",
        question: str | None = None,
        multi_label: bool | None = None,
        labels: Sequence[str] = (),
        descriptions: File | Mapping[Label, str] | None = None,
        ignore_label: Names = (),
        **layout: Any,
    ) -> Added:
        """Take in a file, or a data frame or a list of dicts, whose batch is called `name`.

        A file's `layout` may give its `sheet_name`, `encoding`, `header_row` and `separator`.
        """
        hints = Hints(layout.pop("sheet_name", None), **layout)
        typed = _names(label_column or self.label_column)
        reader = Reader(
            _names(text_column), typed, hints, _names(ignore_label), parent_column=parent_column
        )
        file = Path(descriptions) if isinstance(descriptions, str | PathLike) else None
        described = as_descriptions(descriptions) if descriptions is not None and not file else {}
        entries = [Entry(label, text) for label, text in described.items()]
        request = Request(reader, multi_label, file, [*entries, *_names(labels)])
        rows = Path(sheet) if isinstance(sheet, str | PathLike) else as_table(sheet, name)
        return add_sheets(self.path, [rows], request, author, id_column, question)[1][0]

    def export(self, output: File | None = None) -> Rows:
        """Every row with the labels that people gave. It needs no fit."""
        work = self._open()
        return _deliver(labelled_table(work), output, work)

    def classify(
        self,
        output: File | None = None,
        *,
        top_k: int = 1,
        full_model: bool = False,
        **options: Any,
    ) -> Rows:
        """Every row of every batch, with a prediction for each question. In a large project, a
        quicker model answers the easy rows, unless `full_model`."""
        (work, tasks), answering = self._tasks(options), PredictOptions(top_k)
        results = classify_rows(tasks, answering, embedding(self.cache), full_model)
        keep_options(work)
        table = answered_table(answered_questions(work, tasks, results), answering, "jsonl")
        return _deliver(table, output, work)

    def fit(self, **options: Any) -> "Classifier":
        from handful.classifier import Classifier

        work, (task,) = self._tasks(options, only_one=True)
        model = fit_model(task.data, task.options, task.preparation, embedding(self.cache))
        keep_options(work)
        return Classifier._from_model(model, model.recipe.encoder)

    def suggest(self, n: int = 20, output: File | None = None, **options: Any) -> Rows:
        """The rows most worth labelling next, to fill in and `add` again."""
        work = self._open(options).with_one_question()
        return _deliver(table_to_label(work, None, n, embedding(self.cache)), output, work)

    def audit(
        self,
        n: int | None = None,
        output: File | None = None,
        *,
        random_state: int = 0,
        keep_answers: bool = False,
    ) -> Rows:
        """Draw `n` more rows at random, and give all that wait, to fill in and `add` again."""
        work, rows = self._open().with_one_question(), Rows()
        write_audit(
            work, n, random_state, keep_answers, lambda t: rows.extend(_deliver(t, output, work))
        )
        return rows

    def summary(self, **options: Any) -> Summary:
        """The project as it is now, to count in several ways with one fit."""
        with collect_warnings() as heard:
            work = self._open(options).with_one_question()
        return summarise_work(work, None, Extras(), embedding(self.cache), heard)

    def count(self, by: Names | None = None, **options: Any) -> Counts:
        """It also takes the options of `Summary.count`."""
        asked = {name: options.pop(name) for name in _ASKED if name in options}
        return self.summary(**options).count(by, **asked)

    def findings(self, by: Names | None = None, **options: Any) -> Findings:
        """It also takes the options of `Summary.findings`."""
        asked = {name: options.pop(name) for name in (*_ASKED, "quotes") if name in options}
        return self.summary(**options).findings(by, **asked)

    def agree(self) -> ProjectAgreement:
        work = self._open().with_one_question()
        return agreement_in(work.project, work.snapshots[0])

    def sample(self, n: int, output: File | None = None, *, random_state: int = 0) -> Rows:
        """Labelled rows without their labels, for a colleague."""
        work = self._open().with_one_question()
        return _deliver(table_for_colleague(work, n, random_state), output, work)

    def disputes(self, output: File | None = None) -> Rows:
        """The rows to settle, to fill in and `add` again."""
        work = self._open().with_one_question()
        return _deliver(table_to_settle(work), output, work)

    def codebook(self) -> list[Line]:
        return codebook_lines(*self._change(CodebookChange()))

    def describe(self, descriptions: Mapping[Label, str]) -> None:
        """A name that is new makes a label."""
        work = self._open().with_one_question()
        with work.project.changing("the change of labels"):
            edits.describe(
                work.project, work.snapshots[0].question.id, as_descriptions(descriptions)
            )

    def rename(self, old: Label, new: Label) -> None:
        self._change(CodebookChange(rename=[(old, new)]))

    def merge(self, label: Label, into: Label) -> None:
        self._change(CodebookChange(merge=[(label, into)]))

    def move(self, label: Label, parent: str | None) -> None:
        self._change(CodebookChange(move=[(label, parent or "")]))

    def split(self, label: Label, parts: Sequence[Label]) -> None:
        """Its rows are asked again: `suggest` gives them first."""
        names = typed_labels([parts]) if isinstance(parts, str) else parts
        self._change(CodebookChange(split=[(label, names)]))

    def delete(self, label: Label) -> None:
        self._change(CodebookChange(delete=[label]))

    def undo(self) -> str:
        """Take back the last change, and say what it was."""
        return load_project(self.path).undo().title

    def _change(self, change: CodebookChange) -> tuple[Work, Snapshot]:
        return change_codebook(load_project(self.path), self._request(), change)

    def _tasks(self, options: dict[str, Any], only_one: bool = False) -> tuple[Work, list[Task]]:
        named = [
            options.pop(name, None) or "" for name in ("teacher", "teacher_url", "teacher_column")
        ]
        teacher = TeacherOptions(named[0], named[1], named[2], options.pop("budget", None))
        drops, work = options.pop("drop_teacher", False), self._open(options)
        work = prepare_for_teacher(work.with_one_question() if only_one else work, teacher, drops)
        tasks = [task_of(work, now) for now in work.snapshots]
        return work, consult_teacher(work, tasks, teacher, embedding(self.cache))

    def _open(self, options: Mapping[str, Any] | None = None) -> Work:
        own = {_RENAMED.get(name, name): value for name, value in (options or {}).items()}
        forget = own.pop("forget", False)
        if unknown := own.keys() - {*FITTING, *CLEANING}:
            raise TypeError(f"There is no option {listed(sorted(unknown))}.")
        own = {name: str(v) if isinstance(v, PathLike) else v for name, v in own.items()}
        return open_project(
            load_project(self.path), replace(self._request(), options=own, forget=forget)
        )

    def _request(self) -> Request:
        return Request(Reader(label_columns=_names(self.label_column)))


def _names(names: Names) -> Sequence[str]:
    return [names] if isinstance(names, str) else names


def _deliver(table: Table, output: File | None, work: Work) -> Rows:
    table = replace(table, rows=[*table.rows])
    if output is not None:
        if lost := lost_work(path := Path(output), work.sheets()[::-1], work.label_columns):
            raise HandfulError(
                f"{path} holds {lost}, which would be lost. Add it to the project, or choose "
                "another name."
            )
        write_table(table, path, format_of(path))
        note_written(path, is_copy=True)
    names = distinct_names(table.columns)
    rows = (
        [[*cell] if isinstance(cell, Joined) else cell for cell in row.cells] for row in table.rows
    )
    return [dict(zip(names, cells, strict=True)) for cells in rows]
