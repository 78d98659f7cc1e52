"""A teacher's answers in a project, called hints. They are kept apart from people's answers."""

from collections.abc import Mapping

from handful.core.answers import Answer
from handful.core.codebook import Code, Codebook
from handful.core.judgements import Judgement, Opinion, opinion_of, with_answer
from handful.project.audits import codes_added_since, missed_a_label
from handful.project.project import Project
from handful.project.view import View
from handful.storage.project_records import Question
from handful.tables.teacher_column import hints_in


def current_hints(
    project: Project, question: int, offered: Mapping[int, Code]
) -> dict[str, Opinion | None]:
    """Map each row's key to its hint, or to None if the codebook's changes have outdated it."""
    book, hints = project.codebook(question), project.hints[question].values()
    opinions = [*filter(None, (opinion_of(hint, book) for hint in hints))]
    new_codes = codes_added_since(offered, (opinion.judgement.basis for opinion in opinions))

    def is_outdated(opinion: Opinion) -> bool:
        codes, hint, is_split, _ = opinion
        return (
            is_split
            or bool({*codes} - offered.keys())
            or missed_a_label(codes, hint.basis, new_codes, book)
        )

    return {each.judgement.row: None if is_outdated(each) else each for each in opinions}


def record_hints(
    project: Project, book: Codebook, answers: Mapping[str, Answer], teacher: str
) -> None:
    """Record a teacher's answers, by the rows' keys, under the codebook that it was shown."""
    hint = Judgement(project.step, book.question, "", None, teacher, "teacher", basis=book.step)
    for key, answer in answers.items():
        codes = [book.find(label, former=True) for label in answer.labels]
        if all(codes):  # A file of examples may have labels that the project lacks.
            ids = [code.id for code in codes if code]
            project.record([with_answer(hint._replace(row=key), ids, answer)])


def drop_hints(project: Project, question: int) -> None:
    hints = [hint for hint in project.hints[question].values() if hint.codes is not None]
    project.record(hint._replace(step=project.step, codes=None, details=()) for hint in hints)


def import_hints(project: Project, question: Question, view: View) -> None:
    """Record the hints in the column that Handful wrote, for the rows that have none yet."""
    book, known = project.codebook(question.id), project.hints[question.id]
    names = {name: code.label for code in book.live for name in (*code.former, str(code.label))}
    rows = zip(view.keys, hints_in(view.sheet.table, question.name, names), strict=True)
    new = {
        key: hint for key, hint in rows if hint and key not in known and question.kind.allows(hint)
    }
    record_hints(project, book, new, "")
