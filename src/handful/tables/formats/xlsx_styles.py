"""The text format, in which Excel keeps a label such as 1-2 or 007 as it is typed or chosen."""

from copy import deepcopy

from handful.tables.formats.xlsx_package import Package, xml_bytes

_TEXT_FORMAT = "49"  # the number of the built-in format "@"


class TextStyles:
    """Gives each of a workbook's cell styles a twin that differs only in being text."""

    def __init__(self, package: Package) -> None:
        self._package = package
        self._part = next(iter(package.related(package.main, "styles").values()), "")
        self._twins: dict[int, int] = {}

    def twin_of(self, style: int) -> int:
        if style not in self._twins:
            self._twins[style] = self._add_twin(style)
        return self._twins[style]

    def _add_twin(self, style: int) -> int:
        root = self._package.tree(self._part) if self._part in self._package else None
        styles = None if root is None else root.find("{*}cellXfs")
        if styles is None or style >= len(styles) or styles[style].get("numFmtId") == _TEXT_FORMAT:
            return style
        twin = deepcopy(styles[style])
        twin.attrib.update({"numFmtId": _TEXT_FORMAT, "applyNumberFormat": "1"})
        styles.append(twin)
        styles.set("count", str(len(styles)))
        self._package[self._part] = xml_bytes(root)
        return len(styles) - 1
