"""Opening the work on a path: a project, a sheet with its project, or a sheet alone."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from handful.core.atomic import is_writable
from handful.core.errors import HandfulError, counted, listed, option
from handful.core.notices import note, warn
from handful.exchange.adding import add_sheet, read_for, reader_of, require_one_label_a_row, tab_of
from handful.exchange.adding_labels import Origin, add_labels
from handful.exchange.exports import Recognised, recognise
from handful.exchange.locating import project_of
from handful.exchange.migration.project_2 import migrate_log
from handful.exchange.request import Request, find_question
from handful.exchange.setups import QuestionSetup, Setup
from handful.exchange.work import ProjectWork, Work
from handful.project.audits import audit_of
from handful.project.edits import add_entries
from handful.project.project import Project
from handful.project.view import View, stored_table, stored_views
from handful.storage.project_records import Question
from handful.storage.project_store import FORMAT_VERSION, NotSaved, is_project, transaction
from handful.tables.answers import count_predictions, has_given_rows
from handful.tables.columns import matches, text_columns
from handful.tables.formats.workbook import sheet_names
from handful.tables.label_cells import loose_keys
from handful.tables.names import name_key
from handful.tables.reader import Reader
from handful.tables.sheet import Sheet
from handful.tables.stamps import OPTION_VALUES

# Without these options, a sheet's labels would be misread.
FOR_READING = {"label_column", "parent_column", "ignore_label"}


def load_project(path: Path, sheet: Path | None = None) -> Project:
    """Load a project, or a sheet's project, and migrate it if it has an earlier format.

    Format 1 can be migrated only with the `sheet` that it belongs to.
    """
    if not is_project(path):
        if (beside := project_of(path)) is None:
            raise HandfulError(f"{path} is no project, and has none. Make one with `handful add`.")
        return load_project(beside, path)
    if not path.is_file():
        raise HandfulError(f"{path} does not exist. Check its name, or make it with `handful add`.")
    with transaction(path) as file:
        if file.version == FORMAT_VERSION:
            return Project(path, file.read_after(None) + file.read_shown(0))
    with transaction(path, writes=True) as file:
        if file.version == FORMAT_VERSION:  # Another process has migrated it meanwhile.
            return Project(path, file.read_after(None) + file.read_shown(0))
        if file.version == 1:
            from handful.exchange.migration.project_1 import migrate_store

            log = migrate_store(file, path, sheet)
        else:
            log = [*migrate_log(file.read_after(None))]
        if not is_writable(path):
            return Project(None, log)
        file.reset_tables()
        file.write(log)
    return Project(path, log)


def open_work(
    path: Path, request: Request, like: Sequence[QuestionSetup] = (), teaches: bool = True
) -> Work:
    """Open a project or a sheet. A sheet with no project is read `like` another, if that is given.

    Unless it `teaches`, its labels are learned only if Handful wrote it.
    """
    if is_project(path):
        return open_project(load_project(path), request)
    if not (path.exists() and (beside := project_of(path))):
        return open_sheet(Project(), path, request, like, teaches)
    project, request = load_project(beside, path), replace(request, is_trial=True)
    try:
        work = open_sheet(project, path, request)
    except NotSaved:  # The sheet's changes are then read into a copy, and not saved.
        work = open_sheet(project.copy(), path, request)
    if older := len(work.dataset.elsewhere):
        note(f"Learning also from {counted(older, 'labelled row')} that only {beside.name} holds.")
    return work


def open_sheet(
    project: Project,
    path: Path,
    request: Request,
    like: Sequence[QuestionSetup] = (),
    teaches: bool = True,
) -> Work:
    """Bring the project up to date with the sheet, whose rows are the view."""
    current = _current_question(project, path, request)
    table = read_for(path, request, current or (like[0].question if like else None))
    recognised = Recognised() if request.forget else recognise(table)
    request = request if project.questions or like else recognised.applied_to(request)
    with _reading_step(project, request, f"reading {path.name}"):
        is_fresh, setups = not project.questions, like or recognised.setup.questions
        missing = {*recognised.missing} - request.given if is_fresh and not like else set()
        require_options(path, missing & FOR_READING)
        restore_setups(project, setups, request)
        known = [*project.questions.values()]
        if not is_fresh:
            tabs, tab = sheet_names(path), tab_of(table, request)
            known = [q for q in known if _is_for_tab(q, tab, tabs)]
        usual = known if is_fresh else [q for q in known if current and q.id == current.id]
        questions = request.questions(known, usual[:1] if request.entries else usual)
        origin = Origin(path.name, follows=True) if teaches or has_given_rows(table) else None
        views = add_sheet(project, table, questions, request, origin).views
        if is_fresh:
            for number, view in views.items():
                _mark_later_labels(project, number, view, recognised.setup.questions)
    recognised = recognised._replace(missing=missing)
    return Work(project, project, path, views, request, origin is not None, recognised)


def open_project(project: Project, request: Request) -> Work:
    """Open the work on all of a project's rows."""
    path = project.path or Path("project.handful")
    title = "the change of labels" if request.entries else "the options of a command"
    with _reading_step(project, request, title):
        if not project.rows:
            raise HandfulError(f"{path} has no rows. Add a sheet with `handful add`.")
        known = [*project.questions.values()]
        chosen = [
            _record_question(project, question, request)
            for question in request.questions(known, known)
        ]
    views = stored_views(project)
    return ProjectWork(project, project, path, {q: views[q] for q in chosen}, request)


