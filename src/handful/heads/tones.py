"""The tone of each label of a text, read from the passages that are about that label.

The built-in knowledge gives each passage a tone, and the whole text another. The examples then
teach what to add to those: one part that all labels share, and one for each label.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from handful.core.answers import TONES
from handful.core.arrays import Floats, Indices, softmax, unit
from handful.core.grams import Sparse
from handful.core.machine import numpy_threads
from handful.core.passages import Passages
from handful.heads.head_input import HeadInput
from handful.heads.passages import PassageScorer
from handful.heads.regression import MOST_EXAMPLES

# These were chosen on the development sheets. A label's tone also shows beyond its best passage, so
# the passages' scores are multiplied by this before the softmax that gives the attention.
_ATTENTION_SCALE = 0.6
# The default weights of the built-in tone of the passages, and of that of the whole text.
_KNOWLEDGE_WEIGHTS = (1.0, 0.5)
# The default bias of each tone. The background has far more neutral texts than opinions have.
_DEFAULT_BIAS = (0.0, 0.2, -2.0, -2.5)
# The priors' standard deviations for each group of learned parameters.
_SHARED_WEIGHT_SPREAD, _LABEL_WEIGHT_SPREAD = 1.2, 1.2
_SHARED_BIAS_SPREAD, _LABEL_BIAS_SPREAD, _COLUMN_BIAS_SPREAD = 1.4, 1.0, 1.5
_LOG_TRUST_SPREAD = 0.5
# A text column's bias starts from the tone of its name and the mean tone of its passages.
_NAME_WEIGHT, _MEAN_WEIGHT = 0.7, 2.0
_PRIOR_PASSAGES = 10  # the shrinkage of that mean towards the mean of all columns, in passages
_STEPS = 40  # the most steps of L-BFGS
_MAX_PAIRS = 8000  # the most pairs of a text and a label to learn from
_POSITIVE, _NEGATIVE, _NEUTRAL, _MIXED = map(
    TONES.index, ("positive", "negative", "neutral", "mixed")
)


@dataclass(frozen=True)
class ToneScorer:
    """The scorer of each label's tone. docs/methods.md has its formula.

    An axis of length 4 is that of `TONES`. "Known" means given by the built-in knowledge.
    """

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
        """Return the probabilities [T, N, 4] of each label's tones.

        `scores` [P, N] are the passages' scores for each label, and `whole` holds the texts' views.
        """
        attention = passages.shares(_ATTENTION_SCALE * scores)[:, :, None]
        by_passage = np.tensordot(self.vectors(passages.embedded.views), self.passage_weights, 1)
        by_passage += self.column_bias[self.columns_of(passages), None]
        logits = np.tensordot(self.trust, self.known_logits(passages, attention, whole), 1)
        logits += passages.sums(attention * by_passage) + self.bias
        return softmax(logits)

    def vectors(self, views: Floats) -> Floats:
        """Return centred unit vectors, in which the output and the inner layer count equally."""
        return unit(unit(unit(views[:, :2]).sum(axis=1)) - self.centre)

    def columns_of(self, passages: Passages) -> Indices:
        """Return the index of each passage's text column, or -1 if it has none."""
        return np.where(passages.columns < len(self.column_bias), passages.columns, -1)

    def known_tones(self, views: Floats, columns: Indices | int = -1) -> Floats:
        """Return the built-in head's tones [T, 4], with `mixed` added to both of its sides."""
        inputs = unit(views[:, :2]).reshape(len(views), len(self.known_weights))
        tones = softmax(inputs @ self.known_weights + self.known_bias + self.known_columns[columns])
        # That a text is mixed says nothing of one label's tone.
        tones[:, [_POSITIVE, _NEGATIVE]] += tones[:, [_MIXED]] / 2
        return tones

    def known_logits(self, passages: Passages, attention: Floats, whole: Floats) -> Floats:
        """Return the built-in logits [2, T, N, 4] of each label's passages, and of the text."""
        tones = self.known_tones(passages.embedded.views, self.columns_of(passages))
        of_passages = passages.sums(attention * tones[:, None])
        of_whole = np.broadcast_to(self.known_tones(whole)[:, None], of_passages.shape).copy()
        if len(self.known_columns) > 1:
            # Each column has a tone of its own, so that of a joined text says nothing.
            of_whole[passages.columns[passages.starts] >= 0] = 1 / len(TONES)
        logits = np.log(np.array([of_passages, of_whole]) + 1e-6)
        logits[..., _MIXED] = (logits[..., _POSITIVE] + logits[..., _NEGATIVE]) / 2
        return logits


