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
    title: str  # empty if it cannot be undone
    token: str  # random, so that two copies of a project that have parted can be told apart
    time: str
    page: int = 0  # the question that the workbench showed, if it was made there
    request: str = ""  # the page's id for it
    undoes: int = 0
    erases: bool = False  # whether it took records out of the file
    sheets: Sequence[str] = ()  # the names of the files that it took in


class Outline(NamedTuple):
    step: int = 0
    columns: Sequence[str] = ()  # of all batches, in the order of a row's cells
    id_column: str = ""
    question: int = 0  # the one that the workbench showed last
    roles: Mapping[str, ColumnRole] = {}  # of the columns whose role a person has chosen
    day_first: bool | None = None  # how its dates are written, if a person has said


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
    cells: Sequence[Any]  # columns that came later are left out

    def cell(self, place: int) -> Any:
        """Return the cell at this place, or None if its column came after the row."""
        return self.cells[place] if place < len(self.cells) else None


class Question(NamedTuple):
    step: int = 0
    id: int = 0
    label_columns: Sequence[str] = ()
    text_columns: Sequence[str] = ()
    kind: AnswerKind = AnswerKind.ONE
    parent_column: str = ""
    ignored: Sequence[str] = ()
    hints: Mapping[str, Any] = {}  # how its sheet is laid out
    options: Mapping[str, Any] = {}  # for fitting and cleaning, where they were given
    names: Sequence[str] = ()  # those that it has been given, the current one last

    @property
    def name(self) -> str:
        """Also the column that a project's own sheets have for it."""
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

    step: int  # always 0
    question: int
    after: int  # the last step at the time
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
