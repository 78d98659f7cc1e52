"""xEnt: softmax cross-entropy over all C labels, the background's included."""

from torch import Tensor
from torch.nn.functional import cross_entropy

from handful.neural.objectives.objective import Batch, Objective


class CrossEntropy(Objective):
    def forward(self, batch: Batch) -> Tensor:
        return cross_entropy(self.table(batch.vectors), batch.targets)
