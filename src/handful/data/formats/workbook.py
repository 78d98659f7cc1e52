"""Reading Excel and ODS workbooks. Cells come as values: a formula gives its last result."""

import logging
import re
import zipfile
from collections.abc import Iterator
from typing import IO, Any

from handful.data.grid import table_from_grid
from handful.data.limits import WHOLE_FILE_BYTES, WORKBOOK_CELLS, require_modest
from handful.data.names import name_key
from handful.data.source import Source
from handful.data.table import Hints, Row, Table
from handful.errors import HandfulError, listed

_REFERENCE = re.compile(rb"""\br=["']([A-Za-z]{0,7})(\d{1,10})["']""")
_LARGEST_EXACT = 2**53

_log = logging.getLogger(__name__)


def read_workbook(source: Source, hints: Hints) -> Table:
    with source.open() as stream:
        try:
            _require_bounded(stream, source)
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
                f'{file} has no sheet "{wanted}" (found: {listed(names, 20)}). Correct --sheet.'
            )
    else:
        choices = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    for name in choices:
        sheet = workbook.get_sheet_by_name(name)
        if sheet.end is not None:
            _require_small(file, sheet.end[0] + 1, sheet.end[1] + 1)
            if len(choices) > 1:
                _log.info('Reading the sheet "%s" of %s. Choose another with --sheet.', name, file)
            return sheet.to_python(skip_empty_area=False)
    return []


def _require_bounded(stream: IO[bytes], source: Source) -> None:
    """The reader holds a sheet as one block, up to its farthest cell, however empty the rest is."""
    if not zipfile.is_zipfile(stream):
        return
    with zipfile.ZipFile(stream) as archive:
        expanded = sum(member.file_size for member in archive.infolist())
        require_modest(source.name, source.size, expanded, WHOLE_FILE_BYTES)
        for member in archive.namelist():
            if "worksheets/" in member.lower() and member.lower().endswith(".xml"):
                rows = columns = 0
                for letters, digits in _references(archive, member):
                    rows, columns = max(rows, int(digits)), max(columns, _column_number(letters))
                _require_small(source.name, rows, columns)


def _references(archive: zipfile.ZipFile, member: str) -> Iterator[tuple[bytes, bytes]]:
    with archive.open(member) as sheet:
        carried = b""
        while block := sheet.read(1 << 20):
            yield from _REFERENCE.findall(carried + block)
            carried = block[-30:]


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**at for at, letter in enumerate(reversed(letters.upper())))


def _require_small(name: str, rows: int, columns: int) -> None:
    if rows * columns > WORKBOOK_CELLS:
        raise HandfulError(
            f"{name} reaches row {rows:,} and column {columns:,}, which is over the limit of "
            f"{WORKBOOK_CELLS:,} cells. Delete any stray cell far from the data, or save it as CSV."
        )


def _value(cell: Any) -> Any:
    """A workbook has one kind of number, and its 1 is not meant as 1.0."""
    whole = isinstance(cell, float) and cell.is_integer() and abs(cell) <= _LARGEST_EXACT
    return int(cell) if whole else cell
