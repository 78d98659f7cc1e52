"""What a model gains from being given only its own mistakes, by `update` and in the sheet."""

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
from handful.bench.whole_sheets import Outcome, WholeSheet, read_sheets
from handful.core.answers import AnswerKind
from handful.core.dataset import Dataset
from handful.core.embedded import Embed
from handful.core.errors import HandfulError
from handful.core.examples import Example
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
    fitting, code = FitOptions(encoder=encoder), code_digest("actions", "bench", "exchange")
    for sheet, scored in zip(
        *(read_sheets([folder], s, kind=AnswerKind.ONE) for s in ("dev", split)), strict=True
    ):
        if split == "dev":
            cut = len(sheet.texts) * 3 // 5
            sheet, scored = sheet.select(range(cut)), sheet.select(range(cut, len(sheet.texts)))
        if start >= len(sheet.texts):
            raise HandfulError(f"{sheet.name} has no row after the first {start:,}. Start lower.")
        for draw in range(draws):
            rows = sheet.select(np.roll(np.arange(len(sheet.texts)), -draw * start).tolist())
            key = {"code": code, "fit": identity_of(fitting), "start": start}
            key["data"] = digest([vars(rows), vars(scored)])
            measure = partial(_measure, rows, scored, start, fitting, store.vectors)
            yield Outcome(
                sheet.name, draw, store.result(f"{sheet.name}, draw {draw}", key, measure)
            )


def _measure(
    sheet: WholeSheet, scored: WholeSheet, start: int, fitting: FitOptions, embed: Embed
) -> Figures:
    rows, test = ([*map(Example, each.texts, each.answers)] for each in (sheet, scored))
    labels = dict.fromkeys(sorted({row.answer.labels[0] for row in rows}), "")
    with suppress_notices(), tempfile.TemporaryDirectory() as folder:
        request = Request(labels=[*map(str, labels)], options=vars(fitting))
        path, output = Path(folder, "sheet.jsonl"), Path(folder, "labelled.jsonl")
        _write(path, [_as_json(row, at < start) for at, row in enumerate(rows)])
        inputs = FitInputs(embed=embed)
        _, (in_sheet,) = classify(path, request, Destination.of(output), inputs, PredictOptions())
        written = [json.loads(line) for line in output.read_bytes().splitlines()]
        for line, row in zip(written, rows, strict=True):
            if line["prediction"] not in (None, row.answer.labels[0]):
                line["label"] = row.answer.labels[0]
        _write(output, written)
        models = {"In the sheet: before": in_sheet, "Corrected": fit(output, request, inputs)}
        if start:
            saved = fit_model(
                Dataset.of((), elsewhere=rows[:start], labels=labels), fitting, None, embed
            )
            is_right = are_right(saved, rows[start:], embed)
            mistakes = [row for row, right in zip(rows[start:], is_right, strict=True) if not right]
            updated = update_model(saved, Change(Dataset.of((), elsewhere=mistakes)), embed=embed)
            models |= {"Saved, without a pool: before": saved, "Updated": updated}
    return {
        name: 100 * float(are_right(model, test, embed).mean()) for name, model in models.items()
    }


def _as_json(row: Example, is_labelled: bool) -> dict[str, object]:
    return {"text": row.text, "label": row.answer.labels[0] if is_labelled else None}


def _write(path: Path, lines: Sequence[object]) -> None:
    path.write_text("\n".join(map(json.dumps, lines)), encoding="utf-8")
