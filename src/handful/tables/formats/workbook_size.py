"""Sizing up a workbook before it is opened.

The reader holds a sheet as one block, up to its farthest cell, however empty the rest is. A few
bytes can place a cell so far away that the block would exhaust the memory.
"""

import re
import zipfile
from typing import IO
from xml.parsers import expat

from handful.core.errors import HandfulError
from handful.core.limits import WHOLE_FILE_BYTES, WORKBOOK_CELLS, require_modest
from handful.tables.source import Source

_REFERENCE = re.compile(rb"""\br=["']([A-Za-z]{0,7})(\d{1,10})["']""")


def require_bounded(stream: IO[bytes], source: Source) -> None:
    if not zipfile.is_zipfile(stream):
        return
    with zipfile.ZipFile(stream) as archive:
        expanded = sum(member.file_size for member in archive.infolist())
        require_modest(source.name, source.size, expanded, WHOLE_FILE_BYTES)
        for member in archive.namelist():
            is_sheet = "worksheets/" in member.lower() and member.lower().endswith(".xml")
            if is_sheet or member == "content.xml":
                with archive.open(member) as sheet:
                    require_small(source.name, *(_excel_reach if is_sheet else _ods_reach)(sheet))


def require_small(name: str, rows: int, columns: int) -> None:
    if rows * columns > WORKBOOK_CELLS:
        raise HandfulError(
            f"{name} reaches row {rows:,} and column {columns:,}, which is over the limit of "
            f"{WORKBOOK_CELLS:,} cells. Delete any stray cell far from the data, or save it as CSV."
        )


def _excel_reach(sheet: IO[bytes]) -> tuple[int, int]:
    rows, columns, carried = 0, 0, b""
    while block := sheet.read(1 << 20):
        for letters, digits in _REFERENCE.findall(carried + block):
            column = sum((code - 64) * 26**at for at, code in enumerate(letters.upper()[::-1]))
            rows, columns = max(rows, int(digits)), max(columns, column)
        carried = block[-30:]
    return rows, columns


def _ods_reach(content: IO[bytes]) -> tuple[int, int]:
    """The farthest cell with a value. Empty cells are commonly repeated to the sheet's edge."""
    row = column = rows = columns = 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal row, column, rows, columns
        if tag == "table:table":
            row = 0
        elif tag == "table:table-row":
            row, column = row + int(attributes.get("table:number-rows-repeated", 1)), 0
        elif tag.endswith("table-cell"):
            column += int(attributes.get("table:number-columns-repeated", 1))
            if any(name.startswith("office:") or name == "table:formula" for name in attributes):
                rows, columns = max(rows, row), max(columns, column)

    parser = expat.ParserCreate()
    parser.StartElementHandler = start
    parser.ParseFile(content)
    return rows, columns
