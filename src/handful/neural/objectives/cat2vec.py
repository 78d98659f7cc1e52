"""Cat2Vec's categorical contrastive loss (Mar and Liu, equation 6).

It is NCE with negatives from the text's own group: an example is set against the user's other
labels, and a background text against the background's. Among thousands of background labels, NCE
would almost never draw the few that the user's label must be told from.
"""

import torch
from torch import Tensor

from handful.neural.objectives.nce import NoiseContrast
from handful.neural.objectives.objective import Batch


class CategoricalContrast(NoiseContrast):
    def rivals(self, batch: Batch) -> Tensor:
        labels = torch.arange(batch.true.shape[1], device=batch.true.device)
        same_group = (labels < self.table.user_label_count) == (
            batch.targets < self.table.user_label_count
        )[:, None]
        return super().rivals(batch) & same_group
