"""What the two losses between the texts of a batch share."""

import torch
from torch import Tensor

PROJECTION_WIDTH = 128
# Stands for ln 0, which would make the gradient of a row without a pair undefined.
LOG_ZERO = -1e30


def neighbour_log_probabilities(similarities: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
    """Each row's log-softmax [B, B] over the other rows, and where those with its label are."""
    itself = torch.eye(len(targets), dtype=torch.bool, device=targets.device)
    positives = (targets[:, None] == targets) & ~itself
    return similarities.masked_fill(itself, LOG_ZERO).log_softmax(1), positives


def mean_over_anchors(losses: Tensor, positives: Tensor) -> Tensor:
    """Over the rows that have a pair. A batch with none costs nothing, and has a gradient."""
    anchors = positives.any(dim=1)
    return losses.masked_fill(~anchors, 0).sum() / anchors.sum().clamp_min(1)
