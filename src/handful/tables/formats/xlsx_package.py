"""The parts of an .xlsx file, and the rows and cells in a sheet's XML.

Cells are found with regular expressions, since a tree of a large sheet takes twenty times its size
in memory.
"""

import posixpath
import re
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import IO, Any, NamedTuple

# An element that is never closed matches to the end, so that damaged XML is not searched again from
# each opening tag.
_ELEMENT = rb"<((?:\w++:)?%b)\b((?:[^<>/]++|/(?!>))*+)(?:/>|>((?:[^<]++|<(?!/\1>))*+)(?:</\1>|\Z))"
_ROW = re.compile(_ELEMENT % b"row")
_CELL = re.compile(_ELEMENT % b"c")
_STRING = re.compile(_ELEMENT % b"si")
_IS_SHARED = re.compile(rb"""\bt=["']s["']""")
_TAG = re.compile(rb"<[^<>]*>")
_ADDRESS = re.compile(rb"""\br=["']([A-Za-z]{0,7})(\d{1,10})["']""")
FORMULA = re.compile(rb"<(?:\w+:)?f[ >/]")
_RANGE = re.compile(r"\$?([A-Z]+)?\$?(\d+)?(?::\$?([A-Z]+)?\$?(\d+)?)?")
LAST_ROW = 1_048_576


class Element(NamedTuple):
    """A row or a cell of a sheet, as raw XML."""

    number: int  # the number of the row, or of the cell's column, counted from 1
    attributes: bytes
    content: bytes


class Package:
    """The parts of an .xlsx file, by name. Changes stay in memory until it is saved."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._archive = zipfile.ZipFile(stream)
        self._names = {name.lower(): name for name in self._archive.namelist()}
        self._changed: dict[str, bytes | None] = {}
        self.main = next(iter(self.related("", "officeDocument").values()), "xl/workbook.xml")

    def __contains__(self, part: str) -> bool:
        return part in self._changed or part.lower() in self._names

    def __getitem__(self, part: str) -> bytes:
        name = self._names.get(part.lower(), part)
        return self._changed.get(name) or self._archive.read(name)

    def __setitem__(self, part: str, content: bytes | None) -> None:
        """Replace or add a part, or remove it if `content` is None."""
        self._changed[self._names.get(part.lower(), part)] = content

    def tree(self, part: str) -> Any:
        return parse_xml(self[part])

    @contextmanager
    def editing(self, part: str) -> Iterator[Any]:
        """Yield a part's XML tree, and store it again when the block ends."""
        root = self.tree(part)
        yield root
        self[part] = xml_bytes(root)

    def related(self, part: str, kind: str) -> dict[str, str]:
        """Map the id of each of a part's relationships of this `kind` to its target part."""
        links = self.tree(links_of(part)) if links_of(part) in self else ()
        folder = posixpath.join("/", posixpath.dirname(part))
        return {
            link.get("Id"): posixpath.normpath(posixpath.join(folder, link.get("Target")))[1:]
            for link in links
            if link.get("Type", "").endswith(f"/{kind}")
        }

    def sheets(self) -> dict[str, str]:
        """Map each worksheet's name to its part."""
        parts = self.related(self.main, "worksheet")
        return {
            entry.get("name"): parts[link]
            for entry in self.tree(self.main).iter("{*}sheet")
            for attribute, link in entry.items()
            if attribute.endswith("}id") and link in parts
        }

    def texts_of(self, row: Element) -> Iterator[str]:
        """Yield the texts of a row's cells, with XML's escapes left in."""
        parts = self.related(self.main, "sharedStrings").values()
        shared = [match[3] or b"" for part in parts for match in _STRING.finditer(self[part])]
        for cell in cells_in(row):
            text = _TAG.sub(b"", cell.content)
            if text and _IS_SHARED.search(cell.attributes):
                text = _TAG.sub(b"", shared[int(text)])
            yield text.decode().strip()

    def save(self, path: Path) -> None:
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=3) as archive:
            for name in dict.fromkeys([*self._names.values(), *self._changed]):
                if self._changed.get(name, b"") is not None:
                    archive.writestr(name, self[name])


def links_of(part: str) -> str:
    """Return the name of the part that holds this part's relationships."""
    return posixpath.join(posixpath.dirname(part), "_rels", f"{posixpath.basename(part)}.rels")


def parse_xml(content: bytes) -> Any:
    from lxml import etree

    return etree.fromstring(content, etree.XMLParser(resolve_entities=False))


def xml_bytes(root: Any) -> bytes:
    from lxml import etree

    return bytes(etree.tostring(root, encoding="UTF-8", xml_declaration=True, standalone=True))


def rows_in(sheet: bytes | memoryview) -> Iterator[Element]:
    return _elements(_ROW, sheet, lambda address: int(address[2]))


def cells_in(row: Element) -> Iterator[Element]:
    return _elements(_CELL, row.content, lambda address: column_number(address[1].decode()))


@cache
def column_number(letters: str) -> int:
    return sum((ord(letter) - 64) * 26**at for at, letter in enumerate(letters.upper()[::-1]))


@cache
def column_letters(number: int) -> str:
    rest, last = divmod(number - 1, 26)
    return (column_letters(rest) if rest else "") + chr(65 + last)


def edges(area: str) -> tuple[int, int, int, int]:
    """Return the left, top, right and bottom of a range such as "A1:C9", counted from 1."""
    left, top, right, bottom = _RANGE.findall(area)[0]
    return (
        column_number(left or "A"),
        int(top or 1),
        column_number(right or left or "XFD"),
        int(bottom or top or LAST_ROW),
    )


def _elements(
    pattern: re.Pattern[bytes], xml: bytes | memoryview, number_in: Callable[[re.Match[bytes]], int]
) -> Iterator[Element]:
    """Yield the rows or cells that match. One without an address follows the one before it."""
    number = 0
    for match in pattern.finditer(xml):
        address = _ADDRESS.search(match[2])
        number = number_in(address) if address else number + 1
        yield Element(number, match[2], match[3] or b"")
