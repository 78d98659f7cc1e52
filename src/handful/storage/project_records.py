"""What a project's log holds. Each record names the step that made it, and a later record with the
same id takes an earlier one's place. docs/model-format.md describes them."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from handful.core.codebook import Code
from handful.core.judgements import Judgement


class Step(NamedTuple):
    """One change, which is saved whole or not at all."""

    step: int
    title: str  # empty if it cannot be undone
    token: str  # random, so that two copies of a project that have parted can be told apart
    time: str
    page: int = 0  # the question that the workbench showed, if it was made there
    request: str = ""  # the page's id for it
    undoes: int = 0


class Outline(NamedTuple):
    step: int = 0
    columns: Sequence[str] = ()  # of all batches, in the order of a row's cells
    id_column: str = ""
    question: int = 0  # the one that the workbench showed last


class Batch(NamedTuple):
    """The rows that one sheet was the first to bring."""

    step: int
    id: int
    name: str


class StoredRow(NamedTuple):
    step: int
    key: str
    batch: int
    cells: Sequence[Any]  # columns that came later are left out


class Question(NamedTuple):
    step: int = 0
    id: int = 0
    label_columns: Sequence[str] = ()
    text_columns: Sequence[str] = ()
    multi_label: bool = False
    parent_column: str = ""
    ignored: Sequence[str] = ()
    hints: Mapping[str, Any] = {}  # how its sheet is laid out
    options: Mapping[str, Any] = {}  # for fitting and cleaning, where they were given

    @property
    def name(self) -> str:
        """Also the column that a project's own sheets have for it."""
        first, *others = self.label_columns or ["label"]
        return "labels" if others else first


class Draw(NamedTuple):
    """Rows that join an audit, by their keys. Only a stratum's first draw has its `frame`."""

    step: int
    question: int
    stratum: int
    frame: Sequence[str] = ()
    before: Sequence[str] = ()
    sample: Sequence[str] = ()
    seen: Sequence[str] = ()


Record = Step | Outline | Batch | StoredRow | Question | Code | Judgement | Draw
TABLES: dict[Any, str] = {
    Outline: "outlines",
    Batch: "batches",
    StoredRow: "rows",
    Question: "questions",
    Code: "codes",
    Judgement: "judgements",
    Draw: "draws",
    Step: "steps",
}
