"""Induction networks (Geng et al., 2019).

Dynamic routing draws a label's vector c from its examples, giving most weight to those that agree.
A query q then scores sigmoid(w · ReLU(cᵀ M q) + b), with one learned matrix M for each unit, and
the loss is the summed squared error against one-hot labels.
"""

import torch
from torch import Tensor, nn

from handful.neural.encoders.trainable import Texts
from handful.neural.episodic.learner import Learner, LearnerOutput, SupportSet
from handful.neural.episodic.settings import EpisodeSettings, Shape

_ROUTING_ROUNDS = 3


class Induction(Learner):
    def __init__(self, shape: Shape, settings: EpisodeSettings) -> None:
        super().__init__(shape, settings)
        width, units = shape.width, settings.relation_units
        self.transform = nn.Linear(width, width)
        self.relations = nn.Parameter(torch.empty(units, width, width).uniform_(-0.1, 0.1))
        self.output = nn.Linear(units, 1)
        if settings.identity_start:
            # Each unit begins as the dot product of c and q, which a good encoder makes useful.
            with torch.no_grad():
                self.transform.weight.copy_(torch.eye(width))
                self.relations.mul_(0.1).add_(torch.eye(width))
                self.output.weight.abs_().mul_(2 / units**0.5)
                self.output.bias.fill_(-3.0)

    def prepare(self, support: SupportSet) -> Tensor:
        """Return cᵀM [N, units, d], the part of the score that does not depend on the query."""
        labels = route(squash(self.transform(self.vectors(support.texts))), support)
        return torch.einsum("nd,hde->nhe", labels, self.relations)

    def score(self, prepared: Tensor, queries: Texts) -> LearnerOutput:
        units = torch.einsum("nhe,qe->qnh", prepared, self.vectors(queries)).relu()
        return LearnerOutput(self.output(units)[..., 0])

    def loss(self, scores: LearnerOutput, targets: Tensor) -> Tensor:
        truth = nn.functional.one_hot(targets, scores.logits.shape[1])
        return (scores.logits.sigmoid() - truth).square().sum()


def squash(vectors: Tensor) -> Tensor:
    length = torch.linalg.vector_norm(vectors, dim=-1, keepdim=True)
    squashed: Tensor = vectors * length / (1 + length.square())
    return squashed


def route(examples: Tensor, support: SupportSet) -> Tensor:
    """Return the label vectors [N, d] that dynamic routing draws from the examples [S, d]."""
    agreement = examples.new_zeros(support.members.shape).masked_fill(~support.members, -torch.inf)
    for _ in range(_ROUTING_ROUNDS):
        labels = squash(agreement.softmax(dim=1) @ examples)
        agreement = agreement + labels @ examples.T
    return labels
