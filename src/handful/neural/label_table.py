"""The table of learned label vectors, with the user's labels first and then the background's."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from handful.core.arrays import Floats
from handful.heads.linear import LinearScorer
from handful.neural.tuning import TuningSettings


class LabelTable(nn.Module):
    """Scores vectors v [B, d] against rows E [C, d], in one of four ways.

    dot: v·E.  linear: v·E + b.  distance: b − a‖v − E‖², with learned a > 0 and b.
    cosine: scale × (cos(v, E) − margin).
    """

    def __init__(
        self, count: int, user_label_count: int, width: int, settings: TuningSettings
    ) -> None:
        super().__init__()
        self.user_label_count, self.settings = user_label_count, settings
        self.rows = nn.Parameter(torch.empty(count, width).uniform_(-0.05, 0.05))
        self.bias = nn.Parameter(torch.zeros(count if settings.score == "linear" else 1))
        # Squared distances grow with the width, and would otherwise saturate the sigmoid.
        self.log_steepness = nn.Parameter(torch.tensor(-0.5 * np.log(width), dtype=torch.float32))

    def start_from(self, rows: Floats) -> None:
        """Set the rows to these vectors, scaled to length one."""
        with torch.no_grad():
            self.rows.copy_(normalize(torch.from_numpy(rows)))

    def forward(self, vectors: Tensor) -> Tensor:
        """Return the scores [B, C]."""
        settings = self.settings
        if settings.score == "cosine":
            cosines = normalize(vectors) @ normalize(self.rows).T
            return settings.scale * (cosines - settings.margin)
        if settings.score == "distance":
            return self.bias - self.log_steepness.exp() * squared_distances(vectors, self.rows)
        return vectors @ self.rows.T + (self.bias if settings.score == "linear" else 0)

    def user_rows(self) -> Floats:
        return self.rows[: self.user_label_count].detach().cpu().numpy()

    def scorer(self) -> LinearScorer:
        """Return the training score as a NumPy scorer of the user's labels alone."""
        rows, settings = self.user_rows(), self.settings
        bias = np.zeros(self.user_label_count, dtype=np.float32)
        if settings.score == "cosine":
            weights = settings.scale * rows / np.linalg.norm(rows, axis=1, keepdims=True)
            return LinearScorer(weights, bias)  # With this score, the encoder gives unit vectors.
        if settings.score == "distance":
            nearest, steepness = LinearScorer.nearest(rows), self.log_steepness.exp().item()
            return LinearScorer(steepness * nearest.weights, steepness * nearest.bias)
        if settings.score == "linear":
            bias = self.bias[: self.user_label_count].detach().cpu().numpy()
        return LinearScorer(rows, bias)


def squared_distances(first: Tensor, second: Tensor) -> Tensor:
    """Return the squared distances [A, B] between [A, d] and [B, d], in memory of that size."""
    return first.square().sum(1)[:, None] - 2 * first @ second.T + second.square().sum(1)
