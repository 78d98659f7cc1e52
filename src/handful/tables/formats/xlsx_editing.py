"""Writing our columns into the user's own workbook. The parts that need no change are copied."""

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

Edits = dict[int, dict[int, Any]]  # maps a row and then a column, counted from 1, to the new value


def write_into_workbook(table: Table, origin: SheetOrigin, path: Path, macros: bool) -> None:
    """Write a copy of the workbook with our cells. `macros` says that `path` may hold macros."""
    with origin.source.open() as stream:
        package = Package(stream)
        part = package.sheets()[origin.sheet]
        xml, edits = package[part], _edits(table, origin)
        cells = _CELLS.search(xml)
        if not cells:
            raise HandfulError(f"{table.name} cannot be edited. Save it again from Excel.")
        before, prefix, after = xml[: cells.start()], cells[1], xml[cells.end() :]
        # The frame is the sheet's XML without its cells, which is small enough to edit as a tree.
        frame = parse_xml(b"%b<%bsheetData/>%b" % (before, prefix, after))
        widen_sheet(package, part, frame, table, origin)
        top = origin.header_row + len(table.subheadings) + 1
        styles = TextStyles(package)
        as_text = _prepare_label_columns(package, frame, table, top, styles)
        keep_setup(package, frame, table.setup)
        opening, _, closing = xml_bytes(frame).partition(b"<%bsheetData/>" % prefix)
        rows = _edited_rows(
            memoryview(xml)[slice(*cells.span(3))], prefix, edits, origin.header_row
        )
        with BytesIO() as written:
            written.write(b"%b<%bsheetData>" % (opening, prefix))
            for row in rows:
                row = _with_text_cells(row, prefix, as_text if row.number >= top else (), styles)
                number = b"%d" % row.number
                written.write(_element(prefix + b"row", number, row.attributes, row.content))
            written.write(b"</%bsheetData>%b" % (prefix, closing))
            package[part] = written.getvalue()
        if any(column <= origin.width for row in edits.values() for column in row):
            # The user's formulas may depend on the edited cells, so Excel must recalculate.
            with package.editing(package.main) as book:
                for settings in book.iter("{*}calcPr"):
                    settings.set("fullCalcOnLoad", "1")
        _allow_macros(package, macros, table.name)
        package.save(path)


def _prepare_label_columns(
    package: Package, frame: Any, table: Table, top: int, styles: TextStyles
) -> list[int]:
    """Make the label columns ready for typing from row `top`, and return those that became text."""
    as_text = []
    for place, labels in table.choices.items():
        column = place + 1
        allow_typing(frame, column, top)
        if labels:
            add_drop_down(package, frame, column, top, labels)
        # Codes such as 1 and 2 stay numbers, which the user's formulas may count on.
        if not all(map(_PLAIN_NUMBER.fullmatch, labels)):
            format_as_text(frame, column, styles)
            as_text.append(column)
    return as_text


def _edits(table: Table, origin: SheetOrigin) -> Edits:
    """Return the cells of the edited columns that differ from those in the workbook."""
    edits: Edits = defaultdict(dict)
    for number, cells in chain([(origin.header_row, table.columns)], table.rows):
        old = origin.grid[number - 1].cells if table.edited else ()
        for at in table.edited:
            if cell_text(cells[at]) != (cell_text(old[at]) if at < len(old) else ""):
                edits[number][at + 1] = cells[at]
    return edits


def _edited_rows(
    xml: memoryview, prefix: bytes, edits: Edits, header_row: int
) -> Iterator[Element]:
    """Yield the sheet's rows with the edits made. A formula is never overwritten."""
    rows = {row.number: row for row in rows_in(xml)}
    for number in sorted({*rows, *edits}):
        row = rows.get(number, Element(number, b"", b""))
        cells = {cell.number: cell for cell in cells_in(row)} if number in edits else {}
        parts, previous_style = [], None
        for column in sorted({*cells, *edits.get(number, ())}):
            old, address = cells.get(column), b"%b%d" % (column_letters(column).encode(), number)
            if old and column not in edits[number]:
                previous_style = _STYLE.search(old.attributes) if old.content else previous_style
                parts.append(_element(prefix + b"c", address, old.attributes, old.content))
            elif old and FORMULA.search(old.content):
                raise HandfulError(
                    f"The cell {address.decode()} holds a formula, which would be lost. Clear it, "
                    "or write a CSV file."
                )
            else:
                style = _STYLE.search(old.attributes) if old else None
                if not style and number == header_row:
                    style = previous_style  # a new heading looks like the one before it
                kind, content = _cell_xml(edits[number][column], prefix)
                attributes = kind + (b" " + style[0] if style else b"")
                parts.append(_element(prefix + b"c", address, attributes, content))
        yield row._replace(content=b"".join(parts) or row.content)


def _with_text_cells(
    row: Element, prefix: bytes, columns: Sequence[int], styles: TextStyles
) -> Element:
    """Format the row's cells in these columns as text. A number or a formula keeps its format."""
    cells = {cell.number: cell for cell in cells_in(row)} if columns else {}
    # A missing cell takes the row's style rather than the column's, so it must be written out.
    if row_style := _STYLE.search(row.attributes):
        cells = {column: Element(column, b" " + row_style[0], b"") for column in columns} | cells
    if cells.keys().isdisjoint(columns):
        return row
    parts = []
    for column, attributes, content in sorted(cells.values()):
        if column in columns and (not content or _IS_TEXT.search(attributes)):
            old = _STYLE.search(attributes)
            style = styles.as_text(int(old[1]) if old else 0)
            attributes = b'%b s="%d"' % (_STYLE.sub(b"", attributes).rstrip(), style)
        address = b"%b%d" % (column_letters(column).encode(), row.number)
        parts.append(_element(prefix + b"c", address, attributes, content))
    return row._replace(content=b"".join(parts))


def _element(tag: bytes, place: bytes, attributes: bytes, content: bytes) -> bytes:
    """Return the XML of a row or a cell, with its address stated as `place`."""
    return b'<%b r="%b"%b>%b</%b>' % (tag, place, _PLACE.sub(b"", attributes), content, tag)


def _cell_xml(cell: Any, prefix: bytes) -> tuple[bytes, bytes]:
    """Return the type attribute and the content of a cell. A text never becomes a formula."""
    if isinstance(cell, bool):
        return b' t="b"', b"<%bv>%d</%bv>" % (prefix, cell, prefix)
    if is_excel_number(cell):
        return b"", b"<%bv>%b</%bv>" % (prefix, str(cell).encode(), prefix)
    return _text_xml(text, prefix) if (text := cell_text(cell)) else (b"", b"")


@lru_cache(1024)  # most cells hold one of a few labels
def _text_xml(text: str, prefix: bytes) -> tuple[bytes, bytes]:
    safe = escape(_UNSAFE.sub(lambda match: f"_x{ord(match[0]):04X}_", text)).encode()
    inline = b'<%bis><%bt xml:space="preserve">%b</%bt></%bis>'
    return b' t="inlineStr"', inline % (prefix, prefix, safe, prefix, prefix)


def _allow_macros(package: Package, allowed: bool, name: str) -> None:
    """Set the workbook's content type, and remove its macros unless they are `allowed`.

    Excel refuses a file whose extension and content type disagree.
    """
    macros = {} if allowed else package.related(package.main, "vbaProject")
    stated = {
        entry.get("PartName"): entry.get("ContentType")
        for entry in package.tree("[Content_Types].xml")
    }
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
