"""A fitted model: an encoder, a head that scores its vectors, and what they were fitted on."""

from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np

from handful.core.answers import TONES
from handful.core.arrays import Floats, Indices, Mask, Texts, logit, unit
from handful.core.balance import AskedBalance, Balance
from handful.core.context import Context, ContextScorer, select
from handful.core.decisions import (
    ByPassage,
    OneLabel,
    Rule,
    Scope,
    Scorer,
    SeveralLabels,
    ToneReader,
)
from handful.core.embedded import NO_TEXTS, Embed, Embedded, Encoder, embed_uncached, reusing
from handful.core.examples import Examples
from handful.core.labels import Label, label_text
from handful.core.non_answer_labels import NonAnswers
from handful.core.notices import warn
from handful.core.passages import Focus, Passages
from handful.core.pool_texts import PoolFacts
from handful.core.preparation import Preparation
from handful.core.queries import Pieces, Queries, in_chunks, read_pieces

# This many texts are scored at once, and fewer if the scorer looks at every token's state.
_CHUNK, _STATES_CHUNK = 4096, 256
_BLANK_LOGIT = -1e4  # The logit of a label that a text cannot get.
_OFF_TOPIC_PENALTY = 30  # This is subtracted from the logits of a window that fits no label.
_HINT_LOG_ODDS = 2.0  # What a teacher's answer for a text adds, as chosen with simulated teachers.
_CORRECTION_LOG_ODDS = 20.0  # What a person's correction of a text adds.
# Scaling an unreadable text's logits by this keeps their order, and nearly none of the confidence.
_UNREADABLE_SCALE = 0.02
STALE = "The thresholds are stale: the model has changed since `calibrate` set them. Run it again."


@dataclass(frozen=True)
class Recipe:
    """How a model was fitted, and so how to fit it again."""

    method: str
    seed: int = 0
    settings: Mapping[str, Any] = field(default_factory=dict)  # All of them, with the defaults.
    encoder: str = "default"  # The name or the folder of the encoder that it started from.
    word_vectors: str | None = None
    background: bool = False
    tuned: bool = False  # Whether the encoder was trained on the examples.
    plugin: str | None = None  # The package that provides the method, unless Handful does.


@dataclass(frozen=True)
class Estimate:
    """The accuracy to expect on texts like the examples, with a 90% interval.

    `examples` is how many were held out to estimate it.
    """

    accuracy: float
    low: float
    high: float
    examples: int


@dataclass(frozen=True)
class Thresholds:
    """The confidence thresholds and the scale that `calibrate` set on a labelled random sample."""

    target_precision: float
    min_confidence: float  # The model abstains below this confidence.
    scale: float  # The logits are multiplied by this.
    rows: int
    stale: bool = False  # Whether the model has changed since they were set.
    # A threshold for each named label, in place of `min_confidence`. Above 1, it is never given.
    by_label: Mapping[str, float] = field(default_factory=dict)

    def for_labels(self, labels: Sequence[Label]) -> Floats:
        return np.array([self.by_label.get(label_text(y), self.min_confidence) for y in labels])


class MetaLearner(Protocol):
    """The trained network with which an episodic model can learn other labels."""

    @property
    def kind(self) -> str: ...

    def save(self, folder: Path) -> dict[str, Any]:
        """Write its files, and return its settings for the manifest."""


@dataclass(frozen=True)
class Head:
    """Everything that a method learns on top of the encoder's vectors."""

    scorer: Scorer
    scope: Scope
    mix: tuple[float, ...] = ()  # A weight for each view. If empty, only the first view is used.
    rule: Rule = field(default_factory=OneLabel)
    estimate: Estimate | None = None
    learner: MetaLearner | None = None
    # Whether the examples are too unlike other rows for an estimate.
    unrepresentative: bool = False
    balance: Balance | None = None  # None with several labels a row, or if the method has none.
    # None before format 3, when only empty texts got no label.
    non_answers: NonAnswers | None = None
    # Further scorers by their names, whose logits are added to the first one's.
    blocks: Mapping[str, Scorer] = field(default_factory=dict)
    context: ContextScorer | None = None
    passages: ByPassage | None = None  # Its logits are added too.
    tones: ToneReader | None = None
    english_only: bool = False  # Whether the model cannot read other languages.
    # This maps each example's key to its out-of-fold probabilities [N]. It is never saved.
    held_out: Mapping[bytes, Floats] = field(default_factory=dict, repr=False)
    # This computes the out-of-fold tones [N, 4] on demand, since that takes a few more solves.
    held_out_tones: Callable[[], Mapping[bytes, Floats]] | None = field(default=None, repr=False)
    # The workbench's quick refit reuses this. It is never saved.
    calibration: Any = field(default=None, repr=False)

    def nearness(self, embedded: Embedded) -> Floats:
        """Return the scope's score for each text and label [Q, N]."""
        return self.scope.scorer.logits(embedded.features(self.scope.mix or self.mix))

    def probabilities(self, logits: Floats, nearness: Floats, allowed: Mask) -> Floats:
        """Return probabilities [Q, N], given logits, the scope's best score and allowed labels."""
        # A non-answer that may get only some labels is never moved to the catch-all.
        nearness = np.where(allowed.all(axis=1) | ~allowed.any(axis=1), nearness, np.inf)
        probabilities = self.rule.probabilities(np.where(allowed, logits, _BLANK_LOGIT))
        return self.scope.with_other(probabilities, nearness)


