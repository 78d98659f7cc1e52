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
        """Return a mask [B, C] of the labels that may serve as each row's negatives."""
        return ~batch.true

    def forward(self, batch: Batch) -> Tensor:
        settings, scores = self.settings, self.table(batch.vectors)
        rivals = self.rivals(batch)
        probabilities = (
            (settings.hardness * scores.detach()).masked_fill(~rivals, -torch.inf).softmax(1)
        )
        counts = settings.negatives * probabilities
        if settings.sample_negatives:
            counts = _draw_counts(probabilities, settings.negatives)
        counts = counts.masked_fill(~rivals, 0)  # A text with every label has no negative.
        negative: Tensor = (counts * softplus(scores)).sum(1)
        return (softplus(-scores.gather(1, batch.targets[:, None])[:, 0]) + negative).mean()


def _draw_counts(probabilities: Tensor, draws: int) -> Tensor:
    """Return how often [B, C] each label comes up in each row's draws, with replacement."""
    if probabilities.is_cuda:
        # The winner of an exponential race is a fair draw, and needs no wait for the device.
        times = probabilities.new_empty(
            len(probabilities), draws, probabilities.shape[1]
        ).exponential_()
        labels = (probabilities[:, None] / times).argmax(dim=2)
    elif probabilities.isfinite().all():
        labels = torch.multinomial(probabilities.cpu(), draws, replacement=True).to(
            probabilities.device
        )
    else:
        # Scores that have overflowed must reach the check of the loss, and not fail in the draw.
        return draws * probabilities
    columns = torch.arange(probabilities.shape[1], device=probabilities.device)
    return (labels[..., None] == columns).sum(dim=1).to(probabilities)
