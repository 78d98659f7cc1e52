"""The changes that the page may ask for. Each has an id, so that sending it twice does no harm."""

from typing import Annotated, ClassVar, Literal

from pydantic import BaseModel, Field

from handful.actions.keeping import change_contents
from handful.core.answers import AnswerKind
from handful.core.errors import HandfulError, quoted
from handful.core.examples import Selection
from handful.core.labels import parent_of
from handful.core.limits import LABELS
from handful.core.spelling import typed_labels
from handful.project import edits
from handful.project.hints import drop_hints
from handful.workbench.queue import Queue
from handful.workbench.revisions import Unseen


class Sent(BaseModel):
    id: str = Field(min_length=1, max_length=64)
    about: str  # the project and the question that the page was showing
    tab: str = Field(pattern=r"^[\w-]{1,64}$")


class _Change(Sent):
    seen: int  # the project's last step, when the page drew what is changed
    action: ClassVar[str]  # how Undo names it

    def title(self) -> str:
        return self.action


class Answering(_Change):
    """The row on the card."""

    action = "the last label"
    kind: Literal["answer"]
    key: str
    labels: list[str]
    new: list[str] = []  # those of the labels that the person has just made
    random: bool = False

    def make(self, unseen: Unseen, queue: Queue) -> None:
        unseen.require_same_rows({self.key: self.labels})
        unseen.require_alive({*self.labels} - {*self.new})
        queue.answer(unseen.dataset, self.key, self.labels, self.random)


class Skip(_Change):
    action = "the skip"
    kind: Literal["skip"]
    key: str
    random: bool = False

    def make(self, unseen: Unseen, queue: Queue) -> None:
        queue.skip(unseen.dataset, self.key, self.random)


class Labelling(_Change):
    """Rows in a list, with their predictions in view."""

    kind: Literal["label"]
    answers: dict[str, list[str] | None]
    new: list[str] = []
    confirms: bool = False  # whether the labels are the model's, accepted as they were
    searched: bool = False  # whether a search found the rows

    def title(self) -> str:
        return "the last label" if len(self.answers) == 1 else f"{len(self.answers):,} labels"

    def make(self, unseen: Unseen, queue: Queue) -> None:
        unseen.require_same_rows(self.answers)
        unseen.require_alive({y for own in self.answers.values() for y in own or ()} - {*self.new})
        selection: Selection = "search" if self.searched else "correction"
        if self.confirms:
            selection = "bulk" if len(self.answers) > 1 else "checked"
        answers = {key: AnswerKind.SEVERAL.read(labels) for key, labels in self.answers.items()}
        edits.set_labels(unseen.project, unseen.dataset, answers, selection=selection)


class Naming(_Change):
    """New labels. One that is there already keeps its description, and gains any that is given."""

    action = "the new labels"
    kind: Literal["name"]
    typed: str = ""  # names with commas between them
    described: list[tuple[str, str]] = []

    def make(self, unseen: Unseen, queue: Queue) -> None:
        project, question = unseen.project, unseen.dataset.question.id
        named = [*((name, "") for name in typed_labels([self.typed])), *self.described]
        if len(named) > LABELS:  # the codebook would say so only after minutes
            raise HandfulError(f"That is {len(named):,} labels, and the limit is {LABELS:,}.")
        for name, more in named:
            code = project.codebook(question).find(name)
            text = ", ".join(filter(None, [code.description if code else "", more]))
            edits.describe(project, question, {name: text})


class _OfLabel(_Change):
    label: str

    def title(self) -> str:
        return f"{self.action} {quoted(self.label, 30)}"


class Describe(_OfLabel):
    action = "describing"
    kind: Literal["describe"]
    code: int  # since a new name may have been sent just before
    text: str

    def make(self, unseen: Unseen, queue: Queue) -> None:
        names = (str(code.label) for code in unseen.dataset.codebook.live if code.id == self.code)
        unseen.require_alive([name := next(names, self.label)])
        unseen.require_same_labels([name])
        edits.describe(unseen.project, unseen.dataset.question.id, {name: self.text})


