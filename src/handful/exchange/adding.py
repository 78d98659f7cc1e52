"""Importing a sheet into a project: its columns, the codebook, its rows and then its labels."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from handful.core.answers import AnswerKind, each_label
from handful.core.errors import HandfulError, counted, listed, option
from handful.core.notices import suppress_notices, warn
from handful.core.spelling import spelling_key
from handful.exchange.adding_labels import Origin, add_labels
from handful.exchange.adding_rows import add_rows, rename_columns
from handful.exchange.corrections import settle_corrections
from handful.exchange.matching import was_written_by
from handful.exchange.request import Request
from handful.project.edits import add_entries
from handful.project.hints import import_hints
from handful.project.project import Project
from handful.project.view import View
from handful.storage.project_records import Question, Role
from handful.tables.columns import label_candidates, matches
from handful.tables.formats.workbook import sheet_names
from handful.tables.names import LABEL_NAMES, ROW, name_key
from handful.tables.reader import Reader
from handful.tables.sheet import Sheet
from handful.tables.source import Source
from handful.tables.stamps import stamps_in
from handful.tables.table import Table

# A sheet with this many labelled rows, and none of the project's labels, is about something else.
_FEWEST_MISFITS = 10


class Imported(NamedTuple):
    """What the import of one sheet has done."""

    views: dict[int, View]  # The sheet's rows, for each question's id.
    judgements: int  # How many labels were new or changed.
    changed: int  # How many known rows got other cells.


def read_for(path: Path, request: Request, like: Question | None) -> Table:
    """Read a sheet with the layout that the question's last sheet had, if that fits it."""
    like = like if like and not request.forget else Question()
    reader = replace(request.reader, remembered=like.text_columns or request.reader.remembered)
    hints = {} if request.has_whole_layout else _hints_that_apply(path, reader, like)
    table = None
    # A file that Handful wrote has a plain layout, whatever the layout of its input was.
    if hints.keys() - {"sheet"}:
        with suppress(HandfulError), suppress_notices():
            table = reader.table(path)
    if hints and not (table and ROW in table.columns):
        with suppress(HandfulError):
            table = replace(reader, hints=replace(reader.hints, **hints)).table(path)
    text_columns = reader.text_columns or like.text_columns
    if not (table and all(matches(table, name) for name in text_columns)):
        table = reader.table(path)
    return replace(table, rows=[*table.rows])


def _hints_that_apply(path: Path, reader: Reader, question: Question) -> dict[str, Any]:
    """Return the remembered layout, without what the user or the file itself overrules."""
    hints = {
        name: hint for name, hint in question.hints.items() if getattr(reader.hints, name) is None
    }
    if "sheet" in hints and hints["sheet"] not in sheet_names(path):
        del hints["sheet"]
    if "encoding" in hints and _is_utf8(path):
        del hints["encoding"]
    return hints


def tab_of(table: Table, request: Request) -> str | None:
    """Return the name of the workbook's tab that the table was read from, if there is one."""
    return getattr(table.origin, "sheet", request.reader.hints.sheet)


def add_sheet(
    project: Project,
    table: Table,
    questions: Sequence[Question],
    request: Request,
    origin: Origin | None,
) -> Imported:
    """Import a sheet's rows and labels. Without an `origin`, its labels are not recorded."""
    # A sheet is either opened, and is then the view of its project, or added to a project.
    is_view = origin is None or origin.follows
    sheets: dict[int, Sheet] = {}
    for question in questions:
        number, sheet = _read_question(project, table, question, request, origin, not sheets)
        sheets[number], table = sheet, sheet.table
    first = replace(next(iter(sheets.values())), table=table)
    # The rows of one answer become one row, and rows that were removed do not come back.
    left_out = set() if is_view else {*first.repeats, *_removed_rows(project, table)}
    if left_out:
        kept = [at for at in range(table.size) if at not in left_out]
        sheets = {q: _select(replace(sheet, table=table), kept) for q, sheet in sheets.items()}
        first = next(iter(sheets.values()))

    label_keys = project.label_column_keys
    label_places = {at for at, name in enumerate(table.columns) if name_key(name) in label_keys}
    role: Role = "sheet" if is_view else "added"
    stamps, is_colleagues = stamps_in(first.table), bool(origin and origin.author)
    is_returned, batch = was_written_by(project, stamps), origin.batch if origin else ""
    keys, changed = add_rows(
        project, first, label_places, stamps, role, is_colleagues, request.id_column, batch
    )
    batches = [project.rows[key].batch for key in keys]
    views = {
        q: View(replace(sheet, table=first.table), keys, batches) for q, sheet in sheets.items()
    }

    judgements = 0
    if origin:
        for number, view in views.items():
            question = project.questions[number]
            _require_fitting_labels(project, question, view.sheet, request, is_view or is_returned)
            judgements += add_labels(project, question, view, origin)
            require_one_label_a_row(project, question, view)
    for number, view in views.items():
        import_hints(project, project.questions[number], view)
    return Imported(views, judgements, changed)


