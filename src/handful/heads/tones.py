"""The tone of each label of a text, read from the passages that bear that label.

The built-in knowledge gives each passage a tone, and the whole text another. Examples then teach
what to add to those: for all labels alike, and a little for each by itself.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from handful.core.answers import TONES
from handful.core.arrays import Floats, Indices, softmax, unit
from handful.core.machine import numpy_threads
from handful.core.passages import Passages
from handful.heads.head_input import HeadInput
from handful.heads.knowledge import Knowledge
from handful.heads.passages import PassageScorer
from handful.heads.regression import MOST_EXAMPLES

# These were chosen on the development sheets. A label's tone is heard a little beyond its best
# passage, so the passages' scores are scaled down by this.
_REACH = 0.6
# The usual weights of the knowledge of the passages and of the whole text, and the usual bias of
# each tone. The background has far more neutral texts than opinions have.
_KNOWLEDGE_WEIGHTS, _USUAL_BIAS = (1.0, 0.5), (0.0, 0.2, -2.0, -2.5)
# The priors' standard deviations, of what is learned from each kind of feature.
_SHARED, _OWN, _LABEL, _BIAS, _COLUMN, _KNOWLEDGE = 1.2, 1.2, 1.0, 1.4, 1.5, 0.5
# How much a column's name counts, and how much the mean tone of its passages.
_NAME_WEIGHT, _MEAN_WEIGHT, _FEW_PASSAGES = 0.7, 2.0, 10
_STEPS, _MOST_PAIRS = 40, 8000
_POSITIVE, _NEGATIVE, _NEUTRAL, _MIXED = map(
    TONES.index, ("positive", "negative", "neutral", "mixed")
)


@dataclass(frozen=True)
class ToneScorer:
    """Each array's last axis is that of the four tones. docs/methods.md has the formula."""

    kind: ClassVar[str] = "tones"

    known_weights: Floats  # [2d, 4]: the built-in head, on the first two views
    known_bias: Floats  # [4]
    known_columns: Floats  # [C + 1, 4]: what each text column adds to that; the last is for none
    trust: Floats  # [2]: the weights of the passages' known tone, and of the whole text's
    centre: Floats  # [d]
    passage_weights: Floats  # [d, N, 4]
    column_bias: Floats  # [C + 1, 4]
    bias: Floats  # [N, 4]

    def probabilities(self, passages: Passages, scores: Floats, whole: Floats) -> Floats:
        """[T, N, 4], from the passages' `scores` [P, N] for each label and the texts' views."""
        attention = passages.shares(_REACH * scores)[:, :, None]
        by_passage = np.tensordot(self.vectors(passages.embedded.views), self.passage_weights, 1)
        by_passage += self.column_bias[self.columns_of(passages), None]
        logits = np.tensordot(self.trust, self.known_logits(passages, attention, whole), 1)
        logits += passages.sums(attention * by_passage) + self.bias
        return softmax(logits)

    def vectors(self, views: Floats) -> Floats:
        """Tone lies as much in the inner layer as in the output."""
        return unit(unit(unit(views[:, :2]).sum(axis=1)) - self.centre)

    def columns_of(self, passages: Passages) -> Indices:
        return np.where(passages.columns < len(self.column_bias), passages.columns, -1)

    def known_tones(self, views: Floats, columns: Indices | int = -1) -> Floats:
        inputs = unit(views[:, :2]).reshape(len(views), len(self.known_weights))
        tones = softmax(inputs @ self.known_weights + self.known_bias + self.known_columns[columns])
        # That a text is mixed says nothing of one label's tone.
        tones[:, [_POSITIVE, _NEGATIVE]] += tones[:, [_MIXED]] / 2
        return tones

    def known_logits(self, passages: Passages, attention: Floats, whole: Floats) -> Floats:
        """[2, T, N, 4]: of the passages that bear each label, and of the whole text."""
        tones = self.known_tones(passages.embedded.views, self.columns_of(passages))
        of_passages = passages.sums(attention * tones[:, None])
        of_whole = np.broadcast_to(self.known_tones(whole)[:, None], of_passages.shape).copy()
        if len(self.known_columns) > 1:  # Each column has a tone of its own.
            of_whole[passages.columns[passages.starts] >= 0] = 1 / len(TONES)
        logits = np.log(np.array([of_passages, of_whole]) + 1e-6)
        logits[..., _MIXED] = (logits[..., _POSITIVE] + logits[..., _NEGATIVE]) / 2
        return logits


