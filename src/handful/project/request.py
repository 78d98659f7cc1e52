"""What a user says of a sheet or a project. Whatever they leave out is remembered, or inferred."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from handful.core.codebook import Entry
from handful.core.errors import HandfulError, listed, option
from handful.storage.project_records import Question
from handful.tables.names import name_key
from handful.tables.reader import Reader


@dataclass(frozen=True)
class Request:
    reader: Reader = field(default_factory=Reader)
    multi_label: bool | None = None
    codebook: Path | None = None
    labels: Sequence[str | Entry] = ()  # that need no example
    options: Mapping[str, Any] = field(default_factory=dict)  # for fitting and cleaning
    forget: bool = False  # whether what was remembered is dropped
    has_whole_layout: bool = False  # whether a hint that is left out is to be detected again
    guesses_several: bool = False  # whether the cells decide `multi_label`, if nothing else does

    @cached_property
    def entries(self) -> list[Entry]:
        named = (Entry(label) if isinstance(label, str) else label for label in self.labels)
        return [*self.reader.codebook(self.codebook), *named]

    def questions(self, known: Sequence[Question], usual: Sequence[Question]) -> list[Question]:
        """Those that it names, or else the `usual` ones, as it changes them. A new one has no
        id."""
        named = [*dict.fromkeys(self.reader.label_columns)]
        pooled = (
            find_question(known, named) is not None or self.multi_label or self.reader.multi_label
        )
        groups = [named] if named and pooled else [[name] for name in named]
        new = Question(multi_label=self.reader.multi_label)
        chosen = [find_question(known, own) or new._replace(label_columns=own) for own in groups]
        if not named and self.entries and len(usual) > 1:
            raise HandfulError(
                f"There are several questions: {listed(question.name for question in usual)}. Say "
                f"with {option('label_column')} which one the labels are for."
            )
        return [*map(self._change, chosen or usual or [new])]

    def _change(self, question: Question) -> Question:
        if self.forget:
            question = question._replace(options={}, ignored=[], hints={})
        return question._replace(
            hints={} if self.has_whole_layout else question.hints,
            multi_label=question.multi_label if self.multi_label is None else self.multi_label,
            parent_column=self.reader.parent_column or question.parent_column,
            ignored=[*dict.fromkeys([*question.ignored, *self.reader.ignored])],
        )


def find_question(known: Sequence[Question], columns: Sequence[str]) -> Question | None:
    keys = [*map(name_key, columns)]
    names = (([*map(name_key, q.label_columns)], [name_key(q.name)]) for q in known)
    return next((q for q, own in zip(known, names, strict=True) if keys in own), None)
