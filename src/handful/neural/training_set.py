"""The rows that a tuned method trains on, and their batches. This module imports no PyTorch."""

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
    """The texts to train on, each with a row of the label table as its target."""

    texts: Sequence[str]
    targets: Indices  # [n], with the user's labels first and then the background's
    user_label_count: int
    start: Floats | None = None  # the initial label vectors [C, d], or None for random ones
    kind: AnswerKind = AnswerKind.ONE  # with several labels a row, a text has a row for each

    def true_labels(self, rows: Indices) -> Mask:
        """Mark [B, C] each row's label and, with several labels a row, its text's other labels."""
        true: Mask = self.targets[rows, None] == np.arange(self.label_count)
        if not self.kind.is_single:
            for at, row in enumerate(rows):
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
        return max(self.user_label_count, int(self.targets.max()) + 1)


def plan_batches(
    training_set: TrainingSet, settings: TuningSettings, random: np.random.Generator
) -> list[Indices]:
    """Return the rows of every step.

    The paper shuffles examples and background together. With `background_batch`, only the examples
    set the number of steps, and each step takes that many background rows as well.
    """
    rows = np.arange(len(training_set.targets))
    is_extra = (training_set.targets >= training_set.user_label_count) & bool(
        settings.background_batch
    )
    main, extra = rows[~is_extra], rows[is_extra]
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
    """Return a random order that keeps about `group_size` rows of a label together.

    That gives a batch the pairs that a contrastive loss needs.
    """
    order = random.permutation(len(targets))
    if group_size == 1:
        return order
    order = order[np.argsort(targets[order], kind="stable")]
    labels = np.split(order, np.flatnonzero(np.diff(targets[order])) + 1)
    groups = [g for rows in labels for g in np.array_split(rows, max(1, len(rows) // group_size))]
    return np.concatenate([groups[at] for at in random.permutation(len(groups))])


def random_crop(ids: list[int], most: int, random: np.random.Generator) -> list[int]:
    """Return a random run of at most `most` tokens, inside the first and the last token.

    Those two are kept, because they may be the tokens that frame a text.
    """
    spare = len(ids) - 2 - most
    if not most or spare <= 0:
        return ids
    # Half of the crops start at the text's beginning, where its subject usually is.
    start = 1 + max(0, int(random.integers(-spare, spare + 1)))
    return [ids[0], *ids[start : start + most], ids[-1]]
