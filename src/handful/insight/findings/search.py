"""From counts to findings, the most important first."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from handful.core.arrays import Floats, Mask
from handful.core.labels import parent_of
from handful.insight.counting.breakdown import Breakdown
from handful.insight.counting.tally import TAILS, Figures, Tally
from handful.insight.findings.contrasts import Contrast, score_contrasts
from handful.insight.findings.finding import Finding, Subject
from handful.insight.findings.quotes import Quoter
from handful.insight.findings.sentences import common_sentence, contrast_sentence, subject_sentence
from handful.insight.findings.sides import Sides
from handful.insight.findings.subjects import find_subjects
from handful.insight.findings.timeline import span
from handful.tables.periods import BLANK, Column

RISK = 0.08  # that a page has any difference or trend, where there is none
_COMMON, _SMALLEST_GAP, _SMALLEST_CHILD = 3, 0.01, 0.02
_SURE = 0.95  # the chance that a gap has its sign, or a label is first, for that to be said
_CLEAR_LEAD = 2.0  # and without an audit, its ratio to the next


@dataclass(frozen=True)
class Search:
    """Finds what a page says. `tester` has the audit, even where the figures cannot use it."""

    breakdown: Breakdown
    tester: Tally
    quoter: Quoter | None

    @property
    def is_corrected(self) -> bool:
        return not self.breakdown.whole.figures.unaudited[0, 0]

    def common(self) -> list[Finding]:
        """The largest labels of the top level, and then the largest child."""
        labels, figures = self.breakdown.scored.columns, self.breakdown.whole.figures
        shares, draws = figures.shares[0], figures.share_draws[:, 0]
        kept = self.breakdown.split.kept
        order = [at for at in np.argsort(-shares, kind="stable").tolist() if shares[at] > 0]
        tops = [at for at in order if self._is_top(at)]
        notable = [at for at in order if self._are_distinct[at] and shares[at] >= _SMALLEST_CHILD]
        children = [at for at in notable if parent_of(labels[at]) and at not in tops]
        found, noun = [], "weighted rows" if self.breakdown.split.weight else "rows"
        for at in [*tops[:_COMMON], *children[:1]]:
            rivals = draws[:, [top for top in tops if top != at]].max(axis=1, initial=0)
            lead = draws[:, at] > (1 if self.is_corrected else _CLEAR_LEAD) * rivals
            is_first = at == tops[0] and len(labels) > 1 and lead.mean() >= _SURE
            own = Finding("common", labels[at], None, None, "", *self._share(figures, at, kept))
            own = replace(own, text=common_sentence(own, bool(is_first), self.is_corrected, noun))
            found.append(self._with_quotes(own, at, kept))
        return found

    def contrasts(self, columns: Sequence[Column]) -> tuple[list[Finding], dict[str, int]]:
        """The differences and trends, and how many comparisons each column allowed."""
        kept, labels = self.breakdown.split.kept, self._are_distinct
        scored = [(c, s) for c in columns if (s := score_contrasts(self.tester, c, kept))]
        ranked: list[tuple[float, Finding, int, Mask]] = []
        for column, scores in scored:
            strengths = scores.strengths(RISK / len(scored), labels)
            sides, interests = Sides(self.breakdown, column), _interests(scores.contrasts)
            for label in np.flatnonzero((np.abs(strengths) > 1).any(axis=0)).tolist():
                own, is_told = strengths[:, label], False
                for at in np.argsort(-np.abs(own) * interests).tolist():
                    rises = bool(own[at] > 0)
                    # One group's excess makes the others look low, and one step looks like several.
                    if abs(own[at]) <= 1 or (is_told and (column.in_time or not rises)):
                        continue
                    if found := self._compare(sides, scores.contrasts[at], label, rises):
                        weight = scores.balances[at] ** 0.25 * interests[at]
                        ranked.append((weight * _size(found[0]), *found))
                        is_told = True
        ranked.sort(key=lambda each: -each[0])
        tests = {c.name: len(scores.contrasts) * int(labels.sum()) for c, scores in scored}
        return [self._with_quotes(*each[1:]) for each in ranked], tests

    def subjects(self, column: Column) -> Iterator[Subject]:
        """The subjects that are new in the latest period of a column in time."""
        scored, kept = self.breakdown.scored, self.breakdown.split.kept
        dated = kept & np.array([group != BLANK for group in column.groups])[column.codes]
        last = int(column.codes[dated].max(initial=0))
        latest, earlier = dated & (column.codes == last), dated & (column.codes < last)
        if not earlier.any():
            return
        for rows, words in find_subjects(scored.texts, scored.evidence.vectors, latest, earlier):
            now, before = int((rows & latest).sum()), int((rows & earlier).sum())
            shares = [
                round(float(np.average(rows[side], weights=self.tester.weights[side])), 5)
                for side in (latest, earlier)
            ]
            quotes = self.quoter.of_subject(rows & latest) if self.quoter else ()
            places = tuple(scored.rows[at] for at in np.flatnonzero(rows & latest).tolist())
            figures = now, shares[0], before, shares[1]
            own = Subject(words, column.name, column.groups[last], "", *figures, quotes, places)
            yield replace(own, text=subject_sentence(own))

    @property
    def _are_distinct(self) -> Mask:
        """[C]: not a parent of one child, nor the larger of two that mirror each other."""
        scored = self.breakdown.scored
        distinct = np.concatenate([np.ones(len(scored.labels), bool), scored.under.sum(axis=0) > 1])
        tops = [at for at in range(len(distinct)) if self._is_top(at)]
        if len(tops) == 2 and scored.evidence.kind.is_single:
            distinct[max(tops, key=self.breakdown.whole.figures.shares[0].__getitem__)] = False
        return distinct

    def _is_top(self, at: int) -> bool:
        """An only child stands in its parent's place."""
        scored = self.breakdown.scored
        has_several = scored.under.sum(axis=0) > 1
        if at >= len(scored.labels):
            return bool(has_several[at - len(scored.labels)])
        return not (scored.under[at] & has_several).any()

    def _compare(
        self, sides: Sides, contrast: Contrast, label: int, rises: bool
    ) -> tuple[Finding, int, Mask] | None:
        """A contrast as a finding, with its label and rows. None unless the counts bear it out."""
        if contrast.kind == "difference" and contrast.others.sum() == 1 and not rises:
            contrast, rises = Contrast("difference", contrast.others, contrast.own), True
        column, figures, sign = sides.column, sides.figures(contrast), 1 if rises else -1
        share, other = figures.shares[:, label].tolist()
        gaps = np.subtract(*figures.share_draws[:, :, label].T)
        low, high = np.percentile(gaps, TAILS).tolist()
        low, high = min(low, share - other), max(high, share - other)
        if sign * (share - other) < _SMALLEST_GAP or np.mean(sign * gaps > 0) < _SURE:
            return None
        masks = contrast.own, contrast.others
        groups, others = (tuple(compress(column.groups, mask)) for mask in masks)
        rows, rest = (self.breakdown.split.kept & mask[column.codes] for mask in masks)
        is_span = contrast.kind == "trend" or len(others) == 1
        found = Finding(
            contrast.kind,
            self.breakdown.scored.columns[label],
            column.name,
            span(groups[0], groups[-1]),
            "",
            *self._share(figures, label, rows),
            span(others[0], others[-1]) if is_span else "the rest",
            round(other, 5),
            round(share - other, 5),
            round(low, 5) if self.is_corrected else None,
            round(high, 5) if self.is_corrected else None,
            groups,
            others,
        )
        found = replace(found, text=contrast_sentence(found, column.in_time, self.is_corrected))
        return found, label, rows if rises or contrast.kind != "trend" else rest

    def _share(
        self, figures: Figures, label: int, rows: Mask
    ) -> tuple[int, float, float | None, float | None]:
        """The first cell's rows, share and interval."""
        share, (low, high) = figures.shares[0, label], figures.ends[:, 0, label] / figures.bases[0]
        share, low, high = np.round([share, low, high], 5).tolist()
        low, high = (low, high) if self.is_corrected else (None, None)
        return int(rows.sum()), share, low, high

    def _with_quotes(self, found: Finding, label: int, rows: Mask) -> Finding:
        if self.quoter is None:
            return found
        rows = rows & self.tester.evidence.carried[:, label]
        quotes = self.quoter.of_label(rows, self.tester.chances.values[:, label], label)
        return replace(found, quotes=quotes)


def _interests(contrasts: Sequence[Contrast]) -> Floats:
    """[n]: a lasting change is of more interest than a passing one, and a late one most of all."""
    return np.array([1 + c.others.mean() / 2 if c.kind == "trend" else 1.0 for c in contrasts])


def _size(found: Finding) -> float:
    """The same gap counts for more in a rare label."""
    assert found.gap is not None and found.other_share is not None
    middle = (found.share + found.other_share) / 2
    return float(abs(found.gap) / (middle * (1 - middle)) ** 0.25)
