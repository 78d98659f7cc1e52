"""A folder of tasks with fixed draws, and the trials that are made from it."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from handful.core.answers import Answer, each_label
from handful.core.dataset import Dataset
from handful.core.errors import HandfulError, listed, option
from handful.core.labels import Label, ordered
from handful.tables.reader import Reader

Tagged = tuple[str, tuple[Label, ...]]  # A text, with all of its labels.

POOLS = ("none", "plain", "off-topic")
_DRAW = re.compile(r"k(\d+)-s(\d+)\.jsonl")


@dataclass(frozen=True)
class Rows:
    """Texts with one label each."""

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
        """Return a random sample of at most this many rows, which is the same every time."""
        return self.select(np.sort(np.random.default_rng(0).permutation(len(self.texts))[:most]))

    def draw(self, shots: int, seed: int) -> "Rows":
        """Return up to `shots` random rows of each label."""
        places = defaultdict(list)
        for at in np.random.default_rng(seed).permutation(len(self.texts)):
            places[self.labels[at]].append(at)
        return self.select(at for label_rows in places.values() for at in label_rows[:shots])


@dataclass(frozen=True)
class Trial:
    """Everything that one fit and its score depend on."""

    examples: Rows
    pool: tuple[str, ...]
    test: Rows
    weights: tuple[float, ...]  # The weight of each test row in the accuracy.


@dataclass(frozen=True)
class Task:
    """A folder with draws of examples, a pool of unlabelled texts, and sets to score on."""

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
        """Return one draw of examples. With no shots, it has the task's labels and no texts."""
        if not shots:
            return Rows((), ordered(labelled_rows(min(self.folder.glob("k*-s*.jsonl"))).labels))
        return labelled_rows(self.folder / f"k{shots}-s{draw}.jsonl")

    def pool(self) -> tuple[str, ...]:
        return tuple(Reader().texts(self.folder / "unlabelled.jsonl").texts)

    def labelled_pool(self, source: Path) -> Rows:
        """Return the pool with its true labels, which are looked up in `source`/TASK."""
        label_of: dict[str, Label] = {}
        for path in sorted((source / self.name).glob("*.jsonl")):
            rows = labelled_rows(path)
            label_of.update(zip(rows.texts, rows.labels, strict=True))
        if not (texts := tuple(text for text in self.pool() if text in label_of)):
            raise HandfulError(
                f"No file in {source / self.name} labels any unlabelled text of the task. Give the "
                "folder of the labelled data that the tasks were drawn from."
            )
        return Rows(texts, tuple(label_of[text] for text in texts))


def find_tasks(folder: Path, names: Sequence[str] = ()) -> list[Task]:
    """Return the tasks in a folder, which may itself be a task, or only those with these names."""
    folders = {path.parent for pattern in ("*/k*-s*", "k*-s*") for path in folder.glob(pattern)}
    tasks = {
        task_folder.resolve().name: Task(task_folder.resolve()) for task_folder in sorted(folders)
    }
    if not tasks:
        raise HandfulError(
            f"{folder} holds no task. A task is a folder with test.jsonl and draws of examples, "
            "such as k5-s0.jsonl for the first draw of five a label."
        )
    if unknown := [name for name in names if name not in tasks]:
        raise HandfulError(f"{folder} has no task {listed(unknown)}. It has: {listed(tasks, 30)}.")
    return [tasks[name] for name in names or tasks]


def require_draws(tasks: Sequence[Task], shots: Iterable[int]) -> None:
    if missing := [count for count in shots if not any(task.draws(count) for task in tasks)]:
        raise HandfulError(
            f"No task has a draw of {listed(missing)} shots. Correct {option('shots')}."
        )


def labelled_rows(path: Path) -> Rows:
    """Read a file's labelled rows. They are cached until the file changes."""
    return _read_rows(path.absolute(), path.exists() and path.stat().st_mtime_ns)


def tagged_rows(texts: Iterable[str], answers: Iterable[Answer | None]) -> list[Tagged]:
    """Pair each text with its labels, leaving out the rows that lack a text or an answer."""
    rows = zip(texts, answers, strict=True)
    return [(text, each_label(answer)) for text, answer in rows if text and answer is not None]


@cache
def _read_rows(path: Path, version: int) -> Rows:
    sheet = Reader().labelled(path)
    tagged = tagged_rows(sheet.texts, sheet.labels)
    rows = [(text, label) for text, labels in tagged for label in labels]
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
    """Return one draw of a task. With `lopsided`, that folder's labels serve to thin the pool."""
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
    """Thin the pool until its labels' shares fall as 1/rank, in a random ranking of the labels.

    Return it with a weight for each label's test rows, which gives the test set the same shares.
    """
    pool_rows = task.labelled_pool(source)
    texts_of = defaultdict(list)
    for text, label in zip(pool_rows.texts, pool_rows.labels, strict=True):
        texts_of[label].append(text)
    test_sizes = Counter(test.labels)
    labels = sorted(test_sizes)
    ranked = [labels[at] for at in random.permutation(len(labels))]
    # A label with few texts could not fill a large share, so it is ranked last.
    few = 0.5 * np.median([len(texts) for texts in texts_of.values()])
    ranked.sort(key=lambda label: len(texts_of[label]) < few)
    most = len(texts_of[ranked[0]])
    pool, weights = [], {}
    for rank, label in enumerate(ranked, 1):
        pool += texts_of[label][: math.ceil(most / rank)]
        weights[label] = 1 / (rank * test_sizes[label])
    return tuple(pool), weights


def _with_off_topic(
    texts: Sequence[str], task: Task, random: np.random.Generator
) -> tuple[str, ...]:
    """Replace a third of the texts with texts from the other tasks' pools."""
    others = [other for other in find_tasks(task.folder.parent) if other != task]
    foreign = [text for other in others for text in other.pool()]
    if not foreign:
        raise HandfulError("Off-topic texts come from the other tasks. Add a second task.")
    third = len(texts) // 3
    # The same foreign texts serve every draw, so that they are encoded once.
    added = np.random.default_rng(0).permutation(len(foreign))[:third]
    kept = random.permutation(len(texts))[third:]
    return (*(texts[at] for at in kept), *(foreign[at] for at in added))
