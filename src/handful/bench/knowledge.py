"""The training of the arrays that ship with Handful, on the tasks in `background/`."""

import gzip
import json
import re
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from handful.core.arrays import Floats
from handful.core.embedded import Embed, Encoder
from handful.core.errors import HandfulError
from handful.core.labels import name_as_words
from handful.encoders.built_in import file_name
from handful.learning.checkpoints import frozen_encoder
from handful.learning.knowledge import PRIMER, KnowledgeData, save_arrays, train_knowledge
from handful.learning.options import FitOptions

_ENCODERS = ("default", "fast", "multilingual")
# Twice as many texts gain under half a point on the development sheets.
_PRIMER_TEXTS, _PRIMER_NAME_STEP = 2000, 20
# A task's label names are kept if the concepts alone predict this share of its rows' labels.
_LEAST_CONCEPT_ACCURACY = 0.8
_BRIDGE_RIDGE = 0.1  # This was chosen on a development sheet in six languages.


def build_shipped(folder: Path, output: Path, embed: Embed) -> Iterator[Path]:
    """Write each encoder's knowledge, the bridge from other languages and the primer."""
    background = _read_background(folder)
    encoders = {name: frozen_encoder(FitOptions(encoder=name)) for name in _ENCODERS}

    def save(kind: str, encoder: Encoder, arrays: Mapping[str, Floats]) -> Path:
        file = output / file_name(kind, encoder.checkpoint)
        save_arrays(arrays, file)
        file.chmod(0o644)
        return file

    for encoder in encoders.values():
        yield save("knowledge", encoder, train_knowledge(background, encoder, embed))
    source, target = (
        embed(encoders[name], background.texts) for name in ("multilingual", "default")
    )
    yield save("bridge", encoders["default"], _train_bridge(source.vectors(), target.views))
    yield write_primer(background, output / PRIMER.name)


def write_primer(background: KnowledgeData, file: Path) -> Path:
    """Write a sample of the background, from which knowledge can be trained for another encoder."""
    rows = np.random.default_rng(0).permutation(len(background.texts))[:_PRIMER_TEXTS]
    primer = KnowledgeData(
        non_answers=background.non_answers,
        answers=background.answers,
        texts=[background.texts[row] for row in rows],
        classes=[[head[row] for row in rows] for head in background.classes],
        every_name=background.every_name[::_PRIMER_NAME_STEP],
        profiles={name: np.round(p, 3).tolist() for name, p in background.profiles.items()},
    )
    file.write_bytes(gzip.compress(primer.model_dump_json().encode(), mtime=0))
    return file


def _read_background(folder: Path) -> KnowledgeData:
    files = sorted(folder.glob("*.jsonl"))
    tasks = [json.loads(line) for file in files for line in file.read_bytes().splitlines()]
    if not tasks or not all("rows" in task for task in tasks):
        raise HandfulError(f"{folder} holds no tasks. Give the repository's folder `background`.")
    rows = [row for task in tasks for row in task["rows"]]
    classes = [[*map(_tone, rows)], *([row[head] for row in rows] for head in ("emotion", "act"))]
    # A concept is a tone, an emotion or an act. A row gets a one-hot vector for each of the three.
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
    reply_lists = tomllib.loads((folder / "non_answers.toml").read_text("utf-8"))
    replies = {kind: re.split(r"[|\n]", texts.strip()) for kind, texts in reply_lists.items()}
    return KnowledgeData(
        non_answers=[*replies["placeholders"], *replies["non_answers"]],
        answers=replies["answers"],
        texts=[row["text"] for row in rows],
        classes=classes,
        every_name=every_name,
        profiles={name: profile.tolist() for name, profile in profiles.items()},
    )


def _tone(row: Mapping[str, Any]) -> str:
    """Return the tone of a whole row, from the tones of its topics."""
    tones = {*row["tones"].values()} - {"neutral"} or {"neutral"}
    return str(tones.pop()) if len(tones) == 1 else "mixed"


def _words(names: Sequence[str]) -> list[str]:
    return [*filter(None, map(name_as_words, names))]


def _profiles_of_names(task: Mapping[str, Any], concepts: Floats) -> dict[str, Floats]:
    """Return each label's mean concepts by its names, unless the task is about something else."""
    truth = np.array(
        [[names[0] in row["tones"] for names in task["labels"]] for row in task["rows"]]
    )
    # Each row is guessed to have the label whose other rows share the most concepts with it.
    similarity = concepts @ concepts.T
    np.fill_diagonal(similarity, 0)
    guesses = (similarity @ truth / (truth.sum(axis=0) - truth).clip(1)).argmax(axis=1)
    if truth[np.arange(len(truth)), guesses].mean() < _LEAST_CONCEPT_ACCURACY:
        return {}
    labels = zip(task["labels"], truth.T, strict=True)
    return {name: concepts[rows].mean(axis=0) for names, rows in labels for name in _words(names)}


def _train_bridge(vectors: Floats, views: Floats) -> dict[str, Floats]:
    """Fit a ridge regression from one encoder's vectors of some texts to another's views."""
    from sklearn.linear_model import Ridge

    penalty = _BRIDGE_RIDGE * len(vectors) * vectors.var(axis=0).mean()
    ridge = Ridge(penalty).fit(vectors, views.reshape(len(views), -1))
    return {"weights": ridge.coef_.T, "bias": ridge.intercept_.reshape(views.shape[1:])}
