"""Reading Excel and ODS workbooks. Cells come as values: a formula gives its last result."""

import zipfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, Any, NamedTuple

from handful.core.errors import HandfulError, listed, option
from handful.core.notices import note
from handful.tables.archives import ZIP
from handful.tables.formats.workbook_size import (
    SheetScan,
    require_small,
    require_unpackable,
    scan_sheet,
)
from handful.tables.formats.xlsx_package import Package
from handful.tables.formats.xlsx_tables import obstacle_in, table_areas
from handful.tables.grid import named_header, sample_of, table_from_grid
from handful.tables.names import TEXT_NAMES, is_codebook_sheet, name_key
from handful.tables.other_files import OLD_OFFICE
from handful.tables.source import Source
from handful.tables.table import Hints, Row, Table

SIGNATURES = (ZIP, OLD_OFFICE)

_LARGEST_EXACT = 2**53
_BEST_FIT = 4


@dataclass(frozen=True)
class SheetOrigin:
    """Where a table lies in an .xlsx or .xlsm file. Its columns start at A."""

    source: Source
    sheet: str
    header_row: int
    width: int
    grid: Sequence[Row]  # every row of the sheet, beginning with row 1
    obstacle: str = ""  # why our columns cannot join the sheet's Excel table, if they cannot


def read_workbook(source: Source, hints: Hints) -> Table:
    with source.open() as stream:
        try:
            return _read_best_sheet(stream, source, hints)
        except (HandfulError, KeyboardInterrupt, SystemExit):
            raise
        except BaseException as error:  # calamine's panics are not subclasses of Exception
            raise HandfulError(
                f"{source.name} cannot be read as a workbook ({error}). Remove any password, and "
                "save it again as .xlsx or as CSV."
            ) from error


def sheet_names(path: Path) -> list[str]:
    """Return the names of a workbook's visible sheets, or none for any other file."""
    from python_calamine import CalamineError, CalamineWorkbook

    with suppress(CalamineError, OSError, HandfulError), path.open("rb") as file:
        if file.read(4) in SIGNATURES and (source := Source(path)).head.startswith(SIGNATURES):
            with source.open() as stream:
                if zipfile.is_zipfile(stream):
                    require_unpackable(zipfile.ZipFile(stream), source)
                stream.seek(0)
                return _candidate_sheets(CalamineWorkbook.from_filelike(stream), source.name, None)
    return []


class _ReadSheet(NamedTuple):
    name: str
    grid: list[Row]
    scan: SheetScan
    fit: int  # as `_fit` rates it


def _read_best_sheet(stream: IO[bytes], source: Source, hints: Hints) -> Table:
    from python_calamine import CalamineWorkbook

    package, parts = None, {}
    if zipfile.is_zipfile(stream):
        require_unpackable(zipfile.ZipFile(stream), source)
        package = Package(stream)
        if package.main.endswith(".xml") and package.main in package:
            parts = package.sheets()
    stream.seek(0)
    workbook = CalamineWorkbook.from_filelike(stream)
    names = _candidate_sheets(workbook, source.name, hints.sheet)

    def read_sheet(name: str) -> _ReadSheet:
        scan = scan_sheet(source.name, package[parts[name]]) if package and parts else SheetScan()
        grid = _grid(workbook.get_sheet_by_name(name), scan, source.name)
        return _ReadSheet(name, grid, scan, _fit(name, grid, hints))

    best = _best_sheet(names, read_sheet)
    if best is None:
        return Table(source.name, [], [], 0)
    name, grid, scan, _ = best
    if len(names) > 1:
        note(f'Reading the sheet "{name}" of {source.name}. Choose another with {option("sheet")}.')
    areas = table_areas(package, parts[name]) if package and parts else []
    totals = {area.bottom for area in areas if area.has_total}
    without_totals = [row for row in grid if row.number not in totals]
    table = table_from_grid(source.name, without_totals, hints, None)
    if not (parts and table.header_row):
        return table
    # A column of formulas may look empty, but our columns must still go to its right.
    spare = [""] * (scan.formula_columns - len(table.columns))
    rows = [Row(row.number, [*row.cells, *spare]) for row in table.rows]
    width = len(table.columns) + len(spare)
    obstacle = obstacle_in(areas, table.header_row, width)
    origin = SheetOrigin(source, name, table.header_row, width, grid, obstacle)
    return replace(table, columns=[*table.columns, *spare], rows=rows, origin=origin)


def _best_sheet(names: Sequence[str], read: Callable[[str], _ReadSheet]) -> _ReadSheet | None:
    """Return the first of the sheets that fit best, or None if all are empty.

    A sheet that cannot be read is an error only if no other sheet fits at all.
    """
    sheets, errors = [], []
    for name in names:
        try:
            sheet = read(name)
        except HandfulError as error:
            errors.append(error)
            continue
        if sheet.fit == _BEST_FIT:
            return sheet
        if sheet.grid:
            sheets.append(sheet)
    if errors and not any(sheet.fit for sheet in sheets):
        raise errors[0]
    return max(sheets, key=lambda sheet: sheet.fit, default=None)


def _candidate_sheets(workbook: Any, file: str, wanted: str | None) -> list[str]:
    """Return the name of the `wanted` sheet or, if that is None, of every visible sheet."""
    from python_calamine import SheetTypeEnum, SheetVisibleEnum

    sheets = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    if wanted is None:
        return [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    names = [sheet.name for sheet in sheets]
    if not (choices := [name for name in names if name_key(name) == name_key(wanted)]):
        raise HandfulError(
            f'{file} has no sheet "{wanted}" (found: {listed(names, 20)}). '
            f"Correct {option('sheet')}."
        )
    return choices


def _grid(sheet: Any, scan: SheetScan, file: str) -> list[Row]:
    if sheet.end is None:
        return []
    require_small(file, sheet.end[0] + 1, sheet.end[1] + 1)
    cells = [[*map(_value, row)] for row in sheet.to_python(skip_empty_area=False)]
    for (row, column), error in scan.errors.items():
        cells[row - 1][column - 1] = error
    # Cells that are merged downwards show their value beside each of those rows.
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
        for row_cells in cells[top + 1 : bottom + 1]:
            row_cells[left : left + 1] = cells[top][left : left + 1]
    return [Row(number, row) for number, row in enumerate(cells, start=1)]


def _fit(name: str, grid: Sequence[Row], hints: Hints) -> int:
    """Rate how likely a sheet is to hold the texts, from 0 to `_BEST_FIT`, by its headings."""
    sample = sample_of(grid, hints)
    header = named_header(sample, hints) if sample else None
    keys = set(map(name_key, header.cells)) if header and header is not sample[-1] else set()
    if is_codebook_sheet(name, [*keys]):
        return 0
    has_text = any(name in keys for tier in TEXT_NAMES for name in tier)
    expected = [name_key(name) in keys for name in hints.columns]
    if all(expected) and (expected or has_text):
        return _BEST_FIT
    return (2 if any(expected) else 0) + (1 if has_text else 0)


def _value(cell: Any) -> Any:
    """Return a whole number as an int, since a workbook stores every number as a float."""
    is_whole = isinstance(cell, float) and cell.is_integer() and abs(cell) <= _LARGEST_EXACT
    return int(cell) if is_whole else cell
