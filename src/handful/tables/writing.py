"""The entry point for writing a table in any format. A file is written whole or not at all."""

import codecs
import io
import shutil
import tempfile
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TextIO

from handful.core.atomic import replacing_file
from handful.core.errors import HandfulError, listed
from handful.core.notices import warn
from handful.tables.formats import delimited, excel, json_rows
from handful.tables.formats.parquet_writing import write_parquet
from handful.tables.formats.workbook import SheetOrigin
from handful.tables.formats.xlsx_editing import write_into_workbook
from handful.tables.source import Source
from handful.tables.table import Table

TEXT_WRITERS: dict[str, Callable[[Table, TextIO, bool], None]] = {
    "csv": delimited.write_csv,
    "tsv": partial(delimited.write_csv, separator="\t"),
    "jsonl": json_rows.write_json_lines,
    "json": json_rows.write_json,
}
FORMATS = (*TEXT_WRITERS, "xlsx", "xlsm", "parquet")
_SYNONYMS = {"ndjson": "jsonl", "tab": "tsv"}


def format_of(path: Path) -> str:
    """Return the name of the format that a path's extension asks for."""
    extension = path.suffix.lower().lstrip(".")
    if (name := _SYNONYMS.get(extension, extension)) not in FORMATS:
        endings = listed(f".{name}" for name in FORMATS)
        raise HandfulError(f"Cannot write a file named {path}. End its name in one of: {endings}.")
    return name


def copy_ending(source: Path) -> str:
    """Return the extension for a copy of a file: its own if that can be written, or else .xlsx."""
    return source.suffix if source.suffix[1:].lower() in FORMATS else ".xlsx"


def is_given_back(table: Table, format_name: str) -> bool:
    """Return whether the output is the user's own workbook, with our columns added to it."""
    is_whole_sheet = isinstance(table.origin, SheetOrigin) and not table.is_selection
    return is_whole_sheet and not table.origin.obstacle and format_name in ("xlsx", "xlsm")


def warn_if_not_given_back(table: Table) -> None:
    if isinstance(table.origin, SheetOrigin) and table.origin.obstacle and not table.is_selection:
        warn(
            f"In {table.name}, {table.origin.obstacle}, so sorting there would part labels from "
            "their rows. The output is a new workbook, with only this sheet's values. To get your "
            "own back, move any such cells away, or convert the table to a range."
        )


def write_table(
    table: Table,
    path: Path,
    format_name: str,
    exact: bool = False,
    last_check: Callable[[], None] = lambda: None,
) -> None:
    """Write a table, reading its rows only once.

    `exact` leaves out the aids for spreadsheets: the byte-order mark, and the apostrophes before
    formulas. `last_check` runs just before the file is replaced, and may raise to prevent that.
    """
    _require_nothing_lost(table, path)
    with replacing_file(path) as draft:
        if is_given_back(table, format_name):
            write_into_workbook(table, table.origin, draft, format_name == "xlsm")
        elif format_name in ("xlsx", "xlsm"):
            _write_new_workbook(table, draft, format_name == "xlsm")
        elif format_name == "parquet":
            write_parquet(table, draft)
        else:
            _write_text(table, draft, format_name, exact)
        last_check()


def _require_nothing_lost(table: Table, path: Path) -> None:
    source = Path(table.name)
    if table.omits_values and path.exists() and source.exists() and path.samefile(source):
        raise HandfulError(
            f"{path} has values that belong to no row, and writing over it would lose them. Write "
            "to another file."
        )


def _write_new_workbook(table: Table, path: Path, macros: bool) -> None:
    """Write the cells, and then add any drop-downs and setup by editing that workbook."""
    if not (table.choices or table.setup or macros):
        excel.write_excel(table, path)
        return
    with tempfile.TemporaryDirectory() as scratch:
        plain = Path(scratch, "cells.xlsx")
        excel.write_excel(table, plain)
        header_row, width = len(table.title) + 1, len(table.columns)
        origin = SheetOrigin(Source(plain), excel.SHEET_NAME, header_row, width, ())
        write_into_workbook(replace(table, rows=(), edited=()), origin, path, macros)


def _write_text(table: Table, path: Path, format_name: str, exact: bool) -> None:
    # A CSV file keeps its input's separator, but has tabs only if they came from a CSV file.
    if table.separator == "\t" and Path(table.name).suffix.lower() != ".csv":
        table = replace(table, separator=",")
    # Whether a byte-order mark is needed is known only once the last row has been written.
    with (
        tempfile.TemporaryFile(dir=path.parent) as spool,
        io.TextIOWrapper(spool, "utf-8", "backslashreplace", newline="") as text,
        path.open("wb") as file,
    ):
        TEXT_WRITERS[format_name](table, text, exact)
        text.seek(0)
        # Without a byte-order mark, Excel reads UTF-8 as the machine's legacy code page.
        is_for_excel = not exact and format_name in ("csv", "tsv")
        if is_for_excel and not all(line.isascii() for line in spool):
            file.write(codecs.BOM_UTF8)
        spool.seek(0)
        shutil.copyfileobj(spool, file)
