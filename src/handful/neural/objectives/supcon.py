"""Supervised contrastive learning (Khosla et al., 2020; Mar and Liu, equation 1), added to xEnt.

With unit projections g [B, 128], and P(i) the other rows that have row i's label:

    ℓ_i = −mean over p in P(i) of ln[ exp(g_i·g_p / τ) / Σ_{a≠i} exp(g_i·g_a / τ) ]
"""

from torch import Tensor, nn

from handful.neural.label_table import LabelTable
from handful.neural.objectives.objective import Batch
from handful.neural.objectives.pairs import (
    PROJECTION_WIDTH,
    mean_over_anchors,
    neighbour_log_probabilities,
)
from handful.neural.objectives.xent import CrossEntropy
from handful.neural.tuning import SupconSettings, TuningSettings


class SupervisedContrast(CrossEntropy):
    settings: SupconSettings
    needs_pairs = True

    def __init__(self, table: LabelTable, settings: TuningSettings) -> None:
        super().__init__(table, settings)
        width = table.rows.shape[1]
        self.project = nn.Sequential(
            nn.Linear(width, width), nn.ReLU(), nn.Linear(width, PROJECTION_WIDTH)
        )

    def forward(self, batch: Batch) -> Tensor:
        points = nn.functional.normalize(self.project(batch.vectors))
        contrast = supcon_loss(points, batch.targets, self.settings.supcon_temperature)
        return super().forward(batch) + contrast


def supcon_loss(points: Tensor, targets: Tensor, temperature: float) -> Tensor:
    logs, positives = neighbour_log_probabilities(points @ points.T / temperature, targets)
    losses = -logs.masked_fill(~positives, 0).sum(1) / positives.sum(1).clamp_min(1)
    return mean_over_anchors(losses, positives)
