"""Turning the raw rows of a sheet or a CSV file into a table.

This finds the header, the width, and the rows that are not data, such as titles and footers.
"""

import re
import sys
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple

from handful.core.errors import HandfulError, counted, listed, option
from handful.core.limits import COLUMNS
from handful.core.notices import note
from handful.tables.decoding import FENCE
from handful.tables.footers import FOOTER_ROWS, footer_of
from handful.tables.names import header_keys, is_our_header, name_key
from handful.tables.repeated_headers import HeaderCopies
from handful.tables.table import Hints, Rereadable, Row, Table, cell_text

SAMPLE_ROWS = 200
_TITLE_ROWS = 20
_NUMBER = re.compile(r"[+-]?\d[\d.,:/ -]*")
_DIGIT = re.compile(r"\d")
_RULE = re.compile(r":?[-=+]+:?")  # the line below the header of a table in Markdown or plain text
_SURVEY_HEADING = re.compile(r'\{\s*"ImportId"\s*:.*|Open-Ended Response|Response ?ID')


def table_from_grid(name: str, grid: Iterable[Row], hints: Hints, separator: str | None) -> Table:
    """Build a table from raw rows. Every row is checked now, so that a fault shows early."""
    sample = sample_of(grid, hints)
    if not sample:
        return Table(name, [], [], 0, separator)
    header, first_number = _layout(name, sample, hints)
    subheadings = _subheadings(header, sample) if header else []
    if subheadings:
        first_number = subheadings[-1].number + 1
        numbers = listed(row.number for row in subheadings)
        note(f"Taking these rows of {name} as further headings, not as data: {numbers}.")
    above = [row for row in islice(grid, first_number) if row.number < (header or sample[0]).number]
    title = [row for row in above if _filled_cells(row)]
    copies = HeaderCopies(name, header, title, subheadings) if header else None
    body = (row for row in grid if row.number >= first_number)
    width, size, tail, skipped = _scan(name, body, sample, header, copies, separator)

    data = [row for row in sample if row.number >= first_number and row.number not in skipped]
    footer = dict(footer_of(header, data, tail[-FOOTER_ROWS - 2 :])) if header else {}
    footer.update(_rows_after_fence(title, tail, skipped))
    last_number = max((row.number for row in tail if row.number not in footer), default=0)
    size -= len(footer)
    if footer:
        note(
            f"Skipping {counted(len(footer), 'row')} of footer in {name}, from row {min(footer)}."
            " If that is data, move it up among the other rows."
        )

    def rows() -> Iterator[Row]:
        for number, cells in grid:
            # In a table of one column, an empty row is an empty answer.
            is_data = number not in skipped and (width == 1 or not _is_blank(cells))
            if first_number <= number <= last_number and is_data:
                yield Row(number, [*cells[:width], *[""] * (width - len(cells))])

    footer |= {number: skipped.pop(number) for number in [*skipped] if number > last_number}
    if title:
        note(f"Skipping {counted(len(title), 'row')} of title in {name}.")
    if header:
        columns = [*map(cell_text, header.cells[:width]), *[""] * (width - len(header.cells))]
    else:
        columns = _invent_columns(name, list(islice(rows(), SAMPLE_ROWS)), width)
    if width == 1:
        size = max(0, last_number - first_number + 1 - len(skipped))
    return Table(
        name,
        columns,
        Rereadable(rows),
        size,
        separator,
        [row.cells for row in title],
        subheadings=[row.cells[:width] for row in subheadings],
        header_row=header.number if header else 0,
        footer=[footer.get(at, ()) for at in range(last_number + 1, max(footer, default=0) + 1)],
        skipped=skipped,
    )


def _rows_after_fence(
    title: Sequence[Row], tail: Sequence[Row], skipped: Mapping[int, Sequence[Any]]
) -> list[Row]:
    """Return the closing words of a table that was copied from a chat, between Markdown fences."""
    fences = [number for number, cells in skipped.items() if _is_fence(cells)]
    is_fenced = len(fences) == 1 and any(_is_fence(row.cells) for row in title)
    if is_fenced and tail and tail[0].number < fences[0]:
        return [row for row in tail if row.number > fences[0]]
    return []


class _Scan(NamedTuple):
    width: int
    size: int  # the number of rows, including any footer
    tail: Sequence[Row]  # the last filled rows
    skipped: dict[int, Sequence[Any]]  # the cells of the filled rows that are not data, by number


