"""Reading and writing CSV and TSV."""

import csv
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from typing import NamedTuple, TextIO

from handful.core.errors import HandfulError
from handful.core.limits import CELL_CHARACTERS
from handful.tables.decoding import Text
from handful.tables.grid import SAMPLE_ROWS, named_header, table_from_grid
from handful.tables.names import TEXT_NAMES, name_key
from handful.tables.table import Hints, Rereadable, Row, Table, cell_text

_SEPARATORS = ",;\t|"
_DECLARED = re.compile(r'"?sep=([^"\r\n])"?[,;\t]*\s*', re.IGNORECASE)
_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@]")
_NUMBER = re.compile(r"[+-]?[\d.,]*\d([eE][+-]?\d+)?%?")
# Exactly three digits after a comma could be thousands, so they do not show a decimal comma.
_DECIMAL_COMMA = re.compile(r"[-+€ ]*[\d. ]*\d,(\d\d?|\d{4,})[ %€]*")

csv.field_size_limit(max(csv.field_size_limit(), CELL_CHARACTERS))


class _Dialect(NamedTuple):
    separator: str
    quote: str | None = '"'
    is_spaced: bool = False  # whether a space follows each separator, even before a quote


def read_csv(text: Text, hints: Hints, separators: str = _SEPARATORS) -> Table:
    """Read a delimited file, with the dialect that fits its first rows best."""
    separators = _named_separator(hints.separator) or _declared_separator(text) or separators
    dialects = [_Dialect(separator) for separator in separators]
    dialects += [_Dialect(each, "'") for each in separators if _has_single_quotes(text, each)]
    dialect = max(dialects, key=lambda each: _fit(*_sample(text, each), hints))
    dialect = dialect._replace(is_spaced=_is_spaced(_sample(text, dialect)[0]))
    try:
        return _table(text, dialect, hints)
    except HandfulError:
        if dialect.separator != "\t":
            raise
        # Many programs write TSV without quoting, so that a quote is just a character.
        return _table(text, _Dialect("\t", None), hints)


def has_named_header(text: Text, hints: Hints) -> bool:
    """Return whether the file has a `sep=` line, or a header with the usual names of columns."""
    if _declared_separator(text):
        return True
    samples = (_sample(text, _Dialect(separator))[0] for separator in _SEPARATORS)
    return any(rows and named_header(rows, hints) for rows in samples)


def is_tabbed(text: Text) -> bool:
    """Return whether most of the first lines have a tab after some text."""
    lines = [line for line in islice(text.lines(), SAMPLE_ROWS) if line.strip()]
    return 2 * sum("\t" in line.lstrip() for line in lines) > len(lines)


def _is_spaced(rows: list[Row]) -> bool:
    has_quote = any(cell.startswith(' "') for row in rows for cell in row.cells[1:])
    return has_quote and all(cell.startswith(" ") for cell in rows[0].cells[1:])


def _has_single_quotes(text: Text, separator: str) -> bool:
    """Return whether some line has a separator between single quotes, as in a quoted cell."""
    escaped = re.escape(separator)
    cell = re.compile(rf"(^|{escaped})'[^{escaped}]*{escaped}.*'({escaped}|\s*$)")
    return any(cell.search(line[:2000]) for line in islice(text.lines(), SAMPLE_ROWS))


def _table(text: Text, dialect: _Dialect, hints: Hints) -> Table:
    grid: Iterable[Row] = Rereadable(partial(_grid, text, dialect))
    grid = list(grid) if text.source.is_small else grid
    table = table_from_grid(text.name, grid, hints, dialect.separator)
    cells = (cell for row in islice(grid, SAMPLE_ROWS) for cell in row.cells)
    has_commas = dialect.separator == ";" and any(map(_DECIMAL_COMMA.fullmatch, cells))
    return replace(table, decimal_comma=has_commas)


def _named_separator(separator: str | None) -> str | None:
    separator = "\t" if separator in ("tab", "\\t") else separator
    if separator is not None and (len(separator) != 1 or separator in "\"'\r\n"):
        raise HandfulError(f'The separator is "{separator}". Give one character, or tab.')
    return separator


