"""A project with the rows in view, and the questions that are asked of them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from handful.core.codebook import Entry
from handful.core.errors import HandfulError, listed, option, quoted
from handful.core.non_answers import Overrules
from handful.core.notices import note, warn
from handful.exchange.corrections import unchecked_cells
from handful.exchange.exporting import (
    Notes,
    blank_table,
    earlier_notes,
    label_choices,
    labelled_sheets,
)
from handful.exchange.exports import Export, Recognised, column_parts, naming_parts
from handful.exchange.locating import project_of
from handful.exchange.request import Request
from handful.exchange.setups import QuestionSetup, Setup, example_file
from handful.learning.options import follow_renames
from handful.project.project import Project
from handful.project.snapshot import Snapshot, answer_reader, take_snapshot
from handful.project.view import View, label_place
from handful.storage.project_records import Question
from handful.tables import stamps
from handful.tables.answers import free_name
from handful.tables.audit_columns import AUDIT, SAMPLE
from handful.tables.names import BATCH, ROW, name_tuple
from handful.tables.sheet import Sheet
from handful.tables.stamps import Purpose, Stamp, answer_part, checksum, with_stamps
from handful.tables.table import Row, Table

# These options belong to one method, so they are not remembered when it changes.
_OF_THE_METHOD = ("changes", "preset", "pretrained", "word_vectors")


@dataclass(frozen=True)
class Work:
    """The work on one sheet, whose own cells hold the labels and the audit."""

    store: Project  # The project in which changes are saved.
    project: Project  # The same project, or a copy that also has the rows of the `others`.
    path: Path
    views: Mapping[int, View]  # The rows in view, by the id of each question that is asked.
    request: Request
    teaches: bool = True  # Whether the labels in the sheet's own cells are learned.
    recognised: Recognised = field(default_factory=Recognised)
    others: Sequence["Work"] = ()  # The files of further examples.

    @cached_property
    def datasets(self) -> list[Snapshot]:
        def snapshot(question: Question, view: View) -> Snapshot:
            options = {**question.options, **self.request.options}
            named = self.request.reader.context_columns or options.get("context_column")
            # An answer means little without its question, so that is read unless the user says.
            columns = name_tuple(view.question_column if named is None else named)
            overrules = Overrules.asked(
                *(name_tuple(options.get(n)) for n in ("non_answer", "real_answer"))
            )
            return take_snapshot(self.project, question, view, (*filter(None, columns),), overrules)

        return [snapshot(self.project.questions[q], view) for q, view in self.views.items()]

    @property
    def dataset(self) -> Snapshot:
        return self.datasets[0]

    @property
    def label_columns(self) -> list[str]:
        named = (d.view.sheet.label_columns or d.question.label_columns for d in self.datasets)
        return [name for names in named for name in names]

    @property
    def inbox(self) -> Path | None:
        """The project to add a filled-in export to, or None for a sheet, which is read as it is."""
        return None

    def with_one_question(self) -> Self:
        """Keep the first question, for a command that answers only one."""
        names = [self.project.questions[question].name for question in self.views]
        if len(names) == 1:
            return self
        if self.request.reader.label_columns:
            raise HandfulError(
                f"A model answers one question, and {option('label_column')} names "
                f"{listed(names)}. Give one, or add {option('multi_label', True)} to pool them. "
                "Only `classify` answers each in turn."
            )
        note(
            f'Taking the question "{names[0]}". For {listed(names[1:])}, give '
            f"{option('label_column')}."
        )
        return replace(self, views=dict([next(iter(self.views.items()))]))

    def change(self, title: str, edit: Callable[[Project], object]) -> Self:
        """Make an edit as one step, and return the work as it then stands."""
        for project in dict.fromkeys([self.store, self.project]):
            with project.changing(title):
                edit(project)
        return replace(self)

    def options_for(self, dataset: Snapshot) -> dict[str, Any]:
        """Return a question's options: those that were given, over those that are remembered."""
        given, book = self.request.options, dataset.codebook
        remembered = follow_renames(dataset.question.options, book, book, dataset.labels)
        if (
            given.get("method", remembered.get("method")) != remembered.get("method")
            or "pretrained" in given
        ):
            remembered = {
                name: value for name, value in remembered.items() if name not in _OF_THE_METHOD
            }
        if "encoder" in given or "pretrained" in given:
            remembered = {
                n: v for n, v in remembered.items() if n not in ("prefix", "pretrained", "encoder")
            }
        return {**remembered, **given}

    def sheets(self, datasets: Sequence[Snapshot] = ()) -> list[Sheet]:
        """Return each question's sheet with all its labels. The last has the whole table."""
        return labelled_sheets(datasets or self.datasets, True, self.teaches)

    def question_setups(self) -> list[QuestionSetup]:
        """Describe each question, those in view first, so that another sheet can be read alike."""
        setups = []
        for number in dict.fromkeys([*self.views, *self.project.questions]):
            book, question = self.project.codebook(number), self.project.questions[number]
            entries = [Entry(c.label, c.description, c.own) for c in book.live if c.declared]
            question = question._replace(step=0, id=0, hints={})
            setups.append(QuestionSetup(question, entries, (), book.former_names))
        return setups

    def setup(self) -> Setup:
        """Describe all that these rows' predictions depend on, besides the rows themselves."""
        files = {file.path: file for file in self.recognised.setup.files}
        in_view = {*self.dataset.texts} if self.others or self.dataset.elsewhere else set()
        sources = [(other.path, other) for other in self.others]
        if self.dataset.elsewhere and (beside := project_of(self.path)):
            sources.append((beside, replace(self, project=self.store)))
        for path, source in sources:
            files.pop(str(path.resolve()), None)
            if texts := {row.text for d in source.datasets for row in d.labelled} - in_view:
                files[str(path.resolve())] = example_file(path, texts)
        return Setup(self.question_setups(), [*files.values()])

    def export(
        self,
        table: Table,
        places: Sequence[int] | None = None,
        purpose: Purpose = stamps.LABELLED,
        parts: str = "",
        is_predicted: bool = False,
    ) -> Export:
        """Stamp a table of the rows at these `places`, or else of all rows.

        Unless it `is_predicted` anew, a prediction that could not be checked stays unchecked.
        """
        dataset, view, setup = self.dataset, self.dataset.view, self.setup()
        is_known = not self.recognised.missing
        names = naming_parts(setup, view.sheet.table) if is_known else self.recognised.parts
        parts += names + self._column_parts()
        unchecked = () if is_predicted else dict(unchecked_cells(view.sheet))
        step = self.store.last_step if self.store.path else None
        has_labels = purpose == stamps.LABELLED

        def stamp_of(at: int) -> Stamp:
            key = view.keys[at]
            checks = "" if at in unchecked else f".{stamps.TEXT}{checksum(dataset.texts[at])}"
            for each in self.datasets if has_labels else ():
                if answer := each.answers[at]:
                    checks += answer_part(answer, each.selections[at])
            if step:
                return Stamp(key, step.token, purpose, parts + checks)
            old = view.stamps[at] if has_labels else None
            if old and old.key == key and old.token != stamps.NO_STEP:
                # The sheet may yet go back to the project that wrote it, so it keeps that token.
                return Stamp(key, old.token, old.purpose, parts + checks)
            return Stamp(key, stamps.NO_STEP, purpose, parts + checks)

        if places is None:
            table = with_stamps(table, map(stamp_of, range(len(view.keys))), unchecked)
        else:
            table = with_stamps(table, map(stamp_of, places))
        return Export(table, setup if names and is_known else None)

    def labelled_export(self) -> Export:
        """Export every row with the labels that people gave, and no new prediction."""
        sheets = self.sheets()
        choices: dict[int, list[str]] = {}
        for sheet, dataset in zip(sheets, self.datasets, strict=True):
            choices |= label_choices(sheet, dataset)
        return self.export(replace(sheets[-1].table, choices=choices))

    def blank_export(
        self,
        dataset: Snapshot,
        places: Sequence[int],
        notes: Notes,
        purpose: Purpose = stamps.BLANK,
        parts: str = "",
    ) -> Export:
        """Export these rows for a person to label."""
        return self.export(self._blank_table(dataset, places, notes), places, purpose, parts)

    def audit_export(self) -> Export | None:
        """Export the audit for a person to answer: the whole sheet, with the sample marked."""
        columns = self.dataset.view.sheet.table.columns
        if shown := [quoted(columns[at]) for at in sorted(self.dataset.teacher_places)]:
            warn(
                f"The column {listed(shown)} shows the teacher's answers. Hide it before anyone "
                "labels the sample, or audit a project, whose sheet leaves it out."
            )
        return self.labelled_export()

    def _blank_table(self, dataset: Snapshot, places: Sequence[int], notes: Notes) -> Table:
        return blank_table(dataset, places, notes, ())

    def _column_parts(self) -> str:
        return column_parts(self.dataset.view.sheet)