class Rename(_OfLabel):
    """A new name for a label or a parent."""

    action = "renaming"
    kind: Literal["rename"]
    to: str

    def make(self, unseen: Unseen, queue: Queue) -> None:
        unseen.require_same_labels([self.label])
        project, question = unseen.project, unseen.dataset.question.id
        edits.rename(project, question, [(self.label, self.to)])
        if len(project.codebook(question).live) < len(unseen.dataset.codebook.live):
            raise HandfulError(
                f"There is a label {quoted(self.to)} already. To join them, use Merge."
            )


class Merge(_OfLabel):
    action = "merging"
    kind: Literal["merge"]
    to: str

    def make(self, unseen: Unseen, queue: Queue) -> None:
        unseen.require_alive([self.label, self.to])
        unseen.require_same_labels([self.label, self.to])
        edits.merge(unseen.project, unseen.dataset.question.id, [(self.label, self.to)])


class Move(_OfLabel):
    action = "moving"
    kind: Literal["move"]
    to: str  # a parent, or empty for the top

    def make(self, unseen: Unseen, queue: Queue) -> None:
        unseen.require_alive([self.label])
        unseen.require_same_labels([self.label])
        project, question = unseen.project, unseen.dataset.question.id
        if parent_of(self.to):
            raise HandfulError("A codebook has two levels. Give a parent's name, without a >.")
        edits.move(project, question, [(self.label, self.to)])
        if len(project.codebook(question).live) < len(unseen.dataset.codebook.live):
            raise HandfulError("A label of that name is there already. To join them, use Merge.")


class Split(_OfLabel):
    action = "splitting"
    kind: Literal["split"]
    to: str  # names with commas between them

    def make(self, unseen: Unseen, queue: Queue) -> None:
        unseen.require_alive([self.label])
        unseen.require_same_labels([self.label], with_rows=True)
        edits.split(unseen.project, unseen.dataset.question.id, self.label, typed_labels([self.to]))


class Delete(_OfLabel):
    action = "deleting"
    kind: Literal["delete"]

    def make(self, unseen: Unseen, queue: Queue) -> None:
        unseen.require_alive([self.label])
        unseen.require_same_labels([self.label], with_rows=True)
        edits.rename(unseen.project, unseen.dataset.question.id, [(self.label, None)])


class Settle(_Change):
    action = "settling the disagreement"
    kind: Literal["settle"]
    key: str
    side: int = Field(ge=0)

    def make(self, unseen: Unseen, queue: Queue) -> None:
        dataset = unseen.dataset
        if self.side >= len(sides := dataset.disputes.get(dataset.view.place_of(self.key), ())):
            raise HandfulError("That disagreement has been settled already.")
        answer = sides[self.side].answer
        unseen.require_same_rows({self.key: [*map(str, answer.labels)]})
        edits.set_labels(unseen.project, dataset, {self.key: answer}, "settled")


class Auditing(_Change):
    action = "drawing the audit"
    kind: Literal["audit"]
    count: int

    def make(self, unseen: Unseen, queue: Queue) -> None:
        edits.draw_audit(unseen.project, unseen.dataset, self.count)


class KeepAnswers(_Change):
    action = "keeping the random rows' answers"
    kind: Literal["keep"]

    def make(self, unseen: Unseen, queue: Queue) -> None:
        edits.keep_audit_answers(unseen.project, unseen.dataset)


class DropTeacher(_Change):
    action = "dropping the teacher's answers"
    kind: Literal["untaught"]

    def make(self, unseen: Unseen, queue: Queue) -> None:
        drop_hints(unseen.project, unseen.dataset.question.id)


class Contents(_Change):
    """A new name for a batch or a question or, without one, its removal for good."""

    kind: Literal["contents"]
    part: Literal["batch", "question"]
    name: str
    to: str | None = None

    def title(self) -> str:
        return f"renaming {quoted(self.name, 30)}"

    def make(self, unseen: Unseen, queue: Queue) -> None:
        change = [(self.name, self.to)]
        change_contents(unseen.project, *((change, ()) if self.part == "batch" else ((), change)))


Edit = Annotated[
    Answering
    | Skip
    | Labelling
    | Naming
    | Describe
    | Rename
    | Merge
    | Move
    | Split
    | Delete
    | Settle
    | Auditing
    | KeepAnswers
    | DropTeacher
    | Contents,
    Field(discriminator="kind"),
]
