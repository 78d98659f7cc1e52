"""A model teaches a static one, which needs a table lookup for each token and no network.

The student is a ridge regression onto the teacher's scores, from a text's TF-IDF-weighted tokens
and the weighted sum of their input vectors. The vectors let it guess at tokens that it never saw.
Both parts are linear in the tokens, so they fold into one table.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from handful.core.arrays import Floats, softmax
from handful.core.checkpoint import WORDS, Checkpoint
from handful.core.embedded import Embed, embed_uncached
from handful.core.errors import HandfulError, counted, option
from handful.core.grams import count_matrix
from handful.core.model import Cascade, Head, Model, Predictor, with_stale_thresholds
from handful.core.non_answers import says_nothing
from handful.core.notices import warn
from handful.core.preparation import Preparation
from handful.core.tokenizer import TextTokenizer
from handful.encoders.architectures.static import WEIGHT, StaticEncoder
from handful.heads.linear import LinearScorer

# Chosen on the development sets.
_RIDGE, _VECTORS_WEIGHT, _IDF_POWER = 0.5, 1.0, 0.75
# Adding probabilities to the logits spends more of the student on the labels that win. Among many
# labels, that is too sharp a target for it.
_MOST_EMPHASIS, _EMPHASIS_BY_LABELS = 5.0, 100.0
_PASSED_ON = 0.25
_FEWEST_TEXTS, _ENOUGH_TEXTS, _ENOUGH_A_LABEL, _MOST_TEXTS = 20, 1000, 20, 50_000
_HELD_OUT_SHARE, _MOST_HELD_OUT = 0.2, 1000
_WIDEST = 256
# It brings cosines to the size of logits, so that narrowing the table treats both alike.
_COSINE_SCALE = 10.0


@dataclass(frozen=True)
class Compressed:
    model: Predictor
    agreement: float  # the share of the held-out texts that get the teacher's answer
    held_out: int
    passed_on: float  # the share of them that a cascade gave to the teacher


def can_compress(checkpoint: Checkpoint) -> bool:
    return not checkpoint.config.reads_entities and checkpoint.word_table is not None


def compress(
    model: Predictor,
    texts: Sequence[str],
    cascade: bool = False,
    embed: Embed = embed_uncached,
    most_loss: float | None = None,
) -> Compressed:
    """A `cascade` passes a quarter of the texts on to the teacher, and any that it would refuse.

    With `most_loss`, it passes only as many as keep the expected loss of accuracy within that.
    """
    teacher = model.last
    checkpoint, rule = teacher.encoder.checkpoint, teacher.head.rule
    if checkpoint.is_compressed:
        raise HandfulError("This model is compressed already. Give the one that it was made from.")
    if not can_compress(checkpoint):
        raise HandfulError(
            "Only a model of plain texts, on an encoder of the BERT family or over word vectors, "
            "can be compressed. Use this one as it is."
        )
    if teacher.head.tones:
        raise HandfulError(
            "A compressed model reads a text in one piece, and so cannot give each label its tone. "
            f"Use this one as it is, or fit one without {option('tones', True)}."
        )
    own = {piece for text in teacher.examples.texts for piece in teacher.preparation.pieces(text)}
    pieces = _distinct_pieces(teacher, texts, own)
    count = min(_MOST_HELD_OUT, round(_HELD_OUT_SHARE * len(pieces)))
    held, pieces = pieces[:count], [*pieces, *sorted(own)]
    plain = replace(teacher, preparation=Preparation(reading=teacher.preparation.reading))
    logits, cosines, _ = plain.logits(pieces, teacher.reusing(embed))
    targets = logits
    if rule.kind.is_single:
        emphasis = min(_MOST_EMPHASIS, _EMPHASIS_BY_LABELS / len(teacher.labels))
        targets = logits + emphasis * softmax(logits)
        targets -= targets.mean(axis=1, keepdims=True)
    targets = np.hstack([targets, _COSINE_SCALE * cosines]).astype("f4")

    trial = _student(plain, pieces[count:], targets[count:])
    scale = _scale(logits[:count], trial.logits(held)[0]) if rule.kind.is_single else 1.0
    theirs = teacher.head.scope.with_other(rule.probabilities(logits), cosines.max(axis=1))[:count]
    tried = _scaled(trial, scale).scores(held)
    ours = tried.probabilities
    margins = rule.margins(ours)
    least = float(np.quantile(margins, _PASSED_ON)) if cascade else 0.0
    if most_loss is not None:
        least = _least_margin(margins, ours, theirs, most_loss)
    student = _scaled(_student(teacher, pieces, targets), scale)
    student = with_stale_thresholds(student, teacher)
    if checkpoint.second and not cascade:
        warn(
            "The compressed model reads only English. To pass other languages on to this model, "
            f"add {option('cascade', True)}."
        )
    teacher = replace(teacher, thresholds=student.thresholds)
    both = Cascade(student, teacher, least, passes_refused=cascade and most_loss is None)
    passed = both.doubts(tried)
    agreed = (rule.chosen(ours) == rule.chosen(theirs)).all(axis=1) | passed
    compressed = both if cascade else student
    return Compressed(compressed, float(agreed.mean()), count, float(passed.mean()))


def _least_margin(margins: Floats, ours: Floats, theirs: Floats, most_loss: float) -> float:
    """The margin from which the student may answer. The teacher's probabilities price a mistake."""
    losses = theirs.max(axis=1) - theirs[np.arange(len(ours)), ours.argmax(axis=1)]
    surest = np.argsort(-margins, kind="stable")
    affordable = surest[np.cumsum(losses[surest]) <= most_loss * len(losses)]
    return float(margins[affordable].min(initial=np.inf))


