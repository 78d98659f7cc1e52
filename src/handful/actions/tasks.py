"""Gathering the data and options of a fit from the work, and remembering the options after it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any, NamedTuple

from handful.core.answers import AnswerKind
from handful.core.dataset import Dataset
from handful.core.embedded import Embed, embed_uncached
from handful.core.errors import HandfulError, counted, listed, option, quoted
from handful.core.model import Model
from handful.core.non_answers import Overrules
from handful.core.notices import note, warn
from handful.core.preparation import Preparation
from handful.core.spelling import warn_of_slips
from handful.exchange.opening import open_work
from handful.exchange.request import Request
from handful.exchange.setups import LIST_OPTIONS, PATH_OPTIONS
from handful.exchange.work import Work
from handful.learning.checkpoints import OVER_WORDS
from handful.learning.options import FitOptions
from handful.project.project import Project
from handful.project.snapshot import Snapshot
from handful.storage.project_store import NotSaved, is_project
from handful.tables.answers import predicted_elsewhere
from handful.tables.columns import label_places
from handful.tables.context import contexts_in, require_context, warn_of_absent_context
from handful.tables.names import name_tuple
from handful.tables.reader import Reader
from handful.tables.sheet import Sheet
from handful.teacher.options import TeacherOptions

FITTING = tuple(each.name for each in fields(FitOptions))
CLEANING = ("clean", "window", *LIST_OPTIONS)


class Extras(NamedTuple):
    """The files of further texts for a fit."""

    unlabelled: Path | None = None
    background: Path | None = None


@dataclass(frozen=True)
class FitInputs:
    """All that a fit takes beside the work and its options."""

    extras: Extras = field(default_factory=Extras)
    teacher: TeacherOptions = field(default_factory=TeacherOptions)
    embed: Embed = embed_uncached


@dataclass(frozen=True)
class Task:
    """One question, ready to be fitted."""

    dataset: Snapshot
    options: FitOptions
    preparation: Preparation


def task_of(work: Work, dataset: Snapshot, extras: Extras | None = None) -> Task:
    """Gather the data and options of one question, and warn of anything odd about them."""
    sheet, context_columns = dataset.view.sheet, dataset.context_columns
    if not (dataset.labels or sheet.label_places):
        # This raises the error that names the missing column.
        label_places(sheet.table, work.request.reader.label_columns, AnswerKind.SEVERAL)
    options = work.options_for(dataset)
    _note_remembered_options(work, options)
    _warn_of_unused_answers(dataset)
    is_named = "context_column" in work.request.options
    if is_named and not any(any(row.context) for row in dataset.elsewhere):
        require_context(sheet, context_columns)
    else:
        warn_of_absent_context(sheet.table, context_columns)
    dataset = _with_extras(dataset, extras or Extras(), work.request.reader.beside(sheet))
    examples = dataset.training.examples
    warn_of_slips(label for row in dataset.labelled for label in row.answer.labels)
    if len(texts := [*examples.answers()]) == 1 and not examples.untaught():
        raise HandfulError(
            f"The labelled rows of {sheet.table.name} all have the same text, {quoted(texts[0])}. "
            f"Name another column with {option('text_column')}."
        )
    codes = {key: y for key, y in dataset.codebook.aliases.items() if y in dataset.labels}
    clean, window = options.get("clean"), options.get("window")
    preparation = Preparation(
        sheet.text_columns, clean, window, codes=codes, context_columns=context_columns
    )
    if dataset.view.question_column in context_columns:
        preparation = replace(preparation, question_column=dataset.view.question_column)
        if "context_column" not in options:
            note(f'The model also reads "{context_columns[0]}", as the question that was asked.')
    _check_overrules(work.request.options, dataset)
    return Task(dataset, fit_options(options), preparation)


def _with_extras(dataset: Snapshot, extras: Extras, reader: Reader) -> Snapshot:
    if extras.unlabelled:
        pool = read_texts(extras.unlabelled, reader)
        contexts = [*dataset.unlabelled_contexts, *contexts_in(pool.table, dataset.context_columns)]
        dataset = replace(
            dataset, unlabelled=[*dataset.unlabelled, *pool.texts], unlabelled_contexts=contexts
        )
    if extras.background:
        dataset = replace(dataset, background=reader.background(extras.background))
    return dataset


def _check_overrules(given: Mapping[str, Any], dataset: Snapshot) -> None:
    """Refuse a text named as both a non-answer and a real one, and warn of one in no row."""
    named = {name: name_tuple(given.get(name)) for name in ("non_answer", "real_answer")}
    set_aside = Overrules.of(named["non_answer"], "placeholder")
    if both := [text for text in named["real_answer"] if set_aside.decides(text)]:
        raise HandfulError(
            f"{quoted(both[0])} is given to both {option('non_answer')} and "
            f"{option('real_answer')}. Leave one out."
        )
    for name, text in ((name, text) for name, texts in named.items() for text in texts):
        if not any(map(Overrules.of([text], None).decides, dataset.texts)):
            warn(f"No row's whole text is {quoted(text)}. Check {option(name)}.")


def fit_options(options: Mapping[str, Any]) -> FitOptions:
    return FitOptions(**{name: options[name] for name in FITTING if name in options})


def frozen_options(options: Mapping[str, Any]) -> FitOptions:
    """Return the options for a job that trains no encoder, whatever the method."""
    asked = fit_options(options)
    if asked.method == FitOptions.method and asked.pretrained is None:
        return asked
    encoder = FitOptions.encoder if asked.encoder in OVER_WORDS else asked.encoder
    return FitOptions(encoder=encoder, seed=asked.seed)


def for_model(request: Request, model: Model) -> Request:
    """Change the request so that it reads a sheet as the model's examples were read."""
    return replace(request, reader=request.reader.for_model(model))


