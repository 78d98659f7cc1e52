"""What a tuned method trains on, and the order in which it sees it. NumPy only."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np

from handful.core.answers import AnswerKind
from handful.core.arrays import Floats, Indices, Mask
from handful.neural.tuning import TuningSettings


@dataclass(frozen=True)
class TrainingSet:
    texts: Sequence[str]
    targets: Indices  # [n]; those from `own` on are the background's
    own: int  # how many labels the user has
    start: Floats | None = None  # the first label vectors [C, d], unless they are to be random
    kind: AnswerKind = AnswerKind.ONE  # with several labels, a text stands once for each

    def true_labels(self, rows: Indices) -> Mask:
        """[B, C]: each row's label and, with several labels a row, its text's other labels."""
        true: Mask = self.targets[rows, None] == np.arange(self.label_count)
        for at, row in enumerate(() if self.kind.is_single else rows):
            true[at, self._labels_of[self.texts[row]]] = True
        return true

    @cached_property
    def _labels_of(self) -> dict[str, list[int]]:
        labels = defaultdict(list)
        for text, target in zip(self.texts, self.targets, strict=True):
            labels[text].append(target)
        return labels

    @property
    def label_count(self) -> int:
        return max(self.own, int(self.targets.max()) + 1)


def plan_batches(
    training_set: TrainingSet, settings: TuningSettings, random: np.random.Generator
) -> list[Indices]:
    """The rows of every step.

    The paper shuffles examples and background together. With `background_batch`, only the examples
    set the number of steps, and each step takes that many background rows as well.
    """
    rows = np.arange(len(training_set.targets))
    apart = (training_set.targets >= training_set.own) & bool(settings.background_batch)
    main, extra = rows[~apart], rows[apart]
    steps = max(settings.min_steps, settings.epochs * math.ceil(len(main) / settings.batch_size))

    def batches(chosen: Indices, size: int) -> Iterator[Indices]:
        while True:
            order = chosen[_shuffle(training_set.targets[chosen], settings.group_size, random)]
            yield from np.array_split(order, math.ceil(len(order) / size))

    streams = [batches(main, settings.batch_size)]
    if len(extra):
        streams.append(batches(extra, settings.background_batch))
    return [np.concatenate(parts) for parts in islice(zip(*streams, strict=True), steps)]


def _shuffle(targets: Indices, group_size: int, random: np.random.Generator) -> Indices:
    """An order in which about `group_size` rows of a label stay together, to give a batch pairs."""
    order = random.permutation(len(targets))
    if group_size == 1:
        return order
    order = order[np.argsort(targets[order], kind="stable")]
    labels = np.split(order, np.flatnonzero(np.diff(targets[order])) + 1)
    groups = [g for rows in labels for g in np.array_split(rows, max(1, len(rows) // group_size))]
    return np.concatenate([groups[at] for at in random.permutation(len(groups))])


def random_crop(ids: list[int], most: int, random: np.random.Generator) -> list[int]:
    """At most `most` consecutive tokens, between the first and the last, which may be markers."""
    spare = len(ids) - 2 - most
    if not most or spare <= 0:
        return ids
    # Half of the crops open the text, where its subject usually stands.
    start = 1 + max(0, int(random.integers(-spare, spare + 1)))
    return [ids[0], *ids[start : start + most], ids[-1]]
