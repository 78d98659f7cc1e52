"""What the two losses between the texts of a batch share."""

import torch
from torch import Tensor

PROJECTION_WIDTH = 128


def neighbour_log_shares(similarities: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
    """For the A rows that share their label with another: the log-softmax [A, B] over the other
    rows, and where those with the same label are [A, B]."""
    itself = torch.eye(len(targets), dtype=torch.bool, device=targets.device)
    positives = (targets[:, None] == targets) & ~itself
    anchors = positives.any(dim=1)
    return similarities.masked_fill(itself, -torch.inf)[anchors].log_softmax(1), positives[anchors]


def mean_or_zero(losses: Tensor) -> Tensor:
    """A batch with no pair costs nothing, and can still be differentiated."""
    return losses.sum() / max(1, len(losses))
