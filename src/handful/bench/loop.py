"""The time that each step of labelling takes: a second run, a new label and a cold start."""

import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import zip_longest
from pathlib import Path
from timeit import timeit

import numpy as np

from handful.bench.tables import markdown
from handful.bench.tasks import Rows
from handful.bench.whole_sheets import write_rows
from handful.core.dataset import Dataset
from handful.core.errors import HandfulError
from handful.core.labels import Label
from handful.learning.checkpoints import frozen_encoder
from handful.learning.options import FitOptions
from handful.learning.session import Session

_SHEET_ROWS, _SESSION_ROWS, _SESSION_LABELS = 5000, 10_000, 20
_SHOTS, _MORE_LABELS = 5, 10
_MANY_LABELS, _MANY_EXAMPLES = 300, 5000
_TRIES = 7
# This script uses only the public interface, so that it runs on every release.
_UPDATE = """
import json, sys, time, handful
texts, labels, known = json.load(sys.stdin)
model = handful.Classifier().fit(texts[:known], labels[:known], unlabelled=texts[known:])
start = time.perf_counter()
model.partial_fit([texts[known]], [labels[known]]).predict_proba(texts)
print(time.perf_counter() - start)
"""


@dataclass(frozen=True)
class LoopCost:
    job: str
    release: str
    seconds: float


def run_loop(rows: Rows, baseline: Path | None) -> Iterator[LoopCost]:
    """Time each job. `baseline` is a checkout of another release, to time beside."""
    if baseline and not (baseline / "src" / "handful").is_dir():
        raise HandfulError(f"{baseline} has no src/handful. Give the top folder of a checkout.")
    texts, labels, example_count = _sheet(rows, _SESSION_ROWS)
    update = f"`partial_fit` of one label, and `predict_proba` of {len(texts):,} rows"
    releases: dict[str, dict[str, str]] = {"this": {}}
    if baseline:
        releases[baseline.name] = {"PYTHONPATH": str(baseline.resolve() / "src")}
    for release, variables in releases.items():
        with tempfile.TemporaryDirectory() as folder:
            run = partial(_python, folder, {**variables, "HANDFUL_CACHE": folder})
            for job, seconds in _commands(run, Path(folder), rows):
                yield LoopCost(job, release, seconds)
            stdin = json.dumps([texts, labels, example_count])
            yield LoopCost(update, release, float(run("-c", _UPDATE, stdin=stdin)))
    yield _new_label(texts, labels, example_count)
    yield _new_label(*_large_codebook(rows))


def _new_label(texts: Sequence[str], labels: Sequence[Label], example_count: int) -> LoopCost:
    session = Session(frozen_encoder(FitOptions()), texts, FitOptions())
    session.read_rows(session.order)
    rounds = [
        Dataset.of(texts, [*labels[:n], *[None] * (len(texts) - n)])
        for n in range(example_count, example_count + _TRIES)
    ]
    session.calibrate(rounds[0])
    times = [timeit(partial(session.solve, dataset), number=1) for dataset in rounds]
    size = f"{len(texts):,} rows, {len(set(labels))} labels, {example_count:,} examples"
    return LoopCost(f"A new label in a session: {size}", "this", statistics.median(times))


def _large_codebook(rows: Rows) -> tuple[list[str], list[Label], int]:
    """Return a sheet like `_sheet`'s, with each label split at random until there are many."""
    order = np.random.default_rng(1).permutation(len(rows.texts))[:_SESSION_ROWS]
    rows = rows.select(order)
    parts = math.ceil(_MANY_LABELS / len(set(rows.labels)))
    labels: list[Label] = [f"{label} {at % parts}" for at, label in enumerate(rows.labels)]
    return [*rows.texts], labels, min(_MANY_EXAMPLES, len(labels) // 2)


def loop_table(costs: Sequence[LoopCost]) -> str:
    releases = list(dict.fromkeys(cost.release for cost in costs))
    cells = {(cost.job, cost.release): f"{cost.seconds:.2f}" for cost in costs}
    jobs = dict.fromkeys(cost.job for cost in costs)
    rows = [[job, *(cells.get((job, name), "–") for name in releases)] for job in jobs]
    return markdown(["Seconds", *releases], rows)


def _commands(run: Callable[..., str], folder: Path, rows: Rows) -> Iterator[tuple[str, float]]:
    texts, labels, example_count = _sheet(rows, _SHEET_ROWS)
    runs = {
        f"`classify` of {len(texts):,} rows": example_count,
        "Again, with ten more labels": example_count + _MORE_LABELS,
    }
    for job, count in runs.items():
        pairs = zip_longest(texts, labels[:count])
        write_rows(
            folder / "sheet.jsonl", ({"text": text, "label": label} for text, label in pairs)
        )
        before = _children_seconds()
        run("-m", "handful", "classify", "sheet.jsonl")
        yield f"{job}, CPU time", _children_seconds() - before
    run("-m", "handful", "fit", "sheet.jsonl", "-o", "model")
    answer = partial(run, "-m", "handful", "predict", "model", "--text", texts[0])
    times = [timeit(answer, number=1) for _ in range(_TRIES)]
    yield "A cold start of `handful predict`", statistics.median(times)


def _sheet(rows: Rows, size: int) -> tuple[list[str], list[Label], int]:
    """Return texts of the commonest labels, their labels, and how many come first as examples."""
    common = dict(Counter(rows.labels).most_common(_SESSION_LABELS))
    rows = rows.with_labels(common)
    examples = rows.draw(_SHOTS, 0)
    order = np.random.default_rng(1).permutation(len(rows.texts))
    rest = rows.select(order).without_texts(examples.texts)
    texts, labels = [*examples.texts, *rest.texts], [*examples.labels, *rest.labels]
    return texts[:size], labels[:size], len(examples.texts)


def _python(folder: str, variables: Mapping[str, str], *arguments: str, stdin: str = "") -> str:
    command, env = [sys.executable, *arguments], {**os.environ, **variables}
    ended = subprocess.run(
        command, input=stdin, capture_output=True, text=True, cwd=folder, env=env
    )
    if ended.returncode:
        raise HandfulError(f"A timed command failed: {ended.stderr.strip()[-300:]}")
    return ended.stdout


def _children_seconds() -> float:
    times = os.times()
    return times.children_user + times.children_system
