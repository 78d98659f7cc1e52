"""Reading a file for the page."""

from dataclasses import dataclass, replace
from pathlib import Path

from handful.core.errors import HandfulError
from handful.core.notices import suppress_notices, warn
from handful.project.intake import add_to, restrict_readers
from handful.project.locating import project_of
from handful.project.opening import open_project, open_sheet, open_work
from handful.project.project import Project
from handful.project.request import Request
from handful.project.setups import setups_of
from handful.project.work import Work
from handful.storage.project_store import is_project
from handful.tables.reader import Reader
from handful.workflow.added import warn_of_lost_examples
from handful.workflow.tasks import keep_options
from handful.workflow.workbench.layout import Layout


@dataclass(frozen=True)
class Unread:
    """A file that cannot be read as its `layout` says. What was open before stays as it was."""

    path: Path
    project: Project
    layout: Layout
    problem: str


def open_for_page(project: Project, path: Path, request: Request) -> Work:
    """Open a file with one question, which the project will show again."""
    added = list[Path]()

    def take_in(file: Path) -> bool:
        try:
            _add_examples(project, file)
        except HandfulError as error:
            if file.exists():
                warn(f"The examples in {file.name} could not be added. {error.message}")
            return False
        added.extend(filter(None, (file, project_of(file))))
        return True

    with project.changing(f"reading {path.name}"):
        if not is_project(path):
            work = open_sheet(project, path, request, take_in=take_in).with_one_question()
        elif request.reader.label_columns or project.outline.question not in project.questions:
            work = open_project(project, request).with_one_question()
        else:
            shown = project.questions[project.outline.question].label_columns
            work = open_project(
                project, replace(request, reader=replace(request.reader, label_columns=shown))
            )
        (now,) = work.snapshots
        if not any(now.texts):
            raise HandfulError(
                f"{path.name} has no row with a text. Choose another column or sheet."
            )
        project.set_outline(project.outline._replace(question=now.question.id))
        keep_options(work)
        warn_of_lost_examples(work)
    if added and project.path:
        restrict_readers(project.path, added)
    return replace(work, request=Request(options=request.options))


def _add_examples(project: Project, file: Path) -> None:
    """Add a sheet or a project as a batch, with every label that a person has given its rows."""
    with suppress_notices():  # they were given when it was first read
        other = open_work(file, Request(), setups_of(project, {}))
        sheet = open_project(Project(None, other.project.log), Request()).sheets()[-1]
        table, request = replace(sheet.table, name=str(file)), Request(Reader(sheet.text_columns))
        # On a copy first, since a part of a step cannot be taken back.
        for own in (Project(None, project.log), project):
            add_to(own, [table], request)
