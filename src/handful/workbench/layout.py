"""The choices on the Data screen, which say how a file is to be read."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Self

from handful.core.answers import AnswerKind
from handful.exchange.request import Request
from handful.storage.project_records import Outline, Question
from handful.tables.names import name_tuple
from handful.tables.reader import Reader
from handful.tables.roles import Role
from handful.tables.table import Hints


@dataclass(frozen=True)
class Layout:
    """A file's tab, header row and columns. What is left out is remembered or inferred."""

    sheet: str | None = None
    header_row: int | None = None
    text_columns: tuple[str, ...] = ()
    label_columns: tuple[str, ...] = ()
    kind: AnswerKind = AnswerKind.ONE
    encoding: str | None = None
    separator: str | None = None
    roles: Mapping[str, Role] = field(default_factory=dict)  # only those that a person chose
    day_first: bool | None = None
    non_answers: tuple[str, ...] = ()
    real_answers: tuple[str, ...] = ()
    forget: bool = False  # whether to ignore the earlier setup that the file was labelled with
    keep_corrections: bool = False

    @classmethod
    def of(cls, question: Question, outline: Outline) -> Self:
        """Return the layout that a project has recorded for a question."""
        hints, options = question.hints, question.options
        return cls(
            hints.get("sheet"),
            hints.get("header_row"),
            tuple(question.text_columns),
            tuple(question.label_columns),
            question.kind,
            hints.get("encoding"),
            hints.get("separator"),
            {**outline.roles, outline.id_column: "id"} if outline.id_column else outline.roles,
            outline.day_first,
            name_tuple(options.get("non_answer")),
            name_tuple(options.get("real_answer")),
        )

    @classmethod
    def asked_by(cls, request: Request) -> Self:
        """Return the layout that a command's options ask for."""
        reader, hints = request.reader, request.reader.hints
        columns = tuple(reader.text_columns), tuple(reader.label_columns)
        kind = request.kind or AnswerKind.ONE
        return cls(hints.sheet, hints.header_row, *columns, kind, hints.encoding, hints.separator)

    @property
    def hints(self) -> Hints:
        return Hints(self.sheet, self.encoding, self.header_row, self.separator)

    @property
    def id_column(self) -> str:
        return next((name for name, role in self.roles.items() if role == "id"), "")

    def request(self, old: "Layout") -> Request:
        """Return the request that reads the file with this layout in place of `old`.

        For another tab or label column, whatever the person has not changed is left out of the
        request, so that the tab or column comes back with the settings that it had before.
        """
        if self.sheet != old.sheet:
            return Request(replace(self._reader, hints=Hints(self.sheet)), forget=self.forget)
        is_same_question = self.label_columns == old.label_columns
        states_texts = is_same_question or self.text_columns != old.text_columns
        states_kind = is_same_question or self.kind != old.kind
        text_columns = self.text_columns if states_texts else ()
        options = {}
        if self.non_answers or self.real_answers or old.non_answers or old.real_answers:
            options = {"non_answer": [*self.non_answers], "real_answer": [*self.real_answers]}
        return Request(
            replace(self._reader, text_columns=text_columns, remembered=self.text_columns),
            self.kind if states_kind else None,
            options=options,
            forget=self.forget,
            has_whole_layout=True,
            guesses_several=True,
        )

    def request_to_add(self) -> Request:
        """Return the request that adds a further export, whose label columns are found by name."""
        id_column = self.id_column if self.roles else None
        return Request(replace(self._reader, label_columns=()), id_column=id_column)

    def applied_to(self, outline: Outline) -> Outline:
        """Return a project's outline with this layout's roles, id column and order of dates."""
        roles: dict[str, Role] = {name: role for name, role in self.roles.items() if role != "id"}
        return outline._replace(id_column=self.id_column, roles=roles, day_first=self.day_first)

    @property
    def _reader(self) -> Reader:
        reader = Reader(self.text_columns, self.label_columns, self.hints)
        return replace(reader, typed_over="keep" if self.keep_corrections else "refuse")