@dataclass(frozen=True)
class ToneFit:
    """All that the tones are fitted from, but for the scorer that finds each label's passages."""

    start: ToneScorer
    texts: Sequence[str]
    passages: Passages
    marks: Floats  # [P, N]
    whole: Floats  # [T, V, d]
    pairs: Sequence[tuple[int, int, int]]  # of a text and a label, each with its tone

    def fit(self, topics: PassageScorer, without: Collection[str] = ()) -> ToneScorer:
        if not (pairs := [pair for pair in self.pairs if self.texts[pair[0]] not in without]):
            return self.start
        scores = topics.scores(self.passages) + self.marks
        with numpy_threads(1):  # The products are too small to share.
            return _fit(self.start, self.passages, scores, self.whole, pairs)

    def held_out(
        self, folds: Sequence[Sequence[str]], scorers: Sequence[PassageScorer]
    ) -> dict[bytes, Floats]:
        """Map each text's key to its tones [N, 4], from a fit and a scorer without its fold."""
        places, tones = {text: at for at, text in enumerate(self.texts)}, dict[bytes, Floats]()
        for fold, topics in ((f, s) for f, s in zip(folds, scorers, strict=False) if f):
            rows = np.array([places[text] for text in fold], int)
            passages, scorer = self.passages.select(rows), self.fit(topics, {*fold})
            chances = scorer.probabilities(passages, topics.scores(passages), self.whole[rows])
            tones.update(zip(passages.keys, chances, strict=True))
        return tones


def tone_fit_for(given: HeadInput, texts: Sequence[str]) -> ToneFit | None:
    """Prepare to learn from these labelled texts, if the question has tones."""
    examples, texts = given.examples, texts[:MOST_EXAMPLES]
    if not examples.kind.has_tones:
        return None
    names, count, answers = given.embedded.views, len(examples.labels), examples.answers()
    start = _from_knowledge(
        given.knowledge, given.seen_passages, names, given.column_names.views, count
    )
    pairs = [
        (at, examples.labels.index(label), TONES.index(tone))
        for at, text in enumerate(texts)
        for label, tone in answers[text].tones.items()
    ]
    return ToneFit(
        start, texts, *given.marked_passages(texts), given.embedded.of(texts).views, pairs
    )


def _from_knowledge(
    knowledge: Knowledge | None, seen: Passages, names: Floats, column_names: Floats, count: int
) -> ToneScorer:
    """Return the scorer that needs no example. `names` and `column_names` are views of wordings."""
    views = seen.embedded.views if len(seen) else names
    width, size, columns = views.shape[2], len(TONES), len(column_names)
    known = np.zeros((min(2, views.shape[1]) * width, size), "f4"), np.zeros(size, "f4")
    weights, bias = knowledge.tone_head(TONES) if knowledge else known
    scorer = ToneScorer(
        weights,
        bias,
        np.zeros((columns + 1, size), "f4"),
        np.array(_KNOWLEDGE_WEIGHTS, "f4"),
        unit(unit(views[:, :2]).sum(axis=1)).mean(axis=0),
        np.zeros((width, count, size), "f4"),
        np.zeros((columns + 1, size), "f4"),
        np.tile(np.array(_USUAL_BIAS, "f4"), (count, 1)),
    )
    if not columns:
        return scorer
    tones, by_name = scorer.known_tones(views), np.log(scorer.known_tones(column_names))
    members = seen.columns == np.arange(columns)[:, None]
    overall = tones.mean(axis=0)
    sums = (members @ tones if len(seen) else 0) + _FEW_PASSAGES * overall
    by_mean = np.log(sums / (members.sum(axis=1, keepdims=True) + _FEW_PASSAGES) / overall)
    leans = _NAME_WEIGHT * (by_name - by_name.mean(axis=0)) + _MEAN_WEIGHT * by_mean
    leans[:, _MIXED] = 0
    return replace(scorer, known_columns=np.vstack([leans, np.zeros(size)]).astype("f4"))


