"""Ridge regression that gradients can pass through."""

import torch
from torch import Tensor


def ridge(inputs: Tensor, outputs: Tensor, penalty: Tensor | float) -> Tensor:
    """Return W [d, N] = Xᵀ(XXᵀ + λI)⁻¹Y, solved in the smaller of its two equal forms."""
    rows, width = inputs.shape
    identity = torch.eye(min(rows, width), device=inputs.device)
    weights: Tensor
    if rows <= width:
        weights = inputs.T @ torch.linalg.solve(inputs @ inputs.T + penalty * identity, outputs)
    else:
        weights = torch.linalg.solve(inputs.T @ inputs + penalty * identity, inputs.T @ outputs)
    return weights
