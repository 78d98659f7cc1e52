"""The test episodes. Every variant answers the same ones, and encodes each text only once."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from handful.bench.episodic.profiles import SETTINGS, Profile
from handful.bench.episodic.results import packed
from handful.bench.frozen_fits import FrozenFits
from handful.bench.store import Figures
from handful.bench.tasks import Rows
from handful.core.arrays import Indices
from handful.core.dataset import Dataset
from handful.core.embedded import Features
from handful.core.episodes import Episode, Grouped
from handful.core.labels import Label, ordered
from handful.core.machine import numpy_threads
from handful.encoders.opening import open_encoder
from handful.heads.linear import LinearScorer
from handful.learning.checkpoints import frozen_encoder
from handful.learning.fit import fit_model, plan_fit
from handful.learning.options import FitOptions
from handful.storage.pretrained import load_pretrained

_ALIKE_PAIRS = 3
_TIMED_FITS = 5


@dataclass(frozen=True)
class Tests:
    rows: Rows
    profile: Profile
    device: str

    @cached_property
    def labels(self) -> tuple[Label, ...]:
        return ordered(self.rows.labels)

    @cached_property
    def texts(self) -> Grouped:
        drawn = self.rows.draw(self.profile.most_test_texts, seed=0)
        pairs = list(zip(drawn.texts, drawn.labels, strict=True))
        return Grouped.of([[text for text, y in pairs if y == label] for label in self.labels])

    def of_learner(self, folder: Path) -> Figures:
        """Test the meta-trained learner in this folder."""
        from handful.neural.devices import find_device
        from handful.neural.encoders.trainable import Texts
        from handful.neural.episodic.scoring import episode_answers

        pretrained, device = load_pretrained(folder), find_device(self.device)
        learner = pretrained.learner.build().to(device)
        encoder = open_encoder(pretrained.encoder, str(device))
        texts = Texts.of(encoder.embed(self.texts.texts, learner.needs_states).features(), device)
        return self._scored(lambda episodes: episode_answers(learner, texts, episodes))

    def of_nearest_mean(self, fitting: FitOptions) -> Figures:
        """Test an untrained encoder, and find the pairs of labels whose means are nearest in it."""
        vectors = frozen_encoder(fitting, self.texts.texts).embed(self.texts.texts).vectors()

        def answer(episode: Episode) -> Indices:
            scorer = LinearScorer.nearest(vectors[episode.support].mean(axis=1))
            answers: Indices = scorer.logits(Features(vectors[episode.queries.ravel()])).argmax(1)
            return answers

        means = [vectors[self.texts.targets == y].mean(0) for y in range(len(self.labels))]
        pairs = [(a, b) for b in range(len(means)) for a in range(b)]
        pairs.sort(key=lambda pair: float(np.linalg.norm(means[pair[0]] - means[pair[1]])))
        return {**self._scored(lambda each: [*map(answer, each)]), "pairs": pairs[:_ALIKE_PAIRS]}

    def of_instant(self, fitting: FitOptions) -> Figures:
        """Test `instant` with a whole fit for each episode, and time a few fits without a cache."""
        texts, fits = self.texts.texts, FrozenFits()
        seconds = []
        timed = [self._support(self._episode(5, 5, number)) for number in range(_TIMED_FITS)]
        for data in timed:
            start = time.perf_counter()
            fit_model(data, fitting)
            seconds.append(time.perf_counter() - start)
        plan = plan_fit(timed[0].training, fitting)
        # Every test text is encoded in one batch, before the episodes ask for it.
        fits.embed(fits.fit(plan, timed[0].training).encoder, texts)

        def answer(episode: Episode) -> Indices:
            model = fits.fit(plan, self._support(episode).training)
            scores = model.scores([texts[row] for row in episode.queries.ravel()], fits.embed)
            names = [self.labels[label] for label in episode.labels]
            places = np.array([names.index(label) for label in model.labels])
            answers: Indices = places[scores.probabilities.argmax(axis=1)]
            return answers

        with numpy_threads(1):
            figures = self._scored(lambda episodes: [*map(answer, episodes)])
        return {**figures, "seconds": round(float(np.median(seconds)), 2)}

    def _episode(self, ways: int, shots: int, number: int) -> Episode:
        return self.texts.episode(ways, shots, self.profile.queries, [ways, shots, number])

    def _support(self, episode: Episode) -> Dataset:
        labels = [self.labels[label] for label in episode.labels[episode.support_targets]]
        return Dataset.of([self.texts.texts[row] for row in episode.support.ravel()], labels)

    def _scored(self, answer: Callable[[Sequence[Episode]], Sequence[Indices]]) -> Figures:
        """Count each episode's right answers, for each setting.

        Also count, over all settings, how many queries of each label were given each other label,
        and how many could have been.
        """
        right = []
        given, offered = np.zeros((2, len(self.labels), len(self.labels)), dtype=int)
        for ways, shots in SETTINGS:
            episodes = [self._episode(ways, shots, at) for at in range(self.profile.episodes)]
            counts = []
            for episode, answers in zip(episodes, answer(episodes), strict=True):
                counts.append(int((answers == episode.query_targets).sum()))
                truth = episode.labels[episode.query_targets]
                np.add.at(given, (truth, episode.labels[answers]), 1)
                offered[np.ix_(episode.labels, episode.labels)] += self.profile.queries
            right.append(packed(counts))
        return {
            "right": right,
            "labels": self.labels,
            "given": given.tolist(),
            "offered": offered.tolist(),
        }
