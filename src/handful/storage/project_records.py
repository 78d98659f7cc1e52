"""What a project's log holds. Each record names the step that made it, and a later record with the
same id takes an earlier one's place. docs/model-format.md describes them."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

from handful.core.answers import AnswerKind
from handful.core.codebook import Code
from handful.core.judgements import Judgement
from handful.tables.roles import Role as ColumnRole

# A batch was `added`, is the `sheet` that the project stands beside, or holds its `examples`.
Role = Literal["added", "sheet", "examples"]


class Step(NamedTuple):
    """One change, which is saved whole or not at all."""

    step: int
    title: str  # Empty if the step cannot be undone.
    token: str  # Random, so that two copies of a project that have diverged can be told apart.
    time: str
    page: int = 0  # The question that the workbench showed, if the step was made there.
    request: str = ""  # The id of the page's request that made the step.
    undoes: int = 0  # The step that this one undoes, if any.
    erases: bool = False  # Whether it took records out of the file.
    sheets: Sequence[str] = ()  # The names of the files that it took in.


class Outline(NamedTuple):
    """The project's columns, and the choices that hold for all of its questions."""

    step: int = 0
    columns: Sequence[str] = ()  # The columns of all batches, in the order of a row's cells.
    id_column: str = ""
    question: int = 0  # The question that the workbench showed last.
    roles: Mapping[str, ColumnRole] = {}  # The roles that a person has chosen for columns.
    day_first: bool | None = None  # How its dates are written, if a person has said.


class Batch(NamedTuple):
    """The rows that one sheet was the first to bring."""

    step: int
    id: int
    name: str
    role: Role = "added"


class StoredRow(NamedTuple):
    step: int
    key: str
    batch: int
    cells: Sequence[Any]  # Columns that were added after the row are left out.

    def cell(self, place: int) -> Any:
        """Return the cell at this place, or None if its column came after the row."""
        return self.cells[place] if place < len(self.cells) else None


class Question(NamedTuple):
    """One thing that the rows are labelled for, with its columns and its options."""

    step: int = 0
    id: int = 0
    label_columns: Sequence[str] = ()
    text_columns: Sequence[str] = ()
    kind: AnswerKind = AnswerKind.ONE
    parent_column: str = ""
    ignored: Sequence[str] = ()
    hints: Mapping[str, Any] = {}  # How its sheet is laid out. These are not a teacher's hints.
    options: Mapping[str, Any] = {}  # The options for fitting and cleaning that were given.
    names: Sequence[str] = ()  # The names that it has had, with the current one last.

    @property
    def name(self) -> str:
        """The question's name, which also heads its column in the project's own sheets."""
        first, *others = self.names[-1:] or self.label_columns or ["label"]
        return "labels" if others else first

    @property
    def headings(self) -> list[str]:
        """Every name under which a sheet may have its labels."""
        return [self.name, *self.names, *self.label_columns]


class Draw(NamedTuple):
    """Rows that join an audit, by their keys. Only a stratum's first draw has its `frame`."""

    step: int
    question: int
    stratum: int
    frame: Sequence[str] = ()
    before: Sequence[str] = ()
    sample: Sequence[str] = ()
    seen: Sequence[str] = ()


class Shown(NamedTuple):
    """Rows whose predictions a person has seen. That belongs to no step, and cannot be undone."""

    step: int  # Always 0.
    question: int
    after: int  # The project's last step when they were shown.
    rows: Sequence[str]


Record = Step | Outline | Batch | StoredRow | Question | Code | Judgement | Draw | Shown
TABLES: dict[Any, str] = {
    Outline: "outlines",
    Batch: "batches",
    StoredRow: "rows",
    Question: "questions",
    Code: "codes",
    Judgement: "judgements",
    Draw: "draws",
    Step: "steps",
    Shown: "shown",
}
