"""Table 2, what each addition gains, the labels that are most alike, and the search."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from handful.bench.episodic.profiles import LEARNED, SETTINGS, published
from handful.bench.episodic.results import Result
from handful.bench.plots import picture
from handful.bench.statistics import half_interval, paired_bootstrap, paired_gain
from handful.bench.tables import grouped, markdown
from handful.core.arrays import Floats

_LEGEND = (
    "## Ohashi et al.\n\n"
    "Accuracy in points, with its 95% interval over episodes and the paper's figure in brackets.\n"
    "By a paired bootstrap at p < 0.05, * is better than the plain learner, and † than +de."
)
_SIGNIFICANT = 0.05
_COLUMNS = [f"{ways}-way {shots}-shot" for ways, shots in SETTINGS]

# From a variant, its encoder and departures, and its test's size, to a result for each training.
Rows = dict[tuple[str, str, int], list[Result]]


def episodic_tables(results: Sequence[Result]) -> str:
    parts = [_LEGEND]
    for dataset, of_dataset in grouped(results, lambda r: r.dataset).items():
        rows = grouped(of_dataset, lambda r: (r.variant, r.model, len(r.accuracies[0])))
        parts += [f"### {dataset}", _accuracies(rows)]
        if gains := list(_gains(rows)):
            header = ["", "Over", *_COLUMNS, "Mean", "Mean in each training"]
            parts += ["Gains in points, paired by episode:", markdown(header, gains)]
        if finder := next((own[0] for own in rows.values() if own[0].pairs), None):
            title = "Queries of the most alike labels that were given the other one, %:"
            parts += [title, _alike(rows, finder)]
    return "\n\n".join(parts)


def draw_search(results: Sequence[Result], folder: Path) -> None:
    """Validation accuracy through training: of ProtoNet's candidates, and the other winners."""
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
                for at, c in enumerate(result.search):
                    style = {"color": colour, "ls": ["-", "--", ":"][len(additions)]}
                    style["marker"] = "." * bool(layers)
                    named = {"alpha": 0.25} if at else {"label": name}
                    axes.plot(c.steps, 100 * np.array(c.curve), **style, **named)
            axes.set(xlabel="Training episodes (faint: candidates that lost)", title=dataset)
            axes.set_ylabel("Validation accuracy, %")
            if axes.get_legend_handles_labels()[0]:
                axes.legend(frameon=False, ncols=3, fontsize=8, loc="lower right")


def _accuracies(rows: Rows) -> str:
    lines = []
    for (variant, model, size), own in rows.items():
        first, scores = own[0], np.mean([result.accuracies for result in own], axis=0)
        marks = ["" for _ in SETTINGS]
        for mark, rival in _rivals(variant).items():
            if (gains := _differences(own, rows.get((rival, model, size), []))).size:
                p = [paired_bootstrap(g, np.zeros_like(g)) for g in gains.mean(axis=0)]
                marks = [m + mark * (at < _SIGNIFICANT) for m, at in zip(marks, p, strict=True)]
        cells = []
        for setting, (each, mark) in enumerate(zip(scores, marks, strict=True)):
            paper = published(first.dataset, variant, setting)
            text = f"{100 * each.mean():.1f} ± {100 * half_interval(each):.1f}{mark}"
            cells.append(f"{text} ({paper:.1f})" if paper else text)
        chosen = [f"{v:g}" for c in first.search[:1] for v in (c.rate, c.alpha) if v]
        chosen = [] if variant == "r2d2" else chosen  # it has no encoder to train
        kept = [str(c.steps[c.curve.index(c.validation)]) for r in own for c in r.search[:1]]
        seconds = "" if first.seconds is None else f"{first.seconds:g}"
        lines.append(
            [variant, *cells, ", ".join(chosen), ", ".join(kept), str(size), seconds, model]
        )
    header = ["", *_COLUMNS, "Rate, α", "Step kept", "Episodes", "Seconds", "Encoder and changes"]
    return markdown(header, lines)


def _rivals(variant: str) -> dict[str, str]:
    """What a variant must beat, by the mark that says that it does."""
    plain, *additions = variant.split("+")
    rivals = [("*", plain), ("†", f"{plain}+de")]
    return dict(rivals[: len(additions)]) if variant in LEARNED else {}


def _differences(system: Sequence[Result], baseline: Sequence[Result]) -> Floats:
    """[trainings, settings, episodes], for the seeds that both have."""
    theirs = {result.seed: result.accuracies for result in baseline}
    return np.array([np.subtract(r.accuracies, theirs[r.seed]) for r in system if r.seed in theirs])


def _gains(rows: Rows) -> Iterator[list[str]]:
    for (variant, model, size), own in rows.items():
        for rival in _rivals(variant).values():
            if (gains := _differences(own, rows.get((rival, model, size), []))).size:
                mean = gains.mean(axis=0)
                each = ", ".join(f"{100 * training.mean():+z.1f}" for training in gains)
                overall = paired_gain(mean.mean(axis=0))
                yield [variant, rival, *map(paired_gain, mean), overall, each]


def _alike(rows: Rows, finder: Result) -> str:
    lines = []
    for (variant, *_), own in rows.items():
        given, offered = np.sum([r.given for r in own], 0), np.sum([r.offered for r in own], 0)
        confused = (given + given.T) / np.maximum(offered + offered.T, 1)
        lines.append([variant, *(f"{100 * confused[a, b]:.1f}" for a, b in finder.pairs)])
    header = [f"{finder.labels[a]} / {finder.labels[b]}" for a, b in finder.pairs]
    return markdown(["", *header], lines)
