"""`handful update`"""

from collections.abc import Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Annotated, Any

from typer import Option
from typer.core import TyperCommand

from handful.cli import options
from handful.cli.console import say
from handful.cli.saving import save_and_say
from handful.core.errors import HandfulError, listed
from handful.core.labels import Label, each_label, map_labels
from handful.core.spelling import as_known, warn_of_slips
from handful.storage.folder import load_model, require_replaceable
from handful.tables.inputs import as_names
from handful.tables.sheet import Reader
from handful.tables.table import Hints
from handful.workflow.update import Change, updated

_BETWEEN = "\0"  # which no argument can hold


class TakingPairs(TyperCommand):
    """Typer has no option that both repeats and takes two values, so each pair is made one."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        rest, joined = iter(args), []
        for word in rest:
            name, *first = word.split("=", 1)
            if name == "--rename":
                joined += [name, _BETWEEN.join([*first, *islice(rest, 2 - len(first))])]
            else:
                joined.append(word)
        return super().parse_args(ctx, joined)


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
    no_examples: options.NoExamples = False,
    unlabelled: options.Unlabelled = None,
    descriptions: options.Descriptions = None,
    background: options.Background = None,
    encoder: Annotated[
        str | None, Option(help="Where a tuned model's first encoder is now, if it has moved.")
    ] = None,
    device: options.Device = "auto",
    threads: options.Threads = None,
    text_columns: options.TextColumns = None,
    label_column: options.LabelColumn = None,
    ignored: options.Ignored = None,
    sheet_name: options.Sheet = None,
    encoding: options.Encoding = None,
    header_row: options.HeaderRow = None,
) -> None:
    """Add examples, or remove, rename or merge labels."""
    changed = add or remove or rename or unlabelled or descriptions or background or other
    if not (changed or no_examples):
        raise HandfulError("There is nothing to change. Give --add, --remove or --rename.")
    if no_examples and output is None:
        raise HandfulError(f"Without its examples, {folder} could never be updated again. Give -o.")
    model = load_model(folder, device)
    require_replaceable(output or folder)
    reader = Reader(
        text_columns or (),
        label_column,
        Hints(sheet_name, encoding, header_row),
        ignored or (),
        model.examples.multi_label,
    )
    columns = model.preparation.text_columns
    sheets = [reader.labelled(path, columns) for path in add or ()]
    for sheet in sheets:
        if all(label is None for label in sheet.labels):
            raise HandfulError(
                f"No row of {sheet.table.name} has a label. Fill in its label column."
            )
    pairs = [as_names(pair.split(_BETWEEN), "--rename") for pair in rename or ()]
    if any(len(pair) != 2 for pair in pairs):
        raise HandfulError("--rename takes two labels. Give the old name, and then the new one.")
    renames = [(old, _new_name(old, new, model.labels)) for old, new in pairs]
    renamed = {as_known(old, model.labels): new for old, new in renames}
    known = partial(as_known, known=[renamed.get(label, label) for label in model.labels])
    described = reader.descriptions(descriptions) if descriptions else {}
    change = Change(
        texts=[text for sheet in sheets for text in sheet.texts],
        labels=[map_labels(known, answer) for sheet in sheets for answer in sheet.labels],
        unlabelled=reader.texts(unlabelled, columns).texts if unlabelled else (),
        descriptions={known(label): text for label, text in described.items()},
        background=reader.background(background) if background else None,
        remove=remove or (),
        rename=renames,
        other=other,
    )
    taught = [model.labels[target] for target in model.examples.targets]
    added = [label for answer in change.labels for label in each_label(answer)]
    if not {*added} <= {*model.labels}:
        warn_of_slips([*taught, *added])
    result = updated(model, change, device, encoder) if changed else model
    if new := [label for label in result.labels if label not in model.labels]:
        say(f"New labels: {listed(new)}.")
    save_and_say(result, output or folder, no_examples)


def _new_name(old: Label, new: Label, labels: Sequence[Label]) -> Label:
    """As typed if it only respells the old one, and else as the model spells it."""
    known = as_known(new, labels)
    return new if isinstance(known, str) and known == as_known(old, labels) else known
