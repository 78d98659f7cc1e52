"""What held-out examples have decided, which a quick solve uses again."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from handful.core.arrays import Floats, Mask
from handful.core.context import ContextScorer
from handful.core.decisions import Scope, Scorer
from handful.core.labels import Label
from handful.heads.cosine import CosineScorer
from handful.heads.held_out import HeldOut
from handful.heads.passages import PassageScorer
from handful.heads.prior import Prior


@dataclass(frozen=True)
class Calibration:
    labels: tuple[Label, ...]
    mix: tuple[float, ...]
    scope: Scope
    prior: Prior
    scale: float  # from the prototypes' cosines to logits
    uses_pool: bool = True
    blocks: Mapping[str, Scorer] = field(default_factory=dict)  # the others, already weighted
    bias: Floats | float = 0.0  # what the combiner adds to the prior's
    shares: Floats | None = None  # of the labels, where corrections have changed the prior's
    context: ContextScorer | None = None
    held_out: HeldOut | None = None  # with probabilities as its scores
    judges: Mask | None = None  # those of them that show how the model does on typical texts
    answers: Mapping[bytes, Floats] = field(default_factory=dict)  # as `Head.held_out`
    solved: CosineScorer | None = None  # by a solve under it, from which the next can start
    # With several labels a row, the scorer that these vectors of the labels' wordings give.
    passage_start: PassageScorer | None = None
    wordings: Floats | None = None