def require_options(path: Path, missing: Collection[str]) -> None:
    """Refuse a sheet whose setup cannot be found, since the figures would differ without it."""
    if not missing:
        return
    message = (
        f"{path.name} was labelled with {_list_options(missing)}, which this computer has no "
        "record of. Ask its sender for the same, or for the sheet as a workbook, which carries "
        "all but other files."
    )
    if FOR_READING.isdisjoint(missing):
        message += f" To do without, add {option('forget', True)}."
    raise HandfulError(message)


def warn_of_other_options(work: Work) -> None:
    """Warn if the options in use are not those whose checksum the sheet's stamps hold."""
    checks, stamped = work.recognised.values(OPTION_VALUES), work.recognised.options
    if not checks:
        return
    in_use = [
        setup._replace(question=setup.question._replace(options=work.options_for(dataset)))
        for setup, dataset in zip(work.question_setups(), work.datasets, strict=False)
    ]
    if all(setup.options_check in checks for setup in in_use):
        return
    unchecked, fixes = {"label_column", "multi_label", "tones", "add"}, []
    if added := Setup(in_use).options - stamped - unchecked:
        fixes.append(f"leave out {_list_options(added)}")
    if needed := stamped - unchecked:
        fixes.append(f"give {_list_options(needed)} as its sender did")
    warn(
        f"{work.path.name} was labelled with other options than those in use, so the figures may "
        f"differ. To get the same ones, {' and '.join(fixes) or 'ask for the sheet as a workbook'}."
    )


def _list_options(names: Collection[str]) -> str:
    words = {
        "changes": option("settings"),
        "labels": f"{option('labels')} or {option('descriptions')}",
        "add": f"examples from another file ({option('add')})",
    }
    return listed((words.get(name) or option(name) for name in sorted(names)), 20)


def restore_setups(project: Project, setups: Sequence[QuestionSetup], request: Request) -> None:
    """Add an export's questions to a project: all to a new one, and else those that are named.

    A codebook or labels that the request gives take the place of the remembered ones.
    """
    in_export, existing = [setup.question for setup in setups], [*project.questions.values()]
    asked = {
        question.name
        for question in request.questions(in_export, [] if existing else in_export[:1])
    }
    for question, entries, _, former in setups:
        is_asked = question.name in asked and request.reader.label_columns
        if existing and (not is_asked or find_question(existing, question.label_columns)):
            continue
        if question.name in asked and request.entries:
            entries = [e for e in entries if (e.description or e.own) and not request.codebook]
        number = project.set_question(question).id
        project.set_codebook(project.codebook(number).with_entries(entries).with_former(former))


@contextmanager
def _reading_step(project: Project, request: Request, title: str) -> Iterator[None]:
    """Make the block's changes as one step. A trial that names another layout is not saved."""

    def layouts() -> list[Question]:
        return [question._replace(step=0, options={}) for question in project.questions.values()]

    with project.changing(title):
        before = layouts()
        yield
        reader = replace(request.reader, typed_over="refuse", remembered=())
        is_named = request.kind or reader != Reader()
        if request.is_trial and is_named and layouts() != before:
            project.path = None


