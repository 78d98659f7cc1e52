"""From a path to the work on it: a project, a sheet with its project, or a sheet alone."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from handful.core.atomic import is_writable
from handful.core.errors import HandfulError, counted, listed, option
from handful.core.notices import note, suppress_notices
from handful.project.adding import add_sheet, read_for, reader_of, require_one_label_a_row, tab_of
from handful.project.adding_labels import Origin, add_labels
from handful.project.edits import add_entries
from handful.project.exporting import whole_views
from handful.project.locating import project_of
from handful.project.migration import migrate_store
from handful.project.project import Project
from handful.project.recall import Memory, recall
from handful.project.request import Request
from handful.project.setups import Setup, mark_later_labels, restore_setups, setups_of
from handful.project.view import View, stored_table
from handful.project.work import Work
from handful.storage.project_records import Question
from handful.storage.project_store import FORMAT_VERSION, NotSaved, is_project, transaction
from handful.tables.answers import has_given_rows
from handful.tables.columns import matches, text_columns
from handful.tables.formats.workbook import sheet_names
from handful.tables.names import name_key
from handful.tables.sheet import Sheet


def load_project(path: Path, sheet: Path | None = None) -> Project:
    """Load a project. Migrating an older format takes the `sheet` that it belongs to."""
    if not is_project(path):
        if (found := project_of(path)) is None:
            raise HandfulError(f"{path} is no project, and has none. Make one with `handful add`.")
        return load_project(found, path)
    if not path.is_file():
        raise HandfulError(f"{path} does not exist. Check its name, or make it with `handful add`.")
    with transaction(path) as file:
        if file.version == FORMAT_VERSION:
            return Project(path, file.read_after(None))
    if not (sheet := sheet or path.with_suffix("")).exists():
        raise HandfulError(
            f"{path} is in an earlier format, and can be opened only beside its sheet, "
            f"{sheet.name}."
        )
    with transaction(path, writes=True) as file:
        if file.version == FORMAT_VERSION:
            return Project(path, file.read_after(None))
        log = migrate_store(file, sheet)
        if not is_writable(path):
            return Project(None, log)
        file.reset_tables()
        file.write(log)
    return Project(path, log)


def open_work(
    path: Path, request: Request, like: Sequence[Setup] = (), teaches: bool = True
) -> Work:
    """Open a project or a sheet. One with no project is read `like` another, if given.

    Unless it `teaches`, its labels are learned only if Handful wrote it.
    """
    if is_project(path):
        return open_project(load_project(path), request)
    if not (path.exists() and (found := project_of(path))):
        return open_sheet(Project(), path, request, like, teaches)
    project = load_project(found, path)
    try:
        work = open_sheet(project, path, request)
    except NotSaved:  # what is new in the sheet is then taken in for this once
        work = open_sheet(Project(None, project.log), path, request)
    if older := len(work.snapshots[0].elsewhere):
        note(f"Learning also from {counted(older, 'labelled row')} that only {found.name} holds.")
    return work


def open_sheet(
    project: Project,
    path: Path,
    request: Request,
    like: Sequence[Setup] = (),
    teaches: bool = True,
    adopts: bool = False,
) -> Work:
    """Bring the project up to date with the sheet, whose rows are the view.

    The files that the sheet was labelled from are read again, if the project has them as batches.
    If it `adopts`, the others become batches too.
    """
    current = _current_question(project, path, request)
    table = read_for(path, request, current or (like[0].question if like else None))
    with project.changing(f"reading {path.name}"):
        is_fresh = not project.questions
        recalled = Memory() if request.forget else recall(table)
        setups = like or recalled.setups
        if is_fresh and setups:
            restore_setups(project, setups, request)
        files = {f: m for f, m in recalled.learned_from.items() if not _is_own(f, project, path)}
        followed = files.keys() - recalled.lacking_in(project, path)
        for file in reversed(files) if project.path else ():  # the oldest first
            if (adopts or file in followed) and _take_in(project, file, files[file]):
                followed.add(file)
        known = [*project.questions.values()]
        if not is_fresh:
            tabs, tab = sheet_names(path), tab_of(table, request)
            known = [q for q in known if _is_for_tab(q, tab, tabs)]
        usual = known if is_fresh else [q for q in known if current and q.id == current.id]
        questions = request.questions(known, usual[:1] if request.entries else usual)
        origin = Origin(path.name, follows=True) if teaches or has_given_rows(table) else None
        views = add_sheet(project, table, questions, request, origin).views
        if is_fresh:
            mark_later_labels(project, recalled.setups, views)
    teaches, elsewhere = origin is not None, recalled.examples_elsewhere
    return Work(project, path, views, request, False, teaches, files, followed, elsewhere)


def _is_own(file: Path, project: Project, sheet: Path) -> bool:
    own = {path.resolve() for path in (sheet, project.path) if path}
    return any(path and path.resolve() in own for path in (file, project_of(file)))


def _take_in(project: Project, file: Path, marks: Sequence[str]) -> bool:
    """Add a sheet or a project as a batch, with its labels, and say whether that worked."""
    with suppress(HandfulError), suppress_notices():  # they were given when it was first read
        found = file if is_project(file) else project_of(file)
        copy = Project(None, load_project(found, file).log if found else ())
        if not is_project(file):
            open_sheet(copy, file, Request(), setups_of(project, {}))
        whole = open_project(copy, Request())
        if not whole.has_examples(marks):
            return False
        sheet, ours = whole.sheets()[-1], next(iter(project.questions.values())).text_columns
        names = dict(zip(sheet.text_columns, ours, strict=False))
        lacks_ours = not any(matches(sheet.table, name) for name in ours)
        columns = [names.get(n, n) if lacks_ours else n for n in sheet.table.columns]
        table = replace(sheet.table, name=str(file), columns=columns)
        # On a copy first, since a part of a step cannot be taken back.
        for own in (Project(None, project.log), project):
            questions = [*own.questions.values()]
            add_sheet(own, table, questions, Request(), Origin(f"{file.name} examples"))
        return True
    return False


def open_project(project: Project, request: Request) -> Work:
    """Open the work on all of a project's rows."""
    with project.changing(
        "the change of labels" if request.entries else "the options of a command"
    ):
        if not project.rows:
            raise HandfulError(f"{project.path} has no rows. Add a sheet with `handful add`.")
        known = [*project.questions.values()]
        chosen = [_ask(project, question, request) for question in request.questions(known, known)]
    views = whole_views(project)
    path = project.path or Path("project.handful")
    return Work(project, path, {q: views[q] for q in chosen}, request, is_whole=True)


