"""Reading a user's files for their texts and labels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple, Self

from handful.core.errors import HandfulError, counted, listed, option, quoted
from handful.core.examples import TrainingData
from handful.core.gathering import gather
from handful.core.labels import (
    Answer,
    Label,
    as_answer,
    each_label,
    map_labels,
    require_no_indicators,
)
from handful.core.model import Model
from handful.core.notices import note, warn
from handful.core.spelling import spelling_key, tidied, warn_of_slips
from handful.tables.answers import earlier_answers
from handful.tables.codebook import code_key, read_codebook
from handful.tables.columns import (
    has_labels,
    label_places,
    matches,
    text_columns,
    with_nested,
)
from handful.tables.exports import refused_rows, with_rows_joined
from handful.tables.files import read_table
from handful.tables.label_cells import (
    are_indicators,
    cell_value,
    indicated,
    listed_labels,
    split_at_hashes,
)
from handful.tables.nested import with_path
from handful.tables.sheet import Sheet, located
from handful.tables.table import Hints, Table


class Extras(NamedTuple):
    """What a fit may be given beside its examples."""

    unlabelled: Path | None = None
    descriptions: Path | None = None
    background: Path | None = None
    labels: Sequence[str] = ()  # that need no example

    @property
    def paths(self) -> list[Path]:
        return [path for path in (self.unlabelled, self.descriptions, self.background) if path]

    @property
    def name_labels(self) -> bool:
        return bool(self.descriptions or self.labels)


@dataclass(frozen=True)
class Reader:
    """What the user said of how to read their files."""

    text_columns: Sequence[str] = ()
    label_columns: Sequence[str] = ()
    hints: Hints = field(default_factory=Hints)
    ignored: Sequence[str] = ()  # values that mean "no label"
    multi_label: bool = False
    remembered: Sequence[str] = ()  # the columns that the examples' texts came from
    codes: Mapping[str, Label] = field(default_factory=dict)  # as a `Codebook` has them

    def for_model(self, model: Model) -> Self:
        columns, several = model.preparation.text_columns, model.examples.multi_label
        return replace(self, remembered=columns, multi_label=several, codes=model.preparation.codes)

    def beside(self, sheet: Sheet) -> Self:
        return replace(self, remembered=sheet.text_columns)

    def texts(self, path: Path) -> Sheet:
        """Any labels in the file are not read."""
        expected = [*self.text_columns, *self.remembered, *self.label_columns]
        table = read_table(path, replace(self.hints, columns=expected))
        for name in () if self.text_columns else self.remembered:
            table = table if matches(table, name) else with_path(table, name)
        found = [name for name in self.remembered if matches(table, name)]
        table = with_nested(table, self.text_columns or found, None)
        return Sheet(table, text_columns(table, self.text_columns, self.remembered))

    def added(self, path: Path) -> Sheet:
        """A file of more examples, such as `suggest` writes, does not share the sheet's layout."""
        return replace(self, hints=replace(self.hints, sheet=None, header_row=None)).texts(path)

    def labelled(self, path: Path, optional: bool = False) -> Sheet:
        return self.with_labels(self.texts(path), optional)

    def each_labelled(self, path: Path) -> list[Sheet]:
        """The same rows once for each label column."""
        sheet = self.texts(path)
        return [
            replace(self, label_columns=[name]).with_labels(sheet) for name in self.label_columns
        ]

    def with_labels(self, sheet: Sheet, optional: bool = False) -> Sheet:
        """With `optional`, a sheet that has no column of labels is read as all unlabelled."""
        table, named = (
            with_nested(sheet.table, sheet.text_columns, self.label_columns),
            self.label_columns,
        )
        if self.codes and not (named or has_labels(table)):
            named = [*matches(table, "code"), *matches(table, "codes")][:1]
        if optional and not (any(matches(table, n) for n in named) if named else has_labels(table)):
            return replace(sheet, labels=[None] * table.size)
        places = label_places(table, named, self.multi_label)
        ours = {at for columns in earlier_answers(table).values() for at in columns.values()}
        for at in places:
            if table.columns[at] in sheet.text_columns:
                raise HandfulError(f'"{table.columns[at]}" cannot be both the text and the label.')
            if at in ours:
                raise HandfulError(
                    f'"{table.columns[at]}" in {table.name} holds predictions, and only a '
                    "person's labels teach. Name the column that you typed in."
                )
        return self._answered(Sheet(table, sheet.text_columns, (), places))

    def training_data(
        self, sheets: Sequence[Sheet], extras: Extras, texts: Sequence[str] = ()
    ) -> TrainingData:
        """Where two sheets label one text, the earlier one holds."""
        first, (unlabelled, descriptions, background, named) = sheets[0], extras
        rows, known = [*zip(first.texts, first.labels, strict=True)], first.answers
        for sheet in sheets[1:]:
            rows += [
                row for row in zip(sheet.texts, sheet.labels, strict=True) if row[0] not in known
            ]
            known = sheet.answers | known
        answers = [answer for _, answer in rows]
        answers = tidied(answers, typed=False) if len(sheets) > 1 else answers
        warn_of_slips(label for answer in answers for label in each_label(answer))
        if len(known) == 1 and len({*answers} - {None}) > 1 and not extras.name_labels:
            raise HandfulError(
                f"The labelled rows of {first.table.name} all have the same text, "
                f"{quoted(next(iter(known)))}. Name another column with {option('text_column')}."
            )
        more = self.beside(first).texts(unlabelled).texts if unlabelled else []
        described = self.descriptions(descriptions) if descriptions else {}
        typed = {spelling_key(label) for answer in answers for label in each_label(answer)}
        keys = {*map(spelling_key, described)}
        if typed and keys and typed.isdisjoint(keys) and all(map(str.isdecimal, typed)):
            raise HandfulError(
                f"{first.table.name} has the codes {listed(sorted(typed))}, and {descriptions} has "
                'none of them. Give it a column "Code" beside the names.'
            )
        return gather(
            [text for text, _ in rows],
            answers,
            [*texts, *more],
            {label: text for label, text in described.items() if text},
            [*(row.number for row in first.table.rows), *[0] * (len(rows) - first.table.size)],
            self.background(background) if background else None,
            self.multi_label,
            [*named, *described],
        ).with_origins({text: at for sheet in sheets[::-1] for text, at in sheet.origins.items()})

    def background(self, path: Path) -> tuple[list[str], list[Answer]]:
        table = read_table(path, Hints(encoding=self.hints.encoding))
        texts = [name for name in self.text_columns if matches(table, name)]
        labels = [name for name in self.label_columns if matches(table, name)][:1]
        sheet = Reader(label_columns=labels).with_labels(Sheet(table, text_columns(table, texts)))
        return sheet.texts, list(sheet.labels)

    def descriptions(self, path: Path) -> Mapping[Label, str]:
        return read_codebook(path, self.hints.encoding, self.label_columns).descriptions

    def with_codes(self, path: Path | None) -> Self:
        """A cell that holds one of this codebook's codes is read as its label."""
        codebook = read_codebook(path, self.hints.encoding, self.label_columns) if path else None
        return replace(self, codes={**self.codes, **codebook.codes}) if codebook else self

    def _answered(self, sheet: Sheet) -> Sheet:
        table, rows = sheet.table, {}
        for row in table.rows:
            cells = [cell_value(row.cells[at]) for at in sheet.label_places]
            if cells[0] == sheet.label_columns[0] and list(row.cells) == list(table.columns):
                warn(f"{table.name}, row {row.number} repeats the header, so it is not an example.")
                cells = [None] * len(cells)
            rows[row.number] = cells
        if refused := {number for number in refused_rows(table) if any(rows[number])}:
            note(
                f"{counted(len(refused), 'row')} of {table.name} had a label rejected or ignored, "
                "and count as unlabelled. To teach one, correct its label and mark it as accepted."
            )
            rows |= dict.fromkeys(refused, [None] * len(sheet.label_places))
        if len({*sheet.label_columns}) > 1 and are_indicators([*rows.values()]):
            note(f"Reading {listed(sheet.label_columns)} as a yes or no for each of those labels.")
            marks = [indicated(sheet.label_columns, cells) for cells in rows.values()]
            return replace(sheet, labels=marks, indicators=True)
        values = {at: listed_labels(cells, self.multi_label) for at, cells in rows.items()}
        require_no_indicators(values.values())
        answers: list[Answer] = []
        for number, value in values.items():
            with located(table, number):
                answers.append(as_answer(value, self.multi_label))
        answers = split_at_hashes(answers) if self.multi_label else answers
        answers = self._decoded(table, self._without_ignored(table, answers))
        sheet = replace(sheet, labels=tidied(answers, table.typed and not self.codes))
        return with_rows_joined(sheet) if self.multi_label else sheet

    def _decoded(self, table: Table, answers: list[Answer]) -> list[Answer]:
        keys = {y: code_key(y) for answer in answers for y in each_label(answer) if self.codes}
        names = {*map(spelling_key, self.codes.values())}
        keys = {label: key for label, key in keys.items() if spelling_key(label) not in names}
        if unknown := [y for y, key in keys.items() if key not in self.codes and key.isdecimal()]:
            warn(f"{table.name} has codes that the codebook lacks: {listed(unknown)}. Add them.")
        labels = {label: self.codes[key] for label, key in keys.items() if key in self.codes}
        return [map_labels(lambda label: labels.get(label, label), answer) for answer in answers]

    def _without_ignored(self, table: Table, answers: Sequence[Answer]) -> list[Answer]:
        keys = {y: spelling_key(y) for answer in answers for y in each_label(answer)}
        met, ignored = {*keys.values(), "[]"}, set(map(spelling_key, self.ignored))
        if unmet := [y for y in self.ignored if spelling_key(y) not in met]:
            warn(
                f"No row of {table.name} has the label {listed(unmet)}. "
                f"Check {option('ignore_label')}."
            )
        # doccano writes an empty list for a row that nobody has looked at.
        is_doccano = (
            table.typed and "id" in table.columns and {"Comments", "data"} & {*table.columns}
        )

        def kept(answer: Answer) -> Answer:
            labels = tuple(label for label in each_label(answer) if keys[label] not in ignored)
            if answer == ():
                return None if is_doccano or "[]" in ignored else ()
            return (labels if self.multi_label else labels[0]) if labels else None

        return [*map(kept, answers)]