class Scores(NamedTuple):
    """A model's scores for Q texts and N labels.

    A text that says nothing is `blank`. Its probabilities are the class balance or, with several
    labels a row, zero. A text in a language that the model cannot read is `unreadable`, and one
    that was not read to its end is `cut`.
    """

    probabilities: Floats  # [Q, N]
    in_scope: Mask  # [Q]
    cut: Mask  # [Q]
    blank: Mask  # [Q]
    unreadable: Mask  # [Q]
    passages: Texts  # [Q, N]: for each label, the passage that speaks most for it
    tones: Floats  # [Q, N, 4]: the probabilities of `TONES`, or [Q, N, 0] if the model has none


class _Logits(NamedTuple):
    """The scores of the texts alone, before contexts, hints and corrections are added."""

    logits: Floats  # [Q, N]
    nearness: Floats  # [Q, N]
    cut: Mask
    unreadable: Mask
    passages: Texts
    tones: Floats


@dataclass(frozen=True)
class Model:
    """A fitted classifier, with all that is needed to predict, to explain and to update it."""

    encoder: Encoder
    head: Head
    examples: Examples
    recipe: Recipe
    preparation: Preparation
    embedded: Embedded  # The vectors of the examples, and of the labels' names and descriptions.
    pool: Embedded  # The vectors of the unlabelled texts that the fit learned from.
    thresholds: Thresholds | None = None
    pool_facts: PoolFacts = field(default_factory=PoolFacts)
    pool_passages: Passages | None = None  # None unless some text of the pool has several.
    focus: Focus | None = None

    @property
    def labels(self) -> tuple[Label, ...]:
        return self.examples.labels

    @property
    def catch_all(self) -> Label | None:
        other = self.head.scope.other
        return None if other is None else self.labels[other]

    @property
    def asked_balance(self) -> AskedBalance:
        """The `balance` option that would give another fit the same class balance."""
        balance = self.head.balance
        if balance is None or balance.source == "learned":
            return "learn"
        shares = dict(zip(self.labels, balance.shares, strict=True))
        return "equal" if balance.source == "equal" else shares

    @property
    def scale(self) -> float:
        return self.thresholds.scale if self.thresholds else 1.0

    @property
    def chunk_size(self) -> int:
        return _STATES_CHUNK if self.head.scorer.needs_states else _CHUNK

    @property
    def first(self) -> "Model":
        """In a cascade, the model that sees every text. A single model is its own."""
        return self

    @property
    def last(self) -> "Model":
        """In a cascade, the more accurate model, which has the last word."""
        return self

    def reusing(self, embed: Embed = embed_uncached) -> Embed:
        """Return an `Embed` that reuses the vectors which the fit made."""
        passages = self.pool_passages.embedded if self.pool_passages else NO_TEXTS
        for known in (passages, self.pool, self.embedded):
            embed = reusing(self.encoder, known, embed)
        return embed

    def without_vectors(self) -> "Model":
        """Drop the vectors of the examples and of the pool."""
        empty = replace(self, embedded=NO_TEXTS, pool=NO_TEXTS, pool_passages=None)
        return replace(empty, pool_facts=PoolFacts())

    def encoded(self, texts: Iterable[str], embed: Embed = embed_uncached) -> Embed:
        """Encode these texts now, and return an `Embed` that reuses their vectors."""
        to_encode = self.preparation.to_encode(texts)
        return reusing(self.encoder, embed(self.encoder, to_encode), embed) if to_encode else embed

    def vectors(self, texts: Sequence[str], embed: Embed = embed_uncached) -> Floats:
        """Return the unit vector [T, d] of each text, or of its first window."""
        chunks = in_chunks(self.preparation.first_pieces(texts), _CHUNK, str)
        pieces = (Pieces(self.encoder, self.preparation, chunk, embed) for chunk in chunks)
        vectors = [each.focused(self.focus).embedded.vectors(self.head.mix) for each in pieces]
        return np.concatenate(vectors) if vectors else embed(self.encoder, ()).vectors()

    def scores(
        self, texts: Sequence[str], embed: Embed = embed_uncached, contexts: Sequence[Context] = ()
    ) -> Scores:
        """Encode the texts and score them."""
        return self.score(self._read(texts, embed)._replace(contexts=contexts))

    def scores_with_vectors(
        self, texts: Sequence[str], embed: Embed, contexts: Sequence[Context]
    ) -> tuple[Scores, Floats]:
        """Return the `scores` and the `vectors`, encoding once. Some text must not be empty."""
        queries = self._read(texts, embed)
        pieces = [*queries.pieces]
        scores = self.score(queries._replace(pieces=pieces, contexts=contexts))
        parts = [each.focused(self.focus).features(self.head.mix).vectors for each in pieces]
        rows, firsts = np.unique(np.concatenate([each.rows for each in pieces]), return_index=True)
        vectors = np.zeros((len(texts), parts[0].shape[1]), "f4")
        vectors[rows] = unit(np.concatenate(parts)[firsts])
        return scores, vectors

    def score(self, queries: Queries, is_brief: bool = False) -> Scores:
        """Score texts that were read with this model's encoder and preparation.

        With `is_brief`, this takes half as long, and gives no scope, passage or tone.
        """
        logits, cosines, cut, unreadable, passages, tones = self._logits(queries, is_brief)
        texts = queries.texts
        head, examples = self.head, self.examples
        allowed, nearness = np.ones(logits.shape, bool), cosines.max(axis=1).astype(float)
        silent = [texts[row] for row in queries.silent]
        allowed[[*queries.silent]] = self.allowed(silent, select(queries.contexts, queries.silent))
        unreadable[[*queries.silent]] = False
        if head.context and len(queries.contexts):
            logits += head.context.logits(queries.contexts)
        logits *= self.scale
        if unreadable.any():
            logits[unreadable] = self._flattened(logits[unreadable])
        if examples.hints:
            for row, text in enumerate(texts):
                if text in examples.hints:
                    logits[row] += self._bias_towards(examples.hints[text], _HINT_LOG_ODDS)
        for row, places in examples.corrected(texts, queries.contexts).items():
            logits[row] += self._bias_towards(places, _CORRECTION_LOG_ODDS)
            nearness[row], unreadable[row] = np.inf, False
        probabilities = head.probabilities(logits, np.where(unreadable, np.inf, nearness), allowed)
        blank = np.asarray(~allowed.any(axis=1))
        if head.balance:
            probabilities[blank] = head.balance.shares
        in_scope = (nearness >= head.scope.threshold) & ~unreadable
        return Scores(probabilities, in_scope, cut, blank, unreadable, passages, tones)

    def _flattened(self, logits: Floats) -> Floats:
        """Shrink logits towards the point at which the rule is undecided."""
        rule = self.head.rule
        undecided = logit(np.array(rule.threshold)) if isinstance(rule, SeveralLabels) else 0
        return undecided + _UNREADABLE_SCALE * (logits - undecided)

    def _bias_towards(self, places: Sequence[int], log_odds: float) -> Floats:
        """Return logits [N] that favour an answer with these labels."""
        logits = np.full(len(self.labels), 0 if self.examples.kind.is_single else -log_odds)
        logits[[*places]] = log_odds
        return logits

    def answers(self, texts: Sequence[str], contexts: Sequence[Context] = ()) -> Mask:
        """Return a mask [Q] of the texts that may get some label."""
        return np.asarray(self.allowed(texts, contexts).any(axis=1))

    def allowed(self, texts: Sequence[str], contexts: Sequence[Context] = ()) -> Mask:
        """Return a mask [Q, N] of the labels that each text may get. A non-answer may get none."""
        if non_answers := self.head.non_answers:
            return non_answers.allowed(texts, contexts, len(self.labels), self.preparation)
        has_text = np.array([bool(text.strip()) for text in texts], bool)
        return np.tile(has_text[:, None], len(self.labels))

    def logits(
        self, texts: Sequence[str], embed: Embed = embed_uncached
    ) -> tuple[Floats, Floats, Mask]:
        """Return the scorer's scores [Q, N], the scope's [Q, N], and which texts were cut."""
        return self._logits(self._read(texts, embed))[:3]

    def _read(self, texts: Sequence[str], embed: Embed) -> Queries:
        def with_states(encoder: Encoder, pieces: Sequence[str]) -> Embedded:
            return encoder.embed(pieces, True)

        embed = with_states if self.head.scorer.needs_states else embed
        rows = enumerate(texts)
        pieces = read_pieces(self.encoder, self.preparation, rows, embed, self.chunk_size)
        return Queries(texts, pieces, self.preparation.overrules.silent_rows(texts))

    def _logits(self, queries: Queries, is_brief: bool = False) -> _Logits:
        """Score every piece of each text. A label gets the score of the text's best window."""
        head, count, window = self.head, len(queries.texts), self.preparation.window
        logits = np.full((count, len(self.labels)), _BLANK_LOGIT)
        cosines = logits.astype("f4")
        cut, is_readable = np.zeros(count, bool), np.zeros(count, bool)
        passages = np.full((count, 0 if is_brief else len(self.labels)), "", object)
        tones = np.zeros((*passages.shape, len(TONES) if head.tones else 0), "f4")
        for pieces in queries.pieces:
            rows, focused = pieces.rows, pieces.focused(self.focus)
            scores = head.scorer.logits(focused.features(head.mix))
            scores = scores + focused.block_logits(head.blocks, head.mix)
            passage_scores = None
            if head.passages:
                passage_scores = head.passages.scores(focused.passages)
                scores += head.passages.logits(focused.passages, passage_scores)
            nearness = scores
            if not is_brief or window or head.scope.other is not None:
                nearness = head.nearness(focused.embedded)
            if window:
                if head.scope.picks_windows and head.rule.kind.is_single:
                    is_off_topic = nearness.max(axis=1) < head.scope.threshold
                    scores = scores - _OFF_TOPIC_PENALTY * is_off_topic[:, None].astype("f4")
                np.maximum.at(logits, rows, scores)
                np.maximum.at(cosines, rows, nearness)
            else:
                logits[rows], cosines[rows] = scores, nearness
            cut[rows[focused.embedded.cut]] = True
            is_readable[rows[~pieces.is_foreign] if head.english_only else rows] = True
            if not is_brief:
                # A label's passage and tone come from the window that gave it its score.
                at, labels = np.nonzero(scores >= logits[rows])
                texts = np.array(pieces.passage_texts, object)
                evidence = self._evidence(focused.passages, passage_scores)
                passages[rows[at], labels] = texts[evidence[at, labels]]
                if head.tones and passage_scores is not None:
                    piece_tones = head.tones.probabilities(
                        focused.passages, passage_scores, focused.embedded.views
                    )
                    tones[rows[at], labels] = piece_tones[at, labels]
        return _Logits(logits, cosines, cut, ~is_readable, passages, tones)

    def _evidence(self, passages: Passages, scores: Floats | None) -> Indices:
        """Return the index [T, N] of the passage that speaks most for each label of each text."""
        if len(passages.embedded) == len(passages):
            return np.broadcast_to(passages.starts[:, None], (len(passages), len(self.labels)))
        if scores is None:
            logits = self.head.scorer.logits(passages.embedded.features(self.head.mix))
            scores = logits - logits.mean(axis=1, keepdims=True) + passages.relevance[:, None]
        return passages.best(scores)


