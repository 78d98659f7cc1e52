"""Running a profile. A score is the accuracy over all test rows, for one fixed support set."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from handful.bench.cfsl.data import DataFolder
from handful.bench.cfsl.profiles import Profile, Run
from handful.bench.cfsl.published import published
from handful.bench.contenders import Fitted, identity_of, training_data
from handful.bench.pretraining import pretrained_in
from handful.bench.store import Figures, OutOfTime, Store, digest
from handful.bench.suite import score
from handful.bench.tables import markdown
from handful.bench.tasks import Rows, Trial
from handful.core.background import chunked_labels
from handful.core.episodes import Grouped
from handful.core.errors import counted
from handful.core.notices import note
from handful.methods.registry import EPISODIC
from handful.workflow.fit import fit_model
from handful.workflow.options import FitOptions

_CHUNK_WORDS = 50
_TITLES = {
    "2": "Table 2: one example of each background label",
    "4": "Table 4: full supervision, without background",
    "5": "Table 5: five examples of each background label",
    "6": "Table 6: episodic learners, meta-trained on all chunks of the background",
    "sweep": "Cat2Vec by the number of background pages",
}


@dataclass(frozen=True)
class Result:
    table: str
    encoder: str
    method: str
    dataset: str
    shots: int
    pages: int
    draw: int
    accuracy: float
    seconds: float


@dataclass(frozen=True)
class Setup:
    fitting: FitOptions
    trial: Trial
    background: Rows

    def key(self) -> dict[str, Any]:
        data = digest([asdict(self.trial), asdict(self.background)])
        return {**identity_of(self.fitting), "seed": self.fitting.seed, "data": data}


@dataclass(frozen=True)
class Experiments:
    folder: DataFolder
    profile: Profile
    asked: FitOptions  # the user's device, word vectors and changes
    store: Store

    def setup(self, run: Run) -> Setup:
        """Every method gets the same support sets, drawn from the training split."""
        training = self.folder.rows(run.dataset, "train")
        if run.shots:
            support = training.draw(run.shots, run.draw)
        else:
            support = training.sample(self.profile.most_training_rows)
        test = self.folder.rows(run.dataset, "test").sample(self.profile.most_test_rows)
        fitting = replace(
            self.asked,
            method=run.method,
            encoder=run.encoder,
            preset="paper",
            precision="float32",
            seed=run.draw,
            changes={**run.changes, **self.asked.changes},
            word_vectors=self.asked.word_vectors if run.encoder in ("bilstm", "words") else None,
        )
        trial = Trial(support, (), test, (1.0,) * len(test.texts))
        return Setup(fitting, trial, self.folder.background(run.background))

    def results(self, runs: Sequence[Run]) -> Iterator[Result]:
        left = 0
        for run in runs:
            setup = self.setup(run)
            pages = len(setup.background.texts)
            row = (run.table, run.encoder, run.method, run.dataset, run.shots, pages, run.draw)
            title = "table {}: {} {}, {} {}-shot, {} pages, draw {}".format(*row)
            try:
                figures = self.store.result(title, setup.key(), partial(self._measure, setup))
            except OutOfTime:
                left += 1
            else:
                yield Result(*row, figures["accuracy"], figures["seconds"])
        if left:
            note(f"Time is up, with {counted(left, 'run')} left. Run the command again.")

    def _measure(self, setup: Setup) -> Figures:
        start, fitting, pages = time.perf_counter(), setup.fitting, setup.background
        if fitting.method in EPISODIC:
            # The paper meta-trains once, and then supplies each support set.
            groups = chunked_labels(zip(pages.labels, pages.texts, strict=True), _CHUNK_WORDS)
            chunks = Grouped.of(groups)
            rows = Rows(chunks.texts, tuple(chunks.targets.tolist()))
            folder = pretrained_in(self.store, replace(fitting, seed=0), rows)
            fitting, pages = FitOptions(pretrained=str(folder), precision="float32"), Rows((), ())
        model = fit_model(training_data(setup.trial.examples, (), pages), fitting)
        return {**score(Fitted(model), setup.trial), "seconds": time.perf_counter() - start}


def cfsl_tables(results: Sequence[Result]) -> str:
    parts = []
    for table, title in _TITLES.items():
        if own := [result for result in results if result.table == table]:
            parts.append(f"### {title}\n\n{_table(own)}")
    return "\n\n".join(["Accuracy in points, with the paper's in brackets.", *parts])


def _table(results: Sequence[Result]) -> str:
    cells: dict[str, dict[str, list[Result]]] = {}
    for result in results:
        row = f"{result.encoder.rpartition('/')[2]} {result.method}"
        column = f"{result.dataset} {result.shots}" if result.table == "2" else result.dataset
        row = f"{result.pages:,} pages" if result.table == "sweep" else row
        cells.setdefault(row, {}).setdefault(column, []).append(result)
    columns = list(dict.fromkeys(column for row in cells.values() for column in row))
    rows = [[name, *(_cell(row.get(c, [])) for c in columns)] for name, row in cells.items()]
    return markdown(["", *columns], rows)


def _cell(draws: Sequence[Result]) -> str:
    if not draws:
        return "–"
    first = draws[0]
    paper = published(first.table, first.encoder, first.method, first.dataset, first.shots)
    return f"{100 * np.mean([r.accuracy for r in draws]):.1f}" + (
        f" ({paper:.1f})" if paper else ""
    )
