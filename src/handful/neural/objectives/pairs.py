"""The parts shared by SupCon and NCA, the two losses between the texts of a batch."""

import torch
from torch import Tensor

PROJECTION_WIDTH = 128
# This stands for ln 0, which would make the gradient of a row without a pair undefined.
LOG_ZERO = -1e30


def neighbour_log_probabilities(similarities: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
    """Return each row's log-softmax [B, B] over the other rows, and mark those with its label."""
    itself = torch.eye(len(targets), dtype=torch.bool, device=targets.device)
    positives = (targets[:, None] == targets) & ~itself
    return similarities.masked_fill(itself, LOG_ZERO).log_softmax(1), positives


def mean_over_anchors(losses: Tensor, positives: Tensor) -> Tensor:
    """Return the mean loss of the rows that have a pair, or a differentiable zero if none has."""
    anchors = positives.any(dim=1)
    return losses.masked_fill(~anchors, 0).sum() / anchors.sum().clamp_min(1)