@dataclass(frozen=True)
class Cascade:
    """A fast model, which passes the texts that it doubts to a more accurate one."""

    first: Model
    last: Model
    margin: float  # A text is passed on if the first model's margin is below this.
    passes_refused: bool = False  # Whether texts that seem to fit no label are passed on too.
    # These texts are always passed on, since their vectors are known already. They are never saved.
    read: Container[str] = ()

    @property
    def labels(self) -> tuple[Label, ...]:
        return self.last.labels

    def scores(
        self, texts: Sequence[str], embed: Embed = embed_uncached, contexts: Sequence[Context] = ()
    ) -> Scores:
        scores = self.first.scores(texts, contexts=contexts)
        is_read = np.array([text in self.read for text in texts], bool)
        doubtful = np.flatnonzero(self.doubts(scores) | is_read)
        better = self.last.scores(
            [texts[row] for row in doubtful.tolist()], embed, select(contexts, doubtful)
        )
        for column, better_column in zip(scores, better, strict=True):
            column[doubtful] = better_column
        return scores

    def doubts(self, scores: Scores) -> Mask:
        """Return a mask [Q] of the texts to pass on, given the first model's scores."""
        is_close = self.first.head.rule.margins(scores.probabilities) < self.margin
        return np.asarray(is_close | scores.unreadable | (self.passes_refused & ~scores.in_scope))


Predictor = Model | Cascade


def without_memory(saved: Predictor) -> Predictor:
    """Return a model that answers a corrected text, or one with a hint, as it would any other."""
    if isinstance(saved, Cascade):
        first, last = without_memory(saved.first).first, without_memory(saved.last).last
        return replace(saved, first=first, last=last)
    return replace(saved, examples=replace(saved.examples, selections={}, hints={}))


def with_stale_thresholds(new: Model, old: Model) -> Model:
    """Give a changed model the old one's thresholds, and warn that they are stale.

    It goes on abstaining, but the precision is no longer assured.
    """
    if old.thresholds is None:
        return new
    warn(STALE)
    return replace(new, thresholds=replace(old.thresholds, stale=True))
