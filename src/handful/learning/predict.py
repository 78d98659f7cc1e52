"""Predicting in chunks, so that memory does not grow with the number of texts."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import compress, islice

import numpy as np

from handful.core.arrays import Floats, Mask
from handful.core.checkpoint import EncoderConfig
from handful.core.context import Context
from handful.core.cutting import MOST_CHARACTERS
from handful.core.embedded import Embed, embed_uncached
from handful.core.entities import is_marked
from handful.core.errors import counted, option, quoted
from handful.core.examples import Examples
from handful.core.model import STALE, Model, Predictor, Scores
from handful.core.notices import note, warn
from handful.core.predictions import Prediction, PredictOptions, decisions
from handful.core.preparation import Preparation
from handful.core.progress import silent, track
from handful.core.queries import in_chunks
from handful.encoders.hub import DEFAULT_ENCODER
from handful.insight.drift import note_drift
from handful.insight.explanations import Explainer
from handful.learning.non_answers import note_set_aside


def predictions(
    model: Predictor,
    texts: Iterable[str],
    total: int,
    options: PredictOptions,
    embed: Embed = embed_uncached,
    contexts: Iterable[Context] = (),
) -> Iterator[Prediction]:
    """Yield a prediction for each text as it comes. `total` is their number, for the progress."""
    explainer = Explainer(model) if options.explain else None
    reuse = embed

    def score(chunk: Sequence[str], chunk_contexts: Sequence[Context]) -> Scores:
        nonlocal reuse
        reuse = model.last.encoded(chunk, embed) if explainer else embed
        return model.scores(chunk, reuse, chunk_contexts)

    for chunk, scores in _score_chunks(model, texts, total, contexts, score):
        answers = decisions(model.last, scores, options)
        if model.last.examples.hints:
            answers = map(partial(_with_source, model.last.examples), chunk, answers)
        yield from explainer.explain(chunk, scores, answers, reuse) if explainer else answers


def probabilities(
    model: Predictor,
    texts: Sequence[str],
    embed: Embed = embed_uncached,
    contexts: Iterable[Context] = (),
) -> Floats:
    """Return the probabilities [Q, N], in the order of the model's labels."""
    scored = _score_chunks(
        model, texts, len(texts), contexts, lambda t, c: model.scores(t, embed, c)
    )
    chunks = [scores.probabilities for _, scores in scored]
    return np.concatenate([np.zeros((0, len(model.labels))), *chunks])


def scores_and_vectors(
    model: Predictor, texts: Sequence[str], embed: Embed, contexts: Iterable[Context]
) -> tuple[Scores, Floats]:
    """Return the scores and the vectors [Q, d] of one text or more. Each is read once."""
    vectors, filled = np.zeros((0, 0), "f4"), 0

    def score(chunk: Sequence[str], chunk_contexts: Sequence[Context]) -> Scores:
        nonlocal vectors, filled
        if isinstance(model, Model) and any(map(str.strip, chunk)):
            scores, chunk_vectors = model.scores_with_vectors(chunk, embed, chunk_contexts)
        else:
            reuse = model.last.encoded(chunk, embed)
            scores = model.scores(chunk, reuse, chunk_contexts)
            chunk_vectors = model.last.vectors(chunk, reuse)
        if not filled:
            # One array is filled, since joining the chunks would hold every vector twice.
            vectors = np.empty((len(texts), chunk_vectors.shape[1]), chunk_vectors.dtype)
        vectors[filled : filled + len(chunk_vectors)] = chunk_vectors
        filled += len(chunk_vectors)
        return scores

    parts = [scores for _, scores in _score_chunks(model, texts, len(texts), contexts, score)]
    return Scores(*map(np.concatenate, zip(*parts, strict=True))), vectors


def _with_source(examples: Examples, text: str, prediction: Prediction) -> Prediction:
    """Name the teacher as the source of a prediction that repeats its answer for this text."""
    labels = prediction.label if isinstance(prediction.label, list) else [prediction.label]
    is_hinted = prediction.source == "model" and text in examples.hints
    if is_hinted and {*labels} == {examples.labels[at] for at in examples.hints[text]}:
        return replace(prediction, source="teacher")
    return prediction


