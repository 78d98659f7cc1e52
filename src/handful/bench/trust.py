"""Refusing, finding wrong labels, choosing rows, grouping and counting, each by simulation."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from importlib.util import find_spec
from itertools import product
from pathlib import Path

import numpy as np

from handful.bench import counting
from handful.bench.contenders import identity_of
from handful.bench.labelling import DECISIONS, loop_accuracies
from handful.bench.store import Figures, Store, code_digest, digest
from handful.bench.tables import markdown, mean_and_spread
from handful.bench.tasks import Rows, Task, labelled_rows
from handful.core.embedded import Embed
from handful.core.examples import gather
from handful.core.labels import Label, label_text, ordered
from handful.core.model import Model
from handful.core.preparation import Preparation
from handful.insight.findings import suspects
from handful.tables.reader import Reader
from handful.workflow.checkpoints import frozen_encoder
from handful.workflow.discover import discovered
from handful.workflow.fit import fit_model, fit_planned, plan_fit
from handful.workflow.options import FitOptions
from handful.workflow.predict import probabilities
from handful.workflow.report import diagnostics_of
from handful.workflow.suggest import first_rows, next_rows

_OTHER, _OTHER_SHARE, _FEWEST_TO_MERGE = "other", 0.4, 10
_SWAPPED, _LOOKED_AT = 0.1, 0.15
_WITHHELD, _REFUSED, _MOST_TOPICS, _ROUNDS, _ROUND = 0.25, 0.07, 20, 5, 40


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

    @property
    def pool(self) -> Rows:
        assert self.labelled is not None
        return self.task.labelled_pool(self.labelled)

    def fit_on_sheet(self, rows: Rows, sheet: Rows) -> Model:
        data = gather(rows.texts, rows.labels, sheet.texts)
        return fit_planned(plan_fit(data, self.fitting), data, Preparation(), self.embed, True)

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


def _neighbours(trial: _Trial) -> Figures:
    """Whole labels are withheld from the examples."""
    labels = ordered(trial.examples.labels)
    if len(labels) < _FEWEST_TO_MERGE:
        return {}
    gone = {
        labels[at] for at in trial.random.permutation(len(labels))[: round(_WITHHELD * len(labels))]
    }
    model = trial.fit(
        trial.examples.select(at for at, y in enumerate(trial.examples.labels) if y not in gone)
    )
    nearness = model.logits(trial.test.texts, trial.embed)[1].max(axis=1)
    is_new = np.array([label in gone for label in trial.test.labels])
    return {
        "Withheld refused": float(np.mean(nearness[is_new] < model.head.scope.threshold)),
        "others refused": float(np.mean(nearness[~is_new] < model.head.scope.threshold)),
        "withheld, at 7% of others": float(
            np.mean(nearness[is_new] < np.quantile(nearness[~is_new], _REFUSED))
        ),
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
    flagged = {suspect.text for suspect in suspects(diagnostics)}
    is_flagged = np.array([text in flagged for text in rows.texts])
    return {
        "Swapped labels found": float(np.mean([rows.texts[at] in seen for at in swapped])),
        "Swapped flagged": float(is_flagged[swapped].mean()),
        "True flagged": float(np.delete(is_flagged, swapped).mean()),
    }


def _suggestions(trial: _Trial) -> Figures:
    """As many rows as the draw has, taken from the pool with no regard to their labels."""
    pool, seed = trial.pool, trial.fitting.seed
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


def _rounds(trial: _Trial) -> Figures:
    """What is stated after five rounds of `suggest`, beside the truth on the rest of the sheet."""
    pool, seed = trial.pool, trial.fitting.seed
    known = first_rows(frozen_encoder(trial.fitting), pool.texts, _ROUND, seed, (), trial.embed)
    for _ in range(_ROUNDS - 1):
        known += next_rows(trial.fit(pool.select(known)), pool.texts, _ROUND, seed, (), trial.embed)
    rest = pool.select(sorted({*range(len(pool.texts))} - {*known}))
    model = trial.fit_on_sheet(pool.select(known), rest)
    scored, estimate = counting.scored_by(model, rest, trial.embed), model.head.estimate
    return {
        "Right": float(scored.right.mean()),
        "Mean confidence": float(scored.probabilities.max(axis=1).mean()),
        "Estimate withheld": float(estimate is None),
        **({"Stated": estimate.accuracy} if estimate else {}),
        "True labels flagged": len(suspects(diagnostics_of(model, trial.embed))) / len(known),
    }


def _groups(trial: _Trial) -> Figures:
    """A task with more labels is cut down to twenty. BERTopic's outliers form one group."""
    pool = trial.pool
    labels = ordered(pool.labels)
    kept = {labels[at] for at in trial.random.permutation(len(labels))[:_MOST_TOPICS]}
    pool, encoder = (
        pool.select(at for at, y in enumerate(pool.labels) if y in kept),
        frozen_encoder(trial.fitting),
    )
    found = {
        "`discover`": discovered(
            encoder, pool.texts, seed=trial.fitting.seed, embed=trial.embed
        ).assignments
    }
    if find_spec("bertopic"):
        from bertopic import BERTopic

        vectors = trial.embed(encoder, pool.texts).vectors()
        found["BERTopic"] = BERTopic(nr_topics=30).fit_transform([*pool.texts], vectors)[0]

    def purity(groups: Sequence[int | None]) -> float:
        pairs = Counter(zip(groups, pool.labels, strict=True)).most_common()
        return sum({group: count for (group, _), count in reversed(pairs)}.values()) / len(groups)

    return {name: purity(groups) for name, groups in found.items()}


