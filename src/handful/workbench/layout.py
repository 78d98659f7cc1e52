"""How the page says that a file is to be read."""

from dataclasses import dataclass, replace
from typing import Self

from handful.core.answers import AnswerKind
from handful.exchange.request import Request
from handful.storage.project_records import Question
from handful.tables.reader import Reader
from handful.tables.table import Hints


@dataclass(frozen=True)
class Layout:
    """A file's tab, header and columns. What is left out is remembered, or inferred."""

    sheet: str | None = None
    header_row: int | None = None
    text_columns: tuple[str, ...] = ()
    label_columns: tuple[str, ...] = ()
    multi_label: bool = False
    encoding: str | None = None
    separator: str | None = None
    forget: bool = False  # whether to do without what the file was labelled with
    keep_corrections: bool = False

    @classmethod
    def of(cls, question: Question) -> Self:
        columns = tuple(question.text_columns), tuple(question.label_columns)
        names = ("sheet", "header_row", "encoding", "separator")
        sheet, header_row, encoding, separator = map(question.hints.get, names)
        return cls(sheet, header_row, *columns, not question.kind.is_single, encoding, separator)

    @classmethod
    def asked_by(cls, request: Request) -> Self:
        reader, hints = request.reader, request.reader.hints
        columns = tuple(reader.text_columns), tuple(reader.label_columns)
        several = bool(request.kind)
        return cls(
            hints.sheet, hints.header_row, *columns, several, hints.encoding, hints.separator
        )

    def request(self, old: "Layout") -> Request:
        """How to read the file instead. Another tab or label column comes back as it was left."""
        reader = Reader(self.text_columns, self.label_columns, Hints(self.sheet))
        reader = replace(reader, typed_over="keep" if self.keep_corrections else "refuse")
        if self.sheet != old.sheet:
            return Request(reader, forget=self.forget)
        hints = Hints(self.sheet, self.encoding, self.header_row, self.separator)
        is_same = self.label_columns == old.label_columns
        texts = self.text_columns if is_same or self.text_columns != old.text_columns else ()
        reader = replace(reader, text_columns=texts, hints=hints, remembered=self.text_columns)
        names_kind = is_same or self.multi_label != old.multi_label
        kind = AnswerKind(self.multi_label) if names_kind else None
        return Request(reader, kind, forget=self.forget, has_whole_layout=True)
