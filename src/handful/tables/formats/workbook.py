"""Reading Excel and ODS workbooks. Cells come as values: a formula gives its last result."""

from typing import IO, Any

from handful.core.errors import HandfulError, listed, option
from handful.core.notices import note
from handful.tables.formats.workbook_size import require_bounded, require_small
from handful.tables.grid import table_from_grid
from handful.tables.names import name_key
from handful.tables.source import Source
from handful.tables.table import Hints, Row, Table

SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # the first bytes of a zip, and of an .xls

_LARGEST_EXACT = 2**53


def read_workbook(source: Source, hints: Hints) -> Table:
    with source.open() as stream:
        try:
            require_bounded(stream, source)
            stream.seek(0)
            cells = _chosen_sheet(stream, source.name, hints.sheet)
        except (HandfulError, KeyboardInterrupt):
            raise
        except BaseException as error:  # the reader's own faults come as panics, not as Exceptions
            raise HandfulError(
                f"{source.name} cannot be read as a workbook ({error}). Remove any password, and "
                "save it again as .xlsx or as CSV."
            ) from error
    grid = [Row(number, [*map(_value, row)]) for number, row in enumerate(cells, start=1)]
    return table_from_grid(source.name, grid, hints, None)


def _chosen_sheet(stream: IO[bytes], file: str, wanted: str | None) -> list[list[Any]]:
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    workbook = CalamineWorkbook.from_filelike(stream)
    sheets = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in sheets]
    if wanted is not None:
        choices = [name for name in names if name_key(name) == name_key(wanted)]
        if not choices:
            raise HandfulError(
                f'{file} has no sheet "{wanted}" (found: {listed(names, 20)}). '
                f"Correct {option('sheet')}."
            )
    else:
        choices = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    for name in choices:
        sheet = workbook.get_sheet_by_name(name)
        if sheet.end is not None:
            require_small(file, sheet.end[0] + 1, sheet.end[1] + 1)
            if len(choices) > 1:
                note(
                    f'Reading the sheet "{name}" of {file}. Choose another with {option("sheet")}.'
                )
            return sheet.to_python(skip_empty_area=False)
    return []


def _value(cell: Any) -> Any:
    """A workbook has one kind of number, and its 1 is not meant as 1.0."""
    whole = isinstance(cell, float) and cell.is_integer() and abs(cell) <= _LARGEST_EXACT
    return int(cell) if whole else cell