def _read_question(
    project: Project,
    table: Table,
    question: Question,
    request: Request,
    origin: Origin | None,
    is_first: bool,
) -> tuple[int, Sheet]:
    """Find a question's columns in a table, record the question, and return its id and sheet."""
    is_view, is_new = origin is None or origin.follows, not question.id
    number = project.set_question(question).id
    add_entries(project, number, request.entries)
    sheet = _find_texts(project, project.questions[number], table, request, is_view)
    question = project.questions[number]._replace(text_columns=[*sheet.text_columns])
    if is_first:  # This settles the corrections for every question at once.
        headings = question.headings if question.label_columns else []
        names = request.reader.label_columns or headings
        sheet = replace(sheet, table=settle_corrections(sheet, names, request.reader.typed_over))
    if is_new and request.guesses_several and request.kind is None:
        reader = reader_of(project, question, request)
        question = question._replace(kind=AnswerKind(reader.finds_several(sheet)))
    sheet, question = _find_labels(project, question, sheet, request, is_view, bool(origin))
    if is_view or ROW not in table.columns:
        hints = {**vars(request.reader.hints), "sheet": tab_of(table, request), "columns": None}
        given = {name: hint for name, hint in hints.items() if hint is not None}
        question = question._replace(hints={**question.hints, **given})
    others = (other for other in project.questions.values() if other.id != number)
    namesakes = [other for other in others if question.name in other.headings]
    if is_new and namesakes:  # Each tab of a workbook may have a column "label".
        question = question._replace(names=[f"{question.name} {len(namesakes) + 1}"])
    project.set_question(question)
    return number, sheet


def reader_of(project: Project, question: Question, request: Request) -> Reader:
    """Return the request's reader, set up to read one question's labels."""
    return replace(
        request.reader,
        label_columns=question.label_columns,
        kind=question.kind,
        parent_column=question.parent_column,
        ignored_before=question.ignored,
        names_labels=bool(request.entries),
    ).with_codes(project.codebook(question.id))


def require_one_label_a_row(project: Project, question: Question, view: View) -> None:
    """Refuse a question that takes one label a row, if some answer has several or none."""
    if not question.kind.is_single:
        return
    verdicts = project.verdicts(question.id).items()
    if misfits := {key for key, v in verdicts if v.codes is not None and len(v.codes) != 1}:
        rows = zip(view.keys, view.sheet.table.rows, strict=True)
        numbers = listed(row.number for key, row in rows if key in misfits) or "of an earlier sheet"
        raise HandfulError(f"Rows {numbers} have several labels, or none. Give each one first.")


def _find_texts(
    project: Project, question: Question, table: Table, request: Request, is_view: bool
) -> Sheet:
    """Find the sheet's text columns.

    If it lacks some of the project's and has as many new ones, the project's are renamed to those.
    """
    others = (other.text_columns for other in project.questions.values() if not is_view)
    old = question.text_columns or next(filter(None, others), ())
    reader = replace(request.reader, remembered=old or request.reader.remembered)
    table = reader.with_paths(table)
    missing = [name for name in old if not matches(table, name)]
    if missing and not (is_view or reader.text_columns):
        raise HandfulError(
            f"{table.name} does not fit the project, whose texts are in {listed(old)}. It has "
            f"{listed(table.columns, 20) or 'no columns'}. If it belongs here, name its own with "
            f"{option('text_column')}. Nothing was changed."
        )
    sheet, known = reader.texts_in(table), {*map(name_key, project.outline.columns)}
    new = [name for name in sheet.text_columns if name_key(name) not in known]
    if missing and len(missing) == len(new):
        rename_columns(project, missing, new)
    elif missing and not is_view:
        raise HandfulError(
            f"{table.name} lacks the project's {listed(missing)}. Give {option('text_column')} a "
            "column of its own for each, or add them. Nothing was changed."
        )
    return sheet


