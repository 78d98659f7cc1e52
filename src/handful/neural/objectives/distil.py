"""Distil (Tian et al., 2020): a fresh student learns from the labels and from an xEnt teacher.

    L = ½ CE(z_s, y) + ½ τ² KL(softmax(z_t / τ) ‖ softmax(z_s / τ))

with the divergence summed over labels and averaged over rows.
"""

from torch import Tensor
from torch.nn.functional import cross_entropy, kl_div

from handful.neural.objectives.objective import Batch, Objective
from handful.neural.objectives.xent import CrossEntropy
from handful.neural.tuning import DistilSettings


class Distillation(Objective):
    settings: DistilSettings
    teacher_type = CrossEntropy

    def forward(self, batch: Batch) -> Tensor:
        scores, temperature = self.table(batch.vectors), self.settings.distil_temperature
        student = (scores / temperature).log_softmax(1)
        teacher = (self.teacher(batch.rows) / temperature).log_softmax(1)
        divergence = kl_div(student, teacher, reduction="batchmean", log_target=True)
        return 0.5 * cross_entropy(scores, batch.targets) + 0.5 * temperature**2 * divergence
