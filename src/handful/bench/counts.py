"""The error of `count` and how often its intervals hold: overall, by group and with weights."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from handful.bench.audited import AuditedProject
from handful.bench.store import Figures
from handful.bench.whole_sheets import WholeSheet, as_rows
from handful.core.answers import Answer
from handful.core.arrays import Floats
from handful.core.embedded import Embed
from handful.insight.counting.counts import Count, Counts
from handful.learning.options import FitOptions

_GROUP_LEANING = 0.7  # The spread of the labels' effects on a row's group, in log-odds.
_WEIGHT_SWAY = 0.3  # The spread of the labels' effects on the logarithm of a row's weight.
_SLACK = 0.01  # An interval holds if it misses the true count by no more than this.


@dataclass(frozen=True)
class CountTrial:
    """A trial on a sample of `rows` rows, with this many random examples and audited rows."""

    rows: int
    examples: int
    audit: int

    def __call__(self, sheet: WholeSheet, fitting: FitOptions, embed: Embed) -> Figures:
        random = np.random.default_rng(fitting.seed)
        sheet = sheet.shuffled(random, self.rows)
        groupings, weights = _made_up_columns(sheet, random)
        if sheet.groups:
            groupings = {"own": sheet.groups}
        rows = as_rows({"text": sheet.texts, "weight": list(weights), **groupings})
        project = AuditedProject({"sheet": rows}, sheet.answers, sheet.kind, self.examples, fitting)
        project.audit(self.audit, fitting.seed)
        summary = project.summary(embed)
        truth, places = project.truth_of(summary), summary.scored.rows

        def compare(counts: Counts, groups: Sequence[Any], weights: Floats) -> Floats:
            """Compare the counts with the true ones, given each row's group and weight."""
            members = np.array(
                [[groups[at] == group for at in places] for group in counts.groups or [None]]
            )
            return _errors(counts.counts, ((members * weights[places]) @ truth).ravel())

        ones, ungrouped = np.ones(len(rows)), [None] * len(rows)
        counts = summary.count()
        overall = compare(counts, ungrouped, ones)
        by_group = np.mean(
            [compare(summary.count(name), groups, ones) for name, groups in groupings.items()], 0
        )
        weighted = compare(summary.count(weight="weight"), ungrouped, weights)
        return _by_tone(counts, [sheet.answers[at] for at in places]) | {
            "Error": overall[0],
            "Raw error": overall[1],
            "Error by group": by_group[0],
            "Raw, by group": by_group[1],
            "Hold": overall[2],
            "Hold by group": by_group[2],
            "Hold with weights": weighted[2],
        }


def _errors(counts: Sequence[Count], true: Floats) -> Floats:
    """Return the mean error of the estimates, that of the raw counts, and the coverage in %."""
    figures = [(count.estimate, count.predicted, count.low, count.high) for count in counts]
    estimates, raw, lows, highs = np.array(figures, float).T
    holds = (lows - _SLACK <= true) & (true <= highs + _SLACK)
    return np.array([abs(estimates - true).mean(), abs(raw - true).mean(), 100 * holds.mean()])


def _by_tone(counts: Counts, answers: Sequence[Answer]) -> Figures:
    """Compare the counts of those pairs of a label and a tone that some row truly has."""
    truth = Counter(pair for answer in answers for pair in answer.tones.items())
    compared, true = [], []
    for count in counts.tones:
        if count.tone and truth[count.label, count.tone]:
            compared.append(count)
            true.append(truth[count.label, count.tone])
    if not compared:
        return {}
    error, raw_error, coverage = _errors(compared, np.array(true, float)).tolist()
    return {"Error by tone": error, "Raw, by tone": raw_error, "Hold by tone": coverage}


def _made_up_columns(
    sheet: WholeSheet, random: np.random.Generator
) -> tuple[dict[str, Sequence[str]], Floats]:
    """Make up three groupings, and survey weights that depend on a row's labels and length.

    One grouping is random, one depends on the labels, and one is by the length of the text.
    """
    truth = sheet.truth()
    size, label_count = truth.shape
    lengths = np.array([len(text) for text in sheet.texts])
    thirds = np.digitize(lengths, np.quantile(lengths, (1 / 3, 2 / 3)))
    leanings = truth @ random.normal(0, _GROUP_LEANING, (label_count, 3))
    groupings = {
        "random": random.integers(4, size=size),
        "leaning": (leanings + random.gumbel(size=(size, 3))).argmax(axis=1),
        "length": thirds,
    }
    sways = truth @ random.normal(0, _WEIGHT_SWAY, label_count) + _WEIGHT_SWAY * (thirds - 1)
    weights = np.exp(sways + random.normal(0, 0.5, size)).round(3)
    return {name: [f"g{code}" for code in codes] for name, codes in groupings.items()}, weights