class ProjectWork(Work):
    """The work on all rows of a project, whose log holds the labels and the audit."""

    @property
    def inbox(self) -> Path:
        return self.path

    def sheets(self, datasets: Sequence[Snapshot] = ()) -> list[Sheet]:
        """Return the sheets, with each row's batch and the labels of the other questions too."""
        asked = {dataset.question.id: dataset for dataset in datasets or self.datasets}
        # One set of audit columns could not say which of several questions it is for.
        *others, last = labelled_sheets([*asked.values()], len(self.store.questions) == 1, True)
        table = last.table
        for question in (q for q in self.store.questions.values() if q.id not in asked):
            sheet = replace(last, table=table, label_places=[label_place(table, question)])
            answer_of, places = answer_reader(self.store, question.id), self.dataset.view.places
            verdicts = self.store.verdicts(question.id).items()
            answers = {
                places[key]: answer_of(v.codes, v.details)
                for key, v in verdicts
                if v.codes is not None and key in places
            }
            table = sheet.relabelled(answers, question.kind).table
        return [*others, replace(last, table=self._with_batches(table, self.dataset.batches))]

    def audit_export(self) -> Export | None:
        """Export only the rows that wait for an answer, or return None if there are none."""
        dataset, waiting = self.dataset, self.dataset.waiting
        marks = {AUDIT: dict.fromkeys({*waiting} & {*dataset.audit.sample}, SAMPLE)}
        notes = marks | earlier_notes(dataset, waiting)
        return self.blank_export(dataset, waiting, notes) if waiting else None

    def _blank_table(self, dataset: Snapshot, places: Sequence[int], notes: Notes) -> Table:
        others = [q.name for q in self.store.questions.values() if q.id != dataset.question.id]
        table = blank_table(dataset, places, notes, others)
        table = self._with_batches(table, [dataset.batches[at] for at in places])
        return replace(table, name=f"rows of {self.path.name}")

    def _column_parts(self) -> str:
        return super()._column_parts().removesuffix(f".{stamps.OWN_SHEET}")

    def _with_batches(self, table: Table, batches: Sequence[int]) -> Table:
        """Add the column of batches, and an empty one for the stamps."""
        names = {batch.id: batch.name for batch in self.store.batches.values()}
        pairs = zip(table.rows, batches, strict=True)
        rows = [Row(row.number, [*row.cells, names.get(batch, ""), None]) for row, batch in pairs]
        columns = [*table.columns, free_name(BATCH, table.columns), ROW]
        return replace(table, columns=columns, rows=rows)
