"""From the rows of a sheet or CSV file to a table: which row is the header, and how wide it is."""

import re
import sys
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

from handful.core.errors import HandfulError, counted, listed, option
from handful.core.limits import COLUMNS
from handful.core.notices import note
from handful.tables.footers import FOOTER_ROWS, footer_of
from handful.tables.names import header_keys, is_our_header, name_key
from handful.tables.table import Hints, Rereadable, Row, Table, cell_text

SAMPLE_ROWS = 200
_TITLE_ROWS = 20
_NUMBER = re.compile(r"[+-]?\d[\d.,:/ -]*")
_DIGIT = re.compile(r"\d")
_SURVEY_HEADING = re.compile(r'\{\s*"ImportId"\s*:.*|Open-Ended Response|Response ?ID')


def table_from_grid(name: str, grid: Iterable[Row], hints: Hints, separator: str | None) -> Table:
    """One pass checks every row, so that a fault is found before any work is done."""
    sample = sample_of(grid, hints)
    if not sample:
        return Table(name, [], [], 0, separator)
    header, first = _layout(name, sample, hints)
    subheadings = _subheadings(header, sample) if header else []
    if subheadings:
        first = subheadings[-1].number + 1
        numbers = listed(row.number for row in subheadings)
        note(f"Taking these rows of {name} as further headings, not as data: {numbers}.")
    # Unless most rows end in spare separators, one that does has had its cells shifted.
    spare = [len(row.cells) > len(header.cells) for row in sample[1:]] if header else []
    even = 2 * sum(spare) <= len(spare)
    width, seen = _used_width(header) if header else 0, 0
    tail: deque[tuple[Row, int]] = deque(maxlen=FOOTER_ROWS + 2)  # with the rows up to each
    for row in grid:
        seen += row.number >= first and bool(row.cells)
        if row.number >= first and (used := _used_width(row)):
            if header and separator and max(used, len(row.cells) * even) > len(header.cells):
                raise HandfulError(
                    f"{name}, row {row.number} has {len(row.cells)} cells, but the header has "
                    f"{len(header.cells)}. Put each text that contains {separator!r} in quotes. If "
                    f"row {header.number} is not the header, give {option('header_row')}."
                )
            width = max(width, used)
            tail.append((row, seen))
    if width > COLUMNS:
        raise HandfulError(f"{name} has over {COLUMNS:,} columns. Keep those that you need.")

    data, ending = [row for row in sample if row.number >= first], [row for row, _ in tail]
    footer = {row.number: row.cells for row in footer_of(header, data, ending)} if header else {}
    data_ends = ((row.number, count) for row, count in tail if row.number not in footer)
    last, size = max(data_ends, default=(0, 0))
    if footer:
        note(
            f"Skipping {counted(len(footer), 'row')} of footer in {name}, from row {min(footer)}."
            " If that is data, move it up among the other rows."
        )

    def rows() -> Iterator[Row]:
        for number, cells in grid:
            # An empty line is a row only where a row has one cell.
            if first <= number <= last and (cells or width == 1):
                yield Row(number, [*cells[:width], *[""] * (width - len(cells))])

    title = [row.cells for row in sample if row.number < (header.number if header else first)]
    if title:
        note(f"Skipping {counted(len(title), 'row')} of title in {name}.")
    if header:
        columns = [*map(cell_text, header.cells[:width]), *[""] * (width - len(header.cells))]
    else:
        columns = _invent_columns(name, list(islice(rows(), SAMPLE_ROWS)), width)
    size = max(0, last - first + 1) if width == 1 else size
    return Table(
        name,
        columns,
        Rereadable(rows),
        size,
        separator,
        title,
        subheadings=[row.cells[:width] for row in subheadings],
        header_row=header.number if header else 0,
        footer=[footer.get(at, ()) for at in range(last + 1, max(footer, default=0) + 1)],
    )


def sample_of(grid: Iterable[Row], hints: Hints) -> list[Row]:
    most = min(SAMPLE_ROWS + (hints.header_row or 0), sys.maxsize)
    return list(islice(filter(_filled_cells, grid), most))


def _subheadings(header: Row, sample: Sequence[Row]) -> list[Row]:
    """Survey tools put each question's wording, and its identifier, below the header."""

    def squeezed(cell: Any) -> str:
        return name_key(cell).replace(" ", "")

    def is_heading(row: Row) -> bool:
        pairs = zip(row.cells, header.cells, strict=False)
        echoes = sum(bool(own) and squeezed(cell) == squeezed(own) for cell, own in pairs)
        return echoes > 1 or any(map(_SURVEY_HEADING.fullmatch, _filled_cells(row)))

    below = [row for row in sample if header.number < row.number <= header.number + 2]
    return below[: max((at for at, row in enumerate(below, 1) if is_heading(row)), default=0)]


