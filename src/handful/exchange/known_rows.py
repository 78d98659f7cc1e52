"""A project's rows, and the plain forms in which a sheet's cells are compared with theirs."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from typing import Any

from handful.project.project import Project
from handful.project.view import stored_table
from handful.tables.formats.delimited import strip_formula_guard
from handful.tables.sheet import Sheet
from handful.tables.table import Row, cell_text

DATE = re.compile(r"(\d{1,4})[-/.](\d\d?)[-/.](\d{1,4})(?:[ T](\d\d?):(\d\d).*)?")
_WHOLE_NUMBER = re.compile(r"0*(\d+)(\.0+)?")
_PLAIN = re.compile(r"[A-Za-z][!-~]*|[1-9][0-9]*")
_ERASED = r"(redacted|removed|deleted|withheld|erased|anonymi[sz]ed)\b"
_REDACTION = re.compile(
    rf"""
    [\[<] \s* (\w+\s){{0,2}} {_ERASED} [^\]>]* [\]>]?  # An example is [personal data removed].
    | \( \s* {_ERASED} [^)]* \)?  # In prose, other words in parentheses are an aside.
    | \*{{2,3}} \s* {_ERASED} \s* \*+
    | \*{{4,}} | █+
    """,
    re.IGNORECASE | re.VERBOSE,
)
Keys = list[str | None]  # For each row of a sheet, its key in the project, or None if it is new.


class KnownRows:
    """The project's rows, each with the versions that later exports have replaced."""

    def __init__(self, project: Project, text_columns: tuple[str, ...]) -> None:
        self._project, self.keys = project, project.rows.keys()
        self._sheet = Sheet(stored_table(project, ()), text_columns)

    @cached_property
    def texts(self) -> dict[str, str]:
        """The plain text of each row, by its key."""
        rows = stored_table(self._project, self._project.rows.values()).rows
        return dict(zip(self.keys, map(plain_text, map(self._sheet.text_of, rows)), strict=True))

    def column(self, place: int) -> Iterator[Any]:
        """Yield each row's cell at this place."""
        return (row.cell(place) for row in self._project.rows.values())

    def versions(self, key: str) -> list[Row]:
        """Return a row's current cells, and then those that it had before."""
        versions = [self._project.rows[key], *self._project.earlier_rows.get(key, ())]
        return [*stored_table(self._project, versions).rows]

    def texts_of(self, key: str) -> list[str]:
        return [plain_text(self._sheet.text_of(row)) for row in self.versions(key)]

    def batch_of(self, key: str) -> int:
        return self._project.rows[key].batch

    def is_labelled(self, key: str) -> bool:
        return any(key in judged for judged in self._project.judgements.values())

    def with_texts(self, texts: Collection[str]) -> list[tuple[str, str, Sequence[Any]]]:
        """Return the key, text and cells of each row that has one of these texts.

        The rows of the batch that has most of them come first.
        """
        keys = [key for key, text in self.texts.items() if text in texts] if texts else []
        sizes = Counter(map(self.batch_of, keys))
        keys.sort(key=lambda key: -sizes[self.batch_of(key)])
        rows = stored_table(self._project, map(self._project.rows.__getitem__, keys)).rows
        return [(key, self.texts[key], row.cells) for key, row in zip(keys, rows, strict=True)]


def plain_cell(cell: Any) -> str:
    """Return a form of a cell that stays the same when a spreadsheet reformats it.

    Case is ignored, and so are the order of a date's parts, its century, seconds, and am or pm.
    """
    text = plain_id(cell).casefold()
    if date := DATE.fullmatch(text.upper()):
        *day, hour, minute = (int(part or 0) for part in date.groups())
        return f"{sorted(part % 100 for part in day)} {hour % 12} {minute}"
    return text


def plain_id(cell: Any) -> str:
    """Return an id without what a spreadsheet may change, so that "007" and 7.0 are both "7"."""
    if isinstance(cell, str) and _PLAIN.fullmatch(cell):  # Most ids need no change.
        return cell
    text = plain_text(strip_formula_guard(cell_text(cell)))
    return number[1] if (number := _WHOLE_NUMBER.fullmatch(text)) else text


def plain_text(text: str) -> str:
    """Return a text with single spaces, in one form of Unicode."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def without_redactions(text: str) -> str:
    """Return the text without marks such as "[redacted]", which stand for erased words."""
    return _REDACTION.sub("", text)


def has_redaction(cell: Any) -> bool:
    return bool(_REDACTION.search(cell_text(cell)))


def is_another_text(text: str, old: str) -> bool:
    """Return whether two texts share under half of the shorter one's words, unlike an edit."""
    words, earlier = ({*plain_text(each).casefold().split()} for each in (text, old))
    return 2 * len(words & earlier) < min(len(words), len(earlier))
