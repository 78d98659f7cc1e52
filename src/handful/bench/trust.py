"""Refusing, the catch-all label, finding wrong labels, and choosing rows, each by simulation."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np

from handful.bench.contenders import identity_of
from handful.bench.store import Figures, Store, code_digest, digest
from handful.bench.tables import markdown, mean_and_spread
from handful.bench.tasks import Rows, Task, labelled_rows
from handful.core.embedded import Embed
from handful.core.examples import gather
from handful.core.labels import Label, label_text
from handful.core.model import Model
from handful.tables.reader import Reader
from handful.workflow.checkpoints import frozen_encoder
from handful.workflow.fit import fit_model
from handful.workflow.options import FitOptions
from handful.workflow.predict import probabilities
from handful.workflow.report import diagnostics_of
from handful.workflow.suggest import first_rows, next_rows

_OTHER, _OTHER_SHARE, _FEWEST_TO_MERGE = "other", 0.4, 10
_SWAPPED, _LOOKED_AT = 0.1, 0.15


@dataclass(frozen=True)
class Outcome:
    task: str
    draw: int
    measure: str
    value: float


@dataclass(frozen=True)
class _Trial:
    task: Task
    fitting: FitOptions
    shots: int
    test: Rows
    labelled: Path | None
    embed: Embed

    @property
    def examples(self) -> Rows:
        return self.task.examples(self.shots, self.fitting.seed)

    @property
    def random(self) -> np.random.Generator:
        return np.random.default_rng(self.fitting.seed)

    def fit(self, rows: Rows, other: str | None = None) -> Model:
        return fit_model(
            gather(rows.texts, rows.labels), replace(self.fitting, other=other), None, self.embed
        )

    def accuracy(self, rows: Rows, other: str | None = None) -> float:
        answers = [rows.labels[0]] * len(self.test.texts)
        if len(set(rows.labels)) > 1:
            model = self.fit(rows, other)
            best = probabilities(model, self.test.texts, self.embed).argmax(axis=1)
            answers = [model.labels[at] for at in best]
        return float(np.mean([a == y for a, y in zip(answers, self.test.labels, strict=True)]))


def _abstention(trial: _Trial) -> Figures:
    if not (path := trial.task.folder / "out_of_scope.jsonl").exists():
        return {}
    model = trial.fit(trial.examples)
    texts = {"out-of-scope": Reader().texts(path).texts, "in-scope": trial.test.texts}
    return {
        f"Refused, {k}": 1 - float(model.scores(t, trial.embed).in_scope.mean())
        for k, t in texts.items()
    }


def _catch_all(trial: _Trial) -> Figures:
    """Some labels become one, in the examples and in the test."""
    labels = sorted(set(trial.examples.labels))
    if len(labels) < _FEWEST_TO_MERGE:
        return {}
    order = trial.random.permutation(len(labels))
    merged = {labels[at] for at in order[: round(_OTHER_SHARE * len(labels))]}
    rows, test = (
        Rows(each.texts, tuple(_OTHER if y in merged else label_text(y) for y in each.labels))
        for each in (trial.examples, trial.test)
    )
    score = replace(trial, test=test).accuracy
    return {"Catch-all as a topic": score(rows), "with --other": score(rows, _OTHER)}


def _mislabelled(trial: _Trial) -> Figures:
    """With the largest draw of up to 20 a label."""
    shots = max(k for k in range(1, max(20, trial.shots) + 1) if trial.task.draws(k))
    rows, random = replace(trial, shots=shots).examples, trial.random
    labels: list[Label] = list(rows.labels)
    swapped = random.permutation(len(labels))[: max(1, round(_SWAPPED * len(labels)))]
    for at in swapped:
        others = sorted(set(rows.labels) - {labels[at]})
        labels[at] = others[random.integers(len(others))]
    diagnostics = diagnostics_of(trial.fit(Rows(rows.texts, tuple(labels))), trial.embed)
    ranked = diagnostics.held_out.rows[np.argsort(diagnostics.label_probabilities, kind="stable")]
    seen = {diagnostics.examples.texts[at] for at in ranked[: round(_LOOKED_AT * len(labels))]}
    return {"Swapped labels found": float(np.mean([rows.texts[at] in seen for at in swapped]))}


def _suggestions(trial: _Trial) -> Figures:
    """As many rows as the draw has, taken from the pool with no regard to their labels."""
    if trial.labelled is None:
        return {}
    pool, seed = trial.task.labelled_pool(trial.labelled), trial.fitting.seed
    count, encoder = len(trial.examples.texts), frozen_encoder(trial.fitting)
    rounds = first_rows(encoder, pool.texts, max(2, count // 2), seed, (), trial.embed)
    known, rest = pool.select(rounds), max(1, count - len(rounds))
    if len(set(known.labels)) > 1:
        rounds += next_rows(trial.fit(known), pool.texts, rest, seed, (), trial.embed)
    else:
        rounds += first_rows(encoder, pool.texts, rest, seed, known.texts, trial.embed)
    chosen = {
        "Random rows": trial.random.permutation(len(pool.texts))[:count].tolist(),
        "Suggested": first_rows(encoder, pool.texts, count, seed, (), trial.embed),
        "in two rounds": rounds,
    }
    return {name: trial.accuracy(pool.select(rows)) for name, rows in chosen.items()}


EXPERIMENTS: dict[str, Callable[[_Trial], Figures]] = {
    "abstain": _abstention,
    "other": _catch_all,
    "mislabelled": _mislabelled,
    "suggest": _suggestions,
}


def run_trust(
    tasks: Sequence[Task],
    experiments: Sequence[str],
    fitting: FitOptions,
    shots: int,
    split: str,
    labelled: Path | None,
    store: Store,
) -> Iterator[Outcome]:
    """`labelled` holds the data that the tasks were drawn from, which labels their pools."""
    identity = [identity_of(fitting), code_digest("bench/trust", "insight"), shots, split, labelled]
    for task in tasks:
        test = labelled_rows(task.folder / f"{split}.jsonl")
        data = digest([path.read_bytes() for path in sorted(task.folder.glob("*.jsonl"))])
        for name, draw in product(experiments, task.draws(shots)):
            trial = _Trial(task, replace(fitting, seed=draw), shots, test, labelled, store.vectors)
            key = {"identity": identity, "data": data, "experiment": name, "draw": draw}
            title = f"{task.name}: {name}, draw {draw}"
            figures = store.result(title, key, partial(EXPERIMENTS[name], trial))
            yield from (Outcome(task.name, draw, *pair) for pair in figures.items())


def trust_table(outcomes: Sequence[Outcome]) -> str:
    measures = list(dict.fromkeys(outcome.measure for outcome in outcomes))

    def means(own: Sequence[Outcome]) -> list[str]:
        values = ([o.value for o in own if o.measure == measure] for measure in measures)
        return [mean_and_spread([float(np.mean(each))] if each else []) for each in values]

    tasks = dict.fromkeys(outcome.task for outcome in outcomes)
    rows = [[task, *means([o for o in outcomes if o.task == task])] for task in tasks]
    return markdown(["Task", *measures], [*rows, ["Mean", *means(outcomes)]])
