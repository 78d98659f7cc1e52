"""Distilling a model into a static one, which needs only a table lookup for each token.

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
_PASSED_ON = 0.25  # The share of the texts that a cascade passes to the teacher.
_FEWEST_TEXTS, _ENOUGH_TEXTS, _ENOUGH_A_LABEL, _MOST_TEXTS = 20, 1000, 20, 50_000
_HELD_OUT_SHARE, _MOST_HELD_OUT = 0.2, 1000
_WIDEST = 256
# This brings cosines to the size of logits, so that narrowing the table treats both alike.
_COSINE_SCALE = 10.0


@dataclass(frozen=True)
class Compressed:
    """A compressed model, and how it did on texts that it was not taught on."""

    model: Predictor
    agreement: float  # The share of the held-out texts that get the teacher's answer.
    held_out: int  # How many texts were held out.
    passed_on: float  # The share of them that a cascade gave to the teacher.


def can_compress(checkpoint: Checkpoint) -> bool:
    return not checkpoint.config.reads_entities and checkpoint.word_table is not None


def compress(
    model: Predictor,
    texts: Sequence[str],
    cascade: bool = False,
    embed: Embed = embed_uncached,
    most_loss: float | None = None,
) -> Compressed:
    """Teach a static model to answer these texts as `model` does.

    A `cascade` passes a quarter of the texts on to the teacher, and any that it would refuse. With
    `most_loss`, it passes only as many as keep the expected loss of accuracy within that.
    """
    teacher = model.last
    _require_compressible(teacher)
    rule, preparation = teacher.head.rule, teacher.preparation
    examples = {piece for text in teacher.examples.texts for piece in preparation.pieces(text)}
    pieces = _distinct_pieces(teacher, texts, examples)
    count = min(_MOST_HELD_OUT, round(_HELD_OUT_SHARE * len(pieces)))
    held_out, pieces = pieces[:count], [*pieces, *sorted(examples)]
    # The pieces are cleaned and cut into windows already, and must not be so again.
    plain = replace(teacher, preparation=Preparation(reading=preparation.reading))
    logits, cosines, _ = plain.logits(pieces, teacher.reusing(embed))
    targets = _targets(logits, cosines, rule.kind.is_single)

    # A trial student, which does not see the held-out texts, sets the scale and the margin.
    trial = _fit_student(plain, pieces[count:], targets[count:])
    scale = (
        _matching_scale(logits[:count], trial.logits(held_out)[0]) if rule.kind.is_single else 1.0
    )
    expected = teacher.head.scope.with_other(rule.probabilities(logits), cosines.max(axis=1))
    expected = expected[:count]
    trial_scores = _scaled(trial, scale).scores(held_out)
    margins = rule.margins(trial_scores.probabilities)
    if most_loss is not None:
        margin = _least_margin(margins, trial_scores.probabilities, expected, most_loss)
    else:
        margin = float(np.quantile(margins, _PASSED_ON)) if cascade else 0.0

    student = _scaled(_fit_student(teacher, pieces, targets), scale)
    student = with_stale_thresholds(student, teacher)
    if teacher.encoder.checkpoint.second and not cascade:
        warn(
            "The compressed model reads only English. To pass other languages on to this model, "
            f"add {option('cascade', True)}."
        )
    teacher = replace(teacher, thresholds=student.thresholds)
    both = Cascade(student, teacher, margin, passes_refused=cascade and most_loss is None)
    passed = both.doubts(trial_scores)
    agreed = (rule.chosen(trial_scores.probabilities) == rule.chosen(expected)).all(axis=1) | passed
    compressed = both if cascade else student
    return Compressed(compressed, float(agreed.mean()), count, float(passed.mean()))


def _require_compressible(teacher: Model) -> None:
    checkpoint = teacher.encoder.checkpoint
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


def _targets(logits: Floats, cosines: Floats, is_single: bool) -> Floats:
    """Return the student's regression targets [T, 2N]: the logits, and then the scope's scores."""
    if is_single:
        emphasis = min(_MOST_EMPHASIS, _EMPHASIS_BY_LABELS / logits.shape[1])
        logits = logits + emphasis * softmax(logits)
        logits -= logits.mean(axis=1, keepdims=True)
    return np.hstack([logits, _COSINE_SCALE * cosines]).astype("f4")


def _least_margin(margins: Floats, student: Floats, teacher: Floats, most_loss: float) -> float:
    """Return the least margin at which the student may answer, for a loss within `most_loss`.

    An answer's loss is how much less probable the teacher finds it than its own answer.
    """
    losses = teacher.max(axis=1) - teacher[np.arange(len(student)), student.argmax(axis=1)]
    surest = np.argsort(-margins, kind="stable")
    affordable = surest[np.cumsum(losses[surest]) <= most_loss * len(losses)]
    return float(margins[affordable].min(initial=np.inf))


def _distinct_pieces(teacher: Model, texts: Sequence[str], examples: set[str]) -> list[str]:
    """Return the texts' distinct pieces that are not examples, shuffled. Refuse too few."""
    pieces = (piece for text in texts for piece in teacher.preparation.pieces(text))
    distinct = sorted({piece for piece in pieces if not says_nothing(piece)} - examples)
    some = counted(len(distinct), "distinct text")
    if examples:
        some += " besides the examples"
    enough = min(_MOST_TEXTS, max(_ENOUGH_TEXTS, _ENOUGH_A_LABEL * len(teacher.labels)))
    if len(distinct) < _FEWEST_TEXTS:
        raise HandfulError(f"A model cannot be taught on {some}. Give about {enough:,} or more.")
    if len(distinct) < enough:
        warn(f"{some} are too few to teach well. Give about {enough:,} or more.")
    order = np.random.default_rng(0).permutation(len(distinct))
    return [distinct[at] for at in order[:_MOST_TEXTS]]


