"""Importing a sheet's labels. Only a cell that someone has changed becomes a judgement."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from handful.core.answers import Answer, each_label
from handful.core.codebook import Code, Codebook
from handful.core.embedded import text_key
from handful.core.errors import HandfulError, counted, listed, option, quoted
from handful.core.examples import Selection
from handful.core.judgements import OWNER, How, Judgement, Verdict, opinion_of, with_answer
from handful.core.labels import Label
from handful.core.notices import note, warn
from handful.project.audits import audit_of, import_audit
from handful.project.project import Project
from handful.project.view import View
from handful.storage.project_records import Question
from handful.tables.answers import answer_places
from handful.tables.audit_columns import audit_in
from handful.tables.columns import matches
from handful.tables.label_cells import label_keys
from handful.tables.stamps import FOR_COLLEAGUE, LABELLED, SUGGESTED, TO_SETTLE, prediction_check
from handful.tables.table import Row, Table, cell_text

# A person who reads this many predictions seldom agrees with them all.
_PASTED_ROWS = 100


@dataclass(frozen=True)
class Origin:
    """The sheet that labels come from, and their author.

    A project `follows` the sheet that it stands beside, so a cell emptied there takes its label
    away.
    """

    source: str
    author: str = OWNER
    follows: bool = False
    batch: str = ""  # The name for the batch of its new rows, if that is not its file's.


class _TypedCell(NamedTuple):
    """A row's label cell, as someone left it."""

    place: int
    answer: Answer | None
    signature: str  # A hash of the cell, by which it is recognised if the sheet is added again.
    source: str
    exporter: Project | None  # The project as it was when it wrote the row, if it did.
    purpose: str  # The purpose in the row's stamp, if this project wrote the row.


def add_labels(project: Project, question: Question, view: View, origin: Origin) -> int:
    """Record the labels that were typed in a sheet, and return how many there were."""
    table, marked = view.sheet.table, audit_in(view.sheet.table)
    import_audit(project, question.id, view, marked)
    if not (typed := [*_typed_cells(project, question, view, origin)]):
        return 0
    if origin.author == OWNER and any(cell.purpose == FOR_COLLEAGUE for cell in typed):
        raise HandfulError(
            f"{table.name} was written for a colleague, and its labels would replace yours. Say "
            f"whose they are with {option('author')}. Nothing was changed."
        )
    audit, verdicts = audit_of(project, question.id, view), dict(project.verdicts(question.id))
    # An answer to the audit is blind unless the sheet showed a prediction for its row.
    shown = (_predicted_rows(table) - {*marked.sample}) | ({*marked.again} - {*audit.again})
    waiting = {at for at in audit.sample if verdicts.get(view.keys[at], Verdict()).codes is None}
    blind, again = (waiting | {*audit.again}) - shown, {*audit.again}

    old_book = project.codebook(question.id)
    unknown = (
        label
        for cell in typed
        for label in each_label(cell.answer)
        if not _code_when_written(label, cell.exporter, old_book)
    )
    book = old_book.with_typed(
        unknown, touches_audit=not any(cell.place in blind for cell in typed)
    )
    project.set_codebook(book)
    judgements, selections = (
        [],
        _selections(view, {cell.place: cell.answer for cell in typed}, shown),
    )
    for cell in typed:
        key, is_blind = view.keys[cell.place], cell.place in blind
        log, verdict = project.judgements[question.id].get(key, []), verdicts.get(key, Verdict())
        how: How = "blind" if is_blind else "imported"
        is_asked_again = is_blind and cell.place in again
        overrules = is_asked_again or _is_correction(cell, origin, log, verdict, book)
        if cell.purpose == TO_SETTLE or (overrules and verdict.is_disputed and not is_blind):
            how, overrules = "settled", True
        codes = [
            _code_when_written(label, cell.exporter, book) or book.require(label, former=True).id
            for label in each_label(cell.answer)
        ]
        judgement = Judgement(
            project.step,
            question.id,
            key,
            None,
            origin.author,
            how,
            overrules,
            basis=_basis_of(cell, codes, book, project.step),
            source=cell.source,
            cell=cell.signature,
            selection="random" if is_blind else selections.get(cell.place, "unknown"),
        )
        judgements.append(with_answer(judgement, codes, cell.answer))
    project.record(judgements)
    _note_deleted(judgements, book, table.name)
    if old_book.live and not origin.follows:
        _warn_of_new([code for code in book.live if code.id not in old_book.codes], table.name)
        _warn_of_replaced(judgements, verdicts, table.name)
    return len(judgements)


