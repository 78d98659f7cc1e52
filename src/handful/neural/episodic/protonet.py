"""Prototypical networks (Snell et al., 2017).

A label's vector is the mean of its examples, and a query's logit is minus its distance from that.
The distance is not squared, as in the code of Bao et al. and of Ohashi et al.
"""

from torch import Tensor, nn

from handful.core.decisions import Scorer
from handful.heads.distance import DistanceScorer
from handful.neural.encoders.trainable import Texts
from handful.neural.episodic.distinct import Distinct
from handful.neural.episodic.learner import Learner, LearnerOutput, SupportSet
from handful.neural.episodic.settings import EpisodeSettings, Shape


class ProtoNet(Learner):
    takes_extractor = True

    def __init__(self, shape: Shape, settings: EpisodeSettings) -> None:
        super().__init__(shape, settings)
        self.mlp = nn.Sequential()
        if hidden := settings.mlp_width:  # Bao et al. put this after averaged word vectors
            self.mlp.extend([nn.Linear(shape.width, hidden), nn.ReLU(), nn.Dropout(0.1)])
            self.mlp.append(nn.Linear(hidden, hidden))
        self.distinct = Distinct(hidden or shape.width, settings) if settings.extractor else None

    def prepare(self, support: SupportSet) -> Tensor:
        return support.means(self.mlp(self.vectors(support.texts)))

    def score(self, prepared: Tensor, queries: Texts) -> LearnerOutput:
        labels, vectors = prepared, self.mlp(self.vectors(queries))[:, None]
        penalty: Tensor | float = 0.0
        if self.distinct is not None:
            penalty = self.distinct.training_penalty(labels, vectors)
            labels, vectors = self.distinct(labels, vectors)
        # The root has no gradient at zero, where a query equals its only example.
        distances = (labels - vectors).square().sum(dim=2).clamp_min(1e-12).sqrt()
        return LearnerOutput(-distances, penalty)

    def plain_scorer(self, prepared: Tensor, scale: float) -> Scorer | None:
        if self.distinct is not None or self.mlp:
            return None
        return DistanceScorer.of((prepared / self.gain).cpu().numpy(), scale * self.gain)
