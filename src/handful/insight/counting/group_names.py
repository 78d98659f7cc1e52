"""Keeping a group's name from swaying its shares, where each text names its group.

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

_LOOKED_AT, _SAMPLE, _FEWEST_EACH = 200, 300, 10  # rows
_OFTEN, _SHORTEST_NAME, _LEAST = 0.4, 4, 1e-6


def without_group_names(scored: Scored, columns: Iterable[Column]) -> Scored:
    """`columns` have a group for each of the scored rows."""
    column = next((each for each in columns if _is_named(each, scored.texts)), None)
    if column is None or (model := scored.model) is None:
        return scored
    each = max(_FEWEST_EACH, _SAMPLE // len(column.groups))
    places = (np.flatnonzero(column.codes == code) for code in range(len(column.groups)))
    sample = np.concatenate([rows[:: 1 + len(rows) // each] for rows in places])
    texts = [scored.texts[row] for row in sample.tolist()]
    bare = [new or old for old, new in zip(texts, bare_texts(texts, column.groups), strict=True)]
    groups, evidence = (
        Cells(column.codes[sample], len(column.groups), np.ones(len(sample))),
        scored.evidence,
    )

    def log_odds(probabilities: Floats) -> Floats:
        clipped = probabilities.clip(_LEAST, 1 - _LEAST)
        return np.log(clipped) if evidence.kind.is_single else logit(clipped)

    def by_name(with_name: Floats, without: Floats) -> Floats:
        """[T, n]: what each row's name adds, beyond what any name does."""
        added = groups.means(with_name - without)[column.codes].astype("f4")
        return np.asarray(added - added.mean(axis=0))

    scores = log_odds(evidence.probabilities)
    sway = by_name(*(log_odds(model.scores(each).probabilities) for each in (texts, bare)))
    scores[:, : sway.shape[1]] -= sway
    probabilities = softmax(scores) if evidence.kind.is_single else sigmoid(scores)
    vectors = evidence.vectors - by_name(evidence.vectors[sample], model.vectors(bare))
    if by_tone := scored.by_tone:
        ratios = (probabilities / evidence.probabilities.clip(_LEAST)).repeat(len(TONES), axis=1)
        pairs = (by_tone.evidence.probabilities * ratios).clip(0, 1)
        toned = replace(by_tone.evidence, probabilities=pairs, vectors=vectors)
        by_tone = replace(by_tone, evidence=toned)
    evidence = replace(evidence, probabilities=probabilities, vectors=vectors)
    return replace(scored, evidence=evidence, by_tone=by_tone)


def _is_named(column: Column, texts: Sequence[str]) -> bool:
    """Whether texts hold their own group's name much more often than another group's."""
    rows = range(0, len(texts), 1 + len(texts) // _LOOKED_AT)
    letters = [re.sub(r"\W", "", texts[row][:1000]).casefold() for row in rows]
    names = [re.sub(r"\W", "", group).casefold() for group in column.groups]

    def share(offset: int) -> float:
        own = (names[(column.codes[row] + offset) % len(names)] for row in rows)
        pairs = zip(own, letters, strict=True)
        return float(
            np.mean([len(name) >= _SHORTEST_NAME and name in text for name, text in pairs])
        )

    return share(0) - share(1) >= _OFTEN
