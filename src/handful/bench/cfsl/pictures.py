"""The paper's figures, drawn from saved records: the sweep over background size, and two maps."""

import textwrap
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from handful.bench.cfsl.maps import LABEL_MAP, TEXT_MAP
from handful.bench.cfsl.report import Result, results_of, sweep_of
from handful.bench.plots import picture
from handful.bench.records import Record
from handful.bench.tables import grouped

_LOSSES = {"nce": "NCE", "cat2vec": "Categorical contrastive loss"}


def draw_pictures(records: Sequence[Record], folder: Path) -> None:
    """Draw each picture for which the records have the runs."""
    if sweep := sweep_of([result for result in results_of(records) if result.split == "test"]):
        _draw_sweep(sweep, folder / "cfsl-sweep.png")
    texts = {r.recipe.method: r for r in records if r.case["table"] == TEXT_MAP}
    if texts.keys() == _LOSSES.keys():
        _draw_texts([texts[method] for method in _LOSSES], folder / "cfsl-texts.png")
    if labels := [record for record in records if record.case["table"] == LABEL_MAP]:
        _draw_neighbours(labels[-1], folder / "cfsl-labels.png")


def _draw_sweep(results: Sequence[Result], path: Path) -> None:
    sizes = sorted({result.pages for result in results})
    models = grouped(results, lambda r: r.model)
    with picture(path, len(models), (4.2, 4.0)) as panels:
        for axes, (model, of_model) in zip(panels, models.items(), strict=True):
            for dataset, of_dataset in grouped(of_model, lambda r: r.dataset).items():
                points = grouped(of_dataset, lambda r: sizes.index(r.pages))
                means = [100 * np.mean([r.accuracy for r in draws]) for draws in points.values()]
                axes.plot(list(points), means, marker="o", label=dataset)
            axes.set_xticks(range(len(sizes)), [f"{size:,}" for size in sizes])
            axes.set(xlabel="Background pages", ylabel="Cat2Vec's 5-shot accuracy, %")
            axes.set_ylim(0, 100)
            axes.set_title(textwrap.fill(model, 50), size=9)
        panels[0].legend(frameon=False, loc="lower left")


def _draw_texts(maps: Sequence[Record], path: Path) -> None:
    """Draw the same test texts under both losses, coloured by their true label."""
    with picture(path, len(maps), (5.2, 4.6)) as panels:
        for axes, record in zip(panels, maps, strict=True):
            points, labels = (np.array(record.figures[part]) for part in ("points", "labels"))
            for label in np.unique(labels):
                axes.scatter(*points[labels == label].T, s=7, label=label)
            title = f"{_LOSSES[record.recipe.method]}: {record.case['dataset']}, 5-shot"
            axes.set(title=title, xticks=[], yticks=[])
        panels[0].figure.legend(
            *panels[0].get_legend_handles_labels(),
            loc="outside lower center",
            ncols=5,
            frameon=False,
            markerscale=2,
        )


def _draw_neighbours(record: Record, path: Path) -> None:
    """Draw a label's learned vector among those of the background categories nearest to it."""
    names, dataset = record.figures["labels"], record.case["dataset"]
    with picture(path, size=(8, 5.6)) as (axes,):
        for at, (name, point) in enumerate(zip(names, record.figures["points"], strict=True)):
            axes.scatter(*point, s=70 if at == 0 else 16, color="C3" if at == 0 else "C0")
            style = {"ha": "center", "size": 8, "weight": "bold" if at == 0 else "normal"}
            axes.annotate(str(name), point, xytext=(0, 6), textcoords="offset points", **style)
        title = f"The background categories nearest to {names[0]} ({dataset}, 5-shot)"
        axes.set(title=title, xticks=[], yticks=[])
        axes.margins(0.1)
