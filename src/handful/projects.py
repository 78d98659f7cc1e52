"""The Python counterpart of the commands that take a project."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from handful.actions import asking, classify, keeping
from handful.actions.codebook import CodebookChange, Line, change_codebook, codebook_lines
from handful.actions.keeping import Contents, project_to_add_to
from handful.actions.summary import Summary, summarise
from handful.actions.tasks import CLEANING, FITTING, FitInputs
from handful.core.answers import AnswerKind
from handful.core.codebook import Entry
from handful.core.errors import listed
from handful.core.labels import Label
from handful.core.predictions import PredictOptions
from handful.core.privacy import as_private_as_inputs
from handful.core.spelling import typed_labels
from handful.encoders.cache import embedding
from handful.exchange.destination import Destination
from handful.exchange.exports import Export
from handful.exchange.intake import Added, add_to
from handful.exchange.opening import load_project, open_project, open_work
from handful.exchange.request import Request
from handful.exchange.setups import with_lists
from handful.exchange.work import Work
from handful.insight.counting.counts import Counts
from handful.insight.reporting.findings import Findings
from handful.project import edits
from handful.project.agreement import ProjectAgreement, agreement_in
from handful.tables.inputs import as_descriptions, as_table
from handful.tables.names import name_tuple
from handful.tables.reader import Reader
from handful.tables.table import ByLabel, Hints, Joined, distinct_names
from handful.teacher.options import TeacherOptions

if TYPE_CHECKING:
    from handful.classifier import Classifier

File = str | PathLike[str]
Rows = list[dict[str, Any]]
Names = str | Sequence[str]
_COUNT_OPTIONS = ("where", "weight", "per", "day_first")
_FINDINGS_OPTIONS = (*_COUNT_OPTIONS, "score", "scale", "cluster", "quotes")
# These options of `Classifier` are stored under other names.
_RENAMED = {"settings": "changes", "random_state": "seed"}


class Project:
    """Rows, a codebook and everyone's labels, in a `.handful` file that the first `add` makes.

    With several questions, name one by its `label_column`. Methods that return rows return a list
    of dicts, and also write them to `output` if that is given. Their `options` are those of
    `Classifier`, such as `encoder` or `clean`, and are remembered. `classify` and `fit` also take
    `teacher`, `teacher_url`, `teacher_options`, `teacher_column`, `budget` and `drop_teacher`,
    which are never remembered.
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
        tones: bool = False,
        labels: Sequence[str] = (),
        descriptions: File | Mapping[Label, str] | None = None,
        ignore_label: Names = (),
        keep_corrections: bool = False,
        **layout: Any,
    ) -> Added:
        """Add the rows of a file, or those of a data frame or a list of dicts as the batch `name`.

        A file's `layout` may give its `sheet_name`, `encoding`, `header_row` and `separator`.
        """
        reader = Reader(
            name_tuple(text_column),
            name_tuple(label_column or self.label_column),
            Hints(layout.pop("sheet_name", None), **layout),
            name_tuple(ignore_label),
            parent_column=parent_column,
            typed_over="keep" if keep_corrections else "refuse",
        )
        file = Path(descriptions) if isinstance(descriptions, str | PathLike) else None
        described = as_descriptions(descriptions) if descriptions is not None and not file else {}
        entries = [Entry(label, text) for label, text in described.items()]
        kind = AnswerKind.of(multi_label, tones) if tones or multi_label is not None else None
        request = Request(reader, kind, file, [*entries, *name_tuple(labels)], id_column=id_column)
        rows = Path(sheet) if isinstance(sheet, str | PathLike) else as_table(sheet, name)
        return add_to(project_to_add_to(self.path), [rows], request, author, question)[0]

    def export(self, output: File | None = None) -> Rows:
        """Return every row with the labels that people gave, and no predictions."""
        return _rows_of(
            output, lambda to: keeping.export(open_work(self.path, self._request()), to)
        )

    def classify(
        self,
        output: File | None = None,
        *,
        top_k: int = 1,
        full_model: bool = False,
        **options: Any,
    ) -> Rows:
        """Return every row of every batch, with a prediction for each question.

        In a large project, a quicker model answers the easy rows, unless `full_model` is set.
        """
        inputs, request = self._inputs(options), self._request(options)
        answering = PredictOptions(top_k)
        return _rows_of(
            output,
            lambda to: classify.classify(
                self.path, request, to, inputs, answering, full_model=full_model
            ),
        )

    def fit(self, **options: Any) -> "Classifier":
        """Return a `Classifier` that is fitted on the project's labels."""
        from handful.classifier import Classifier

        inputs = self._inputs(options)
        model = classify.fit(self.path, self._request(options), inputs)
        return Classifier._from_model(model, model.recipe.encoder)

    def suggest(self, n: int = 20, output: File | None = None, **options: Any) -> Rows:
        """Return the `n` rows most worth labelling next, to fill in and `add` again."""
        embed = embedding(self.cache)
        return _rows_of(output, lambda to: asking.suggest(self._open(options), to, None, n, embed))

    def audit(
        self,
        n: int | None = None,
        output: File | None = None,
        *,
        random_state: int = 0,
        keep_answers: bool = False,
    ) -> Rows:
        """Draw `n` more rows at random, and return all that wait, to fill in and `add` again."""
        return _rows_of(
            output, lambda to: asking.audit(self._open(), to, n, random_state, keep_answers)
        )

    def summary(self, **options: Any) -> Summary:
        """Return a summary of the project as it is now, to count in several ways with one fit."""
        with as_private_as_inputs():
            return summarise(self.path, self._request(options), self._inputs({}))[1]

    def count(self, by: Names | None = None, **options: Any) -> Counts:
        """Count the rows of each label. This also takes the options of `Summary.count`."""
        asked = {name: options.pop(name) for name in _COUNT_OPTIONS if name in options}
        return self.summary(**options).count(by, **asked)

    def findings(self, by: Names | None = None, **options: Any) -> Findings:
        """Find what stands out in the rows. This also takes the options of `Summary.findings`."""
        asked = {name: options.pop(name) for name in _FINDINGS_OPTIONS if name in options}
        return self.summary(**options).findings(by, **asked)

    def agree(self) -> ProjectAgreement:
        """Measure how far the project's authors agree, and list their disputes."""
        work = self._open()
        return agreement_in(work.project, work.dataset)

    def sample(self, n: int, output: File | None = None, *, random_state: int = 0) -> Rows:
        """Return `n` random labelled rows without their labels, for a colleague to label."""
        return _rows_of(
            output, lambda to: asking.sample_for_colleague(self._open(), to, n, random_state)
        )

    def disputes(self, output: File | None = None) -> Rows:
        """Return the rows whose authors disagree, to fill in and `add` again."""
        return _rows_of(output, lambda to: asking.disputes_to_settle(self._open(), to))

    def contents(self) -> Contents:
        """Return the number of rows in each batch, and of labelled rows for each question."""
        return keeping.contents_of(load_project(self.path))

    def rename_batch(self, old: str, new: str) -> None:
        keeping.change_contents(load_project(self.path), batches=[(old, new)])

    def remove_batch(self, name: str) -> None:
        """Erase a batch's rows and their labels from the file. This cannot be undone."""
        keeping.change_contents(load_project(self.path), batches=[(name, None)])

    def rename_question(self, old: str, new: str) -> None:
        keeping.change_contents(load_project(self.path), questions=[(old, new)])

    def remove_question(self, name: str) -> None:
        """Erase a question's codebook and labels from the file. This cannot be undone."""
        keeping.change_contents(load_project(self.path), questions=[(name, None)])

    def codebook(self) -> list[Line]:
        return codebook_lines(self._change(CodebookChange()))

    def describe(self, descriptions: Mapping[Label, str]) -> None:
        """Set the labels' descriptions, and add any label that is new."""
        work, described = self._open(), as_descriptions(descriptions)
        question = work.dataset.question.id
        work.change("the change of labels", lambda p: edits.describe(p, question, described))

    def rename(self, old: Label, new: Label) -> None:
        self._change(CodebookChange(rename=[(old, new)]))

    def merge(self, label: Label, into: Label) -> None:
        self._change(CodebookChange(merge=[(label, into)]))

    def move(self, label: Label, parent: str | None) -> None:
        """Put a label under a parent, or at the top level for None."""
        self._change(CodebookChange(move=[(label, parent or "")]))

    def split(self, label: Label, parts: Sequence[Label]) -> None:
        """Split a label into `parts`. Its rows are asked again, and `suggest` gives them first."""
        names = typed_labels([parts]) if isinstance(parts, str) else parts
        self._change(CodebookChange(split=[(label, names)]))

    def delete(self, label: Label) -> None:
        self._change(CodebookChange(delete=[label]))

    def undo(self) -> str:
        """Undo the last change, and return what it was in words."""
        return load_project(self.path).undo().title

    def _change(self, change: CodebookChange) -> Work:
        return change_codebook(load_project(self.path), self._request(), change)

    def _open(self, options: Mapping[str, Any] | None = None) -> Work:
        return open_project(load_project(self.path), self._request(options)).with_one_question()

    def _inputs(self, options: dict[str, Any]) -> FitInputs:
        """Return the inputs of a fit, and remove the teacher's options from `options`."""
        names = ("teacher", "teacher_url", "teacher_column")
        model, url, column = (options.pop(name, None) or "" for name in names)
        budget, drops = options.pop("budget", None), options.pop("drop_teacher", False)
        request = options.pop("teacher_options", None) or {}
        teacher = TeacherOptions(model, url, column, budget, drops, request)
        return FitInputs(teacher=teacher, embed=embedding(self.cache))

    def _request(self, options: Mapping[str, Any] | None = None) -> Request:
        given = {_RENAMED.get(name, name): value for name, value in (options or {}).items()}
        forget, kind = given.pop("forget", False), AnswerKind.of(False, given.pop("tones", False))
        if unknown := given.keys() - {*FITTING, *CLEANING}:
            raise TypeError(f"There is no option {listed(sorted(unknown))}.")
        given = {name: str(v) if isinstance(v, PathLike) else v for name, v in given.items()}
        reader = Reader(label_columns=name_tuple(self.label_column))
        return Request(reader, kind or None, options=with_lists(given), forget=forget)


@dataclass(frozen=True)
class _Returned(Destination):
    """A destination that collects rows for the caller, and writes any file that is named."""

    rows: Rows = field(default_factory=list)
    fix = "Choose another name."

    def write(self, export: Export) -> None:
        table = replace(export.table, rows=[*export.table.rows])
        if self.path:
            super().write(export._replace(table=table))
        names = distinct_names(table.columns)
        for row in table.rows:
            cells = (_plain(cell) for cell in row.cells)
            self.rows.append(dict(zip(names, cells, strict=True)))


def _plain(cell: Any) -> Any:
    """Turn a cell that holds several values into an ordinary list or dict."""
    if isinstance(cell, Joined):
        return [*cell]
    return {**cell} if isinstance(cell, ByLabel) else cell


def _rows_of(output: File | None, action: Callable[[Destination], object]) -> Rows:
    """Run an action, and return the rows that it writes."""
    with as_private_as_inputs():
        to = _Returned.of(None if output is None else Path(output))
        action(to)
    return to.rows
