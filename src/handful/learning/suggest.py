"""Choosing the rows that are most worth labelling next, as indices with the most useful first."""

from collections.abc import Collection, Sequence
from numbers import Integral

import numpy as np

from handful.core.arrays import Floats
from handful.core.context import Context, select
from handful.core.embedded import Embed, Encoder, embed_uncached, text_key
from handful.core.errors import HandfulError, counted
from handful.core.model import Predictor
from handful.core.notices import warn
from handful.insight.suggestions import choose_rows, distinct_rows, doubt_of
from handful.learning.predict import scores_and_vectors

_MOST_CANDIDATES = 10_000
# Without examples no mix can be chosen. This is about what a fit chooses for the default encoder.
_DEFAULT_MIX = (1.0, 0.4, 0.0)


def first_rows(
    encoder: Encoder,
    texts: Sequence[str],
    count: int,
    seed: int,
    known: Collection[str] = (),
    embed: Embed = embed_uncached,
) -> list[int]:
    """Choose typical rows, without a model. The `known` texts have labels already."""
    rows = _candidates(texts, known, count, seed)
    candidates = [texts[row] for row in rows]
    embedded = embed(encoder, [*candidates, *sorted(known)])
    vectors = embedded.vectors(_DEFAULT_MIX if embedded.views.shape[1] == len(_DEFAULT_MIX) else ())
    return _choose(rows, vectors, np.ones(len(rows), "f4"), count)


def next_rows(
    saved: Predictor,
    texts: Sequence[str],
    count: int,
    seed: int,
    known: Collection[str] = (),
    embed: Embed = embed_uncached,
    contexts: Sequence[Context] = (),
) -> list[int]:
    """Choose rows that the model doubts. The `known` texts have labels already."""
    model = saved.last
    known = {*known, *model.examples.texts, *model.examples.untagged}
    rows, embed = _candidates(texts, known, count, seed), model.reusing(embed)
    candidates = [texts[row] for row in rows]
    scores, vectors = scores_and_vectors(model, candidates, embed, select(contexts, rows))
    if known:
        vectors = np.vstack([vectors, model.vectors(sorted(known), embed)])
    return _choose(rows, vectors, doubt_of(model.head.rule, scores.probabilities), count)


def _choose(rows: Sequence[int], vectors: Floats, doubt: Floats, count: int) -> list[int]:
    """Choose among the rows. `vectors` are theirs, and then those of the known texts."""
    known = vectors[len(rows) :]
    places = choose_rows(vectors.__getitem__, doubt, np.arange(len(rows)), known, count)
    return [rows[at] for at in places]


def _candidates(texts: Sequence[str], known: Collection[str], count: int, seed: int) -> list[int]:
    """Return a random sample of the rows with distinct texts that are not `known`."""
    if not isinstance(count, Integral) or count < 1:
        raise HandfulError(f"The number of rows is {count!r}. Ask for 1 or more.")
    rows = [row for row in distinct_rows(texts) if texts[row] not in known]
    if not rows:
        raise HandfulError(
            "Every text is blank, says nothing or has a label already. Give some new texts."
        )
    if len(rows) < count:
        warn(f"There are only {counted(len(rows), 'text')} without a label, repeats aside.")
    rows.sort(key=lambda row: text_key(texts[row]))  # This is the workbench's random order too.
    if seed:
        np.random.default_rng(seed).shuffle(rows)
    return rows[: max(_MOST_CANDIDATES, count)]
