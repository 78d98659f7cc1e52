"""The lines that a report adds below its data: a total, a title, a copyright."""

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
    """Both lists hold filled rows of data, from the top and from the end."""
    remarks = _remarks(header, first_rows, last_rows)
    above = last_rows[: len(last_rows) - len(remarks)]
    return [*filter(_is_total, above[1:][-1:]), *remarks]


def _remarks(header: Row, first_rows: Sequence[Row], last_rows: Sequence[Row]) -> list[Row]:
    """Rows of one cell after an empty line, unless they could be texts that lack a label."""
    start = len(last_rows)
    while start > 1 and [*_filled_cells(last_rows[start - 1])] == [0]:
        start -= 1
    gaps = range(start, len(last_rows))
    start = next((at for at in gaps if last_rows[at].number > last_rows[at - 1].number + 1), 0)
    data = [row for row in first_rows if row.number < last_rows[start].number] if start else []
    if len(data) < _FEWEST_ROWS:
        return []
    lengths = Counter[int]()
    for row in data:
        lengths.update({at: len(text) for at, text in _filled_cells(row).items()})
    is_far = last_rows[start].number > last_rows[start - 1].number + 2
    is_telling = any(_REMARK.search(_filled_cells(row)[0]) for row in last_rows[start:])
    if lengths.most_common(1)[0][0] == 0 and not (is_far or is_telling):
        return []
    always = set.intersection(*({*_filled_cells(row)} for row in data)) - {0}
    labels = {at for at, cell in enumerate(header.cells) if name_key(cell) in chain(*LABEL_NAMES)}
    return [*last_rows[start:]] if always - labels else []


def _is_total(row: Row) -> bool:
    texts = (_COUNT.sub(r"\n0", text) for text in _filled_cells(row).values())
    cells = [part for text in texts for part in text.split("\n")]
    words = [text for text in cells if not _FIGURE.fullmatch(text)]
    return len(cells) > len(words) == 1 and bool(_TOTAL.fullmatch(words[0].rstrip(": ")))


def _filled_cells(row: Row) -> dict[int, str]:
    return {at: text for at, cell in enumerate(row.cells) if (text := cell_text(cell).strip())}