def _predicted_rows(table: Table) -> set[int]:
    """Return the places of the rows that show a model's or a teacher's prediction."""
    if not (sources := answer_places(table, "source")):
        return set()
    rows = enumerate(table.rows)
    return {at for at, row in rows if any(row.cells[p] in ("model", "teacher") for p in sources)}


def _basis_of(cell: _TypedCell, codes: Sequence[int], book: Codebook, step: int) -> int:
    """Return the last step that the person who typed this cell could know of.

    A label that was split is dated before its split, so that its row is asked again.
    """
    basis = cell.exporter.step - 1 if cell.exporter else step
    given = (book.codes[code] for code in codes)
    return min([basis, *(code.split - 1 for code in given if code.split and not code.declared)])


def _typed_cells(
    project: Project, question: Question, view: View, origin: Origin
) -> Iterator[_TypedCell]:
    """Yield the label cells that have changed since the sheet was written or last imported."""
    sheet, log, project_at = view.sheet, project.judgements[question.id], cache(project.at)
    if not sheet.label_places:
        return
    steps = {step.token: step.step for step in project.steps}
    parents = matches(sheet.table, question.parent_column) if question.parent_column else []
    places = [*sheet.label_places, *map(sheet.table.columns.index, parents)]
    emptied, still_labelled, stale = list[_TypedCell](), 0, 0
    rows = zip(view.keys, sheet.table.rows, sheet.labels, view.stamps, strict=True)
    for place, (key, row, answer, stamp) in enumerate(rows):
        if answer is None and key not in log:
            continue
        exporter, token, purpose, source = None, "", "", origin.source
        if stamp and stamp.token in steps:
            exporter, token, purpose = project_at(steps[stamp.token]), stamp.token, stamp.purpose
            source = f"{origin.source} {token}"
        signature = _signature(row, places, answer)
        cell = _TypedCell(place, answer, signature, source, exporter, purpose)
        by_author = [j for j in log.get(key, ()) if j.source and j.author == origin.author]
        imported = next((j for j in reversed(by_author) if j.source == source), None)
        exported = (
            exporter.verdicts(question.id).get(key) if exporter and purpose == LABELLED else None
        )
        if answer is None:
            if (former := imported or exported) and former.codes is not None:
                if imported and any(cell_text(row.cells[at]).strip() for at in sheet.label_places):
                    yield cell  # The cell now holds a value that is ignored.
                else:
                    emptied.append(cell)
        elif imported:
            still_labelled += 1
            if imported.cell != signature:
                yield cell
        elif (
            exporter
            and exported
            and _repeats_verdict(answer, exporter.codebook(question.id), exported)
        ):
            still_labelled += 1
        else:
            repeats = [j for j in by_author if j.cell == signature and j.source.endswith(token)]
            if repeats and by_author[-1].cell == signature:
                continue
            if repeats and _was_corrected(repeats[-1], log[key]):
                stale += 1
            else:
                yield cell
    # A sheet that has lost most of its labels is a fresh export, and takes no label away.
    if origin.follows and still_labelled >= len(emptied):
        yield from emptied
    if stale:
        note(
            f"Passed over {counted(stale, 'label')} of {sheet.table.name} that an earlier sheet "
            "had too, and that were corrected since. To change one back, type it in an export."
        )


def _signature(row: Row, places: Sequence[int], answer: Answer | None) -> str:
    """Hash the cells as typed, so that a repeat is known after a change of the codebook."""
    cells = [sorted(label_keys(row.cells[at])) for at in places]
    details = [*map(tuple, answer.given_details)] if answer and answer.given_details else ""
    return text_key(f"{len(each_label(answer))} {cells}{details}")[:6].hex()


def _repeats_verdict(answer: Answer, book: Codebook, verdict: Verdict) -> bool:
    """Return whether a cell's answer is the one that the project wrote there."""
    coded = {((code := book.find(label)) and code.id, detail) for label, detail in answer.pairs}
    return verdict.codes is not None and coded == {*Answer(verdict.codes, verdict.details).pairs}


