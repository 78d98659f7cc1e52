"""Files that come into the open project, and its other questions."""

from pathlib import Path

from handful.core.answers import AnswerKind
from handful.core.errors import HandfulError, counted, quoted
from handful.core.notices import Notice, heard_by, note
from handful.exchange.intake import add_to, keeping_private
from handful.exchange.request import Request, find_question
from handful.project import edits
from handful.project.project import Project
from handful.project.snapshot import Snapshot
from handful.storage.project_records import Question
from handful.tables.names import name_key
from handful.workbench.open_project import Edit
from handful.workbench.workbench import Workbench


def add_file(bench: Workbench, path: Path, author: str, asked: Request, request: str) -> None:
    """Add a batch or, with an `author`, a colleague's labels."""

    def add(project: Project, dataset: Snapshot) -> None:
        note(str(*add_to(project, [path], asked, author or None)))

    _change(bench, add, f"adding {quoted(path.name)}", request)


def import_codebook(bench: Workbench, path: Path, request: str) -> None:
    def add(project: Project, dataset: Snapshot) -> None:
        entries = Request(codebook=path).entries
        edits.add_entries(project, dataset.question.id, entries)
        note(f"{path.name} has {counted(len(entries), 'label')}.")

    _change(bench, add, f"importing {quoted(path.name)}", request)


def show_question(bench: Workbench, name: str, kind: AnswerKind | None = None) -> None:
    """Show a question. With a `kind`, first make it, about the same texts."""
    with bench.lock:
        project = bench.require_work().store
        name = " ".join(name.split())
        old = bench.dataset.question
        with project.changing("the change of question"):
            question = find_question([*project.questions.values()], [name])
            if kind is not None:
                if question or name_key(name) in {*map(name_key, project.outline.columns), ""}:
                    raise HandfulError("Give the question a name that no question or column has.")
                new = Question(0, 0, [name], old.text_columns, kind, hints=old.hints)
                question = project.set_question(new)
            project.set_outline(project.outline._replace(question=(question or old).id))
        bench.read_again()


def _change(bench: Workbench, edit: Edit, title: str, request: str) -> None:
    notices = list[Notice]()
    with bench.lock, heard_by(notices.append):
        with keeping_private(bench.require_work().store):
            bench.change(edit, title, request)
        bench.latest_notices = notices
