"""R2D2 (Bertinetto et al., 2018) on distributional signatures (Bao et al., 2020).

With support vectors X [S, d] and one-hot labels Y [S, N]:

    W = Xᵀ(XXᵀ + 10^λ I)⁻¹ Y,    logits = 10^a X_query W + β

and λ, a and β are learned through the solve.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from handful.neural.encoders.trainable import Texts
from handful.neural.episodic.learner import Learner, LearnerOutput, SupportSet
from handful.neural.episodic.ridge import ridge
from handful.neural.episodic.settings import EpisodeSettings, Shape
from handful.neural.episodic.signatures import Signatures, Statistics


class R2d2(Learner):
    needs_states = True

    def __init__(self, shape: Shape, settings: EpisodeSettings) -> None:
        super().__init__(shape, settings)
        self.signatures = Signatures(shape, by_entropy=settings.task_importance == "entropy")
        self.log_penalty = nn.Parameter(torch.tensor(-1.0))
        self.log_scale = nn.Parameter(torch.tensor(0.0))
        self.shift = nn.Parameter(torch.tensor(1.0))

    def observe(self, labels: Sequence[Sequence[int]]) -> None:
        self.signatures.observe(labels)

    def prepare(self, support: SupportSet) -> tuple[Statistics, Tensor]:
        statistics = self.signatures.statistics(support)
        return statistics, self.solve(self.signatures(support.texts, statistics), support)

    def score(self, prepared: tuple[Statistics, Tensor], queries: Texts) -> LearnerOutput:
        statistics, weights = prepared
        return LearnerOutput(self.logits(self.signatures(queries, statistics), weights))

    def solve(self, vectors: Tensor, support: SupportSet) -> Tensor:
        return ridge(vectors, support.members.T.to(vectors), 10**self.log_penalty)

    def logits(self, vectors: Tensor, weights: Tensor) -> Tensor:
        logits: Tensor = 10**self.log_scale * vectors @ weights + self.shift
        return logits
