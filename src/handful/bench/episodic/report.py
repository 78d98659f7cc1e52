"""The paper's table 2, the gain from each addition, the confused labels, and the search."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from handful.bench.episodic.profiles import LEARNED, SETTINGS, published
from handful.bench.episodic.results import Result
from handful.bench.plots import picture
from handful.bench.statistics import half_interval, paired_bootstrap, paired_gain
from handful.bench.tables import (
    ModelNames,
    encoder_name,
    figure_or_dash,
    grouped,
    markdown,
    paragraphs,
    prose,
)
from handful.core.arrays import Floats

_LEGEND = (
    "Accuracy in points, with its 95% interval over episodes and the paper's figure in "
    "parentheses. By a paired bootstrap at p < 0.05, * is better than the plain learner, and † "
    "than +de. A number such as [1] stands for the settings that depart from the paper's, which "
    "are listed below the tables. Only runs with the same settings and episodes are compared."
)
_SIGNIFICANT = 0.05
_COLUMNS = [f"{ways}-way {shots}-shot" for ways, shots in SETTINGS]


class _Row(NamedTuple):
    """What the results in one row of a table share. They differ only in their training's seed."""

    variant: str
    encoder: str
    changes: str
    test_hash: str


Rows = dict[_Row, list[Result]]


def episodic_tables(results: Sequence[Result]) -> str:
    parts = ["## Ohashi et al.", prose(_LEGEND)]
    names = ModelNames()
    for dataset, of_dataset in grouped(results, lambda r: r.dataset).items():
        rows = grouped(of_dataset, lambda r: _Row(r.variant, r.encoder, r.changes, r.test_hash))
        parts += [f"### {dataset}", _accuracies(rows, names)]
        parts += ["How each was trained and tested:", _trainings(rows, names)]
        if gains := _gains(rows, names):
            parts += ["Gains in points, paired by episode:", gains]
        if finder := next((result for result in of_dataset if result.pairs), None):
            title = "Queries of the most alike labels that were given the other one, %:"
            parts += [title, _alike(rows, finder, names)]
        parts.append(names.key())
    return paragraphs(*parts)


def draw_search(results: Sequence[Result], folder: Path) -> None:
    """Plot each candidate's validation accuracy during its training, for the first seed."""
    firsts = [result for result in results if result.search and result.seed == 0]
    if not (datasets := grouped(firsts, lambda r: r.dataset)):
        return
    with picture(folder / "episodic-search.png", len(datasets), (5.6, 4.6)) as panels:
        for axes, dataset in zip(panels, datasets, strict=True):
            for result in (r for r in datasets[dataset] if r.variant != "r2d2"):
                learner, *additions = result.variant.split("+")
                colour = f"C{LEARNED.index(learner) // 3}"
                layers = re.findall(r"trained_layers=(\d+)", result.changes)
                name = result.variant + "".join(f", {count} layers" for count in layers)
                style = {
                    "color": colour,
                    "linestyle": ["-", "--", ":"][len(additions)],
                    "marker": "." if layers else "",
                }
                for rank, candidate in enumerate(result.search):
                    emphasis = {"label": name} if rank == 0 else {"alpha": 0.25}
                    axes.plot(candidate.steps, 100 * np.array(candidate.curve), **style, **emphasis)
            axes.set(xlabel="Training episodes (faint: candidates that lost)", title=dataset)
            axes.set_ylabel("Validation accuracy, %")
            if axes.get_legend_handles_labels()[0]:
                axes.legend(frameon=False, ncols=3, fontsize=8, loc="lower right")


