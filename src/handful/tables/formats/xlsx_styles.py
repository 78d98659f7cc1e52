"""Formatting cells as text, so that Excel keeps a label such as 1-2 or 007 as it is typed."""

from copy import deepcopy

from handful.tables.formats.xlsx_package import Package, xml_bytes

_TEXT_FORMAT = "49"  # the number of the built-in format "@"


class TextStyles:
    """Copies of a workbook's cell styles that differ from them only in having the text format."""

    def __init__(self, package: Package) -> None:
        self._package = package
        self._part = next(iter(package.related(package.main, "styles").values()), "")
        self._copies: dict[int, int] = {}

    def as_text(self, style: int) -> int:
        """Return the index of the style that is like this one, but formats its cell as text."""
        if style not in self._copies:
            self._copies[style] = self._add_copy(style)
        return self._copies[style]

    def _add_copy(self, style: int) -> int:
        root = self._package.tree(self._part) if self._part in self._package else None
        styles = None if root is None else root.find("{*}cellXfs")
        if styles is None or style >= len(styles) or styles[style].get("numFmtId") == _TEXT_FORMAT:
            return style
        copy = deepcopy(styles[style])
        copy.attrib.update({"numFmtId": _TEXT_FORMAT, "applyNumberFormat": "1"})
        styles.append(copy)
        styles.set("count", str(len(styles)))
        self._package[self._part] = xml_bytes(root)
        return len(styles) - 1
