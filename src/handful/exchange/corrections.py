"""Finding labels that a person typed over predictions, by the checksums in the rows' stamps."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

from handful.core.errors import HandfulError, counted, option, quoted
from handful.core.notices import note, warn
from handful.exchange.migration.sheet_notes import were_written
from handful.tables.answers import Places, earlier_answers
from handful.tables.names import LABEL_NAMES, name_key
from handful.tables.sheet import Sheet
from handful.tables.stamps import PREDICTION, TEXT, checksum, prediction_check, stamps_in
from handful.tables.table import Row, Table, cell_text

Cells = dict[int, Any]  # Maps a row's place to one of its cells.


def settle_corrections(sheet: Sheet, label_columns: Sequence[str], policy: str) -> Table:
    """Deal with labels that were typed over predictions, and return the table as it then is.

    The policy "keep" makes them labels, and "drop" ignores them. Both "refuse" and "forbid" raise
    an error, but only that of "refuse" offers to keep them.
    """
    table = sheet.table
    if policy == "keep" and unchecked_cells(sheet):
        warn(
            f"{table.name} lacks the stamps that tell typed predictions from the model's. Move "
            "your corrections to the label column."
        )
    for places, targets, typed in _typed_over(sheet, label_columns):
        first, column = min(typed), table.columns[places["prediction"]]
        changed = (
            f'In {table.name}, the column "{column}" was changed in {counted(len(typed), "row")}, '
            f"such as row {[*table.rows][first].number} ({quoted(cell_text(typed[first]))})."
        )
        if policy == "drop":
            warn(f"{changed} Those changes are not used.")
            continue
        if policy != "keep" or len(targets) > 1:
            can_keep = policy == "refuse" and len(targets) < 2
            fix = f"add {option('keep_corrections', True)}" if can_keep else "type them there"
            raise HandfulError(
                f"{changed} Only the label column teaches. If those are corrections, {fix}. If "
                "not, clear the cells."
            )
        columns = [*table.columns]
        if not targets:  # The sheet has no label column, so it gets one.
            question = column.removeprefix("handful_").removesuffix("prediction").rstrip("_")
            columns.append(question or next(iter(label_columns), "label"))
        target = targets[0] if targets else len(columns) - 1
        table = _move_cells(table, columns, typed, places["prediction"], target)
        note(f'Took {counted(len(typed), "correction")} from "{column}" as "{columns[target]}".')
    return table


def _move_cells(
    table: Table, columns: Sequence[str], moved: Cells, source: int, target: int
) -> Table:
    """Move these cells from one column to another. `columns` may have one more than the table."""
    rows = [Row(row.number, [*row.cells, None][: len(columns)]) for row in table.rows]
    for at, cell in moved.items():
        cells = [*rows[at].cells]
        cells[target], cells[source] = cell, None
        rows[at] = Row(rows[at].number, cells)
    return replace(table, columns=columns, rows=rows, edited={*table.edited, target, source})


def corrected_cells(sheet: Sheet, label_columns: Sequence[str]) -> list[tuple[int, Any]]:
    """Return each label that was typed over a prediction, with its row's place."""
    return [pair for _, _, typed in _typed_over(sheet, label_columns) for pair in typed.items()]


def unchecked_cells(sheet: Sheet) -> list[tuple[int, Any]]:
    """Return the predictions that anyone may have written, since their rows have no checksums."""
    columns = earlier_answers(sheet.table).values()
    return [pair for places in columns for pair in _check_predictions(sheet, places, ())[1].items()]


def _typed_over(sheet: Sheet, named: Sequence[str]) -> Iterator[tuple[Places, list[int], Cells]]:
    """Yield each question's columns of answers and of labels, with its changed predictions."""
    for question, places in earlier_answers(sheet.table).items():
        targets = _label_places(sheet.table, [question] if question else named)
        if typed := _check_predictions(sheet, places, targets)[0]:
            yield places, targets, typed


def _label_places(table: Table, names: Sequence[str]) -> list[int]:
    """Find the columns with these names or, if none are given, with the likeliest usual name."""
    for tier in [names] if names else LABEL_NAMES:
        keys = {*map(name_key, tier)}
        if places := [at for at, name in enumerate(table.columns) if name_key(name) in keys]:
            return places
    return []


def _check_predictions(
    sheet: Sheet, places: Places, label_places: Sequence[int]
) -> tuple[Cells, Cells]:
    """Return the predictions that were changed, and those that cannot be checked.

    A changed prediction is ignored where a label was typed in the label column as well.
    """
    typed, unstamped, stamps = Cells(), dict[int, Row](), stamps_in(sheet.table)

    @cache
    def stamped_pairs() -> set[tuple[str, str]]:
        return {
            (text_check, value)
            for stamp in filter(None, stamps)
            for text_check in stamp.values(TEXT)
            for value in stamp.values(PREDICTION)
        }

    for at, (row, stamp) in enumerate(zip(sheet.table.rows, stamps, strict=True)):
        cell, source = row.cells[places["prediction"]], row.cells[places["source"]]
        if cell_text(cell).strip() in ("", "[]"):
            continue
        check = prediction_check(cell)
        if stamp and stamp.has(PREDICTION, check):
            continue
        labels = [row.cells[place] for place in label_places if cell_text(row.cells[place]).strip()]
        if check in map(prediction_check, labels) or (labels and source != "given"):
            continue
        if stamp and stamp.has(TEXT):
            # A sort may have left the stamps behind, so that this row's stamp is in another row.
            text_check = checksum(sheet.text_of(row))
            if stamp.has(TEXT, text_check) or (text_check, check) not in stamped_pairs():
                typed[at] = cell
        elif source in ("model", "teacher", "given"):
            unstamped[at] = row
        else:
            typed[at] = cell
    unchecked = Cells()
    written = were_written(sheet, [*unstamped.values()], places)
    for (at, row), is_unchanged in zip(unstamped.items(), written, strict=True):
        if is_unchanged is False:
            typed[at] = row.cells[places["prediction"]]
        elif is_unchanged is None and row.cells[places["source"]] != "given":
            unchecked[at] = row.cells[places["prediction"]]
    return typed, unchecked
