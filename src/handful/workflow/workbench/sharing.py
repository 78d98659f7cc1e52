"""Sheets that go to a colleague, and files that come into the open project."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from handful.core.errors import HandfulError, counted, quoted
from handful.core.notices import Notice, heard_by, note
from handful.project import edits
from handful.project.intake import add_to
from handful.project.opening import open_project
from handful.project.project import Project
from handful.project.request import Request
from handful.project.snapshot import Snapshot
from handful.storage.project_records import Question
from handful.tables.names import name_key
from handful.tables.reader import Reader
from handful.tables.writing import format_of, write_table
from handful.workflow.asking import table_for_colleague
from handful.workflow.workbench.workbench import Workbench

_FOR_COLLEAGUE = 50


def add_file(bench: Workbench, path: Path, author: str, text_column: str, request: str) -> None:
    """Add a batch or, with an `author`, a colleague's labels, and then show all rows."""

    def add(project: Project, now: Snapshot) -> None:
        asked = Request(Reader([text_column] if text_column else []))
        _, (added,) = add_to(project, [path], asked, author or None)
        rows, labels = counted(added.new, "new row"), counted(added.labels, "label")
        note(f"{path.name} brought {rows} and {labels}.")

    with bench.lock:
        size = len(bench.require_work().project.rows)
        notices = _change(bench, add, f"adding {quoted(path.name)}", request)
        if len(bench.require_work().project.rows) > size and not bench.require_work().is_whole:
            bench.show(Request(), is_whole=True)
        bench.latest_notices = notices


def import_codebook(bench: Workbench, path: Path, request: str) -> None:
    def add(project: Project, now: Snapshot) -> None:
        entries = Request(codebook=path).entries
        edits.add_entries(project, now.question.id, entries)
        note(f"{path.name} has {counted(len(entries), 'label')}.")

    with bench.lock:
        notices = _change(bench, add, f"importing {quoted(path.name)}", request)
        bench.latest_notices = notices


def show_question(bench: Workbench, name: str, multi_label: bool | None) -> None:
    """Show a question. With `multi_label`, first make it, about the same texts."""
    with bench.lock:
        work, name = bench.require_work(), " ".join(name.split())
        known = {name_key(each.name): each for each in work.project.questions.values()}
        columns = known[name_key(name)].label_columns if name_key(name) in known else [name]
        if multi_label is not None:
            taken = {*known, *map(name_key, work.project.outline.columns), ""}
            if name_key(name) in taken:
                raise HandfulError("Give the question a name that no question or column has.")
            old = bench.now.question
            new = Question(0, 0, [name], old.text_columns, multi_label, hints=old.hints)
            with work.project.changing("the new question"):
                work.project.set_question(new)
        bench.show(Request(Reader(label_columns=columns or [name])))


def write_for_colleague(bench: Workbench, path: Path) -> None:
    """Write a random sample of the labelled rows, without their labels."""
    with bench.lock:
        project, question = bench.require_work().project, bench.now.question
        whole = open_project(Project(None, project.log), Request())
        whole = replace(whole, views={question.id: whole.views[question.id]})
    write_table(table_for_colleague(whole, _FOR_COLLEAGUE, 0), path, format_of(path))


def _change(
    bench: Workbench, edit: Callable[[Project, Snapshot], None], title: str, request: str
) -> list[Notice]:
    notices = list[Notice]()
    with heard_by(notices.append):
        bench.change(edit, title, request)
    return notices