def _counts(trial: _Trial, lopsided: bool = False, later: int = 0) -> Figures:
    sheet = counting.lopsided(trial.pool, trial.random) if lopsided else trial.pool
    scored = counting.scored_by(trial.fit_on_sheet(trial.examples, sheet), sheet, trial.embed)
    return counting.interval_figures(scored, trial.random, later)


def _thresholds(trial: _Trial) -> Figures:
    scored = counting.scored_by(trial.fit(trial.examples), trial.pool, trial.embed)
    return counting.threshold_figures(scored, trial.random)


def _workbench(trial: _Trial) -> Figures:
    encoder, settings, figures = (
        frozen_encoder(trial.fitting),
        trial.fitting.settings(),
        dict[str, float](),
    )
    for name, at_random in (("", False), ("Random, ", True)):
        found = loop_accuracies(encoder, trial.pool.sample(2000), settings, trial.embed, at_random)
        figures |= {f"{name}{count}": each for count, each in zip(DECISIONS, found, strict=False)}
    return figures


_ON_THE_POOL: dict[str, Callable[[_Trial], Figures]] = {
    "suggest": _suggestions,
    "rounds": _rounds,
    "discover": _groups,
    "count": _counts,
    "count-lopsided": partial(_counts, lopsided=True),
    "count-corrected": partial(_counts, later=100),
    "calibrate": _thresholds,
    "workbench": _workbench,
}
EXPERIMENTS: dict[str, Callable[[_Trial], Figures]] = {
    "abstain": _abstention,
    "other": _catch_all,
    "mislabelled": _mislabelled,
    "neighbours": _neighbours,
    **_ON_THE_POOL,
}
USUAL = ("abstain", "other", "mislabelled", "suggest")


def run_trust(
    tasks: Sequence[Task],
    experiments: Sequence[str],
    fitting: FitOptions,
    shots: int,
    split: str,
    labelled: Path | None,
    store: Store,
    draws: int,
) -> Iterator[Outcome]:
    """`labelled` holds the data that the tasks were drawn from, which labels their pools."""
    identity = [
        identity_of(fitting),
        code_digest("bench/trust", "bench/counting", "insight"),
        shots,
        split,
        labelled,
    ]
    experiments = [name for name in experiments if labelled or name not in _ON_THE_POOL]
    for task in tasks:
        test = labelled_rows(task.folder / f"{split}.jsonl")
        data = digest([path.read_bytes() for path in sorted(task.folder.glob("*.jsonl"))])
        for name, draw in product(experiments, task.draws(shots)[:draws]):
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
