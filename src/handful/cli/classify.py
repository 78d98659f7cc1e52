"""`handful classify`"""

from pathlib import Path
from typing import Annotated

from typer import Argument

from handful.cli import options
from handful.cli.results import deliver, destination
from handful.data.sheet import Reader
from handful.methods.request import Request
from handful.methods.table import fit_model
from handful.model import Prediction


def classify(
    examples: options.ExamplesFile,
    texts: Annotated[
        Path | None,
        Argument(metavar="[TEXTS]", help="The texts to label. Without it, the rest of EXAMPLES."),
    ] = None,
    output: options.Output = None,
    top_k: options.TopK = 1,
    method: options.Method = "instant",
    encoder: options.Encoder = "default",
    unlabelled: options.Unlabelled = None,
    descriptions: options.Descriptions = None,
    background: options.Background = None,
    pretrained: options.Pretrained = None,
    preset: options.Preset = "default",
    word_vectors: options.WordVectors = None,
    device: options.Device = "auto",
    changes: options.Changes = None,
    seed: options.Seed = 0,
    text_columns: options.TextColumns = None,
    label_column: options.LabelColumn = None,
    format_name: options.Format = None,
    exact_csv: options.ExactCsv = False,
) -> None:
    """Learn from the labelled rows, and label the others."""
    to = destination(output, format_name, exact_csv)
    request = Request(
        method=method,
        encoder=encoder,
        changes=options.parsed_changes(changes),
        seed=seed,
        preset=preset,
        word_vectors=word_vectors,
        device=device,
        pretrained=pretrained,
        remember=True,
    )
    reader = Reader(text_columns or (), label_column)
    taught = reader.labelled(examples)
    asked = reader.texts(texts, taught.text_columns) if texts else taught
    data = reader.training_data(
        taught, asked.texts if texts else (), unlabelled, descriptions, background
    )
    model = fit_model(data, request)

    rows = list(zip(asked.texts, asked.labels, strict=True))
    answers = iter(model.predictions([text for text, label in rows if label is None], top_k))
    predictions = [next(answers) if y is None else Prediction(y, 1.0, "given") for _, y in rows]
    deliver(asked, predictions, model.labels, top_k, to)
