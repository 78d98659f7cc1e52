"""Editing what surrounds a sheet's cells: its tables, filter, widths, protection and drop-downs.

Throughout, `frame` is the sheet's XML tree without its cells, and columns count from 1.
"""

import re
from base64 import b64decode, b64encode
from collections.abc import Sequence
from typing import Any
from xml.sax.saxutils import escape

from handful.tables.formats.workbook import SheetOrigin
from handful.tables.formats.xlsx_package import (
    LAST_ROW,
    Package,
    column_letters,
    edges,
    links_of,
    parse_xml,
    rows_in,
)
from handful.tables.formats.xlsx_styles import TextStyles
from handful.tables.table import Table

LABELS_SHEET = "Handful labels"
_OWN_RULE = "Handful"  # the title of our drop-downs, which is never shown
_LONGEST_LIST = 255  # the most characters that a drop-down can hold in its own rule
# The widths of our columns, and of one that nobody has resized.
_WIDTH, _USUAL_WIDTH = "20", "9.140625"
# In the hidden sheet, row N lists the labels of column N, so the setup comes after the last column.
_SETUP_ROW = 16_385
_SETUP_MARK = "HandfulSetup"
_SETUP_CELL_LENGTH = 30_000  # a cell holds 32,767 characters
# The format fixes the order of a sheet's elements.
_ORDER = """sheetData sheetCalcPr sheetProtection protectedRanges scenarios autoFilter sortState
dataConsolidate customSheetViews mergeCells phoneticPr conditionalFormatting dataValidations"""


def widen_sheet(package: Package, part: str, frame: Any, table: Table, origin: SheetOrigin) -> None:
    """Extend the sheet's tables and filters to the new columns, so that rows sort as one."""
    width, old_width, header_row = len(table.columns), origin.width, origin.header_row
    for extent in frame.findall("{*}dimension"):
        _extend_range(extent, width)
    tables = package.related(part, "table").values()
    # Without a filter, Excel sorts only as far as the first empty column.
    if not (tables or all(table.columns)) and frame.find("{*}autoFilter") is None:
        last = max(header_row + table.size, len(origin.grid) - len(table.footer))
        _child(frame, "autoFilter").set("ref", f"A{header_row}:A{last}")
    for auto_filter in frame.findall("{*}autoFilter"):
        if edges(auto_filter.get("ref", ""))[1] == header_row:
            _extend_range(auto_filter, width)
    for table_part in tables:
        left, top, _, _ = edges(package.tree(table_part).get("ref"))
        if top == header_row and table.edited:
            with package.editing(table_part) as root:
                _name_columns(root, table, left, width)
    for column in range(old_width + 1, width + 1):
        _set_column(frame, column, {"width": _WIDTH, "customWidth": "1"})


def allow_typing(frame: Any, column: int, top: int) -> None:
    """Unlock one column of a protected sheet, from row `top` down."""
    protection = frame.find("{*}sheetProtection")
    if protection is not None and protection.get("sheet") in ("1", "true"):
        ranges, area = _child(frame, "protectedRanges"), _column_area(column, top)
        name = f"{_OWN_RULE} {column_letters(column)}"
        ranges[:] = [each for each in ranges if each.get("name") != name]
        _append(ranges, "protectedRange", sqref=area, name=name)


def format_as_text(frame: Any, column: int, styles: TextStyles) -> None:
    """Give a column the text format, which applies to its cells that do not exist yet."""
    defaults = frame.find("{*}sheetFormatPr[@defaultColWidth]")
    settings = {"width": _USUAL_WIDTH if defaults is None else defaults.get("defaultColWidth")}
    for run in frame.iterfind("{*}cols/{*}col"):
        if int(run.get("min")) <= column <= int(run.get("max")):
            settings = dict(run.attrib)
            break
    style = styles.as_text(int(settings.get("style", 0)))
    _set_column(frame, column, settings | {"style": str(style)})


