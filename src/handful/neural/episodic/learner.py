"""What meta-training and prediction ask of a learner."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import torch
from torch import Tensor, nn

from handful.core.decisions import Scorer
from handful.neural.devices import sent
from handful.neural.encoders.trainable import Texts
from handful.neural.episodic.settings import EpisodeSettings, Shape


@dataclass(frozen=True)
class SupportSet:
    """Labels may have unequal numbers of examples, but each has at least one."""

    texts: Texts
    targets: Tensor  # [S], on the CPU
    label_count: int
    training_labels: Sequence[int] = ()  # in meta-training, which labels these are

    @cached_property
    def members(self) -> Tensor:
        """[N, S], true where an example has the label."""
        members = torch.arange(self.label_count)[:, None] == self.targets
        return sent(members, self.texts.vectors.device)

    def means(self, vectors: Tensor) -> Tensor:
        members = self.members.to(vectors)
        return members @ vectors / members.sum(dim=1, keepdim=True)


@dataclass(frozen=True)
class LearnerOutput:
    logits: Tensor  # [Q, N]
    penalty: Tensor | float = 0.0  # added to the loss in training


class Learner(nn.Module):
    """`prepare` reads the support once, and `score` then serves any number of queries."""

    needs_states = False
    takes_extractor = False

    def __init__(self, shape: Shape, settings: EpisodeSettings) -> None:
        super().__init__()
        self.shape, self.settings = shape, settings

    def observe(self, labels: Sequence[Sequence[int]]) -> None:
        """Called before training, with all the token ids of each training label."""

    def prepare(self, support: SupportSet) -> Any:
        raise NotImplementedError

    def score(self, prepared: Any, queries: Texts) -> LearnerOutput:
        raise NotImplementedError

    def loss(self, scores: LearnerOutput, targets: Tensor) -> Tensor:
        return nn.functional.cross_entropy(scores.logits, targets) + scores.penalty

    def plain_scorer(self, prepared: Any, scale: float) -> Scorer | None:
        """The same rule in NumPy, where it is not a network."""
        return None

    def vectors(self, texts: Texts) -> Tensor:
        """Standardised, they have the size that the extractor's layer norm gives to its output."""
        return texts.vectors * self.gain

    @property
    def gain(self) -> float:
        return float(self.shape.width**0.5) if self.settings.standardise else 1.0
