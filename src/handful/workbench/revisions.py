"""The checks that stop a tab from replacing a change which it has not seen.

Each change names the tab that made it, and the last step of the project that the tab had seen.
"""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from handful.core.answers import Answer
from handful.core.codebook import Code
from handful.core.errors import HandfulError, listed, quoted
from handful.core.judgements import Judgement
from handful.core.labels import parent_of
from handful.project.project import Project
from handful.project.snapshot import Snapshot
from handful.storage.project_records import Record, Step


def request_of(tab: str, change: str) -> str:
    """Return the id under which a tab's change is recorded in the project's log."""
    return f"{tab} {change}"


def is_from(tab: str, step: Step) -> bool:
    """Return whether this tab made the step."""
    return step.request.startswith(request_of(tab, ""))


@dataclass(frozen=True)
class Unseen:
    """What other tabs and commands have done to a question after the step `seen`."""

    project: Project
    dataset: Snapshot
    tab: str
    seen: int

    def require_same_rows(self, answers: Mapping[str, Answer | None]) -> None:
        """Refuse these answers if others have given any of their rows different labels or tones."""
        dataset = self.dataset
        for key in {judgement.row for judgement in self._judgements} & answers.keys():
            place = dataset.view.place_of(key)
            saved, wanted = _with_tones(dataset.answers[place]), _with_tones(answers[key])
            if dataset.answers[place] is not None and {*saved} != {*wanted}:
                raise HandfulError(
                    f"Row {dataset.view.rows[place].number} has just been labelled "
                    f"{listed(map(quoted, saved)) or 'with none'} elsewhere, so your change "
                    f"({listed(map(quoted, wanted)) or 'no label'}) was not made. If "
                    "you still mean it, make it again under Review."
                )

    def require_same_labels(self, names: Collection[str], with_rows: bool = False) -> None:
        """Refuse if others have changed these labels, or any label under these parents.

        With `with_rows`, also refuse if they have given such a label to a row.
        """
        changed = {record.id for record in self._records if isinstance(record, Code)}
        if with_rows:
            changed |= {code for judgement in self._judgements for code in judgement.codes or ()}
        for code in self.dataset.codebook.live:
            if code.id in changed and (str(code.label) in names or parent_of(code.label) in names):
                raise HandfulError(
                    f"{quoted(str(code.label))} has just been changed or used elsewhere, so your "
                    "change was not made. Look again, and repeat it if you still mean it."
                )

    def require_alive(self, names: Collection[str]) -> None:
        """Refuse a label that has been renamed or deleted, which would come back as a new one."""
        if gone := [name for name in names if self.dataset.codebook.find(name) is None]:
            raise HandfulError(
                f"The label {quoted(gone[0])} is no longer there, so your change was not made."
            )

    @property
    def _judgements(self) -> Iterator[Judgement]:
        judgements = (record for record in self._records if isinstance(record, Judgement))
        return (each for each in judgements if each.how not in ("skipped", "teacher"))

    @cached_property
    def _records(self) -> list[Record]:
        """This question's records in the unseen steps, and in the steps that those undid."""
        later = (step for step in self.project.steps if step.step > self.seen)
        steps = {step.step for step in later if not is_from(self.tab, step)}
        if not steps:
            return []
        for step in reversed(self.project.steps):
            if step.step in steps and step.undoes:
                steps.add(step.undoes)
        records = (record for record in self.project.log if record.step in steps)
        return [r for r in records if getattr(r, "question", None) == self.dataset.question.id]


def _with_tones(answer: Answer | None) -> list[str]:
    """Return an answer's labels as text, each with its tone if it has one."""
    return [*map(str, answer.written(with_passages=False))] if answer else []
