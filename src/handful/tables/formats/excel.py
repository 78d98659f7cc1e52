"""Writing a new Excel workbook, and recognising one that Handful wrote."""

import datetime
import io
import math
import re
import tempfile
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from handful.core.errors import HandfulError
from handful.core.limits import COLUMNS
from handful.tables.formats.workbook_size import require_unpackable
from handful.tables.formats.xlsx_layout import LABELS_SHEET
from handful.tables.formats.xlsx_package import FORMULA, LAST_ROW, Package
from handful.tables.source import Source
from handful.tables.table import Table, cell_text

SHEET_NAME, _OWN_MARK = "Sheet1", "Written by Handful"
_CELL_CHARACTERS = 32_767
_FIX = "Write CSV, JSON Lines or Parquet instead."
_EXACT_DIGITS = 15
_SPARE_COLUMNS = 100  # room for the columns that Handful adds
_NARROWEST, _WIDEST = 10, 70  # the range of a column's width, in characters
_DATES = {  # a datetime is also a date, so it comes first
    datetime.datetime: "yyyy-mm-dd hh:mm:ss",
    datetime.date: "yyyy-mm-dd",
    datetime.time: "hh:mm:ss",
    datetime.timedelta: "[h]:mm:ss",
}


def require_room(table: Table) -> None:
    """Fail before the work if a sheet could not hold the table and our columns."""
    _require_size(table, _SPARE_COLUMNS)
    for row in table.rows:
        _require_short(table, row.number, map(cell_text, row.cells))


def _require_size(table: Table, spare_columns: int = 0) -> None:
    rows = table.size + len(table.title) + len(table.subheadings) + len(table.footer)
    rows += len(table.skipped or ())
    if rows >= LAST_ROW or len(table.columns) + spare_columns > COLUMNS:
        raise HandfulError(
            f"{table.name} has more rows or columns than an Excel sheet holds. {_FIX}"
        )


def _require_short(table: Table, number: int, texts: Iterable[str]) -> None:
    if any(map(_is_too_long, texts)):
        raise HandfulError(
            f"{table.name}, row {number} has a cell of over {_CELL_CHARACTERS:,} characters, "
            f"which is all that Excel holds. {_FIX}"
        )


def _is_too_long(text: str) -> bool:
    """Return whether a text overflows a cell. Excel counts UTF-16 units, and an emoji has two."""
    if 2 * len(text) <= _CELL_CHARACTERS:
        return False
    return len(text.encode("utf-16-le", "surrogatepass")) // 2 > _CELL_CHARACTERS


def is_excel_number(cell: Any) -> bool:
    """Return whether a cell is a number that Excel can hold without changing it."""
    is_exact_integer = isinstance(cell, int) and abs(cell) < 10**_EXACT_DIGITS
    return is_exact_integer or (isinstance(cell, float) and math.isfinite(cell))


def is_only_ours(path: Path) -> bool:
    """Return whether Handful made this workbook, and it has gained no sheet, formula or drawing."""
    try:
        with path.open("rb") as stream:
            archive = zipfile.ZipFile(stream)
            require_unpackable(archive, Source(path))
            package = Package(stream)
            part, *others = (
                each for name, each in package.sheets().items() if name != LABELS_SHEET
            )
            has_drawings = any(
                re.match("xl/(drawings|comments)", name) for name in archive.namelist()
            )
            is_marked = _OWN_MARK.encode() in package["docProps/custom.xml"]
            return is_marked and not (others or has_drawings or FORMULA.search(package[part]))
    except (OSError, KeyError, ValueError, SyntaxError, zipfile.BadZipFile):
        return False


@contextmanager
def new_workbook(path: Path, streams: bool = False) -> Iterator[Any]:
    """Yield an XlsxWriter workbook, and save it. If it `streams`, rows must be written in order."""
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError, FileSizeError

    # After a failed write to a real file, XlsxWriter leaves its archive open.
    packed = io.BytesIO()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        options = {"constant_memory": streams, "tmpdir": scratch, "use_zip64": True}
        workbook = Workbook(packed, options)
        yield workbook
        try:
            workbook.close()
        except (FileCreateError, FileSizeError) as error:
            raise OSError(str(error)) from error
    path.write_bytes(packed.getbuffer())


def write_excel(table: Table, path: Path) -> None:
    """Write a new workbook, refusing what does not fit, which XlsxWriter would silently drop."""
    _require_size(table)
    with new_workbook(path, streams=True) as workbook:
        workbook.set_custom_property(_OWN_MARK, True)
        sheet = workbook.add_worksheet(SHEET_NAME)
        styles = {kind: workbook.add_format({"num_format": form}) for kind, form in _DATES.items()}
        header_row, widths = len(table.title), dict.fromkeys(range(len(table.columns)), _NARROWEST)
        sheet.freeze_panes(header_row + 1, 0)
        sheet.set_row(header_row, None, workbook.add_format({"bold": True}))
        for row, cells in enumerate(table.lines()):
            texts = [*map(cell_text, cells)]
            _require_short(table, row + 1, texts)
            for column, (cell, text) in enumerate(zip(cells, texts, strict=True)):
                write_cell(sheet, row, column, cell, styles)
                if row >= header_row:
                    widths[column] = max(widths[column], len(text) + 2)
        for column, width in widths.items():
            sheet.set_column(column, column, min(width, _WIDEST))


def write_rows(sheet: Any, top: int, rows: Iterable[Iterable[Any]]) -> None:
    for row, cells in enumerate(rows, top):
        for column, cell in enumerate(cells):
            write_cell(sheet, row, column, cell, {})


def write_cell(
    sheet: Any, down: int, across: int, cell: Any, date_styles: dict[Any, Any], style: Any = None
) -> None:
    """Write a value with its own type, or as text if Excel cannot hold it. Rows count from 0."""
    kind = next((kind for kind in _DATES if isinstance(cell, kind)), None)
    # Excel knows no time zones, no year before 1900, and no sixteenth digit.
    if isinstance(cell, bool):
        sheet.write_boolean(down, across, cell, style)
    elif kind and getattr(cell, "tzinfo", None) is None and getattr(cell, "year", 1900) >= 1900:
        sheet.write_datetime(down, across, cell, date_styles[kind])
    elif is_excel_number(cell):
        sheet.write_number(down, across, cell, style)
    elif text := cell_text(cell).encode(errors="backslashreplace").decode():
        if text.startswith("<r>") and text.endswith("</r>"):
            # XlsxWriter would take this for its own markup, and copy it into the file unescaped.
            sheet.write_rich_string(down, across, text[:1], text[1:2], text[2:])
        else:
            sheet.write_string(down, across, text, style)
