"""Distinct label representations: the extractor and its loss, as one module for any learner."""

import torch
from torch import Tensor, nn
from torch.func import functional_call

from handful.neural.episodic.extractor import DifferenceExtractor
from handful.neural.episodic.mutual_information import ESTIMATORS, Estimator
from handful.neural.episodic.settings import EpisodeSettings

Weights = dict[str, Tensor]


class Distinct(nn.Module):
    def __init__(self, width: int, settings: EpisodeSettings) -> None:
        super().__init__()
        self.settings = settings
        residual = settings.extractor_form == "code"
        self.extractor = DifferenceExtractor(width, residual, settings.identity_start)
        self.estimator: Estimator | None = None
        self.estimator_optimiser: torch.optim.Optimizer | None = None
        if settings.mi:
            self.estimator = ESTIMATORS[settings.mi_estimator](width)
            self.estimator_optimiser = self.estimator.optimiser(settings.learning_rate)

    def forward(
        self, labels: Tensor, queries: Tensor, weights: Weights | None = None
    ) -> tuple[Tensor, Tensor]:
        """Run the `DifferenceExtractor`. MAML passes the `weights` that it has adapted."""
        labels, queries = functional_call(self.extractor, weights or {}, (labels, queries))
        return labels, queries

    def follow_schedule(self, factor: float) -> None:
        """Set the estimator's learning rate to this share of its highest, if it has a schedule."""
        if self.estimator is not None and self.estimator.scheduled and self.estimator_optimiser:
            for group in self.estimator_optimiser.param_groups:
                group["lr"] = factor * self.estimator_optimiser.defaults["lr"]

    def training_penalty(
        self, labels: Tensor, queries: Tensor, weights: Weights | None = None
    ) -> Tensor | float:
        """Return the penalty after a step of the estimator or, outside training, zero."""
        return self.penalty(labels, queries, weights, fit_estimator=True) if self.training else 0.0

    def penalty(
        self, labels: Tensor, queries: Tensor, weights: Weights | None, fit_estimator: bool
    ) -> Tensor | float:
        """Return α times the bound. Its inputs are detached, so it trains the extractor alone."""
        if self.estimator is None or self.estimator_optimiser is None:
            return 0.0
        extracted = self(labels.detach(), queries.detach(), weights)[0]
        if fit_estimator:
            self.estimator.misfit(extracted.detach()).backward()
            self.estimator_optimiser.step()
            self.estimator_optimiser.zero_grad()
        count, ways = extracted.shape[:2]
        terms = count * ways * (ways - 1) if self.settings.mi_reduction == "sum" else 1
        return self.settings.mi * terms * self.estimator.bound(extracted)
