"""Finding the lines that a report adds below its data, such as a total or a copyright."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import chain

from handful.tables.names import LABEL_NAMES, name_key
from handful.tables.table import Row, cell_text

FOOTER_ROWS = 12
_TOTAL = re.compile(
    r"(?i)(grand |sub)?totals?( g[eé]n[eé]ral)?|sum(me)?|gesamt(ergebnis)?|ergebnis|totale|totaal"
)
_FIGURE = re.compile(r"[-+$€£]?[\d.,: ]+([%€]|records|responses|rows|tickets|cases)?")
_COUNT = re.compile(r"\(\d[\d.,]* \w+\)$")
_REMARK = re.compile(
    r"(?i)^(copyright|©|confidential|(report )?(generated|exported)|applied filters)"
)
_FEWEST_ROWS = 3


def footer_of(header: Row, first_rows: Sequence[Row], last_rows: Sequence[Row]) -> list[Row]:
    """Return those of the `last_rows` that are a footer: a total, and any remarks below it.

    `first_rows` and `last_rows` are the first and the last rows below the header that are filled.
    """
    remarks = _remarks(header, first_rows, last_rows)
    above = last_rows[: len(last_rows) - len(remarks)]
    if len(above) > 1 and _is_total(above[-1]):
        return [above[-1], *remarks]
    return remarks


def _remarks(header: Row, first_rows: Sequence[Row], last_rows: Sequence[Row]) -> list[Row]:
    """Return the last rows if they follow an empty line and have only their first cell filled.

    They are data instead if they could be texts that merely lack a label.
    """
    start = len(last_rows)
    while start > 1 and [*_filled_cells(last_rows[start - 1])] == [0]:
        start -= 1
    one_cell_rows = range(start, len(last_rows))
    start = next(
        (at for at in one_cell_rows if last_rows[at].number > last_rows[at - 1].number + 1), 0
    )
    data = [row for row in first_rows if row.number < last_rows[start].number] if start else []
    if len(data) < _FEWEST_ROWS:
        return []
    lengths = Counter[int]()
    for row in data:
        lengths.update({at: len(text) for at, text in _filled_cells(row).items()})
    follows_wide_gap = last_rows[start].number > last_rows[start - 1].number + 2
    has_footer_words = any(_REMARK.search(_filled_cells(row)[0]) for row in last_rows[start:])
    if lengths.most_common(1)[0][0] == 0 and not (follows_wide_gap or has_footer_words):
        return []
    always_filled = set.intersection(*({*_filled_cells(row)} for row in data)) - {0}
    label_places = {
        at for at, cell in enumerate(header.cells) if name_key(cell) in chain(*LABEL_NAMES)
    }
    return [*last_rows[start:]] if always_filled - label_places else []


def _is_total(row: Row) -> bool:
    """Return whether a row holds a word such as "Total", and otherwise only figures."""
    texts = (_COUNT.sub(r"\n0", text) for text in _filled_cells(row).values())
    cells = [part for text in texts for part in text.split("\n")]
    words = [text for text in cells if not _FIGURE.fullmatch(text)]
    return len(cells) > len(words) == 1 and bool(_TOTAL.fullmatch(words[0].rstrip(": ")))


def _filled_cells(row: Row) -> dict[int, str]:
    return {at: text for at, cell in enumerate(row.cells) if (text := cell_text(cell).strip())}
