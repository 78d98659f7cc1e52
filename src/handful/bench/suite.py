"""The accuracy of each method on a folder of tasks, for `handful bench suite`."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from handful.bench.contenders import Contender, Fitted, contender
from handful.bench.plots import picture
from handful.bench.store import Figures, Store, digest
from handful.bench.tables import grouped, markdown, mean_and_spread
from handful.bench.tasks import POOLS, Rows, Task, Trial, make_trial, require_draws
from handful.core.errors import HandfulError, counted, listed, option
from handful.insight.evaluation import calibration_error
from handful.learning.options import FitOptions


@dataclass(frozen=True)
class Plan:
    """The runs to make: every task with every method, number of shots and kind of pool."""

    tasks: Sequence[Task]
    fittings: Sequence[FitOptions]
    shots: Sequence[int]
    pools: Sequence[str]
    draws: int
    split: str
    lopsided: Path | None = None
    background: Rows | None = None
    most_rows: int | None = None  # Each test set is cut down to this many rows.


@dataclass(frozen=True)
class Outcome:
    task: str
    method: str
    shots: int
    pool: str
    draw: int
    accuracy: float
    ece: float
    interval: Sequence[float] | None = None  # The fit's own interval for its accuracy.


def run_suite(plan: Plan, store: Store) -> Iterator[Outcome]:
    if unknown := [pool for pool in plan.pools if pool not in POOLS]:
        raise HandfulError(f"{option('pool')} is {listed(unknown)}. Choose from: {listed(POOLS)}.")
    require_draws(plan.tasks, plan.shots)
    entrants = [contender(fitting, plan.background, store.vectors) for fitting in plan.fittings]
    for task in plan.tasks:
        for entrant, shots, pool in product(entrants, plan.shots, plan.pools):
            if pool != "none" and not entrant.uses_pool:
                continue
            for draw in task.draws(shots)[: plan.draws]:
                trial = make_trial(
                    task, shots, draw, plan.split, pool, plan.lopsided, plan.most_rows
                )
                figures = store.result(
                    f"{task.name}: {entrant.name}, {shots}-shot, draw {draw}, pool {pool}",
                    {**entrant.identity, "seed": draw, "data": digest(asdict(trial))},
                    partial(_fit_and_score, entrant, trial, draw),
                )
                yield Outcome(task.name, entrant.name, shots, pool, draw, **figures)


def score(predictor: Any, trial: Trial) -> Figures:
    """Return the accuracy and calibration error of a fitted contender on the trial's test rows."""
    probabilities = predictor.probabilities(trial.test.texts)
    answers = [predictor.labels[best] for best in probabilities.argmax(axis=1)]
    right = np.array([a == y for a, y in zip(answers, trial.test.labels, strict=True)], float)
    return {
        "accuracy": float(np.average(right, weights=trial.weights)),
        "ece": calibration_error(probabilities.max(axis=1), right),
    }


def suite_table(outcomes: Sequence[Outcome]) -> str:
    """Tabulate the tasks, with a column for each method, number of shots and kind of pool."""
    tasks = list(dict.fromkeys(outcome.task for outcome in outcomes))
    groups = grouped(outcomes, _heading)
    columns = [_column(group, tasks) for group in groups.values()]
    summaries = "Mean", "Calibration error", "Interval holds", "Its median width"
    rows = zip([*tasks, *summaries], *columns, strict=True)
    return markdown(["Task", *groups], list(rows))


def draw_shots(outcomes: Sequence[Outcome], path: Path) -> None:
    """Plot the mean accuracy against the shots, over the tasks that every point has."""
    methods = grouped(outcomes, lambda o: f"{o.method}{_pool_in_words(o)}")
    lines = {name: grouped(group, lambda o: o.shots) for name, group in methods.items()}
    points = [point for line in lines.values() for point in line.values()]
    tasks = set.intersection(*({outcome.task for outcome in point} for point in points))
    with picture(path) as (axes,):
        for name, line in lines.items():
            shots = sorted(line)
            means = [np.mean([o.accuracy for o in line[k] if o.task in tasks]) for k in shots]
            axes.plot(shots, 100 * np.array(means), marker="o", label=name)
        ticks = sorted({outcome.shots for outcome in outcomes})
        axes.set_xscale("symlog", linthresh=1)  # A plain logarithmic axis has no place for 0.
        axes.set(xlabel="Examples a label", ylabel="Accuracy, %")
        axes.set_title(f"Mean of {counted(len(tasks), 'task')}")
        axes.set_xticks(ticks, map(str, ticks))
        axes.minorticks_off()
        axes.legend(frameon=False)


def _fit_and_score(entrant: Contender, trial: Trial, seed: int) -> Figures:
    model = entrant.fit(trial.examples, trial.pool, seed)
    estimate = model.model.first.head.estimate if isinstance(model, Fitted) else None
    return {**score(model, trial), "interval": estimate and [estimate.low, estimate.high]}


def _heading(outcome: Outcome) -> str:
    return f"{outcome.method}, {outcome.shots}-shot{_pool_in_words(outcome)}"


def _pool_in_words(outcome: Outcome) -> str:
    return "" if outcome.pool == "none" else f", {outcome.pool} pool"


def _column(group: Sequence[Outcome], tasks: Sequence[str]) -> list[str]:
    cells = [mean_and_spread([o.accuracy for o in group if o.task == task]) for task in tasks]
    # The mean over tasks counts only the draws that every task has.
    draws = grouped(group, lambda o: o.draw).values()
    means = [
        float(np.mean([o.accuracy for o in draw])) for draw in draws if len(draw) == len(tasks)
    ]
    cells += [mean_and_spread(means), f"{np.mean([o.ece for o in group]):.3f}"]
    if not (stated := [(o.accuracy, *o.interval) for o in group if o.interval]):
        return [*cells, "–", "–"]
    holding = sum(low <= accuracy <= high for accuracy, low, high in stated)
    width = 100 * np.median([high - low for _, low, high in stated])
    return [*cells, f"{holding} of {len(stated)}", f"{width:.0f}"]
