"""Simulated text vectors with known labels, for testing the heads without an encoder."""

import numpy as np

from handful.core.arrays import softmax, unit
from handful.core.dataset import Dataset
from handful.core.embedded import NO_TEXTS, Embedded, Features, text_key
from handful.core.grams import BUCKETS, count_matrix
from handful.heads.head_input import HeadInput
from handful.heads.settings import HeadSettings
from handful.heads.support import Points
from handful.methods.instant import Instant

WIDTH = 96


class World:
    """A Gaussian cluster for each label. A greater `spread` makes the clusters overlap more."""

    def __init__(self, labels, spread=3.0):
        self.random = np.random.default_rng(0)
        self.labels, self.spread = labels, spread
        self.means = self.random.normal(size=(labels, WIDTH)) + 2 * self.random.normal(size=WIDTH)

    def draw(self, counts):
        """Draw unit vectors. `counts` is one number for all labels, or a number for each."""
        targets = np.repeat(np.arange(self.labels), counts)
        noise = self.spread * self.random.normal(size=(len(targets), WIDTH))
        return Points(unit(self.means[targets] + noise).astype("f4"), targets)


def fitted(examples, pool=None, balance=None, selections=()):
    """Fit the default head on these points. Their labels are numbers, so no name can help."""
    texts = [f"example {at}" for at in range(len(examples))]
    given = HeadInput(
        Dataset.of(
            texts, examples.targets.tolist(), selections=dict(enumerate(selections))
        ).training.examples,
        _embedded(texts, examples.vectors),
        NO_TEXTS if pool is None else _embedded([*map(str, range(len(pool)))], pool),
        _no_grams,
        balance=balance,
    )
    return Instant().fit(given, HeadSettings())


def probabilities(head, vectors):
    features = Features(vectors, grams=_no_grams(vectors))
    return softmax(sum(each.logits(features) for each in (head.scorer, *head.blocks.values())))


def accuracy(head, test):
    return np.mean(probabilities(head, test.vectors).argmax(axis=1) == test.targets)


def _embedded(texts, vectors):
    views = vectors[:, None].astype("f4")
    return Embedded([*map(text_key, texts)], views, np.zeros(len(texts), bool))


def _no_grams(texts):
    return count_matrix([[]] * len(texts), BUCKETS)