def add_drop_down(
    package: Package, frame: Any, column: int, top: int, labels: Sequence[str]
) -> None:
    """Give a column a drop-down that still accepts new labels, unless the user has a rule for it.

    Excel moves a rule that names another sheet into an extension, where its area and its formula
    are elements of their own. Such a rule is updated where it is.
    """
    rules = [rule for rule in frame.iter("{*}dataValidation") if _covers(rule, column, top)]
    if any(rule.get("promptTitle") != _OWN_RULE for rule in rules):
        return
    written = ",".join(labels)
    fits_in_rule = len(written) <= _LONGEST_LIST and all(
        re.fullmatch(r'\w[^,"]*', label) for label in labels
    )
    formula = (
        f'"{written}"' if fits_in_rule else _list_in_hidden_sheet(package, frame, column, labels)
    )
    if not rules:
        attributes = {
            "type": "list",
            "allowBlank": "1",
            "showErrorMessage": "0",
            "promptTitle": _OWN_RULE,
        }
        parent = _child(frame, "dataValidations")
        rules = [_append(parent, "dataValidation", **attributes, sqref=_column_area(column, top))]
        _append(rules[0], "formula1")
        parent.set("count", str(len(parent)))
    for rule in rules:
        *_, source = rule.iter("{*}formula1", "{*}f")
        source.text = formula


def keep_setup(package: Package, frame: Any, setup: str) -> None:
    """Store a setup in the hidden sheet. It is in base64, which no spreadsheet program alters."""
    if setup or _setup_code(package):
        code = _SETUP_MARK + b64encode(setup.encode()).decode()
        cells = [
            code[at : at + _SETUP_CELL_LENGTH] for at in range(0, len(code), _SETUP_CELL_LENGTH)
        ]
        _list_in_hidden_sheet(package, frame, _SETUP_ROW, cells)


def setup_in(table: Table) -> str:
    """Return the setup that the table's workbook holds, or an empty string."""
    if not isinstance(table.origin, SheetOrigin):
        return ""
    with table.origin.source.open() as stream:
        return b64decode(_setup_code(Package(stream))).decode()


def _setup_code(package: Package) -> str:
    """Return the stored setup, still in base64.

    Only its row is read, since as one block the hidden sheet has 16,385 cells for each label.
    """
    part = package.sheets().get(LABELS_SHEET)
    rows = rows_in(package[part] if part else b"")
    setup_rows = (row for row in rows if row.number == _SETUP_ROW)
    code = "".join(text for row in setup_rows for text in package.texts_of(row))
    return code.removeprefix(_SETUP_MARK) if code.startswith(_SETUP_MARK) else ""


def _covers(rule: Any, column: int, top: int) -> bool:
    areas = map(edges, (rule.get("sqref") or rule.findtext("{*}sqref") or "").split())
    return any(left <= column <= right and bottom >= top for left, _, right, bottom in areas)


def _column_area(column: int, top: int) -> str:
    return f"{column_letters(column)}{top}:{column_letters(column)}{LAST_ROW}"


def _child(frame: Any, tag: str) -> Any:
    """Return the sheet's element with this tag, adding it in its proper place if it is missing."""
    element = frame.find(f"{{*}}{tag}")
    if element is None:
        earlier = _ORDER.partition(tag)[0].split()
        *_, before = frame.iterchildren(*(f"{{*}}{name}" for name in earlier))
        element = _new_element(frame, tag)
        before.addnext(element)
    return element


