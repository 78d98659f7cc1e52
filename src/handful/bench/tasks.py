"""A folder of tasks with fixed draws, and the trials that are made from it."""

import re
from collections import defaultdict
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from handful.core.answers import Answer, each_label
from handful.core.dataset import Dataset
from handful.core.errors import HandfulError, listed
from handful.core.labels import Label, ordered
from handful.tables.reader import Reader

Tagged = tuple[str, tuple[Label, ...]]  # a text, with each of its labels

POOLS = ("none", "plain", "off-topic")
_DRAW = re.compile(r"k(\d+)-s(\d+)\.jsonl")


@dataclass(frozen=True)
class Rows:
    texts: tuple[str, ...]
    labels: tuple[Label, ...]

    def select(self, places: Iterable[int]) -> "Rows":
        rows = [(self.texts[at], self.labels[at]) for at in places]
        return Rows(tuple(text for text, _ in rows), tuple(label for _, label in rows))

    def with_labels(self, wanted: Container[Label]) -> "Rows":
        return self.select(at for at, label in enumerate(self.labels) if label in wanted)

    def without_texts(self, texts: Iterable[str]) -> "Rows":
        unwanted = set(texts)
        return self.select(at for at, text in enumerate(self.texts) if text not in unwanted)

    def as_dataset(self) -> Dataset:
        return Dataset.of(self.texts, self.labels)

    def sample(self, most: int | None) -> "Rows":
        """The same rows every time."""
        return self.select(np.sort(np.random.default_rng(0).permutation(len(self.texts))[:most]))

    def draw(self, shots: int, seed: int) -> "Rows":
        """At most `shots` rows of each label."""
        places = defaultdict(list)
        for at in np.random.default_rng(seed).permutation(len(self.texts)):
            places[self.labels[at]].append(at)
        return self.select(at for own in places.values() for at in own[:shots])


@dataclass(frozen=True)
class Trial:
    """Everything that one fit and its score depend on."""

    examples: Rows
    pool: tuple[str, ...]
    test: Rows
    weights: tuple[float, ...]  # how much each test row counts


@dataclass(frozen=True)
class Task:
    folder: Path

    @property
    def name(self) -> str:
        return self.folder.name

    def draws(self, shots: int) -> list[int]:
        if not shots:
            return [0]
        matches = (_DRAW.fullmatch(path.name) for path in self.folder.iterdir())
        return sorted(int(match[2]) for match in matches if match and int(match[1]) == shots)

    def examples(self, shots: int, draw: int) -> Rows:
        """With no shots, the labels alone."""
        if not shots:
            return Rows((), ordered(labelled_rows(min(self.folder.glob("k*-s*.jsonl"))).labels))
        return labelled_rows(self.folder / f"k{shots}-s{draw}.jsonl")

    def pool(self) -> tuple[str, ...]:
        return tuple(Reader().texts(self.folder / "unlabelled.jsonl").texts)

    def labelled_pool(self, source: Path) -> Rows:
        """With the labels that the files of `source`/TASK give it."""
        known: dict[str, Label] = {}
        for path in sorted((source / self.name).glob("*.jsonl")):
            rows = labelled_rows(path)
            known.update(zip(rows.texts, rows.labels, strict=True))
        if not (texts := tuple(text for text in self.pool() if text in known)):
            raise HandfulError(
                f"No file in {source / self.name} labels any unlabelled text of the task. Give the "
                "folder of the labelled data that the tasks were drawn from."
            )
        return Rows(texts, tuple(known[text] for text in texts))


def find_tasks(folder: Path, names: Sequence[str] = ()) -> list[Task]:
    """The tasks in a folder, which may itself be one."""
    homes = {path.parent for pattern in ("*/k*-s*", "k*-s*") for path in folder.glob(pattern)}
    tasks = {home.resolve().name: Task(home.resolve()) for home in sorted(homes)}
    if not tasks:
        raise HandfulError(
            f"{folder} holds no task. A task is a folder with test.jsonl and draws of examples, "
            "such as k5-s0.jsonl for the first draw of five a label."
        )
    if unknown := [name for name in names if name not in tasks]:
        raise HandfulError(f"{folder} has no task {listed(unknown)}. It has: {listed(tasks, 30)}.")
    return [tasks[name] for name in names or tasks]


def labelled_rows(path: Path) -> Rows:
    return _read_rows(path.absolute(), path.exists() and path.stat().st_mtime_ns)


def tagged_rows(texts: Iterable[str], answers: Iterable[Answer | None]) -> list[Tagged]:
    """The rows that have a text and an answer."""
    rows = zip(texts, answers, strict=True)
    return [(text, each_label(answer)) for text, answer in rows if text and answer is not None]


@cache
def _read_rows(path: Path, version: int) -> Rows:
    sheet = Reader().labelled(path)
    rows = [(text, y) for text, own in tagged_rows(sheet.texts, sheet.labels) for y in own]
    if not rows:
        raise HandfulError(f"{path} has no row with a text and a label. Add some.")
    return Rows(tuple(text for text, _ in rows), tuple(label for _, label in rows))


def make_trial(
    task: Task,
    shots: int,
    draw: int,
    split: str,
    pool: str = "none",
    lopsided: Path | None = None,
    most_rows: int | None = None,
) -> Trial:
    """One draw of a task. The files of `lopsided`/TASK give the labels of the pool to thin."""
    test = labelled_rows(task.folder / f"{split}.jsonl").sample(most_rows)
    random = np.random.default_rng(draw)
    texts = task.pool() if pool != "none" else ()
    weights = dict.fromkeys(test.labels, 1.0)
    if lopsided is not None:
        thinned, weights = _lopsided(task, lopsided, test, random)
        texts = thinned if texts else ()
    if pool == "off-topic":
        texts = _with_off_topic(texts, task, random)
    return Trial(task.examples(shots, draw), texts, test, tuple(weights[y] for y in test.labels))


def _lopsided(
    task: Task, source: Path, test: Rows, random: np.random.Generator
) -> tuple[tuple[str, ...], dict[Label, float]]:
    """A pool whose labels' shares fall as 1/rank, and weights that do the same to the test rows."""
    pool_rows, texts_of = task.labelled_pool(source), defaultdict(list)
    for text, label in zip(pool_rows.texts, pool_rows.labels, strict=True):
        texts_of[label].append(text)
    labels = sorted(set(test.labels))
    ranked = [labels[at] for at in random.permutation(len(labels))]
    ranked.sort(key=lambda y: len(texts_of[y]) < 0.5 * np.median([*map(len, texts_of.values())]))
    most = len(texts_of[ranked[0]])
    pool = [t for rank, y in enumerate(ranked, 1) for t in texts_of[y][: -(-most // rank)]]
    return tuple(pool), {y: 1 / (rank * test.labels.count(y)) for rank, y in enumerate(ranked, 1)}


def _with_off_topic(
    texts: Sequence[str], task: Task, random: np.random.Generator
) -> tuple[str, ...]:
    """A third of the texts give way to texts from the other tasks' pools."""
    others = [other for other in find_tasks(task.folder.parent) if other != task]
    foreign = [text for other in others for text in other.pool()]
    if not foreign:
        raise HandfulError("Off-topic texts come from the other tasks. Add a second task.")
    third = len(texts) // 3
    # The same foreign texts serve every draw, so that they are encoded once.
    added = np.random.default_rng(0).permutation(len(foreign))[:third]
    kept = random.permutation(len(texts))[third:]
    return (*(texts[at] for at in kept), *(foreign[at] for at in added))