@dataclass(frozen=True)
class ToneFit:
    """All that the tones are fitted from, apart from the scorer of each label's passages."""

    start: ToneScorer
    texts: Sequence[str]
    passages: Passages
    marks: Floats  # [P, N], as from `HeadInput.marked_passages`
    whole: Floats  # [T, V, d], the views of the whole texts
    pairs: Sequence[tuple[int, int, int]]  # the indices of a text, one of its labels, and the tone

    def fit(self, topics: PassageScorer, without: Collection[str] = ()) -> ToneScorer:
        """Fit the tones of all texts but those in `without`. `topics` scores their passages."""
        if not (pairs := [pair for pair in self.pairs if self.texts[pair[0]] not in without]):
            return self.start
        scores = topics.scores(self.passages) + self.marks
        with numpy_threads(1):  # The products are too small for several threads to help.
            return _fit(self.start, self.passages, scores, self.whole, pairs)

    def held_out(
        self, folds: Sequence[Sequence[str]], scorers: Sequence[PassageScorer]
    ) -> dict[bytes, Floats]:
        """Map each text's key to its out-of-fold tones [N, 4]. Each fold has one of `scorers`."""
        row_of = {text: row for row, text in enumerate(self.texts)}
        tones: dict[bytes, Floats] = {}
        for fold, topics in zip(folds, scorers, strict=False):
            if not fold:
                continue
            rows = np.array([row_of[text] for text in fold], int)
            passages, scorer = self.passages.select(rows), self.fit(topics, {*fold})
            probabilities = scorer.probabilities(
                passages, topics.scores(passages), self.whole[rows]
            )
            tones.update(zip(passages.keys, probabilities, strict=True))
        return tones


def tone_fit_for(given: HeadInput, texts: Sequence[str]) -> ToneFit | None:
    """Prepare to learn from these labelled texts, if the question has tones."""
    examples, texts = given.examples, texts[:MOST_EXAMPLES]
    if not examples.kind.has_tones:
        return None
    start, answers = _from_knowledge(given), examples.answers()
    pairs = [
        (at, examples.labels.index(label), TONES.index(tone))
        for at, text in enumerate(texts)
        for label, tone in answers[text].tones.items()
    ]
    passages, marks = given.marked_passages(texts)
    return ToneFit(start, texts, passages, marks, given.embedded.of(texts).views, pairs)


def _from_knowledge(given: HeadInput) -> ToneScorer:
    """Return the scorer that needs no example."""
    passages, column_names = given.seen_passages, given.column_names.views
    views = passages.embedded.views if len(passages) else given.embedded.views
    width, label_count, tone_count = views.shape[2], len(given.examples.labels), len(TONES)
    if given.knowledge:
        weights, bias = given.knowledge.tone_head(TONES)
    else:
        weights = np.zeros((min(2, views.shape[1]) * width, tone_count), "f4")
        bias = np.zeros(tone_count, "f4")
    scorer = ToneScorer(
        known_weights=weights,
        known_bias=bias,
        known_columns=np.zeros((len(column_names) + 1, tone_count), "f4"),
        trust=np.array(_KNOWLEDGE_WEIGHTS, "f4"),
        centre=unit(unit(views[:, :2]).sum(axis=1)).mean(axis=0),
        passage_weights=np.zeros((width, label_count, tone_count), "f4"),
        column_bias=np.zeros((len(column_names) + 1, tone_count), "f4"),
        bias=np.tile(np.array(_DEFAULT_BIAS, "f4"), (label_count, 1)),
    )
    if not len(column_names):
        return scorer
    tones, by_name = scorer.known_tones(views), np.log(scorer.known_tones(column_names))
    members = passages.columns == np.arange(len(column_names))[:, None]
    overall = tones.mean(axis=0)
    sums = (members @ tones if len(passages) else 0) + _PRIOR_PASSAGES * overall
    by_mean = np.log(sums / (members.sum(axis=1, keepdims=True) + _PRIOR_PASSAGES) / overall)
    offsets = _NAME_WEIGHT * (by_name - by_name.mean(axis=0)) + _MEAN_WEIGHT * by_mean
    offsets[:, _MIXED] = 0
    return replace(scorer, known_columns=np.vstack([offsets, np.zeros(tone_count)]).astype("f4"))


