"""What surrounds a sheet's cells: its tables, filter, widths and drop-downs."""

import re
from collections.abc import Sequence
from typing import Any
from xml.sax.saxutils import escape

from handful.tables.formats.workbook import SheetOrigin
from handful.tables.formats.xlsx_package import (
    Package,
    column_letters,
    column_number,
    links_of,
    parsed_xml,
)
from handful.tables.table import Table

LABELS_SHEET = "Handful labels"
_OWN_RULE = "Handful"  # the title of our drop-downs, which is never shown
_LONGEST_LIST = 255  # characters that a drop-down can hold itself
_LAST_ROW, _WIDTH = 1_048_576, "20"
_RANGE = re.compile(r"\$?([A-Z]+)?\$?(\d+)?(?::\$?([A-Z]+)?\$?(\d+)?)?")
# The format fixes the order of a sheet's elements. These come before the drop-downs.
_BEFORE_RULES = """sheetData sheetCalcPr sheetProtection protectedRanges scenarios autoFilter
sortState dataConsolidate customSheetViews mergeCells phoneticPr conditionalFormatting"""


def widen_sheet(package: Package, part: str, frame: Any, table: Table, origin: SheetOrigin) -> None:
    """Tables and filters take in the new columns, so that sorting keeps each row together."""
    width, old, header_row = len(table.columns), origin.width, origin.header_row
    for extent in frame.findall("{*}dimension"):
        _reach(extent, width)
    for own in frame.findall("{*}autoFilter"):
        if _edges(own.get("ref", ""))[1:3] == (header_row, old):
            _reach(own, width)
    for each in package.related(part, "table").values():
        left, top, right, _ = _edges(package.tree(each).get("ref"))
        if top == header_row and table.edited and package.tree(each).get("tableType") is None:
            with package.editing(each) as root:
                _name_columns(root, table, left, width if right == old else right)
    for column in range(old + 1, width + 1):
        _show_column(frame, column)


def add_drop_down(
    package: Package, frame: Any, column: int, top: int, labels: Sequence[str]
) -> None:
    """It still accepts a new label. A rule of the user's own for that column stays instead."""
    if (rules := frame.find("{*}dataValidations")) is None:
        before = [
            at
            for at, e in enumerate(frame)
            if str(e.tag).rpartition("}")[2] in _BEFORE_RULES.split()
        ]
        frame.insert(before[-1] + 1, rules := _made(frame, "dataValidations"))
    for rule in list(frame.iter("{*}dataValidation")):
        areas = map(_edges, (rule.get("sqref") or rule.findtext("{*}sqref") or "").split())
        if any(left <= column <= right and bottom >= top for left, _, right, bottom in areas):
            if rule.get("promptTitle") != _OWN_RULE:
                break
            rules.remove(rule)
    else:
        letters, written = column_letters(column), ",".join(labels)
        rule = _made(frame, "dataValidation", type="list", allowBlank="1", showErrorMessage="0")
        rule.attrib.update(
            {"promptTitle": _OWN_RULE, "sqref": f"{letters}{top}:{letters}{_LAST_ROW}"}
        )
        rule.append(source := _made(frame, "formula1"))
        plain = len(written) <= _LONGEST_LIST and all(re.fullmatch(r'\w[^,"]*', y) for y in labels)
        source.text = f'"{written}"' if plain else _listed_apart(package, frame, column, labels)
        rules.append(rule)
    rules.set("count", str(len(rules)))
    if not len(rules):
        frame.remove(rules)


def _listed_apart(package: Package, frame: Any, column: int, labels: Sequence[str]) -> str:
    """A range that holds the labels. A hidden sheet has a row for each drop-down."""
    space = frame.tag[1:].partition("}")[0]
    if LABELS_SHEET not in package.sheets():
        part = "xl/worksheets/handful-labels.xml"
        package[part] = f'<worksheet xmlns="{space}"><sheetData/></worksheet>'.encode()
        with package.editing(links_of(package.main)) as links:
            kind = next(e.get("Type") for e in links if e.get("Type").endswith("/worksheet"))
            links.append(_made(links, "Relationship", Id="handful", Type=kind, Target=f"/{part}"))
        with package.editing("[Content_Types].xml") as types:
            kind = "application/vnd.openxmlformats-officedocument.spreadsheetml.worksheet+xml"
            types.append(_made(types, "Override", PartName=f"/{part}", ContentType=kind))
        with package.editing(package.main) as book:
            sheets = book.find("{*}sheets")
            number = str(1 + max(int(sheet.get("sheetId")) for sheet in sheets))
            link = {key: "handful" for key in sheets[0].attrib if key.endswith("}id")}
            sheets.append(
                _made(book, "sheet", name=LABELS_SHEET, sheetId=number, state="hidden", **link)
            )
    cells = "".join(f'<c t="inlineStr"><is><t>{escape(label)}</t></is></c>' for label in labels)
    with package.editing(package.sheets()[LABELS_SHEET]) as root:
        rows = root.find("{*}sheetData")
        kept = [row for row in rows if row.get("r") != str(column)]
        kept.append(parsed_xml(f'<row xmlns="{space}" r="{column}">{cells}</row>'.encode()))
        for at, cell in enumerate(kept[-1], start=1):
            cell.set("r", f"{column_letters(at)}{column}")
        rows[:] = sorted(kept, key=lambda row: int(row.get("r")))
    return f"'{LABELS_SHEET}'!$A${column}:${column_letters(len(labels))}${column}"


def _name_columns(root: Any, table: Table, left: int, right: int) -> None:
    """Excel refuses a table whose names differ from the cells above its columns."""
    columns = root.find("{*}tableColumns")
    while left + len(columns) <= right:
        number = 1 + max(int(column.get("id")) for column in columns)
        columns.append(_made(root, "tableColumn", id=str(number)))
    for place, column in enumerate(columns, start=left - 1):
        if place in table.edited:
            column.set("name", table.columns[place])
    columns.set("count", str(len(columns)))
    for ranged in (root, *root.findall("{*}autoFilter")):
        _reach(ranged, right)


def _show_column(frame: Any, column: int) -> None:
    """One setting may cover a run of columns, which is then split around this one."""
    if (runs := frame.find("{*}cols")) is None:
        frame.find("{*}sheetData").addprevious(runs := _made(frame, "cols"))
    kept = [_made(frame, "col", min=str(column), max=str(column), width=_WIDTH, customWidth="1")]
    for run in runs:
        low, high = int(run.get("min")), int(run.get("max"))
        for first, last in ((low, min(high, column - 1)), (max(low, column + 1), high)):
            if first <= last:
                kept.append(
                    _made(frame, "col", **{**run.attrib, "min": str(first), "max": str(last)})
                )
    runs[:] = sorted(kept, key=lambda run: int(run.get("min")))


def _edges(area: str) -> tuple[int, int, int, int]:
    """Left, top, right and bottom, from 1."""
    left, top, right, bottom = _RANGE.findall(area)[0]
    return (
        column_number(left or "A"),
        int(top or 1),
        column_number(right or left or "XFD"),
        int(bottom or top or _LAST_ROW),
    )


def _reach(element: Any, column: int) -> None:
    left, top, right, bottom = _edges(element.get("ref"))
    element.set("ref", f"{column_letters(left)}{top}:{column_letters(max(right, column))}{bottom}")


def _made(kin: Any, tag: str, /, **attributes: str) -> Any:
    """An element in the namespace of `kin`."""
    return kin.makeelement(f"{kin.tag.partition('}')[0]}}}{tag}", attributes)
