"""Model-agnostic meta-learning (Finn et al., 2017), as Ohashi et al. use it.

Each episode starts a linear head at zero, and takes a gradient step on the support. A head of zero
passes no gradient to the encoder, so only the head adapts. With the extractor, the head's rows are
the label vectors; the extractor also takes a step, with the examples standing in for queries.

By default the steps are first-order: the adapted head is a constant.
"""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from handful.core.decisions import Scorer
from handful.heads.linear import LinearScorer
from handful.neural.devices import to_device
from handful.neural.encoders.trainable import Texts
from handful.neural.episodic.distinct import Distinct, Weights
from handful.neural.episodic.learner import Learner, LearnerOutput, SupportSet
from handful.neural.episodic.settings import EpisodeSettings, Shape

# The most pairs of an example and a label in one pass of the extractor's step, to bound memory.
_PAIRS = 4096


@dataclass(frozen=True)
class Adapted:
    """The linear head and any extractor weights, after the inner steps on one episode's support."""

    rows: Tensor  # [N, d]
    bias: Tensor  # [N]
    extractor: Weights | None = None


class Maml(Learner):
    takes_extractor = True

    def __init__(self, shape: Shape, settings: EpisodeSettings) -> None:
        super().__init__(shape, settings)
        self.distinct = Distinct(shape.width, settings) if settings.extractor else None

    def prepare(self, support: SupportSet) -> Adapted:
        settings, vectors = self.settings, self.vectors(support.texts)
        if not settings.second_order:
            vectors = vectors.detach()
        members, targets = support.members.to(vectors), to_device(support.targets, vectors.device)
        # Each label has the same weight in the loss, however many examples it has.
        shares = (1 / members.sum(dim=1) / len(members))[targets]
        rows = vectors.new_zeros(len(members), vectors.shape[1])
        bias = vectors.new_zeros(len(members))
        for _ in range(settings.inner_steps):
            errors = ((vectors @ rows.T + bias).softmax(dim=1).T - members) * shares
            rows = rows - settings.inner_rate * errors @ vectors
            bias = bias - settings.inner_rate * errors.sum(dim=1)
        if self.distinct is None:
            return Adapted(rows, bias)
        head = Adapted(rows, bias, dict(self.distinct.extractor.named_parameters()))
        for _ in range(settings.inner_steps):
            head = self._step_extractor(self.distinct, head, vectors.detach(), targets, shares)
        return head

    def score(self, prepared: Adapted, queries: Texts) -> LearnerOutput:
        vectors, rows = self.vectors(queries), prepared.rows
        if self.distinct is None:
            return LearnerOutput(vectors @ rows.T + prepared.bias)
        penalty = self.distinct.training_penalty(rows, vectors[:, None], prepared.extractor)
        return LearnerOutput(_extracted_logits(self.distinct, prepared, vectors), penalty)

    def plain_scorer(self, prepared: Adapted, scale: float) -> Scorer | None:
        if self.distinct is not None:
            return None
        rows, bias = (scale * part.cpu().numpy() for part in (prepared.rows, prepared.bias))
        return LinearScorer(self.gain * rows, bias)

    def _step_extractor(
        self, distinct: Distinct, head: Adapted, examples: Tensor, targets: Tensor, shares: Tensor
    ) -> Adapted:
        """Return the head with a copy of the extractor's weights after one gradient step.

        The extractor itself never changes, so nothing has to be restored after an episode.
        """
        assert head.extractor is not None
        is_second_order = self.settings.second_order and self.training
        stepped = dict(head.extractor)
        start = {
            k: v if is_second_order else v.detach().requires_grad_() for k, v in stepped.items()
        }
        probe = Adapted(head.rows, head.bias, start)
        size = max(2, _PAIRS // len(head.rows))
        for part in (slice(at, at + size) for at in range(0, len(examples), size)):
            with torch.enable_grad():
                logits = _extracted_logits(distinct, probe, examples[part])
                loss = cross_entropy(logits, targets[part], reduction="none") @ shares[part]
                penalty = distinct.penalty(
                    head.rows, examples[part, None], start, fit_estimator=False
                )
                loss = loss + penalty * len(logits) / len(examples)
                gradients = torch.autograd.grad(
                    loss, list(start.values()), create_graph=is_second_order
                )
            for name, gradient in zip(start, gradients, strict=True):
                stepped[name] = stepped[name].sub(gradient, alpha=self.settings.inner_rate)
        return Adapted(head.rows, head.bias, stepped)


def _extracted_logits(distinct: Distinct, head: Adapted, vectors: Tensor) -> Tensor:
    labels, queries = distinct(head.rows, vectors[:, None], head.extractor)
    logits: Tensor = (labels * queries).sum(dim=2) / vectors.shape[1] ** 0.5 + head.bias
    return logits
