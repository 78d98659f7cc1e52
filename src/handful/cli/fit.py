"""`handful fit`"""

from handful.cli import options
from handful.cli.saving import save_and_say
from handful.core.preparation import Preparation
from handful.methods.request import FitOptions
from handful.storage.folder import require_replaceable
from handful.tables.sheet import Reader
from handful.tables.table import Hints
from handful.workflow.fit import fit_model


def fit(
    examples: options.ExamplesFile,
    output: options.ModelOutput,
    no_examples: options.NoExamples = False,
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
) -> None:
    """Learn from the labelled rows, and save the model."""
    require_replaceable(output)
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
    save_and_say(model, output, no_examples)
