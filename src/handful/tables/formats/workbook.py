"""Reading Excel and ODS workbooks. Cells come as values: a formula gives its last result."""

import zipfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, Any

from handful.core.errors import HandfulError, listed, option
from handful.core.notices import note
from handful.tables.archives import ZIP
from handful.tables.formats.workbook_size import (
    Survey,
    require_small,
    require_unpackable,
    survey_sheet,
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
    grid: Sequence[Row]  # from row 1
    obstacle: str = ""  # why our columns cannot join the sheet's table


def read_workbook(source: Source, hints: Hints) -> Table:
    with source.open() as stream:
        try:
            return _chosen_sheet(stream, source, hints)
        except (HandfulError, KeyboardInterrupt, SystemExit):
            raise
        except BaseException as error:  # the reader's own faults come as panics, not as Exceptions
            raise HandfulError(
                f"{source.name} cannot be read as a workbook ({error}). Remove any password, and "
                "save it again as .xlsx or as CSV."
            ) from error


def sheet_names(path: Path) -> list[str]:
    """The names of a workbook's visible sheets. Any other file has none."""
    from python_calamine import CalamineError, CalamineWorkbook

    with suppress(CalamineError, OSError, HandfulError), path.open("rb") as file:
        if file.read(4) in SIGNATURES and (source := Source(path)).head.startswith(SIGNATURES):
            with source.open() as stream:
                if zipfile.is_zipfile(stream):
                    require_unpackable(zipfile.ZipFile(stream), source)
                stream.seek(0)
                return _choices(CalamineWorkbook.from_filelike(stream), source.name, None)
    return []


def _chosen_sheet(stream: IO[bytes], source: Source, hints: Hints) -> Table:
    """The first that has the columns which are expected, or else a column of texts."""
    from python_calamine import CalamineWorkbook

    package, parts = None, {}
    if zipfile.is_zipfile(stream):
        require_unpackable(zipfile.ZipFile(stream), source)
        package = Package(stream)
        if package.main.endswith(".xml") and package.main in package:
            parts = package.sheets()
    stream.seek(0)
    workbook = CalamineWorkbook.from_filelike(stream)
    names, found, faults = _choices(workbook, source.name, hints.sheet), [], []
    for name in names:
        try:
            survey = (
                survey_sheet(source.name, package[parts[name]]) if package and parts else Survey()
            )
            grid = _grid(workbook.get_sheet_by_name(name), survey, source.name)
        except HandfulError as error:
            faults.append(error)
            continue
        found += [(_fit(name, grid, hints), name, grid, survey)] if grid else []
        if found and found[-1][0] == _BEST_FIT:
            break
    if faults and not any(fit for fit, *_ in found):
        raise faults[0]
    if not found:
        return Table(source.name, [], [], 0)
    _, name, grid, survey = max(found, key=lambda each: each[0])
    if len(names) > 1:
        note(f'Reading the sheet "{name}" of {source.name}. Choose another with {option("sheet")}.')
    areas = table_areas(package, parts[name]) if package and parts else []
    totals = {area.bottom for area in areas if area.has_total}
    table = table_from_grid(source.name, [r for r in grid if r.number not in totals], hints, None)
    if not (parts and table.header_row):
        return table
    spare = [""] * (survey.formula_columns - len(table.columns))  # ours must go after those
    rows = [Row(row.number, [*row.cells, *spare]) for row in table.rows]
    width = len(table.columns) + len(spare)
    obstacle = obstacle_in(areas, table.header_row, width)
    origin = SheetOrigin(source, name, table.header_row, width, grid, obstacle)
    return replace(table, columns=[*table.columns, *spare], rows=rows, origin=origin)


def _choices(workbook: Any, file: str, wanted: str | None) -> list[str]:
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


def _grid(sheet: Any, survey: Survey, file: str) -> list[Row]:
    if sheet.end is None:
        return []
    require_small(file, sheet.end[0] + 1, sheet.end[1] + 1)
    cells = [[*map(_value, row)] for row in sheet.to_python(skip_empty_area=False)]
    for (row, column), error in survey.errors.items():
        cells[row - 1][column - 1] = error
    # Cells that are merged downwards show their value beside each of those rows.
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
        for own in cells[top + 1 : bottom + 1]:
            own[left : left + 1] = cells[top][left : left + 1]
    return [Row(number, row) for number, row in enumerate(cells, start=1)]


def _fit(name: str, grid: Sequence[Row], hints: Hints) -> int:
    sample = sample_of(grid, hints)
    header = named_header(sample, hints) if sample else None
    keys = set(map(name_key, header.cells)) if header and header is not sample[-1] else set()
    if is_codebook_sheet(name, [*keys]):
        return 0
    has_text = any(name in keys for tier in TEXT_NAMES for name in tier)
    expected = [name_key(name) in keys for name in hints.columns]
    return _BEST_FIT if all(expected) and (expected or has_text) else has_text + 2 * any(expected)


def _value(cell: Any) -> Any:
    """A workbook has one kind of number, and its 1 is not meant as 1.0."""
    whole = isinstance(cell, float) and cell.is_integer() and abs(cell) <= _LARGEST_EXACT
    return int(cell) if whole else cell
