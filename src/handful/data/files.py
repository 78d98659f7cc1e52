"""The one reader and the one writer of tables that every command uses."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import TextIO

from handful.data.atomic import replacing_file
from handful.data.decoding import decode
from handful.data.formats import delimited, json_lines
from handful.data.table import Table
from handful.errors import HandfulError

STANDARD_INPUT = "-"
_READERS: dict[str, Callable[[str, str], Table]] = {
    "csv": delimited.read_csv,
    "tsv": delimited.read_tsv,
    "jsonl": json_lines.read_json_lines,
}
WRITERS: dict[str, Callable[[Table, TextIO, bool], None]] = {
    "csv": delimited.write_csv,
    "tsv": delimited.write_tsv,
    "jsonl": json_lines.write_json_lines,
}
_SYNONYMS = {"ndjson": "jsonl", "tab": "tsv"}


def format_of(path: Path) -> str:
    extension = path.suffix.lower().lstrip(".")
    format_name = _SYNONYMS.get(extension, extension)
    if format_name not in _READERS:
        raise HandfulError(
            f"Cannot tell the format of {path} from its name. Use CSV, TSV or JSON Lines, with a "
            "name that ends in .csv, .tsv or .jsonl."
        )
    return format_name


def read_table(path: Path) -> Table:
    if str(path) == STANDARD_INPUT:
        name = "standard input"
        text = decode(sys.stdin.buffer.read(), name)
        return _READERS["jsonl" if text.lstrip().startswith("{") else "csv"](text, name)
    try:
        content = path.read_bytes()
    except FileNotFoundError as error:
        raise HandfulError(f"{path} does not exist. Check its name and its folder.") from error
    except OSError as error:
        raise HandfulError(
            f"Cannot read {path} ({error.strerror}). Give a CSV, TSV or JSON Lines file that you "
            "may read."
        ) from error
    return _READERS[format_of(path)](decode(content, str(path)), str(path))


def write_table(table: Table, path: Path, format_name: str, exact: bool = False) -> None:
    """Write the whole file or nothing. `exact` leaves out what is added for spreadsheets."""
    # Without a byte-order mark, Excel reads UTF-8 as the machine's legacy code page.
    marked = not exact and format_name != "jsonl" and not _is_ascii(table)
    encoding = "utf-8-sig" if marked else "utf-8"
    with (
        replacing_file(path) as draft,
        draft.open("w", encoding=encoding, errors="backslashreplace", newline="") as stream,
    ):
        WRITERS[format_name](table, stream, exact)


def _is_ascii(table: Table) -> bool:
    lines = (table.columns, *(row.cells for row in table.rows))
    return all(str(cell).isascii() for cells in lines for cell in cells)