def named_header(sample: Sequence[Row], hints: Hints) -> Row | None:
    """The row with the most of the columns' usual names, among those with only titles above."""
    keys, usual = header_keys(hints.columns), _usual_width(sample)
    best, most, widest = None, 0, 0
    for at, row in enumerate(sample[:_TITLE_ROWS]):
        count = len(_filled_cells(row))
        places = [place for place, cell in enumerate(row.cells) if name_key(cell) in keys]
        if len(places) < min(2, count) or at > 0:
            # "review" is a label, not a heading, if other rows have it there too.
            below = [other.cells for other in sample[at + 1 :] if other.cells != row.cells]
            places = [p for p in places if not _recurs(row.cells[p], p, below, at == 0)]
        wide_enough = count > widest or (count == widest and len(places) > 1)
        if len(places) > most and wide_enough and count >= min(2, usual):
            best, most = row, len(places)
        widest = max(widest, count)
    return best


def _recurs(cell: Any, place: int, below: Sequence[Sequence[Any]], first_row: bool) -> bool:
    """A text that is only the word "text" does not unseat that heading, as a label would."""
    count = sum(cell in own[place : place + 1] for own in below)
    return count > (first_row and name_key(cell) == "text")


def _layout(name: str, sample: Sequence[Row], hints: Hints) -> tuple[Row | None, int]:
    """The header, if there is one, and the number of the first row of data."""
    if is_our_header(_filled_cells(sample[0])):  # our output, whatever its input was like
        return sample[0], sample[0].number + 1
    if hints.header_row == 0:
        return None, sample[0].number
    if hints.header_row is not None:
        header = next((row for row in sample if row.number == hints.header_row), None)
        if header is None:
            raise HandfulError(
                f"Row {hints.header_row} of {name} is empty. Correct {option('header_row')}."
            )
    else:
        header = named_header(sample, hints)
    if header is None:
        usual = _usual_width(sample)
        full = [row for row in sample[:_TITLE_ROWS] if len(_filled_cells(row)) >= min(2, usual)]
        header = (full or sample)[0]
        if _is_data(header, [row for row in sample if row.number > header.number]):
            return None, sample[0].number
    return header, header.number + 1


def _is_data(first: Row, others: Sequence[Row]) -> bool:
    unlike = False
    for place, text in enumerate(cell_text(cell).strip() for cell in first.cells):
        cells = (cell for row in others for cell in row.cells[place : place + 1])
        below = [value for cell in cells if (value := cell_text(cell).strip())]
        if not text or not below:
            continue
        numbers = all(map(_NUMBER.fullmatch, below))
        if text in below or (numbers and _NUMBER.fullmatch(text)):
            return True
        # A word above numbers, or above labels that repeat, is their heading.
        unlike |= numbers or (len(first.cells) > 1 and len(set(below)) < len(below))
    if unlike:
        return False
    # A heading is short. So may a survey's question be, but it ends in a question mark.
    return any(len(text.split()) > 3 and not text.endswith("?") for text in _filled_cells(first))


def _invent_columns(name: str, rows: Sequence[Row], width: int) -> list[str]:
    columns = [f"column {place + 1}" for place in range(width)]
    values = [[text for row in rows if (text := cell_text(row.cells[at]))] for at in range(width)]
    longest = max(range(width), key=lambda at: sum(map(len, set(values[at]))))
    columns[longest] = "text"
    others = [at for at in range(width) if at != longest and values[at]]
    # Labels repeat, or are words. A column of identifiers or dates is neither.
    labels = [
        at
        for at in others
        if len(set(values[at])) < len(values[at]) or not any(map(_DIGIT.search, values[at]))
    ]
    found = f"the text from column {longest + 1}"
    if len(labels) == 1:
        columns[labels[0]] = "label"
        found += f" and the label from column {labels[0] + 1}"
    note(f"{name} has no header, so taking {found}. If it has one, give {option('header_row')}.")
    return columns


def _usual_width(sample: Sequence[Row]) -> int:
    return max(len(_filled_cells(row)) for row in sample)


def _filled_cells(row: Row) -> list[str]:
    return [text for cell in row.cells if (text := cell_text(cell).strip())]


def _used_width(row: Row) -> int:
    """The width without the empty cells at the end."""
    return next((at for at in range(len(row.cells), 0, -1) if row.cells[at - 1] != ""), 0)