def read_labelled(path: Path, reader: Reader) -> Snapshot:
    """Read rows for a saved model's commands, with every label that a person has given them."""
    request = Request(reader, reader.kind, is_trial=True)
    dataset = open_work(path, request).with_one_question().dataset
    if not dataset.labelled:
        label_places(dataset.view.sheet.table, reader.label_columns, AnswerKind.SEVERAL)
    warn_of_absent_context(dataset.view.sheet.table, reader.context_columns)
    return dataset


def read_pool(path: Path, reader: Reader) -> Dataset:
    """Read unlabelled rows for a saved model."""
    sheet = read_texts(path, reader)
    return Dataset.of(sheet.texts, contexts=[*contexts_in(sheet.table, reader.context_columns)])


def read_texts(path: Path, reader: Reader) -> Sheet:
    if not is_project(path):
        return reader.texts(path)
    return open_work(path, Request(Reader(reader.text_columns), is_trial=True)).sheets()[-1]


def keep_options(work: Work) -> None:
    """Remember the options. Call it after the fit, so that a mistake is not remembered."""

    def absolute(name: str, value: Any) -> Any:
        is_path = name in PATH_OPTIONS and value and Path(value).exists()
        return str(Path(value).resolve()) if is_path else value

    def edit(project: Project) -> None:
        for dataset in work.datasets:
            options = work.options_for(dataset).items()
            kept = {name: absolute(name, value) for name, value in options if name != "device"}
            project.set_question(project.questions[dataset.question.id]._replace(options=kept))

    try:
        work.change("the options of a command", edit)
    except NotSaved as error:
        warn(f"The options are not remembered. {error.message}")


def _note_remembered_options(work: Work, options: Mapping[str, Any]) -> None:
    remembered = [
        option("settings" if name == "changes" else name, each)
        for name, value in options.items()
        if name not in work.request.options and value != getattr(FitOptions(), name, None)
        for each in (value if isinstance(value, list) else [value])
    ]
    if remembered:
        note(f"As before: {' '.join(remembered)}. To drop these, add {option('forget', True)}.")


def _warn_of_unused_answers(dataset: Snapshot) -> None:
    """Warn of the answers that no longer teach, because the codebook has changed."""
    if dataset.outdated_hints:
        warn(
            f"A teacher answered {counted(dataset.outdated_hints, 'row')} before a label was added "
            f"or split, and those teach nothing now. To ask it again, give {option('teacher')} or "
            f"{option('teacher_column')} as before."
        )
    if split := len(dataset.split_rows):
        warn(
            f"{counted(split, 'row')} had a label that was split, and teach nothing until they are "
            "labelled again. `handful suggest` lists them first."
        )


def warn_of_lost_labels(task: Task) -> None:
    """Warn if an earlier run's predictions have labels that this run lacks."""
    dataset = task.dataset
    labels = [*dataset.labels, *(name for name, _ in dataset.codebook.former_names)]
    if missing := predicted_elsewhere(dataset.view.sheet.table, dataset.earlier_places, labels):
        warn(
            f"The sheet's predictions have labels that this model lacks: {listed(missing)}. Their "
            "rows go to other labels. Unless you mean that, give the examples, "
            f"{option('labels')} or {option('descriptions')} that named them."
        )
