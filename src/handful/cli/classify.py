"""`handful classify`"""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from typer import Argument

from handful.cli import options
from handful.cli.results import deliver, destination, require_apart
from handful.cli.saving import say_estimate
from handful.core.errors import warn
from handful.core.model import Model
from handful.core.predictions import Prediction, PredictOptions
from handful.core.preparation import Preparation
from handful.insight.explanations import answered
from handful.methods.request import FitOptions
from handful.tables.sheet import Reader, Sheet
from handful.tables.table import Hints
from handful.workflow.fit import fit_model


def classify(
    examples: options.ExamplesFile,
    texts: Annotated[
        Path | None,
        Argument(metavar="[TEXTS]", help="The texts to label. Without it, the rest of EXAMPLES."),
    ] = None,
    output: options.Output = None,
    top_k: options.TopK = 1,
    abstain: options.Abstain = False,
    min_confidence: options.MinConfidence = 0.0,
    explain: options.Explain = False,
    method: options.Method = "instant",
    encoder: options.Encoder = "default",
    unlabelled: options.Unlabelled = None,
    descriptions: options.Descriptions = None,
    other: options.Other = None,
    multi_label: options.MultiLabel = False,
    clean: options.Clean = None,
    window: options.Window = None,
    background: options.Background = None,
    pretrained: options.Pretrained = None,
    preset: options.Preset = "default",
    word_vectors: options.WordVectors = None,
    device: options.Device = "auto",
    precision: options.Precision = "auto",
    threads: options.Threads = None,
    changes: options.Changes = None,
    seed: options.Seed = 0,
    text_columns: options.TextColumns = None,
    label_column: options.LabelColumn = None,
    ignored: options.Ignored = None,
    sheet_name: options.Sheet = None,
    encoding: options.Encoding = None,
    header_row: options.HeaderRow = None,
    format_name: options.Format = None,
    exact_csv: options.ExactCsv = False,
) -> None:
    """Learn from the labelled rows, and label the others."""
    to = destination(output, format_name, exact_csv)
    aside = filter(None, (examples, unlabelled, descriptions, background))
    require_apart(output, *(p for p in aside if p.resolve() != (texts or examples).resolve()))
    predict_options = PredictOptions(top_k, abstain, min_confidence, explain)
    request = FitOptions(
        method=method,
        encoder=encoder,
        changes=options.parsed_changes(changes),
        seed=seed,
        preset=preset,
        word_vectors=word_vectors,
        device=device,
        pretrained=pretrained,
        precision=precision,
        other=other,
        remember=True,
        for_pool=True,
    )
    reader = Reader(
        text_columns or (),
        label_column,
        Hints(sheet_name, encoding, header_row),
        ignored or (),
        multi_label,
    )
    taught = reader.labelled(examples, optional=descriptions is not None)
    asked = reader.texts(texts, taught.text_columns) if texts else taught
    to.check(asked.table)
    data = reader.training_data(
        taught, asked.texts if texts else (), unlabelled, descriptions, background
    )
    model = fit_model(data, request, Preparation(taught.text_columns, clean, window))
    deliver(asked, _filled_in(asked, model, predict_options), model.labels, predict_options, to)
    say_estimate(model)


def _filled_in(sheet: Sheet, model: Model, predict_options: PredictOptions) -> Iterator[Prediction]:
    labels = sheet.labels or [None] * sheet.table.size
    texts = [text for text, label in zip(sheet.texts, labels, strict=True) if label is None]
    if not texts and sheet.table.size:
        warn("Every row has a label already. If one means no label, name it with --ignore-label.")
    answers = iter(list(answered(model, texts, len(texts), predict_options)))
    for label in labels:
        own = list(label) if isinstance(label, tuple) else label
        yield next(answers) if own is None else Prediction(own, 1.0, "given")
