"""Keeping a group's name from biasing its shares, where each text names its group.

A tweet names its airline. From a few examples, a model learns that one airline's name goes with
some label, and then finds more of that label in all its tweets. Reading a sample of each group's
texts with and without the name shows by how much, and that is taken off.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from handful.core.answers import TONES
from handful.core.arrays import Floats, logit, sigmoid, softmax
from handful.insight.bare_texts import bare_texts
from handful.insight.counting.cells import Cells
from handful.insight.counting.scored import Scored
from handful.tables.periods import Column

_ROWS_SEARCHED, _SAMPLE_SIZE, _FEWEST_PER_GROUP = 200, 300, 10
# Texts name their group if its name is in this much larger a share of them than another's is.
_LEAST_EXCESS = 0.4
_SHORTEST_NAME, _LEAST = 4, 1e-6


def without_group_names(scored: Scored, columns: Iterable[Column]) -> Scored:
    """Take the effect of the groups' names off the scores. `columns` cover the scored rows."""
    column = next((each for each in columns if _is_named(each, scored.texts)), None)
    if column is None or (model := scored.model) is None:
        return scored
    per_group = max(_FEWEST_PER_GROUP, _SAMPLE_SIZE // len(column.groups))
    members = (np.flatnonzero(column.codes == code) for code in range(len(column.groups)))
    sample = np.concatenate([rows[:: 1 + len(rows) // per_group] for rows in members])
    texts = [scored.texts[row] for row in sample.tolist()]
    bare = [new or old for old, new in zip(texts, bare_texts(texts, column.groups), strict=True)]
    groups = Cells(column.codes[sample], len(column.groups), np.ones(len(sample)))
    evidence = scored.evidence

    def log_odds(probabilities: Floats) -> Floats:
        clipped = probabilities.clip(_LEAST, 1 - _LEAST)
        return np.log(clipped) if evidence.kind.is_single else logit(clipped)

    def name_effect(with_name: Floats, without: Floats) -> Floats:
        """Return what each row's group name adds [T, n], beyond what the average name adds."""
        added = groups.means(with_name - without)[column.codes].astype("f4")
        return np.asarray(added - added.mean(axis=0))

    scores = log_odds(evidence.probabilities)
    bias = name_effect(*(log_odds(model.scores(each).probabilities) for each in (texts, bare)))
    scores[:, : bias.shape[1]] -= bias
    probabilities = softmax(scores) if evidence.kind.is_single else sigmoid(scores)
    vectors = evidence.vectors - name_effect(evidence.vectors[sample], model.vectors(bare))
    if by_tone := scored.by_tone:
        ratios = (probabilities / evidence.probabilities.clip(_LEAST)).repeat(len(TONES), axis=1)
        pairs = (by_tone.evidence.probabilities * ratios).clip(0, 1)
        toned = replace(by_tone.evidence, probabilities=pairs, vectors=vectors)
        by_tone = replace(by_tone, evidence=toned)
    evidence = replace(evidence, probabilities=probabilities, vectors=vectors)
    return replace(scored, evidence=evidence, by_tone=by_tone)


def _is_named(column: Column, texts: Sequence[str]) -> bool:
    """Tell whether texts hold their own group's name much more often than another group's."""
    rows = range(0, len(texts), 1 + len(texts) // _ROWS_SEARCHED)
    letters = [re.sub(r"\W", "", texts[row][:1000]).casefold() for row in rows]
    names = [re.sub(r"\W", "", group).casefold() for group in column.groups]

    def share(offset: int) -> float:
        """Return the share of texts that name the group which comes `offset` after their own."""
        row_names = (names[(column.codes[row] + offset) % len(names)] for row in rows)
        pairs = zip(row_names, letters, strict=True)
        return float(
            np.mean([len(name) >= _SHORTEST_NAME and name in text for name, text in pairs])
        )

    return share(0) - share(1) >= _LEAST_EXCESS
