"""`handful fit`"""

from pathlib import Path
from typing import Annotated

from typer import Option

from handful.cli import options
from handful.cli.console import say
from handful.data.preparation import Preparation
from handful.data.sheet import Reader
from handful.data.table import Hints
from handful.errors import counted
from handful.methods.request import Request
from handful.methods.table import fit_model
from handful.storage.folder import require_replaceable, save_model


def fit(
    examples: options.ExamplesFile,
    output: Annotated[Path, Option("--output", "-o", help="The folder to save the model in.")],
    method: options.Method = "instant",
    encoder: options.Encoder = "default",
    unlabelled: options.Unlabelled = None,
    descriptions: options.Descriptions = None,
    multi_label: options.MultiLabel = False,
    clean: options.Clean = None,
    window: options.Window = None,
    background: options.Background = None,
    pretrained: options.Pretrained = None,
    preset: options.Preset = "default",
    word_vectors: options.WordVectors = None,
    device: options.Device = "auto",
    changes: options.Changes = None,
    seed: options.Seed = 0,
    text_columns: options.TextColumns = None,
    label_column: options.LabelColumn = None,
    ignored: options.Ignored = None,
    sheet_name: options.Sheet = None,
    encoding: options.Encoding = None,
    header_row: options.HeaderRow = None,
) -> None:
    """Learn from the labelled rows, and save the model."""
    require_replaceable(output)
    request = Request(
        method=method,
        encoder=encoder,
        changes=options.parsed_changes(changes),
        seed=seed,
        preset=preset,
        word_vectors=word_vectors,
        device=device,
        pretrained=pretrained,
    )
    reader = Reader(
        text_columns or (),
        label_column,
        Hints(sheet_name, encoding, header_row),
        ignored or (),
        multi_label,
    )
    sheet = reader.labelled(examples, optional=descriptions is not None)
    data = reader.training_data(sheet, (), unlabelled, descriptions, background)
    model = fit_model(data, request, Preparation(sheet.text_columns, clean, window))
    save_model(model, output)
    say(
        f"Saved {output}: {counted(len(model.labels), 'label')}, from "
        f"{counted(len(set(model.examples.texts)) + len(model.examples.untagged), 'example')} and "
        f"{counted(len(model.pool), 'unlabelled text')}."
    )
