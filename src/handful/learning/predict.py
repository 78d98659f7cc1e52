"""From texts to predictions, chunk by chunk, so that memory does not grow with their number."""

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
    """As the `total` texts come."""
    explainer = Explainer(model) if options.explain else None
    reuse = embed

    def score(chunk: Sequence[str], own_contexts: Sequence[Context]) -> Scores:
        nonlocal reuse
        reuse = model.last.encoded(chunk, embed) if explainer else embed
        return model.scores(chunk, reuse, own_contexts)

    for chunk, scores in _scored(model, texts, total, contexts, score):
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
    """[Q, N], in the order of the model's labels."""
    scored = _scored(model, texts, len(texts), contexts, lambda t, c: model.scores(t, embed, c))
    chunks = [scores.probabilities for _, scores in scored]
    return np.concatenate([np.zeros((0, len(model.labels))), *chunks])


def scores_and_vectors(
    model: Predictor, texts: Sequence[str], embed: Embed, contexts: Iterable[Context]
) -> tuple[Scores, Floats]:
    """Return the scores and the vectors [Q, d] of one text or more. Each is read once."""
    vectors, filled = np.zeros((0, 0), "f4"), 0

    def score(chunk: Sequence[str], own_contexts: Sequence[Context]) -> Scores:
        nonlocal vectors, filled
        if isinstance(model, Model) and any(map(str.strip, chunk)):
            scores, read = model.scores_with_vectors(chunk, embed, own_contexts)
        else:
            reuse = model.last.encoded(chunk, embed)
            scores, read = (
                model.scores(chunk, reuse, own_contexts),
                model.last.vectors(chunk, reuse),
            )
        if not filled:  # Joining the chunks afterwards would hold every vector twice.
            vectors = np.empty((len(texts), read.shape[1]), read.dtype)
        vectors[filled : filled + len(read)] = read
        filled += len(read)
        return scores

    parts = [scores for _, scores in _scored(model, texts, len(texts), contexts, score)]
    return Scores(*map(np.concatenate, zip(*parts, strict=True))), vectors


def _with_source(examples: Examples, text: str, prediction: Prediction) -> Prediction:
    labels = prediction.label if isinstance(prediction.label, list) else [prediction.label]
    is_hinted = prediction.source == "model" and text in examples.hints
    if is_hinted and {*labels} == {examples.labels[at] for at in examples.hints[text]}:
        return replace(prediction, source="teacher")
    return prediction


def _scored(
    model: Predictor,
    texts: Iterable[str],
    total: int,
    contexts: Iterable[Context],
    score: Callable[[Sequence[str], Sequence[Context]], Scores],
) -> Iterator[tuple[list[str], Scores]]:
    """Yield each chunk with its scores. Each warning is given once, at the end."""
    last, size = model.last, model.first.chunk_size
    checkpoint, cut, odd = last.encoder.checkpoint, bytearray(), 0
    fit: Counter[bool] = Counter()
    kind_of = last.preparation.overrules.kind_of
    non_answers, followed = Counter[str](), 0
    contexts, unreadable, unreadable_count = iter(contexts), list[str](), 0
    if last.thresholds and last.thresholds.stale:
        warn(STALE)
    with (track if total > size else silent)("Labelling", total) as advance:
        for chunk in in_chunks(texts, size, str):
            scores = score(chunk, [*islice(contexts, len(chunk))])
            unreadable = unreadable or [*compress(chunk, scores.unreadable)]
            unreadable_count += int(scores.unreadable.sum())
            cut += scores.cut.tobytes()
            odd += sum(is_marked(t) != checkpoint.config.reads_entities for t in chunk if t.strip())
            fits = dict(zip(chunk, (scores.in_scope | scores.unreadable).tolist(), strict=True))
            fit.update(is_near for text, is_near in fits.items() if not kind_of(text))
            kinds = map(kind_of, compress(chunk, ~scores.blank))
            followed += sum(kind in ("filler", "placeholder") for kind in kinds)
            non_answers.update(filter(str.strip, compress(chunk, scores.blank)))
            yield chunk, scores
            advance(len(chunk))
    warn_of_cut_texts(np.frombuffer(cut, dtype=bool), checkpoint.config, last.preparation, "text")
    warn_of_entities(odd, checkpoint.config)
    if unreadable:
        refit = f"fit with {option('encoder', 'multilingual')}"
        how = f"give `update` such texts with {option('unlabelled')}, or {refit}"
        if checkpoint.is_compressed:
            how = f"compress a model that reads them, with {option('cascade', True)}"
        elif last.recipe.tuned or last.recipe.encoder != DEFAULT_ENCODER:
            how = refit
        warn(
            f"This model reads only English, and {counted(unreadable_count, 'text')} of "
            f"{len(cut):,} seemed to be in another language, such as {quoted(unreadable[0])}. "
            "Those answers are guesses, with a confidence to match. To read them, "
            f"{how}."
        )
    note_set_aside(non_answers)
    if followed and last.head.non_answers:
        note(
            f"{counted(followed, 'text')} saying nothing got the label that such a text was given."
        )
    note_drift(last, fit[False], fit.total())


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


def warn_of_entities(odd: int, config: EncoderConfig) -> None:
    """`odd` texts have a head and a tail where the encoder expects none, or the reverse."""
    if odd:
        some = counted(odd, "text")
        warn(
            f"The model compares a head with a tail, and {some} had none. Give both."
            if config.reads_entities
            else f"Ignored the head and tail of {some}, since the encoder learned without them."
        )
