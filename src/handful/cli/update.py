"""`handful update`"""

from pathlib import Path
from typing import Annotated

from typer import Option

from handful.cli import options, shared
from handful.cli.command import PAIR_JOIN
from handful.cli.console import say
from handful.cli.saving import save_and_say
from handful.core.atomic import locked
from handful.core.balance import parse_balance
from handful.core.embedded import embed_uncached
from handful.core.errors import HandfulError, listed
from handful.storage.folder import require_replaceable
from handful.tables.inputs import as_names
from handful.workflow.load import load_model
from handful.workflow.update import Change, as_typed, updated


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
        Option(metavar="OLD NEW", help="If NEW is in use, the two are merged. Repeatable."),
    ] = None,
    other: options.Other = None,
    balance: options.Balance = None,
    no_examples: options.NoExamples = False,
    encoder: Annotated[
        str | None, Option(help="Where a tuned model's first encoder is now, if it has moved.")
    ] = None,
    device: options.Device = "auto",
    *,
    extras: shared.Extras,
    reader: shared.LabelsReader,
    embed: shared.Embedding,
) -> None:
    """Add examples, or remove, rename or merge labels."""
    unlabelled, descriptions, background, named = extras
    changed = add or remove or rename or any(extras) or other or balance
    if not (changed or no_examples):
        raise HandfulError("There is nothing to change. Give --add, --remove or --rename.")
    embed = embed_uncached if no_examples else embed
    if no_examples and output is None:
        raise HandfulError(f"Without its examples, {folder} could never be updated again. Give -o.")
    with locked(output or folder):
        model = load_model(folder, device)
        require_replaceable(output or folder)
        reader = reader.for_model(model.last).with_codes(descriptions)
        sheets = [reader.labelled(path) for path in add or ()]
        for sheet in sheets:
            if all(label is None for label in sheet.labels):
                raise HandfulError(
                    f"No row of {sheet.table.name} has a label. Fill in its label column."
                )
        pairs = [as_names(pair.split(PAIR_JOIN), "--rename") for pair in rename or ()]
        if any(len(pair) != 2 for pair in pairs):
            raise HandfulError(
                "--rename takes two labels. Give the old name, and then the new one."
            )
        change = Change(
            texts=[text for sheet in sheets for text in sheet.texts],
            labels=[answer for sheet in sheets for answer in sheet.labels],
            unlabelled=reader.texts(unlabelled).texts if unlabelled else (),
            descriptions=reader.descriptions(descriptions) if descriptions else {},
            background=reader.background(background) if background else None,
            remove=remove or (),
            rename=[(old, new) for old, new in pairs],
            other=other,
            named=named,
            balance=parse_balance(balance),
            origins={text: at for sheet in sheets for text, at in sheet.origins.items()},
        )
        result = model
        if changed:
            result = updated(model, as_typed(change, model.last), device, encoder, embed)
        known = {*model.labels, *(new for _, new in change.rename)}
        if new := [label for label in result.labels if label not in known]:
            say(f"New labels: {listed(new)}.")
        save_and_say(result, output or folder, no_examples)
