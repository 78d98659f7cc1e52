"""Hugging Face's class labels: numbers in a Parquet column, with their names in the metadata."""

import json
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from handful.tables.table import Joined, cell_text

_KEY = b"huggingface"
_UNLABELLED = -1


@dataclass
class ClassColumn:
    """A column of class labels. Each name's number is its position in `names`."""

    names: list[str]
    is_list: bool

    def decode(self, cell: Any) -> Any:
        """Return the name of a cell's number, or the names of its list of numbers."""
        if isinstance(cell, list):
            if not cell:
                return []
            return Joined(name for name in map(self.decode, cell) if name is not None) or None
        if not isinstance(cell, int):
            return cell
        if cell < 0:
            return None
        return self.names[cell] if cell < len(self.names) else str(cell)

    def extend(self, cells: Iterable[Any]) -> None:
        """Give each new name in these cells a number, and switch to lists if any cell needs one."""
        known = dict.fromkeys(self.names)
        for names in (self._names_in(cell) for cell in cells if cell not in (None, "")):
            known.update(dict.fromkeys(names))
            self.is_list |= len(names) != 1
        self.names = [*known]

    def encode(self, cells: Iterable[Any]) -> list[Any]:
        """Return the number of each cell's name, or the list of its names' numbers."""
        numbers = {name: number for number, name in enumerate(self.names)}

        def encoded(cell: Any) -> Any:
            if cell in (None, ""):
                return None if self.is_list else _UNLABELLED
            codes = [numbers[name] for name in self._names_in(cell)]
            return codes if self.is_list else codes[0]

        return [*map(encoded, cells)]

    def _names_in(self, cell: Any) -> list[str]:
        """Return the names of a cell's labels.

        A project that was made before class names were read has the numbers as its labels.
        """
        if cell == "[]":
            return []
        labels = cell if isinstance(cell, list) else [cell]
        return [cell_text(name) for label in labels if (name := self.decode(label)) is not None]


def class_columns(schema: Any) -> dict[int, ClassColumn]:
    """Map the position of each column of class labels in an Arrow schema to its classes."""
    columns = {}
    for at, name in enumerate(schema.names):
        # Metadata in any other shape is not about class labels.
        with suppress(ValueError, LookupError, TypeError, AttributeError):
            feature = json.loads(schema.metadata[_KEY])["info"]["features"][name]
            item = feature[0] if isinstance(feature, list) else feature.get("feature", feature)
            if item["_type"] == "ClassLabel" and "int" in str(schema.types[at]):
                columns[at] = ClassColumn([*map(str, item["names"])], item is not feature)
    return columns


def with_class_names(
    metadata: dict[bytes, bytes], columns: dict[str, ClassColumn]
) -> dict[bytes, bytes]:
    """Return the schema's metadata with the current class names of these columns."""
    if not columns:
        return metadata
    description = json.loads(metadata[_KEY])
    for name, column in columns.items():
        item = {"names": column.names, "_type": "ClassLabel"}
        as_list = {"feature": item, "_type": "Sequence"}
        description["info"]["features"][name] = as_list if column.is_list else item
    return metadata | {_KEY: json.dumps(description).encode()}
