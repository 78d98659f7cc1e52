"""From counts to findings, the most important first."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress

import numpy as np

from handful.core.answers import Tone
from handful.core.arrays import Floats, Mask
from handful.core.labels import parent_of
from handful.insight.counting.breakdown import Breakdown
from handful.insight.counting.scored import Target
from handful.insight.counting.tally import TAILS
from handful.insight.findings.contrasts import Contrast, Scores, score_contrasts
from handful.insight.findings.finding import Finding, Subject, leaders
from handful.insight.findings.quotes import Quoter
from handful.insight.findings.sentences import Writer
from handful.insight.findings.sides import Sides
from handful.insight.findings.subjects import find_subjects
from handful.insight.findings.timeline import span
from handful.tables.periods import BLANK, Column

RISK = 0.1  # that a report has any difference or trend, where there is none
_COMMON, _MOST_LEADERS, _SMALLEST_GAP, _SMALLEST_CHILD = 3, 4, 0.01, 0.02
_FEWEST_CLUSTERS = 6  # that a new subject must be in
# With tones, what a change in each is worth telling. One in the bare topic is told only by itself.
_INTEREST: dict[Tone | None, float] = {"negative": 1.0, "positive": 0.7, None: 0.4}


@dataclass(frozen=True)
class Search:
    """Finds what a report says. `tester` has the audit, even where the figures cannot use it."""

    breakdown: Breakdown
    tester: Breakdown
    writer: Writer
    quoter: Quoter | None

    def common(self) -> list[Finding]:
        """The largest labels of the top level and the largest child, then praise and complaints."""
        scored, shares = self.breakdown.scored, self.breakdown.figures(()).shares[0]
        tops = [at for at in range(len(scored.columns)) if self._is_top(at)]
        children = [
            at
            for at, label in enumerate(scored.labels)
            if parent_of(label) and at not in tops and shares[at] >= _SMALLEST_CHILD
        ]
        findings = self._largest(tops, _COMMON)
        findings += [replace(f, is_leading=False) for f in self._largest(children, 1, False)[:1]]
        for tone in ("positive", "negative") if scored.by_tone else ():
            findings += self._largest(
                [at for at, t in enumerate(scored.targets) if t.tone == tone], 2
            )
        return findings

    def contrasts(self, columns: Sequence[Column]) -> tuple[list[Finding], dict[str, int]]:
        """The differences and trends, and how many comparisons each column allowed."""
        claims, ranked = self._claims, list[tuple[float, Finding, Mask]]()
        scored = [(c, scores) for c in columns if (scores := score_contrasts(self.tester, c))]
        for column, scores in scored:
            told = [*self._clear_contrasts(column, scores, RISK / len(scored))]
            toned = {finding.label for _, finding, _ in told if finding.tone}
            ranked += [each for each in told if each[1].tone or each[1].label not in toned]
        ranked.sort(key=lambda each: -each[0])
        tests = {c.name: len(s.contrasts) * int(np.count_nonzero(claims)) for c, s in scored}
        return [self.with_quotes(finding, rows) for _, finding, rows in ranked], tests

    def subjects(self, column: Column) -> Iterator[Subject]:
        """The subjects that are new in the latest period of a column in time."""
        scored, split = self.breakdown.scored, self.breakdown.split
        dated = split.kept & np.array([group != BLANK for group in column.groups])[column.codes]
        last = int(column.codes[dated].max(initial=0))
        latest, earlier = dated & (column.codes == last), dated & (column.codes < last)
        if not earlier.any():
            return
        for rows, words in find_subjects(scored.texts, scored.evidence.vectors, latest, earlier):
            if len(np.unique(split.units[rows & latest])) < _FEWEST_CLUSTERS:
                continue
            now, before = int((rows & latest).sum()), int((rows & earlier).sum())
            shares = [
                round(float(np.average(rows[side], weights=split.weights[side])), 5)
                for side in (latest, earlier)
            ]
            quotes = self.quoter.of_subject(rows & latest) if self.quoter else ()
            places = tuple(scored.rows[at] for at in np.flatnonzero(rows & latest).tolist())
            figures = now, shares[0], before, shares[1]
            subject = Subject(words, column.name, column.groups[last], "", *figures, quotes, places)
            yield self.writer.subject(subject)

    def with_quotes(self, finding: Finding, rows: Mask) -> Finding:
        if self.quoter is None:
            return finding
        scored = self.breakdown.scored
        at = scored.targets.index(Target(finding.label, finding.tone))
        tally, column = self.tester.tally_of(at)
        rows, chances = rows & tally.evidence.carried[:, column], tally.chances.values[:, column]
        quotes = self.quoter.of_label(
            rows, chances, scored.columns.index(finding.label), finding.tone
        )
        return replace(finding, quotes=quotes)

    def _largest(self, places: Sequence[int], count: int, may_lead: bool = True) -> list[Finding]:
        """Tell `count` of these targets, or as many as could well be the largest."""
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
        self, column: Column, scores: Scores, risk: float
    ) -> Iterator[tuple[float, Finding, Mask]]:
        """Yield each finding with its importance, and the rows to quote."""
        strengths = scores.strengths(risk, self._claims)
        sides, interests = Sides(self.breakdown, column), _interests(scores.contrasts)
        for target in np.flatnonzero((np.abs(strengths) > 1).any(axis=0)).tolist():
            signed, is_told = strengths[:, target], False
            for at in np.argsort(-np.abs(signed) * interests).tolist():
                rises = bool(signed[at] > 0)
                # One group's excess makes the others look low, and one step looks like several.
                if abs(signed[at]) <= 1 or (is_told and (column.is_sequence or not rises)):
                    continue
                if found := self._compare(sides, scores.contrasts[at], target, rises):
                    weight = scores.balances[at] ** 0.25 * interests[at] * self._claims[target]
                    yield weight * _size(found[0]), *found
                    is_told = True

    @cached_property
    def _claims(self) -> Floats:
        """[C]: each target's claim on the risk. A parent of one child has none, and neither has the
        larger of two labels that mirror each other."""
        scored = self.breakdown.scored
        claims = np.array([_INTEREST.get(target.tone, 0.0) for target in scored.targets])
        claims[len(scored.labels) : len(scored.columns)] *= scored.under.sum(axis=0) > 1
        tops = [at for at in range(len(scored.columns)) if self._is_top(at)]
        if len(tops) == 2 and scored.evidence.kind.is_single:
            claims[max(tops, key=self.breakdown.figures(()).shares[0].__getitem__)] = 0
        return claims

    def _is_top(self, at: int) -> bool:
        """An only child stands in its parent's place."""
        scored = self.breakdown.scored
        has_several = scored.under.sum(axis=0) > 1
        if at >= len(scored.labels):
            return bool(has_several[at - len(scored.labels)])
        return not (scored.under[at] & has_several).any()

    def _compare(
        self, sides: Sides, contrast: Contrast, target: int, rises: bool
    ) -> tuple[Finding, Mask] | None:
        """A contrast as a finding, with the rows to quote. None unless the counts bear it out."""
        column = sides.column
        is_pair = contrast.others.sum() == 1 or (column.is_ordered and contrast.is_step)
        if contrast.kind == "difference" and is_pair and not rises:
            contrast, rises = replace(contrast, own=contrast.others, others=contrast.own), True
        figures, sign = sides.figures(contrast), 1 if rises else -1
        share, other = figures.shares[:, target].tolist()
        gaps = np.subtract(*figures.share_draws[:, :, target].T)
        low, high = np.percentile(gaps, TAILS).tolist()
        low, high = min(low, share - other), max(high, share - other)
        if sign * (share - other) < _SMALLEST_GAP or low <= 0 <= high:
            return None
        masks = contrast.own, contrast.others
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
    """[n]: a lasting change is of more interest than a passing one, and a late one more still."""
    return np.array([1.2 + c.others.mean() / 10 if c.is_step else 1.0 for c in contrasts])


def _size(finding: Finding) -> float:
    """The same gap counts for more in a rare label."""
    assert finding.gap is not None and finding.other_share is not None
    middle = (finding.share + finding.other_share) / 2
    return float(abs(finding.gap) / (middle * (1 - middle)) ** 0.25)
