"""Taking a sheet into a project: its columns, the codebook, its rows and then its labels."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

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
_TELLING_ROWS = 10


class Taken(NamedTuple):
    views: dict[int, View]  # for each question
    judgements: int
    changed: int  # rows whose other cells were brought up to date


def read_for(path: Path, request: Request, like: Question | None) -> Table:
    """Read a sheet, laid out as the question's last one was if it can be."""
    like = like if like and not request.forget else Question()
    reader = replace(request.reader, remembered=like.text_columns or request.reader.remembered)
    kept = {name: hint for name, hint in like.hints.items() if getattr(reader.hints, name) is None}
    kept = {} if request.has_whole_layout else kept
    if "sheet" in kept and kept["sheet"] not in sheet_names(path):
        del kept["sheet"]
    if "encoding" in kept and _is_utf8(path):
        del kept["encoding"]
    table = None
    if kept.keys() - {"sheet"}:
        with suppress(HandfulError), suppress_notices():
            table = reader.table(path)
    if kept and not (table and ROW in table.columns):
        with suppress(HandfulError):
            table = replace(reader, hints=replace(reader.hints, **kept)).table(path)
    is_read = table and all(matches(table, n) for n in reader.text_columns or like.text_columns)
    table = table if table and is_read else reader.table(path)
    return replace(table, rows=[*table.rows])


def tab_of(table: Table, request: Request) -> str | None:
    return getattr(table.origin, "sheet", request.reader.hints.sheet)


def add_sheet(
    project: Project,
    table: Table,
    questions: Sequence[Question],
    request: Request,
    origin: Origin | None,
) -> Taken:
    """Take in a sheet's rows and labels. Without an `origin`, its labels are no judgements."""
    is_view, sheets = origin is None or origin.follows, dict[int, Sheet]()
    for question in questions:
        is_new, question = not question.id, project.set_question(question)
        add_entries(project, question.id, request.entries)
        sheet = _find_texts(project, project.questions[question.id], table, request, is_view)
        question = project.questions[question.id]._replace(text_columns=[*sheet.text_columns])
        if not sheets:
            names = request.reader.label_columns or question.headings * bool(question.label_columns)
            settled = settle_corrections(sheet, names, request.reader.typed_over)
            sheet = replace(sheet, table=settled)
        if is_new and request.guesses_several and request.kind is None:
            reader = reader_of(project, question, request)
            question = question._replace(kind=AnswerKind(reader.finds_several(sheet)))
        sheet, question = _find_labels(project, question, sheet, request, is_view, bool(origin))
        if is_view or ROW not in table.columns:
            hints = {**vars(request.reader.hints), "sheet": tab_of(table, request), "columns": None}
            given = {name: hint for name, hint in hints.items() if hint is not None}
            question = question._replace(hints={**question.hints, **given})
        others = (q for q in project.questions.values() if q.id != question.id)
        rivals = [q for q in others if question.name in q.headings]
        if is_new and rivals:  # each tab of a workbook may have a column "label"
            question = question._replace(names=[f"{question.name} {len(rivals) + 1}"])
        sheets[project.set_question(question).id], table = sheet, sheet.table
    first = replace(next(iter(sheets.values())), table=table)
    # The rows of one answer become one row, and rows that were removed do not come back.
    if left_out := set() if is_view else {*first.repeats, *_removed_rows(project, table)}:
        kept = [at for at in range(table.size) if at not in left_out]
        sheets = {q: _select(replace(s, table=table), kept) for q, s in sheets.items()}
        first = next(iter(sheets.values()))
    typed = project.label_column_keys
    labels = {at for at, name in enumerate(table.columns) if name_key(name) in typed}
    role: Role = "sheet" if is_view else "added"
    stamps, is_colleagues = stamps_in(first.table), bool(origin and origin.author)
    is_returned = was_written_by(project, stamps)
    keys, changed = add_rows(project, first, labels, stamps, role, is_colleagues, request.id_column)
    batches = [project.rows[key].batch for key in keys]
    views = {q: View(replace(s, table=first.table), keys, batches) for q, s in sheets.items()}
    count = 0
    if origin:
        for number, view in views.items():
            question = project.questions[number]
            _require_fitting_labels(project, question, view.sheet, request, is_view or is_returned)
            count += add_labels(project, question, view, origin)
            require_one_label_a_row(project, question, view)
    for number, view in views.items():
        import_hints(project, project.questions[number], view)
    return Taken(views, count, changed)


def reader_of(project: Project, question: Question, request: Request) -> Reader:
    return replace(
        request.reader,
        label_columns=question.label_columns,
        kind=question.kind,
        parent_column=question.parent_column,
        ignored_before=question.ignored,
        names_labels=bool(request.entries),
    ).with_codes(project.codebook(question.id))


def require_one_label_a_row(project: Project, question: Question, view: View) -> None:
    verdicts = project.verdicts(question.id) if question.kind.is_single else {}
    if odd := {key for key, v in verdicts.items() if v.codes is not None and len(v.codes) != 1}:
        rows = zip(view.keys, view.sheet.table.rows, strict=True)
        numbers = listed(row.number for key, row in rows if key in odd) or "of an earlier sheet"
        raise HandfulError(f"Rows {numbers} have several labels, or none. Give each one first.")


def _find_texts(
    project: Project, question: Question, table: Table, request: Request, is_view: bool
) -> Sheet:
    """A text column that the project lacks, in the place of one that the sheet lacks, is that
    one."""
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
    """A column with a usual name, such as Category, may stand for one with another, such as
    label."""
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
        return rename_label_column(sheet, question.name), question
    if is_renamed or not columns:
        columns = [*dict.fromkeys(sheet.label_columns)] or ["label"]
        question = question._replace(label_columns=columns)
    return sheet, question


def rename_label_column(sheet: Sheet, name: str) -> Sheet:
    columns = [name if at in sheet.label_places else c for at, c in enumerate(sheet.table.columns)]
    return replace(sheet, table=replace(sheet.table, columns=columns))


def _require_fitting_labels(
    project: Project, question: Question, sheet: Sheet, request: Request, is_known: bool
) -> None:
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
    if not is_known and len(answers) >= _TELLING_ROWS and len(typed) > 1:
        raise HandfulError(
            f"{sheet.table.name} does not fit the project, which has none of its labels: {names}. "
            f"If they belong here, name them with {option('labels')}. Nothing was changed."
        )


def _removed_rows(project: Project, table: Table) -> list[int]:
    """Find the rows that the project wrote, and has erased since."""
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
    rows, labels = [*sheet.table.rows], sheet.joined_labels
    table = replace(sheet.table, rows=[rows[at] for at in places], size=len(places))
    return replace(sheet, table=table, labels=[labels[at] for at in places], repeats={})


def _is_utf8(path: Path) -> bool:
    return "\ufffd" not in Source(path).head.decode(errors="replace")[:-1]