def _matching_scale(teacher_logits: Floats, logits: Floats) -> float:
    """Return the scale that makes the student as sure of its answers as the teacher is of them."""
    scales = np.geomspace(0.1, 3, 60)
    wanted = softmax(teacher_logits)[np.arange(len(logits)), logits.argmax(axis=1)].mean()
    gaps = [abs(softmax(scale * logits).max(axis=1).mean() - wanted) for scale in scales]
    return float(scales[np.argmin(gaps)])


def _scaled(student: Model, scale: float) -> Model:
    scorer = student.head.scorer
    assert isinstance(scorer, LinearScorer)
    scorer = LinearScorer(scale * scorer.weights, scale * scorer.bias)
    return replace(student, head=replace(student.head, scorer=scorer))


def _fit_student(teacher: Model, texts: Sequence[str], scores: Floats) -> Model:
    """Fit a static model to the `scores`, along at most `_WIDEST` of their principal axes."""
    source = teacher.encoder.checkpoint
    bias = scores.mean(axis=0)
    centred = scores - bias
    axes = np.linalg.eigh(centred.T @ centred)[1][:, -_WIDEST:]
    rows, importance = _fit_table(source, texts, centred @ axes)
    checkpoint = Checkpoint(
        replace(source.config, precision="float32"),
        {"model_type": "static", "handful": True, "vocab_size": len(rows)},
        source.tokenizer,
        {WORDS: rows, WEIGHT: importance},
    )
    count = len(teacher.labels)
    nearness = LinearScorer(axes[count:] / _COSINE_SCALE, bias[count:] / _COSINE_SCALE)
    scorer, scope = LinearScorer(axes[:count], bias[:count]), teacher.head.scope
    head = Head(
        scorer,
        replace(scope, scorer=nearness, mix=()),
        rule=teacher.head.rule,
        balance=teacher.head.balance,
        non_answers=teacher.head.non_answers,
        context=teacher.head.context,
        english_only=teacher.head.english_only or source.second is not None,
    )
    return replace(
        teacher.without_vectors(),
        encoder=StaticEncoder(checkpoint),
        head=head,
        preparation=replace(teacher.preparation, reading="opening"),
        focus=None,
    )


def _fit_table(source: Checkpoint, texts: Sequence[str], targets: Floats) -> tuple[Floats, Floats]:
    """Solve the ridge regression in its dual form, and return each token's row and IDF weight."""
    from scipy.sparse import diags_array
    from scipy.sparse.linalg import LinearOperator, cg

    words = source.word_table
    assert words is not None
    words = words - words.mean(axis=0)
    words *= _VECTORS_WEIGHT**0.5 / np.linalg.norm(words, axis=1).mean()
    counts = count_matrix(TextTokenizer(source)(texts).ids, len(words))
    counts.sum_duplicates()
    idf = np.log((len(texts) + 1) / (np.bincount(counts.indices, minlength=len(words)) + 1)) + 1
    importance = (idf**_IDF_POWER).astype("f4")
    tokens = diags_array(1 / np.sqrt(counts @ importance**2)) @ counts @ diags_array(importance)
    vectors = tokens @ words

    def kernel(flat: Floats) -> Any:
        dual = flat.reshape(targets.shape)
        return (tokens @ (tokens.T @ dual) + vectors @ (vectors.T @ dual) + _RIDGE * dual).ravel()

    operator = LinearOperator((targets.size, targets.size), kernel, dtype=np.float32)
    dual = cg(operator, targets.ravel(), rtol=3e-3, maxiter=300)[0].reshape(targets.shape)
    rows = (tokens.T @ dual + words @ (vectors.T @ dual)) * importance[:, None]
    return np.ascontiguousarray(rows, "f4"), importance
