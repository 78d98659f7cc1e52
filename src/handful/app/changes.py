"""The changes that the page may ask for. Each has an id, so that sending it twice does no harm."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field

from handful.core.errors import HandfulError, quoted
from handful.core.labels import each_label
from handful.core.spelling import typed_labels
from handful.project import edits
from handful.project.project import Project
from handful.project.snapshot import Snapshot


class _Change(BaseModel):
    id: str = Field(min_length=1, max_length=64)
    about: str  # the project and the question that the page was showing


class Answering(_Change):
    kind: Literal["label"]
    answers: dict[str, list[str] | None]
    first: bool = False  # whether the page took the rows to have no label
    confirms: bool = False  # whether the labels are the model's, accepted as they were

    def title(self) -> str:
        return "the last label" if len(self.answers) == 1 else f"{len(self.answers):,} labels"

    def make(self, project: Project, now: Snapshot) -> None:
        how: Literal["confirmed", "typed"] = "confirmed" if self.confirms else "typed"
        edits.set_labels(project, now, self.answers, self.first, how)


class Skip(_Change):
    kind: Literal["skip"]
    key: str

    def title(self) -> str:
        return "the skip"

    def make(self, project: Project, now: Snapshot) -> None:
        edits.skip(project, now, self.key)


class Describe(_Change):
    kind: Literal["describe"]
    descriptions: dict[str, str] = {}
    typed: str = ""  # names with commas between them

    def title(self) -> str:
        return "the change of labels"

    def make(self, project: Project, now: Snapshot) -> None:
        named = [(name, None) for name in typed_labels([self.typed])]
        edits.describe(project, now.question.id, dict([*named, *self.descriptions.items()]))


class Rename(_Change):
    kind: Literal["rename"]
    old: str
    new: str | None

    def title(self) -> str:
        return f"{'deleting' if self.new is None else 'renaming'} {quoted(self.old, 30)}"

    def make(self, project: Project, now: Snapshot) -> None:
        edits.rename(project, now.question.id, [(self.old, self.new)])


class Settle(_Change):
    kind: Literal["settle"]
    key: str
    side: int = Field(ge=0)

    def title(self) -> str:
        return "settling the conflict"

    def make(self, project: Project, now: Snapshot) -> None:
        if self.side >= len(sides := now.disputes.get(now.view.place_of(self.key), ())):
            raise HandfulError("That conflict has been settled already.")
        answers = {self.key: each_label(sides[self.side].answer)}
        edits.set_labels(project, now, answers, how="settled")


class Auditing(_Change):
    kind: Literal["audit"]
    count: int

    def title(self) -> str:
        return "drawing the audit"

    def make(self, project: Project, now: Snapshot) -> None:
        edits.draw_audit(project, now, self.count)


class KeepAnswers(_Change):
    kind: Literal["keep"]

    def title(self) -> str:
        return "keeping the audit's answers"

    def make(self, project: Project, now: Snapshot) -> None:
        edits.keep_audit_answers(project, now.question.id)


Edit = Annotated[
    Answering | Skip | Describe | Rename | Settle | Auditing | KeepAnswers,
    Field(discriminator="kind"),
]
