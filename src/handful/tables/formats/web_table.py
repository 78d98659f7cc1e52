"""Reading an HTML table, which many systems export under the name of a workbook."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from handful.core.errors import HandfulError
from handful.tables.decoding import Text
from handful.tables.formats.workbook_size import require_small
from handful.tables.grid import table_from_grid
from handful.tables.table import Hints, Row, Table

_WIDEST_SPAN = 1000  # the most columns that browsers let a cell span
_START = re.compile(
    r"\s*(<\?xml[^>]*>\s*)?<(!doctype html|html|head|meta|style|body|div|table)\b", re.I
)


def is_web_table(text: Text) -> bool:
    return text.source.extension in ("xls", "html", "htm") and bool(_START.match(text.opening))


def read_web_table(text: Text, hints: Hints) -> Table:
    """Read the page's longest table."""
    from lxml import html

    text.source.require_room_in_memory()
    # Without `huge_tree`, the parser would stop at a very long text.
    parser = html.HTMLParser(encoding="utf-8", huge_tree=True)
    page = html.fromstring("".join(text.lines()).encode(), parser=parser)
    _mark_line_breaks(page)
    tables = (table.xpath("tr | */tr") for table in page.iter("table"))
    rows: list[Any] = max(tables, key=len, default=[])
    if not rows:
        raise HandfulError(f"{text.name} is a web page, and not a table. Save its rows as CSV.")
    return table_from_grid(text.name, [*_grid(rows, text.name)], hints, None)


def _mark_line_breaks(page: Any) -> None:
    """Write out the line breaks that tags imply, so that two paragraphs' words stay apart."""
    for line_break in page.iter("br"):
        line_break.tail = f"\n{line_break.tail or ''}"
    for block in page.iter("p", "div", "li"):
        parent, previous = block.getparent(), block.getprevious()
        if previous is not None:
            previous.tail = f"{(previous.tail or '').rstrip()}\n"
        elif parent is not None and parent.text:
            parent.text = f"{parent.text.rstrip()}\n"
        block.tail = f"\n{(block.tail or '').lstrip()}"


def _grid(rows: Sequence[Any], name: str) -> Iterator[Row]:
    """Yield the rows. As in a workbook, a merged cell's text fills each row of its first column."""
    # Maps each column to a text, and to the last row that it spans.
    spans: dict[int, tuple[str, int]] = {}
    filled = 0
    for number, row in enumerate(rows, start=1):
        spans = {at: span for at, span in spans.items() if span[1] >= number}
        require_small(name, number, len(spans), filled)
        place = 0
        for cell in row.xpath("td | th"):
            while place in spans:
                place += 1
            text, last_row = cell.text_content().strip(), number + _span(cell, "rowspan") - 1
            width = min(_span(cell, "colspan"), _WIDEST_SPAN)
            filled += 1
            require_small(name, number, place + width, filled)
            spans |= {place + at: ("" if at else text, last_row) for at in range(width)}
        yield Row(number, [spans.get(at, ("", 0))[0] for at in range(max(spans, default=-1) + 1)])


def _span(cell: Any, attribute: str) -> int:
    match = re.match(r"\s*0*([1-9]\d{0,8})", cell.get(attribute, ""))
    return int(match[1]) if match else 1
