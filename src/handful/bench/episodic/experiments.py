"""Each variant's search: validation labels choose its rate and α, and the winner is tested."""

import shutil
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from handful.bench.episodic.profiles import LEARNED, PUBLISHED_ALPHAS, Profile
from handful.bench.episodic.splits import Split
from handful.bench.episodic.testing import Tests
from handful.bench.pretraining import pretrained_in, pretrained_path, rows_digest
from handful.bench.records import Record, Records
from handful.bench.store import Figures
from handful.learning.options import FitOptions
from handful.storage.pretrained import load_pretrained


@dataclass(frozen=True)
class Experiments:
    dataset: str
    split: Split
    profile: Profile
    user_options: FitOptions  # The user's device, word vectors and changed settings.
    records: Records

    @cached_property
    def tests(self) -> Tests:
        return Tests(self.split.test, self.profile, self.user_options.device)

    def run(self, variant: str, seed: int = 0) -> list[Record]:
        """Return the record of the variant's test, and then those of the candidates' trainings."""
        if variant not in LEARNED:
            return [self._untrained(variant)]
        # Only the first seed searches. The others train the settings that it chose.
        search = self.search(variant) if seed == 0 else self.search(variant)[:1]
        fittings = [replace(fitting, seed=seed) for fitting in search]
        trainings = [self.training(variant, fitting) for fitting in fittings]
        winner, split = fittings[0], self.split
        test = self._tested(variant, winner, lambda: self.tests.of_learner(self._trained(winner)))
        for fitting in fittings:
            folder = pretrained_path(self.records.folder, fitting, split.training, split.validation)
            shutil.rmtree(folder, ignore_errors=True)
        return [test, *trainings]

    def grid(self, variant: str) -> list[FitOptions]:
        """Return the variant's candidates, one for each learning rate and α."""
        profile, (method, *additions) = self.profile, variant.split("+")
        if method == "r2d2":  # Bao's model is not part of the search.
            return [self._fitting(variant, None, 0.0)]
        rates, alphas = profile.rates, [0.0]
        if variant != "protonet" and not profile.full_search and len(rates) > 1:
            rates = [self.search("protonet")[0].settings().learning_rate]
        if "mi" in additions:
            alphas = [*profile.alphas] or [PUBLISHED_ALPHAS[self.dataset][method]]
        return [self._fitting(variant, rate, alpha) for rate in rates for alpha in alphas]

    def search(self, variant: str) -> Sequence[FitOptions]:
        """Train the variant's candidates, and sort them by validation accuracy, the best first."""
        return sorted(
            self.grid(variant), key=lambda f: -max(self.training(variant, f).figures["accuracies"])
        )

    def training(self, variant: str, fitting: FitOptions) -> Record:
        def train() -> Figures:
            start = time.perf_counter()
            history = load_pretrained(self._trained(fitting)).validation
            return {**history, "seconds": round(time.perf_counter() - start, 1)}

        settings = fitting.settings()
        searched = f"rate {settings.learning_rate}, α {settings.mi}"
        title = f"{self.dataset}: training {variant}, {searched}, seed {fitting.seed}"
        case = self._case("validation", variant, fitting)
        return self.records.result(title, fitting, case, train)

    def _fitting(self, variant: str, rate: float | None, alpha: float) -> FitOptions:
        profile, (method, *additions) = self.profile, variant.split("+")
        changes = {**profile.changes, "extractor": bool(additions), "mi": alpha}
        if rate is not None:
            changes |= {"learning_rate": rate, "new_learning_rate": rate}
        return replace(
            self.user_options,
            method=method,
            encoder="words" if method == "r2d2" else profile.encoder,
            preset="paper",
            changes={
                **changes,
                **profile.learner_changes.get(method, {}),
                **self.user_options.changes,
            },
            word_vectors=self.user_options.word_vectors if method == "r2d2" else None,
        )

    def _untrained(self, variant: str) -> Record:
        """Test a variant that needs no meta-training: the frozen encoder, or `instant`."""
        changes = {} if variant.endswith("+names") else {"name_weight": 0}
        fitting = FitOptions(
            "instant", self.profile.instant_encoder, changes, device=self.user_options.device
        )
        if variant == "frozen":
            fitting = replace(fitting, encoder=self.profile.encoder, precision="float32")
        answer = self.tests.of_nearest_mean if variant == "frozen" else self.tests.of_instant
        return self._tested(variant, fitting, partial(answer, fitting))

    def _trained(self, fitting: FitOptions) -> Path:
        split = self.split
        return pretrained_in(self.records.folder, fitting, split.training, split.validation)

    def _tested(self, variant: str, fitting: FitOptions, measure: Callable[[], Figures]) -> Record:
        profile = self.profile
        size = {
            "episodes": profile.episodes,
            "queries": profile.queries,
            "texts": profile.most_test_texts,
        }
        case = {**self._case("test", variant, fitting), **size}
        title = f"{self.dataset}: testing {variant}, seed {fitting.seed}"
        return self.records.result(title, fitting, case, measure)

    def _case(self, split: str, variant: str, fitting: FitOptions) -> dict[str, Any]:
        return {
            "dataset": self.dataset,
            "variant": variant,
            "seed": fitting.seed,
            "split": split,
            "data": self._data,
        }

    @cached_property
    def _data(self) -> str:
        return rows_digest(self.split.training, self.split.validation, self.split.test)
