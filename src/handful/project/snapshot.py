"""One question at one moment: each row's answer, the labels and the audit."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import islice
from pathlib import Path
from typing import NamedTuple, Self

from handful.core.audit import Audit
from handful.core.codebook import Code, Codebook
from handful.core.errors import HandfulError, option, quoted
from handful.core.examples import TrainingData
from handful.core.gathering import gather, with_hints
from handful.core.judgements import Codes, Verdict
from handful.core.labels import Answer, Label, child_of, each_label, label_text, map_labels
from handful.core.non_answers import says_nothing
from handful.core.spelling import spelling_key, warn_of_slips
from handful.project.audits import audit_of, offered_codes
from handful.project.hints import current_hints
from handful.project.project import Project
from handful.project.view import View, stored_table
from handful.storage.project_records import Question
from handful.tables.label_cells import label_keys
from handful.tables.sheet import Sheet

_COMPARED = 50  # rows

Background = tuple[Sequence[str], Sequence[Answer]]


class Said(NamedTuple):
    """One side of a dispute. `source` is empty for the workbench."""

    author: str
    answer: Answer
    source: str


@dataclass(frozen=True)
class Snapshot:
    """Its rows are the view's, by their places."""

    question: Question
    view: View
    codebook: Codebook
    labels: Mapping[Label, str]  # each that a row can get, with its description
    answers: Sequence[Answer]
    audit: Audit
    earlier: Mapping[int, Answer]  # the answers that are asked again
    disputes: Mapping[int, Sequence[Said]]
    skipped: Collection[int]
    elsewhere: Sequence[tuple[str, Answer]]  # labelled texts that are not in the view
    token: str  # of the project's last step
    hints: Mapping[str, Answer]  # a teacher's answers, by their texts
    outdated_hints: int  # those that it gave before the codebook changed, which teach nothing

    @property
    def texts(self) -> list[str]:
        return self.view.sheet.texts

    @cached_property
    def waiting(self) -> list[int]:
        """The rows that the audit needs an answer for."""
        unlabelled = (place for place in self.audit.sample if self.answers[place] is None)
        return sorted({*unlabelled, *self.audit.again})

    @cached_property
    def unsampled(self) -> bool:
        """Whether some row has neither a label nor an audit that could have drawn it."""
        rows = zip(self.texts, self.answers, self.audit.strata_of(len(self.texts)), strict=True)
        return any(not own and y is None and not says_nothing(text) for text, y, own in rows)

    @cached_property
    def known(self) -> dict[str, Answer]:
        """Of every labelled text."""
        pairs = [*self.elsewhere, *zip(self.texts, self.answers, strict=True)]
        return {text: answer for text, answer in pairs if answer is not None and text}

    @cached_property
    def teacher_places(self) -> set[int]:
        """Of the user's columns that hold the teacher's answers, and would sway an audit."""
        rows = zip(self.texts, self.view.rows, strict=True) if self.hints else ()
        said = [
            *islice(
                ((row, self.hints[t]) for t, row in rows if self.hints.get(t) not in (None, ())),
                _COMPARED,
            )
        ]
        same = Counter(
            at
            for row, hint in said
            for at, cell in enumerate(row.cells)
            if _bare_keys(label_keys(cell)) == _bare_keys(label_keys([*each_label(hint)]))
        )
        own = {at for at, count in same.items() if 2 * count > len(said)}
        return own - self.view.our_places - {*self.view.sheet.label_places}

    def training_data(
        self,
        unlabelled: Iterable[str] = (),
        background: Background | None = None,
        pool: bool = True,
    ) -> TrainingData:
        """With `pool`, the view's other rows are unlabelled texts too."""
        sheet = self.view.sheet
        numbered = zip(self.texts, self.answers, sheet.table.rows, strict=True)
        rows = [(text, y, row.number) for text, y, row in numbered if pool or y is not None]
        rows += [(text, answer, 0) for text, answer in self.elsewhere]
        answers = [answer for _, answer, _ in rows]
        data = gather(
            [text for text, _, _ in rows],
            answers,
            unlabelled,
            {label: text for label, text in self.labels.items() if text},
            [number for _, _, number in rows],
            background,
            self.question.multi_label,
            self.labels,
        )
        data = with_hints(data, self.hints)
        if not pool:
            return data
        warn_of_slips(label for answer in answers for label in each_label(answer))
        if len(self.known) == 1 and not data.examples.untaught():
            raise HandfulError(
                f"The labelled rows of {sheet.table.name} all have the same text, "
                f"{quoted(next(iter(self.known)))}. Name another column with "
                f"{option('text_column')}."
            )
        return data.with_origins(replace(sheet, labels=self.answers).origins)

    def joined(self, other: "Snapshot") -> Self:
        """With another sheet's labels, for the same rows or else the same texts. Ours hold."""
        book = self.codebook.with_typed([*self.labels, *other.labels])
        code_of = {y: book.require(y, former=True) for y in [*self.labels, *other.labels]}
        names = label_names(code_of.values())

        def spell(answer: Answer) -> Answer:
            return map_labels(lambda label: names[code_of[label].id], answer)

        author, theirs = Path(other.view.sheet.table.name).stem, other.view.places
        answers, disputes = [*map(spell, self.answers)], {**self.disputes}
        for place, (key, text) in enumerate(zip(self.view.keys, self.texts, strict=True)):
            is_same = key in theirs and other.texts[theirs[key]] == text
            said = other.answers[theirs[key]] if is_same else None
            if said is None and not (is_same and answers[place] is not None):
                said = other.known.get(text)
            if (said := spell(said)) is None:
                continue
            if answers[place] is None:
                answers[place] = said
            elif {*each_label(said)} != {*each_label(answers[place])}:
                ours = disputes.get(place) or [Said("", answers[place], "sheet")]
                disputes[place] = [*ours, Said(author, said, author)]
        held = {*self.texts, *self.known}
        pairs = [*other.elsewhere, *zip(other.texts, other.answers, strict=True)]
        more = [(text, y) for text, y in pairs if y is not None and text not in held]
        labels: dict[Label, str] = {}
        for label, text in [*self.labels.items(), *other.labels.items()]:
            labels[names[code_of[label].id]] = labels.get(names[code_of[label].id]) or text
        return replace(
            self,
            codebook=book,
            labels=labels,
            answers=answers,
            disputes=disputes,
            hints={text: spell(hint) for text, hint in {**other.hints, **self.hints}.items()},
            elsewhere=[(text, spell(answer)) for text, answer in [*self.elsewhere, *more]],
        )

    def differing(self) -> dict[int, Answer]:
        """The answers that the view's cells do not hold."""
        pairs = enumerate(zip(self.answers, self.view.sheet.labels, strict=True))
        return {at: new for at, (new, old) in pairs if new != old and not self._is_same(new, old)}

    def _is_same(self, new: Answer, old: Answer) -> bool:
        found = (code.label if (code := self.codebook.find(y)) else y for y in each_label(old))
        same = {*map(spelling_key, found)} == {*map(spelling_key, each_label(new))}
        return same and None not in (new, old)


