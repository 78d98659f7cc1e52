"""Reading a Python caller's `X`: plain texts, or a data frame with context columns beside them."""

from collections.abc import Mapping, Sequence, Sized
from dataclasses import dataclass, replace
from typing import Any

from handful.core.answers import AnswerKind
from handful.core.context import Context
from handful.core.dataset import Dataset
from handful.core.errors import HandfulError, option
from handful.tables.columns import matches, text_columns
from handful.tables.context import contexts_in, require_context, warn_of_absent_context
from handful.tables.inputs import (
    as_background,
    as_dataset,
    as_descriptions,
    as_names,
    as_table,
    as_texts,
)
from handful.tables.names import name_key
from handful.tables.roles import question_column
from handful.tables.sheet import Sheet
from handful.tables.table import Table


@dataclass(frozen=True)
class Frames:
    """Which columns of a data frame, or of a list of dicts, a classifier reads."""

    context_columns: tuple[str, ...]
    named: tuple[str, ...]  # the text columns that the user named
    text_columns: tuple[str, ...] = ()  # the text columns of the training examples
    question_column: str | None = None  # the context column that holds the question asked

    def fitted_to(self, X: Any) -> "Frames":
        """Check the columns of the training data, and return a copy that remembers them."""
        if sheet := self._sheet(X, "X"):
            require_context(sheet, self.context_columns)
            table = sheet.table
            places = [table.columns.index(matches(table, name)[0]) for name in self.context_columns]
            question = question_column(table, places)
            return replace(self, text_columns=sheet.text_columns, question_column=question)
        if self.context_columns:
            raise HandfulError(
                f"With {option('context_column')}, X must have columns. Pass a data frame, or a "
                "list of dicts."
            )
        return self

    def texts(self, X: Any, name: str = "X") -> list[str]:
        sheet = self._sheet(X, name)
        return sheet.texts if sheet else as_texts(X, name)

    def dataset(self, X: Any, y: Any, kind: AnswerKind) -> Dataset:
        texts, contexts = self._texts_and_contexts(X, "X")
        return replace(as_dataset(texts, y, kind), contexts=contexts)

    def training(
        self,
        X: Any,
        y: Any,
        kind: AnswerKind,
        unlabelled: Any,
        descriptions: Any,
        background: Any,
        labels: Any,
    ) -> Dataset:
        """Build the training dataset from the arguments of `fit`."""
        described = {} if descriptions is None else as_descriptions(descriptions)
        pool, contexts = self._texts_and_contexts(
            () if unlabelled is None else unlabelled, "unlabelled"
        )
        return replace(
            self.dataset(X, y, kind),
            unlabelled=as_texts(pool, "unlabelled"),
            unlabelled_contexts=contexts,
            labels=dict.fromkeys(as_names(labels, "labels"), "") | described,
            background=None if background is None else as_background(background),
        )

    def _texts_and_contexts(self, X: Any, name: str) -> tuple[Any, list[Context]]:
        if not (sheet := self._sheet(X, name)):
            if self.context_columns and name == "X" and not (isinstance(X, Sized) and len(X) == 0):
                warn_of_absent_context(Table.of(name, [], []), self.context_columns)
            return X, []
        warn_of_absent_context(sheet.table, self.context_columns)
        return sheet.texts, [*contexts_in(sheet.table, self.context_columns)]

    def _sheet(self, X: Any, name: str) -> Sheet | None:
        """Return `X` as a sheet, or None if it is plain texts or no column was named."""
        is_dicts = isinstance(X, Sequence) and any(isinstance(row, Mapping) for row in X[:1])
        if not (self.context_columns or self.named) or not (is_dicts or hasattr(X, "columns")):
            return None
        table, taken = as_table(X, name), {*map(name_key, self.context_columns)}
        others = [column for column in table.columns if name_key(column) not in taken]
        named = self.named or (others if len(others) == 1 else ())
        return Sheet(table, text_columns(table, named, self.text_columns))
