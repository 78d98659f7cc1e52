"""The base class of the episodic learners, with its input and its output."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import torch
from torch import Tensor, nn

from handful.core.decisions import Scorer
from handful.neural.devices import to_device
from handful.neural.encoders.trainable import Texts
from handful.neural.episodic.settings import EpisodeSettings, Shape


@dataclass(frozen=True)
class SupportSet:
    """The examples of an episode. Each label has at least one, but their numbers may differ."""

    texts: Texts
    targets: Tensor  # [S], on the CPU
    label_count: int
    # In meta-training, these labels' indices among all the labels.
    training_labels: Sequence[int] = ()

    @cached_property
    def members(self) -> Tensor:
        """Return a mask [N, S] that is true where an example has the label."""
        members = torch.arange(self.label_count)[:, None] == self.targets
        return to_device(members, self.texts.vectors.device)

    def means(self, vectors: Tensor) -> Tensor:
        members = self.members.to(vectors)
        return members @ vectors / members.sum(dim=1, keepdim=True)


@dataclass(frozen=True)
class LearnerOutput:
    logits: Tensor  # [Q, N]
    penalty: Tensor | float = 0.0  # added to the loss in training


class Learner(nn.Module):
    """An episodic learner. `prepare` reads the support once, and `score` serves any queries."""

    needs_states = False
    takes_extractor = False

    def __init__(self, shape: Shape, settings: EpisodeSettings) -> None:
        super().__init__()
        self.shape, self.settings = shape, settings

    def observe(self, labels: Sequence[Sequence[int]]) -> None:
        """Receive all the token ids of each training label, before training starts."""

    def prepare(self, support: SupportSet) -> Any:
        raise NotImplementedError

    def score(self, prepared: Any, queries: Texts) -> LearnerOutput:
        raise NotImplementedError

    def loss(self, scores: LearnerOutput, targets: Tensor) -> Tensor:
        return nn.functional.cross_entropy(scores.logits, targets) + scores.penalty

    def plain_scorer(self, prepared: Any, scale: float) -> Scorer | None:
        """Return the same rule as a NumPy scorer, or None if it needs the network."""
        return None

    def vectors(self, texts: Texts) -> Tensor:
        """Return the texts' vectors, times the `gain`."""
        return texts.vectors * self.gain

    @property
    def gain(self) -> float:
        """Return the factor that standardises a unit vector to the length that layer norm gives."""
        return float(self.shape.width**0.5) if self.settings.standardise else 1.0
