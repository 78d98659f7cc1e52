"""A table in a web page, which many systems export under the name of a workbook."""

import re
from itertools import islice, starmap
from typing import Any

from handful.core.errors import HandfulError
from handful.core.limits import WHOLE_FILE_BYTES, require_modest
from handful.tables.decoding import Text
from handful.tables.grid import table_from_grid
from handful.tables.table import Hints, Row, Table

_START = re.compile(
    r"\s*(<\?xml[^>]*>\s*)?<(!doctype html|html|head|meta|style|body|div|table)\b", re.I
)


def is_web_table(text: Text) -> bool:
    start = "".join(line[:1000] for line in islice(text.lines(), 20))
    return text.source.extension in ("xls", "html", "htm") and bool(_START.match(start))


def read_web_table(text: Text, hints: Hints) -> Table:
    """The page's longest table."""
    from lxml import html

    require_modest(text.name, text.source.size, text.source.size, WHOLE_FILE_BYTES)
    page = html.fromstring("".join(text.lines()).encode(), parser=html.HTMLParser(encoding="utf-8"))
    for line_break in page.iter("br"):
        line_break.tail = f"\n{line_break.tail or ''}"
    tables = (table.xpath("tr | */tr") for table in page.iter("table"))
    rows: list[Any] = max(tables, key=len, default=[])
    if not rows:
        raise HandfulError(f"{text.name} is a web page, and not a table. Save its rows as CSV.")
    cells = ([cell.text_content().strip() for cell in row.xpath("td | th")] for row in rows)
    return table_from_grid(text.name, [*starmap(Row, enumerate(cells, start=1))], hints, None)
