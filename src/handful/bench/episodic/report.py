"""Table 2, the labels that are most alike, and the search over α."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from handful.bench.episodic.experiments import Result
from handful.bench.episodic.profiles import LEARNED, SETTINGS, published
from handful.bench.plots import picture
from handful.bench.statistics import half_interval, paired_bootstrap
from handful.bench.tables import markdown

_LEGEND = (
    "Accuracy in points, with its 95% interval over episodes and the paper's figure in brackets.\n"
    "By a paired bootstrap at p < 0.05, * is better than the plain learner, and † than +de."
)
_SIGNIFICANT = 0.05


def episodic_tables(results: Sequence[Result]) -> str:
    parts = [_LEGEND]
    for dataset in dict.fromkeys(result.dataset for result in results):
        own = {result.variant: result for result in results if result.dataset == dataset}
        parts += [f"### {dataset}", _accuracies(own)]
        parts += ["Queries of the most alike labels that were given the other one, %:", _alike(own)]
    return "\n\n".join(parts)


def draw_search(results: Sequence[Result], path: Path) -> None:
    datasets = list(dict.fromkeys(result.dataset for result in results))
    with picture(path, len(datasets), (5.2, 4.0)) as panels:
        for axes, dataset in zip(panels, datasets, strict=True):
            own = {result.variant: result for result in results if result.dataset == dataset}
            for variant in (name for name in own if name.endswith("+mi")):
                search = own[variant].search
                alphas = sorted({candidate.alpha for candidate in search})
                best = [100 * max(c.validation for c in search if c.alpha == a) for a in alphas]
                (line,) = axes.semilogx(alphas, best, marker="o", label=variant.partition("+")[0])
                axes.set_xticks(alphas, [f"{alpha:g}" for alpha in alphas])
                axes.minorticks_off()
                if without := own.get(variant.removesuffix("+mi")):
                    axes.axhline(100 * without.search[0].validation, color=line.get_color(), ls=":")
            axes.set(xlabel="α (dotted: the extractor without the loss)", title=dataset)
            axes.set_ylabel("Validation accuracy at the best rate, %")
        if panels[0].get_legend_handles_labels()[0]:
            panels[0].legend(frameon=False)


def _accuracies(results: dict[str, Result]) -> str:
    rows = []
    for variant, result in results.items():
        chosen = [f"{c.rate:g}" if c.rate else "" for c in result.search[:1]] or [""]
        if variant.endswith("+mi"):
            chosen.append(f"{result.search[0].alpha:g}")
        cells = [_cell(results, variant, setting) for setting in range(len(SETTINGS))]
        rows.append([variant, *cells, ", ".join(chosen)])
    return markdown(["", *(f"{n}-way {k}-shot" for n, k in SETTINGS), "rate, α"], rows)


def _cell(results: dict[str, Result], variant: str, setting: int) -> str:
    scores = {name: np.array(result.accuracies[setting]) for name, result in results.items()}
    own, plain = scores[variant], variant.partition("+")[0]
    rivals = {"*": plain, "†": f"{plain}+de" if variant.endswith("+mi") else variant}
    marks = [
        mark
        for mark, rival in rivals.items()
        if variant in LEARNED
        and rival in scores.keys() - {variant}
        and paired_bootstrap(own, scores[rival]) < _SIGNIFICANT
    ]
    paper = published(results[variant].dataset, variant, setting)
    text = f"{100 * own.mean():.1f} ± {100 * half_interval(own):.1f}{''.join(marks)}"
    return f"{text} ({paper:.1f})" if paper else text


def _alike(results: dict[str, Result]) -> str:
    first = next(iter(results.values()))
    rows = []
    for variant, result in results.items():
        given, offered = np.array(result.given), np.array(result.offered)
        shares = (given + given.T) / np.maximum(offered + offered.T, 1)
        rows.append([variant, *(f"{100 * shares[a, b]:.1f}" for a, b in first.pairs)])
    return markdown(["", *(f"{first.labels[a]} / {first.labels[b]}" for a, b in first.pairs)], rows)
