"""Neighbourhood component analysis (Laenen and Bertinetto, 2021; Mar and Liu, equation 2), added
to xEnt.

With linear projections g [B, 128], and P(i) the other rows that have row i's label:

    ℓ_i = −ln[ Σ_{p in P(i)} exp(−‖g_i − g_p‖² / τ) / Σ_{a≠i} exp(−‖g_i − g_a‖² / τ) ]
"""

from torch import Tensor, nn

from handful.neural.label_table import LabelTable, squared_distances
from handful.neural.objectives.objective import Batch
from handful.neural.objectives.pairs import (
    LOG_ZERO,
    PROJECTION_WIDTH,
    mean_over_anchors,
    neighbour_log_probabilities,
)
from handful.neural.objectives.xent import CrossEntropy
from handful.neural.tuning import NcaSettings, TuningSettings


class NeighbourhoodComponents(CrossEntropy):
    settings: NcaSettings
    needs_pairs = True

    def __init__(self, table: LabelTable, settings: TuningSettings) -> None:
        super().__init__(table, settings)
        self.project = nn.Linear(table.rows.shape[1], PROJECTION_WIDTH)

    def forward(self, batch: Batch) -> Tensor:
        points = self.project(batch.vectors)
        contrast = nca_loss(points, batch.targets, self.settings.nca_temperature)
        return super().forward(batch) + contrast


def nca_loss(points: Tensor, targets: Tensor, temperature: float) -> Tensor:
    similarities = -squared_distances(points, points) / temperature
    logs, positives = neighbour_log_probabilities(similarities, targets)
    return mean_over_anchors(-logs.masked_fill(~positives, LOG_ZERO).logsumexp(1), positives)
