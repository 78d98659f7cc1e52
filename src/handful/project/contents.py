"""Renaming and removing a project's batches and questions.

Call each function that changes a project within `Project.changing`.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import TypeVar

from handful.core.codebook import Code
from handful.core.errors import HandfulError, listed, quoted
from handful.core.judgements import Judgement
from handful.project.project import Project
from handful.storage.project_records import (
    Batch,
    Draw,
    Outline,
    Question,
    Record,
    Shown,
    Step,
    StoredRow,
)
from handful.tables.names import name_key

Named = TypeVar("Named", Batch, Question)


def change_batch(project: Project, name: str, new_name: str | None) -> int:
    """Rename a batch, or erase its rows with the columns and labels that only they had.

    Return how many rows' labels were erased.
    """
    batch = _require_named(project.batches.values(), name, "batch")
    if new_name is not None:
        taken = (other.name for other in project.batches.values() if other != batch)
        new_name = _require_unused_name(new_name, taken, "batch")
        project.record([batch._replace(step=project.step, name=new_name)])
        return 0
    keys = {key for key, row in project.rows.items() if row.batch == batch.id}
    labelled = count_labels(project, project.questions, keys)
    log = _without_unused_codes([*_without_batch(project.log, batch, keys)])
    rows = [record for record in log if isinstance(record, StoredRow)]
    filled = {at for row in rows for at, cell in enumerate(row.cells) if cell is not None}
    _erase(project, log, {*range(len(project.outline.columns))} - filled)
    return labelled


def _without_batch(log: Iterable[Record], batch: Batch, keys: Collection[str]) -> Iterator[Record]:
    """Yield the log without a batch, its rows, their judgements and their places in audits."""
    for record in log:
        match record:
            case Batch(id=batch.id) | StoredRow(batch=batch.id):
                pass
            case Judgement() if record.row in keys:
                pass
            case Draw(step, question, stratum, frame, before, sample, seen):
                parts = (
                    [key for key in part if key not in keys]
                    for part in (frame, before, sample, seen)
                )
                yield Draw(step, question, stratum, *parts)
            case _:
                yield record


def _without_unused_codes(log: Sequence[Record]) -> list[Record]:
    """Drop the codes that were only ever typed in cells, and that no judgement has any more."""
    used: set[tuple[int, int]] = set()
    for record in log:
        if isinstance(record, Judgement):
            used.update((record.question, code) for code in record.codes or ())
        elif isinstance(record, Code):
            if record.declared or record.former:
                used.add((record.question, record.id))
            if record.successor:
                used.add((record.question, record.successor))
    return [
        record
        for record in log
        if not isinstance(record, Code) or (record.question, record.id) in used
    ]


def change_question(project: Project, name: str, new_name: str | None) -> int:
    """Rename a question, or erase it with its codebook, audit and label column.

    Return how many rows' labels were erased. Sheets with its former name are still read.
    """
    question = _require_named(project.questions.values(), name, "question")
    if new_name is not None:
        taken = {*map(name_key, project.outline.columns), *project.label_column_keys}
        name = _require_unused_name(
            new_name, taken - {*map(name_key, question.headings)}, "question or column"
        )
        project.set_question(question._replace(names=[*(question.names or [question.name]), name]))
        return 0
    if len(project.questions) == 1:
        raise HandfulError(f"{quoted(question.name)} is the only question. Ask another one first.")
    labelled = count_labels(project, [question.id], project.rows)
    log = [record for record in project.log if not _belongs_to(record, question)]
    others = (other for other in project.questions.values() if other != question)
    names = {*map(name_key, question.headings)} - {name_key(n) for q in others for n in q.headings}
    columns = enumerate(project.outline.columns)
    _erase(project, log, {at for at, column in columns if name_key(column) in names})
    return labelled


def _belongs_to(record: Record, question: Question) -> bool:
    if isinstance(record, Question):
        return record.id == question.id
    return isinstance(record, Code | Judgement | Draw | Shown) and record.question == question.id


def _erase(project: Project, log: Iterable[Record], places: Collection[int]) -> None:
    """Replace the project's log, and drop the columns at these places.

    A column that holds texts or ids stays. The steps lose their titles and their files' names.
    """
    needed = {name for question in project.questions.values() for name in question.text_columns}
    needed.add(project.outline.id_column)
    places = {at for at in places if project.outline.columns[at] not in needed}

    def narrowed(record: Record) -> Record:
        match record:
            case StoredRow(cells=cells) if places:
                return record._replace(cells=[c for at, c in enumerate(cells) if at not in places])
            case Outline(columns=names):
                kept = [name for at, name in enumerate(names) if at not in places]
                roles = {name: role for name, role in record.roles.items() if name in kept}
                return record._replace(columns=kept, roles=roles)
            case Step():
                return record._replace(title="", sheets=[])
        return record

    project.rewrite(map(narrowed, log))


def count_labels(project: Project, questions: Iterable[int], keys: Collection[str]) -> int:
    """Count the answers that these rows have for these questions."""
    verdicts = (pair for question in questions for pair in project.verdicts(question).items())
    return sum(key in keys and verdict.codes is not None for key, verdict in verdicts)


def _require_named(parts: Collection[Named], name: str, noun: str) -> Named:
    """Return the batch or question with this name, and prefer one that is spelled exactly so."""
    matching = [part for part in parts if name_key(part.name) == name_key(name)]
    if not matching:
        names = listed((part.name for part in parts), 20)
        raise HandfulError(f"There is no {noun} {quoted(name)}. Choose from: {names}.")
    return max(matching, key=lambda part: part.name == name)


def _require_unused_name(name: str, taken: Iterable[str], noun: str) -> str:
    """Return a new name with its spaces tidied, or refuse it if it is blank or taken."""
    if not (name := " ".join(name.split())):
        raise HandfulError("The new name is blank. Give one.")
    if name_key(name) in map(name_key, taken):
        raise HandfulError(f"The name {quoted(name)} will not do, since another {noun} has it.")
    return name