def _scan(
    name: str,
    body: Iterable[Row],
    sample: Sequence[Row],
    header: Row | None,
    copies: HeaderCopies | None,
    separator: str | None,
) -> _Scan:
    """Check and count the rows below the header."""
    # A row with more cells than the header has an unquoted separator in a text. Empty cells at
    # its end are excused only in a file where most rows have them.
    is_longer = [len(row.cells) > len(header.cells) for row in sample[1:]] if header else []
    allows_trailing = 2 * sum(is_longer) > len(is_longer)
    width = _used_width(header.cells) if header else 0
    size, repeats = 0, list[int]()
    skipped: dict[int, Sequence[Any]] = {}
    tail: deque[Row] = deque(maxlen=FOOTER_ROWS + _TITLE_ROWS)
    for row in body:
        if _is_blank(row.cells):
            continue
        if copies and copies.is_header(row):
            repeats.append(row.number)
            for _ in copies.title_among([*tail]):
                skipped.update([tail.pop()])
                size -= 1
            skipped.update([row])
        elif _is_fence(row.cells) or (repeats and copies and copies.is_subheading(row)):
            skipped.update([row])
        else:
            used = _used_width(row.cells)
            cell_count = used if allows_trailing else len(row.cells)
            if header and separator and cell_count > len(header.cells):
                raise HandfulError(
                    f"{name}, row {row.number} has {len(row.cells)} cells, but the header has "
                    f"{len(header.cells)}. Put each text that contains {separator!r} in quotes. If "
                    f"row {header.number} is not the header, give {option('header_row')}."
                )
            width, size = max(width, used), size + 1
            tail.append(row)
    if width > COLUMNS:
        raise HandfulError(f"{name} has over {COLUMNS:,} columns. Keep those that you need.")
    if repeats:
        note(f"Skipping the rows of {name} that repeat its header: {listed(repeats)}.")
    return _Scan(width, size, [*tail], skipped)


def sample_of(grid: Iterable[Row], hints: Hints) -> list[Row]:
    """Return the first filled rows, from which the layout is inferred."""
    most = min(SAMPLE_ROWS + (hints.header_row or 0), sys.maxsize)
    filled = (row for row in grid if _filled_cells(row) and not _is_fence(row.cells))
    return list(islice(filled, most))


def _subheadings(header: Row, sample: Sequence[Row]) -> list[Row]:
    """Return the further heading rows, of which there may be two below the header.

    Survey tools put each question's wording and its identifier there, and Markdown puts a rule.
    """

    def compact_key(cell: Any) -> str:
        return name_key(cell).replace(" ", "")

    def repeated_headings(row: Row) -> set[int]:
        pairs = enumerate(zip(row.cells, header.cells, strict=False))
        return {at for at, (cell, name) in pairs if name and compact_key(cell) == compact_key(name)}

    def is_heading(row: Row) -> bool:
        places = repeated_headings(row) if row is below[0] else set()
        # A cell that repeats its heading in other rows too is a ticked box.
        if len(places) > 1:
            others = (
                repeated_headings(other) for other in sample if other.number > header.number + 2
            )
            places = places.difference(*(each for each in others if not each >= places))
        cells = _filled_cells(row)
        is_rule = len(header.cells) > 1 and row is below[0] and all(map(_RULE.fullmatch, cells))
        return is_rule or len(places) > 1 or _has_survey_heading([row])

    below = [row for row in sample if header.number < row.number <= header.number + 2]
    return below[: max((at for at, row in enumerate(below, 1) if is_heading(row)), default=0)]


def named_header(sample: Sequence[Row], hints: Hints) -> Row | None:
    """Find the header by the usual names of columns, such as "text" and "label".

    It is the row with the most such names, among the rows that have only titles above them.
    """
    keys, usual_width = header_keys(hints.columns), _usual_width(sample)
    best, most_names, widest = None, 0, 0
    for at, row in enumerate(sample[:_TITLE_ROWS]):
        count = len(_filled_cells(row))
        places = [place for place, cell in enumerate(row.cells) if name_key(cell) in keys]
        if len(places) < min(2, count) or at > 0:
            # A word such as "review" is a label, and no heading, if it recurs in the rows below.
            others = sample[at + 1 :] if places else []
            below = [other.cells for other in others if not _are_alike(row, other)]
            places = [
                place for place in places if not _recurs(row.cells[place], place, below, at == 0)
            ]
        wide_enough = count > widest or (count == widest and len(places) > 1)
        if len(places) > most_names and wide_enough and count >= min(2, usual_width):
            best, most_names = row, len(places)
        widest = max(widest, count)
    return best


def _are_alike(row: Row, other: Row) -> bool:
    """Return whether two rows could be the headers of joined exports, one with more columns."""
    fewer, more = sorted(({*_filled_cells(row)}, {*_filled_cells(other)}), key=len)
    return row.cells == other.cells or (len(fewer) > 1 and fewer <= more)