def _fit(
    start: ToneScorer,
    passages: Passages,
    scores: Floats,
    whole: Floats,
    pairs: Sequence[tuple[int, int, int]],
) -> ToneScorer:
    """Learn from `pairs` of a text and a label, each with its tone."""
    from scipy.optimize import minimize
    from scipy.sparse import csr_array

    texts, labels, tones = np.array(pairs[:_MOST_PAIRS]).T
    (width, count, size), truth = start.passage_weights.shape, np.eye(len(TONES), dtype="f4")[tones]
    attention = passages.shares(_REACH * scores)
    known = start.known_logits(passages, attention[:, :, None], whole)[:, texts, labels]
    places, sizes = passages.places_of(texts), passages.counts[texts]
    reading = csr_array(
        (attention[places, np.repeat(labels, sizes)], places, np.r_[0, np.cumsum(sizes)]),
        (len(texts), len(attention)),
    )
    read = reading @ start.vectors(passages.embedded.views)
    columns = np.eye(len(start.column_bias), dtype="f4")[start.columns_of(passages)]
    columns[:, -1] = 0
    own_places = (labels[:, None] * width + np.arange(width)).ravel()
    own = csr_array(
        (read.ravel(), own_places, width * np.arange(len(texts) + 1)), (len(texts), count * width)
    )
    # Each kind of feature is scaled by its prior's spread, so that all have the same prior.
    spreads = _SHARED, _COLUMN, _LABEL, _BIAS, _OWN
    kinds = [read, reading @ columns, np.eye(count)[labels]]
    kinds.append(np.ones((len(texts), 1)))
    dense = np.hstack([s * kind for s, kind in zip(spreads, kinds, strict=False)], dtype="f4")
    own, shared_count = (_OWN * own).astype("f4"), dense.shape[1]
    own_transposed = own.T

    def unpack(point: Floats) -> tuple[Floats, Floats]:
        trust = start.trust * np.exp(_KNOWLEDGE * point[-2:].clip(-9, 9))
        return point[:-2].reshape(-1, size).astype("f4"), trust.astype("f4")

    def loss_and_slope(point: Floats) -> tuple[float, Floats]:
        weights, trust = unpack(point)
        learned = dense @ weights[:shared_count] + own @ weights[shared_count:]
        chances = softmax(learned + np.tensordot(trust, known, 1) + start.bias[labels])
        errors = (chances - truth).astype("f4")
        slope = np.r_[
            (dense.T @ errors).ravel(),
            (own_transposed @ errors).ravel(),
            _KNOWLEDGE * trust * np.tensordot(known, errors),
        ]
        loss = -np.log((chances * truth).sum(axis=1) + 1e-30).sum(dtype=float)
        return float(loss + point @ point / 2), slope + point

    point, options = (
        np.zeros((shared_count + count * width) * size + 2),
        {"maxiter": _STEPS, "maxcor": 5},
    )
    best = minimize(loss_and_slope, point, jac=True, method="L-BFGS-B", options=options).x
    weights, trust = unpack(best)
    parts = np.split(weights, np.cumsum([kind.shape[1] for kind in kinds]))
    shared, by_column, by_label, bias, own = (
        spread * part for spread, part in zip(spreads, parts, strict=True)
    )
    return replace(
        start,
        trust=trust,
        passage_weights=shared[:, None] + own.reshape(count, width, size).swapaxes(0, 1),
        column_bias=by_column,
        bias=start.bias + by_label + bias,
    )
