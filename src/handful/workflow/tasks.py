"""From the work on a sheet or a project to the input of a fit, and back to what is remembered."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any, NamedTuple

from handful.core.errors import counted, option
from handful.core.examples import TrainingData
from handful.core.labels import as_answer
from handful.core.model import Model
from handful.core.notices import note, suppress_notices, warn
from handful.core.predictions import Prediction
from handful.core.preparation import Preparation
from handful.project.locating import project_of
from handful.project.opening import open_work
from handful.project.recall import ExampleFiles, remember
from handful.project.request import Request
from handful.project.setups import for_workbook
from handful.project.snapshot import Snapshot
from handful.project.work import Work
from handful.storage.project_store import NotSaved, is_project
from handful.tables.answers import model_confidences
from handful.tables.columns import label_places
from handful.tables.reader import Reader
from handful.tables.sheet import Sheet
from handful.tables.table import Table
from handful.workflow.checkpoints import OVER_WORDS
from handful.workflow.options import FitOptions

FITTING, CLEANING = tuple(each.name for each in fields(FitOptions)), ("clean", "window")
_PATHS = ("encoder", "pretrained", "word_vectors")


class Extras(NamedTuple):
    """Further texts for a fit."""

    unlabelled: Path | None = None
    background: Path | None = None


@dataclass(frozen=True)
class Task:
    """One question, ready to be fitted."""

    now: Snapshot
    data: TrainingData
    options: FitOptions
    preparation: Preparation


def task_of(
    work: Work, now: Snapshot, extras: Extras | None = None, texts: Sequence[str] = ()
) -> Task:
    """Gather the data and options of one question. `texts` are further unlabelled ones."""
    if not (now.labels or now.view.sheet.label_places):  # this names the missing column
        label_places(now.view.sheet.table, work.request.reader.label_columns, True)
    options, (unlabelled, background) = work.options_for(now), extras or Extras()
    _say_what_holds(work, now, options)
    reader = work.request.reader.beside(now.view.sheet)
    more = read_texts(unlabelled, reader).texts if unlabelled else []
    data = now.training_data([*texts, *more], reader.background(background) if background else None)
    codes = {key: y for key, y in now.codebook.aliases.items() if y in now.labels}
    clean, window = map(options.get, CLEANING)
    preparation = Preparation(now.view.sheet.text_columns, clean, window, codes=codes)
    return Task(now, data, fit_options(options), preparation)


def fit_options(options: Mapping[str, Any]) -> FitOptions:
    return FitOptions(**{name: options[name] for name in FITTING if name in options})


def frozen_options(options: Mapping[str, Any]) -> FitOptions:
    """The options for a job that trains nothing, whatever the method."""
    own = fit_options(options)
    if own.method == FitOptions.method and own.pretrained is None:
        return own
    encoder = FitOptions.encoder if own.encoder in OVER_WORDS else own.encoder
    return FitOptions(encoder=encoder, seed=own.seed)


def for_model(request: Request, model: Model) -> Request:
    """The request, changed to read a sheet as the model's examples were read."""
    return replace(request, reader=request.reader.for_model(model))


def read_labelled(path: Path, reader: Reader) -> Sheet:
    """For a saved model's commands: the rows with every label that a person has given them."""
    if not (is_project(path) or project_of(path)):
        return reader.labelled(path)
    work = open_work(path, Request(reader)).with_one_question()
    if not work.snapshots[0].known:
        label_places(work.snapshots[0].view.sheet.table, reader.label_columns, True)
    (sheet,) = work.sheets()
    return replace(sheet, labels=[as_answer(y, reader.multi_label) for y in sheet.labels])


def read_texts(path: Path, reader: Reader) -> Sheet:
    if not is_project(path):
        return reader.texts(path)
    return open_work(path, Request(Reader(reader.text_columns))).sheets()[-1]


def keep_options(work: Work) -> None:
    """Remember the options. Call it after the fit, so that a mistake is not remembered."""

    def absolute(name: str, value: Any) -> Any:
        is_path = name in _PATHS and value and Path(value).exists()
        return str(Path(value).resolve()) if is_path else value

    own = {now.question.id: work.options_for(now).items() for now in work.snapshots}
    try:
        work.keep_options({q: {name: absolute(name, v) for name, v in own[q]} for q in own})
    except NotSaved as error:
        warn(f"The options are not remembered. {error.message}")


def with_setup(table: Table, work: Work) -> Table:
    """Attach the codebook and the options, which a workbook keeps in a hidden sheet."""
    return replace(table, setup=for_workbook(work.description))


def note_output(
    work: Work,
    output: Path | None,
    learned_from: ExampleFiles | None = None,
    predictions: Sequence[Prediction] = (),
) -> None:
    """Remember the codebook, the options and the files of examples, for a new output.

    Without new `predictions`, it holds the sheet's own.
    """
    if output is None:
        return
    now, project = work.snapshots[0], work.project.path
    if learned_from is None:
        kept = {project: work.example_marks} if project and now.elsewhere else {}
        apart = {f: marks for f, marks in work.learned_from.items() if f not in work.followed}
        learned_from = {**kept, **apart}
    if is_same := output.resolve() == work.path.resolve():
        learned_from = {**learned_from, **{f: work.learned_from[f] for f in work.followed}}
    new = [(at, own.confidence or 0) for at, own in enumerate(predictions) if own.source == "model"]
    confidences = new if predictions else model_confidences(now.view.sheet.table)
    remember(output, work.description, learned_from, now.texts, confidences)
    if project and is_same and not work.is_whole:
        with suppress_notices():  # the project must know these cells, to notice a change in them
            open_work(output, Request())


def _say_what_holds(work: Work, now: Snapshot, options: Mapping[str, Any]) -> None:
    kept = [
        option("settings" if name == "changes" else name, value)
        for name, value in options.items()
        if name not in work.request.options and value != getattr(FitOptions(), name, None)
    ]
    if kept:
        note(f"As before: {' '.join(kept)}. To drop these, add {option('forget', True)}.")
    if now.outdated_hints:
        warn(
            f"A teacher answered {counted(now.outdated_hints, 'row')} before a label was added or "
            f"split, and those teach nothing now. To ask it again, give {option('teacher')} or "
            f"{option('teacher_column')} as before."
        )
    if split := sum(now.answers[place] is None for place in now.earlier):
        warn(
            f"{counted(split, 'row')} had a label that was split, and teach nothing until they are "
            "labelled again. `handful suggest` lists them first."
        )
