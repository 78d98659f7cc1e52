"""Taking a sheet's labels into a project. Only a cell that someone has changed is a judgement."""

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
from handful.tables.table import Row, cell_text

# A person who reads this many predictions seldom agrees with them all.
_PASTED_ROWS = 100


@dataclass(frozen=True)
class Origin:
    """Where labels come from. The project `follows` a sheet that it stands beside."""

    source: str
    author: str = OWNER
    follows: bool = False


class _Typed(NamedTuple):
    place: int
    answer: Answer | None
    cell: str
    source: str
    then: Project | None  # as it was when it wrote the row, if it did
    purpose: str


def add_labels(project: Project, question: Question, view: View, origin: Origin) -> int:
    """Record the labels that were typed in a sheet, and return how many there were."""
    table, marked = view.sheet.table, audit_in(view.sheet.table)
    import_audit(project, question.id, view, marked)
    if not (typed := [*_typed_cells(project, question, view, origin)]):
        return 0
    if origin.author == OWNER and any(each.purpose == FOR_COLLEAGUE for each in typed):
        raise HandfulError(
            f"{table.name} was written for a colleague, and its labels would replace yours. Say "
            f"whose they are with {option('author')}. Nothing was changed."
        )
    audit, verdicts = audit_of(project, question.id, view), dict(project.verdicts(question.id))
    sources = answer_places(table, "source")
    rows = enumerate(table.rows if sources else ())
    shown = {at for at, row in rows if any(row.cells[p] in ("model", "teacher") for p in sources)}
    shown = (shown - {*marked.sample}) | ({*marked.again} - {*audit.again})
    waiting = {at for at in audit.sample if verdicts.get(view.keys[at], Verdict()).codes is None}
    blind, again = (waiting | {*audit.again}) - shown, {*audit.again}

    old = book = project.codebook(question.id)
    new = (y for t in typed for y in each_label(t.answer) if not _code_then(y, t.then, book))
    book = book.with_typed(new, touches_audit=not any(t.place in blind for t in typed))
    project.set_codebook(book)
    judgements, selections = [], _selections(view, {t.place: t.answer for t in typed}, shown)
    for each in typed:
        key, labels = view.keys[each.place], each_label(each.answer)
        codes = [_code_then(y, each.then, book) or book.require(y, former=True).id for y in labels]
        basis = each.then.step - 1 if each.then else project.step
        # A label that was split into others is asked again, whenever it comes.
        given = (book.codes[code] for code in codes)
        gone = [code.split - 1 for code in given if code.split and not code.declared]
        how: How = "blind" if each.place in blind else "imported"
        log, verdict = project.judgements[question.id].get(key, []), verdicts.get(key, Verdict())
        is_asked_again = how == "blind" and each.place in again
        overrules = is_asked_again or _has_seen_all(each, origin, log, verdict, book)
        if each.purpose == TO_SETTLE or (overrules and verdict.is_disputed and how != "blind"):
            how, overrules = "settled", True
        made = Judgement(project.step, question.id, key, None, origin.author, how, overrules)
        made = with_answer(made, codes, each.answer)
        made = made._replace(basis=min([basis, *gone]), source=each.source, cell=each.cell)
        selection = "random" if each.place in blind else selections.get(each.place, "unknown")
        judgements.append(made._replace(selection=selection))
    project.record(judgements)
    _note_deleted(judgements, book, table.name)
    if old.live and not origin.follows:
        _warn_of_new([code for code in book.live if code.id not in old.codes], table.name)
        _warn_of_replaced(judgements, verdicts, table.name)
    return len(judgements)


