"""A project's log of records, and the current state that is worked out from it."""

import secrets
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from itertools import takewhile
from operator import attrgetter
from pathlib import Path
from typing import Self

from handful.core.codebook import Code, Codebook
from handful.core.errors import HandfulError
from handful.core.judgements import Judgement, Verdict, resolve
from handful.storage.project_records import (
    Batch,
    Draw,
    Outline,
    Question,
    Record,
    Shown,
    Step,
    StoredRow,
)
from handful.storage.project_store import Transaction, transaction
from handful.tables.names import name_key

StepTest = Callable[[Step], bool]


class Project:
    """A log of records, with the rows, questions and judgements that follow from them.

    Without a `path` it lives in memory. With a `path` and no `log`, its first change makes the
    file. Call `record` only within `changing`.
    """

    def __init__(self, path: Path | None = None, log: Iterable[Record] = ()) -> None:
        self.path, self.log = path, [*log]
        self.step, self._is_changing = 1, False
        self._step_sheets: list[str] = []
        self._replay()

    def copy(self) -> Self:
        """Return a copy in memory, whose changes are never saved."""
        return type(self)(None, self.log)

    @contextmanager
    def changing(self, title: str, page: int = 0, request: str = "") -> Iterator[None]:
        """Make the block's changes as one step, which is on the disk when the block ends.

        What other processes have saved is read first, and an error takes the whole step back. A
        block that sets `path` to None saves nothing, and the project goes on in memory.
        """
        if self._is_changing:  # The block is part of a larger step.
            yield
            return
        old_log, old_size, self._is_changing = self.log, None, True
        try:
            with ExitStack() as stack:
                file = None
                if self.path:
                    file = stack.enter_context(transaction(self.path, True, not old_log))
                    self._catch_up(file)
                old_log, old_size, number = self.log, len(self.log), self.step
                yield
                erases = self.log is not old_log  # Records are only erased by replacing the list.
                is_changed = erases or any(record.step for record in old_log[old_size:])
                if is_changed and self.step == number:
                    self._finish("" if erases else title, page, request, erases=erases)
                if file and self.path:
                    if erases:
                        file.reset_tables()
                    file.write(self.log if erases else self.log[old_size:])
        except BaseException:
            if old_size is not None and (self.log is not old_log or len(old_log) > old_size):
                self.log = old_log[:old_size]
                self._replay()
            raise
        finally:
            self._is_changing, self._step_sheets = False, []

    def refresh(self) -> None:
        """Read the steps that other processes have saved."""
        if self.path:
            with transaction(self.path) as file:
                self._catch_up(file)

    def record(self, records: Iterable[Record]) -> None:
        for record in [*records]:
            self.log.append(record)
            self._apply(record)

    def rewrite(self, log: Iterable[Record]) -> None:
        """Replace the log. The records that it lacks are erased, so no step can be undone."""
        self.log, step = [*log], self.step
        self._replay()
        self.step = step

    def note_shown(self, question: int, keys: Iterable[str]) -> None:
        """Record that a person sees these rows' predictions. Call it before they are sent."""
        if new := [key for key in keys if key not in self.shown[question]]:
            with self.changing(""):
                self.record([Shown(0, question, self.step - 1, new)])

    def note_sheet(self, name: str) -> None:
        """Record that this step imports a file. That alone does not make a step."""
        self._step_sheets.append(name)

    def has_taken_in(self, name: str) -> bool:
        """Return whether a step that has not been undone imported a file of this name."""
        return any(name in step.sheets for step in self._standing(0, bool))

    def undo(self, page: int = 0, request: str = "", is_own: StepTest = bool) -> Step:
        """Undo the last step and return it. With `page`, undo the workbench's last for a question.

        Only the steps that pass `is_own` are considered. If the step brought rows or cells, they
        are erased from the file, and it cannot be redone.
        """
        with self.changing(""):
            if (step := self.next_to_undo(page, is_own)) is None:
                raise HandfulError("There is nothing to undo.")
            erases = any(r.step == step.step and isinstance(r, StoredRow) for r in self.log)
            if erases:
                self.log = [*_without_step(self.log, step.step)]
            self._finish("", page, request, step.step, erases)
            self._replay()
        return step

    def redo(self, page: int, request: str, is_own: StepTest) -> Step:
        """Take back the last undo, and return the step that then applies again."""
        with self.changing(""):
            if (steps := self.next_to_redo(page, is_own)) is None:
                raise HandfulError("There is nothing to redo.")
            undo, undone = steps
            self._finish("", page, request, undo.step)
            self._replay()
        return undone

    def next_to_undo(self, page: int = 0, is_own: StepTest = bool) -> Step | None:
        step = next((s for s in self._standing(page, is_own) if not s.undoes), None)
        return step if step and step.title else None

    def next_to_redo(self, page: int, is_own: StepTest) -> tuple[Step, Step] | None:
        """Return the last undo that no change has followed, and the step that it undid."""
        for undo in takewhile(attrgetter("undoes"), self._standing(page, is_own)):
            undone = next((s for s in reversed(self.steps) if s.step == undo.undoes), None)
            if undone and not (undone.undoes or undo.erases):
                return undo, undone
        return None

    def _standing(self, page: int, is_own: StepTest) -> Iterator[Step]:
        """Yield the steps that have not been undone, the latest first."""
        steps = (step for step in reversed(self.steps) if step.step not in self._void)
        return (step for step in steps if (not page or step.page == page) and is_own(step))

    @property
    def last_step(self) -> Step | None:
        return self.steps[-1] if self.steps else None

    @property
    def standing_tokens(self) -> set[str]:
        """The tokens of the steps of which nothing has been undone or removed."""
        steps = takewhile(lambda step: step.undoes or not step.erases, self._standing(0, bool))
        return {step.token for step in steps}

    @property
    def label_column_keys(self) -> set[str]:
        """The `name_key` of each column that holds some question's labels."""
        return {name_key(n) for q in self.questions.values() for n in q.headings}

    def each_judgement(self) -> Iterator[Judgement]:
        """Yield every judgement that a person has made, for every question."""
        return (j for rows in self.judgements.values() for log in rows.values() for j in log)

    def at(self, step: int) -> Self:
        """Return the project as it stood after a step, without its rows' cells."""
        kept = (r for r in self.log if r.step <= step and not isinstance(r, StoredRow))
        return type(self)(log=kept)

    def codebook(self, question: int) -> Codebook:
        if question not in self._codebooks:
            self._codebooks[question] = Codebook(dict(self._codes[question]), question, self.step)
        return self._codebooks[question]

    def set_codebook(self, codebook: Codebook) -> None:
        known = self._codes[codebook.question]
        self.record(code for code in codebook.codes.values() if known.get(code.id) != code)

    def set_outline(self, outline: Outline) -> None:
        if outline != self.outline:
            self.record([outline._replace(step=self.step)])

    def set_question(self, question: Question) -> Question:
        """Record a question if it has changed, and return it. One without an id gets a new id."""
        number = question.id or max([*self.questions, *self._void_questions], default=0) + 1
        known = self.questions.get(number)
        if known is None or known != question._replace(step=known.step):
            self.record([question._replace(step=self.step, id=number)])
        return self.questions[number]

    def verdicts(self, question: int) -> Mapping[str, Verdict]:
        """Map the key of each row that anyone has judged to the verdict on it."""
        verdicts = self._verdicts[question]
        log = self.judgements[question]
        book = self.codebook(question)
        if len(verdicts) < len(log):
            verdicts.update((row, resolve(log[row], book)) for row in log if row not in verdicts)
        return verdicts

    def _finish(
        self, title: str, page: int, request: str, undoes: int = 0, erases: bool = False
    ) -> None:
        """End the current step by recording it."""
        token, time = secrets.token_hex(4), datetime.now(UTC).isoformat(timespec="seconds")
        sheets = [*dict.fromkeys(self._step_sheets)]
        self.record([Step(self.step, title, token, time, page, request, undoes, erases, sheets)])

    def _catch_up(self, file: Transaction) -> None:
        """Read the records that the file has gained since this project's last step."""
        records = file.read_after(self.last_step)
        steps = [record for record in records if isinstance(record, Step)]
        if any(step.erases for step in steps):
            self.log = file.read_after(None)
        else:
            self.record(records)
        if any(step.undoes or step.erases for step in steps):
            self._replay()
        self.record(file.read_shown(self._shown_records))

    def _replay(self) -> None:
        """Work out the whole state from the log, leaving out the steps that were undone."""
        self.step = 1  # The number of the next step.
        self.outline = Outline()
        self.steps: list[Step] = []
        self.requests: set[str] = set()
        self.batches: dict[int, Batch] = {}
        self.rows: dict[str, StoredRow] = {}
        self.earlier_rows: dict[str, list[StoredRow]] = {}  # The versions that were replaced.
        self.questions: dict[int, Question] = {}
        self.judgements: dict[int, dict[str, list[Judgement]]] = defaultdict(dict)
        self.hints: dict[int, dict[str, Judgement]] = defaultdict(dict)  # A teacher's last answers.
        self.draws: dict[int, list[Draw]] = defaultdict(list)
        # For each question, this maps a row's key to the step after which its prediction was shown.
        self.shown: dict[int, dict[str, int]] = defaultdict(dict)
        self.row_records = self._shown_records = 0
        self._codes: dict[int, dict[int, Code]] = defaultdict(dict)
        self._codebooks: dict[int, Codebook] = {}
        self._verdicts: dict[int, dict[str, Verdict]] = defaultdict(dict)
        self._void: set[int] = set()  # The numbers of the steps that were undone.
        for step in reversed([record for record in self.log if isinstance(record, Step)]):
            if step.undoes and step.step not in self._void:  # To undo an undo is to redo.
                self._void.add(step.undoes)
        self._void_questions: set[int] = set()
        undone: dict[tuple[int, int], Code] = {}
        for record in self.log:
            if record.step not in self._void or isinstance(record, Step):
                self._apply(record)
            elif isinstance(record, Code):
                undone.setdefault((record.question, record.id), record)
            elif isinstance(record, Question):
                self._void_questions.add(record.id)
        self._keep_ids(c for c in undone.values() if c.id not in self._codes[c.question])
        # A recovered file may have lost its last steps.
        self.step = max(self.step, 1 + next((r.step for r in reversed(self.log) if r.step), 0))

    def _keep_ids(self, undone: Iterable[Code]) -> None:
        """Keep the codes of undone steps, so that their ids are never used again.

        Such a code is retired, unless a sheet has since given it to some row.
        """
        used = {(j.question, code) for j in self.each_judgement() for code in j.codes or ()}
        for code in undone:
            retired = 0 if (code.question, code.id) in used else code.step
            self._apply(code._replace(declared=False, retired=retired))

    def _apply(self, record: Record) -> None:
        match record:
            case StoredRow():
                if record.key in self.rows:
                    self.earlier_rows.setdefault(record.key, []).append(self.rows[record.key])
                self.rows[record.key] = record
                self.row_records += 1
            case Judgement() if record.how == "teacher":
                self.hints[record.question][record.row] = record
            case Judgement():
                self.judgements[record.question].setdefault(record.row, []).append(record)
                self._verdicts[record.question].pop(record.row, None)
            case Code():
                if record.id in self._codes[record.question]:
                    self._verdicts[record.question].clear()
                self._codes[record.question][record.id] = record
                self._codebooks.pop(record.question, None)
            case Step():
                self.steps.append(record)
                self.requests.add(record.request)
                self.step = record.step + 1
                books = self._codebooks.items()
                self._codebooks = {q: replace(book, step=self.step) for q, book in books}
            case Question():
                self.questions[record.id] = record
            case Draw():
                self.draws[record.question].append(record)
            case Shown():
                self._shown_records += 1
                for key in record.rows:
                    self.shown[record.question].setdefault(key, record.after)
            case Batch():
                self.batches[record.id] = record
            case Outline():
                self.outline = record


def _without_step(log: Sequence[Record], step: int) -> Iterator[Record]:
    """Yield the log with a step erased, but for its ids and the codes that other steps use."""
    others = (record for record in log if isinstance(record, Judgement) and record.step != step)
    used = {(judgement.question, code) for judgement in others for code in judgement.codes or ()}
    for record in log:
        match record:
            case _ if record.step != step:
                yield record
            case Step():
                yield record._replace(title="", sheets=[])
            case Question():
                yield Question(step, record.id)
            case Code() if (record.question, record.id) in used:
                yield record
            case Code():
                yield record._replace(label="", description="")
