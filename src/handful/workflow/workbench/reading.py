"""Reading a file for the page."""

from dataclasses import dataclass, replace
from pathlib import Path

from handful.core.errors import HandfulError
from handful.project.intake import restrict_readers
from handful.project.locating import project_of
from handful.project.opening import open_project, open_sheet
from handful.project.project import Project
from handful.project.request import Request
from handful.project.work import Work
from handful.storage.project_store import is_project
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
    batches = len(project.batches)
    with project.changing(f"reading {path.name}"):
        if not is_project(path):
            work = open_sheet(project, path, request, adopts=True).with_one_question()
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
    if project.path and work.followed and len(project.batches) > batches:
        projects = filter(None, map(project_of, work.followed))
        restrict_readers(project.path, [*work.followed, *projects])
    return replace(work, request=Request(options=request.options))
