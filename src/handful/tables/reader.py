"""Reading a user's files for their texts and labels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, Self

from handful.core.answers import Answer, AnswerKind, each_label, map_labels
from handful.core.codebook import Codebook, Entry
from handful.core.errors import HandfulError, counted, listed, option
from handful.core.gathering import Background
from handful.core.labels import Label, parent_of, under
from handful.core.model import Model
from handful.core.notices import note, suppress_notices, warn
from handful.core.spelling import code_key, spelling_key, tidy_answers
from handful.tables.answers import answer_places
from handful.tables.codebook import read_codebook
from handful.tables.coded_labels import with_label_codes
from handful.tables.columns import (
    label_candidates,
    label_places,
    matches,
    text_columns,
    with_nested,
)
from handful.tables.detail_cells import with_details
from handful.tables.exports import refused_rows, with_rows_joined
from handful.tables.files import read_table
from handful.tables.label_cells import (
    Answers,
    cell_value,
    label_keys,
    labels_with_commas,
    labels_with_separators,
    once_each,
    read_cells,
)
from handful.tables.nested import with_path
from handful.tables.sheet import Sheet
from handful.tables.table import Hints, Row, Table, cell_text
from handful.tables.tick_columns import read_tick_columns


def _is_filled(cell: Any) -> bool:
    """Return whether a label cell holds something. The labels 0 and False do."""
    return cell is not None and cell != []


def _label_cells(table: Table, places: Sequence[int]) -> dict[int, list[Any]]:
    """Map each row's number to its label cells, which are emptied if a person rejected them."""
    rows = {row.number: [cell_value(row.cells[at]) for at in places] for row in table.rows}
    labelled = {number for number, cells in rows.items() if any(map(_is_filled, cells))}
    if refused := labelled & refused_rows(table):
        note(
            f"{counted(len(refused), 'row')} of {table.name} had a label rejected or ignored, "
            "and count as unlabelled. To teach one, correct its label and mark it as accepted."
        )
        rows |= dict.fromkeys(refused, [None] * len(places))
    return rows


