"""Reading a file for the page: as a preview, which changes nothing, or into its project."""

from dataclasses import dataclass, replace
from pathlib import Path

from handful.actions.tasks import keep_options
from handful.core.errors import HandfulError
from handful.core.notices import suppress_notices
from handful.exchange.examples import with_examples
from handful.exchange.intake import keeping_private
from handful.exchange.opening import open_project, open_sheet
from handful.exchange.request import Request
from handful.exchange.work import Work
from handful.project.project import Project
from handful.storage.project_records import Shown, Step
from handful.storage.project_store import is_project
from handful.tables.reader import Reader
from handful.workbench.layout import Layout


@dataclass(frozen=True)
class Preview:
    """A file as it would be imported, or the `problem` with that. What is open stays as it is."""

    path: Path
    project: Project
    request: Request
    layout: Layout
    problem: str = ""
    rows: int = 0
    labelled: int = 0


def preview_of(project: Project, path: Path, request: Request, asked: Layout) -> Preview:
    try:
        with suppress_notices():
            dataset = import_for_page(project.copy(), path, request).dataset
    except HandfulError as error:
        return Preview(path, project, request, asked, error.message)
    layout = replace(
        Layout.of(dataset.question), forget=asked.forget, keep_corrections=asked.keep_corrections
    )
    return Preview(path, project, request, layout, "", len(dataset.ids), dataset.labelled_count)


def import_for_page(project: Project, path: Path, request: Request) -> Work:
    """Read a file in another way. If nobody has worked on the earlier reading, none of it stays."""
    with project.changing(f"reading {path.name}"):
        if _is_untouched(project, path):
            (setup,) = open_project(project, Request()).question_setups()
            options = {**setup.question.options, **request.options}
            request = replace(request, labels=[*setup.entries, *request.labels], options=options)
            project.rewrite(r for r in project.log if isinstance(r, Step | Shown))
        return open_for_page(project, path, request)


def open_for_page(project: Project, path: Path, request: Request, shows_all: bool = False) -> Work:
    """Open a file with one question, which the project will show again.

    A sheet's own rows are shown until another export is added, and from then on all rows.
    """
    with keeping_private(project), project.changing(f"reading {path.name}"):
        shows_all |= is_project(path) or any(b.role == "added" for b in project.batches.values())
        if not is_project(path):
            for_sheet = Request(Reader(hints=request.reader.hints)) if shows_all else request
            work = open_sheet(project, path, for_sheet).with_one_question()
            work = with_examples(work, adopts=True)
        if shows_all:
            shown = project.questions.get(project.outline.question)
            named = request.reader.label_columns or ([shown.name] if shown else ())
            request = replace(request, reader=replace(request.reader, label_columns=named))
            work = open_project(project, request).with_one_question()
        if not any(work.dataset.texts):
            raise HandfulError(
                f"{path.name} has no row with a text. Choose another column or sheet."
            )
        project.set_outline(project.outline._replace(question=work.dataset.question.id))
        keep_options(work)
    return replace(work, request=Request(options=request.options))


def _is_untouched(project: Project, path: Path) -> bool:
    """Whether the project holds nothing but one reading of this sheet, and names for labels."""
    return (
        not is_project(path)
        and len(project.questions) == 1
        and [batch.role for batch in project.batches.values()] == ["sheet"]
        and not any(project.hints.values())
        and all(j.source.startswith(path.name) and not j.author for j in project.each_judgement())
    )
