"""The accuracy that a model gains from corrections alone, typed in a sheet or given to `update`."""

import json
import tempfile
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from handful.actions.classify import classify, fit
from handful.actions.tasks import FitInputs
from handful.bench.contenders import identity_of
from handful.bench.store import Figures, Store, code_digest, digest
from handful.bench.whole_sheets import Outcome, WholeSheet, read_sheet, sheet_files, write_rows
from handful.core.dataset import Dataset
from handful.core.embedded import Embed
from handful.core.errors import HandfulError
from handful.core.examples import Example
from handful.core.labels import Label
from handful.core.model import Model
from handful.core.notices import suppress_notices
from handful.core.predictions import PredictOptions
from handful.exchange.destination import Destination
from handful.exchange.request import Request
from handful.learning.comparison import are_right
from handful.learning.fit import fit_model
from handful.learning.options import FitOptions
from handful.learning.update import Change, update_model


def run_corrections(
    folder: Path, start: int, split: str, draws: int, encoder: str, store: Store
) -> Iterator[Outcome]:
    """Learn and correct on each development sheet, and score on its test sheet.

    With the split "dev", the last two fifths of the development sheet take the test sheet's place.
    """
    fitting = FitOptions(encoder=encoder)
    code = code_digest("actions", "bench", "exchange")
    for file in sheet_files(folder, "dev"):
        sheet, scored = _learned_and_scored(file, split)
        if start >= len(sheet.texts):
            raise HandfulError(f"{sheet.name} has no row after the first {start:,}. Start lower.")
        for draw in range(draws):
            rows = sheet.select(np.roll(np.arange(len(sheet.texts)), -draw * start).tolist())
            key = {"code": code, "fit": identity_of(fitting), "start": start}
            key["data"] = digest([vars(rows), vars(scored)])
            measure = partial(_measure, rows, scored, start, fitting, store.vectors)
            figures = store.result(f"{sheet.name}, draw {draw}", key, measure)
            yield Outcome(sheet.name, draw, figures)


def _learned_and_scored(dev_file: Path, split: str) -> tuple[WholeSheet, WholeSheet]:
    """Return the rows to learn from, and other rows of the same sheet's folder to score on."""
    sheet = _read_single_labels(dev_file)
    if split != "dev":
        return sheet, _read_single_labels(dev_file.with_name(f"{split}.jsonl"))
    cut = len(sheet.texts) * 3 // 5
    return sheet.select(range(cut)), sheet.select(range(cut, len(sheet.texts)))


def _read_single_labels(file: Path) -> WholeSheet:
    sheet = read_sheet(file, file.parent.name)
    if not sheet.kind.is_single:
        raise HandfulError(f"This benchmark needs one label in every row, which {file} lacks.")
    return sheet


def _measure(
    sheet: WholeSheet, scored: WholeSheet, start: int, fitting: FitOptions, embed: Embed
) -> Figures:
    rows = list(map(Example, sheet.texts, sheet.answers))
    test = list(map(Example, scored.texts, scored.answers))
    labels = sorted({row.answer.labels[0] for row in rows})
    with suppress_notices():
        models = _correct_in_sheet(rows, labels, start, fitting, embed)
        if start:
            models |= _correct_by_update(rows, labels, start, fitting, embed)
    return {
        name: 100 * float(are_right(model, test, embed).mean()) for name, model in models.items()
    }


def _correct_in_sheet(
    rows: Sequence[Example], labels: Sequence[Label], start: int, fitting: FitOptions, embed: Embed
) -> dict[str, Model]:
    """Run `classify`, type the true label beside each wrong prediction, and fit again."""
    request = Request(labels=[*map(str, labels)], options=vars(fitting))
    inputs = FitInputs(embed=embed)
    with tempfile.TemporaryDirectory() as folder:
        path, output = Path(folder, "sheet.jsonl"), Path(folder, "labelled.jsonl")
        write_rows(path, [_as_json(row, at < start) for at, row in enumerate(rows)])
        _, (before,) = classify(path, request, Destination.of(output), inputs, PredictOptions())
        written = [json.loads(line) for line in output.read_bytes().splitlines()]
        for line, row in zip(written, rows, strict=True):
            if line["prediction"] not in (None, row.answer.labels[0]):
                line["label"] = row.answer.labels[0]
        write_rows(output, written)
        return {"In the sheet: before": before, "Corrected": fit(output, request, inputs)}


def _correct_by_update(
    rows: Sequence[Example], labels: Sequence[Label], start: int, fitting: FitOptions, embed: Embed
) -> dict[str, Model]:
    """Fit on the first rows with no pool, and update the model with the rest that it gets wrong."""
    examples = Dataset.of((), elsewhere=rows[:start], labels=dict.fromkeys(labels, ""))
    before = fit_model(examples, fitting, None, embed)
    is_right = are_right(before, rows[start:], embed)
    mistakes = [row for row, right in zip(rows[start:], is_right, strict=True) if not right]
    updated = update_model(before, Change(Dataset.of((), elsewhere=mistakes)), embed=embed)
    return {"Saved, without a pool: before": before, "Updated": updated}


def _as_json(row: Example, is_labelled: bool) -> dict[str, object]:
    return {"text": row.text, "label": row.answer.labels[0] if is_labelled else None}