def _find_labels(
    project: Project,
    question: Question,
    sheet: Sheet,
    request: Request,
    is_view: bool,
    teaches: bool,
) -> tuple[Sheet, Question]:
    """Read the sheet's labels, and return it with the question, whose columns may have changed.

    A column with a usual name, such as "Category", may stand for one with another, such as "label".
    """
    reader, columns = reader_of(project, question, request), question.label_columns
    names = (name for name in (question.name, *question.names[::-1]) if matches(sheet.table, name))
    if columns and (heading := next(names, None)):
        reader, columns = replace(reader, label_columns=[heading]), [heading]
    candidates, known = label_candidates(sheet.table), {*map(name_key, project.outline.columns)}
    is_renamed = (
        bool(columns)
        and not (request.reader.label_columns or any(matches(sheet.table, n) for n in columns))
        and any(name_key(question.name) in tier for tier in LABEL_NAMES)
        and len(project.questions) == 1
        and bool(candidates)
        and known.isdisjoint(map(name_key, candidates))
    )
    reader = replace(reader, label_columns=()) if is_renamed else reader
    try:
        sheet = reader.with_labels(sheet, optional=True)
    except HandfulError:
        if teaches:
            raise
        sheet = replace(sheet, labels=[None] * sheet.table.size)
    if is_renamed and not is_view and len(sheet.label_places) == 1:
        return _rename_label_column(sheet, question.name), question
    if is_renamed or not columns:
        columns = [*dict.fromkeys(sheet.label_columns)] or ["label"]
        question = question._replace(label_columns=columns)
    return sheet, question


def _rename_label_column(sheet: Sheet, name: str) -> Sheet:
    columns = [name if at in sheet.label_places else c for at, c in enumerate(sheet.table.columns)]
    return replace(sheet, table=replace(sheet.table, columns=columns))


def _require_fitting_labels(
    project: Project, question: Question, sheet: Sheet, request: Request, is_known: bool
) -> None:
    """Refuse a sheet none of whose labels is in the codebook, where that is likely a mistake."""
    book, answers = project.codebook(question.id), [y for y in sheet.labels if y is not None]
    typed = {label for answer in answers for label in each_label(answer)}
    if not (typed and book.live) or any(book.find(label, former=True) for label in typed):
        return
    names = listed(sorted(typed, key=str))
    if request.codebook and all(spelling_key(label).isdecimal() for label in typed):
        raise HandfulError(
            f"{sheet.table.name} has the codes {names}, and {request.codebook} has none of them. "
            'Give it a column "Code" beside the names.'
        )
    if not is_known and len(answers) >= _FEWEST_MISFITS and len(typed) > 1:
        raise HandfulError(
            f"{sheet.table.name} does not fit the project, which has none of its labels: {names}. "
            f"If they belong here, name them with {option('labels')}. Nothing was changed."
        )


def _removed_rows(project: Project, table: Table) -> list[int]:
    """Return the places of the rows that the project once wrote, and has erased since."""
    erased_at = max((step.step for step in project.steps if step.erases), default=0)
    tokens = {step.token for step in project.steps if step.step < erased_at}
    stamps = enumerate(stamps_in(table) if tokens else ())
    places = [at for at, s in stamps if s and s.token in tokens and s.key not in project.rows]
    if places:
        warn(
            f"Left out {counted(len(places), 'row')} of {table.name} that you have removed from "
            "the project. To have them back, add the export that brought them."
        )
    return places


def _select(sheet: Sheet, places: Sequence[int]) -> Sheet:
    """Return the sheet with only these rows, each with the labels of the rows that repeat it."""
    rows, labels = [*sheet.table.rows], sheet.joined_labels
    table = replace(sheet.table, rows=[rows[at] for at in places], size=len(places))
    return replace(sheet, table=table, labels=[labels[at] for at in places], repeats={})


def _is_utf8(path: Path) -> bool:
    return "\ufffd" not in Source(path).head.decode(errors="replace")[:-1]