def _accuracies(rows: Rows, names: ModelNames) -> str:
    lines = []
    for row, results in rows.items():
        accuracies = np.mean([result.accuracies for result in results], axis=0)
        cells = []
        for setting, (scores, marks) in enumerate(zip(accuracies, _marks(rows, row), strict=True)):
            paper = published(results[0].dataset, row.variant, setting)
            text = f"{100 * scores.mean():.1f} ± {100 * half_interval(scores):.1f}{marks}"
            cells.append(f"{text} ({paper:.1f})" if paper else text)
        lines.append([names.name(row.variant, row.changes), *cells])
    return markdown(["Variant", *_COLUMNS], lines)


def _trainings(rows: Rows, names: ModelNames) -> str:
    lines = []
    for row, results in rows.items():
        first = results[0]
        winners = [result.search[0] for result in results if result.search]
        chosen = ""
        if winners and row.variant != "r2d2":  # Bao's model has no encoder to train.
            values = winners[0].rate, winners[0].alpha
            chosen = ", ".join(f"{value:g}" for value in values if value)
        steps = ", ".join(str(each.steps[each.curve.index(each.validation)]) for each in winners)
        episodes = f"{len(first.accuracies[0]):,}"
        seconds = figure_or_dash(first.seconds, "g")
        name = names.name(row.variant, row.changes)
        lines.append([name, encoder_name(row.encoder), chosen, steps, episodes, seconds])
    header = ["Variant", "Encoder", "Rate, α", "Step kept", "Test episodes", "Seconds"]
    return markdown(header, lines)


def _marks(rows: Rows, row: _Row) -> list[str]:
    """Return, for each setting, the marks of the rivals that this row is significantly above."""
    marks = [""] * len(SETTINGS)
    for mark, _, gains in _comparisons(rows, row):
        for setting, by_episode in enumerate(gains.mean(axis=0)):
            if paired_bootstrap(by_episode) < _SIGNIFICANT:
                marks[setting] += mark
    return marks


def _comparisons(rows: Rows, row: _Row) -> Iterator[tuple[str, str, Floats]]:
    """Yield the mark and name of each simpler variant that was run alike, and the gains over it.

    The gains have the shape [trainings, settings, episodes], for the seeds that both rows have.
    """
    if row.variant not in LEARNED:
        return
    learner, *additions = row.variant.split("+")
    for mark, variant in [("*", learner), ("†", f"{learner}+de")][: len(additions)]:
        rival = row._replace(variant=variant)
        baseline = {result.seed: result.accuracies for result in rows.get(rival, [])}
        paired = [result for result in rows[row] if result.seed in baseline]
        if paired:
            gains = [np.subtract(result.accuracies, baseline[result.seed]) for result in paired]
            yield mark, variant, np.array(gains)


def _gains(rows: Rows, names: ModelNames) -> str:
    has_several_seeds = any(len(results) > 1 for results in rows.values())
    lines = []
    for row in rows:
        for _, rival, gains in _comparisons(rows, row):
            by_setting = gains.mean(axis=0)
            line = [names.name(row.variant, row.changes), rival, *map(paired_gain, by_setting)]
            line.append(paired_gain(by_setting.mean(axis=0)))
            if has_several_seeds:
                line.append(", ".join(f"{100 * training.mean():+z.1f}" for training in gains))
            lines.append(line)
    header = ["Variant", "Over", *_COLUMNS, "Mean"]
    if has_several_seeds:
        header.append("By training")
    return markdown(header, lines) if lines else ""


def _alike(rows: Rows, finder: Result, names: ModelNames) -> str:
    """Tabulate how often each variant confuses the pairs of labels that `finder` found."""
    lines = []
    for row, results in rows.items():
        given = np.sum([result.given for result in results], axis=0)
        offered = np.sum([result.offered for result in results], axis=0)
        confused = (given + given.T) / np.maximum(offered + offered.T, 1)
        shares = (f"{100 * confused[one, other]:.1f}" for one, other in finder.pairs)
        lines.append([names.name(row.variant, row.changes), *shares])
    header = [f"{finder.labels[one]} / {finder.labels[other]}" for one, other in finder.pairs]
    return markdown(["Variant", *header], lines)
