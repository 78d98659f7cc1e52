"""Writing our columns into the user's own workbook. Every part that is not named here is copied."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from io import BytesIO
from itertools import chain
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape

from handful.core.errors import HandfulError
from handful.core.notices import warn
from handful.tables.formats.excel import is_excel_number
from handful.tables.formats.workbook import SheetOrigin
from handful.tables.formats.xlsx_layout import (
    add_drop_down,
    allow_typing,
    format_as_text,
    keep_setup,
    widen_sheet,
)
from handful.tables.formats.xlsx_package import (
    FORMULA,
    Element,
    Package,
    cells_in,
    column_letters,
    links_of,
    parse_xml,
    rows_in,
    xml_bytes,
)
from handful.tables.formats.xlsx_styles import TextStyles
from handful.tables.table import Table, cell_text

_CELLS = re.compile(rb"<((\w+:)?)sheetData\b[^>]*?(?:/>|>(.*)</\1sheetData>)", re.DOTALL)
_STYLE = re.compile(rb"""\bs=["'](\d+)["']""")
_IS_TEXT = re.compile(rb"""\bt=["'](s|inlineStr)["']""")
_PLAIN_NUMBER = re.compile(r"0|[1-9]\d{0,8}")
_PLACE = re.compile(rb"""\s(r|spans)=["'][^"']*["']""")
# What XML cannot hold is written as _xHHHH_, so a text that looks like that is escaped too.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff\ud800-\udfff]|_(?=x[\\da-fA-F]{4}_)")
_MAIN_TYPES = {
    False: "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet.main+xml",
    True: "application/vnd.ms-excel.sheet.macroEnabled.main+xml",
}

Edits = dict[int, dict[int, Any]]  # by row and then column, from 1


def write_into_workbook(table: Table, origin: SheetOrigin, path: Path, macros: bool) -> None:
    """Write a copy of the workbook with our cells. `macros` says that its name allows them."""
    with origin.source.open() as stream:
        package = Package(stream)
        part = package.sheets()[origin.sheet]
        xml, edits = package[part], _edits(table, origin)
        if not (cells := _CELLS.search(xml)):
            raise HandfulError(f"{table.name} cannot be edited. Save it again from Excel.")
        before, prefix, after = xml[: cells.start()], cells[1], xml[cells.end() :]
        frame = parse_xml(b"%b<%bsheetData/>%b" % (before, prefix, after))
        widen_sheet(package, part, frame, table, origin)
        top = origin.header_row + len(table.subheadings) + 1
        for place, labels in table.choices.items():
            allow_typing(frame, place + 1, top)
            if labels:
                add_drop_down(package, frame, place + 1, top, labels)
        styles = TextStyles(package)
        # Codes such as 1 and 2 stay numbers, which the user's formulas may count on.
        as_text = [
            place + 1
            for place, labels in table.choices.items()
            if not all(map(_PLAIN_NUMBER.fullmatch, labels))
        ]
        for column in as_text:
            format_as_text(frame, column, styles)
        keep_setup(package, frame, table.setup)
        opening, _, closing = xml_bytes(frame).partition(b"<%bsheetData/>" % prefix)
        rows = _rows(memoryview(xml)[slice(*cells.span(3))], prefix, edits, origin.header_row)
        with BytesIO() as written:
            written.write(b"%b<%bsheetData>" % (opening, prefix))
            for row in rows:
                row = _with_text_cells(row, prefix, as_text if row.number >= top else (), styles)
                number = b"%d" % row.number
                written.write(_element(prefix + b"row", number, row.attributes, row.content))
            written.write(b"</%bsheetData>%b" % (prefix, closing))
            package[part] = written.getvalue()
        if any(column <= origin.width for row in edits.values() for column in row):
            with package.editing(package.main) as book:  # the user's formulas may count our cells
                for settings in book.iter("{*}calcPr"):
                    settings.set("fullCalcOnLoad", "1")
        _allow_macros(package, macros, table.name)
        package.save(path)


def _edits(table: Table, origin: SheetOrigin) -> Edits:
    edits: Edits = defaultdict(dict)
    for number, cells in chain([(origin.header_row, table.columns)], table.rows):
        old = origin.grid[number - 1].cells if table.edited else ()
        for at in table.edited:
            if cell_text(cells[at]) != (cell_text(old[at]) if at < len(old) else ""):
                edits[number][at + 1] = cells[at]
    return edits


def _rows(xml: memoryview, prefix: bytes, edits: Edits, header_row: int) -> Iterator[Element]:
    rows = {row.number: row for row in rows_in(xml)}
    for number in sorted({*rows, *edits}):
        row = rows.get(number, Element(number, b"", b""))
        cells = {cell.number: cell for cell in cells_in(row)} if number in edits else {}
        parts, style = [], None
        for column in sorted({*cells, *edits.get(number, ())}):
            old, address = cells.get(column), b"%b%d" % (column_letters(column).encode(), number)
            if old and column not in edits[number]:
                style = _STYLE.search(old.attributes) if old.content else style
                parts.append(_element(prefix + b"c", address, old.attributes, old.content))
            elif old and FORMULA.search(old.content):
                raise HandfulError(
                    f"The cell {address.decode()} holds a formula, which would be lost. Clear it, "
                    "or write a CSV file."
                )
            else:  # a new heading looks like the one before it
                own = (old and _STYLE.search(old.attributes)) or (number == header_row and style)
                kind, content = _value(edits[number][column], prefix)
                attributes = kind + (b" " + own[0] if own else b"")
                parts.append(_element(prefix + b"c", address, attributes, content))
        yield row._replace(content=b"".join(parts) or row.content)


def _with_text_cells(
    row: Element, prefix: bytes, columns: Sequence[int], styles: TextStyles
) -> Element:
    """Format the row's cells in these columns as text. A number or a formula keeps its format."""
    cells = {cell.number: cell for cell in cells_in(row)} if columns else {}
    if row_style := _STYLE.search(row.attributes):  # it overrules the column's, in a missing cell
        cells = {column: Element(column, b" " + row_style[0], b"") for column in columns} | cells
    if cells.keys().isdisjoint(columns):
        return row
    parts = []
    for column, attributes, content in sorted(cells.values()):
        if column in columns and (not content or _IS_TEXT.search(attributes)):
            old = _STYLE.search(attributes)
            style = styles.twin_of(int(old[1]) if old else 0)
            attributes = b'%b s="%d"' % (_STYLE.sub(b"", attributes).rstrip(), style)
        address = b"%b%d" % (column_letters(column).encode(), row.number)
        parts.append(_element(prefix + b"c", address, attributes, content))
    return row._replace(content=b"".join(parts))


def _element(tag: bytes, place: bytes, attributes: bytes, content: bytes) -> bytes:
    return b'<%b r="%b"%b>%b</%b>' % (tag, place, _PLACE.sub(b"", attributes), content, tag)


def _value(cell: Any, prefix: bytes) -> tuple[bytes, bytes]:
    """A cell's type and content. Text is always text, and so never a formula."""
    if isinstance(cell, bool):
        return b' t="b"', b"<%bv>%d</%bv>" % (prefix, cell, prefix)
    if is_excel_number(cell):
        return b"", b"<%bv>%b</%bv>" % (prefix, str(cell).encode(), prefix)
    return _text_value(text, prefix) if (text := cell_text(cell)) else (b"", b"")


@lru_cache(1024)  # most cells hold one of a few labels
def _text_value(text: str, prefix: bytes) -> tuple[bytes, bytes]:
    safe = escape(_UNSAFE.sub(lambda found: f"_x{ord(found[0]):04X}_", text)).encode()
    inline = b'<%bis><%bt xml:space="preserve">%b</%bt></%bis>'
    return b' t="inlineStr"', inline % (prefix, prefix, safe, prefix, prefix)


def _allow_macros(package: Package, allowed: bool, name: str) -> None:
    """Excel refuses a file whose name and stated type disagree."""
    macros = {} if allowed else package.related(package.main, "vbaProject")
    stated = {e.get("PartName"): e.get("ContentType") for e in package.tree("[Content_Types].xml")}
    if not macros and stated.get(f"/{package.main}") == _MAIN_TYPES[allowed]:
        return
    with package.editing("[Content_Types].xml") as types:
        for entry in list(types):
            if entry.get("PartName") == f"/{package.main}":
                entry.set("ContentType", _MAIN_TYPES[allowed])
            elif entry.get("PartName", "")[1:] in macros.values():
                types.remove(entry)
    for link, part in macros.items():
        warn(f"An .xlsx file cannot hold the macros of {name}. To keep them, write an .xlsm file.")
        package[part] = package[links_of(part)] = None
        with package.editing(links_of(package.main)) as links:
            links.remove(links.find(f"*[@Id='{link}']"))
