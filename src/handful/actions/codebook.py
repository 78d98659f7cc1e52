"""Changing a project's codebook."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from handful.core.errors import HandfulError, counted, listed, option
from handful.core.labels import Label, label_text, parent_of
from handful.core.notices import note
from handful.exchange.destination import Destination
from handful.exchange.exports import Export
from handful.exchange.opening import open_project
from handful.exchange.request import Request
from handful.exchange.work import Work
from handful.project import edits
from handful.project.audits import offered_codes
from handful.project.project import Project
from handful.tables.codebook import codebook_table


@dataclass(frozen=True)
class CodebookChange:
    """Changes to a codebook, which are made in the order of these fields, as one step."""

    rename: Sequence[tuple[Label, Label]] = ()
    merge: Sequence[tuple[Label, Label]] = ()
    move: Sequence[tuple[Label, str]] = ()
    split: Sequence[tuple[Label, Sequence[Label]]] = ()
    delete: Sequence[Label] = ()
    describe: Sequence[tuple[Label, str]] = ()


@dataclass(frozen=True)
class Line:
    """A label of a codebook, with the user's own `code` for it and its count of `rows`."""

    label: Label
    parent: str | None
    code: str
    description: str
    rows: int


def change_codebook(project: Project, request: Request, change: CodebookChange) -> Work:
    """Add the labels of the `request` and then make the change, as one step."""
    is_changed = change != CodebookChange()
    with project.changing(_title(change) or "the change of labels"):
        work = open_project(project, request)
        if is_changed and len(work.views) > 1:
            raise HandfulError(
                f"Say with {option('label_column')} which question's codebook is to change: "
                f"{listed(dataset.question.name for dataset in work.datasets)}."
            )
        work = work.with_one_question()
        before = work.dataset
        question = before.question.id
        named = (label for label in request.labels if isinstance(label, str))
        # A name that was given up earlier becomes a label again.
        edits.describe(project, question, dict.fromkeys(named))
        edits.rename(project, question, change.rename)
        edits.merge(project, question, change.merge)
        edits.move(project, question, change.move)
        for label, parts in change.split:
            edits.split(project, question, label, parts)
        edits.rename(project, question, [(label, None) for label in change.delete])
        for label, _ in change.describe:
            project.codebook(question).require(label)
        edits.describe(project, question, dict(change.describe))
    work = replace(work)  # The copy has no cached datasets, so it sees the change.
    after = work.dataset
    asked_again = len(after.earlier.keys() - before.earlier.keys())
    cleared = after.answers.count(None) - before.answers.count(None) - asked_again
    if change.delete and cleared:
        note(f"{counted(cleared, 'row')} lost a label. `handful undo` gives it back.")
    return work


def codebook_lines(work: Work) -> list[Line]:
    """Return a line for each label. A parent with a code or a description precedes its children."""
    dataset = work.dataset
    given = Counter(label_text(label) for row in dataset.labelled for label in row.answer.labels)
    offered = offered_codes(work.project, dataset.question.id)
    live = dataset.codebook.live
    codes = [c for c in live if c.id in offered or (c.declared and (c.own or c.description))]
    return [
        Line(c.label, parent_of(c.label), c.own, c.description, given[label_text(c.label)])
        for c in sorted(codes, key=lambda code: label_text(code.label).casefold().split(" > "))
    ]


def write_codebook(work: Work, to: Destination) -> None:
    codes = [work.dataset.codebook.require(line.label) for line in codebook_lines(work)]
    to.write(Export(codebook_table(codes)))


def _title(change: CodebookChange) -> str:
    names = {
        "renaming": [old for old, _ in change.rename],
        "merging": [old for old, _ in change.merge],
        "moving": [old for old, _ in change.move],
        "splitting": [old for old, _ in change.split],
        "deleting": change.delete,
        "describing": [old for old, _ in change.describe],
    }
    return " and ".join(f"{verb} {listed(labels, 3)}" for verb, labels in names.items() if labels)
