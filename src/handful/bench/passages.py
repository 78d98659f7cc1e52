"""Topics with tones, the passages behind them, and subjects at the end of long texts."""

import json
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import cycle, product
from pathlib import Path
from typing import Any

import numpy as np

from handful.actions.classify import classify_rows
from handful.actions.tasks import task_of
from handful.bench.contenders import identity_of
from handful.bench.store import Figures, Store, code_digest, digest
from handful.bench.whole_sheets import Outcome
from handful.core.answers import AnswerKind
from handful.core.embedded import Embed
from handful.core.errors import HandfulError
from handful.core.notices import suppress_notices
from handful.core.predictions import Prediction, PredictOptions
from handful.exchange.opening import open_work
from handful.exchange.request import Request
from handful.learning.options import FitOptions

Row = Mapping[str, Any]
Tones = Mapping[Any, str]
_OTHER_WORDS, _BURIED_EVERY = 300, 3


def run_tones(
    folder: Path, start: int, split: str, draws: int, encoder: str, store: Store
) -> Iterator[Outcome]:
    """Label each sheet's rows from its first few, beside the commonest labels and tones."""
    fitting = FitOptions(encoder=encoder)
    for name, rows in _sheets_in(folder, split).items():
        for draw in range(draws if start else 1):
            examples, rest = _split_off(rows, start, draw)
            measure = partial(_measure_tones, examples, rest, fitting, store.vectors)
            yield Outcome(name, draw, _stored(store, name, draw, fitting, [rows, start], measure))


def run_long_texts(
    folder: Path, other: Path, start: int, split: str, draws: int, encoder: str, store: Store
) -> Iterator[Outcome]:
    """Put a third of each sheet's rows behind words from `other` texts, and label it both ways."""
    fitting, openings = FitOptions(encoder=encoder), _openings(other)
    for (name, rows), draw in product(_sheets_in(folder, split).items(), range(draws)):
        examples, rest = _split_off(rows, start, draw)
        measure = partial(_measure_buried, examples, rest, openings, fitting, store.vectors)
        yield Outcome(
            name, draw, _stored(store, name, draw, fitting, [rows, openings, start], measure)
        )


def _stored(
    store: Store, title: str, draw: int, fitting: FitOptions, data: Any, run: Any
) -> Figures:
    code = code_digest("bench/passages", "actions", "exchange", "project")
    key = {"code": code, "fit": identity_of(fitting), "case": [title, draw], "data": digest(data)}
    return store.result(f"{title}, draw {draw}", key, run)


def _sheets_in(folder: Path, split: str) -> dict[str, list[Row]]:
    if not (files := sorted(folder.glob(f"*/{split}.jsonl"))):
        raise HandfulError(f"{folder} holds no sheet. Give each a folder with {split}.jsonl in it.")
    return {file.parent.name: _rows_in(file) for file in files}


def _rows_in(file: Path) -> list[Row]:
    return [json.loads(line) for line in file.read_bytes().splitlines()]


def _split_off(rows: Sequence[Row], size: int, draw: int) -> tuple[list[Row], list[Row]]:
    """The sheet is in random order, so each run of its rows is a random sample."""
    start, end = draw * size, (draw + 1) * size
    return [*rows[start:end]], [*rows[:start], *rows[end:]]


def _classify(
    examples: Iterable[Row],
    rest: Sequence[Row],
    labels: Iterable[str],
    kind: AnswerKind,
    fitting: FitOptions,
    embed: Embed,
) -> list[Prediction]:
    """Run `classify` on a sheet that holds nothing of the other rows but their texts."""
    given = (
        {k: row[k] for k in ("text", "label", "labels", "tones") if k in row} for row in examples
    )
    rows = [*given, *({"text": row["text"]} for row in rest)]
    with tempfile.TemporaryDirectory() as folder, suppress_notices():
        (path := Path(folder, "sheet.jsonl")).write_text("\n".join(map(json.dumps, rows)), "utf-8")
        work = open_work(path, Request(kind=kind, labels=sorted(labels), options=vars(fitting)))
        ((_, predictions),) = classify_rows([task_of(work, work.dataset)], PredictOptions(), embed)
    return predictions[-len(rest) :]


