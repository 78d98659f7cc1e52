"""Two maps made with t-SNE: of test texts under each loss, and of the labels near one label."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from handful.bench.cfsl.experiments import SAMPLED_TEXTS, Experiments, Setup
from handful.bench.cfsl.profiles import Run
from handful.bench.contenders import training_data
from handful.bench.records import Record
from handful.bench.store import Figures
from handful.core.arrays import Floats, unit
from handful.core.checkpoint import Checkpoint
from handful.core.embedded import Embedded, Encoder, embed_uncached
from handful.core.labels import Label
from handful.encoders.opening import open_encoder
from handful.learning.fit import plan_fit
from handful.methods.method import Runtime
from handful.methods.tuned import Tuned

TEXT_MAP, LABEL_MAP = "map of texts", "map of labels"
_NEIGHBOURS = 20


def paper_maps(experiments: Experiments, datasets: Sequence[str]) -> Iterator[Record]:
    """Yield a record for each of the paper's maps whose data set is present."""
    if "ag_news" in datasets:
        for method in ("nce", "cat2vec"):
            yield _recorded(experiments, TEXT_MAP, method, "ag_news", _map_of_texts)
    if "dbpedia14" in datasets:
        around_artist = partial(_map_of_neighbours, label="Artist")
        yield _recorded(experiments, LABEL_MAP, "cat2vec", "dbpedia14", around_artist)


def _recorded(
    experiments: Experiments, kind: str, method: str, dataset: str, make: Callable[[Setup], Figures]
) -> Record:
    block = experiments.profile.mapped
    run = Run(kind, block.encoder, method, dataset, 5, block.backgrounds[0], 0, block.changes)
    setup, title = experiments.setup(run), f"the {kind} of {method} on {dataset}"
    return experiments.records.result(title, setup.fitting, setup.case, partial(make, setup))


def _trained(setup: Setup) -> tuple[Encoder, Floats, list[Label]]:
    """Train a model, and return its encoder, its table of label vectors and their labels."""
    options = setup.fitting
    data = training_data(setup.trial.examples, (), setup.background).training
    plan = plan_fit(data, options)
    assert isinstance(plan.method, Tuned)

    def embed(checkpoint: Checkpoint, texts: Sequence[str]) -> Embedded:
        return embed_uncached(open_encoder(checkpoint), texts)

    runtime = Runtime(options.seed, options.device, embed)
    prepared, table = plan.method.train(data, plan.start, plan.settings, runtime)
    names = [*data.examples.labels, *dict.fromkeys(setup.background.labels)]
    return open_encoder(prepared.checkpoint, options.device), table, names


def _map_of_texts(setup: Setup) -> Figures:
    test = setup.trial.test.sample(SAMPLED_TEXTS)
    vectors = _trained(setup)[0].embed(test.texts).features().vectors
    return {"points": _tsne(vectors), "labels": test.labels}


def _map_of_neighbours(setup: Setup, label: str) -> Figures:
    """Map a label among its nearest background labels, which follow the task's in the table."""
    _, table, names = _trained(setup)
    task_labels = len(set(setup.trial.examples.labels))
    chosen = names.index(label) if label in names[:task_labels] else 0
    nearest = task_labels + np.argsort(-unit(table[task_labels:]) @ table[chosen])[:_NEIGHBOURS]
    rows = [chosen, *nearest]
    return {"points": _tsne(unit(table[rows])), "labels": [names[row] for row in rows]}


def _tsne(vectors: Floats) -> Any:
    from sklearn.manifold import TSNE

    perplexity = min(30, (len(vectors) - 1) / 3)
    points = TSNE(perplexity=perplexity, random_state=0).fit_transform(vectors)
    return points.astype(float).round(1).tolist()
