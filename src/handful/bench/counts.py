"""The error of `count` and how often its intervals hold: overall, by group and with weights."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from handful.bench.audited import AuditedProject
from handful.bench.store import Figures
from handful.bench.whole_sheets import WholeSheet
from handful.core.answers import Answer, each_label
from handful.core.arrays import Floats
from handful.core.embedded import Embed
from handful.insight.counting.counts import Counts
from handful.learning.options import FitOptions

# In log-odds: how strongly a label draws rows to a group, and sways their weights.
_LEANING, _SWAY = 0.7, 0.3


@dataclass(frozen=True)
class CountTrial:
    """So many rows of a sheet, of which random ones are examples, and others are audited."""

    rows: int
    examples: int
    audit: int

    def __call__(self, sheet: WholeSheet, fitting: FitOptions, embed: Embed) -> Figures:
        random = np.random.default_rng(fitting.seed)
        sheet = sheet.select(random.permutation(len(sheet.texts))[: self.rows].tolist())
        groups, weights = _made_up_columns(sheet, random)
        groups = {"own": sheet.groups} if sheet.groups else groups
        rows = [
            {"text": text, "weight": weights[at], **{name: own[at] for name, own in groups.items()}}
            for at, text in enumerate(sheet.texts)
        ]
        project = AuditedProject({"sheet": rows}, sheet.answers, sheet.kind, self.examples, fitting)
        project.audit(self.audit, fitting.seed)
        summary = project.summary(embed)
        truth, places = project.truth_of(summary), summary.scored.rows

        def compare(counts: Counts, names: Sequence[Any], weights: Floats) -> Floats:
            """The mean errors of the estimates and the raw counts, and the share that hold."""
            members = np.array([[names[at] == g for at in places] for g in counts.groups or [None]])
            true = ((members * weights[places]) @ truth).ravel()
            found = [(c.estimate, c.predicted, c.low, c.high) for c in counts.counts]
            estimates, raw, lows, highs = np.array(found).T
            holds = (lows - 0.01 <= true) & (true <= highs + 0.01)
            return np.array([*map(np.mean, (abs(estimates - true), abs(raw - true), 100 * holds))])

        ones, whole = np.ones(len(rows)), [None] * len(rows)
        overall = compare(summary.count(), whole, ones)
        by_group = np.mean([compare(summary.count(c), own, ones) for c, own in groups.items()], 0)
        weighted = compare(summary.count(weight="weight"), whole, weights)
        return _by_tone(summary.count(), [sheet.answers[at] for at in places]) | {
            "Error": overall[0],
            "Raw error": overall[1],
            "Error by group": by_group[0],
            "Raw, by group": by_group[1],
            "Hold": overall[2],
            "Hold by group": by_group[2],
            "Hold with weights": weighted[2],
        }


def _by_tone(counts: Counts, answers: Sequence[Answer]) -> Figures:
    """Compare the counts of the labels and tones that some row has."""
    truth = Counter(pair for answer in answers for pair in answer.tones.items())
    rows = [
        (truth[each.label, each.tone], each.estimate, each.predicted, each.low, each.high)
        for each in counts.tones
        if each.tone and truth[each.label, each.tone]
    ]
    if not rows:
        return {}
    true, estimates, raw, lows, highs = np.array(rows, float).T
    return {
        "Error by tone": float(abs(estimates - true).mean()),
        "Raw, by tone": float(abs(raw - true).mean()),
        "Hold by tone": 100 * float(((lows - 0.01 <= true) & (true <= highs + 0.01)).mean()),
    }


def _made_up_columns(
    sheet: WholeSheet, random: np.random.Generator
) -> tuple[dict[str, Sequence[str]], Floats]:
    """Groups at random, by label and by length; and weights that follow both."""
    labels = [*dict.fromkeys(y for answer in sheet.answers for y in each_label(answer))]
    truth = np.array([[y in each_label(answer) for y in labels] for answer in sheet.answers])
    size, lengths = len(truth), np.array([*map(len, sheet.texts)])
    thirds = np.digitize(lengths, np.quantile(lengths, (1 / 3, 2 / 3)))
    leanings = truth @ random.normal(0, _LEANING, (len(labels), 3))
    codes = {
        "random": random.integers(4, size=size),
        "leaning": (leanings + random.gumbel(size=(size, 3))).argmax(axis=1),
        "length": thirds,
    }
    sways = truth @ random.normal(0, _SWAY, len(labels)) + _SWAY * (thirds - 1)
    weights = np.exp(sways + random.normal(0, 0.5, size)).round(3)
    return {name: [f"g{code}" for code in own] for name, own in codes.items()}, weights
