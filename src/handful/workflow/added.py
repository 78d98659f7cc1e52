"""Examples in other files than the sheet: those that are named, and those that it remembers."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from handful.core.errors import HandfulError, counted, listed, option
from handful.core.notices import note, suppress_notices, warn
from handful.project.opening import open_work
from handful.project.recall import ExampleFiles
from handful.project.setups import setups_of
from handful.project.snapshot import Snapshot
from handful.project.work import Work
from handful.tables.answers import predicted_elsewhere
from handful.workflow.tasks import Extras, Task, task_of


def open_added(work: Work, path: Path) -> Work:
    """Open a file of more examples, such as `suggest` writes. It has a layout of its own."""
    request, like = work.request, setups_of(work.project, work.views)[: len(work.views)]
    reader = replace(
        request.reader, hints=replace(request.reader.hints, sheet=None, header_row=None)
    )
    return open_work(
        path, replace(request, reader=reader, codebook=None, labels=(), forget=False), like
    )


def open_remembered(
    work: Work, named: Sequence[Work] = (), apart: Path | None = None
) -> list[Work]:
    """Open the files that the sheet's predictions were learned from, unless they are `named`.

    The file that is kept `apart` is about to be labelled, so it neither teaches nor is missed.
    """
    apart, others = apart and apart.resolve(), list[Work]()
    taken = {apart, *(own.path.resolve() for own in (work, *named))}
    for path in (p for p in work.learned_from if p not in taken and p not in work.followed):
        with suppress(HandfulError), suppress_notices():  # they were given when it was first read
            other = open_added(work, path)
            if other.snapshots[0].labels and other.has_examples(work.learned_from[path]):
                others.append(other)
    for other in others:
        rows = counted(len(other.snapshots[0].known), "labelled row")
        note(
            f"As before, learning also from {rows} in {other.path}. To drop them, add "
            f"{option('forget', True)}."
        )
    if apart not in work.learned_from:
        warn_of_lost_examples(work, [*named, *others])
    return others


def unread_files(work: Work, others: Sequence[Work]) -> ExampleFiles:
    read = {*work.followed, *(own.path.resolve() for own in others)}
    return {path: marks for path, marks in work.learned_from.items() if path not in read}


def _count_found(work: Work, others: Sequence[Work]) -> int:
    """The examples outside the sheet. Those of other files count even if it has them by now."""
    known = {text for other in others for now in other.snapshots for text in now.known}
    return len(known.union(text for now in work.snapshots for text, _ in now.elsewhere))


def lacks_examples(work: Work, others: Sequence[Work]) -> bool:
    """Whether the sheet was labelled from more. A file that is still read may have been tidied."""
    least = work.examples_elsewhere / (1 if unread_files(work, others) else 2)
    return bool(least) and _count_found(work, others) < least


def warn_of_lost_examples(work: Work, others: Sequence[Work] = ()) -> None:
    if lacks_examples(work, others):
        # Only names, since a warning goes into the findings, which are handed on.
        files, name = listed(path.name for path in work.learned_from), work.path.name
        fix = "Put the file back, or name it" if files else "Ask for that file, and name it"
        warn(
            f"{name} was labelled from {counted(work.examples_elsewhere, 'example')} in "
            f"{files or 'another file'}, and {_count_found(work, others) or 'none'} can be found "
            f"now. Without them, the model may be far worse. {fix}: `handful classify SHEET --add "
            "FILE -o SHEET`. To do without, run that with `--forget` in place of `--add FILE`."
        )


def with_labels_of(others: Sequence[Work], work: Work, elsewhere: int) -> Work:
    """So that an output is known to rest on the others' labels, and on examples `elsewhere`."""
    names = (work.project.questions[number].name for number in work.views)
    labels = {name: [y for own in others for y in _counterpart(name, own).labels] for name in names}
    return replace(work, added_labels=labels, examples_elsewhere=elsewhere)


def joined_task(work: Work, now: Snapshot, others: Sequence[Work], extras: Extras | None) -> Task:
    """Gather one question's data, with the labels and the texts of the `others`."""
    for other in others:
        now = now.joined(_counterpart(now.question.name, other))
    texts = [text for other in others for text in other.snapshots[0].texts]
    return task_of(work, now, extras, texts)


def warn_of_lost_labels(task: Task) -> None:
    """An earlier run's predictions show that it was given labels which this one lacks."""
    labels = [*task.data.examples.labels, *(name for name, _ in task.now.codebook.former_names)]
    if missing := predicted_elsewhere(task.now.view.sheet.table, labels):
        warn(
            f"The sheet's predictions have labels that this model lacks: {listed(missing)}. Their "
            "rows go to other labels. Unless you mean that, give the examples, "
            f"{option('labels')} or {option('descriptions')} that named them."
        )


def _counterpart(question: str, other: Work) -> Snapshot:
    named = [own for own in other.snapshots if own.question.name == question]
    if not named and len(other.snapshots) > 1:
        raise HandfulError(
            f"{other.path} has the questions "
            f"{listed(own.question.name for own in other.snapshots)}. Choose one with "
            f"{option('label_column')}."
        )
    return (named or other.snapshots)[0]
