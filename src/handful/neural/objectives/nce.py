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
        counts = settings.negatives * chances
        if settings.sample_negatives:
            counts = _draw_counts(chances, settings.negatives)
        counts = counts.masked_fill(~rivals, 0)  # a text with every label has no negative
        negative: Tensor = (counts * softplus(scores)).sum(1)
        return (softplus(-scores.gather(1, batch.targets[:, None])[:, 0]) + negative).mean()


def _draw_counts(chances: Tensor, draws: int) -> Tensor:
    """[B, C]: how often each label comes up in a row's draws, with replacement."""
    if chances.is_cuda:
        # The winner of an exponential race is a fair draw, and needs no wait for the device.
        times = chances.new_empty(len(chances), draws, chances.shape[1]).exponential_()
        labels = (chances[:, None] / times).argmax(dim=2)
    elif chances.isfinite().all():
        labels = torch.multinomial(chances.cpu(), draws, replacement=True).to(chances.device)
    else:  # scores that have overflowed must reach the check of the loss, not fail in the draw
        return draws * chances
    columns = torch.arange(chances.shape[1], device=chances.device)
    return (labels[..., None] == columns).sum(dim=1).to(chances)
