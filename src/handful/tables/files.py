"""The entry point for reading a table in any format.

The format is told from the file's content where possible, and only then from its extension.
"""

import re
from pathlib import Path

from handful.core.errors import HandfulError, option
from handful.core.notices import note
from handful.core.privacy import note_read
from handful.tables.decoding import Text, without_fences
from handful.tables.formats import delimited, json_rows, lines
from handful.tables.formats.folder import read_folder
from handful.tables.formats.mail import message_text
from handful.tables.formats.parquet import is_parquet_folder, read_parquet, read_parquet_folder
from handful.tables.formats.statistics import is_statistics_file, read_statistics_file
from handful.tables.formats.web_table import is_web_table, read_web_table
from handful.tables.formats.workbook import SIGNATURES, read_workbook
from handful.tables.other_files import require_no_markup, require_no_other_file
from handful.tables.source import Source
from handful.tables.table import Hints, Table

_JSON_START = re.compile(r'\[?\s*(\{\s*("|$)|$)|\[\s*(\[\s*)?"')
_DELIMITED = ("csv", "xls", "xlsx", "xlsm", "ods")
_NOT_TABLES = ("pdf", "doc", "docx", "rtf", "html", "htm", "parquet", "zip")


def read_table(path: Path, hints: Hints | None = None) -> Table:
    """Read a file, a folder or, if the path is `-`, standard input."""
    hints = hints or Hints()
    if path.is_dir():
        note_read(path)
        return read_parquet_folder(path) if is_parquet_folder(path) else read_folder(path, hints)
    source = Source(path)
    require_no_other_file(source)
    if source.head.startswith(SIGNATURES):
        return read_workbook(source, hints)
    if source.head.startswith(b"PAR1"):
        return read_parquet(source)
    if is_statistics_file(source):
        return read_statistics_file(source)
    if source.extension == "eml":
        return Table.of(source.name, ["text"], [[message_text(source)]])
    text = Text.of(source, hints.encoding)
    if source.extension != "pdf" and is_web_table(text):
        return read_web_table(text, hints)
    require_no_markup(text, hints.is_codebook)
    if source.extension in _NOT_TABLES:
        raise HandfulError(
            f"{source.name} is not a table that can be read, or is damaged. Save it as Excel "
            "(.xlsx), CSV, JSON, Parquet or plain text."
        )
    return _read_text(text, hints)


def _read_text(text: Text, hints: Hints) -> Table:
    """Read a text file as JSON, fastText's lines, CSV, or one text a line."""
    first_line = re.split(r"[\r\n]", without_fences(text.opening).lstrip(), maxsplit=1)[0].strip()
    extension = text.source.extension
    if first_line and _JSON_START.match(first_line):
        return json_rows.read_json(text, hints)
    if lines.is_fasttext(text):
        return lines.read_lines(text)
    if extension in ("tsv", "tab") and delimited.is_tabbed(text):
        return delimited.read_csv(text, hints, separators="\t")
    has_stated_layout = hints.header_row or hints.separator
    if extension in _DELIMITED or has_stated_layout or delimited.has_named_header(text, hints):
        return delimited.read_csv(text, hints)
    if extension in ("json", "jsonl", "ndjson"):
        return json_rows.read_json(text, hints)
    if extension in ("tsv", "tab") or delimited.is_tabbed(text):
        return delimited.read_csv(text, hints, separators="\t")
    if hints.header_row == 0:
        return delimited.read_csv(text, hints)
    note(f"Reading {text.name} as one text a line. If it is a table, give {option('separator')}.")
    return lines.read_lines(text)
