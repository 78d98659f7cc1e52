"""The changes that the page may ask for.

Each has an id, so that one which is sent twice is made once. Its `title` is how Undo names it, and
its `make` applies it to the project, within one step.
"""

from collections.abc import Sequence
from typing import Annotated, ClassVar, Literal

from pydantic import BaseModel, Field

from handful.actions.keeping import change_contents
from handful.core.answers import Answer, AnswerKind, Tone
from handful.core.errors import HandfulError, listed, quoted
from handful.core.examples import Selection
from handful.core.labels import child_of, parent_of, under
from handful.core.limits import LABELS
from handful.core.spelling import typed_labels
from handful.core.tones import with_mappings
from handful.project import edits
from handful.project.hints import drop_hints
from handful.project.snapshot import Snapshot
from handful.workbench.queue import Queue
from handful.workbench.revisions import Unseen


class Sent(BaseModel):
    """A request that names itself and the tab that sent it."""

    id: str = Field(min_length=1, max_length=64)
    tab: str = Field(pattern=r"^[\w-]{1,64}$")


class _Change(Sent):
    seen: int  # the project's last step at the time when the page drew what is being changed
    action: ClassVar[str]  # the first words of its title

    def title(self, dataset: Snapshot) -> str:
        return self.action


class Mention(BaseModel):
    label: str
    tone: Tone | None = None
    passage: str | None = None


def _answer_of(mentions: Sequence[Mention], kind: AnswerKind) -> Answer:
    tones = {each.label: each.tone for each in mentions if kind.has_tones}
    passages = {each.label: each.passage for each in mentions}
    return with_mappings(Answer.of(_names(mentions)), tones, passages)


def _names(mentions: Sequence[Mention] | None) -> list[str]:
    return [mention.label for mention in mentions or ()]


def _row_named(dataset: Snapshot, key: str) -> str:
    return f"row {dataset.view.rows[dataset.view.place_of(key)].number}"


class _OfRow(_Change):
    key: str

    def title(self, dataset: Snapshot) -> str:
        return f"{self.action} {_row_named(dataset, self.key)}"


class Answering(_OfRow):
    """An answer for the row that the Label screen shows."""

    action = "labelling"
    kind: Literal["answer"]
    mentions: list[Mention]
    new: list[str] = []  # those of its labels that the person has just made
    is_random: bool = False

    def make(self, unseen: Unseen, queue: Queue) -> None:
        answer = _answer_of(self.mentions, unseen.dataset.kind)
        unseen.require_same_rows({self.key: answer})
        unseen.require_alive({*_names(self.mentions)} - {*self.new})
        queue.answer(unseen.dataset, self.key, answer, self.is_random)


class Skip(_OfRow):
    action = "skipping"
    kind: Literal["skip"]
    is_random: bool = False

    def make(self, unseen: Unseen, queue: Queue) -> None:
        queue.skip(unseen.dataset, self.key, self.is_random)


class Labelling(_Change):
    """Answers for rows under Review, where predictions are in view. None clears a row."""

    kind: Literal["label"]
    answers: dict[str, list[Mention] | None] = Field(min_length=1)
    new: list[str] = []
    confirms: bool = False  # whether the labels are the model's, accepted as they were
    searched: bool = False  # whether a search found the rows

    def title(self, dataset: Snapshot) -> str:
        key, *others = self.answers
        action = "clearing" if self.answers[key] is None else "labelling"
        rows = f"{len(self.answers):,} rows" if others else _row_named(dataset, key)
        return f"{action} {rows}"

    def make(self, unseen: Unseen, queue: Queue) -> None:
        answers = {
            key: None if mentions is None else _answer_of(mentions, unseen.dataset.kind)
            for key, mentions in self.answers.items()
        }
        names = {name for mentions in self.answers.values() for name in _names(mentions)}
        unseen.require_same_rows(answers)
        unseen.require_alive(names - {*self.new})
        selection: Selection = "search" if self.searched else "correction"
        if self.confirms:
            selection = "bulk" if len(self.answers) > 1 else "checked"
        edits.set_labels(unseen.project, unseen.dataset, answers, selection=selection)


