"""Noticing a label that a person typed over a prediction, by the checksums in the row's stamp."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

from handful.core.errors import HandfulError, counted, option, quoted
from handful.core.notices import note, warn
from handful.exchange.migration.sheet_notes import were_written
from handful.tables.answers import Places, earlier_answers
from handful.tables.names import LABEL_NAMES, name_key
from handful.tables.sheet import Sheet
from handful.tables.stamps import PREDICTION, TEXT, checksum, prediction_check, stamps_in
from handful.tables.table import Row, Table, cell_text

Cells = dict[int, Any]  # by their rows' places


def settle_corrections(sheet: Sheet, label_columns: Sequence[str], policy: str) -> Table:
    """Refuse labels that were typed over predictions, `keep` them as labels, or `drop` them.

    To `refuse` offers to keep them, and to `forbid` does not.
    """
    table = sheet.table
    if policy == "keep" and unchecked_cells(sheet):
        warn(
            f"{table.name} lacks the stamps that tell typed predictions from the model's. Move "
            "your corrections to the label column."
        )
    for places, targets, typed in _typed_over(sheet, label_columns):
        rows, (first, cell) = [*table.rows], min(typed.items())
        column = table.columns[places["prediction"]]
        changed = (
            f'In {table.name}, the column "{column}" was changed in {counted(len(typed), "row")}, '
            f"such as row {rows[first].number} ({quoted(cell_text(cell))})."
        )
        if policy == "drop":
            warn(f"{changed} Those changes are not used.")
            continue
        if policy != "keep" or len(targets) > 1:
            can_keep = policy == "refuse" and len(targets) < 2
            way = f"add {option('keep_corrections', True)}" if can_keep else "type them there"
            raise HandfulError(
                f"{changed} Only the label column teaches. If those are corrections, {way}. If "
                "not, clear the cells."
            )
        (target,) = targets or [len(table.columns)]
        stem = column.removeprefix("handful_").removesuffix("prediction").rstrip("_")
        columns = [*table.columns, *([stem or [*label_columns, "label"][0]] * (not targets))]
        rows = [Row(row.number, [*row.cells, None][: len(columns)]) for row in rows]
        for at, cell in typed.items():
            cells = [*rows[at].cells]
            cells[target], cells[places["prediction"]] = cell, None
            rows[at] = Row(rows[at].number, cells)
        edited = {*table.edited, target, places["prediction"]}
        table = replace(table, columns=columns, rows=rows, edited=edited)
        note(f'Took {counted(len(typed), "correction")} from "{column}" as "{columns[target]}".')
    return table


def corrected_cells(sheet: Sheet, label_columns: Sequence[str]) -> list[tuple[int, Any]]:
    return [pair for _, _, typed in _typed_over(sheet, label_columns) for pair in typed.items()]


def unchecked_cells(sheet: Sheet) -> list[tuple[int, Any]]:
    """Return the predictions that anyone may have written, since their rows have no checksums."""
    columns = earlier_answers(sheet.table).values()
    return [pair for places in columns for pair in _check(sheet, places, ())[1].items()]


def _typed_over(sheet: Sheet, named: Sequence[str]) -> Iterator[tuple[Places, list[int], Cells]]:
    """Yield each question's columns of answers and of labels, with its changed predictions."""
    keys = [*map(name_key, sheet.table.columns)]
    for stem, places in earlier_answers(sheet.table).items():
        tiers = [[stem]] if stem else [named] if named else LABEL_NAMES
        matching = ([at for at, key in enumerate(keys) if key in map(name_key, t)] for t in tiers)
        targets = next(chain(filter(None, matching), [[]]))
        if typed := _check(sheet, places, targets)[0]:
            yield places, targets, typed


def _check(sheet: Sheet, places: Places, label_places: Sequence[int]) -> tuple[Cells, Cells]:
    """Find the changed predictions, and those that cannot be checked.

    Where the label column was typed in as well, that holds.
    """
    typed, unstamped, stamps = Cells(), dict[int, Row](), stamps_in(sheet.table)
    by_text: set[tuple[str, str]] = set()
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
        if not (stamp and stamp.has(TEXT)):
            if source in ("model", "teacher", "given"):
                unstamped[at] = row
                continue
        elif not stamp.has(TEXT, text := checksum(sheet.text_of(row))):
            # A sort may have left the stamps behind. The row's own then stands in another row.
            by_text = by_text or {
                (each, value)
                for other in filter(None, stamps)
                for each in other.values(TEXT)
                for value in other.values(PREDICTION)
            }
            if (text, check) in by_text:
                continue
        typed[at] = cell
    unchecked = Cells()
    written = were_written(sheet, [*unstamped.values()], places)
    for (at, row), is_same in zip(unstamped.items(), written, strict=True):
        if is_same is False or (is_same is None and row.cells[places["source"]] != "given"):
            (unchecked if is_same is None else typed)[at] = row.cells[places["prediction"]]
    return typed, unchecked
