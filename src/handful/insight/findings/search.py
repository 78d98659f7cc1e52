"""From counts to findings, the most important first."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import NamedTuple

import numpy as np

from handful.core.answers import Tone
from handful.core.arrays import Floats, Mask
from handful.core.labels import parent_of
from handful.insight.counting.breakdown import Breakdown
from handful.insight.counting.scored import Target
from handful.insight.counting.tally import TAILS
from handful.insight.findings.contrasts import Contrast, ContrastTests, score_contrasts
from handful.insight.findings.finding import Finding, Subject, leaders
from handful.insight.findings.quotes import Quoter
from handful.insight.findings.sentences import Writer
from handful.insight.findings.sides import Sides
from handful.insight.findings.subjects import find_subjects
from handful.insight.findings.timeline import span
from handful.tables.periods import BLANK, Column

_RISK = 0.1  # the chance that a report has any difference or trend when there is none
_COMMON, _MOST_LEADERS, _SMALLEST_GAP, _SMALLEST_CHILD = 3, 4, 0.01, 0.02
_FEWEST_CLUSTERS = 6  # A new subject must come up in this many clusters.
# These weigh the tests of each tone, and of a label as a whole. Other tones are not tested.
_TONE_WEIGHTS: dict[Tone | None, float] = {"negative": 1.0, "positive": 0.7, None: 0.4}


class _Candidate(NamedTuple):
    """A difference or a trend, before its quotes are picked from the `rows`."""

    importance: float
    finding: Finding
    rows: Mask


@dataclass(frozen=True)
class Search:
    """Finds what a report says.

    `breakdown` gives the figures that are shown. `audited` serves the tests, and has the audit even
    where that covers too few of the rows to correct the figures.
    """

    breakdown: Breakdown
    audited: Breakdown
    writer: Writer
    quoter: Quoter | None

    def common(self) -> list[Finding]:
        """Return the largest top-level labels and the largest child, then praise and complaints."""
        scored, shares = self.breakdown.scored, self.breakdown.figures(()).shares[0]
        tops = [at for at in range(len(scored.columns)) if self._is_top(at)]
        children = [
            at
            for at, label in enumerate(scored.labels)
            if parent_of(label) and at not in tops and shares[at] >= _SMALLEST_CHILD
        ]
        findings = self._largest(tops, _COMMON)
        largest_child = self._largest(children, 1, may_lead=False)[:1]
        findings += [replace(finding, is_leading=False) for finding in largest_child]
        if scored.by_tone:
            for tone in ("positive", "negative"):
                toned = [at for at, target in enumerate(scored.targets) if target.tone == tone]
                findings += self._largest(toned, 2)
        return findings

    def contrasts(self, columns: Sequence[Column]) -> tuple[list[Finding], dict[str, int]]:
        """Return the differences and trends, and the number of comparisons made by each column."""
        tested = [(c, tests) for c in columns if (tests := score_contrasts(self.audited, c))]
        ranked = list[_Candidate]()
        for column, tests in tested:
            clear = [*self._clear_contrasts(column, tests, _RISK / len(tested))]
            # A change in a whole label is told only if none of its tones changed.
            toned = {each.finding.label for each in clear if each.finding.tone}
            ranked += [c for c in clear if c.finding.tone or c.finding.label not in toned]
        ranked.sort(key=lambda each: -each.importance)
        targets = int(np.count_nonzero(self._target_weights))
        comparisons = {column.name: len(tests.contrasts) * targets for column, tests in tested}
        return [self.with_quotes(each.finding, each.rows) for each in ranked], comparisons

    def subjects(self, column: Column) -> Iterator[Subject]:
        """Yield the subjects that are new in the latest period of a column in time."""
        scored, split = self.breakdown.scored, self.breakdown.split
        dated = split.kept & np.array([group != BLANK for group in column.groups])[column.codes]
        last = int(column.codes[dated].max(initial=0))
        latest, earlier = dated & (column.codes == last), dated & (column.codes < last)
        if not earlier.any():
            return
        for rows, words in find_subjects(scored.texts, scored.evidence.vectors, latest, earlier):
            if len(np.unique(split.units[rows & latest])) < _FEWEST_CLUSTERS:
                continue
            share, earlier_share = (
                round(float(np.average(rows[side], weights=split.weights[side])), 5)
                for side in (latest, earlier)
            )
            subject = Subject(
                words=words,
                column=column.name,
                group=column.groups[last],
                text="",
                rows=int((rows & latest).sum()),
                share=share,
                earlier_rows=int((rows & earlier).sum()),
                earlier_share=earlier_share,
                quotes=self.quoter.of_subject(rows & latest) if self.quoter else (),
                places=tuple(scored.rows[at] for at in np.flatnonzero(rows & latest).tolist()),
            )
            yield self.writer.subject(subject)

    def with_quotes(self, finding: Finding, rows: Mask) -> Finding:
        """Add quotes to a finding, from those of the `rows` that carry its label."""
        if self.quoter is None:
            return finding
        scored = self.breakdown.scored
        at = scored.targets.index(Target(finding.label, finding.tone))
        tally, column = self.audited.tally_of(at)
        rows, chances = rows & tally.evidence.carried[:, column], tally.chances.values[:, column]
        quotes = self.quoter.of_label(
            rows, chances, scored.columns.index(finding.label), finding.tone
        )
        return replace(finding, quotes=quotes)

    def _largest(self, places: Sequence[int], count: int, may_lead: bool = True) -> list[Finding]:
        """Return findings on the `count` largest of these targets, or on all that could lead."""
        figures, scored = self.breakdown.figures(()), self.breakdown.scored
        if not (places := [at for at in places if figures.shares[0, at] >= _SMALLEST_GAP / 2]):
            return []
        shares, is_raw = figures.shares[0, places], figures.unaudited[0, places[0]]
        leading = leaders(shares, None if is_raw else figures.share_draws[:, 0, places])
        is_first = may_lead and len(leading) == 1 and len(scored.labels) > 1
        kind, findings = "label" if scored.evidence.kind.is_single else "topic", []
        count = max(count, min(len(leading), _MOST_LEADERS))
        for at in np.argsort(-shares, kind="stable")[:count].tolist():
            finding = Finding.of_share("common", self.breakdown, figures, places[at])
            finding = replace(finding, is_leading=at in leading)
            finding = self.writer.common(finding, is_first and at in leading, kind)
            is_quoted = finding.tone or not scored.by_tone
            kept = self.breakdown.split.kept
            findings.append(self.with_quotes(finding, kept) if is_quoted else finding)
        return findings

    def _clear_contrasts(
        self, column: Column, tests: ContrastTests, risk: float
    ) -> Iterator[_Candidate]:
        """Yield the contrasts that pass their tests, and that the counts bear out."""
        strengths = tests.strengths(risk, self._target_weights)
        sides, interests = Sides(self.breakdown, column), _interests(tests.contrasts)
        for target in np.flatnonzero((np.abs(strengths) > 1).any(axis=0)).tolist():
            signed, has_finding = strengths[:, target], False
            for at in np.argsort(-np.abs(signed) * interests).tolist():
                rises = bool(signed[at] > 0)
                # One group's excess makes the others look low, and one step looks like several.
                if abs(signed[at]) <= 1 or (has_finding and (column.is_sequence or not rises)):
                    continue
                if compared := self._compare(sides, tests.contrasts[at], target, rises):
                    finding, rows = compared
                    weight = tests.balances[at] ** 0.25 * interests[at]
                    weight *= self._target_weights[target]
                    yield _Candidate(weight * _size(finding), finding, rows)
                    has_finding = True

    @cached_property
    def _target_weights(self) -> Floats:
        """Each target's weight [C] when the risk is shared out.

        A parent of one child has none, and neither has the larger of two labels that mirror each
        other, since their tests would only repeat another's.
        """
        scored = self.breakdown.scored
        weights = np.array([_TONE_WEIGHTS.get(target.tone, 0.0) for target in scored.targets])
        weights[len(scored.labels) : len(scored.columns)] *= scored.under.sum(axis=0) > 1
        tops = [at for at in range(len(scored.columns)) if self._is_top(at)]
        if len(tops) == 2 and scored.evidence.kind.is_single:
            shares = self.breakdown.figures(()).shares[0]
            weights[max(tops, key=lambda at: shares[at])] = 0
        return weights

    def _is_top(self, at: int) -> bool:
        """Tell whether a target is at the top level. An only child stands in its parent's place."""
        scored = self.breakdown.scored
        has_several = scored.under.sum(axis=0) > 1
        if at >= len(scored.labels):
            return bool(has_several[at - len(scored.labels)])
        return not (scored.under[at] & has_several).any()

    def _compare(
        self, sides: Sides, contrast: Contrast, target: int, rises: bool
    ) -> tuple[Finding, Mask] | None:
        """Return a contrast as a finding with the rows to quote, if the counts bear it out."""
        column = sides.column
        is_pair = contrast.outside.sum() == 1 or (column.is_ordered and contrast.is_step)
        if contrast.kind == "difference" and is_pair and not rises:
            # Tell a difference between two sides from the side that has more.
            contrast = replace(contrast, inside=contrast.outside, outside=contrast.inside)
            rises = True
        figures, sign = sides.figures(contrast), 1 if rises else -1
        share, other = figures.shares[:, target].tolist()
        gaps = np.subtract(*figures.share_draws[:, :, target].T)
        low, high = np.percentile(gaps, TAILS).tolist()
        low, high = min(low, share - other), max(high, share - other)
        if sign * (share - other) < _SMALLEST_GAP or low <= 0 <= high:
            return None
        masks = contrast.inside, contrast.outside
        groups, others = (tuple(compress(column.groups, mask)) for mask in masks)
        rows, rest = (self.breakdown.split.kept & mask[column.codes] for mask in masks)
        finding = Finding.of_share(contrast.kind, self.breakdown, figures, target, rows)
        is_span, is_raw = contrast.is_step or len(others) == 1, finding.low is None
        finding = replace(
            finding,
            column=column.name,
            group=span(groups[0], groups[-1]),
            other_group=span(others[0], others[-1]) if is_span else "the rest",
            other_share=round(other, 5),
            gap=round(share - other, 5),
            gap_low=None if is_raw else round(low, 5),
            gap_high=None if is_raw else round(high, 5),
            groups=groups,
            other_groups=others,
        )
        quoted = rows if rises or contrast.kind != "trend" else rest
        return self.writer.contrast(finding, column.in_time), quoted


def _interests(contrasts: Sequence[Contrast]) -> Floats:
    """Weigh the contrasts [n]: a lasting change above a passing one, and a late one most."""
    return np.array([1.2 + c.outside.mean() / 10 if c.is_step else 1.0 for c in contrasts])


def _size(finding: Finding) -> float:
    """Return the size of a finding's gap, scaled so that it counts for more in a rare label."""
    assert finding.gap is not None and finding.other_share is not None
    middle = (finding.share + finding.other_share) / 2
    return float(abs(finding.gap) / (middle * (1 - middle)) ** 0.25)
