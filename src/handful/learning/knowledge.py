"""The built-in knowledge of an encoder: what ships for it or, for any other, what a primer teaches.

The primer is a small sample of the model-written tasks that the shipped knowledge was trained on.
"""

import gzip
import hashlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
from pydantic import BaseModel
from safetensors.numpy import save_file

from handful.core.arrays import Floats, unit
from handful.core.atomic import make_folder, replacing_file
from handful.core.checkpoint import Checkpoint
from handful.core.embedded import Embed, Encoder, embed_uncached
from handful.core.errors import HandfulError
from handful.core.examples import NAME_WORDINGS
from handful.core.notices import note
from handful.encoders.built_in import FOLDER, file_name, read_arrays, shipped_arrays
from handful.encoders.cache import cache_folder
from handful.heads.knowledge import Knowledge

PRIMER = FOLDER / "primer.json.gz"
_INVERSE_PENALTY = 4.0  # chosen on a fifth of the tasks, held out
_FEWEST_TOKENS = 10_000  # An encoder with a smaller vocabulary cannot read the primer.
# What was learned in this process, by its file, in case the cache cannot be written.
_learned: dict[Path, dict[str, Floats]] = {}


class KnowledgeData(BaseModel):
    """What the knowledge is trained on."""

    texts: Sequence[str]
    classes: Sequence[Sequence[str]]  # for each head, each text's class
    every_name: Sequence[str]  # labels' names of all kinds, which give the names' centre
    profiles: Mapping[str, Sequence[float]]  # the known names', with a share for each concept


def knowledge_for(encoder: Encoder) -> Knowledge | None:
    checkpoint = encoder.checkpoint
    arrays = shipped_arrays("knowledge", checkpoint)
    if arrays is None and _can_read_primer(checkpoint):
        arrays = _learned_from_primer(encoder)
    return Knowledge(**arrays) if arrays else None


def train_knowledge(data: KnowledgeData, encoder: Encoder, embed: Embed) -> dict[str, Floats]:
    """Return the fields of a `Knowledge`."""
    from scipy.linalg import block_diag
    from sklearn.linear_model import LogisticRegression

    def name_vectors(names: Sequence[str]) -> Floats:
        worded = embed(encoder, [wording.format(n) for n in names for wording in NAME_WORDINGS])
        means: Floats = worded.vectors().reshape(len(names), len(NAME_WORDINGS), -1).mean(axis=1)
        return means

    views = unit(embed(encoder, data.texts).views[:, :2])
    inputs = views.reshape(len(views), -1)
    mean, spread = inputs.mean(axis=0), np.sqrt(2 * views.var(axis=0).sum(axis=1))
    spread = spread.repeat(views.shape[2])
    heads = [
        LogisticRegression(C=_INVERSE_PENALTY, max_iter=300, tol=3e-4).fit(
            (inputs - mean) / spread, classes
        )
        for classes in data.classes
    ]
    weights = (np.vstack([head.coef_ for head in heads]) / spread).T.astype("f2").astype("f4")
    bias = np.concatenate([head.intercept_ for head in heads]) - mean @ weights
    members = block_diag(*(np.ones(len(head.classes_)) for head in heads))
    centre = name_vectors(data.every_name).mean(axis=0)
    names = unit(name_vectors([*data.profiles]) - centre)
    profiles = np.array([*data.profiles.values()])
    return vars(Knowledge(weights, bias, members, centre, names, profiles))


def save_arrays(arrays: Mapping[str, Floats], file: Path) -> None:
    with replacing_file(file) as draft:
        save_file({name: np.ascontiguousarray(a, "f2") for name, a in arrays.items()}, draft)


def _can_read_primer(checkpoint: Checkpoint) -> bool:
    is_large = checkpoint.architecture.get("vocab_size", 0) >= _FEWEST_TOKENS
    return is_large and checkpoint.kind == "transformer" and not checkpoint.config.reads_entities


def _learned_from_primer(encoder: Encoder) -> dict[str, Floats]:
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