def _score_chunks(
    model: Predictor,
    texts: Iterable[str],
    total: int,
    contexts: Iterable[Context],
    score: Callable[[Sequence[str], Sequence[Context]], Scores],
) -> Iterator[tuple[list[str], Scores]]:
    """Yield each chunk with its scores. Each warning is given once, at the end."""
    size, contexts, tally = model.first.chunk_size, iter(contexts), _Tally(model.last)
    if model.last.thresholds and model.last.thresholds.stale:
        warn(STALE)
    progress = track if total > size else silent
    with progress("Labelling", total) as advance:
        for chunk in in_chunks(texts, size, str):
            scores = score(chunk, [*islice(contexts, len(chunk))])
            tally.add(chunk, scores)
            yield chunk, scores
            advance(len(chunk))
    tally.report()


class _Tally:
    """The counts, over all chunks, of the texts that call for a warning or a note."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._cut = bytearray()  # a byte for each text, which is 1 if it was too long
        self._mismatched = 0  # as in `warn_of_entities`
        self._unreadable = 0
        self._first_unreadable = ""
        self._in_scope = Counter[bool]()  # of each chunk's distinct texts that say something
        self._set_aside = Counter[str]()  # the rows of each non-answer that got no label
        self._labelled_non_answers = 0

    def add(self, chunk: Sequence[str], scores: Scores) -> None:
        kind_of = self._model.preparation.overrules.kind_of
        reads_entities = self._model.encoder.checkpoint.config.reads_entities
        self._cut += scores.cut.tobytes()
        self._mismatched += sum(is_marked(t) != reads_entities for t in chunk if t.strip())
        if not self._unreadable:
            self._first_unreadable = next(compress(chunk, scores.unreadable), "")
        self._unreadable += int(scores.unreadable.sum())
        in_scope = dict(zip(chunk, (scores.in_scope | scores.unreadable).tolist(), strict=True))
        self._in_scope.update(fits for text, fits in in_scope.items() if not kind_of(text))
        self._set_aside.update(filter(str.strip, compress(chunk, scores.blank)))
        kinds = map(kind_of, compress(chunk, ~scores.blank))
        self._labelled_non_answers += sum(kind in ("filler", "placeholder") for kind in kinds)

    def report(self) -> None:
        model, config = self._model, self._model.encoder.checkpoint.config
        warn_of_cut_texts(np.frombuffer(self._cut, dtype=bool), config, model.preparation, "text")
        warn_of_entities(self._mismatched, config)
        if self._unreadable:
            warn(
                f"This model reads only English, and {counted(self._unreadable, 'text')} of "
                f"{len(self._cut):,} seemed to be in another language, such as "
                f"{quoted(self._first_unreadable)}. Those answers are guesses, with a confidence "
                f"to match. To read them, {_remedy_for_languages(model)}."
            )
        note_set_aside(self._set_aside)
        if self._labelled_non_answers and model.head.non_answers:
            texts = counted(self._labelled_non_answers, "text")
            note(f"{texts} saying nothing got the label that such a text was given.")
        note_drift(model, self._in_scope[False], self._in_scope.total())


def _remedy_for_languages(model: Model) -> str:
    refit = f"fit with {option('encoder', 'multilingual')}"
    if model.encoder.checkpoint.is_compressed:
        return f"compress a model that reads them, with {option('cascade', True)}"
    if model.recipe.tuned or model.recipe.encoder != DEFAULT_ENCODER:
        return refit
    return f"give `update` such texts with {option('unlabelled')}, or {refit}"


def warn_of_cut_texts(
    cut: Mask, config: EncoderConfig, preparation: Preparation, noun: str
) -> None:
    if cut.any():
        limit = f"{MOST_CHARACTERS:,} characters that are read"
        fix = "Split such a text into several rows"
        if preparation.reading == "opening":
            limit = f"{config.limit} that the encoder reads"
            fix = f"To read long texts whole, fit with {option('window', 100)}"
        warn(
            f"{counted(int(cut.sum()), noun)} of {len(cut):,} ran past the {limit}, and the rest "
            f"was ignored. {fix}."
        )


def warn_of_entities(mismatched: int, config: EncoderConfig) -> None:
    """Warn of texts that have entities where the encoder expects none, or the reverse."""
    if mismatched:
        some = counted(mismatched, "text")
        warn(
            f"The model compares a head with a tail, and {some} had none. Give both."
            if config.reads_entities
            else f"Ignored the head and tail of {some}, since the encoder learned without them."
        )
