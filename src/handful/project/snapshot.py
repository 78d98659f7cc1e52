"""The dataset of one question at one moment: each row's answer, the labels and the audit."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import islice
from typing import NamedTuple

from handful.core.answers import Answer, Detail, each_label
from handful.core.codebook import Code, Codebook
from handful.core.context import Context
from handful.core.dataset import Dataset
from handful.core.examples import Example
from handful.core.judgements import Codes, Verdict
from handful.core.labels import Label, child_of, label_text
from handful.core.non_answers import Overrules
from handful.core.spelling import spelling_key
from handful.project.audits import audit_of, offered_codes
from handful.project.hints import current_hints
from handful.project.project import Project
from handful.project.view import View, stored_table
from handful.storage.project_records import Question
from handful.tables.answers import Places, own_answers
from handful.tables.context import contexts_in
from handful.tables.label_cells import label_keys, topic_keys
from handful.tables.sheet import Sheet

# So many rows are compared to tell whether a user's column holds the teacher's answers.
_COMPARED_ROWS = 50


class Said(NamedTuple):
    """One author's side of a dispute. `source` names a sheet, and is empty for the workbench."""

    author: str
    answer: Answer
    source: str

    @property
    def name(self) -> str:
        return self.author or ("you" if self.source else "workbench")


@dataclass(frozen=True, kw_only=True)
class Snapshot(Dataset):
    """The dataset of a view's rows, with what the project knows of its question."""

    question: Question
    view: View
    codebook: Codebook
    context_columns: tuple[str, ...]
    earlier: Mapping[int, Answer]  # The former answers of the rows that are asked again.
    disputes: Mapping[int, Sequence[Said]]
    skipped: Collection[int]
    outdated_hints: int  # How many of a teacher's answers the codebook's changes have outdated.

    def origin_of(self, place: int) -> str:
        return self.view.origin_of(place)

    @cached_property
    def earlier_places(self) -> Places:
        """The columns in which an earlier run answered this question."""
        return own_answers(self.view.sheet, [*self.labels], self.question.name)

    @property
    def split_rows(self) -> list[int]:
        """The rows whose label was split, and that have no other yet."""
        return [place for place in self.earlier if self.answers[place] is None]

    @property
    def asked_again_count(self) -> int:
        """How many answers are asked again, since a new label may apply to their rows."""
        return len(self.earlier) - len(self.split_rows)

    @cached_property
    def teacher_places(self) -> set[int]:
        """The user's columns that hold the teacher's answers, and so would sway an audit."""
        if not self.hints:
            return set()
        rows = zip(self.texts, self.view.rows, strict=True)
        hinted = ((row, self.hints[text]) for text, row in rows if each_label(self.hints.get(text)))
        compared = [*islice(hinted, _COMPARED_ROWS)]
        matches = Counter(
            at
            for row, hint in compared
            for at, cell in enumerate(row.cells)
            if _bare_keys(topic_keys(cell)) == _bare_keys(label_keys([*hint.labels]))
        )
        places = {at for at, count in matches.items() if 2 * count > len(compared)}
        return places - self.view.our_places - {*self.view.sheet.label_places}

    def differing(self) -> dict[int, Answer | None]:
        """Map the place of each row whose cells do not hold its answer to that answer."""

        @cache
        def keys_of(answer: Answer | None) -> set[tuple[str, Detail]] | None:
            def key_of(label: Label) -> str:
                return spelling_key(code.label if (code := self.codebook.find(label)) else label)

            return answer and {(key_of(label), detail) for label, detail in answer.pairs}

        pairs = enumerate(zip(self.answers, self.view.sheet.labels, strict=True))
        return {at: new for at, (new, old) in pairs if new != old and keys_of(new) != keys_of(old)}


def _bare_keys(keys: Iterable[str]) -> set[str]:
    return {str(child_of(key)).replace("_", " ") for key in keys}


def label_names(codes: Iterable[Code]) -> dict[int, Label]:
    """Map each code's id to its label.

    A model's labels are all of one type, so one name among numbers turns them all into text.
    """
    names = {code.id: code.label for code in codes}
    if len({*map(type, names.values())}) > 1:
        return {code: label_text(label) for code, label in names.items()}
    return names


def answer_reader(project: Project, question: int) -> Callable[..., Answer]:
    """Return the function that turns a question's codes, and any details, into an answer."""
    names = {code.id: code.label for code in project.codebook(question).live}
    names |= label_names(offered_codes(project, question).values())

    @cache
    def answer_of(codes: Codes, details: tuple[Detail, ...] = ()) -> Answer:
        return Answer(codes, details).renamed(lambda code: names[int(code)])

    return answer_of