def _declared_separator(text: Text) -> str | None:
    """Return the separator that Excel's `sep=` line names, if the file begins with one."""
    match = _DECLARED.fullmatch(next(text.lines(), ""))
    return match[1] if match else None


def _sample(text: Text, dialect: _Dialect) -> tuple[list[Row], bool]:
    """Return the first filled rows, and whether their quotes make sense in this dialect."""
    rows: list[Row] = []
    is_valid = False
    with suppress(HandfulError):
        rows.extend(islice(_grid(text, dialect), SAMPLE_ROWS))
        is_valid = True
    # Apostrophes that open two texts would otherwise pass for quotes around all between them.
    is_valid &= dialect.quote == '"' or not any("\n" in cell for row in rows for cell in row.cells)
    return [row for row in rows if any(row.cells)], is_valid


class _Fit(NamedTuple):
    """How well a dialect fits a file. The fields are compared in order, and greater is better."""

    has_header: bool = False
    has_valid_quotes: bool = False
    evenness: float = 0  # the share of the rows that have the usual width
    width: int = 0


def _fit(rows: list[Row], has_valid_quotes: bool, hints: Hints) -> _Fit:
    if not rows:
        return _Fit()
    header = named_header(rows, hints)
    if header and len(header.cells) == 1 and name_key(header.cells[0]) in chain(*TEXT_NAMES[-2:]):
        header = None  # "Summary" alone on a line may as well be a title
    widths = [len(row.cells) for row in rows if not header or row.number >= header.number]
    width = widths[0] if header else max(widths, key=widths.count)
    evenness = widths.count(width) / len(widths)
    if not header and width == 1:
        # Any character that is absent gives one even column, which must not beat a real separator.
        evenness = min(evenness, 0.75)
    return _Fit(header is not None, has_valid_quotes, evenness, width)


def _grid(text: Text, dialect: _Dialect) -> Iterator[Row]:
    """Yield the file's raw rows, as this dialect parses them."""
    declared, is_row_start = _declared_separator(text), True
    next_export = "\ufeff" + next(text.lines(), "")

    def lines() -> Iterator[str]:
        """Yield the lines, without the byte-order mark and `sep=` line of each joined export."""
        nonlocal is_row_start
        for line in islice(text.lines(), 1 if declared else 0, None):
            if is_row_start:
                line, is_row_start = line.removeprefix("\ufeff"), False
                if declared and _DECLARED.fullmatch(line):
                    line = "\n"
            if line.endswith(next_export):  # the export before it had no final line break
                yield line.removesuffix(next_export) + "\n"
                line = "\n" if declared else next_export[1:]
                is_row_start = False
            yield line

    reader = csv.reader(
        lines(),
        delimiter=dialect.separator,
        quotechar=dialect.quote,
        quoting=csv.QUOTE_MINIMAL if dialect.quote else csv.QUOTE_NONE,
        skipinitialspace=dialect.is_spaced,
        strict=True,
    )
    number = 0
    try:
        for number, cells in enumerate(reader, start=1):
            is_row_start = True
            yield Row(number, cells)
    except csv.Error as error:
        fault = "a quote is not closed, or is followed by more text"
        if "field limit" in str(error):
            fault = f"a cell has over {CELL_CHARACTERS:,} characters, or a quote is not closed"
        raise HandfulError(
            f"{text.name}, row {number + 1}: {fault}. Put the whole cell in quotes, and write each "
            'quote inside it as "".'
        ) from error


def write_csv(table: Table, stream: TextIO, exact: bool, separator: str | None = None) -> None:
    writer = csv.writer(stream, delimiter=separator or table.separator or ",")
    for cells in table.lines():
        if table.decimal_comma:
            cells = [
                str(cell).replace(".", ",") if isinstance(cell, float) else cell for cell in cells
            ]
        texts = map(cell_text, cells)
        writer.writerow(texts if exact else map(_guard_formula, texts))


def _guard_formula(text: str) -> str:
    """Put an apostrophe before a text that a spreadsheet would run as a formula."""
    return "'" + text if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def strip_formula_guard(text: str) -> str:
    """Remove the apostrophe that guards a formula, so that an output reads as its input did."""
    return text[1:] if text.startswith("'") and _guard_formula(text[1:]) == text else text
