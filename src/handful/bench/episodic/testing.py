"""Test episodes. Every variant answers the same ones, and encodes each text once."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from handful.bench.episodic.profiles import SETTINGS, Profile
from handful.bench.store import Figures
from handful.bench.tasks import Rows
from handful.core.arrays import Indices
from handful.core.embedded import Features
from handful.core.episodes import Episode, Grouped
from handful.core.examples import Examples
from handful.core.labels import Label, ordered
from handful.encoders.opening import open_encoder
from handful.heads.instant import solve_head
from handful.heads.linear import LinearScorer
from handful.heads.settings import HeadSettings
from handful.heads.support import Points, Support, support_of
from handful.storage.pretrained import load_pretrained
from handful.workflow.checkpoints import frozen_encoder
from handful.workflow.options import FitOptions

_ALIKE_PAIRS = 3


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

    @cached_property
    def frozen(self) -> Support:
        """Every test text and every label's name, as the untrained encoder sees them."""
        encoder = frozen_encoder(
            FitOptions(encoder=self.profile.encoder, precision="float32"), self.texts.texts
        )
        examples = Examples(self.labels, self.texts.texts, tuple(self.texts.targets))
        return support_of(examples, encoder.embed(examples.all_texts()))

    def alike_pairs(self) -> Figures:
        """The labels whose mean vectors are nearest under the untrained encoder."""
        examples = self.frozen.examples
        means = [examples.vectors[examples.targets == y].mean(0) for y in range(len(self.labels))]
        pairs = sorted(
            (float(np.linalg.norm(means[a] - means[b])), a, b)
            for b in range(len(means))
            for a in range(b)
        )
        return {"labels": self.labels, "pairs": [pair[1:] for pair in pairs[:_ALIKE_PAIRS]]}

    def of_learner(self, folder: Path) -> Figures:
        from handful.neural.devices import find_device
        from handful.neural.encoders.trainable import Texts
        from handful.neural.episodic.scoring import episode_answers

        pretrained, device = load_pretrained(folder), find_device(self.device)
        learner = pretrained.learner.build().to(device)
        encoder = open_encoder(pretrained.encoder, str(device))
        texts = Texts.of(encoder.embed(self.texts.texts, learner.needs_states).features(), device)
        return self._scored(lambda episodes: episode_answers(learner, texts, episodes))

    def of_untrained(self, variant: str) -> Figures:
        answer = {
            "frozen": self._nearest_mean,
            "instant": lambda episode: self._instant(episode, False),
            "instant+names": lambda episode: self._instant(episode, True),
        }[variant]
        return self._scored(lambda episodes: list(map(answer, episodes)))

    def _scored(self, answer: Callable[[Sequence[Episode]], Sequence[Indices]]) -> Figures:
        """For each setting, each episode's accuracy. Over all settings, how many queries of each
        label were given each other label, and how many could have been."""
        profile = self.profile
        accuracies: list[list[float]] = []
        given, offered = np.zeros((2, len(self.labels), len(self.labels)), dtype=int)
        for ways, shots in SETTINGS:
            seeds = ([ways, shots, number] for number in range(profile.episodes))
            episodes = [self.texts.episode(ways, shots, profile.queries, seed) for seed in seeds]
            accuracies.append([])
            for episode, answers in zip(episodes, answer(episodes), strict=True):
                accuracies[-1].append(float(np.mean(answers == episode.query_targets)))
                np.add.at(
                    given, (episode.labels[episode.query_targets], episode.labels[answers]), 1
                )
                offered[np.ix_(episode.labels, episode.labels)] += profile.queries
        return {"accuracies": accuracies, "given": given.tolist(), "offered": offered.tolist()}

    def _nearest_mean(self, episode: Episode) -> Indices:
        vectors = self.frozen.examples.vectors
        queries = Features(vectors[episode.queries.ravel()])
        logits = LinearScorer.nearest(vectors[episode.support].mean(axis=1)).logits(queries)
        answers: Indices = logits.argmax(axis=1)
        return answers

    def _instant(self, episode: Episode, with_names: bool) -> Indices:
        vectors, names = self.frozen.examples.vectors, self.frozen.names
        places = np.nonzero((episode.labels[:, None] == names.targets) & with_names)
        parts = (
            vectors[episode.support.ravel()],
            names.vectors[places[1]],
            vectors[episode.queries.ravel()],
        )
        # The head does not change under rotation, so it is solved in the few dimensions in use.
        basis = np.linalg.qr(np.concatenate(parts).T)[0]
        examples, named, queries = (part @ basis for part in parts)
        support = Support(
            len(episode.labels),
            Points(examples, episode.support_targets),
            Points(named, places[0]),
            Points(named[:0], places[0][:0]),
        )
        answers: Indices = (
            solve_head(support, queries[:0], HeadSettings()).scores(queries).argmax(1)
        )
        return answers
