"""Building the arrays that ship with Handful, from the tasks in `background/`."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import save_file

from handful.core.arrays import Floats, unit
from handful.core.embedded import Embed, Encoder
from handful.core.errors import HandfulError
from handful.core.examples import NAME_WORDINGS
from handful.core.labels import name_as_words
from handful.encoders.built_in import file_name
from handful.heads.knowledge import Knowledge
from handful.learning.checkpoints import frozen_encoder
from handful.learning.options import FitOptions

_ENCODERS = ("default", "fast", "multilingual")
_INVERSE_PENALTY = 4.0  # chosen on a fifth of the tasks, held out
# A task's names are kept if the concepts alone tell this share of its rows' labels.
_TOLD_BY_CONCEPTS = 0.8
_BRIDGE_RIDGE = 0.1  # chosen on a development sheet in six languages


@dataclass(frozen=True)
class Background:
    texts: Sequence[str]
    classes: Sequence[Sequence[str]]  # for each head, each text's class
    every_name: Sequence[str]
    profiles: Mapping[str, Floats]  # the known names', with a share for each concept


def build_shipped(folder: Path, output: Path, embed: Embed) -> Iterator[Path]:
    """Write each encoder's knowledge, and the bridge from other languages. Yield each file."""
    background = _read_background(folder)
    encoders = {name: frozen_encoder(FitOptions(encoder=name)) for name in _ENCODERS}

    def save(kind: str, encoder: Encoder, arrays: Mapping[str, Floats]) -> Path:
        file = output / file_name(kind, encoder.checkpoint)
        save_file({name: np.ascontiguousarray(array, "f2") for name, array in arrays.items()}, file)
        file.chmod(0o644)
        return file

    for encoder in encoders.values():
        yield save("knowledge", encoder, vars(_train_knowledge(background, encoder, embed)))
    source, target = (
        embed(encoders[name], background.texts) for name in ("multilingual", "default")
    )
    yield save("bridge", encoders["default"], _train_bridge(source.vectors(), target.views))


def _read_background(folder: Path) -> Background:
    files = sorted(folder.glob("*.jsonl"))
    if not (tasks := [json.loads(line) for f in files for line in f.read_bytes().splitlines()]):
        raise HandfulError(f"{folder} holds no tasks. Give the repository's folder `background`.")
    rows = [row for task in tasks for row in task["rows"]]
    classes = [[*map(_tone, rows)], *([row[head] for row in rows] for head in ("emotion", "act"))]
    concepts = np.hstack([np.array(head)[:, None] == np.unique(head) for head in classes]) * 1.0
    concept_names = [str(name) for head in classes for name in np.unique(head)]
    ends = np.cumsum([len(task["rows"]) for task in tasks])
    profiles: dict[str, Floats] = {}
    for task, task_concepts in zip(tasks, np.split(concepts, ends[:-1]), strict=True):
        profiles |= _profiles_of_names(task, task_concepts)
    for name, members in zip(concept_names, concepts.T, strict=True):
        profiles[name] = concepts[members > 0].mean(axis=0)
    every_name = sorted(
        {name for task in tasks for names in task["labels"] for name in _words(names)}
    )
    return Background([row["text"] for row in rows], classes, every_name, profiles)


def _tone(row: Mapping[str, Any]) -> str:
    tones = {*row["tones"].values()} - {"neutral"} or {"neutral"}
    return str(tones.pop()) if len(tones) == 1 else "mixed"


def _words(names: Sequence[str]) -> list[str]:
    return [*filter(None, map(name_as_words, names))]


def _profiles_of_names(task: Mapping[str, Any], concepts: Floats) -> dict[str, Floats]:
    """Return each label's mean concepts by its names, unless the task is about something else."""
    truth = np.array(
        [[names[0] in row["tones"] for names in task["labels"]] for row in task["rows"]]
    )
    likeness = concepts @ concepts.T
    np.fill_diagonal(likeness, 0)
    guesses = (likeness @ truth / (truth.sum(axis=0) - truth).clip(1)).argmax(axis=1)
    if truth[np.arange(len(truth)), guesses].mean() < _TOLD_BY_CONCEPTS:
        return {}
    labels = zip(task["labels"], truth.T, strict=True)
    return {name: concepts[rows].mean(axis=0) for names, rows in labels for name in _words(names)}


def _train_knowledge(background: Background, encoder: Encoder, embed: Embed) -> Knowledge:
    from scipy.linalg import block_diag
    from sklearn.linear_model import LogisticRegression

    def name_vectors(names: Sequence[str]) -> Floats:
        worded = embed(encoder, [wording.format(n) for n in names for wording in NAME_WORDINGS])
        means: Floats = worded.vectors().reshape(len(names), len(NAME_WORDINGS), -1).mean(axis=1)
        return means

    views = unit(embed(encoder, background.texts).views[:, :2])
    inputs = views.reshape(len(views), -1)
    mean, spread = inputs.mean(axis=0), np.sqrt(2 * views.var(axis=0).sum(axis=1))
    spread = spread.repeat(views.shape[2])
    heads = [
        LogisticRegression(C=_INVERSE_PENALTY, max_iter=300, tol=3e-4).fit(
            (inputs - mean) / spread, classes
        )
        for classes in background.classes
    ]
    weights = (np.vstack([head.coef_ for head in heads]) / spread).T.astype("f2").astype("f4")
    bias = np.concatenate([head.intercept_ for head in heads]) - mean @ weights
    members = block_diag(*(np.ones(len(head.classes_)) for head in heads))
    centre = name_vectors(background.every_name).mean(axis=0)
    names = unit(name_vectors([*background.profiles]) - centre)
    return Knowledge(
        weights, bias, members, centre, names, np.array([*background.profiles.values()])
    )


def _train_bridge(vectors: Floats, views: Floats) -> dict[str, Floats]:
    """Fit a ridge regression from one encoder's vectors of some texts to another's views."""
    from sklearn.linear_model import Ridge

    penalty = _BRIDGE_RIDGE * len(vectors) * vectors.var(axis=0).mean()
    ridge = Ridge(penalty).fit(vectors, views.reshape(len(views), -1))
    return {"weights": ridge.coef_.T, "bias": ridge.intercept_.reshape(views.shape[1:])}