class Naming(_Change):
    """New labels. If a label exists already, any new description is added to its old one."""

    kind: Literal["name"]
    typed: str = ""  # names with commas between them
    described: list[tuple[str, str]] = []

    def title(self, dataset: Snapshot) -> str:
        names = [*typed_labels([self.typed]), *(name for name, _ in self.described)]
        return f"adding {listed((quoted(name, 30) for name in names), 2)}"

    def make(self, unseen: Unseen, queue: Queue) -> None:
        project, question = unseen.project, unseen.dataset.question.id
        named = [*((name, "") for name in typed_labels([self.typed])), *self.described]
        # The codebook has this limit too, but adding labels one by one takes minutes to reach it.
        if len(named) > LABELS:
            raise HandfulError(f"That is {len(named):,} labels, and the limit is {LABELS:,}.")
        for name, description in named:
            code = project.codebook(question).find(name)
            text = ", ".join(filter(None, [code.description if code else "", description]))
            edits.describe(project, question, {name: text})


class _OfLabel(_Change):
    label: str

    def title(self, dataset: Snapshot) -> str:
        return f"{self.action} {quoted(self.label, 30)}"


class Revise(_OfLabel):
    """A new name, parent and description for a label."""

    action = "editing"
    kind: Literal["revise"]
    name: str
    parent: str
    description: str

    def make(self, unseen: Unseen, queue: Queue) -> None:
        unseen.require_alive([self.label])
        unseen.require_same_labels([self.label])
        project, book = unseen.project, unseen.dataset.codebook
        question = unseen.dataset.question.id
        if parent_of(self.parent) or (self.parent.strip() and parent_of(self.name)):
            raise HandfulError(
                "A codebook has two levels. Give the name and its theme without a >."
            )
        code, new = book.require(self.label), under(self.parent.strip(), self.name.strip())
        edits.describe(project, question, {code.label: self.description})
        if str(new) != str(code.label):
            # A parent that is there already keeps its spelling.
            spelled = book.spell(new)
            is_taken = any(other.label == spelled for other in book.live if other.id != code.id)
            new = spelled if is_taken else under(parent_of(spelled), child_of(new))
            project.set_codebook(project.codebook(question).rename([(code.label, new)]))
        _require_no_merge(unseen, str(new))


def _require_no_merge(unseen: Unseen, name: str) -> None:
    """Refuse a rename that has merged two labels. The error rolls the step back."""
    book = unseen.project.codebook(unseen.dataset.question.id)
    if len(book.live) < len(unseen.dataset.codebook.live):
        raise HandfulError(f"There is a label {quoted(name)} already. To join them, use Merge.")


class Rename(_OfLabel):
    """A new name for a parent."""

    action = "renaming"
    kind: Literal["rename"]
    to: str

    def make(self, unseen: Unseen, queue: Queue) -> None:
        unseen.require_same_labels([self.label])
        edits.rename(unseen.project, unseen.dataset.question.id, [(self.label, self.to)])
        _require_no_merge(unseen, self.to)


class Merge(_OfLabel):
    action = "merging"
    kind: Literal["merge"]
    to: str

    def make(self, unseen: Unseen, queue: Queue) -> None:
        unseen.require_alive([self.label, self.to])
        unseen.require_same_labels([self.label, self.to])
        edits.merge(unseen.project, unseen.dataset.question.id, [(self.label, self.to)])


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


class Settle(_OfRow):
    """The choice of one side of a disagreement about a row."""

    action = "settling"
    kind: Literal["settle"]
    side: int = Field(ge=0)

    def make(self, unseen: Unseen, queue: Queue) -> None:
        dataset = unseen.dataset
        sides = dataset.disputes.get(dataset.view.place_of(self.key), ())
        if self.side >= len(sides):
            raise HandfulError("That disagreement has been settled already.")
        answer = sides[self.side].answer
        unseen.require_same_rows({self.key: answer})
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
    """A new name for a batch or a question or, if `to` is None, its removal for good."""

    kind: Literal["contents"]
    part: Literal["batch", "question"]
    name: str
    to: str | None = None

    def title(self, dataset: Snapshot) -> str:
        return f"renaming {quoted(self.name, 30)}"

    def make(self, unseen: Unseen, queue: Queue) -> None:
        renames = [(self.name, self.to)]
        if self.part == "batch":
            change_contents(unseen.project, batches=renames)
        else:
            change_contents(unseen.project, questions=renames)


Edit = Annotated[
    Answering
    | Skip
    | Labelling
    | Naming
    | Revise
    | Rename
    | Merge
    | Split
    | Delete
    | Settle
    | Auditing
    | KeepAnswers
    | DropTeacher
    | Contents,
    Field(discriminator="kind"),
]
