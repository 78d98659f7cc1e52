"""Scoring with a meta-trained learner, on test episodes and as the scorer of a user's model."""

import threading
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from safetensors.numpy import load_file, save_file

from handful.core.arrays import Floats, Indices, Mask
from handful.core.decisions import Scorer
from handful.core.embedded import Features, Tokens
from handful.core.episodes import Episode
from handful.heads.held_out import HeldOut, hold_out
from handful.neural.encoders.trainable import Texts
from handful.neural.episodic.learner import Learner, SupportSet
from handful.neural.episodic.weights import LearnerWeights

_SUPPORT = "support.safetensors"
_CPU = torch.device("cpu")
# The most pairs of a query and a label to score at once, which bounds the extractor's memory.
_PAIRS = 4096
# The limit on held-out examples falls with the number of labels, down to this.
_FEWEST_HELD_OUT = 20


def episode_answers(learner: Learner, texts: Texts, episodes: Iterable[Episode]) -> list[Indices]:
    """Return the label that each query of each episode gets. `texts` are already encoded."""
    answers = []
    with torch.no_grad():
        for episode in episodes:
            targets = torch.from_numpy(episode.support_targets)
            examples = texts.select(episode.support.ravel().tolist())
            queries = texts.select(episode.queries.ravel().tolist())
            prepared = learner.prepare(SupportSet(examples, targets, len(episode.labels)))
            answers.append(learner.score(prepared, queries).logits.argmax(dim=1))
    return [each.cpu().numpy() for each in answers]


def fit_scorer(
    weights: LearnerWeights, examples: Features, targets: Indices
) -> tuple[Scorer, HeldOut]:
    """Return a scorer for new labels, and the out-of-fold scores that calibrated it."""

    def score(fold: Mask) -> Floats:
        rest = EpisodicScorer(weights, examples.select(np.flatnonzero(~fold)), targets[~fold])
        return rest.logits(examples.select(np.flatnonzero(fold)))

    label_count = int(targets.max()) + 1
    most = max(_FEWEST_HELD_OUT, _PAIRS // label_count)
    held_out = hold_out(targets, label_count, score, most)
    scorer = EpisodicScorer(weights, examples, targets, held_out.best_scale(default=1.0))
    return scorer.simplest(), held_out


class EpisodicScorer:
    """A learner that has read the user's examples, and scores texts against them."""

    kind = "episodic"

    def __init__(
        self, weights: LearnerWeights, examples: Features, targets: Indices, scale: float = 1.0
    ) -> None:
        self._weights, self._scale = weights, scale
        self._examples, self._targets = examples, targets
        self._learner = weights.build()
        self.needs_states = self._learner.needs_states
        self._label_count = int(targets.max()) + 1
        # MAML swaps adapted weights into the extractor during a call, so calls cannot overlap.
        self._lock = threading.Lock()
        with torch.no_grad():
            support = SupportSet(Texts.of(examples, _CPU), torch.tensor(targets), self._label_count)
            self._prepared = self._learner.prepare(support)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._weights, self._examples, self._targets, self._scale)

    def simplest(self) -> Scorer:
        """Return an equal scorer that needs no PyTorch if there is one, and otherwise this one."""
        return self._learner.plain_scorer(self._prepared, self._scale) or self

    def logits(self, queries: Features) -> Floats:
        rows, size = np.arange(len(queries.vectors)), max(1, _PAIRS // self._label_count)
        logits: list[Floats] = []
        with self._lock, torch.no_grad():
            for start in rows[::size]:
                part = Texts.of(queries.select(rows[start : start + size]), _CPU)
                logits.append(self._learner.score(self._prepared, part).logits.numpy())
        return self._scale * np.concatenate(logits)

    def save(self, folder: Path) -> dict[str, Any]:
        arrays: dict[str, Any] = {"vectors": self._examples.vectors, "targets": self._targets}
        if tokens := self._examples.tokens:
            arrays["lengths"] = np.array([len(each.ids) for each in tokens])
            arrays["ids"], arrays["states"] = map(np.concatenate, zip(*tokens, strict=True))
        # safetensors ignores an array's strides, so each array must be contiguous.
        save_file({k: np.ascontiguousarray(v) for k, v in arrays.items()}, folder / _SUPPORT)
        return {**self._weights.save(folder), "scale": self._scale}

    @classmethod
    def load(cls, folder: Path, settings: Mapping[str, Any]) -> Self:
        arrays, tokens = load_file(folder / _SUPPORT), []
        if "lengths" in arrays:
            ends = arrays["lengths"].cumsum()[:-1]
            ids, states = np.split(arrays["ids"], ends), np.split(arrays["states"], ends)
            tokens = [
                Tokens(text_ids.tolist(), rows) for text_ids, rows in zip(ids, states, strict=True)
            ]
        weights = LearnerWeights.load(folder, settings)
        examples = Features(arrays["vectors"], tokens)
        return cls(weights, examples, arrays["targets"], settings["scale"])
