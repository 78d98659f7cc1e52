"""The paper's figures: the sweep over background size, and two maps made with t-SNE."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from handful.bench.cfsl.experiments import Experiments, Result, Setup
from handful.bench.cfsl.profiles import Run
from handful.bench.contenders import training_data
from handful.bench.plots import picture
from handful.bench.store import Figures, code_digest
from handful.core.arrays import Floats, unit
from handful.core.embedded import Encoder, afresh
from handful.core.labels import Label
from handful.encoders.opening import open_encoder
from handful.methods.method import Runtime
from handful.methods.tuned import Tuned
from handful.workflow.fit import plan_fit

_MAPPED_TEXTS, _NEIGHBOURS = 1000, 20
_LOSSES = {"nce": "NCE", "cat2vec": "Categorical contrastive loss"}


def draw_sweep(results: Sequence[Result], path: Path) -> None:
    sizes = sorted({result.pages for result in results})
    with picture(path) as (axes,):
        for dataset in dict.fromkeys(result.dataset for result in results):
            own = [result for result in results if result.dataset == dataset]
            done = [size for size in sizes if any(r.pages == size for r in own)]
            means = [100 * np.mean([r.accuracy for r in own if r.pages == size]) for size in done]
            axes.plot([sizes.index(size) for size in done], means, marker="o", label=dataset)
        axes.set_xticks(range(len(sizes)), [f"{size:,}" for size in sizes])
        axes.set(xlabel="Background pages", ylabel="Accuracy, %", ylim=(0, 100))
        axes.set_title(f"Cat2Vec as published, 5-shot, {results[0].encoder} encoder")
        axes.legend(frameon=False)


def draw_texts(experiments: Experiments, dataset: str, path: Path) -> None:
    """The same test texts under both losses, coloured by their true label."""
    maps = [_stored(experiments, method, dataset, _map_of_texts) for method in _LOSSES]
    with picture(path, len(maps), (5.2, 4.6)) as panels:
        for axes, title, found in zip(panels, _LOSSES.values(), maps, strict=True):
            points, labels = np.array(found["points"]), np.array(found["labels"])
            for label in np.unique(labels):
                axes.scatter(*points[labels == label].T, s=7, label=label)
            axes.set(title=f"{title}: {dataset}, 5-shot", xticks=[], yticks=[])
        panels[0].figure.legend(
            *panels[0].get_legend_handles_labels(),
            loc="outside lower center",
            ncols=5,
            frameon=False,
            markerscale=2,
        )


def draw_neighbours(experiments: Experiments, dataset: str, label: str, path: Path) -> None:
    """A label's learned vector among those of the background categories nearest to it."""
    found = _stored(experiments, "cat2vec", dataset, partial(_map_of_neighbours, label=label))
    with picture(path, size=(8, 5.6)) as (axes,):
        for at, (name, point) in enumerate(zip(found["labels"], found["points"], strict=True)):
            axes.scatter(*point, s=70 if at == 0 else 16, color="C3" if at == 0 else "C0")
            style = {"ha": "center", "size": 8, "weight": "bold" if at == 0 else "normal"}
            axes.annotate(str(name), point, xytext=(0, 6), textcoords="offset points", **style)
        title = f"The background categories nearest to {found['labels'][0]} ({dataset}, 5-shot)"
        axes.set(title=title, xticks=[], yticks=[])
        axes.margins(0.1)


def _stored(experiments: Experiments, method: str, dataset: str, make: Any) -> Figures:
    profile = experiments.profile
    run = Run(
        "map", profile.transformer, method, dataset, 5, profile.background, 0, profile.changes
    )
    setup = experiments.setup(run)
    kind = [getattr(make, "keywords", "texts"), code_digest("bench/cfsl/pictures")]
    title = f"the map of {method} on {dataset}"
    return experiments.store.result(title, {**setup.key(), "map": kind}, partial(make, setup))


def _trained(setup: Setup) -> tuple[Encoder, Floats, list[Label]]:
    """The encoder, the label table, and the name of each of its rows."""
    data, options = training_data(setup.trial.examples, (), setup.background), setup.fitting
    plan = plan_fit(data, options)
    assert isinstance(plan.method, Tuned)
    runtime = Runtime(options.seed, options.device, lambda own, t: afresh(open_encoder(own), t))
    prepared, table = plan.method.train(data, plan.start, plan.settings, runtime)
    names = [*data.examples.labels, *dict.fromkeys(setup.background.labels)]
    return open_encoder(prepared.checkpoint, options.device), table, names


def _map_of_texts(setup: Setup) -> Figures:
    test = setup.trial.test.sample(_MAPPED_TEXTS)
    vectors = _trained(setup)[0].embed(test.texts).features().vectors
    return {"points": _tsne(vectors), "labels": test.labels}


def _map_of_neighbours(setup: Setup, label: str) -> Figures:
    _, table, names = _trained(setup)
    own = len(set(setup.trial.examples.labels))
    chosen = names.index(label) if label in names[:own] else 0
    nearest = own + np.argsort(-unit(table[own:]) @ table[chosen])[:_NEIGHBOURS]
    rows = [chosen, *nearest]
    return {"points": _tsne(unit(table[rows])), "labels": [names[row] for row in rows]}


def _tsne(vectors: Floats) -> Any:
    from sklearn.manifold import TSNE

    perplexity = min(30, (len(vectors) - 1) / 3)
    return TSNE(perplexity=perplexity, random_state=0).fit_transform(vectors).round(2).tolist()
