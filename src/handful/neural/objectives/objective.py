"""What the trainer asks of a loss."""

from collections.abc import Callable
from dataclasses import dataclass

from torch import Tensor, nn

from handful.neural.label_table import LabelTable
from handful.neural.tuning import TuningSettings


@dataclass(frozen=True)
class Batch:
    vectors: Tensor  # [B, d]
    targets: Tensor  # [B], rows of the label table
    rows: Tensor  # [B], places in the training set
    true: Tensor  # [B, C], every label that is right for the text


Teacher = Callable[[Tensor], Tensor]  # from places in the training set [B] to scores [B, C]


class Objective(nn.Module):
    """Called on a `Batch`, it gives the mean loss."""

    needs_pairs = False  # whether it learns nothing from a label with one example
    teacher_type: "type[Objective] | None" = None  # if set, trained first and put in `teacher`
    teacher: Teacher

    def __init__(self, table: LabelTable, settings: TuningSettings) -> None:
        super().__init__()
        self.table, self.settings = table, settings
