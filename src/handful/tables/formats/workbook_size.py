"""Checking the size of a workbook before it is opened.

calamine holds a sheet as one block, up to its farthest cell, however empty the rest is. A few bytes
can place a cell so far away that the block would exhaust the memory.
"""

import re
import zipfile
from dataclasses import dataclass, field
from typing import IO
from xml.parsers import expat

from handful.core.errors import HandfulError
from handful.core.limits import WHOLE_FILE_BYTES, WORKBOOK_CELLS, check_unpacked_size
from handful.tables.formats.xlsx_package import FORMULA, cells_in, column_letters, rows_in
from handful.tables.source import Source

_VALUE = re.compile(rb"<(?:\w+:)?[vt](?: [^<>]*)?(?<!/)>([^<]+)")
_ERROR = re.compile(rb"""\bt=["']e["']""")
# A sheet is taken to have a stray cell if its block has more than `_SMALL_BLOCK` cells, and fewer
# than one in `_SPARSEST` of them has a value.
_SMALL_BLOCK, _SPARSEST = 1_000_000, 100


@dataclass
class SheetScan:
    """What a sheet's XML shows beyond the values that calamine returns."""

    # Maps the row and the column of each error cell, counted from 1, to its text, such as #N/A.
    errors: dict[tuple[int, int], str] = field(default_factory=dict)
    formula_columns: int = 0  # the last column with a formula, even one whose value is empty


def require_unpackable(archive: zipfile.ZipFile, source: Source) -> None:
    """Refuse a workbook that would be too large once it is unpacked."""
    expanded = sum(member.file_size for member in archive.infolist())
    check_unpacked_size(source.name, source.size, expanded, WHOLE_FILE_BYTES)
    if "content.xml" in archive.namelist():
        with archive.open("content.xml") as content:
            require_small(source.name, *_ods_reach(content))


def scan_sheet(name: str, sheet: bytes) -> SheetScan:
    """Find a sheet's errors and formulas in its XML, and refuse it if it is too large."""
    scan, rows, columns, filled = SheetScan(), 0, 0, 0
    for row in rows_in(sheet):
        for cell in cells_in(row):
            if cell.number > scan.formula_columns and FORMULA.search(cell.content):
                scan.formula_columns = cell.number
            if value := _VALUE.search(cell.content):
                rows, columns, filled = max(rows, row.number), max(columns, cell.number), filled + 1
                if _ERROR.search(cell.attributes):
                    scan.errors[row.number, cell.number] = value[1].decode(errors="replace")
    require_small(name, rows, columns, filled)
    return scan


def require_small(name: str, rows: int, columns: int, filled: int = WORKBOOK_CELLS) -> None:
    """Refuse a block of cells that is too large, or too large for its `filled` cells."""
    if rows * columns > min(WORKBOOK_CELLS, max(_SMALL_BLOCK, _SPARSEST * filled)):
        raise HandfulError(
            f"{name} has values as far as row {rows:,} and column {column_letters(columns)}, which "
            "is too large a sheet. Delete any stray cell far from the data, or save it as CSV."
        )


def _ods_reach(content: IO[bytes]) -> tuple[int, int, int]:
    """Return the last row and the last column that have a value, and the number of values.

    Only cells with values count, since ODS files often repeat empty cells to the sheet's edge.
    """
    row = column = rows = columns = filled = 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal row, column, rows, columns, filled
        if tag == "table:table":
            row = 0
        elif tag == "table:table-row":
            row, column = row + int(attributes.get("table:number-rows-repeated", 1)), 0
        elif tag.endswith("table-cell"):
            column += int(attributes.get("table:number-columns-repeated", 1))
            if any(name.startswith("office:") or name == "table:formula" for name in attributes):
                rows, columns, filled = max(rows, row), max(columns, column), filled + 1

    parser = expat.ParserCreate()
    parser.StartElementHandler = start
    parser.ParseFile(content)
    return rows, columns, filled