def _distinct_pieces(teacher: Model, texts: Sequence[str], examples: set[str]) -> list[str]:
    """Shuffled."""
    pieces = (piece for text in texts for piece in teacher.preparation.pieces(text))
    distinct = sorted({piece for piece in pieces if not says_nothing(piece)} - examples)
    some = counted(len(distinct), "distinct text") + " besides the examples" * bool(examples)
    enough = min(_MOST_TEXTS, max(_ENOUGH_TEXTS, _ENOUGH_A_LABEL * len(teacher.labels)))
    if len(distinct) < _FEWEST_TEXTS:
        raise HandfulError(f"A model cannot be taught on {some}. Give about {enough:,} or more.")
    if len(distinct) < enough:
        warn(f"{some} are too few to teach well. Give about {enough:,} or more.")
    order = np.random.default_rng(0).permutation(len(distinct))
    return [distinct[at] for at in order[:_MOST_TEXTS]]


def _scale(theirs: Floats, logits: Floats) -> float:
    """What makes the student as sure of its answers as the teacher is of those same answers."""
    scales = np.geomspace(0.1, 3, 60)
    wanted = softmax(theirs)[np.arange(len(logits)), logits.argmax(axis=1)].mean()
    gaps = [abs(softmax(scale * logits).max(axis=1).mean() - wanted) for scale in scales]
    return float(scales[np.argmin(gaps)])


def _scaled(student: Model, scale: float) -> Model:
    scorer = student.head.scorer
    assert isinstance(scorer, LinearScorer)
    scorer = LinearScorer(scale * scorer.weights, scale * scorer.bias)
    return replace(student, head=replace(student.head, scorer=scorer))


def _student(teacher: Model, texts: Sequence[str], scores: Floats) -> Model:
    source = teacher.encoder.checkpoint
    bias = scores.mean(axis=0)
    centred = scores - bias
    axes = np.linalg.eigh(centred.T @ centred)[1][:, -_WIDEST:]
    rows, importance = _table(source, texts, centred @ axes)
    checkpoint = Checkpoint(
        replace(source.config, precision="float32"),
        {"model_type": "static", "handful": True, "vocab_size": len(rows)},
        source.tokenizer,
        {WORDS: rows, WEIGHT: importance},
    )
    count = len(teacher.labels)
    nearness = LinearScorer(axes[count:] / _COSINE_SCALE, bias[count:] / _COSINE_SCALE)
    scorer, scope = LinearScorer(axes[:count], bias[:count]), teacher.head.scope
    head = Head(scorer, replace(scope, scorer=nearness, mix=()), rule=teacher.head.rule)
    head = replace(head, balance=teacher.head.balance, non_answers=teacher.head.non_answers)
    english_only = teacher.head.english_only or source.second is not None
    head, encoder = (
        replace(head, context=teacher.head.context, english_only=english_only),
        StaticEncoder(checkpoint),
    )
    student = replace(teacher.without_vectors(), encoder=encoder, head=head, focus=None)
    return replace(student, preparation=replace(student.preparation, reading="opening"))


def _table(source: Checkpoint, texts: Sequence[str], targets: Floats) -> tuple[Floats, Floats]:
    """A row and an importance for each token."""
    from scipy.sparse import diags_array
    from scipy.sparse.linalg import LinearOperator, cg

    words = source.word_table
    assert words is not None
    words = words - words.mean(axis=0)
    words *= _VECTORS_WEIGHT**0.5 / np.linalg.norm(words, axis=1).mean()
    counts = count_matrix(TextTokenizer(source)(texts).ids, len(words))
    counts.sum_duplicates()
    rarity = np.log((len(texts) + 1) / (np.bincount(counts.indices, minlength=len(words)) + 1)) + 1
    importance = (rarity**_IDF_POWER).astype("f4")
    tokens = diags_array(1 / np.sqrt(counts @ importance**2)) @ counts @ diags_array(importance)
    vectors = tokens @ words

    def kernel(flat: Floats) -> Any:
        dual = flat.reshape(targets.shape)
        return (tokens @ (tokens.T @ dual) + vectors @ (vectors.T @ dual) + _RIDGE * dual).ravel()

    operator = LinearOperator((targets.size, targets.size), kernel, dtype=np.float32)
    dual = cg(operator, targets.ravel(), rtol=3e-3, maxiter=300)[0].reshape(targets.shape)
    rows = (tokens.T @ dual + words @ (vectors.T @ dual)) * importance[:, None]
    return np.ascontiguousarray(rows, "f4"), importance
