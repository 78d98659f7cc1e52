"""A table in a web page, which many systems export under the name of a workbook."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from handful.core.errors import HandfulError
from handful.tables.decoding import Text
from handful.tables.formats.workbook_size import require_small
from handful.tables.grid import table_from_grid
from handful.tables.table import Hints, Row, Table

_WIDEST_SPAN = 1000  # as browsers cap it
_START = re.compile(
    r"\s*(<\?xml[^>]*>\s*)?<(!doctype html|html|head|meta|style|body|div|table)\b", re.I
)


def is_web_table(text: Text) -> bool:
    return text.source.extension in ("xls", "html", "htm") and bool(_START.match(text.opening))


def read_web_table(text: Text, hints: Hints) -> Table:
    """Read the page's longest table."""
    from lxml import html

    text.source.require_room_in_memory()
    parser = html.HTMLParser(encoding="utf-8", huge_tree=True)  # or it stops at a long text
    page = html.fromstring("".join(text.lines()).encode(), parser=parser)
    for line_break in page.iter("br"):
        line_break.tail = f"\n{line_break.tail or ''}"
    tables = (table.xpath("tr | */tr") for table in page.iter("table"))
    rows: list[Any] = max(tables, key=len, default=[])
    if not rows:
        raise HandfulError(f"{text.name} is a web page, and not a table. Save its rows as CSV.")
    return table_from_grid(text.name, [*_grid(rows, text.name)], hints, None)


def _grid(rows: Sequence[Any], name: str) -> Iterator[Row]:
    """Lay merged cells out as a workbook's: a value holds for each of its rows, in one column."""
    above: dict[int, tuple[str, int]] = {}  # by column: a text, and the last row that it spans
    filled = 0
    for number, row in enumerate(rows, start=1):
        above = {at: span for at, span in above.items() if span[1] >= number}
        require_small(name, number, len(above), filled)
        place = 0
        for cell in row.xpath("td | th"):
            while place in above:
                place += 1
            text, last = cell.text_content().strip(), number + _span(cell, "rowspan") - 1
            width = min(_span(cell, "colspan"), _WIDEST_SPAN)
            require_small(name, number, place + width, filled := filled + 1)
            above |= {place + at: ("" if at else text, last) for at in range(width)}
        yield Row(number, [above.get(at, ("", 0))[0] for at in range(max(above, default=-1) + 1)])


def _span(cell: Any, attribute: str) -> int:
    found = re.match(r"\s*0*([1-9]\d{0,8})", cell.get(attribute, ""))
    return int(found[1]) if found else 1
