"""The experiments on the pool: choosing rows, grouping, counting and calibrating.

The pool's true labels stand in for the person.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from importlib.util import find_spec

from handful.bench.store import Figures
from handful.bench.trust import counting
from handful.bench.trust.trial import Draw
from handful.core.errors import HandfulError
from handful.core.labels import ordered
from handful.insight.label_checks import suspects
from handful.learning.checkpoints import frozen_encoder
from handful.learning.discover import GroupOptions, discover_groups
from handful.learning.report import diagnostics_of
from handful.learning.suggest import first_rows, next_rows

_MOST_TOPICS, _ROUNDS, _ROUND = 20, 5, 40


def _suggestions(trial: Draw) -> Figures:
    """Compare the rows from `suggest` with random ones, taking as many as the draw has examples."""
    pool, seed = trial.pool, trial.fitting.seed
    count, encoder = len(trial.examples.texts), frozen_encoder(trial.fitting)
    rounds = first_rows(encoder, pool.texts, max(2, count // 2), seed, (), trial.embed)
    labelled, rest = pool.select(rounds), max(1, count - len(rounds))
    if len(set(labelled.labels)) > 1:
        rounds += next_rows(trial.fit(labelled), pool.texts, rest, seed, (), trial.embed)
    else:
        rounds += first_rows(encoder, pool.texts, rest, seed, labelled.texts, trial.embed)
    chosen = {
        "Random rows": trial.random.permutation(len(pool.texts))[:count].tolist(),
        "Suggested": first_rows(encoder, pool.texts, count, seed, (), trial.embed),
        "in two rounds": rounds,
    }
    return {name: trial.accuracy(pool.select(rows)) for name, rows in chosen.items()}


def _rounds(trial: Draw) -> Figures:
    """Compare what a model states after five rounds of `suggest` with its true accuracy."""
    pool, seed = trial.pool, trial.fitting.seed
    if len(pool.texts) <= _ROUNDS * _ROUND:
        raise HandfulError(
            f"The rounds label {_ROUNDS * _ROUND} rows, which would leave none of the pool of "
            f"{trial.task.name} to score. Give the task more unlabelled texts."
        )
    labelled = first_rows(frozen_encoder(trial.fitting), pool.texts, _ROUND, seed, (), trial.embed)
    for _ in range(_ROUNDS - 1):
        labelled += next_rows(
            trial.fit(pool.select(labelled)), pool.texts, _ROUND, seed, (), trial.embed
        )
    rest = pool.select(sorted({*range(len(pool.texts))} - {*labelled}))
    model = trial.fit_on_sheet(pool.select(labelled), rest)
    scored, estimate = counting.score_rows(model, rest, trial.embed), model.head.estimate
    return {
        "Right": float(scored.right.mean()),
        "Mean confidence": float(scored.probabilities.max(axis=1).mean()),
        "Estimate withheld": float(estimate is None),
        **({"Stated": estimate.accuracy} if estimate else {}),
        "True labels flagged": len(suspects(diagnostics_of(model, trial.embed))) / len(labelled),
    }


def _groups(trial: Draw) -> Figures:
    """Measure the purity of the groups from `discover`, and of BERTopic's if it is installed.

    A task is cut down to at most twenty labels. BERTopic's outliers count as one group.
    """
    pool = trial.pool
    labels = ordered(pool.labels)
    kept = {labels[at] for at in trial.random.permutation(len(labels))[:_MOST_TOPICS]}
    pool, encoder = pool.with_labels(kept), frozen_encoder(trial.fitting)
    options = GroupOptions(seed=trial.fitting.seed)
    discovered = discover_groups(encoder, pool.texts, options=options, embed=trial.embed)
    groupings = {"`discover`": discovered.assignments}
    if find_spec("bertopic"):
        from bertopic import BERTopic

        vectors = trial.embed(encoder, pool.texts).vectors()
        groupings["BERTopic"] = BERTopic(nr_topics=30).fit_transform([*pool.texts], vectors)[0]

    def purity(groups: Sequence[int | None]) -> float:
        """Return the share of the rows that have their group's commonest true label."""
        largest: Counter[int | None] = Counter()
        for (group, _), count in Counter(zip(groups, pool.labels, strict=True)).items():
            largest[group] = max(largest[group], count)
        return largest.total() / len(groups)

    return {name: purity(groups) for name, groups in groupings.items()}


def _counts(trial: Draw, lopsided: bool = False, corrections: int = 0) -> Figures:
    sheet = counting.make_lopsided(trial.pool, trial.random) if lopsided else trial.pool
    return counting.interval_figures(counting.audits_of(trial, sheet, corrections))


def _thresholds(trial: Draw) -> Figures:
    model = trial.fit(trial.examples)
    return counting.calibration_figures(model, trial.pool, trial.embed, trial.random)


ON_THE_POOL: dict[str, Callable[[Draw], Figures]] = {
    "suggest": _suggestions,
    "rounds": _rounds,
    "discover": _groups,
    "count": _counts,
    "count-lopsided": partial(_counts, lopsided=True),
    "count-corrected": partial(_counts, corrections=100),
    "calibrate": _thresholds,
}