def _typed_cells(
    project: Project, question: Question, view: View, origin: Origin
) -> Iterator[_Typed]:
    sheet, log, at = view.sheet, project.judgements[question.id], cache(project.at)
    steps = {step.token: step.step for step in project.steps}
    parents = [sheet.table.columns.index(n) for n in matches(sheet.table, question.parent_column)]
    places = [*sheet.label_places, *(parents if question.parent_column else ())]
    emptied, kept, stale = list[_Typed](), 0, 0
    rows = zip(view.keys, sheet.table.rows, sheet.labels, view.stamps, strict=True)
    for place, (key, row, answer, stamp) in enumerate(rows if sheet.label_places else ()):
        if answer is None and key not in log:
            continue
        then = at(steps[stamp.token]) if stamp and stamp.token in steps else None
        source = origin.source + (f" {stamp.token}" if stamp and then else "")
        cell = _signature(row, places, answer)
        typed = _Typed(place, answer, cell, source, then, stamp.purpose if stamp and then else "")
        by_author = [j for j in log.get(key, ()) if j.source and j.author == origin.author]
        last = next((j for j in reversed(by_author) if j.source == source), None)
        had = then and typed.purpose == LABELLED and then.verdicts(question.id).get(key)
        if answer is None:
            if (standing := last or had) and standing.codes is not None:
                if last and any(cell_text(row.cells[at]).strip() for at in sheet.label_places):
                    yield typed  # the cell holds a value that is ignored
                else:
                    emptied.append(typed)
        elif last:
            kept += 1
            if last.cell != cell:
                yield typed
        elif then and had and _is_echo(answer, then.codebook(question.id), had):
            kept += 1
        else:
            token = stamp.token if stamp and then else ""
            repeated = [j for j in by_author if j.cell == cell and j.source.endswith(token)]
            if repeated and by_author[-1].cell == cell:
                continue
            if repeated and _was_corrected(repeated[-1], log[key]):
                stale += 1
            else:
                yield typed
    # A fresh export, which has no labels, takes none away.
    if origin.follows and kept >= len(emptied):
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


def _is_echo(answer: Answer, book: Codebook, verdict: Verdict) -> bool:
    said = {((code := book.find(label)) and code.id, detail) for label, detail in answer.pairs}
    return verdict.codes is not None and said == {*Answer(verdict.codes, verdict.details).pairs}


def _was_corrected(judgement: Judgement, log: Sequence[Judgement]) -> bool:
    """Whether someone who could see it has replaced it. Another sheet is only another opinion."""
    later = log[log.index(judgement) + 1 :]
    return any(each.overrules or each.source == judgement.source for each in later)


def _selections(
    view: View, answers: Mapping[int, Answer | None], shown: Collection[int]
) -> dict[int, Selection]:
    """Say how each row came to be labelled, from its stamp and from the prediction beside it."""
    selections: dict[int, Selection] = {}
    places, beside = answer_places(view.sheet.table, "prediction"), list[int]()
    for at, answer in answers.items():
        if (stamp := view.stamps[at]) and answer and (earlier := stamp.selection_of(answer)):
            selections[at] = earlier
        elif stamp and stamp.has(SUGGESTED):
            selections[at] = "doubt"
        elif answer and at in shown:
            predicted = (prediction_check(view.rows[at].cells[place]) for place in places)
            ways = [*answer.labels], answer.written()
            is_same = not {*predicted}.isdisjoint(map(prediction_check, ways))
            selections[at] = "checked" if is_same else "correction"
            beside.append(at)
    if len(beside) >= _PASTED_ROWS and all(selections[at] == "checked" for at in beside):
        selections |= dict.fromkeys(beside, "bulk")
        warn(
            f"All {len(beside):,} labels that were typed beside a prediction repeat it. They "
            "teach, but the counts do not take them as certain."
        )
    return selections


def _code_then(label: Label, then: Project | None, book: Codebook) -> int | None:
    """The code that had this label when the sheet was written, unless it was deleted and another
    has taken its name."""
    code = then and then.codebook(book.question).find(label, former=True)
    is_replaced = code and not book.trace(code.id, 0)[0] and book.find(label, former=True)
    return code.id if code and not is_replaced else None


def _has_seen_all(
    typed: _Typed, origin: Origin, log: Sequence[Judgement], verdict: Verdict, book: Codebook
) -> bool:
    """Whether the owner typed it knowing what stood, so that it is a correction, and no dispute."""
    if origin.author != OWNER or not log:
        return False
    if typed.then:
        later = (j for j in log if j.step >= typed.then.step and j.source != typed.source)
        return typed.purpose == LABELLED and not any(later)
    if not origin.follows:
        return verdict.is_disputed
    in_file = next((opinion_of(j, book) for j in reversed(log) if j.source == typed.source), None)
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
    """Those that their author could not see."""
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