def _measure_tones(
    examples: Sequence[Row], rest: Sequence[Row], fitting: FitOptions, embed: Embed
) -> Figures:
    truth = [row["tones"] for row in rest]
    labels = {label for row in (*examples, *rest) for label in row["labels"]}
    predictions = _classify(examples, rest, labels, AnswerKind.TONES, fitting, embed)
    figures = _f1_scores([prediction.tones for prediction in predictions], truth)
    baseline = _f1_scores([_commonest(truth)] * len(truth), truth)
    figures |= {f"Commonest: {name.lower()}": score for name, score in baseline.items()}
    figures["Labels a row"] = float(np.mean([len(each.tones) for each in predictions]))
    figures["True labels a row"] = float(np.mean([*map(len, truth)]))
    hits = [
        _lies_in_its_sentence(row, label, passage)
        for row, prediction in zip(rest, predictions, strict=True)
        for label, passage in prediction.passages.items()
        if "passages" in row and label in row["labels"]
    ]
    return figures | ({"Right passage": 100 * float(np.mean(hits))} if hits else {})


def _f1_scores(predicted: Sequence[Tones], truth: Sequence[Tones]) -> Figures:
    """Micro F1, in per cent. A mixed tone counts as negative."""
    ours, theirs = (
        {
            (at, y, tone.replace("mixed", "negative"))
            for at, row in enumerate(rows)
            for y, tone in row.items()
        }
        for rows in (predicted, truth)
    )

    def f1(one: set[Any], other: set[Any]) -> float:
        return 200 * len(one & other) / max(len(one) + len(other), 1)

    return {
        "Topics": f1(*({pair[:2] for pair in side} for side in (ours, theirs))),
        "Pairs": f1(ours, theirs),
        "Negative pairs": f1(*({p for p in side if p[2] == "negative"} for side in (ours, theirs))),
    }


def _commonest(truth: Sequence[Tones]) -> Tones:
    """It is told how many labels a row has, the commonest ones, and the commonest tone of each."""
    pairs = Counter(pair for row in truth for pair in row.items())
    labels = Counter(label for row in truth for label in row)
    tones = dict(pair for pair, _ in reversed(pairs.most_common()))
    return {y: tones[y] for y, _ in labels.most_common(round(labels.total() / len(truth)))}


def _lies_in_its_sentence(row: Row, label: object, passage: str) -> bool:
    middle = row["text"].find(passage) + len(passage) // 2
    return any(s["start"] <= middle < s["end"] and label in s["labels"] for s in row["passages"])


def _openings(file: Path) -> list[str]:
    words = " ".join(row["text"] for row in _rows_in(file)[:400]).split()
    starts = range(0, len(words) - _OTHER_WORDS, _OTHER_WORDS)[:30]
    if not starts:
        raise HandfulError(f"{file} has under {_OTHER_WORDS} words. Give more texts.")
    return [" ".join(words[at : at + _OTHER_WORDS]).rstrip(".") + "." for at in starts]


def _measure_buried(
    examples: Sequence[Row],
    rest: Sequence[Row],
    openings: Sequence[str],
    fitting: FitOptions,
    embed: Embed,
) -> Figures:
    def buried(rows: Sequence[Row]) -> list[Row]:
        long, others = [*rows], cycle(openings)
        for at in range(0, len(rows), _BURIED_EVERY):
            long[at] = {**rows[at], "text": f"{next(others)} {rows[at]['text']}"}
        return long

    labels, figures = {row["label"] for row in (*examples, *rest)}, {}
    for name, parts in {
        "Plain": (examples, rest),
        "Buried": (buried(examples), buried(rest)),
    }.items():
        predictions = _classify(*parts, labels, AnswerKind.ONE, fitting, embed)
        right = np.array(
            [p.label == row["label"] for p, row in zip(predictions, rest, strict=True)]
        )
        figures[name] = 100 * float(right[::_BURIED_EVERY].mean())
    return figures