@dataclass(frozen=True)
class Reader:
    """The options for reading a user's files, with the methods that read them."""

    text_columns: Sequence[str] = ()
    label_columns: Sequence[str] = ()
    hints: Hints = field(default_factory=Hints)
    ignored: Sequence[str] = ()  # values that mean "no label"
    kind: AnswerKind = AnswerKind.ONE
    ignored_before: Sequence[str] = ()  # more such values, with no warning if they are absent
    remembered: Sequence[str] = ()  # the columns that the examples' texts came from
    context_columns: Sequence[str] = ()  # the context columns of a saved model
    codes: Mapping[str, Label] = field(default_factory=dict)  # maps each `code_key` to its label
    parent_column: str = ""
    whole: Sequence[str] = ()  # known labels, which are not split at their commas
    names_labels: bool = False  # whether the user has named labels for this very file
    # What to do with predictions that a person has typed over.
    typed_over: Literal["refuse", "keep", "drop"] = "refuse"

    def for_model(self, model: Model) -> Self:
        """Return a reader that expects the columns, codes and labels of a fitted model."""
        columns, codes = model.preparation.text_columns, model.preparation.codes
        reader = replace(self, remembered=columns, kind=model.examples.kind, codes=codes)
        reader = replace(reader, context_columns=model.preparation.context_columns)
        return reader.with_codes(Codebook().with_new(model.labels))

    def beside(self, sheet: Sheet) -> Self:
        """Return a reader that looks for the texts in the same columns as this sheet has them."""
        return replace(self, remembered=sheet.text_columns)

    def texts(self, path: Path) -> Sheet:
        """Read a file for its texts alone."""
        return self.texts_in(self.table(path))

    def table(self, path: Path) -> Table:
        expected = [*self.text_columns, *self.remembered, *self.label_columns]
        return read_table(path, replace(self.hints, columns=expected))

    def with_paths(self, table: Table) -> Table:
        """Return the table with a column for each nested value that is, or must be, the text."""
        if self.text_columns:
            return with_nested(table, self.text_columns, None)
        for name in self.remembered:
            if not matches(table, name):
                table = with_path(table, name)
        return with_nested(table, [name for name in self.remembered if matches(table, name)], None)

    def texts_in(self, table: Table) -> Sheet:
        table = self.with_paths(table)
        return Sheet(table, text_columns(table, self.text_columns, self.remembered))

    def labelled(self, path: Path, optional: bool = False) -> Sheet:
        return self.with_labels(self.texts(path), optional)

    def split_by_question(self, sheet: Sheet) -> list[Sheet]:
        """Return one sheet for each label column, all with the same rows."""
        readers = (replace(self, label_columns=[name]) for name in self.label_columns)
        return [reader.with_labels(sheet) for reader in readers]

    def with_labels(self, sheet: Sheet, optional: bool = False) -> Sheet:
        """Read a sheet's labels. With `optional`, one that has no such column is unlabelled."""
        named = self.label_columns
        table = with_nested(sheet.table, sheet.text_columns, named)
        known = {*self.codes, *map(spelling_key, self.whole)} if self.names_labels else ()
        candidates = () if named else label_candidates(table, known)
        if not (named or candidates) and (others := label_candidates(table)):
            warn(
                f'The column "{others[0]}" of {table.name} holds none of your labels, so it is '
                f"left alone. To learn from it too, give {option('label_column', others[0])}."
            )
        if self.codes and not (named or candidates):
            named = [*matches(table, "code"), *matches(table, "codes")][:1]
        if optional and not (candidates or any(matches(table, name) for name in named)):
            return replace(sheet, labels=[None] * table.size)
        places = label_places(table, named, self.kind, known)
        ours = answer_places(table)
        for at in places:
            if table.columns[at] in sheet.text_columns:
                raise HandfulError(f'"{table.columns[at]}" cannot be both the text and the label.')
            if at in ours:
                raise HandfulError(
                    f'"{table.columns[at]}" in {table.name} holds predictions, and only a '
                    "person's labels teach. Name the column that you typed in."
                )
        return self._read_answers(Sheet(table, sheet.text_columns, (), places))

    def finds_several(self, sheet: Sheet) -> bool:
        """Return whether some row seems to have several labels. A comma alone does not show it."""
        with suppress_notices():
            try:
                answers = self.with_labels(sheet, optional=True).labels
            except HandfulError:
                return True
        labels = {label for answer in answers for label in each_label(answer)}
        alone = {*map(spelling_key, labels)}
        has_semicolon = any(";" in key for key in alone if key not in self.whole)
        parts = (label_keys(label) for label in labels if label not in self.whole)
        return has_semicolon or any(len(keys) > 1 and keys <= alone for keys in parts)

    def background(self, path: Path) -> Background:
        """Read a file of background texts, with one label for each."""
        table = read_table(path, Hints(encoding=self.hints.encoding))
        texts = [name for name in self.text_columns if matches(table, name)]
        labels = [name for name in self.label_columns if matches(table, name)][:1]
        sheet = Reader(label_columns=labels).with_labels(Sheet(table, text_columns(table, texts)))
        return sheet.texts, list(sheet.labels)

    def codebook(self, path: Path | None) -> list[Entry]:
        return read_codebook(path, self.hints.encoding, self.label_columns) if path else []

    def with_codes(self, codebook: Codebook) -> Self:
        """Return a reader that reads the codebook's codes, and children's bare names, as labels."""
        whole = [*self.whole, *(str(code.label) for code in codebook.live)]
        return replace(self, codes={**self.codes, **codebook.aliases}, whole=whole)

    def _read_answers(self, sheet: Sheet) -> Sheet:
        """Return the sheet with each row's answer, read from the columns at `label_places`."""
        table = with_label_codes(sheet.table, sheet.label_places, [*self.whole, *self.codes])
        sheet, places = replace(sheet, table=table), sheet.label_places
        rows = _label_cells(table, places)
        columns = sheet.label_columns
        if len({*columns}) > 1 and (ticks := read_tick_columns(table.name, columns, rows)):
            note(f"Reading {listed(columns)} as a yes or no for each of those labels.")
            return replace(sheet, labels=ticks, indicators=True)
        cells = () if self.kind.is_single else (cell for row in rows.values() for cell in row)
        with_commas = labels_with_commas(cells, [*map(spelling_key, self.whole)])
        whole = labels_with_separators([*self.whole, *self.codes, *with_commas])
        answers = read_cells(table, rows, self.kind, whole)
        answers = with_details(table, answers, self.kind, {*map(spelling_key, self.whole)})
        answers = once_each(answers, lambda distinct: self._without_ignored(table, distinct))
        answers = self._with_parents(table, answers)
        answers = once_each(answers, lambda distinct: self._decode_codes(table, distinct))
        is_typed = table.typed and not (self.codes or self.parent_column)
        sheet = replace(sheet, labels=tidy_answers(answers, is_typed))
        return sheet if self.kind.is_single else with_rows_joined(sheet)

    def _with_parents(self, table: Table, answers: Answers) -> Answers:
        """Put each label under the parent that its row names in the parent column."""
        if not self.parent_column:
            return answers
        columns = matches(table, self.parent_column)
        if not columns:
            if not self.whole and any(answers):
                raise HandfulError(
                    f'{table.name} has no column "{self.parent_column}" (found: '
                    f"{listed(table.columns, 20)}). Correct {option('parent_column')}."
                )
            return answers
        place = table.columns.index(columns[0])

        def with_parent(row: Row, answer: Answer | None) -> Answer | None:
            parent = cell_text(cell_value(row.cells[place]))
            return map_labels(
                lambda label: label if parent_of(label) else under(parent, label), answer
            )

        return [*map(with_parent, table.rows, answers)]

    def _decode_codes(self, table: Table, answers: Answers) -> Answers:
        """Replace each code by its label, unless the code is itself the name of a label."""
        if not self.codes:
            return answers
        names = {*map(spelling_key, self.codes.values())}
        written = (label for answer in answers for label in each_label(answer))
        keys = {label: code_key(label) for label in written if spelling_key(label) not in names}
        unknown = [code for code, key in keys.items() if key not in self.codes and key.isdecimal()]
        if unknown:
            warn(f"{table.name} has codes that the codebook lacks: {listed(unknown)}. Add them.")
        labels = {code: self.codes[key] for code, key in keys.items() if key in self.codes}
        return [map_labels(lambda label: labels.get(label, label), answer) for answer in answers]

    def _without_ignored(self, table: Table, answers: Answers) -> Answers:
        """Drop the ignored labels. A row that is left with none becomes unlabelled."""
        keys = {label: spelling_key(label) for answer in answers for label in each_label(answer)}
        present = {*keys.values(), "[]"}
        ignored = {*map(spelling_key, [*self.ignored, *self.ignored_before])}
        if absent := [label for label in self.ignored if spelling_key(label) not in present]:
            warn(
                f"No row of {table.name} has the label {listed(absent)}. "
                f"Check {option('ignore_label')}."
            )
        # doccano writes an empty list for a row that nobody has looked at.
        columns = {*table.columns}
        is_doccano = table.typed and "id" in columns and columns & {"Comments", "data"}

        def kept(answer: Answer | None) -> Answer | None:
            if answer == Answer():
                return None if is_doccano or "[]" in ignored else answer
            labels = [label for label in each_label(answer) if keys[label] not in ignored]
            if not (answer and labels):
                return None
            return answer.renamed(lambda label: label if label in labels else None)

        return [*map(kept, answers)]