def _ask(project: Project, question: Question, request: Request) -> int:
    """A new question takes its labels from the columns that the batches have brought."""
    is_new, named = not question.id, request.reader.text_columns
    heading = stored_table(project, ())
    has_columns = all(matches(heading, name) for name in question.label_columns)
    if is_new and not (has_columns or request.entries):
        raise HandfulError(
            f'{project.path} has no question or column "{question.name}" (its questions: '
            f"{listed(q.name for q in project.questions.values())}). To ask a new one, run "
            f"`handful codebook` with {option('label_column', question.name)} and "
            f"{option('labels')}."
        )
    usual = question.text_columns or next((q.text_columns for q in project.questions.values()), ())
    texts = text_columns(heading, named) if named or not usual else usual
    question = project.set_question(question._replace(text_columns=[*texts]))
    add_entries(project, question.id, request.entries)
    if ignored := [y for y in request.reader.ignored if project.codebook(question.id).find(y)]:
        raise HandfulError(
            f"The project has the label {ignored[0]} already. Take it from its rows with `handful "
            "codebook --delete`."
        )
    if is_new and has_columns:
        import_stored(project, question, request, len(project.rows))
    everything = View(Sheet(stored_table(project, ()), ()), [])
    require_one_label_a_row(project, question, everything)
    return question.id


def import_stored(project: Project, question: Question, request: Request, size: int) -> None:
    """Record a new question's labels from the cells of the project's first `size` rows."""
    reader = reader_of(project, question, request)
    for batch, own in groupby([*project.rows.values()][:size], lambda row: row.batch):
        rows, name = [*own], project.batches[batch].name if batch in project.batches else "rows"
        table = replace(stored_table(project, rows), name=name)
        sheet = reader.with_labels(Sheet(table, tuple(question.text_columns)), optional=True)
        add_labels(project, question, View(sheet, [row.key for row in rows]), Origin(name))


def _current_question(project: Project, path: Path, request: Request) -> Question | None:
    """The one that was shown last, of those for the workbook's tab that is asked for."""
    tab = request.reader.hints.sheet
    tabs = sheet_names(path) if tab and project.questions else []
    own = [q for q in project.questions.values() if _is_for_tab(q, tab, tabs)]
    return max(own, key=lambda q: (q.id == project.outline.question, q.step), default=None)


def _is_for_tab(question: Question, tab: str | None, tabs: Sequence[str]) -> bool:
    own = question.hints.get("sheet")
    return own not in tabs or tab is None or name_key(own) == name_key(tab)
