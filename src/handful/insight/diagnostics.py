"""A model's examples, seen by an encoder that was not trained on them."""

from dataclasses import dataclass, replace
from functools import cached_property
from math import inf
from typing import Self

import numpy as np

from handful.core.errors import HandfulError, warn
from handful.core.examples import Examples
from handful.core.model import Floats, Model, softmax
from handful.encoders.encoder import NetworkEncoder
from handful.heads.cosine import CosineScorer
from handful.heads.held_out import HeldOut
from handful.heads.instant import HeadSettings, default_scale, held_out_scores, solve_head
from handful.heads.mixing import choose_mix
from handful.heads.support import Support, encode_support
from handful.methods.instant import frozen_encoder
from handful.methods.request import FitOptions

_NO_POOL = np.zeros((0, 0))


@dataclass(frozen=True)
class Diagnostics:
    examples: Examples
    encoder: NetworkEncoder
    support: Support

    @classmethod
    def of(cls, model: Model) -> Self:
        model = model.teacher or model
        model.examples.require_texts("A report")
        firsts = tuple(model.preparation.pieces(text)[0] for text in model.examples.texts)
        read, encoder = replace(model.examples, texts=firsts), _untuned(model)
        encoder = encoder.mixing(choose_mix(encoder, read, HeadSettings()))
        return cls(model.examples, encoder, encode_support(encoder, read))

    @cached_property
    def scorer(self) -> CosineScorer:
        return solve_head(self.support, _NO_POOL, HeadSettings())

    @cached_property
    def held_out(self) -> HeldOut:
        """Every example whose label has another. Its scores are probabilities."""
        held = held_out_scores(self.support, _NO_POOL, HeadSettings(), enough=inf)
        scale = held.best_scale(default_scale(self.support.label_count))
        return replace(held, scores=softmax(scale * held.scores))

    @property
    def label_probabilities(self) -> Floats:
        """The probability of each held-out example's own label. The lowest is most suspect."""
        held = self.held_out
        return held.scores[np.arange(len(held.rows)), held.targets]


def _untuned(model: Model) -> NetworkEncoder:
    """A tuned encoder has learned even the wrong labels, so it would find nothing to mend."""
    own, recipe = model.encoder, model.recipe
    if isinstance(own, NetworkEncoder) and not recipe.tuned:
        return own.growing()
    start = "default" if recipe.encoder in ("bilstm", "words") else recipe.encoder
    try:
        return frozen_encoder(FitOptions(encoder=start), model.examples.texts)
    except HandfulError as error:
        if not isinstance(own, NetworkEncoder):
            raise
        warn(f"{error} The tuned encoder is used instead, and will overlook some faults.")
        return own.growing()
