"""Noise-contrastive estimation (Mar and Liu, equation 4).

For a text v with label y, and J negative labels n drawn uniformly from the other C − 1:

    ℓ = softplus(−s(v, y)) + Σ_j softplus(s(v, n_j))

Two settings depart from the paper. Without `sample_negatives`, the sum is replaced by its
expectation, which has no noise. With `hardness` β, a negative is drawn in proportion to exp(β s),
so that among many labels the effort goes to those that are being confused.
"""

import torch
from torch import Tensor
from torch.nn.functional import softplus

from handful.neural.objectives.objective import Batch, Objective
from handful.neural.tuning import NceSettings


class NoiseContrast(Objective):
    settings: NceSettings

    def rivals(self, batch: Batch) -> Tensor:
        """[B, C], true where a label may serve as a row's negative."""
        return ~batch.true

    def forward(self, batch: Batch) -> Tensor:
        settings, scores = self.settings, self.table(batch.vectors)
        rivals = self.rivals(batch)
        chances = (settings.hardness * scores.detach()).masked_fill(~rivals, -torch.inf).softmax(1)
        # LearnerOutput that have overflowed must reach the check of the loss, not fail in the draw.
        if settings.sample_negatives and chances.isfinite().all():
            drawn = torch.multinomial(chances.cpu(), settings.negatives, replacement=True)
            negative = softplus(scores.gather(1, drawn.to(scores.device))).sum(1)
        else:
            chances = chances.masked_fill(~rivals, 0)  # a text with every label has no negative
            negative = settings.negatives * (chances * softplus(scores)).sum(1)
        return (softplus(-scores.gather(1, batch.targets[:, None])[:, 0]) + negative).mean()
