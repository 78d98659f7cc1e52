"""`handful evaluate`"""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from rich.console import Console
from rich.table import Column, Table
from typer import Argument

from handful.actions.tasks import read_labelled, read_texts
from handful.cli import options, shared
from handful.cli.agree import agreement_in_words
from handful.cli.console import plain, plain_table, print_json
from handful.core.dataset import Dataset
from handful.insight import evaluation
from handful.insight.agreement import agreement_of
from handful.learning.evaluate import evaluate_model
from handful.learning.load import load_model
from handful.tables.context import contexts_in

_SHOWN_CONFUSIONS = 10


def evaluate(
    folder: options.ModelFolder,
    test: Annotated[
        Path, Argument(metavar="TEST", help="Labelled rows that the model was not fitted on.")
    ],
    as_json: options.Json = False,
    device: options.Device = "auto",
    *,
    reader: shared.LabelsReader,
    embed: shared.Embedding,
) -> None:
    """Measure a saved model's accuracy on labelled rows.

    Rows that it was fitted on are left out. A second --label-column is compared with the first.
    """
    model = load_model(folder, device)
    reader = reader.for_model(model.last)
    agreement = None
    if len(reader.label_columns) == 2 and reader.kind.is_single:
        sheet, second = reader.split_by_question(read_texts(test, reader))
        agreement = agreement_of(sheet.labels, second.labels)
        dataset = Dataset.of(
            sheet.texts, sheet.labels, contexts=[*contexts_in(sheet.table, reader.context_columns)]
        )
    else:
        dataset = read_labelled(test, reader)
    figures = evaluate_model(model, dataset, embed)
    if as_json:
        between = {"between_columns": asdict(agreement)} if agreement else {}
        print_json(asdict(figures) | between)
        return
    _show(figures)
    if agreement:
        print(f"\nBetween the two label columns: {agreement_in_words(agreement)}")


def _show(figures: evaluation.Evaluation) -> None:
    summary = Table.grid("", Column(justify="right"), padding=(0, 2))
    summary.add_row("Rows", f"{figures.rows:,}")
    summary.add_row("Accuracy", f"{figures.accuracy:.1%}")
    summary.add_row("Macro F1", f"{figures.macro_f1:.1%}")
    if isinstance(figures, evaluation.MultiLabelEvaluation):
        summary.add_row("Micro F1", f"{figures.micro_f1:.1%}")
        summary.add_row("Hamming loss", f"{figures.hamming_loss:.3f}")
    if figures.kappa is not None:
        summary.add_row("Cohen's kappa", f"{figures.kappa:.3f}")
        summary.add_row("Krippendorff's alpha", f"{figures.alpha:.3f}")
    summary.add_row("Calibration error", f"{figures.ece:.3f}")

    per_label = _table(["label"], ["precision", "recall", "F1", "rows"])
    for row in figures.per_label:
        shares = (f"{share:.1%}" for share in (row.precision, row.recall, row.f1))
        per_label.add_row(plain(row.label), *shares, f"{row.support:,}")

    confused = _table(["label", "mistaken for"], ["rows"])
    for pair in figures.most_confused[:_SHOWN_CONFUSIONS]:
        confused.add_row(plain(pair.label), plain(pair.prediction), f"{pair.count:,}")
    coverage = _table([], ["--min-confidence", "rows answered", "accuracy"])
    for step in figures.coverage:
        coverage.add_row(f"{step.min_confidence:g}", f"{step.answered:.1%}", f"{step.accuracy:.1%}")
    mistakes: list[str | Table] = ["", confused] if figures.most_confused else []
    Console().print(summary, "", per_label, *mistakes, "", coverage)


def _table(words: list[str], numbers: list[str]) -> Table:
    return plain_table(*(Column(name, overflow="fold") for name in words), numbers=numbers)
