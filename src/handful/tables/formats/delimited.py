"""CSV and TSV."""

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
# Three digits after the mark could be thousands.
_DECIMAL_COMMA = re.compile(r"[-+€ ]*[\d. ]*\d,(\d\d?|\d{4,})[ %€]*")

csv.field_size_limit(max(csv.field_size_limit(), CELL_CHARACTERS))


class _Dialect(NamedTuple):
    separator: str
    quote: str | None = '"'
    is_spaced: bool = False  # whether a space follows each separator, even before a quote


def read_csv(text: Text, hints: Hints, separators: str = _SEPARATORS) -> Table:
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
    if _declared_separator(text):
        return True
    samples = (_sample(text, _Dialect(separator))[0] for separator in _SEPARATORS)
    return any(rows and named_header(rows, hints) for rows in samples)


def is_tabbed(text: Text) -> bool:
    lines = [line for line in islice(text.lines(), SAMPLE_ROWS) if line.strip()]
    return 2 * sum("\t" in line.lstrip() for line in lines) > len(lines)


def _is_spaced(rows: list[Row]) -> bool:
    has_quote = any(cell.startswith(' "') for row in rows for cell in row.cells[1:])
    return has_quote and all(cell.startswith(" ") for cell in rows[0].cells[1:])


def _has_single_quotes(text: Text, separator: str) -> bool:
    """Whether some cell has a separator between two, which apostrophes hardly ever do."""
    own = re.escape(separator)
    cell = re.compile(rf"(^|{own})'[^{own}]*{own}.*'({own}|\s*$)")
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
    match = _DECLARED.fullmatch(next(text.lines(), ""))
    return match[1] if match else None


def _sample(text: Text, dialect: _Dialect) -> tuple[list[Row], bool]:
    """The first rows, and whether their quotes make sense in this dialect."""
    rows: list[Row] = []
    sound = False
    with suppress(HandfulError):
        rows.extend(islice(_grid(text, dialect), SAMPLE_ROWS))
        sound = True
    # Apostrophes that open two texts would otherwise pass for quotes around all between them.
    sound &= dialect.quote == '"' or not any("\n" in cell for row in rows for cell in row.cells)
    return [row for row in rows if any(row.cells)], sound


def _fit(rows: list[Row], sound: bool, hints: Hints) -> tuple[bool, bool, float, int]:
    """Greater for a likelier separator: it finds a header, and gives every row the same width."""
    if not rows:
        return False, False, 0, 0
    header = named_header(rows, hints)
    if header and len(header.cells) == 1 and name_key(header.cells[0]) in chain(*TEXT_NAMES[-2:]):
        header = None  # "Summary" alone on a line may as well be a title
    widths = [len(row.cells) for row in rows if not header or row.number >= header.number]
    usual = widths[0] if header else max(widths, key=widths.count)
    even = widths.count(usual) / len(widths)
    # Any character that is absent gives one even column, which must not beat a real separator.
    return header is not None, sound, even if header or usual > 1 else min(even, 0.75), usual


def _grid(text: Text, dialect: _Dialect) -> Iterator[Row]:
    declared, is_row_start = _declared_separator(text), True
    next_export = "\ufeff" + next(text.lines(), "")

    def lines() -> Iterator[str]:
        """Each of several joined exports may begin with a byte-order mark and a `sep=` line."""
        nonlocal is_row_start
        for line in islice(text.lines(), bool(declared), None):
            if is_row_start:
                line, is_row_start = line.removeprefix("\ufeff"), False
                line = "\n" if declared and _DECLARED.fullmatch(line) else line
            if line.endswith(next_export):  # the export before it had no final line break
                yield line.removesuffix(next_export) + "\n"
                line, is_row_start = "\n" if declared else next_export[1:], False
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
            cells = [str(c).replace(".", ",") if isinstance(c, float) else c for c in cells]
        texts = map(cell_text, cells)
        writer.writerow(texts if exact else map(_guard_formula, texts))


def _guard_formula(text: str) -> str:
    """With an apostrophe before what a spreadsheet would run as a formula."""
    return "'" + text if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def strip_formula_guard(text: str) -> str:
    """Without that apostrophe, so that our own output teaches the same as its input did."""
    return text[1:] if text.startswith("'") and _guard_formula(text[1:]) == text else text
