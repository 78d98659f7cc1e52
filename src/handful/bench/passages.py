"""The benchmarks of topics with tones, and of subjects at the end of long texts."""

import json
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np

from handful.actions.classify import classify_rows
from handful.actions.tasks import task_of
from handful.bench.contenders import identity_of
from handful.bench.store import Figures, Store, code_digest, digest
from handful.bench.whole_sheets import Outcome, example_splits, sheet_files, write_rows
from handful.core.answers import AnswerKind
from handful.core.embedded import Embed
from handful.core.errors import HandfulError, listed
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
    """Score the topics and tones that are learned from `start` random rows of each sheet."""
    fitting = FitOptions(encoder=encoder)
    for name, draw, examples, rest in _draws(folder, split, start, draws, ("labels", "tones")):
        measure = partial(_measure_tones, examples, rest, fitting, store.vectors)
        yield _outcome(store, name, draw, fitting, [examples, rest], measure)


def run_long_texts(
    folder: Path, other: Path, start: int, split: str, draws: int, encoder: str, store: Store
) -> Iterator[Outcome]:
    """Put a third of each sheet's rows behind words from `other` texts, and label it both ways."""
    fitting, openings = FitOptions(encoder=encoder), _openings(other)
    for name, draw, examples, rest in _draws(folder, split, start, draws, ("label",)):
        measure = partial(_measure_buried, examples, rest, openings, fitting, store.vectors)
        yield _outcome(store, name, draw, fitting, [examples, rest, openings], measure)


def _draws(
    folder: Path, split: str, size: int, draws: int, keys: Sequence[str]
) -> Iterator[tuple[str, int, list[Row], list[Row]]]:
    """Yield each sheet's name with the number of a draw, its examples and the remaining rows."""
    for file in sheet_files(folder, split):
        rows = _rows_in(file, keys)
        if size >= len(rows):
            raise HandfulError(f"{file} has no row after the first {size:,}. Start lower.")
        for draw, (examples, rest) in enumerate(example_splits(rows, size, draws)):
            yield file.parent.name, draw, examples, rest


def _outcome(
    store: Store,
    name: str,
    draw: int,
    fitting: FitOptions,
    data: object,
    measure: Callable[[], Figures],
) -> Outcome:
    code = code_digest("bench/passages", "actions", "exchange", "project")
    key = {"code": code, "fit": identity_of(fitting), "case": [name, draw], "data": digest(data)}
    return Outcome(name, draw, store.result(f"{name}, draw {draw}", key, measure))


def _rows_in(file: Path, keys: Sequence[str] = ()) -> list[Row]:
    """Read a JSON Lines file, each row of which must have a text and these other keys."""
    needed = {"text", *keys}
    with suppress(ValueError):
        rows = [json.loads(line) for line in file.read_bytes().splitlines() if line.strip()]
        if all(isinstance(row, dict) and needed <= row.keys() for row in rows):
            return rows
    raise HandfulError(f"Each line of {file} must be a JSON object with {listed(sorted(needed))}.")


def _classify(
    examples: Iterable[Row],
    rest: Sequence[Row],
    labels: Iterable[str],
    kind: AnswerKind,
    fitting: FitOptions,
    embed: Embed,
) -> list[Prediction]:
    """Run `classify` on a sheet that holds nothing of the other rows but their texts."""
    keys = ("text", "label", "labels", "tones")
    rows = [{key: row[key] for key in keys if key in row} for row in examples]
    rows += [{"text": row["text"]} for row in rest]
    with tempfile.TemporaryDirectory() as folder, suppress_notices():
        path = Path(folder, "sheet.jsonl")
        write_rows(path, rows)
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
    """Return the micro F1 of topics, of topics with their tones, and of complaints, in per cent."""

    def f1(one: set[Any], other: set[Any]) -> float:
        return 200 * len(one & other) / max(len(one) + len(other), 1)

    ours, true = _mentions(predicted), _mentions(truth)
    topics = [{(row, label) for row, label, _ in side} for side in (ours, true)]
    negative = [{each for each in side if each[2] == "negative"} for side in (ours, true)]
    return {"Topics": f1(*topics), "Pairs": f1(ours, true), "Negative pairs": f1(*negative)}


def _mentions(rows: Sequence[Tones]) -> set[tuple[int, Any, str]]:
    """Return each row's number with each of its labels and tones. Mixed counts as negative."""
    return {
        (at, label, "negative" if tone == "mixed" else tone)
        for at, row in enumerate(rows)
        for label, tone in row.items()
    }


def _commonest(truth: Sequence[Tones]) -> Tones:
    """Return the baseline's one answer for all rows, which it takes from the true labels.

    It has as many of the commonest labels as an average row has, each with its commonest tone.
    """
    pairs = Counter(pair for row in truth for pair in row.items())
    labels = Counter(label for row in truth for label in row)
    tones = dict(pair for pair, _ in reversed(pairs.most_common()))
    labels_a_row = round(labels.total() / len(truth))
    return {label: tones[label] for label, _ in labels.most_common(labels_a_row)}


def _lies_in_its_sentence(row: Row, label: object, passage: str) -> bool:
    """Return whether the middle of a passage lies in a sentence that truly has this label."""
    middle = row["text"].find(passage) + len(passage) // 2
    return any(s["start"] <= middle < s["end"] and label in s["labels"] for s in row["passages"])


def _openings(file: Path) -> list[str]:
    """Cut the words of a file's texts into up to 30 openings of equal length."""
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

    labels = {row["label"] for row in (*examples, *rest)}
    versions = {"Plain": (examples, rest), "Buried": (buried(examples), buried(rest))}
    figures = {}
    for name, parts in versions.items():
        predictions = _classify(*parts, labels, AnswerKind.ONE, fitting, embed)
        right = np.array(
            [p.label == row["label"] for p, row in zip(predictions, rest, strict=True)]
        )
        figures[name] = 100 * float(right[::_BURIED_EVERY].mean())
    return figures
