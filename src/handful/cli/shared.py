"""The groups of options that commands share.

Each private function takes a group's options as its parameters, and returns the value that the
command receives. `groups.py` explains the mechanism. A parameter that a function never reads is
there to add its options to the command.
"""

from dataclasses import replace
from typing import Annotated, Any

from typer import Context

from handful.actions.tasks import CLEANING, FITTING, FitInputs
from handful.actions.tasks import Extras as GivenExtras
from handful.cli import options
from handful.cli.groups import OptionGroup
from handful.cli.terminal import Terminal
from handful.core.answers import AnswerKind
from handful.core.balance import parse_balance
from handful.core.embedded import Embed, embed_uncached
from handful.core.non_answers import Overrules
from handful.core.predictions import PredictOptions
from handful.core.preparation import Preparation
from handful.core.spelling import typed_labels
from handful.encoders.cache import VectorCache
from handful.exchange.destination import Destination
from handful.exchange.request import Request
from handful.exchange.setups import with_lists
from handful.learning.options import FitOptions
from handful.tables.reader import Reader
from handful.tables.table import Hints
from handful.teacher.options import TeacherOptions, parse_request_options


def _texts_reader(
    text_columns: options.TextColumns = None,
    sheet: options.SheetName = None,
    encoding: options.Encoding = None,
    separator: options.Separator = None,
    header_row: options.HeaderRow = None,
) -> Reader:
    return Reader(text_columns or (), hints=Hints(sheet, encoding, header_row, separator))


TextsReader = Annotated[Reader, OptionGroup(_texts_reader)]


def _labels_reader(
    reader: TextsReader,
    label_columns: options.LabelColumns = None,
    ignored: options.Ignored = None,
    parent_column: options.ParentColumn = None,
    keep_corrections: options.KeepCorrections = False,
    *,
    context: Context,
) -> Reader:
    if keep_corrections:
        reader = replace(reader, typed_over="keep")
    elif context.params.get("overwrite"):
        reader = replace(reader, typed_over="drop")
    return replace(
        reader,
        label_columns=label_columns or (),
        ignored=ignored or (),
        parent_column=parent_column or "",
    )


LabelsReader = Annotated[Reader, OptionGroup(_labels_reader)]


def _fit_options(
    method: options.Method = "instant",
    encoder: options.Encoder = "default",
    other: options.Other = None,
    balance: options.Balance = None,
    pretrained: options.Pretrained = None,
    preset: options.Preset = "default",
    word_vectors: options.WordVectors = None,
    changes: options.Changes = None,
    seed: options.Seed = 0,
    device: options.Device = "auto",
    precision: options.Precision = "auto",
    prefix: options.Prefix = None,
) -> FitOptions:
    return FitOptions(
        method=method,
        encoder=encoder,
        changes=options.parse_changes(changes),
        seed=seed,
        preset=preset,
        word_vectors=word_vectors,
        device=device,
        pretrained=pretrained,
        precision=precision,
        other=other,
        prefix=prefix,
        balance=parse_balance(balance) or "learn",
    )


Fitting = Annotated[FitOptions, OptionGroup(_fit_options)]


def _preparation(
    clean: options.Clean = None,
    window: options.Window = None,
    context_column: options.ContextColumns = None,
    non_answer: options.NonAnswers = None,
    real_answer: options.RealAnswers = None,
) -> Preparation:
    overrules = Overrules.asked(non_answer or (), real_answer or ())
    return Preparation(
        (), clean, window, context_columns=tuple(context_column or ()), overrules=overrules
    )


Preparing = Annotated[Preparation, OptionGroup(_preparation)]


def is_given(context: Context, name: str) -> bool:
    """Return whether an option was typed on the command line, and not left at its default."""
    source = context.get_parameter_source(name)
    return source is not None and source.name == "COMMANDLINE"


def request_of(context: Context, reader: Reader, **parsed: Any) -> Request:
    """Return a request with only those fitting options that were typed.

    The others are left out so that remembered values can apply. `parsed` replaces raw values.
    """
    values = context.params | parsed
    given = {name: values[name] for name in (*FITTING, *CLEANING) if is_given(context, name)}
    return Request(reader, options=with_lists(given))


def _reading(
    reader: LabelsReader, multi_label: options.MultiLabel = False, tones: options.Tones = False
) -> Request:
    return Request(reader, AnswerKind.of(multi_label, tones) or None)


Reading = Annotated[Request, OptionGroup(_reading)]


def _naming(
    request: Reading, descriptions: options.Descriptions = None, labels: options.Labels = None
) -> Request:
    return replace(request, codebook=descriptions, labels=typed_labels(labels or ()))


Naming = Annotated[Request, OptionGroup(_naming)]


def _adding(request: Naming, preparation: Preparing, context: Context) -> Request:
    return replace(request, options=request_of(context, request.reader).options)


def _teaching(
    request: Naming,
    fitting: Fitting,
    preparation: Preparing,
    context: Context,
    forget: options.Forget = False,
    add: options.Added = None,
) -> Request:
    given = request_of(context, request.reader, **vars(fitting)).options
    return replace(request, options=given, forget=forget, examples=add or ())


def _extras(
    unlabelled: options.Unlabelled = None, background: options.Background = None
) -> GivenExtras:
    return GivenExtras(unlabelled, background)


def _predict_options(
    top_k: options.TopK = 1,
    abstain: options.Abstain = False,
    min_confidence: options.MinConfidence = 0.0,
    explain: options.Explain = False,
) -> PredictOptions:
    return PredictOptions(top_k, abstain, min_confidence, explain)


def _destination(
    output: options.Output = None,
    format_name: options.Format = None,
    exact_csv: options.ExactCsv = False,
    overwrite: options.Overwrite = False,
) -> Destination:
    return Terminal.named(output, format_name, exact_csv, overwrite)


def _chat_teacher(
    teacher: options.Teacher = "",
    teacher_url: options.TeacherUrl = "",
    teacher_option: options.TeacherOption = None,
    budget: options.Budget = None,
) -> TeacherOptions:
    return _any_teacher(teacher, teacher_url, teacher_option, "", budget)


def _any_teacher(
    teacher: options.Teacher = "",
    teacher_url: options.TeacherUrl = "",
    teacher_option: options.TeacherOption = None,
    teacher_column: options.TeacherColumn = "",
    budget: options.Budget = None,
) -> TeacherOptions:
    request = parse_request_options(teacher_option or ())
    return TeacherOptions(teacher, teacher_url, teacher_column, budget, request=request)


def _embedding(no_cache: options.NoCache = False, threads: options.Threads = None) -> Embed:
    return embed_uncached if no_cache else VectorCache()


Teaching = Annotated[Request, OptionGroup(_teaching)]
Adding = Annotated[Request, OptionGroup(_adding)]
Extras = Annotated[GivenExtras, OptionGroup(_extras)]
Predicting = Annotated[PredictOptions, OptionGroup(_predict_options)]
Writing = Annotated[Destination, OptionGroup(_destination)]
Embedding = Annotated[Embed, OptionGroup(_embedding)]
ChatTeacher = Annotated[TeacherOptions, OptionGroup(_chat_teacher)]
AnyTeacher = Annotated[TeacherOptions, OptionGroup(_any_teacher)]


def _fit_inputs(
    extras: Extras, teacher: AnyTeacher, embed: Embedding, drop_teacher: options.DropTeacher = False
) -> FitInputs:
    return FitInputs(extras, replace(teacher, drops=drop_teacher), embed)


Inputs = Annotated[FitInputs, OptionGroup(_fit_inputs)]
