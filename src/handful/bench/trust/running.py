"""The loop that runs the trust experiments on a folder of tasks, and the table of their results."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np

from handful.bench.contenders import identity_of
from handful.bench.store import Store, code_digest, digest
from handful.bench.tables import grouped, markdown
from handful.bench.tasks import Task, labelled_rows, require_draws
from handful.bench.trust.on_examples import ON_EXAMPLES
from handful.bench.trust.on_the_pool import ON_THE_POOL
from handful.bench.trust.trial import Draw
from handful.core.errors import HandfulError, listed, option
from handful.learning.options import FitOptions


@dataclass(frozen=True)
class Outcome:
    task: str
    draw: int
    measure: str
    value: float


EXPERIMENTS = {**ON_EXAMPLES, **ON_THE_POOL}
_USUAL = ("abstain", "other", "mislabelled", "suggest")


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
    """Run these experiments, or else the usual ones.

    `labelled` holds the data that the tasks were drawn from, which gives their pools' true labels.
    """
    code = code_digest("bench/trust", "bench/audited", "actions", "insight", "project")
    identity = [identity_of(fitting), code, shots, split]
    if not labelled and (unable := [name for name in experiments if name in ON_THE_POOL]):
        raise HandfulError(
            f"The pool's true labels are needed for {listed(unable)}. Give the data that the tasks "
            f"were drawn from, with {option('labelled', 'DIR')}."
        )
    require_draws(tasks, [shots])
    experiments = experiments or [name for name in _USUAL if labelled or name not in ON_THE_POOL]
    for task in tasks:
        test = labelled_rows(task.folder / f"{split}.jsonl")
        folders = [task.folder, labelled / task.name] if labelled else [task.folder]
        files = (path for folder in folders for path in sorted(folder.glob("*.jsonl")))
        data = digest([path.read_bytes() for path in files])
        for name, draw in product(experiments, task.draws(shots)[:draws]):
            trial = Draw(task, replace(fitting, seed=draw), shots, test, labelled, store.vectors)
            key = {"identity": identity, "data": data, "experiment": name, "draw": draw}
            title = f"{task.name}: {name}, draw {draw}"
            figures = store.result(title, key, partial(EXPERIMENTS[name], trial))
            yield from (Outcome(task.name, draw, *pair) for pair in figures.items())


def trust_table(outcomes: Sequence[Outcome]) -> str:
    measures = list(dict.fromkeys(outcome.measure for outcome in outcomes))

    def means(group: Sequence[Outcome]) -> list[str]:
        values = ([o.value for o in group if o.measure == measure] for measure in measures)
        return [f"{100 * np.mean(each):.1f}" if each else "–" for each in values]

    rows = [[task, *means(group)] for task, group in grouped(outcomes, lambda o: o.task).items()]
    return markdown(["Task", *measures], [*rows, ["Mean", *means(outcomes)]])
