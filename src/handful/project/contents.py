"""Renaming and removing a project's batches and questions. Call each within `Project.changing`."""

from collections.abc import Collection, Iterable, Iterator
from typing import TypeVar

from handful.core.codebook import Code
from handful.core.errors import HandfulError, listed, quoted
from handful.core.judgements import Judgement
from handful.project.project import Project
from handful.storage.project_records import Batch, Draw, Outline, Question, Record, Step, StoredRow
from handful.tables.names import name_key

Named = TypeVar("Named", Batch, Question)


def change_batch(project: Project, name: str, new_name: str | None) -> int:
    """Rename a batch, or erase its rows with the columns and labels that only they had.

    Return how many rows' labels were erased.
    """
    batch = _require(project.batches.values(), name, "batch")
    if new_name is not None:
        taken = (other.name for other in project.batches.values() if other != batch)
        project.record([batch._replace(step=project.step, name=_free(new_name, taken, "batch"))])
        return 0
    keys = {key for key, row in project.rows.items() if row.batch == batch.id}
    labelled = count_labels(project, project.questions, keys)

    def kept_records() -> Iterator[Record]:
        for record in project.log:
            match record:
                case Batch(id=batch.id) | StoredRow(batch=batch.id):
                    pass
                case Draw():
                    parts = ([key for key in part if key not in keys] for part in record[3:])
                    yield Draw(record.step, record.question, record.stratum, *parts)
                case _ if not (isinstance(record, Judgement) and record.row in keys):
                    yield record

    log = [*kept_records()]
    rows = [record for record in log if isinstance(record, StoredRow)]
    filled = {at for row in rows for at, cell in enumerate(row.cells) if cell is not None}
    used = {(j.question, code) for j in log if isinstance(j, Judgement) for code in j.codes or ()}
    used |= {(c.question, c.id) for c in log if isinstance(c, Code) and (c.declared or c.former)}
    used |= {(c.question, c.successor) for c in log if isinstance(c, Code) and c.successor}
    log = [r for r in log if not isinstance(r, Code) or (r.question, r.id) in used]
    _erase(project, log, {*range(len(project.outline.columns))} - filled)
    return labelled


def change_question(project: Project, name: str, new_name: str | None) -> int:
    """Rename a question, or erase it with its codebook, audit and label column.

    Return how many rows' labels were erased. Sheets with its former name are still read.
    """
    question = _require(project.questions.values(), name, "question")
    if new_name is not None:
        taken = {*map(name_key, project.outline.columns), *project.label_column_keys}
        name = _free(new_name, taken - {*map(name_key, question.headings)}, "question or column")
        project.set_question(question._replace(names=[*(question.names or [question.name]), name]))
        return 0
    if len(project.questions) == 1:
        raise HandfulError(f"{quoted(question.name)} is the only question. Ask another one first.")
    labelled = count_labels(project, [question.id], project.rows)
    log = [
        record
        for record in project.log
        if isinstance(record, Outline)
        or question.id != getattr(record, "id" if isinstance(record, Question) else "question", 0)
    ]
    others = (other for other in project.questions.values() if other != question)
    names = {*map(name_key, question.headings)} - {name_key(n) for q in others for n in q.headings}
    columns = enumerate(project.outline.columns)
    _erase(project, log, {at for at, column in columns if name_key(column) in names})
    return labelled


def _erase(project: Project, log: Iterable[Record], places: Collection[int]) -> None:
    """Keep only this log, without the columns at these places, unless they hold texts or ids."""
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
    verdicts = (pair for question in questions for pair in project.verdicts(question).items())
    return sum(key in keys and verdict.codes is not None for key, verdict in verdicts)


def _require(parts: Collection[Named], name: str, noun: str) -> Named:
    matching = [part for part in parts if name_key(part.name) == name_key(name)]
    if not matching:
        names = listed((part.name for part in parts), 20)
        raise HandfulError(f"There is no {noun} {quoted(name)}. Choose from: {names}.")
    return max(matching, key=lambda part: part.name == name)


def _free(name: str, taken: Iterable[str], noun: str) -> str:
    if not (name := " ".join(name.split())):
        raise HandfulError("The new name is blank. Give one.")
    if name_key(name) in map(name_key, taken):
        raise HandfulError(f"The name {quoted(name)} will not do, since another {noun} has it.")
    return name
