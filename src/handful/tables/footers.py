"""The lines that a report adds below its data: a total, a title, a copyright."""

import re
from collections.abc import Sequence
from itertools import chain

from handful.tables.names import LABEL_NAMES, name_key
from handful.tables.table import Row, cell_text

FOOTER_ROWS = 12
_TOTAL = re.compile(
    r"(?i)(grand |sub)?totals?( g[eé]n[eé]ral)?|sum(me)?|gesamt(ergebnis)?|ergebnis|totale|totaal"
)
_FIGURE = re.compile(r"[-+$€£]?[\d.,: ]+[%€]?")
_FEWEST_ROWS = 3


def footer_of(header: Row, first_rows: Sequence[Row], last_rows: Sequence[Row]) -> list[Row]:
    """Both lists hold filled rows of data, from the top and from the end."""
    remarks = _remarks(header, first_rows, last_rows)
    above = last_rows[: len(last_rows) - len(remarks)]
    return [*filter(_is_total, above[1:][-1:]), *remarks]


def _remarks(header: Row, first_rows: Sequence[Row], last_rows: Sequence[Row]) -> list[Row]:
    """Rows of one cell after an empty line, unless they could be texts that lack a label."""
    start = len(last_rows)
    while start > 1 and [*_filled(last_rows[start - 1])] == [0]:
        start -= 1
    gaps = range(start, len(last_rows))
    start = next((at for at in gaps if last_rows[at].number > last_rows[at - 1].number + 1), 0)
    data = [row for row in first_rows if row.number < last_rows[start].number] if start else []
    if len(data) < _FEWEST_ROWS:
        return []
    always = set.intersection(*({*_filled(row)} for row in data)) - {0}
    labels = {at for at, cell in enumerate(header.cells) if name_key(cell) in chain(*LABEL_NAMES)}
    return [*last_rows[start:]] if always - labels else []


def _is_total(row: Row) -> bool:
    first, *others = [*_filled(row).values()] or [""]
    is_named = bool(_TOTAL.fullmatch(first.rstrip(":")))
    return is_named and bool(others) and all(map(_FIGURE.fullmatch, others))


def _filled(row: Row) -> dict[int, str]:
    return {at: text for at, cell in enumerate(row.cells) if (text := cell_text(cell).strip())}
