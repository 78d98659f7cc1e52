"""Training each variant: validation labels choose rate and α, and only the winner is tested."""

import shutil
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from handful.bench.contenders import identity_of
from handful.bench.episodic.profiles import LEARNED, Profile
from handful.bench.episodic.splits import Split
from handful.bench.episodic.testing import Tests
from handful.bench.pretraining import pretrained_in, pretraining_key
from handful.bench.store import Figures, Store, code_digest, digest
from handful.storage.pretrained import load_pretrained
from handful.workflow.options import FitOptions


@dataclass(frozen=True)
class Candidate:
    rate: float | None
    alpha: float
    validation: float


@dataclass(frozen=True)
class Result:
    dataset: str
    variant: str
    accuracies: list[list[float]]  # for each setting, of each episode
    given: list[list[int]]
    offered: list[list[int]]
    labels: list[str]
    pairs: list[tuple[int, int]]  # the labels that are most alike
    search: Sequence[Candidate] = ()  # the winner first


@dataclass(frozen=True)
class Experiments:
    dataset: str
    split: Split
    profile: Profile
    asked: FitOptions  # the user's device, word vectors and changes
    store: Store

    @cached_property
    def tests(self) -> Tests:
        return Tests(self.split.test, self.profile, self.asked.device)

    def result(self, variant: str) -> Result:
        untrained = identity_of(FitOptions(encoder=self.profile.encoder))
        alike = self._tested("the most alike labels", untrained, self.tests.alike_pairs)
        if variant not in LEARNED:
            figures = self._tested(variant, untrained, partial(self.tests.of_untrained, variant))
            return Result(self.dataset, variant, **figures, **alike)
        search = self.search(variant)
        winner, *_ = fittings = [self._fitting(variant, c.rate, c.alpha) for c in search]
        figures = self._tested(
            variant, self._key(winner), lambda: self.tests.of_learner(self._trained(winner))
        )
        for fitting in fittings:
            shutil.rmtree(self.store.folder / digest(self._key(fitting)), ignore_errors=True)
        return Result(self.dataset, variant, **figures, **alike, search=search)

    def grid(self, variant: str) -> list[tuple[float | None, float]]:
        method, *additions = variant.split("+")
        rates: Sequence[float | None] = self.profile.rates
        if method == "r2d2":
            rates = [None]  # Bao's model is not part of the search
        elif additions and not self.profile.full_search:
            rates = [self.search(method)[0].rate]
        return [
            (r, alpha)
            for r in rates
            for alpha in (self.profile.alphas if "mi" in additions else [0.0])
        ]

    def search(self, variant: str) -> list[Candidate]:
        found = [self.candidate(variant, *point) for point in self.grid(variant)]
        return sorted(found, key=lambda candidate: -candidate.validation)

    def candidate(self, variant: str, rate: float | None, alpha: float) -> Candidate:
        fitting = self._fitting(variant, rate, alpha)
        history = self.store.result(
            f"{self.dataset}: training {variant}, rate {rate or 'unchanged'}, α {alpha}",
            self._key(fitting),
            lambda: dict(load_pretrained(self._trained(fitting)).validation),
        )
        return Candidate(rate, alpha, max(history["accuracies"]))

    def _fitting(self, variant: str, rate: float | None, alpha: float) -> FitOptions:
        profile, (method, *additions) = self.profile, variant.split("+")
        changes: dict[str, Any] = {**profile.changes, "extractor": bool(additions), "mi": alpha}
        if rate is not None:
            changes["learning_rate"] = rate
            if profile.preset == "paper":
                changes["new_learning_rate"] = rate
        return replace(
            self.asked,
            method=method,
            encoder="words" if method == "r2d2" else profile.encoder,
            preset=profile.preset,
            changes={**changes, **self.asked.changes},
            word_vectors=self.asked.word_vectors if method == "r2d2" else None,
        )

    def _key(self, fitting: FitOptions) -> dict[str, Any]:
        return pretraining_key(fitting, self.split.training, self.split.validation)

    def _trained(self, fitting: FitOptions) -> Path:
        return pretrained_in(self.store, fitting, self.split.training, self.split.validation)

    def _tested(self, name: str, key: dict[str, Any], measure: Any) -> Figures:
        size = [self.profile.episodes, self.profile.queries, code_digest("bench/episodic/testing")]
        key = {**key, "name": name, "test": [digest(asdict(self.tests.texts)), *size]}
        return self.store.result(f"{self.dataset}: testing {name}", key, measure)
