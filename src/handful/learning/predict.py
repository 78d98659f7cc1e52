"""From texts to predictions, chunk by chunk, so that memory does not grow with their number."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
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
from handful.core.model import STALE, Predictor, Scores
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
    for chunk, scores, reuse in _scored(model, texts, total, embed, contexts, options.explain):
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
    chunks = [
        scores.probabilities for _, scores, _ in _scored(model, texts, len(texts), embed, contexts)
    ]
    return np.concatenate([np.zeros((0, len(model.labels))), *chunks])


def scores_and_vectors(
    model: Predictor, texts: Sequence[str], embed: Embed, contexts: Iterable[Context]
) -> tuple[Scores, Floats]:
    """Return the scores and the vectors [Q, d] of one text or more. Each is read once."""
    parts, vectors = [], []
    for chunk, scores, reuse in _scored(model, texts, len(texts), embed, contexts, keep=True):
        parts.append(scores)
        vectors.append(model.last.vectors(chunk, reuse))
    return Scores(*map(np.concatenate, zip(*parts, strict=True))), np.concatenate(vectors)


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
    embed: Embed,
    contexts: Iterable[Context],
    keep: bool = False,
) -> Iterator[tuple[list[str], Scores, Embed]]:
    """With `keep`, a chunk's vectors are handed on too. Each warning is given once, at the end."""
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
            reuse = last.encoded(chunk, embed) if keep else embed
            scores = model.scores(chunk, reuse, [*islice(contexts, len(chunk))])
            unreadable = unreadable or [*compress(chunk, scores.unreadable)]
            unreadable_count += int(scores.unreadable.sum())
            cut += scores.cut.tobytes()
            odd += sum(is_marked(t) != checkpoint.config.reads_entities for t in chunk if t.strip())
            fits = dict(zip(chunk, (scores.in_scope | scores.unreadable).tolist(), strict=True))
            fit.update(is_near for text, is_near in fits.items() if not kind_of(text))
            kinds = map(kind_of, compress(chunk, ~scores.blank))
            followed += sum(kind in ("filler", "placeholder") for kind in kinds)
            non_answers.update(filter(str.strip, compress(chunk, scores.blank)))
            yield chunk, scores, reuse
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