def _bare_keys(keys: Iterable[str]) -> set[str]:
    return {str(child_of(key)).replace("_", " ") for key in keys}


def label_names(codes: Iterable[Code]) -> dict[int, Label]:
    """A model's labels are of one type, so one name among numbers turns them all into text."""
    names = {code.id: code.label for code in codes}
    if len({*map(type, names.values())}) > 1:
        return {code: label_text(label) for code, label in names.items()}
    return names


def take_snapshot(project: Project, question: Question, view: View) -> Snapshot:
    book, verdicts = project.codebook(question.id), project.verdicts(question.id)
    offered, audit = offered_codes(project, question.id), audit_of(project, question.id, view)
    names = {code.id: code.label for code in book.live} | label_names(offered.values())

    @cache
    def answer_of(codes: Codes | None) -> Answer:
        if codes is None:
            return None
        labels = tuple(names[code] for code in codes)
        return labels if question.multi_label else next(iter(labels), None)

    own = {view.places[key]: verdict for key, verdict in verdicts.items() if key in view.places}
    answers: list[Answer] = [None] * len(view.keys)
    for place, verdict in own.items():
        answers[place] = answer_of(verdict.codes)
    earlier = {place: answer_of(v.earlier) for place, v in own.items() if v.earlier}
    earlier |= {
        place: answers[place]
        for place in audit.again
        if own[place].blind_at and own[place].codes is not None
    }

    def with_texts(found: Mapping[str, Codes | None]) -> list[tuple[str, Answer]]:
        """Of rows in the view, and then of others."""
        keys = [key for key, codes in found.items() if codes is not None]
        inside = {key: view.sheet.texts[view.places[key]] for key in keys if key in view.places}
        rows = [project.rows[key] for key in keys if key not in inside and key in project.rows]
        texts = Sheet(stored_table(project, rows), tuple(question.text_columns)).texts
        pairs = [*inside.items(), *zip((row.key for row in rows), texts, strict=True)]
        return [(text, answer_of(found[key])) for key, text in pairs if text]

    hints = current_hints(project, question.id, offered)

    def sides(verdict: Verdict) -> list[Said]:
        opinions = sorted(verdict.opinions, key=lambda opinion: opinion.codes != verdict.codes)
        return [Said(o.judgement.author, answer_of(o.codes), o.judgement.source) for o in opinions]

    return Snapshot(
        question,
        view,
        book,
        {names[code.id]: code.description for code in offered.values()},
        answers,
        audit,
        earlier,
        {place: sides(own[place]) for place in sorted(own) if own[place].is_disputed},
        {place for place, verdict in own.items() if verdict.is_skipped},
        with_texts({key: v.codes for key, v in verdicts.items() if key not in view.places}),
        project.last_step.token if project.last_step else "0",
        dict(with_texts(hints)),
        sum(codes is None for codes in hints.values()),
    )
