"""The changes that the page may ask for. Each has an id, so that sending it twice does no harm."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field

from handful.core.errors import quoted
from handful.core.spelling import typed_labels
from handful.storage.label_store import Entries
from handful.workflow.workbench.labelling import Labelling


class _Change(BaseModel):
    id: str = Field(min_length=1, max_length=64)
    about: str  # the store and the question that the page was showing


class Answering(_Change):
    kind: Literal["label"]
    answers: dict[str, list[str] | None]
    first: bool = False  # whether the page took the rows to have no label

    def title(self) -> str:
        return "the last label" if len(self.answers) == 1 else f"{len(self.answers):,} labels"

    def entries(self, labelling: Labelling) -> Entries:
        return labelling.labelled(self.answers, self.first)


class Skip(_Change):
    kind: Literal["skip"]
    key: str

    def title(self) -> str:
        return "the skip"

    def entries(self, labelling: Labelling) -> Entries:
        return labelling.passed_over(self.key)


class Describe(_Change):
    kind: Literal["describe"]
    descriptions: dict[str, str] = {}
    typed: str = ""  # names with commas between them

    def title(self) -> str:
        return "the change of labels"

    def entries(self, labelling: Labelling) -> Entries:
        named = {name: labelling.labels.get(name, "") for name in typed_labels([self.typed])}
        return labelling.described(named | self.descriptions)


class Rename(_Change):
    kind: Literal["rename"]
    old: str
    new: str | None

    def title(self) -> str:
        return f"{'deleting' if self.new is None else 'renaming'} {quoted(self.old, 30)}"

    def entries(self, labelling: Labelling) -> Entries:
        return labelling.renamed(self.old, self.new)


class Settle(_Change):
    kind: Literal["settle"]
    key: str
    keep: bool

    def title(self) -> str:
        return "settling the conflict"

    def entries(self, labelling: Labelling) -> Entries:
        return labelling.settled(self.key, self.keep)


class Auditing(_Change):
    kind: Literal["audit"]
    count: int

    def title(self) -> str:
        return "drawing the audit"

    def entries(self, labelling: Labelling) -> Entries:
        return labelling.audited(self.count)


Edit = Annotated[
    Answering | Skip | Describe | Rename | Settle | Auditing, Field(discriminator="kind")
]
