"""Writing an Excel workbook, and knowing one of our own."""

import datetime
import math
import re
import tempfile
import zipfile
from itertools import chain
from pathlib import Path
from typing import Any

from handful.core.errors import HandfulError
from handful.core.limits import COLUMNS, WHOLE_FILE_BYTES
from handful.tables.table import Table, cell_text

_OWN_MARK = "Written by Handful"
_ROWS, _CELL_CHARACTERS = 1_048_576, 32_767
_EXACT_DIGITS = 15
_SPARE_COLUMNS = 100  # for ours
_WIDTHS = 10, 70
_FORMULA = re.compile(rb"<(\w+:)?f[ >/]")
_DATES = {  # a datetime is also a date, so it comes first
    datetime.datetime: "yyyy-mm-dd hh:mm:ss",
    datetime.date: "yyyy-mm-dd",
    datetime.time: "hh:mm:ss",
    datetime.timedelta: "[h]:mm:ss",
}


def require_room(table: Table) -> None:
    """Excel would drop what does not fit, without a word."""
    fix = "Write CSV, JSON Lines or Parquet instead."
    if table.size + len(table.title) >= _ROWS or len(table.columns) > COLUMNS - _SPARE_COLUMNS:
        raise HandfulError(
            f"{table.name} has more rows or columns than an Excel sheet holds. {fix}"
        )
    for row in table.rows:
        if any(len(cell_text(cell)) > _CELL_CHARACTERS for cell in row.cells):
            raise HandfulError(
                f"{table.name}, row {row.number} has a cell of over {_CELL_CHARACTERS:,} "
                f"characters, which is all that Excel holds. {fix}"
            )


def require_own(path: Path) -> None:
    """A workbook is written anew, so only values survive. Ours had nothing else, until edited."""
    try:
        with zipfile.ZipFile(path) as archive:
            members = archive.namelist()
            sheets = [name for name in members if re.fullmatch(r"xl/worksheets/[^/]+\.xml", name)]
            small = sum(member.file_size for member in archive.infolist()) <= WHOLE_FILE_BYTES
            ours = small and _OWN_MARK.encode() in archive.read("docProps/custom.xml")
            added = len(sheets) != 1 or any(re.match("xl/(drawings|comments)", n) for n in members)
            added = ours and (added or bool(_FORMULA.search(archive.read(sheets[0]))))
    except (OSError, KeyError, zipfile.BadZipFile):
        ours = added = False
    if not ours or added:
        why = (
            "has gained sheets, formulas, notes or charts" if ours else "was not written by Handful"
        )
        raise HandfulError(
            f"{path} {why}, and writing over it would lose all but one sheet's values. Give -o "
            "another name."
        )


def write_excel(table: Table, path: Path) -> None:
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError, FileSizeError

    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch,
        path.open("wb") as file,
    ):
        workbook = Workbook(file, {"constant_memory": True, "tmpdir": scratch, "use_zip64": True})
        workbook.set_custom_property(_OWN_MARK, True)
        sheet = workbook.add_worksheet()
        styles = {kind: workbook.add_format({"num_format": form}) for kind, form in _DATES.items()}
        header, widths = len(table.title), dict.fromkeys(range(len(table.columns)), _WIDTHS[0])
        sheet.freeze_panes(header + 1, 0)
        sheet.set_row(header, None, workbook.add_format({"bold": True}))
        lines = chain(table.title, [table.columns], (row.cells for row in table.rows))
        for down, cells in enumerate(lines):
            for across, cell in enumerate(cells):
                _write_cell(sheet, down, across, cell, styles)
                if down >= header:
                    widths[across] = max(widths[across], len(cell_text(cell)) + 2)
        for across, width in widths.items():
            sheet.set_column(across, across, min(width, _WIDTHS[1]))
        try:
            workbook.close()
        except (FileCreateError, FileSizeError) as error:
            raise OSError(str(error)) from error


def _write_cell(sheet: Any, down: int, across: int, cell: Any, styles: dict[Any, Any]) -> None:
    kind = next((kind for kind in _DATES if isinstance(cell, kind)), None)
    # Excel knows no time zones, no year before 1900, and no sixteenth digit.
    if isinstance(cell, bool):
        sheet.write_boolean(down, across, cell)
    elif kind and getattr(cell, "tzinfo", None) is None and getattr(cell, "year", 1900) >= 1900:
        sheet.write_datetime(down, across, cell, styles[kind])
    elif (isinstance(cell, int) and abs(cell) < 10**_EXACT_DIGITS) or (
        isinstance(cell, float) and math.isfinite(cell)
    ):
        sheet.write_number(down, across, cell)
    elif text := cell_text(cell).encode(errors="backslashreplace").decode():
        if text.startswith("<r>") and text.endswith("</r>"):
            # XlsxWriter would take this for its own markup, and copy it into the file unescaped.
            sheet.write_rich_string(down, across, text[:1], text[1:2], text[2:])
        else:
            sheet.write_string(down, across, text)