def take_snapshot(
    project: Project,
    question: Question,
    view: View,
    context_columns: tuple[str, ...],
    overrules: Overrules,
) -> Snapshot:
    """Make the dataset of a view's rows. The project's other labelled rows also teach."""
    verdicts, answer_of = project.verdicts(question.id), answer_reader(project, question.id)
    offered, audit = offered_codes(project, question.id), audit_of(project, question.id, view)
    in_view = {view.places[key]: verdict for key, verdict in verdicts.items() if key in view.places}
    answers: list[Answer | None] = [None] * len(view.keys)
    for place, verdict in in_view.items():
        if verdict.codes is not None:
            answers[place] = answer_of(verdict.codes, verdict.details)
    earlier = {place: answer_of(v.earlier) for place, v in in_view.items() if v.earlier}
    earlier |= {at: y for at in audit.again if in_view[at].blind_at and (y := answers[at])}

    all_hints = current_hints(project, question.id, offered)
    hints = {key: answer_of(hint.codes, hint.details) for key, hint in all_hints.items() if hint}
    hinted_texts = _texts_of(project, question, view, hints)

    outside = [key for key, v in verdicts.items() if key not in view.places and v.codes is not None]
    texts = _texts_of(project, question, view, outside)
    elsewhere = []
    for key, context in zip(texts, _contexts_of(project, texts, context_columns), strict=True):
        answer = answer_of(verdicts[key].codes, verdicts[key].details)
        elsewhere.append(Example(texts[key], answer, verdicts[key].selection, "", context))
    # Any row of a file of examples is like the texts to label. A row that left the sheet is not.
    unlabelled = _texts_of(project, question, view, _keys_in_example_files(project, view))
    return Snapshot(
        ids=view.keys,
        texts=view.sheet.texts,
        answers=answers,
        kind=question.kind,
        contexts=[*contexts_in(view.sheet.table, context_columns, view.rows)]
        if context_columns
        else (),
        selections={at: v.selection for at, v in in_view.items() if v.codes is not None},
        batches=view.batches,
        audit=audit,
        labels={answer_of((code,)).labels[0]: offered[code].description for code in offered},
        hints={text: hints[key] for key, text in hinted_texts.items()},
        elsewhere=elsewhere,
        unlabelled=[*unlabelled.values()],
        unlabelled_contexts=_contexts_of(project, unlabelled, context_columns),
        overrules=overrules,
        context_columns=context_columns,
        question=question,
        view=view,
        codebook=project.codebook(question.id),
        earlier=earlier,
        disputes={
            at: _sides_of(in_view[at], answer_of)
            for at in sorted(in_view)
            if in_view[at].is_disputed
        },
        skipped={place for place, verdict in in_view.items() if verdict.is_skipped},
        outdated_hints=len(all_hints) - len(hints),
    )


def _texts_of(
    project: Project, question: Question, view: View, keys: Collection[str]
) -> dict[str, str]:
    """Map these keys to their rows' texts, and leave out the rows that have none."""
    texts = {key: view.sheet.texts[view.places[key]] for key in keys if key in view.places}
    rows = [project.rows[key] for key in keys if key not in view.places and key in project.rows]
    stored = Sheet(stored_table(project, rows), tuple(question.text_columns)).texts
    texts.update(zip((row.key for row in rows), stored, strict=True))
    return {key: text for key, text in texts.items() if text}


def _contexts_of(project: Project, keys: Collection[str], columns: Sequence[str]) -> list[Context]:
    """Return the context of each of these rows, from the cells that the project holds."""
    if not columns:
        return [()] * len(keys)
    return [*contexts_in(stored_table(project, (project.rows[key] for key in keys)), columns)]


def _keys_in_example_files(project: Project, view: View) -> list[str]:
    """Return the keys of the rows that came from files of examples, and are not in view."""
    batches = {batch.id for batch in project.batches.values() if batch.role == "examples"}
    if not batches:
        return []
    return [
        key for key, row in project.rows.items() if row.batch in batches and key not in view.places
    ]


def _sides_of(verdict: Verdict, answer_of: Callable[..., Answer]) -> list[Said]:
    """Return the sides of a dispute, with those whose answer holds first."""
    holding = Answer(verdict.codes or (), verdict.details)
    return [
        Said(
            opinion.judgement.author,
            answer_of(opinion.codes, opinion.details),
            opinion.judgement.source,
        )
        for opinion in sorted(verdict.opinions, key=lambda opinion: opinion.answer != holding)
    ]