def _recurs(cell: Any, place: int, below: Sequence[Sequence[Any]], first_row: bool) -> bool:
    """Return whether a cell's value comes again in its column, as a label does."""
    count = sum(cell in cells[place : place + 1] for cells in below)
    # One answer that happens to be the word "text" must not unseat that heading.
    allowed = 1 if first_row and name_key(cell) == "text" else 0
    return count > allowed


def _layout(name: str, sample: Sequence[Row], hints: Hints) -> tuple[Row | None, int]:
    """Return the header, or None if there is none, and the number of the first row of data."""
    # Handful's output has a header, even if its input had none.
    if is_our_header(_filled_cells(sample[0])):
        return sample[0], sample[0].number + 1
    if hints.header_row == 0:
        return None, sample[0].number
    if hints.header_row is not None:
        header = next((row for row in sample if row.number == hints.header_row), None)
        if header is None:
            raise HandfulError(
                f"Row {hints.header_row} of {name} is empty. Correct {option('header_row')}."
            )
    elif _has_unnamed_index(sample):
        header = sample[0]
    else:
        header = named_header(sample, hints)
    if header is None:
        usual_width = _usual_width(sample)
        full = [
            row for row in sample[:_TITLE_ROWS] if len(_filled_cells(row)) >= min(2, usual_width)
        ]
        header = (full or sample)[0]
        below = [row for row in sample if row.number > header.number]
        if len(_filled_cells(header)) > 1:  # joined exports repeat their header
            below = [row for row in below if row.cells != header.cells]
        if not _has_survey_heading(below[:2]) and _is_data(header, below):
            return None, sample[0].number
    return header, header.number + 1


def _has_unnamed_index(sample: Sequence[Row]) -> bool:
    """Return whether this is one column beside an index without a heading, as pandas writes."""
    heading, *index = (cell_text(row.cells[0]) for row in sample)
    is_index = len({*index}) == len(index) > 0 and all(map(str.isdecimal, index))
    return not heading and is_index and all(len(row.cells) == 2 for row in sample)


def _has_survey_heading(rows: Sequence[Row]) -> bool:
    return any(_SURVEY_HEADING.fullmatch(cell) for row in rows for cell in _filled_cells(row))


def _is_data(first: Row, others: Sequence[Row]) -> bool:
    """Return whether the first row looks like the others, and so is not a header."""
    has_heading = False
    for place, text in enumerate(cell_text(cell).strip() for cell in first.cells):
        cells = (cell for row in others for cell in row.cells[place : place + 1])
        below = [value for cell in cells if (value := cell_text(cell).strip())]
        if not text or not below:
            continue
        are_numbers = all(map(_NUMBER.fullmatch, below))
        if text in below or (are_numbers and _NUMBER.fullmatch(text)):
            return True
        # A word above numbers, or above labels that repeat, is their heading.
        has_heading |= are_numbers or (len(first.cells) > 1 and len(set(below)) < len(below))
    if has_heading:
        return False
    # A heading is short, unless it is a survey's question, which ends in a question mark.
    return any(len(text.split()) > 3 and not text.endswith("?") for text in _filled_cells(first))


def _invent_columns(name: str, rows: Sequence[Row], width: int) -> list[str]:
    """Name the columns of a table without a header, guessing which are the text and the label."""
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
    choice = f"the text from column {longest + 1}"
    if len(labels) == 1:
        columns[labels[0]] = "label"
        choice += f" and the label from column {labels[0] + 1}"
    note(f"{name} has no header, so taking {choice}. If it has one, give {option('header_row')}.")
    return columns


def _usual_width(sample: Sequence[Row]) -> int:
    return max(len(_filled_cells(row)) for row in sample)


def _filled_cells(row: Row) -> list[str]:
    return [text for cell in row.cells if (text := cell_text(cell).strip())]


def _is_blank(cells: Sequence[Any]) -> bool:
    for cell in cells:  # noqa: SIM110 (a generator would double the time that each row takes)
        if not isinstance(cell, str) or cell.strip():
            return False
    return True


def _is_fence(cells: Sequence[Any]) -> bool:
    is_fence = isinstance(cells[0], str) and FENCE.fullmatch(cells[0])
    return bool(is_fence) and _is_blank(cells[1:])


def _used_width(cells: Sequence[Any]) -> int:
    """Return the width without the empty cells at the end."""
    width = len(cells)
    while width and cells[width - 1] == "":
        width -= 1
    return width
