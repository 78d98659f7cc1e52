"""Distributional signatures (Bao et al., 2020): attention from statistics, never from the words.

Each token, with vector e, has two features. Its general importance is ε / (ε + its frequency in the
training labels outside the episode). Its task importance is max_n |e · W_n|, where W is a ridge
classifier on the support's mean vectors. A small Bi-LSTM turns these into weights a, and a text's
vector is Σ a e. For relations it also sees each token's distance from the head and from the tail.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from handful.neural.encoders.bilstm import masked_softmax, run_lstm
from handful.neural.encoders.trainable import Texts
from handful.neural.episodic.learner import SupportSet
from handful.neural.episodic.ridge import ridge
from handful.neural.episodic.settings import Shape

_EPSILON = 1e-5
_UNITS, _DISTANCE_WIDTH, _FARTHEST = 25, 5, 40
_LOGISTIC_STEPS = 100


@dataclass(frozen=True)
class Statistics:
    """What the two features of a token are computed from, for one episode."""

    general: Tensor  # [vocabulary], each token's general importance
    classifier: Tensor  # [d, N], the weights that give the task importance


class Signatures(nn.Module):
    counts: Tensor

    def __init__(self, shape: Shape, by_entropy: bool) -> None:
        super().__init__()
        self.first_marker, self.by_entropy = shape.first_marker, by_entropy
        self.register_buffer("counts", torch.zeros(shape.vocabulary))
        self._label_tokens: list[Tensor] = []
        entities = range(2 if shape.first_marker else 0)
        self.distances = nn.ModuleList(
            nn.Embedding(2 * _FARTHEST + 1, _DISTANCE_WIDTH) for _ in entities
        )
        self.lstm = nn.LSTM(
            2 + _DISTANCE_WIDTH * len(entities), _UNITS, batch_first=True, bidirectional=True
        )
        self.weigh = nn.Sequential(nn.Dropout(0.1), nn.Linear(2 * _UNITS, 1))

    def observe(self, labels: Sequence[Sequence[int]]) -> None:
        self._label_tokens = [torch.tensor(ids) for ids in labels]
        self.counts.copy_(self._count_tokens(range(len(labels))))

    @torch.no_grad()
    def statistics(self, support: SupportSet) -> Statistics:
        counts = self.counts - self._count_tokens(support.training_labels)
        means = torch.stack([states.mean(dim=0) for states in support.texts.states])
        truth = support.members.T.to(means)
        classifier = _logistic(means, truth) if self.by_entropy else ridge(means, truth, 1.0)
        return Statistics(general_importance(counts / counts.sum().clamp_min(1)), classifier)

    def task_importance(self, states: Tensor, statistics: Statistics) -> Tensor:
        scores = states.detach() @ statistics.classifier
        if self.by_entropy:
            entropy: Tensor = torch.special.entr(scores.softmax(dim=-1)).sum(dim=-1)
            return entropy.clamp_min(0.01).reciprocal()
        return scores.abs().amax(dim=-1)

    def forward(self, texts: Texts, statistics: Statistics) -> Tensor:
        ids, states, lengths = texts.padded()
        importance = self.task_importance(states, statistics)
        features = [statistics.general[ids, None], importance[..., None]]
        for entity, embedding in enumerate(self.distances):
            features.append(embedding(_distances(ids, self.first_marker + 2 * entity) + _FARTHEST))
        scores = self.weigh(run_lstm(self.lstm, torch.cat(features, dim=2), lengths))[..., 0]
        return (masked_softmax(scores, lengths)[..., None] * states).sum(dim=1)

    def _count_tokens(self, labels: Sequence[int]) -> Tensor:
        ids = torch.cat([torch.zeros(0).long(), *(self._label_tokens[label] for label in labels)])
        return torch.bincount(ids, minlength=len(self.counts)).to(self.counts)


def general_importance(frequencies: Tensor) -> Tensor:
    return _EPSILON / (_EPSILON + frequencies)


def _distances(ids: Tensor, opening: int) -> Tensor:
    """Return each token's distance [B, T] from the span that the marker `opening` begins.

    It is negative before the span, zero within it, and positive after it.
    """
    start = (ids == opening).int().argmax(1, keepdim=True)
    end = (ids == opening + 1).int().argmax(1, keepdim=True)
    places = torch.arange(ids.shape[1], device=ids.device)
    return (places - start).clamp(-_FARTHEST, 0) + (places - end).clamp(0, _FARTHEST)


def _logistic(inputs: Tensor, truth: Tensor) -> Tensor:
    """Fit a logistic regression with a penalty of ½‖W‖², by accelerated gradient descent."""
    rate = 1 / (1 + 0.5 * torch.linalg.matrix_norm(inputs, 2).square())
    weights = ahead = inputs.new_zeros(inputs.shape[1], truth.shape[1])
    for step in range(_LOGISTIC_STEPS):
        moved = ahead - rate * (inputs.T @ ((inputs @ ahead).softmax(dim=1) - truth) + ahead)
        weights, ahead = moved, moved + step / (step + 3) * (moved - weights)
    return weights
