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

# A label's name counts not at all below the first cosine with a known name, and in full from the
# second. Topics stayed below the first on the development sheets.
_NAME_COSINES, _NAME_SHARPNESS = (0.45, 0.75), 15.0
# What a known name is worth in examples, and what the concepts' usual shares are worth.
_NAME_WEIGHT, _USUAL_WEIGHT = 40.0, 6.0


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
    """What Handful ships for one encoder."""

    name_centre: Floats  # [d], the mean vector of labels' names
    names: Floats  # [M, d]: known names, centred and of length one
    profiles: Floats  # [M, K]: the concepts of the texts that have each name's label
    non_answer_weights: Floats  # [2d], of a logistic regression
    non_answer_bias: Floats  # [1]

    def tone_head(self, tones: Sequence[str]) -> tuple[Floats, Floats]:
        """Return the weights and the bias of the first head, whose concepts are sorted tones."""
        places = [sorted(tones).index(tone) for tone in tones]
        return self.weights[:, places], self.bias[places]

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
    """logits = scale * Σ over the heads of log(probabilities @ ratios)"""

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
    """What is known of each label's concepts, as weighted sums [N, K]."""

    knowledge: Knowledge
    before: Floats  # from the names and the usual shares
    examples: Points  # the examples' concepts
    named: float  # from 0 to 1: how far the labels' names are known

    @classmethod
    def of(
        cls, knowledge: Knowledge, names: Points, examples: Points, pool: Floats, count: int
    ) -> Self:
        """`pool` [U, K] holds the unlabelled texts' concepts, and `count` is that of the labels."""
        texts = np.vstack([pool, examples.vectors, knowledge.profiles.mean(axis=0)])
        before = np.tile(_USUAL_WEIGHT * texts.mean(axis=0), (count, 1))
        profiles, known = knowledge.named_profiles(names.vectors)
        before[names.targets] += _NAME_WEIGHT * known[:, None] * profiles
        return cls(knowledge, before, examples, float(known.sum() / count))

    def scorer(self, rows: Mask) -> KnowledgeScorer:
        """Return the scorer that the names and these examples make."""
        sums, known = self.before.copy(), self.knowledge
        np.add.at(sums, self.examples.targets[rows], self.examples.vectors[rows])
        profiles = sums / sums.sum(axis=1, keepdims=True)
        ratios = (profiles / profiles.mean(axis=0)).T.astype("f4")
        return KnowledgeScorer(known.weights, known.bias, known.heads, ratios, np.ones(1, "f4"))
