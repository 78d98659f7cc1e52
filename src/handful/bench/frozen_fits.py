"""Repeated fits on one frozen encoder, which is opened once and encodes each text once."""

from collections.abc import Sequence
from dataclasses import replace

from handful.core.embedded import NO_TEXTS, Embedded, Encoder
from handful.core.examples import TrainingData
from handful.core.model import Model
from handful.core.preparation import Preparation
from handful.learning.fit import FitPlan, fit_planned


class FrozenFits:
    """A cache of an encoder and its vectors. All the plans must encode a text in the same way."""

    def __init__(self) -> None:
        self._encoder: Encoder | None = None
        self._embedded = NO_TEXTS

    def fit(self, plan: FitPlan, data: TrainingData) -> Model:
        if self._encoder is None:
            # The first fit settles the precision and the markers, and may try other encoders.
            model = fit_planned(plan, data, Preparation())
            self._encoder = model.encoder
            return model
        plan = replace(plan, start=self._encoder.checkpoint, encoder=self._encoder)
        return fit_planned(plan, data, Preparation(), self.embed)

    def embed(self, encoder: Encoder, texts: Sequence[str]) -> Embedded:
        if new := [text for text in dict.fromkeys(texts) if text not in self._embedded]:
            self._embedded += encoder.embed(new)
        return self._embedded.of(texts)