def _mark_later_labels(
    project: Project, question: int, view: View, setups: Sequence[QuestionSetup]
) -> None:
    """Mark the labels that were added after a lone sheet's audit was answered.

    A sheet keeps no history, so a label counts as later if the sheet was written without it, and no
    audited row has it.
    """
    book, verdicts = project.codebook(question), project.verdicts(question)
    keys = (view.keys[at] for at in audit_of(project, question, view).sample)
    known = {code for key in keys if key in verdicts for code in verdicts[key].codes or ()}
    later: set[int] = set()
    if known and (setups or any(stamp and stamp.parts for stamp in view.stamps)):
        labels = [
            label
            for stamp, answer in zip(view.stamps, view.sheet.labels, strict=True)
            if stamp and answer and stamp.selection_of(answer)
            for label in answer.labels
        ]
        for setup in setups:
            if setup.question.name == project.questions[question].name:
                labels += [*setup.labels, *(entry.label for entry in setup.entries)]
        known |= {code.id for code in map(book.find, {*labels}) if code}
        predicted = count_predictions(view.sheet.table)
        unknown = (code for code in book.live if code.id not in known)
        later = {code.id for code in unknown if predicted.keys().isdisjoint(loose_keys(code.label))}
    codes = (code._replace(born=project.step + 1 if code.id in later else 0) for code in book.live)
    project.set_codebook(book.with_codes(codes))


def _record_question(project: Project, question: Question, request: Request) -> int:
    """Record a question as the request changes it, and return its id.

    A new question takes its labels from the columns that the batches have brought.
    """
    is_new, named = not question.id, request.reader.text_columns
    header = stored_table(project, ())
    has_columns = all(matches(header, name) for name in question.label_columns)
    if is_new and not (has_columns or request.entries):
        raise HandfulError(
            f'{project.path} has no question or column "{question.name}" (its questions: '
            f"{listed(q.name for q in project.questions.values())}). To ask a new one, run "
            f"`handful codebook` with {option('label_column', question.name)} and "
            f"{option('labels')}."
        )
    usual = question.text_columns or next((q.text_columns for q in project.questions.values()), ())
    texts = text_columns(header, named) if named or not usual else usual
    question = project.set_question(question._replace(text_columns=[*texts]))
    add_entries(project, question.id, request.entries)
    if ignored := [y for y in request.reader.ignored if project.codebook(question.id).find(y)]:
        raise HandfulError(
            f"The project has the label {ignored[0]} already. Take it from its rows with `handful "
            "codebook --delete`."
        )
    if is_new and has_columns:
        import_stored(project, question, request, len(project.rows))
    empty_view = View(Sheet(stored_table(project, ()), ()), [])
    require_one_label_a_row(project, question, empty_view)
    return question.id


def import_stored(project: Project, question: Question, request: Request, size: int) -> None:
    """Record a new question's labels from the cells of the project's first `size` rows."""
    reader = reader_of(project, question, request)
    for batch, batch_rows in groupby([*project.rows.values()][:size], lambda row: row.batch):
        rows = [*batch_rows]
        name = project.batches[batch].name if batch in project.batches else "rows"
        table = replace(stored_table(project, rows), name=name)
        sheet = reader.with_labels(Sheet(table, tuple(question.text_columns)), optional=True)
        add_labels(project, question, View(sheet, [row.key for row in rows]), Origin(name))


def _current_question(project: Project, path: Path, request: Request) -> Question | None:
    """Return the question that was shown last, of those for the workbook's tab that is named."""
    tab = request.reader.hints.sheet
    tabs = sheet_names(path) if tab and project.questions else []
    questions = [q for q in project.questions.values() if _is_for_tab(q, tab, tabs)]
    return max(questions, key=lambda q: (q.id == project.outline.question, q.step), default=None)


def _is_for_tab(question: Question, tab: str | None, tabs: Sequence[str]) -> bool:
    its_tab = question.hints.get("sheet")
    return its_tab not in tabs or tab is None or name_key(its_tab) == name_key(tab)
