"""`handful calibrate`"""

from pathlib import Path
from typing import Annotated

from rich.console import Console
from typer import Argument, Option

from handful.actions.tasks import read_labelled
from handful.cli import options, shared
from handful.cli.console import plain, plain_table, print_json, say
from handful.core.answers import AnswerKind
from handful.core.atomic import locked
from handful.core.errors import HandfulError, listed
from handful.heads.precision import fewest_rows
from handful.learning.calibrate import Calibrated, calibrate_model, random_sample
from handful.learning.load import load_model
from handful.storage.folder import require_replaceable, save_model


def calibrate(
    folder: options.ModelFolder,
    sample: Annotated[
        Path,
        Argument(metavar="SAMPLE", help="Labelled rows drawn at random, or a sheet with an audit."),
    ],
    target_precision: Annotated[
        float,
        Option(metavar="SHARE", help="The share of answers that must be right, such as 0.95."),
    ],
    each_label: Annotated[
        bool, Option("--each-label", help="Reach it for every label, not only over all answers.")
    ] = False,
    output: Annotated[
        Path | None, Option("--output", "-o", help="Save it here, and leave MODEL as it is.")
    ] = None,
    as_json: options.Json = False,
    device: options.Device = "auto",
    *,
    reader: shared.LabelsReader,
    embed: shared.Embedding,
) -> None:
    """Set the threshold at which a model reaches a target precision.

    From then on, it gives no label to a text below that confidence.
    """
    with locked(output or folder):
        model = load_model(folder, device)
        require_replaceable(output or folder)
        dataset = read_labelled(sample, reader.for_model(model.last))
        if not dataset.labelled:
            raise HandfulError(
                f"No row of {sample} has a label. Label a random sample of its rows."
            )
        rows = random_sample(model, dataset, embed)
        model, calibrated = calibrate_model(model, rows, target_precision, embed, each_label)
        save_model(model, output or folder)
    if as_json:
        print_json(calibrated)
    else:
        _show(calibrated, each_label)
    if each_label:
        threshold, answerer = "each label's threshold", "a label"
    else:
        threshold, answerer = f"a confidence of {calibrated.chosen.min_confidence:.5f}", "the model"
    say(
        f"Saved {output or folder}. It abstains below {threshold}, and answers about "
        f"{calibrated.chosen.answered:.0%} of rows like these. Nine times in ten, "
        f"{target_precision:.1%} or more of {answerer}'s answers are right."
    )
    _say_weak_labels(calibrated, target_precision, dataset.kind)


def _say_weak_labels(calibrated: Calibrated, target_precision: float, kind: AnswerKind) -> None:
    """Name the labels that are never predicted, and those whose precision misses the target."""
    if never := [each.label for each in calibrated.labels if each.min_confidence is None]:
        say(f"It never answers {listed(never)}.")
    answered = (each for each in calibrated.labels if each.answers)
    if weak := [each for each in answered if (each.precision or 0) < target_precision]:
        figures = listed(f"{each.label} ({each.precision:.0%})" for each in weak)
        has_enough = all(each.answers >= fewest_rows(target_precision) for each in weak)
        how = "add --each-label" if has_enough else "label a larger sample, and add --each-label"
        fix = f" To reach it for every label, {how}." if kind.is_single else ""
        say(f"Some labels fall short of that: {figures}.{fix}")


def _show(calibrated: Calibrated, each_label: bool) -> None:
    table = plain_table(numbers=("threshold", "rows answered", "precision", "assured", ""))
    chosen = [] if each_label else [calibrated.chosen]
    for step in sorted({*calibrated.curve, *chosen}, key=lambda step: step.answered):
        shares = (f"{share:.1%}" for share in (step.answered, step.precision, step.assured))
        table.add_row(f"{step.min_confidence:.5f}", *shares, "chosen" if step in chosen else "")
    Console().print(table)
    table = plain_table("label", numbers=("threshold", "answers", "precision", "assured"))
    for row in calibrated.labels:
        threshold = "never" if row.min_confidence is None else f"{row.min_confidence:.5f}"
        shares = (f"{share:.1%}" if row.answers else "" for share in (row.precision, row.assured))
        table.add_row(plain(row.label), threshold, f"{row.answers:,}", *shares)
    Console().print("", table)
    say("The assured precision allows for chance: new rows reach it nine times in ten.")