def _fit(
    start: ToneScorer,
    passages: Passages,
    scores: Floats,
    whole: Floats,
    pairs: Sequence[tuple[int, int, int]],
) -> ToneScorer:
    """Fit a softmax regression with normal priors around `start`, on one row for each pair."""
    from scipy.sparse import csr_array

    texts, labels, tones = np.array(pairs[:_MAX_PAIRS]).T
    width, label_count, tone_count = start.passage_weights.shape
    attention = passages.shares(_ATTENTION_SCALE * scores)
    known = start.known_logits(passages, attention[:, :, None], whole)[:, texts, labels]

    # This matrix [pairs, P] holds each pair's attention to the passages of its text.
    places, sizes = passages.places_of(texts), passages.counts[texts]
    attending = csr_array(
        (attention[places, np.repeat(labels, sizes)], places, np.r_[0, np.cumsum(sizes)]),
        (len(texts), len(attention)),
    )
    vectors = attending @ start.vectors(passages.embedded.views)
    columns = np.eye(len(start.column_bias), dtype="f4")[start.columns_of(passages)]
    columns[:, -1] = 0
    # This one [pairs, N × d] holds each pair's vector in the columns of its own label.
    label_columns = (labels[:, None] * width + np.arange(width)).ravel()
    label_vectors = csr_array(
        (vectors.ravel(), label_columns, width * np.arange(len(texts) + 1)),
        (len(texts), label_count * width),
    )

    # Each group of features is scaled by its prior's spread, so that all have a standard prior.
    groups = [
        (_SHARED_WEIGHT_SPREAD, vectors),
        (_COLUMN_BIAS_SPREAD, attending @ columns),
        (_LABEL_BIAS_SPREAD, np.eye(label_count)[labels]),
        (_SHARED_BIAS_SPREAD, np.ones((len(texts), 1))),
    ]
    dense = np.hstack([spread * features for spread, features in groups], dtype="f4")
    sparse = (_LABEL_WEIGHT_SPREAD * label_vectors).astype("f4")
    weights, trust = _regress(dense, sparse, known, start.trust, start.bias[labels], tones)

    *parts, last = np.split(weights, np.cumsum([features.shape[1] for _, features in groups]))
    shared_weights, column_bias, label_bias, shared_bias = (
        spread * part for (spread, _), part in zip(groups, parts, strict=True)
    )
    label_weights = (_LABEL_WEIGHT_SPREAD * last).reshape(label_count, width, tone_count)
    return replace(
        start,
        trust=trust,
        passage_weights=shared_weights[:, None] + label_weights.swapaxes(0, 1),
        column_bias=column_bias,
        bias=start.bias + label_bias + shared_bias,
    )


def _regress(
    dense: Floats, sparse: Sparse, known: Floats, start_trust: Floats, bias: Floats, tones: Indices
) -> tuple[Floats, Floats]:
    """Return the weights of the dense and the sparse features, and the trust in `known`.

    The logits are the features times the weights, plus trust @ known, plus the fixed `bias`.
    """
    from scipy.optimize import minimize

    truth = np.eye(len(TONES), dtype="f4")[tones]
    dense_count, sparse_transposed = dense.shape[1], sparse.T

    def unpack(params: Floats) -> tuple[Floats, Floats]:
        trust = start_trust * np.exp(_LOG_TRUST_SPREAD * params[-2:].clip(-9, 9))
        return params[:-2].reshape(-1, len(TONES)).astype("f4"), trust.astype("f4")

    def loss_and_gradient(params: Floats) -> tuple[float, Floats]:
        weights, trust = unpack(params)
        learned = dense @ weights[:dense_count] + sparse @ weights[dense_count:]
        probabilities = softmax(learned + np.tensordot(trust, known, 1) + bias)
        errors = (probabilities - truth).astype("f4")
        gradient = np.r_[
            (dense.T @ errors).ravel(),
            (sparse_transposed @ errors).ravel(),
            _LOG_TRUST_SPREAD * trust * np.tensordot(known, errors),
        ]
        loss = -np.log((probabilities * truth).sum(axis=1) + 1e-30).sum(dtype=float)
        return float(loss + params @ params / 2), gradient + params

    zeros = np.zeros((dense_count + sparse.shape[1]) * len(TONES) + 2)
    options = {"maxiter": _STEPS, "maxcor": 5}
    return unpack(
        minimize(loss_and_gradient, zeros, jac=True, method="L-BFGS-B", options=options).x
    )