def _add_hidden_sheet(package: Package, namespace: str) -> None:
    part = "xl/worksheets/handful-labels.xml"
    package[part] = f'<worksheet xmlns="{namespace}"><sheetData/></worksheet>'.encode()
    with package.editing(links_of(package.main)) as links:
        kind = next(each.get("Type") for each in links if each.get("Type").endswith("/worksheet"))
        _append(links, "Relationship", Id="handful", Type=kind, Target=f"/{part}")
    with package.editing("[Content_Types].xml") as types:
        kind = "application/vnd.openxmlformats-officedocument.spreadsheetml.worksheet+xml"
        _append(types, "Override", PartName=f"/{part}", ContentType=kind)
    with package.editing(package.main) as book:
        sheets = book.find("{*}sheets")
        number = str(1 + max(int(sheet.get("sheetId")) for sheet in sheets))
        link = {key: "handful" for key in sheets[0].attrib if key.endswith("}id")}
        entry = {"name": LABELS_SHEET, "sheetId": number, "state": "hidden", **link}
        # Some readers know the link only by its usual prefix, which the first sheet has.
        sheets.append(sheets.makeelement(sheets[0].tag, entry, sheets[0].nsmap))


def _list_in_hidden_sheet(package: Package, frame: Any, number: int, texts: Sequence[str]) -> str:
    """Write texts in the hidden sheet's row of this `number`, and return their cells' reference."""
    namespace = frame.tag[1:].partition("}")[0]
    if LABELS_SHEET not in package.sheets():
        _add_hidden_sheet(package, namespace)
    cells = "".join(f'<c t="inlineStr"><is><t>{escape(text)}</t></is></c>' for text in texts)
    with package.editing(package.sheets()[LABELS_SHEET]) as root:
        rows = root.find("{*}sheetData")
        kept = [row for row in rows if row.get("r") != str(number)]
        kept.append(parse_xml(f'<row xmlns="{namespace}" r="{number}">{cells}</row>'.encode()))
        for at, cell in enumerate(kept[-1], start=1):
            cell.set("r", f"{column_letters(at)}{number}")
        rows[:] = sorted(kept, key=lambda row: int(row.get("r")))
    return f"'{LABELS_SHEET}'!$A${number}:${column_letters(len(texts))}${number}"


def _name_columns(root: Any, table: Table, left: int, right: int) -> None:
    """Extend an Excel table to the column `right`, and name its new and edited columns.

    Excel refuses a table whose column names differ from its header cells.
    """
    columns = root.find("{*}tableColumns")
    while left + len(columns) <= right:
        number = 1 + max(int(column.get("id")) for column in columns)
        _append(columns, "tableColumn", id=str(number))
    for place, column in enumerate(columns, start=left - 1):
        if place in table.edited:
            column.set("name", table.columns[place])
    columns.set("count", str(len(columns)))
    for ranged in (root, *root.iter("{*}autoFilter", "{*}sortState")):
        _extend_range(ranged, right)


def _set_column(frame: Any, column: int, settings: dict[str, str]) -> None:
    """Replace one column's settings, splitting any run of columns that includes it."""
    runs = frame.find("{*}cols")
    if runs is None:
        runs = _new_element(frame, "cols")
        frame.find("{*}sheetData").addprevious(runs)
    old_runs = [dict(run.attrib) for run in runs]
    del runs[:]
    _append(runs, "col", **settings | {"min": str(column), "max": str(column)})
    for run in old_runs:
        low, high = int(run["min"]), int(run["max"])
        for first, last in ((low, min(high, column - 1)), (max(low, column + 1), high)):
            if first <= last:
                _append(runs, "col", **run | {"min": str(first), "max": str(last)})
    runs[:] = sorted(runs, key=lambda run: int(run.get("min")))


def _extend_range(element: Any, column: int) -> None:
    """Extend an element's `ref` range to the right, at least as far as this column."""
    left, top, right, bottom = edges(element.get("ref"))
    element.set("ref", f"{column_letters(left)}{top}:{column_letters(max(right, column))}{bottom}")


def _append(parent: Any, tag: str, /, **attributes: str) -> Any:
    child = _new_element(parent, tag, **attributes)
    parent.append(child)
    return child


def _new_element(relative: Any, tag: str, /, **attributes: str) -> Any:
    """Return a new element in the same namespace as its `relative`."""
    return relative.makeelement(f"{relative.tag.partition('}')[0]}}}{tag}", attributes)
