"""The one writer of tables. A file is written whole or not at all."""

import codecs
import pickle
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import TextIO

from handful.core.atomic import replacing_file, require_writable
from handful.core.errors import HandfulError, listed
from handful.tables.formats import delimited, excel, json_rows, parquet, workbook
from handful.tables.table import Rereadable, Row, Table

TEXT_WRITERS: dict[str, Callable[[Table, TextIO, bool], None]] = {
    "csv": delimited.write_csv,
    "tsv": delimited.write_tsv,
    "jsonl": json_rows.write_json_lines,
}
FORMATS = (*TEXT_WRITERS, "xlsx", "parquet")
_SYNONYMS = {"ndjson": "jsonl", "tab": "tsv"}


def format_of(path: Path) -> str:
    extension = path.suffix.lower().lstrip(".")
    if (name := _SYNONYMS.get(extension, extension)) not in FORMATS:
        endings = listed(f".{name}" for name in FORMATS)
        raise HandfulError(f"Cannot write a file named {path}. End its name in one of: {endings}.")
    return name


def require_table_writable(path: Path, format_name: str) -> None:
    require_writable(path)
    if path.is_dir():
        raise HandfulError(f"{path} is a folder. Give -o a file's name, such as labelled.csv.")
    if path.exists() and not path.is_file():
        raise HandfulError(f"{path} is a device or a pipe. Leave out -o, and redirect the output.")
    if format_name == "parquet":
        parquet.require_parquet()
    if path.exists() and _is_workbook(path):
        excel.require_own(path)


def write_table(table: Table, path: Path, format_name: str, exact: bool = False) -> None:
    """The rows are read once. `exact` leaves out what is added for spreadsheets."""
    require_table_writable(path, format_name)
    with replacing_file(path) as draft:
        if format_name == "xlsx":
            excel.write_excel(table, draft)
        elif format_name == "parquet":
            with _spooled(table, draft.parent) as kept:
                parquet.write_parquet(kept, draft)
        else:
            _write_text(table, draft, format_name, exact)


def _write_text(table: Table, path: Path, format_name: str, exact: bool) -> None:
    how = {"encoding": "utf-8", "errors": "backslashreplace", "newline": ""}
    with tempfile.TemporaryFile("w+", dir=path.parent, **how) as text, path.open("wb") as file:  # type: ignore[call-overload]
        TEXT_WRITERS[format_name](table, text, exact)
        text.seek(0)
        # Without a byte-order mark, Excel reads UTF-8 as the machine's legacy code page.
        if not exact and format_name != "jsonl" and not all(line.isascii() for line in text.buffer):
            file.write(codecs.BOM_UTF8)
        text.buffer.seek(0)
        shutil.copyfileobj(text.buffer, file)


@contextmanager
def _spooled(table: Table, folder: Path) -> Iterator[Table]:
    """For a writer that must see every row before it writes the first. The file has no name, so
    what is unpickled can only be what was pickled here."""
    with tempfile.TemporaryFile(dir=folder) as spool:
        rows = iter(table.rows)
        while batch := list(islice(rows, 4096)):
            pickle.dump(batch, spool)
        end = spool.tell()

        def again() -> Iterator[Row]:
            spool.seek(0)
            while spool.tell() < end:
                yield from pickle.load(spool)

        yield replace(table, rows=Rereadable(again))


def _is_workbook(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return file.read(4) in workbook.SIGNATURES
    except OSError:  # locked, which the write will report
        return False
