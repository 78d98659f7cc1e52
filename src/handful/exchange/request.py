"""The options that a user gives for a sheet or a project. The rest are remembered or inferred."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

from handful.core.answers import AnswerKind
from handful.core.codebook import Entry
from handful.core.errors import HandfulError, listed, option
from handful.storage.project_records import Question
from handful.tables.names import name_key
from handful.tables.reader import Reader


@dataclass(frozen=True)
class Request:
    """How to read a sheet or a project, and what to learn from."""

    reader: Reader = field(default_factory=Reader)
    kind: AnswerKind | None = None
    codebook: Path | None = None
    labels: Sequence[str | Entry] = ()  # Labels that are named, and so need no example.
    options: Mapping[str, Any] = field(default_factory=dict)  # Options for fitting and cleaning.
    examples: Sequence[Path] = ()  # Further files to learn from.
    id_column: str | None = None  # If it is empty, rows are matched by their cells.
    is_trial: bool = False  # Whether a project does not save the columns that are named.
    forget: bool = False  # Whether the remembered options are dropped.
    has_whole_layout: bool = False  # Whether a layout's hints that are left out are detected again.
    guesses_several: bool = False  # Whether the cells decide the `kind`, if nothing else does.

    @cached_property
    def entries(self) -> list[Entry]:
        """The lines of the codebook's file, and then the labels that are named."""
        named = (Entry(label) if isinstance(label, str) else label for label in self.labels)
        return [*self.reader.codebook(self.codebook), *named]

    @property
    def given(self) -> set[str]:
        """The names of the options that were given."""
        reader = self.reader
        values = {
            "label_column": reader.label_columns,
            "add": self.examples,
            "parent_column": reader.parent_column,
            "ignore_label": reader.ignored,
            "labels": self.codebook or self.labels,
        }
        return {name for name, value in values.items() if value} | {*self.options}

    def questions(self, known: Sequence[Question], usual: Sequence[Question]) -> list[Question]:
        """Return the questions that it names, or else the `usual` ones, with its changes made.

        A new question has no id. Several label columns are pooled into one question if a row takes
        several labels, or if a known question has just those columns.
        """
        named = [*dict.fromkeys(self.reader.label_columns)]
        pooled = find_question(known, named) or not (self.kind or self.reader.kind).is_single
        groups = [named] if named and pooled else [[name] for name in named]
        new = Question(kind=self.reader.kind)
        chosen = [
            find_question(known, group) or new._replace(label_columns=group) for group in groups
        ]
        if not named and self.entries and len(usual) > 1:
            raise HandfulError(
                f"There are several questions: {listed(question.name for question in usual)}. Say "
                f"with {option('label_column')} which one the labels are for."
            )
        return [*map(self._change, chosen or usual or [new])]

    def _change(self, question: Question) -> Question:
        if self.forget:
            question = question._replace(options={}, ignored=[], hints={})
        # A question with tones has several labels a row already, and keeps its tones.
        keeps_tones = (
            question.kind.has_tones
            and self.kind is AnswerKind.SEVERAL
            and not self.has_whole_layout
        )
        return question._replace(
            hints={} if self.has_whole_layout else question.hints,
            kind=question.kind if self.kind is None or keeps_tones else self.kind,
            parent_column=self.reader.parent_column or question.parent_column,
            ignored=[*dict.fromkeys([*question.ignored, *self.reader.ignored])],
        )


def find_question(known: Sequence[Question], columns: Sequence[str]) -> Question | None:
    """Find a question by its name, or else by its columns or a former name."""
    keys = [*map(name_key, columns)]
    named = (q for q in known if keys == [name_key(q.name)])
    former = (q for q in known for name in q.names if keys == [name_key(name)])
    with_columns = (q for q in known if keys == [*map(name_key, q.label_columns)] and keys)
    return next(chain(named, with_columns, former), None)
