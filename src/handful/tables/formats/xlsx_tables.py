"""The Excel tables in a sheet.

They matter because Excel sorts the cells inside one, and leaves those beside it where they are.
"""

from collections.abc import Sequence
from typing import NamedTuple

from handful.tables.formats.xlsx_package import Package, edges


class TableArea(NamedTuple):
    left: int
    top: int
    right: int
    bottom: int
    has_total: bool
    is_linked: bool  # whether a query or another source decides its columns


def table_areas(package: Package, part: str) -> list[TableArea]:
    return [
        TableArea(
            *edges(root.get("ref")),
            root.get("totalsRowCount", "0") != "0",
            root.get("tableType", "worksheet") != "worksheet",
        )
        for root in map(package.tree, package.related(part, "table").values())
    ]


def obstacle_in(areas: Sequence[TableArea], header_row: int, width: int) -> str:
    """Return why new columns cannot join the Excel table under this header, or "" if they can."""
    for area in (area for area in areas if area.top == header_row):
        if area.is_linked:
            return "the table is filled by a query"
        if area.right < width:
            return "there are filled cells to the right of the table"
    return ""
