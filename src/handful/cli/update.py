"""`handful update`"""

from pathlib import Path
from typing import Annotated

from typer import Option

from handful.actions.tasks import read_labelled, read_texts
from handful.cli import options, shared
from handful.cli.command import pairs_in
from handful.cli.console import say
from handful.cli.saving import save_and_say
from handful.core.atomic import locked
from handful.core.balance import parse_balance
from handful.core.codebook import Codebook
from handful.core.dataset import Dataset
from handful.core.embedded import embed_uncached
from handful.core.errors import HandfulError, listed
from handful.core.privacy import note_read
from handful.core.spelling import typed_labels
from handful.learning.load import load_model
from handful.learning.update import Change, match_labels, update_model
from handful.storage.folder import require_replaceable


def update(
    folder: options.ModelFolder,
    output: Annotated[
        Path | None, Option("--output", "-o", help="Save it here, and leave MODEL as it is.")
    ] = None,
    add: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="More examples. A known text takes its new label. Repeatable."),
    ] = None,
    remove: Annotated[
        list[str] | None, Option(metavar="LABEL", help="Drop a label and its examples. Repeatable.")
    ] = None,
    rename: Annotated[
        list[str] | None,
        Option(metavar="OLD NEW", help="Rename a label, or merge it if NEW exists. Repeatable."),
    ] = None,
    other: options.Other = None,
    balance: options.Balance = None,
    no_examples: options.NoExamples = False,
    encoder: Annotated[
        str | None,
        Option(metavar="DIR", help="Where a tuned model's first encoder is now, if it has moved."),
    ] = None,
    device: options.Device = "auto",
    *,
    extras: shared.Extras,
    descriptions: options.Descriptions = None,
    labels: options.Labels = None,
    reader: shared.LabelsReader,
    embed: shared.Embedding,
) -> None:
    """Add examples to a saved model, or change its labels."""
    (unlabelled, background), named = extras, typed_labels(labels or ())
    changed = add or remove or rename or any(extras) or descriptions or named or other or balance
    if not (changed or no_examples):
        raise HandfulError("There is nothing to change. Give --add, --remove or --rename.")
    embed = embed_uncached if no_examples else embed
    if no_examples and output is None:
        raise HandfulError(f"Without its examples, {folder} could never be updated again. Give -o.")
    with locked(output or folder):
        model = load_model(folder, device)
        require_replaceable(output or folder)
        entries = reader.codebook(descriptions)
        reader = reader.for_model(model.last).with_codes(Codebook().with_entries(entries))
        note_read(folder)
        datasets = [read_labelled(path, reader) for path in add or ()]
        if empty := [dataset.view.sheet.table.name for dataset in datasets if not dataset.labelled]:
            raise HandfulError(f"No row of {empty[0]} has a label. Fill in its label column.")
        pool = read_texts(unlabelled, reader).texts if unlabelled else []
        added = Dataset.of(
            (),
            elsewhere=[row for dataset in datasets for row in dataset.labelled],
            unlabelled=pool + [text for dataset in datasets for text in dataset.pool],
            labels=dict.fromkeys(named, "") | {entry.label: entry.description for entry in entries},
            background=reader.background(background) if background else None,
        )
        renames = pairs_in(rename, "--rename")
        change = Change(added, remove or (), renames, other, parse_balance(balance))
        result = model
        if changed:
            result = update_model(model, match_labels(change, model.last), device, encoder, embed)
        known = {*model.labels, *(new for _, new in change.rename)}
        if new := [label for label in result.labels if label not in known]:
            say(f"New labels: {listed(new)}.")
        save_and_say(result, output or folder, no_examples)
