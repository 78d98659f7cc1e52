"""A project with the rows in view, and the questions that are asked of them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from handful.core.errors import HandfulError, listed, option
from handful.core.labels import Label, label_text
from handful.core.notices import note
from handful.project.exporting import Notes, blank_table, labelled_sheets, with_stamps
from handful.project.project import Project
from handful.project.recall import ExampleFiles
from handful.project.request import Request
from handful.project.setups import describe_setups, setups_of
from handful.project.snapshot import Snapshot, take_snapshot
from handful.project.view import View
from handful.storage.state_notes import hash_texts, marks_of
from handful.tables.project_columns import BLANK, Kind
from handful.tables.sheet import Sheet
from handful.tables.table import Table

_OF_THE_METHOD = ("changes", "preset", "pretrained", "word_vectors")
_OF_THE_MACHINE = ("device",)


@dataclass(frozen=True)
class Work:
    project: Project
    path: Path  # of the sheet or, if it `is_whole`, of the project
    views: Mapping[int, View]  # for each question that is asked
    request: Request
    is_whole: bool = False
    teaches: bool = True  # whether the labels in the sheet's own cells are learned
    learned_from: ExampleFiles = field(default_factory=dict)  # behind the sheet's predictions
    followed: Collection[Path] = ()  # those of the files that the project holds a copy of
    examples_elsewhere: int = 0  # how many labelled texts outside the sheet lay behind them
    added_labels: Mapping[str, Sequence[Label]] = field(default_factory=dict)  # by question

    @cached_property
    def snapshots(self) -> list[Snapshot]:
        questions = self.project.questions
        return [take_snapshot(self.project, questions[q], view) for q, view in self.views.items()]

    @property
    def label_columns(self) -> list[str]:
        asked = (now.question for now in self.snapshots)
        return [name for q in asked for name in ([q.name] if self.is_whole else q.label_columns)]

    def with_one_question(self) -> "Work":
        """Keep the first question, for a command that answers only one."""
        names = [self.project.questions[question].name for question in self.views]
        if len(names) == 1:
            return self
        if self.request.reader.label_columns:
            raise HandfulError(
                f"A model answers one question, and {option('label_column')} names "
                f"{listed(names)}. Give one, or add {option('multi_label', True)} to pool them. "
                "Only `classify` answers each in turn."
            )
        note(
            f'Taking the question "{names[0]}". For {listed(names[1:])}, give '
            f"{option('label_column')}."
        )
        return replace(self, views=dict([next(iter(self.views.items()))]))

    def options_for(self, now: Snapshot) -> dict[str, Any]:
        """A question's options: those that were given, over those that are remembered."""
        given, kept = self.request.options, _follow_renames(now)
        if given.get("method", kept.get("method")) != kept.get("method") or "pretrained" in given:
            kept = {name: own for name, own in kept.items() if name not in _OF_THE_METHOD}
        if "encoder" in given or "pretrained" in given:
            kept = {
                n: own for n, own in kept.items() if n not in ("prefix", "pretrained", "encoder")
            }
        return {**kept, **given}

    def keep_options(self, options: Mapping[int, Mapping[str, Any]]) -> None:
        """Remember each question's options. Call it once they have served."""
        project = self.project
        with project.changing("the options of a command"):
            for number, own in options.items():
                kept = {name: value for name, value in own.items() if name not in _OF_THE_MACHINE}
                project.set_question(project.questions[number]._replace(options=kept))

    def sheets(self, snapshots: Sequence[Snapshot] = ()) -> list[Sheet]:
        """For each question, the rows with all their labels. The last has the whole table."""
        # One pair of audit columns could not say which of a project's questions it is for.
        with_marks = not self.is_whole or len(self.project.questions) == 1
        first, *_ = snapshots = snapshots or self.snapshots
        *others, last = labelled_sheets(snapshots, with_marks, self.teaches)
        if self.is_whole:
            last = replace(
                last, table=with_stamps(last.table, self.project, first.view.keys, first.token)
            )
        return [*others, last]

    def blank_table(
        self, now: Snapshot, places: Sequence[int], notes: Notes, kind: Kind = BLANK
    ) -> Table:
        """These rows, for a person to label."""
        if not self.is_whole:
            return blank_table(now, places, notes, ())
        others = [q.name for q in self.project.questions.values() if q.id != now.question.id]
        table = blank_table(now, places, notes, others)
        table = with_stamps(
            table, self.project, [now.view.keys[at] for at in places], now.token, kind
        )
        return replace(table, name=f"rows of {self.path.name}")

    @cached_property
    def description(self) -> dict[str, Any]:
        """What an output of these rows is to remember."""
        texts = next(iter(self.views.values())).sheet.texts
        setups = setups_of(self.project, self.views)
        for at, setup in enumerate(setups):
            every = dict.fromkeys([*setup.labels, *self.added_labels.get(setup.question.name, ())])
            setups[at] = setup._replace(labels=[*every])
        elsewhere = self.examples_elsewhere or self.count_elsewhere()
        return describe_setups(setups, texts, elsewhere)

    @property
    def example_marks(self) -> list[str]:
        return marks_of(text for now in self.snapshots for text in now.known)

    def has_examples(self, marks: Sequence[str]) -> bool:
        """Whether it is still the file with these `example_marks`, and not another of its name."""
        texts = hash_texts(text for now in self.snapshots for text in (*now.texts, *now.known))
        return 4 * len(texts.intersection(marks)) >= len(marks)

    def count_elsewhere(self, others: Sequence["Work"] = ()) -> int:
        """The labelled texts outside the view, in its project and in the `others`."""
        known = {text for work in (self, *others) for now in work.snapshots for text in now.known}
        return len(known.difference(*(now.texts for now in self.snapshots)))


def _follow_renames(now: Snapshot) -> dict[str, Any]:
    """The remembered options, of which two name labels."""
    options, offered = dict(now.question.options), {*map(label_text, now.labels)}

    def today(label: str) -> str | None:
        code = now.codebook.find(label, former=True)
        return label_text(code.label) if code and label_text(code.label) in offered else None

    if (other := options.pop("other", None)) is not None and today(other) is not None:
        options["other"] = today(other)
    if isinstance(stated := options.get("balance"), Mapping):
        shares: dict[str, float] = {}
        for label, share in stated.items():
            if (name := today(label)) is not None:
                shares[name] = shares.get(name, 0) + share
        options["balance"] = shares or "learn"
    return options
