"""The choices that cross-validation makes in a full fit, which a quick solve uses again."""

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
    """All that a head needs beside its prototypes."""

    labels: tuple[Label, ...]
    mix: tuple[float, ...]  # the weight of each of the encoder's views
    scope: Scope
    prior: Prior
    scale: float  # turns the prototypes' cosines into logits
    uses_pool: bool = True
    blocks: Mapping[str, Scorer] = field(default_factory=dict)  # the other blocks, already weighted
    bias: Floats | float = 0.0  # what the combiner adds to the class-prior bias
    shares: Floats | None = None  # the labels' shares, where corrections have changed the prior's
    context: ContextScorer | None = None
    held_out: HeldOut | None = None  # its scores are out-of-fold probabilities
    # Marks the held-out examples that show how well the model does on typical texts.
    is_representative: Mask | None = None
    held_out_by_key: Mapping[bytes, Floats] = field(default_factory=dict)  # as `Head.held_out`
    prototypes: CosineScorer | None = None  # the last solution, from which the next can start
    # With several labels a row: the passage scorer that the labels' wordings give, and the vectors
    # of those wordings, which show whether it is still valid.
    passage_start: PassageScorer | None = None
    wordings: Floats | None = None
