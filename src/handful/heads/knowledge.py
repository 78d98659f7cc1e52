"""Built-in knowledge: small heads that tell a text's tone, its emotion and its kind of message.

Each class of a head is a concept, such as "gratitude". A label gets a profile over the concepts
from its name and its examples, and scores a text by how well the text's concepts fit that profile.
Labels that are topics all get the same profile, so the block then says nothing.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from handful.core.arrays import Floats, Mask, sigmoid, unit
from handful.core.embedded import Features
from handful.heads.support import Points

# A label's name is unknown if its best cosine with a known name is below the first number, and
# fully known from the second. Topics stayed below the first on the development sheets.
_NAME_COSINES = (0.45, 0.75)
_NAME_SHARPNESS = 15.0  # the scale of the softmax over the known names
# A profile's prior: a known name counts as this many examples, and the mean concepts as this many.
_NAME_WEIGHT, _MEAN_WEIGHT = 40.0, 6.0


@dataclass(frozen=True)
class ConceptHeads:
    """Softmax regressions on the first two views of a text."""

    weights: Floats  # [2d, K]
    bias: Floats  # [K]
    heads: Floats  # [G, K]: 1 where a concept belongs to a head

    def probabilities(self, views: Floats) -> Floats:
        """Return probabilities [T, K], which add up to 1 within each head."""
        odds = np.exp(self._inputs(views) @ self.weights + self.bias)
        probabilities: Floats = odds / (odds @ self.heads.T @ self.heads)
        return probabilities

    def _inputs(self, views: Floats) -> Floats:
        return unit(views[:, :2]).reshape(len(views), len(self.weights))


@dataclass(frozen=True)
class Knowledge(ConceptHeads):
    """The concept heads, the known names and the test for non-answers of one encoder."""

    name_centre: Floats  # [d], the mean vector of labels' names
    names: Floats  # [M, d]: known names, centred and of length one
    profiles: Floats  # [M, K]: the mean concepts of the texts that have each name as their label
    non_answer_weights: Floats  # [2d], the weights of a logistic regression
    non_answer_bias: Floats  # [1]

    def tone_head(self, tones: Sequence[str]) -> tuple[Floats, Floats]:
        """Return the weights and the bias of the tone head, in the order of `tones`.

        That is the first head, and its concepts are stored in alphabetical order.
        """
        columns = [sorted(tones).index(tone) for tone in tones]
        return self.weights[:, columns], self.bias[columns]

    def says_nothing(self, views: Floats) -> Floats:
        """Return the probability [T] that each short text is a non-answer."""
        return sigmoid(self._inputs(views) @ self.non_answer_weights + self.non_answer_bias)

    def named_profiles(self, names: Floats) -> tuple[Floats, Floats]:
        """Return each name's profile [n, K], and how well it is known, from 0 to 1."""
        cosines = unit(names - self.name_centre) @ self.names.T
        nearness = np.exp(_NAME_SHARPNESS * cosines)
        profiles = nearness @ self.profiles / nearness.sum(axis=1, keepdims=True)
        return profiles, np.interp(cosines.max(axis=1), _NAME_COSINES, (0, 1))


@dataclass(frozen=True)
class KnowledgeScorer(ConceptHeads):
    """A scorer of how well a text's concepts fit each label's profile.

    logits = scale * Σ over the heads of log(probabilities @ ratios)
    """

    kind: ClassVar[str] = "knowledge"
    needs_states: ClassVar[bool] = False

    ratios: Floats  # [K, N]: how much likelier a concept makes each label
    scale: Floats  # [1]

    def logits(self, queries: Features) -> Floats:
        return self.scores(self.probabilities(queries.views))

    def scores(self, concepts: Floats) -> Floats:
        by_head = (np.log((concepts * head) @ self.ratios) for head in self.heads)
        scores: Floats = self.scale * sum(by_head)
        return scores

    def scaled(self, scale: float) -> Self:
        return replace(self, scale=self.scale * scale)


@dataclass(frozen=True)
class Profiles:
    """The evidence for each label's profile over the concepts."""

    knowledge: Knowledge
    prior: Floats  # [N, K], pseudo-counts from the labels' names and from the mean concepts
    examples: Points  # the examples' concepts
    known_share: float  # from 0 to 1: how far the labels' names are known

    @classmethod
    def of(
        cls, knowledge: Knowledge, names: Points, examples: Points, pool: Floats, label_count: int
    ) -> Self:
        """Make the prior from the names' vectors, and the concepts of the examples and the pool."""
        concepts = np.vstack([pool, examples.vectors, knowledge.profiles.mean(axis=0)])
        prior = np.tile(_MEAN_WEIGHT * concepts.mean(axis=0), (label_count, 1))
        profiles, familiarity = knowledge.named_profiles(names.vectors)
        prior[names.targets] += _NAME_WEIGHT * familiarity[:, None] * profiles
        return cls(knowledge, prior, examples, float(familiarity.sum() / label_count))

    def scorer(self, rows: Mask) -> KnowledgeScorer:
        """Return the scorer of the posterior profiles, given the examples that `rows` marks."""
        sums, heads = self.prior.copy(), self.knowledge
        np.add.at(sums, self.examples.targets[rows], self.examples.vectors[rows])
        profiles = sums / sums.sum(axis=1, keepdims=True)
        ratios = (profiles / profiles.mean(axis=0)).T.astype("f4")
        return KnowledgeScorer(heads.weights, heads.bias, heads.heads, ratios, np.ones(1, "f4"))
