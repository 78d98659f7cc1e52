"""An encoder's built-in knowledge, which either ships with Handful or is learned from a primer.

The primer is a small sample of the model-written tasks that the shipped knowledge was trained on.
"""

import gzip
import hashlib
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
from pydantic import BaseModel
from safetensors.numpy import save_file

from handful.core.arrays import Floats, unit
from handful.core.atomic import make_folder, replacing_file
from handful.core.checkpoint import Checkpoint
from handful.core.cutting import count_words
from handful.core.embedded import Embed, Embedded, Encoder, embed_uncached, reusing
from handful.core.errors import HandfulError
from handful.core.examples import NAME_WORDINGS
from handful.core.non_answers import says_nothing
from handful.core.notices import note
from handful.encoders.built_in import FOLDER, file_name, read_arrays, shipped_arrays
from handful.encoders.cache import cache_folder
from handful.heads.knowledge import Knowledge

PRIMER = FOLDER / "primer.json.gz"
_INVERSE_PENALTY = 4.0  # chosen on a fifth of the tasks, held out
SHORT_WORDS = 12  # A longer text is never taken for a non-answer.
_NON_ANSWER_INVERSE_PENALTY = 10.0
_FURTHER_ANSWERS = 1500  # the most short texts of the tasks that are added as real answers
_MIN_VOCABULARY = 10_000  # An encoder with a smaller vocabulary cannot read the primer.
# The knowledge learned in this process, by its cache file, in case that cannot be written.
_learned: dict[Path, dict[str, Floats]] = {}


class KnowledgeData(BaseModel):
    """What the knowledge is trained on."""

    texts: Sequence[str]
    classes: Sequence[Sequence[str]]  # for each head, each text's class
    every_name: Sequence[str]  # labels' names of all kinds, which give the names' centre
    profiles: Mapping[str, Sequence[float]]  # maps each known name to a share for each concept
    non_answers: Sequence[str]
    answers: Sequence[str]  # short real answers, many of which look like non-answers


def knowledge_for(encoder: Encoder) -> Knowledge | None:
    """Return the encoder's knowledge, or None if none ships and it cannot read the primer."""
    checkpoint = encoder.checkpoint
    arrays = shipped_arrays("knowledge", checkpoint)
    if arrays is None and _can_read_primer(checkpoint):
        arrays = _learned_from_primer(encoder)
    return Knowledge(**arrays) if arrays else None


def train_knowledge(data: KnowledgeData, encoder: Encoder, embed: Embed) -> dict[str, Floats]:
    """Train the knowledge for an encoder, and return the fields of a `Knowledge`."""
    from scipy.linalg import block_diag

    def name_vectors(names: Sequence[str]) -> Floats:
        worded = embed(encoder, [wording.format(n) for n in names for wording in NAME_WORDINGS])
        means: Floats = worded.vectors().reshape(len(names), len(NAME_WORDINGS), -1).mean(axis=1)
        return means

    embedded = embed(encoder, data.texts)
    heads = [_regress(embedded.views, classes, _INVERSE_PENALTY) for classes in data.classes]
    weights, bias = (np.concatenate(parts, axis=-1) for parts in zip(*heads, strict=True))
    members = block_diag(*(np.ones(len(head_bias)) for _, head_bias in heads))
    centre = name_vectors(data.every_name).mean(axis=0)
    names = unit(name_vectors([*data.profiles]) - centre)
    profiles = np.array([*data.profiles.values()])
    non_answers = _train_non_answers(data, partial(reusing(encoder, embedded, embed), encoder))
    return vars(Knowledge(weights, bias, members, centre, names, profiles, *non_answers))


def _train_non_answers(
    data: KnowledgeData, read: Callable[[Sequence[str]], Embedded]
) -> tuple[Floats, Floats]:
    """Return the weights and the bias of the regression that recognises non-answers.

    Each listed text is learned in two spellings, and the tasks' short texts count as answers too.
    """
    non_answers, answers = (
        [*texts, *(f"{text.lower()}." for text in texts)]
        for texts in (data.non_answers, data.answers)
    )
    short = [t for t in data.texts if count_words(t) <= SHORT_WORDS and not says_nothing(t)]
    answers += short[:: 1 + len(short) // _FURTHER_ANSWERS]
    classes = [True] * len(non_answers) + [False] * len(answers)
    weights, bias = _regress(
        read([*non_answers, *answers]).views, classes, _NON_ANSWER_INVERSE_PENALTY
    )
    return weights[:, 0], bias


def _regress(
    views: Floats, classes: Sequence[object], inverse_penalty: float
) -> tuple[Floats, Floats]:
    """Fit a logistic regression on the first two views. Return its weights [2d, K] and bias."""
    from sklearn.linear_model import LogisticRegression

    views = unit(views[:, :2])
    inputs = views.reshape(len(views), -1)
    mean, spread = inputs.mean(axis=0), np.sqrt(2 * views.var(axis=0).sum(axis=1))
    spread = spread.repeat(views.shape[2])
    regression = LogisticRegression(C=inverse_penalty, max_iter=300, tol=3e-4)
    regression.fit((inputs - mean) / spread, classes)
    weights = (regression.coef_ / spread).T.astype("f2").astype("f4")
    return weights, regression.intercept_ - mean @ weights


def save_arrays(arrays: Mapping[str, Floats], file: Path) -> None:
    with replacing_file(file) as draft:
        save_file({name: np.ascontiguousarray(a, "f2") for name, a in arrays.items()}, draft)


def _can_read_primer(checkpoint: Checkpoint) -> bool:
    is_large = checkpoint.architecture.get("vocab_size", 0) >= _MIN_VOCABULARY
    return is_large and checkpoint.kind == "transformer" and not checkpoint.config.reads_entities


def _learned_from_primer(encoder: Encoder) -> dict[str, Floats]:
    """Return the fields of a `Knowledge` from the cache, or else train and cache them."""
    primer = PRIMER.read_bytes()
    kind = f"knowledge-{hashlib.sha256(primer).hexdigest()[:8]}"
    file = cache_folder() / file_name(kind, encoder.checkpoint)
    if file.exists():
        return read_arrays(file)
    if file not in _learned:
        note("Teaching this encoder about tones and emotions, which is done only once.")
        data = KnowledgeData.model_validate_json(gzip.decompress(primer))
        arrays = train_knowledge(data, encoder, embed_uncached)
        # They are rounded as the file's are, so that a later run gives the same answers.
        _learned[file] = {name: array.astype("f2").astype("f4") for name, array in arrays.items()}
    with suppress(HandfulError):
        make_folder(file.parent)
        save_arrays(_learned[file], file)
    return _learned[file]
