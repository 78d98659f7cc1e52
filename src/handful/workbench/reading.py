"""Reading a file for the page: as a preview, which changes nothing, or into its project."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from handful.actions.summary import columns_of
from handful.actions.tasks import keep_options
from handful.core.answers import AnswerKind
from handful.core.errors import HandfulError, listed, option, quoted
from handful.core.notices import Notice, heard_by
from handful.core.tones import without_tone
from handful.exchange.examples import with_examples
from handful.exchange.intake import Added, add_to, keeping_private
from handful.exchange.opening import open_project, open_sheet
from handful.exchange.request import Request
from handful.exchange.work import Work
from handful.project.project import Project
from handful.storage.project_records import Shown, Step
from handful.storage.project_store import is_project
from handful.tables.reader import Reader
from handful.tables.roles import profiles_of
from handful.tables.scales import read_scale
from handful.workbench.layout import Layout


@dataclass(frozen=True)
class Preview:
    """A file as it would be imported, or the `problem` that prevents that.

    Making one does not change the project.
    """

    path: Path
    project: Project
    request: Request
    layout: Layout
    problem: str = ""
    work: Work | None = None  # the result of the import, on a copy of the project
    notices: Sequence[Notice] = ()
    is_addition: bool = False  # whether it would be a further batch
    added: Added | None = None


def preview_of(
    project: Project, path: Path, request: Request, asked: Layout, question: int = 0
) -> Preview:
    """Import a file into a copy of the project, with the layout that was `asked` for."""
    notices = list[Notice]()
    try:
        with heard_by(notices.append):
            work = import_for_page(project.copy(), path, request, asked, question)
            _require_roles(work, asked)
    except HandfulError as error:
        return Preview(path, project, request, asked, error.message)
    layout = Layout.of(work.dataset.question, work.project.outline)
    layout = replace(layout, forget=asked.forget, keep_corrections=asked.keep_corrections)
    return Preview(path, project, request, layout, "", work, [*dict.fromkeys(notices)])


def first_preview(project: Project, path: Path) -> Preview:
    """Preview a new file, with the kind of answer that suits it.

    It gets tones if most of its labels are written with one or, without labels, if it has a score.
    """
    preview = preview_of(project, path, Request(guesses_several=True), Layout())
    if preview.work is None:
        has_tones = option("tones", True) in preview.problem
    elif labels := preview.work.dataset.labels:
        toned = [label for label in labels if without_tone(str(label))[1]]
        has_tones = 2 * len(toned) > len(labels)
    else:
        has_tones = columns_of(preview.work).main_score is not None
    if not has_tones:
        return preview
    kind = AnswerKind.TONES
    return preview_of(project, path, Request(kind=kind), Layout(kind=kind))


def preview_addition(project: Project, path: Path, layout: Layout) -> Preview:
    """Preview a file as a further batch of the project."""
    preview = Preview(path, project, layout.request_to_add(), layout, is_addition=True)
    notices = list[Notice]()
    try:
        with heard_by(notices.append):
            (added,) = add_to(project.copy(), [path], preview.request)
    except HandfulError as error:
        return replace(preview, problem=error.message)
    return replace(preview, added=added, notices=[*dict.fromkeys(notices)])


def import_for_page(
    project: Project, path: Path, request: Request, layout: Layout, question: int = 0
) -> Work:
    """Import a file with a layout. An earlier import that nobody has worked on is erased."""
    with project.changing(f"reading {path.name}"):
        if _is_untouched(project, path):
            (setup,) = open_project(project, Request()).question_setups()
            options = {**setup.question.options, **request.options}
            request = replace(request, labels=[*setup.entries, *request.labels], options=options)
            project.rewrite(record for record in project.log if isinstance(record, Step | Shown))
        project.set_outline(layout.applied_to(project.outline))
        return open_for_page(project, path, request, question)


def open_for_page(
    project: Project, path: Path, request: Request, question: int = 0, shows_all: bool = False
) -> Work:
    """Open a file with this `question`, or else with the one that the project showed last.

    A sheet's own rows are shown until another export is added, and from then on all rows.
    """
    with keeping_private(project), project.changing(f"reading {path.name}"):
        if question in project.questions:
            project.set_outline(project.outline._replace(question=question))
        shows_all |= is_project(path) or any(b.role == "added" for b in project.batches.values())
        if not is_project(path):
            for_sheet = Request(Reader(hints=request.reader.hints)) if shows_all else request
            work = open_sheet(project, path, for_sheet).with_one_question()
            work = with_examples(work, adopts=True)
        if shows_all:
            last_shown = project.questions.get(project.outline.question)
            if last_shown and not request.reader.label_columns:
                reader = replace(request.reader, label_columns=[last_shown.name])
                request = replace(request, reader=reader)
            work = open_project(project, request).with_one_question()
        if not any(work.dataset.texts):
            raise HandfulError(
                f"{path.name} has no row with a text. Choose another column or sheet."
            )
        project.set_outline(project.outline._replace(question=work.dataset.question.id))
        keep_options(work)
    return replace(work, request=Request())


def _require_roles(work: Work, layout: Layout) -> None:
    """Refuse a role that its column's cells cannot have."""
    for profile in profiles_of(work.dataset.view.sheet.table, layout.roles):
        lacks_dates = profile.chosen == "date" and not profile.is_date
        lacks_scores = profile.chosen == "score" and not read_scale(profile.values)
        if lacks_dates or lacks_scores:
            cells = listed(map(quoted, profile.values), 3) or "only empty cells"
            raise HandfulError(
                f"{quoted(profile.name)} holds no {profile.chosen}s (found: {cells}). Give it "
                "another role."
            )


def _is_untouched(project: Project, path: Path) -> bool:
    """Return whether the project holds nothing but one import of this sheet, and label names."""
    return (
        not is_project(path)
        and len(project.questions) == 1
        and [batch.role for batch in project.batches.values()] == ["sheet"]
        and not any(project.hints.values())
        and all(j.source.startswith(path.name) and not j.author for j in project.each_judgement())
    )
