"""How many rows have each label, corrected for the model's mistakes by a random sample.

For each label, the rows fall into strata by what the model says of it. In each stratum, the share
that truly has the label gets a Beta posterior from the audited rows. Its prior is centred on the
model's own probabilities, and is worth little, so that a rare label's interval stays honest.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from handful.core.arrays import Floats, Indices, Mask
from handful.core.labels import Label, label_text, parent_of

_DRAWS = 2000
_TAILS = (2.5, 97.5)
# The upper ends of the strata, as probabilities: for rows that do not get the label, and that do.
_WITHOUT, _WITH = (0.03,), (0.75,)
_STRATA = len(_WITHOUT) + len(_WITH) + 2
# The prior is worth this many rows of the rarer outcome. Chosen by simulation on the suite.
_PRIOR = 0.3
_LEAST_SHARE = 1e-4
# However sure the model is, the prior allows for this share of rows with another label.
_SURPRISE = 0.05


@dataclass(frozen=True)
class Interval:
    """An estimate, with an interval of 95%."""

    estimate: float
    low: float
    high: float


@dataclass(frozen=True)
class Count:
    """`predicted` rows carry the label, a person's or the model's. `estimate` truly have it, with
    an interval of 95%. Rows that no audit speaks for count as predicted, and the interval is
    None."""

    label: Label
    predicted: int
    estimate: float
    low: float | None = None
    high: float | None = None
    group: str | None = None


@dataclass(frozen=True)
class Counts:
    """`audited` rows of the sample have a label, and `waiting` ones have none yet. `accuracy` is
    for the rows that the model labels. `groups` gives the rows of each group. `blank` rows are
    empty or say nothing, and are not among `rows`. `parents` roll up the labels under each.
    `unaudited` rows have neither a label nor a sample that speaks for them."""

    rows: int
    audited: int
    accuracy: Interval | None
    counts: tuple[Count, ...]
    waiting: int = 0
    groups: Mapping[str, int] = field(default_factory=dict)
    blank: int = 0
    parents: tuple[Count, ...] = ()
    unaudited: int = 0


@dataclass(frozen=True)
class Evidence:
    """T rows. Those that were labelled since the audit began are scored as if they had no label."""

    probabilities: Floats  # [T, N]
    chosen: Mask  # [T, N]
    confidences: Floats  # [T]
    truth: Mask  # [T, N], where `labelled`
    labelled: Mask  # [T]
    sample: Mask  # [T]
    frames: Indices  # [T]: the number of the sample that each row could be drawn for, or 0
    multi_label: bool
    blank: int = 0  # further rows, which are empty or say nothing
    seen: Mask | None = None  # [T]: those of the sample whose labels were not given blind

    @cached_property
    def frame(self) -> Mask:
        return self.frames > 0

    @cached_property
    def audited(self) -> Mask:
        return self.sample & self.labelled & self.frame

    @cached_property
    def blind(self) -> Mask:
        return self.audited if self.seen is None else self.audited & ~self.seen

    @cached_property
    def weights(self) -> Floats:
        """[T]: for an audited row, how many others of its frame it stands for."""
        others, answers = (np.bincount(self.frames, own) for own in (~self.audited, self.audited))
        weights: Floats = (others / np.maximum(answers, 1))[self.frames] * self.audited
        return weights

    @cached_property
    def unknown(self) -> Mask:
        return ~self.labelled


def counts_of(
    evidence: Evidence, labels: Sequence[Label], groups: Mapping[str | None, Indices]
) -> list[Count]:
    """`groups` gives each group's rows."""
    e, random = evidence, np.random.default_rng(0)
    carried = np.where(e.labelled[:, None], e.truth, e.chosen)
    strata = np.where(
        e.chosen,
        len(_WITHOUT) + 1 + np.searchsorted(_WITH, e.probabilities),
        np.searchsorted(_WITHOUT, e.probabilities),
    )
    expected, found = _recalibrated(e, strata), []
    for group, rows in groups.items():
        predicted = carried[rows].sum(axis=0).tolist()
        own = [Count(y, n, float(n), group=group) for y, n in zip(labels, predicted, strict=True)]
        inside, outside = rows[e.frame[rows]], rows[~e.frame[rows] & e.unknown[rows]]
        if e.audited.any():
            known = carried[rows][e.labelled[rows] | ~e.frame[rows]].sum(axis=0)
            columns = zip(strata[inside].T, expected[inside].T, e.truth[inside].T, strict=True)
            draws = np.array([_unknown_positives(e, inside, *each, random) for each in columns])
            means, (lows, highs) = draws.mean(axis=1), np.percentile(draws, _TAILS, axis=1).round()
            if not e.multi_label:  # each row has one label
                means *= e.unknown[inside].sum() / max(means.sum(), 1e-9)
            ends = known + np.array([means, np.minimum(lows, means), np.maximum(highs, means)])
            own = [
                replace(count, estimate=middle)
                if len(outside)
                else replace(count, estimate=middle, low=low, high=high)
                for count, (middle, low, high) in zip(own, ends.T.round(1).tolist(), strict=True)
            ]
        found += own
    return found


