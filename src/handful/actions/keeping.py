"""The commands `add`, `export` and `project`, which fill, write out and tidy a project."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from handful.core.atomic import require_writable
from handful.core.errors import HandfulError, counted, listed, option
from handful.exchange.destination import Destination
from handful.exchange.opening import load_project
from handful.exchange.work import Work
from handful.project import contents
from handful.project.project import Project
from handful.storage.project_store import ENDING, is_project

Renames = Sequence[tuple[str, str | None]]


@dataclass(frozen=True)
class Contents:
    """How many rows each of a project's `batches` has, and how many each question has labelled."""

    batches: dict[str, int]
    questions: dict[str, int]


def project_to_add_to(path: Path) -> Project:
    """Load a project, or start one whose first change makes the file."""
    if not is_project(path):
        raise HandfulError(
            f"The project comes first, and its name ends in {ENDING}, but this is {path}. Give "
            f"one such as work{ENDING}, and then the sheets."
        )
    require_writable(path)
    return load_project(path) if path.exists() else Project(path)


def export(work: Work, to: Destination) -> None:
    """Write every row with the labels that people gave."""
    to.require_safe(work)
    to.write(work.labelled_export())


def change_contents(
    project: Project, batches: Renames = (), questions: Renames = (), erases_labels: bool = True
) -> None:
    """Rename batches and questions, and remove for good those whose new name is None."""
    with project.changing(f"renaming {listed(old for old, _ in (*batches, *questions))}"):
        erased = sum(contents.change_batch(project, *pair) for pair in batches)
        erased += sum(contents.change_question(project, *pair) for pair in questions)
        if erased and not erases_labels:
            raise HandfulError(
                f"That would erase {counted(erased, 'label')} for good. If you mean it, add "
                f"{option('yes', True)}. Nothing was changed."
            )


def contents_of(project: Project) -> Contents:
    sizes = Counter(row.batch for row in project.rows.values())
    batches = {batch.name: sizes[batch.id] for batch in project.batches.values()}
    questions = project.questions.values()
    labelled = {q.name: contents.count_labels(project, [q.id], project.rows) for q in questions}
    return Contents(batches, labelled)
