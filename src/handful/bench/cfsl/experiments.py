"""The runs of a profile, each of which fits on one support set and is scored on the test rows."""

import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from handful.bench.cfsl.data import DataFolder
from handful.bench.cfsl.profiles import Profile, Run
from handful.bench.contenders import Fitted, training_data
from handful.bench.frozen_fits import FrozenFits
from handful.bench.pretraining import pretrained_in, rows_digest
from handful.bench.records import OutOfTime, Record, Records
from handful.bench.store import Figures
from handful.bench.suite import score
from handful.bench.tasks import Rows, Trial
from handful.core.arrays import Floats
from handful.core.background import chunked_labels
from handful.core.embedded import Embed, embed_uncached
from handful.core.episodes import Grouped
from handful.core.errors import counted
from handful.core.labels import Label
from handful.core.model import Model
from handful.core.notices import note
from handful.learning.checkpoints import OVER_WORDS
from handful.learning.fit import fit_model, plan_fit
from handful.learning.options import FitOptions
from handful.methods.registry import EPISODIC

_CHUNK_WORDS = 50
_DEV_ROWS = 1500
# The silhouette and the maps take time quadratic in the number of texts, so they use a sample.
SAMPLED_TEXTS = 1000


@dataclass(frozen=True)
class Setup:
    """The options and data of one run. `case` identifies it among the saved records."""

    fitting: FitOptions
    trial: Trial
    background: Rows
    case: dict[str, Any]


@dataclass(frozen=True)
class Experiments:
    folder: DataFolder
    profile: Profile
    user_options: FitOptions  # The user's device, word vectors and changed settings.
    records: Records
    split: str = "test"  # With "dev", runs are scored on training rows outside the support set.
    _frozen: dict[Any, FrozenFits] = field(default_factory=lambda: defaultdict(FrozenFits))

    def setup(self, run: Run) -> Setup:
        """Draw a run's data. Every method gets the same support sets, from the training split."""
        training = self.folder.rows(run.dataset, "train")
        if run.shots:
            support = training.draw(run.shots, run.draw)
        else:
            usable = training.sample(len(training.texts) // 2) if self.split == "dev" else training
            support = usable.sample(self.profile.most_training_rows)
        if self.split == "dev":
            test = training.without_texts(support.texts).sample(_DEV_ROWS)
        else:
            test = self.folder.rows(run.dataset, "test").sample(self.profile.most_test_rows)
        pages = self.folder.background(run.background)
        case = {
            **{name: getattr(run, name) for name in ("table", "dataset", "shots", "draw")},
            "pages": len(pages.texts),
            "split": self.split,
            "data": rows_digest(support, test, pages),
        }
        trial = Trial(support, (), test, (1.0,) * len(test.texts))
        return Setup(self._fitting(run), trial, pages, case)

    def results(self, runs: Sequence[Run]) -> Iterator[Record]:
        """Yield each run's record, measuring it unless it is saved or the time is up."""
        left = 0
        for run in runs:
            setup = self.setup(run)
            title = (
                f"table {run.table}: {run.encoder} {run.method}, {run.dataset} {run.shots}-shot, "
                f"{setup.case['pages']} pages, draw {run.draw}"
            )
            measure = partial(self._measure, setup)
            try:
                yield self.records.result(title, setup.fitting, setup.case, measure)
            except OutOfTime:
                left += 1
        if left:
            note(f"Time is up, with {counted(left, 'run')} left. Run the command again.")

    def _fitting(self, run: Run) -> FitOptions:
        if run.table == "default":
            changes = {} if run.method.endswith("+names") else {"name_weight": 0}
            return FitOptions(
                "instant", run.encoder, changes, run.draw, device=self.user_options.device
            )
        return replace(
            self.user_options,
            method=run.method,
            encoder=run.encoder,
            preset="paper",
            precision="float32",
            seed=run.draw,
            changes={**run.changes, **self.user_options.changes},
            word_vectors=self.user_options.word_vectors if run.encoder in OVER_WORDS else None,
        )

    def _measure(self, setup: Setup) -> Figures:
        start = time.perf_counter()
        model, embed = self._fitted(setup)
        seconds = time.perf_counter() - start
        accuracy = score(Fitted(model, embed), setup.trial)["accuracy"]
        figures = {"accuracy": round(accuracy, 5), "seconds": round(seconds, 2)}
        if setup.fitting.method in ("nce", "cat2vec"):
            sample = setup.trial.test.sample(SAMPLED_TEXTS)
            vectors = embed(model.encoder, sample.texts).vectors()
            figures["silhouette"] = round(_silhouette(vectors, sample.labels), 4)
        return figures

    def _fitted(self, setup: Setup) -> tuple[Model, Embed]:
        """Fit the model, and return it with the function that encodes the test texts for it."""
        fitting, pages = setup.fitting, setup.background
        if fitting.method in EPISODIC:
            # The paper meta-trains once, and then supplies each support set.
            groups = chunked_labels(zip(pages.labels, pages.texts, strict=True), _CHUNK_WORDS)
            chunks = Grouped.of(groups)
            rows = Rows(chunks.texts, tuple(chunks.targets.tolist()))
            folder = pretrained_in(self.records.folder, replace(fitting, seed=0), rows)
            fitting = FitOptions(pretrained=str(folder), precision="float32")
            return fit_model(training_data(setup.trial.examples, (), None), fitting), embed_uncached
        data, settings = training_data(setup.trial.examples, (), pages), fitting.settings()
        if fitting.method == "instant":
            # The fit is timed as a user's would be, with nothing read or opened beforehand.
            return fit_model(data, fitting), self._frozen[fitting.encoder].embed
        if settings.trained_layers or fitting.encoder in OVER_WORDS:
            return fit_model(data, fitting), embed_uncached
        # Runs that encode texts alike share one frozen encoder and its vectors.
        reading = [getattr(settings, name) for name in ("pooling", "max_words", "max_tokens")]
        fits = self._frozen[fitting.encoder, settings.score == "cosine", *reading]
        return fits.fit(plan_fit(data.training, fitting), data.training), fits.embed


def _silhouette(vectors: Floats, labels: Sequence[Label]) -> float:
    """Return how much nearer texts are to their own class than to the next, from −1 to 1."""
    from sklearn.metrics import silhouette_score

    return float(silhouette_score(vectors, np.array(labels), metric="cosine"))
