"""CSV and TSV."""

import csv
import io
import re
from typing import TextIO

from handful.data.table import Row, Table, cell_text
from handful.errors import HandfulError

_SEPARATORS = ",;\t"
_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@]")
_NUMBER = re.compile(r"[+-]?[\d.,]*\d([eE][+-]?\d+)?%?")

csv.field_size_limit(max(csv.field_size_limit(), 2**31 - 1))


def read_csv(text: str, name: str) -> Table:
    header = re.sub(r'"[^"]*"', "", text.lstrip()[:65536]).splitlines()[:1]
    return _read(text, name, max(_SEPARATORS, key="".join(header).count))


def read_tsv(text: str, name: str) -> Table:
    try:
        return _read(text, name, "\t")
    except HandfulError:
        # Many programs write TSV without quoting, so that a quote is just a character.
        return _read(text, name, "\t", quoting=False)


def _read(text: str, name: str, separator: str, quoting: bool = True) -> Table:
    reader = csv.reader(
        io.StringIO(text, newline=""),
        delimiter=separator,
        quoting=csv.QUOTE_MINIMAL if quoting else csv.QUOTE_NONE,
        strict=True,
    )
    records: list[Row] = []
    try:
        for number, cells in enumerate(reader, start=1):
            records.append(Row(number, cells))
    except csv.Error as error:
        raise HandfulError(
            f"{name}, row {len(records) + 1}: a quote is not closed, or is followed by more text "
            f'({error}). Put the whole cell in quotes, and write each quote inside it as "".'
        ) from error
    while records and not records[-1].cells:
        records.pop()
    start = next((at for at, row in enumerate(records) if any(row.cells)), len(records))
    if start == len(records):
        return Table(name, [], [], separator)
    columns = records[start].cells
    rows = [_fitted(row, len(columns), name, separator) for row in records[start + 1 :]]
    return Table(name, columns, rows, separator)


def _fitted(row: Row, width: int, name: str, separator: str) -> Row:
    if any(row.cells[width:]):
        raise HandfulError(
            f"{name}, row {row.number} has {len(row.cells)} cells, but the header has {width}. "
            f"Put each text that contains {separator!r} in quotes, and the header in the first row."
        )
    return Row(row.number, [*row.cells[:width], *[""] * (width - len(row.cells))])


def write_csv(table: Table, stream: TextIO, exact: bool) -> None:
    _write(table, stream, exact, table.separator or ",")


def write_tsv(table: Table, stream: TextIO, exact: bool) -> None:
    _write(table, stream, exact, "\t")


def _write(table: Table, stream: TextIO, exact: bool, separator: str) -> None:
    writer = csv.writer(stream, delimiter=separator)
    for cells in (table.columns, *(row.cells for row in table.rows)):
        texts = map(cell_text, cells)
        writer.writerow(texts if exact else map(_guarded, texts))


def _guarded(text: str) -> str:
    """With an apostrophe before what a spreadsheet would run as a formula."""
    return "'" + text if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def unguarded(text: str) -> str:
    """Without that apostrophe, so that our own output teaches the same as its input did."""
    return text[1:] if text.startswith("'") and _guarded(text[1:]) == text else text
