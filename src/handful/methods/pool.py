"""The unlabelled texts of a fit, as the encoder's views of them."""

import numpy as np

from handful.core.examples import TrainingData
from handful.core.model import Floats, unit
from handful.encoders.encoder import NetworkEncoder
from handful.encoders.views import mixed
from handful.methods.request import FitOptions, no_pool

# More unlabelled texts than this bring no gain that can be measured, and a model stores them.
_LARGEST_POOL = 10_000


def encode_pool(encoder: NetworkEncoder, data: TrainingData, request: FitOptions) -> Floats:
    """[U, V, d], of a sample where there are very many. An earlier pool is kept."""
    texts, earlier = data.unlabelled, request.pool
    order = np.random.default_rng(request.seed).permutation(len(texts) + len(earlier))
    chosen = np.sort(order[:_LARGEST_POOL])
    parts = [earlier[chosen[chosen >= len(texts)] - len(texts)]]
    if new := [texts[row] for row in chosen if row < len(texts)]:
        parts.append(encoder.views(new).vectors)
    return np.concatenate([part for part in parts if len(part)] or [no_pool()])


def pool_vectors(encoder: NetworkEncoder, pool: Floats) -> Floats:
    """Unit vectors [U, d]."""
    return unit(mixed(pool, encoder.checkpoint.config.mix)) if len(pool) else np.zeros((0, 0))
