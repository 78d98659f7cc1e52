"""One sheet's vectors in memory, from which each new label costs one solve of the instant head."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice

import numpy as np

from handful.core.arrays import Floats, Indices, Mask
from handful.core.decisions import OneLabel, Rule, Scope
from handful.core.embedded import NO_TEXTS, Embed, Embedded, Encoder, afresh, completed, text_key
from handful.core.examples import Examples
from handful.core.model import Head, Model, Recipe
from handful.core.preparation import Preparation
from handful.heads.instant import default_scale, held_out_scores, solve_head
from handful.heads.mixing import choose_mix, usual_mixes
from handful.heads.multi_label import fit_multi_label, spare_texts
from handful.heads.settings import HeadSettings
from handful.heads.support import support_of

# Views and the scale are chosen again when the examples have grown by this factor.
_GROWTH = 1.3
# The unlabelled texts that a solve and a calibration learn from. Their time grows with the number.
_LIVE_POOL, _CALIBRATION_POOL = 3000, 1000


@dataclass(frozen=True)
class Solution:
    model: Model
    probabilities: Floats  # [T, N], or zeros where a row has not been `read`
    read: Mask  # [T]


class Session:
    """Rows are read in a random order, so that those read so far are a sample of the sheet.

    One thread may `calibrate` while another reads and solves.
    """

    def __init__(
        self, encoder: Encoder, texts: Sequence[str], settings: HeadSettings, embed: Embed = afresh
    ) -> None:
        self.encoder, self.texts, self._settings, self._embed = encoder, texts, settings, embed
        order = np.random.default_rng(0).permutation(len(texts))
        self.order = order[np.array([bool(texts[row].strip()) for row in order], bool)]
        self.read = np.zeros(len(texts), bool)
        self._row_of = {text: row for row, text in enumerate(texts)}
        self._views = np.zeros((len(texts), *embed(encoder, ["a"]).views.shape[1:]), np.float32)
        self._cut = np.zeros(len(texts), bool)
        self._wordings = NO_TEXTS
        self._vectors, self._mixed = np.zeros_like(self._views[:, 0]), np.zeros(len(texts), bool)
        self._mixed_by: tuple[float, ...] = ()
        self._choice: tuple[tuple[float, ...], float] | None = None  # a mix, and a scale factor
        self._calibrated_on = 0

    @property
    def unread(self) -> Indices:
        rows: Indices = self.order[~self.read[self.order]]
        return rows

    @property
    def read_so_far(self) -> Indices:
        rows: Indices = self.order[self.read[self.order]]
        return rows

    def read_rows(self, rows: Iterable[int]) -> None:
        if rows := [row for row in rows if not self.read[row]]:
            found = self._embed(self.encoder, [self.texts[row] for row in rows])
            self._views[rows], self._cut[rows] = found.views, found.cut
            self.read[rows] = True

    def embed(self, encoder: Encoder, texts: Sequence[str]) -> Embedded:
        """An `Embed` that hands on the vectors of the rows read so far."""
        rows = (self._row_of.get(text) for text in texts if encoder is self.encoder)
        known = self._embedded([row for row in rows if row is not None and self.read[row]])
        return completed(known, texts, partial(self._embed, encoder))

    def needs_calibrating(self, examples: Examples) -> bool:
        count, before = len(examples.texts), self._calibrated_on
        held_out = count - len({*examples.targets})
        return (
            not examples.multi_label
            and held_out >= 4
            and not before / _GROWTH < count < before * _GROWTH
        )

    def calibrate(self, examples: Examples) -> None:
        """Choose the views and the scale. It costs dozens of solves, so call it now and then."""
        self._calibrated_on = len(examples.texts)
        embedded = self._examples(examples)
        pool = self._embedded(self._pool(examples, _CALIBRATION_POOL))
        mix = choose_mix(examples, embedded, self._settings, pool)
        support = support_of(examples, embedded, mix)
        held_out = held_out_scores(support, pool.vectors(mix), self._settings, join_pool=bool(pool))
        usual = default_scale(support.label_count)
        self._choice = mix, held_out.best_scale(usual) / usual

    def solve(self, examples: Examples) -> Solution:
        self.read_rows(self._row_of[text] for text in (*examples.texts, *examples.untagged))
        embedded, settings, read = self._examples(examples), self._settings, self.read.copy()
        mix, factor = self._choice or (self._first_mix(), 1.0)
        vectors = self.vectors(mix)
        pool = vectors[self._pool(examples, _LIVE_POOL)]
        rule: Rule = OneLabel()
        if examples.multi_label:
            scorer, rule, _ = fit_multi_label(
                examples, embedded, mix, settings, spare_texts(examples), pool
            )
        else:
            scorer = solve_head(support_of(examples, embedded, mix), pool, settings)
            scorer = scorer.scaled(factor * default_scale(len(examples.labels)))
        found = np.zeros((len(read), len(examples.labels)), np.float32)
        for rows in np.array_split(np.flatnonzero(read), 1 + len(read) // 10_000):
            found[rows] = rule.probabilities(scorer.scores(vectors[rows]))
        head = Head(scorer, Scope(scorer, -math.inf), mix, rule)
        model = Model(
            self.encoder, head, examples, Recipe("instant"), Preparation(), embedded, NO_TEXTS
        )
        return Solution(model, found, read)

    def vectors(self, mix: tuple[float, ...] | None = None) -> Floats:
        """[T, d], or zeros where a row has not been read. Each row is mixed once."""
        if mix is not None and mix != self._mixed_by:
            self._vectors, self._mixed, self._mixed_by = (
                np.zeros_like(self._vectors),
                np.zeros_like(self.read),
                mix,
            )
        new = np.flatnonzero(self.read & ~self._mixed)
        for rows in np.array_split(new, 1 + len(new) // 10_000) if len(new) else ():
            self._vectors[rows] = Embedded(
                [b""] * len(rows), self._views[rows], self._cut[rows]
            ).vectors(self._mixed_by)
        self._mixed[new] = True
        return self._vectors

    def likeness(self, vector: Floats) -> Floats:
        """[T]: each row's product with a vector, in the encoder's own view."""
        own = self._views[:, 0]
        found: Floats = own @ vector / np.sqrt(np.einsum("td,td->t", own, own)).clip(1e-9)
        return found

    def _first_mix(self) -> tuple[float, ...]:
        sample = self._embedded(self.read_so_far[:500].tolist())
        self._choice = usual_mixes(sample.views, self._settings)[0], 1.0
        return self._choice[0]

    def _embedded(self, rows: Sequence[int]) -> Embedded:
        return Embedded(
            [text_key(self.texts[row]) for row in rows], self._views[rows], self._cut[rows]
        )

    def _examples(self, examples: Examples) -> Embedded:
        self._wordings = completed(
            self._wordings, examples.wordings(), partial(self._embed, self.encoder)
        )
        return self.embed(self.encoder, [*examples.texts, *examples.untagged]) + self._wordings

    def _pool(self, examples: Examples, most: int) -> list[int]:
        known, rows = {*examples.texts, *examples.untagged}, self.read_so_far
        return [*islice((row for row in rows.tolist() if self.texts[row] not in known), most)]
