"""`handful update`"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated

from typer import Option

from handful.actions.tasks import Extras, read_labelled, read_pool
from handful.cli import options, shared
from handful.cli.command import pairs_in
from handful.cli.console import say
from handful.cli.next_step import plain_command
from handful.cli.saving import save_and_say
from handful.core.atomic import locked
from handful.core.balance import parse_balance
from handful.core.codebook import Codebook
from handful.core.dataset import Dataset
from handful.core.embedded import embed_uncached
from handful.core.errors import HandfulError, counted, listed
from handful.core.labels import Label
from handful.core.model import Model
from handful.core.notices import warn
from handful.core.privacy import note_read
from handful.core.spelling import typed_labels
from handful.learning.comparison import Comparison, compare_models
from handful.learning.load import load_model
from handful.learning.update import Change, match_labels, update_model
from handful.storage.folder import require_replaceable
from handful.storage.previous import keep_previous, previous_of, restore_previous
from handful.tables.reader import Reader

_AMPLE_ROWS = 100  # A comparison on fewer rows comes with a caution.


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
    test: Annotated[
        Path | None,
        Option(metavar="FILE", help="Labelled rows on which to compare the old model and the new."),
    ] = None,
    restore: Annotated[
        bool, Option("--restore", help="Go back to the model before the last update.")
    ] = False,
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
    named = typed_labels(labels or ())
    changed = add or remove or rename or any(extras) or descriptions or named or other or balance
    if restore:
        if changed or no_examples or output or test:
            raise HandfulError("--restore goes with no other option, not even -o. Give it alone.")
        restore_previous(folder)
        say(
            f"Restored the earlier model in {folder}. The one that it replaced is in "
            f"{previous_of(folder)}."
        )
        return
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
        test_rows = read_labelled(test, reader) if test else None
        descriptions_by_label: dict[Label, str] = dict.fromkeys(named, "")
        descriptions_by_label |= {entry.label: entry.description for entry in entries}
        added = _additions(datasets, descriptions_by_label, extras, reader)
        renames = pairs_in(rename, "--rename")
        change = Change(added, remove or (), renames, other, parse_balance(balance))
        result = model
        if changed:
            result = update_model(model, match_labels(change, model.last), device, encoder, embed)
        known = {*model.labels, *(new for _, new in change.rename)}
        if new := [label for label in result.labels if label not in known]:
            say(f"New labels: {listed(new)}.")
        comparison = compare_models(model.last, result.last, test_rows, result.last.reusing(embed))
        is_only_adding = not (output or no_examples or other or balance or any(extras))
        if is_only_adding and _training_data(model.last) == _training_data(result.last):
            say(
                f"{folder} has learned all of that already, so nothing was changed. It has "
                f"{counted(len(result.labels), 'label')}."
            )
            return
        previous = None if no_examples else keep_previous(output or folder)
        save_and_say(result, output or folder, no_examples)
        if changed:
            _say_comparison(comparison)
        if previous:
            command = plain_command("update", output or folder, "--restore")
            say(f"The earlier model is kept in {previous}. To go back to it: {command}")


def _additions(
    datasets: Sequence[Dataset], descriptions: Mapping[Label, str], extras: Extras, reader: Reader
) -> Dataset:
    """Gather all that an update adds: examples, labels, unlabelled texts and a background."""
    pools = [read_pool(extras.unlabelled, reader)] if extras.unlabelled else []
    pools += datasets
    return Dataset.of(
        (),
        elsewhere=[row for dataset in datasets for row in dataset.labelled],
        unlabelled=[text for dataset in pools for text in dataset.pool],
        unlabelled_contexts=[context for dataset in pools for context in dataset.pool_contexts],
        labels=descriptions,
        background=reader.background(extras.background) if extras.background else None,
    )


def _training_data(model: Model) -> tuple[object, ...]:
    """Return all that a model has learned from, in a form that can be compared."""
    examples = model.examples
    pool = list(model.pool.keys)
    return model.labels, examples.rows(), examples.descriptions, examples.contexts, pool


def _say_comparison(comparison: Comparison) -> None:
    parts = {
        "test rows": comparison.test,
        "earlier examples, each held out in turn": comparison.earlier,
        "added rows, each held out in turn": comparison.added,
    }
    measured = {rows: figures for rows, figures in parts.items() if figures}
    for rows, figures in measured.items():
        say(
            f"On the {figures.rows:,} {rows}, the old model had {figures.before:.1%} right, and "
            f"the new one has {figures.after:.1%}."
        )
    if measured and max(figures.rows for figures in measured.values()) < _AMPLE_ROWS:
        say("With so few rows, a change of up to ten points may be chance.")
    if any(figures.is_clearly_worse for figures in measured.values()):
        warn("The new model is clearly worse than the old. Check what you gave it.")
    if not measured:
        say("To compare a new model with the old, give --test a file of other labelled rows.")
