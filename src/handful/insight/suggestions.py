"""The rows most worth labelling next.

The texts are split into as many groups as rows are wanted, and each group gives its most typical
text. With a model, a text counts for more if it is far from every example and the model doubts it.
"""

import warnings
from collections.abc import Collection, Sequence
from dataclasses import replace
from numbers import Integral

import numpy as np

from handful.core.errors import HandfulError, counted, warn
from handful.core.model import Encoder, Floats, Model, unit
from handful.core.preparation import Preparation
from handful.encoders.encoder import NetworkEncoder

_MOST_CANDIDATES = 10_000
# About what a fit would choose for the default encoder, which it cannot do without examples.
_USUAL_MIX = (1.0, 0.7, 0.0)


def first_rows(
    encoder: NetworkEncoder,
    texts: Sequence[str],
    count: int,
    seed: int,
    known: Collection[str] = (),
) -> list[int]:
    """Places in `texts`, the largest group's first. The `known` texts have labels already."""
    rows = _candidates(texts, known, count, seed)
    if encoder.views([texts[rows[0]]]).vectors.shape[1] == len(_USUAL_MIX):
        encoder = encoder.mixing(_USUAL_MIX)
    vectors, novelty = _placed(encoder, Preparation(), [texts[row] for row in rows], known)
    return [rows[at] for at in _typical(vectors, novelty, count, seed)]


def next_rows(
    model: Model, texts: Sequence[str], count: int, seed: int, known: Collection[str] = ()
) -> list[int]:
    model = model.teacher or model
    known = {*known, *model.examples.texts, *model.examples.untagged}
    rows = _candidates(texts, known, count, seed)
    own = [texts[row] for row in rows]
    if isinstance(model.encoder, NetworkEncoder):
        model = replace(model, encoder=model.encoder.growing())
    vectors, novelty = _placed(model.encoder, model.preparation, own, known)
    doubt = 1.01 - model.leads(model.probabilities(own))
    return [rows[at] for at in _typical(vectors, novelty * doubt, count, seed)]


def _candidates(texts: Sequence[str], known: Collection[str], count: int, seed: int) -> list[int]:
    if not isinstance(count, Integral) or count < 1:
        raise HandfulError(f"The number of rows is {count!r}. Ask for 1 or more.")
    if not 0 <= seed < 2**32:
        raise HandfulError(f"The seed is {seed}, but must be from 0 to {2**32 - 1}.")
    firsts: dict[str, int] = {}
    for row, text in enumerate(texts):
        if text.strip() and text not in known:
            firsts.setdefault(" ".join(text.casefold().split()), row)
    if not firsts:
        raise HandfulError("Every text is blank or has a label already. Give some new texts.")
    if len(firsts) < count:
        warn(f"There are only {counted(len(firsts), 'text')} without a label, repeats aside.")
    rows = np.random.default_rng(seed).permutation([*firsts.values()])
    return sorted(rows[: max(_MOST_CANDIDATES, count)].tolist())


def _placed(
    encoder: Encoder, preparation: Preparation, texts: Sequence[str], known: Collection[str]
) -> tuple[Floats, Floats]:
    """Centred unit vectors, and how far each is from the nearest known text."""
    every = [preparation.pieces(text)[0] for text in (*texts, *sorted(known))]
    vectors = unit(encoder.encode(every).vectors)
    new, old = np.split(unit(vectors - vectors[: len(texts)].mean(axis=0)), [len(texts)])
    parts = np.array_split(new, 1 + len(new) // 1000)
    nearest = np.concatenate([(part @ old.T).max(axis=1, initial=0) for part in parts])
    return new, np.maximum(1 - nearest, 1e-6)


def _typical(vectors: Floats, weights: Floats, count: int, seed: int) -> list[int]:
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning

    means = KMeans(min(count, len(vectors)), n_init=1, max_iter=30, random_state=seed)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        groups = means.fit_predict(vectors, sample_weight=weights)
    merit = (vectors * unit(means.cluster_centers_)[groups]).sum(axis=1) * weights
    order = np.argsort(-np.bincount(groups, weights), kind="stable")
    members = (np.flatnonzero(groups == group) for group in order)
    return [int(own[merit[own].argmax()]) for own in members if len(own)]