def roll_up(
    evidence: Evidence, counts: Sequence[Count], groups: Mapping[str | None, Indices]
) -> list[Count]:
    """The parents of these `counts`. A row that goes to the wrong child of the right parent is no
    mistake here, so each interval is found anew."""
    labels = [*dict.fromkeys(count.label for count in counts)]
    tops = [parent_of(label) or label_text(label) for label in labels]
    parents = {*map(parent_of, labels)}
    if parents == {None}:
        return []
    e, names = evidence, [*dict.fromkeys(tops)]
    under = np.array([[top == name for name in names] for top in tops])
    probabilities = (e.probabilities @ under.astype(np.float32)).clip(0, 1)
    e = replace(e, probabilities=probabilities, chosen=e.chosen @ under, truth=e.truth @ under)
    sums = np.array([count.estimate for count in counts]).reshape(len(groups), -1) @ under
    found = []
    for count, total in zip(
        counts_of(e, names, groups), sums.round(1).ravel().tolist(), strict=True
    ):
        if not e.multi_label:  # children add up to their parent
            count = replace(count, estimate=total)
        if count.low is not None and count.high is not None:
            ends = min(count.low, count.estimate), max(count.high, count.estimate)
            count = replace(count, low=ends[0], high=ends[1])
        found += [count] * (count.label in parents)
    return found


def accuracy_of(evidence: Evidence) -> Interval | None:
    """Only blind answers measure it."""
    e = evidence
    if not (e.blind.any() and e.unknown.any()) or (e.unknown & ~e.frame).any():
        return None
    if (e.blind != e.audited).any():  # the latest blind rows were drawn from the unlabelled ones
        e = replace(e, frames=e.frames * (e.blind | e.unknown))
    rows = np.flatnonzero(e.frame)
    right, confidences = (e.chosen == e.truth).all(axis=1)[rows], e.confidences[rows]
    strata = np.searchsorted(np.quantile(confidences, (0.15, 0.4)), confidences)
    # The prior allows that the model is much less sure than it says.
    draws = _unknown_positives(
        e, rows, strata, 0.9 * confidences + 0.05, right, np.random.default_rng(0)
    )
    shares = draws / e.unknown.sum()
    return Interval(*np.round([shares.mean(), *np.percentile(shares, _TAILS)], 4).tolist())


def _recalibrated(e: Evidence, strata: Indices) -> Floats:
    """The probabilities, scaled in each stratum to what the audit shows over all labels."""
    doubts = np.where(e.chosen, 1 - e.probabilities, e.probabilities).clip(_LEAST_SHARE, 1)
    audited, wrong = strata[e.audited].ravel(), (e.truth != e.chosen)[e.audited].ravel()
    seen, foreseen = (np.bincount(audited, w, _STRATA) for w in (wrong, doubts[e.audited].ravel()))
    doubts = (doubts * ((seen + 1) / (foreseen + 1))[strata]).clip(0, 1)
    expected: Floats = np.where(e.chosen, 1 - doubts, doubts)
    return expected


def _unknown_positives(
    e: Evidence,
    rows: Indices,
    strata: Indices,
    expected: Floats,
    positive: Mask,
    random: np.random.Generator,
) -> Indices:
    """Draws of how many of these rows, all in a frame, have no label and are positive.

    The sample speaks for the whole frame, so rows that were labelled later are drawn with the
    others, and what they turned out to be is then taken away. How they were picked cannot matter.
    """
    audited, unknown = e.audited[rows], e.unknown[rows]

    def totals(values: Any) -> Any:
        return np.bincount(strata, values, _STRATA)

    share = (totals(expected) / np.maximum(totals(None), 1)).clip(
        _SURPRISE / len(e.truth[0]), 1 - 2 * _SURPRISE
    )
    worth = _PRIOR / np.minimum(share, 1 - share)
    # Weighted answers are worth as many rows as Kish's effective sample size.
    weights = e.weights[rows]
    scale = totals(weights) / np.maximum(totals(weights**2), 1e-12)
    hits, misses = scale * totals(weights * positive), scale * totals(weights * ~positive)
    shares = random.beta(worth * share + hits, worth * (1 - share) + misses, (_DRAWS, _STRATA))
    drawn = random.binomial(totals(~audited).astype(int), shares).sum(axis=1)
    later = (~audited & ~unknown & positive).sum()
    found: Indices = (drawn - later).clip(0, unknown.sum())
    return found