def _was_corrected(judgement: Judgement, log: Sequence[Judgement]) -> bool:
    """Return whether someone who could see this judgement has replaced it.

    A label from another sheet does not count, since it is only another opinion.
    """
    later = log[log.index(judgement) + 1 :]
    return any(each.overrules or each.source == judgement.source for each in later)


def _selections(
    view: View, answers: Mapping[int, Answer | None], shown: Collection[int]
) -> dict[int, Selection]:
    """Infer how each row came to be labelled, from its stamp and the prediction beside it."""
    selections: dict[int, Selection] = {}
    places, beside = answer_places(view.sheet.table, "prediction"), list[int]()
    for at, answer in answers.items():
        if (stamp := view.stamps[at]) and answer and (earlier := stamp.selection_of(answer)):
            selections[at] = earlier
        elif stamp and stamp.has(SUGGESTED):
            selections[at] = "doubt"
        elif answer and at in shown:
            predicted = (prediction_check(view.rows[at].cells[place]) for place in places)
            spellings = [*answer.labels], answer.written()
            is_same = not {*predicted}.isdisjoint(map(prediction_check, spellings))
            selections[at] = "checked" if is_same else "correction"
            beside.append(at)
    if len(beside) >= _PASTED_ROWS and all(selections[at] == "checked" for at in beside):
        selections |= dict.fromkeys(beside, "bulk")
        warn(
            f"All {len(beside):,} labels that were typed beside a prediction repeat it. They "
            "teach, but the counts do not take them as certain."
        )
    return selections


def _code_when_written(label: Label, exporter: Project | None, book: Codebook) -> int | None:
    """Return the id of the code that had this label when the sheet was written.

    It is None if there was no such code, or if it was deleted and another has taken its name.
    """
    code = exporter.codebook(book.question).find(label, former=True) if exporter else None
    if code is None:
        return None
    is_deleted = book.trace(code.id, 0)[0] is None
    return None if is_deleted and book.find(label, former=True) else code.id


def _is_correction(
    cell: _TypedCell, origin: Origin, log: Sequence[Judgement], verdict: Verdict, book: Codebook
) -> bool:
    """Return whether the owner could see the row's answer, and so corrects it without a dispute."""
    if origin.author != OWNER or not log:
        return False
    if cell.exporter:
        later = (j for j in log if j.step >= cell.exporter.step and j.source != cell.source)
        return cell.purpose == LABELLED and not any(later)
    if not origin.follows:
        return verdict.is_disputed
    in_file = next((opinion_of(j, book) for j in reversed(log) if j.source == cell.source), None)
    return in_file is not None and in_file.codes == verdict.codes


def _note_deleted(judgements: Sequence[Judgement], book: Codebook, sheet: str) -> None:
    given = (code for each in judgements for code in each.codes or ())
    if deleted := [book.codes[code].label for code in given if not book.trace(code, 0)[0]]:
        note(
            f"Left out {counted(len(deleted), 'label')} of {sheet}, since you have deleted "
            f"{listed(dict.fromkeys(deleted))} after it was written."
        )


def _warn_of_new(codes: Sequence[Code], sheet: str) -> None:
    if codes:
        warn(
            f"{sheet} brings {counted(len(codes), 'label')} that the codebook lacked: "
            f"{listed((quoted(str(code.label)) for code in codes), 20)}. If one is a typo, "
            "correct it in the sheet and add that again, or merge it with `handful codebook`."
        )


def _warn_of_replaced(
    judgements: Sequence[Judgement], before: Mapping[str, Verdict], sheet: str
) -> None:
    """Warn of the labels that replace their own author's from another sheet, unseen."""
    replaced = {
        new.row
        for new in judgements
        for old in before.get(new.row, Verdict()).opinions
        if not new.overrules and old.judgement.author == new.author
        if old.judgement.source not in ("", new.source) and {*old.codes} != {*(new.codes or ())}
    }
    if replaced:
        is_owner = judgements[0].author == OWNER
        advice = f" A colleague's sheet needs {option('author')}." if is_owner else ""
        warn(
            f"{sheet} replaces {counted(len(replaced), 'label')} from another sheet. If those "
            f"should stay, run `handful undo`.{advice}"
        )
