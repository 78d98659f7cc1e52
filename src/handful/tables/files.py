"""The one reader of tables that every command uses."""

from pathlib import Path

from handful.core.errors import HandfulError, option
from handful.core.notices import note
from handful.tables.decoding import Text
from handful.tables.formats import delimited, json_rows, lines
from handful.tables.formats.folder import read_folder
from handful.tables.formats.parquet import read_parquet
from handful.tables.formats.workbook import SIGNATURES, read_workbook
from handful.tables.source import Source
from handful.tables.table import Hints, Table

# A file's first bytes say more than its name: exports are often misnamed.
_BY_SIGNATURE = {**dict.fromkeys(SIGNATURES, read_workbook), b"PAR1": read_parquet}
_BY_EXTENSION = {
    "csv": delimited.read_csv,
    "tsv": delimited.read_tsv,
    "tab": delimited.read_tsv,
    "json": json_rows.read_json,
    "jsonl": json_rows.read_json_lines,
    "ndjson": json_rows.read_json_lines,
}
_NOT_TABLES = {"pdf", "doc", "rtf", "html", "htm", "xml", "xlsx", "xlsm", "xls", "ods", "parquet"}


def read_table(path: Path, hints: Hints | None = None) -> Table:
    hints = hints or Hints()
    if path.is_dir():
        return read_folder(path, hints)
    source = Source(path)
    if read_binary := _BY_SIGNATURE.get(source.start(4)):
        return read_binary(source, hints)
    if source.extension in _NOT_TABLES:
        raise HandfulError(
            f"{source.name} is not a table that can be read, or is damaged. Save it as Excel "
            "(.xlsx), CSV, JSON, Parquet or plain text."
        )
    text = Text.of(source, hints.encoding)
    if source.extension in _BY_EXTENSION:
        return _BY_EXTENSION[source.extension](text, hints)
    return _read_by_content(text, hints)


def _read_by_content(text: Text, hints: Hints) -> Table:
    first = next((line.strip() for line in text.lines() if line.strip()), "")
    if first in ("[", "{") or first.startswith(('{"', '{ "', "[{", '["')):
        return json_rows.read_json(text, hints)
    if lines.is_fasttext(text):
        return lines.read_lines(text)
    if hints.header_row is not None or delimited.has_named_header(text, hints):
        return delimited.read_csv(text, hints)
    note(f"Reading {text.name} as one text a line. If it is a table, give {option('header_row')}.")
    return lines.read_lines(text)
