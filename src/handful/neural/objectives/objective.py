"""The base class of the losses, and the batch that the trainer gives them."""

from collections.abc import Callable
from dataclasses import dataclass

from torch import Tensor, nn

from handful.neural.label_table import LabelTable
from handful.neural.tuning import TuningSettings


@dataclass(frozen=True)
class Batch:
    vectors: Tensor  # [B, d]
    targets: Tensor  # [B], rows of the label table
    rows: Tensor  # [B], indices into the training set
    true: Tensor  # [B, C], every label that is right for the text


# It maps indices into the training set [B] to the teacher's scores [B, C].
Teacher = Callable[[Tensor], Tensor]


class Objective(nn.Module):
    """A loss. Called on a `Batch`, it returns the mean over the batch."""

    needs_pairs = False  # whether it learns nothing from a label with one example
    teacher_type: "type[Objective] | None" = None  # if set, trained first and put in `teacher`
    teacher: Teacher

    def __init__(self, table: LabelTable, settings: TuningSettings) -> None:
        super().__init__()
        self.table, self.settings = table, settings
