"""One sheet's vectors in memory, from which each new label costs one solve of the instant head."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial

import numpy as np

from handful.core.arrays import Floats, Indices, Mask
from handful.core.balance import fixed_balance
from handful.core.embedded import (
    NO_TEXTS,
    Embed,
    Embedded,
    Encoder,
    Features,
    embed_missing,
    embed_uncached,
    text_key,
)
from handful.core.examples import Examples
from handful.core.grams import Sparse, count_grams
from handful.core.model import Model, Recipe
from handful.core.non_answers import NonAnswers, says_nothing
from handful.core.notices import suppress_notices
from handful.core.pool_texts import pool_texts
from handful.core.preparation import Preparation
from handful.heads.calibration import Calibration
from handful.heads.head_input import HeadInput
from handful.heads.learner import Learner
from handful.heads.settings import HeadSettings
from handful.heads.silent_labels import with_every_label, with_topics_only
from handful.insight.suggestions import distinct_rows

# A calibration is out of date when the examples have grown by this factor.
_GROWTH = 1.3
_CHUNK = 10_000


@dataclass(frozen=True)
class Solution:
    model: Model
    probabilities: Floats  # [T, N], or zeros where a row is not `answered`
    answered: Mask  # [T]: the rows that have been read, and say something


class Session:
    """Rows are read in the order of their keys, so that those read so far are a random sample.

    One thread may `calibrate` while another reads and solves.
    """

    def __init__(
        self,
        encoder: Encoder,
        texts: Sequence[str],
        settings: HeadSettings,
        embed: Embed = embed_uncached,
        clean: str | None = None,
    ) -> None:
        self.encoder, self.texts = encoder, texts
        self._embed = partial(_embed_cleaned, embed, Preparation(clean=clean)) if clean else embed
        self._learner, self._keys = Learner(settings), [*map(text_key, texts)]
        with_text = (row for row, text in enumerate(texts) if text.strip())
        self.order = np.array(sorted(with_text, key=self._keys.__getitem__), int)
        self.read = np.zeros(len(texts), bool)
        self._says_nothing = np.array([*map(says_nothing, texts)], bool)
        self._row_of = {text: row for row, text in enumerate(texts)}
        self.worth_asking = np.zeros(len(texts), bool)
        self.worth_asking[distinct_rows(texts)] = True
        self._views = np.zeros((len(texts), *embed(encoder, ["a"]).views.shape[1:]), np.float32)
        self._cut = np.zeros(len(texts), bool)
        self._wordings = NO_TEXTS
        self._vectors, self._mixed = np.zeros_like(self._views[:, 0]), np.zeros(len(texts), bool)
        self._mixed_by: tuple[float, ...] = ()
        self._grams: list[tuple[Indices, Sparse]] = []  # some rows each, counted when first needed
        self._calibration: Calibration | None = None
        self._calibrated_on: Examples | None = None
        self._followed: tuple[Model, Examples] | None = None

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
        return embed_missing(known, texts, partial(self._embed, encoder))

    def needs_calibrating(self, examples: Examples) -> bool:
        """Whether the answers would be clearly better for it."""
        before = self._calibrated_on
        if not before or before.labels != examples.labels:
            return True
        sizes = ((len(own.texts), len(own.hints)) for own in (before, examples))
        return not all(
            old / _GROWTH <= new <= old * _GROWTH for old, new in zip(*sizes, strict=True)
        )

    def calibrate(self, examples: Examples) -> None:
        """Choose the head's settings on held-out examples. It costs dozens of solves."""
        with suppress_notices():
            self._calibration = self._learner.calibrate(
                with_topics_only(self._head_input(examples))
            )
        self._calibrated_on = examples

    def follow(self, model: Model, examples: Examples) -> None:
        """Take a full fit of these examples as their solution, and as the start of later ones."""
        self._calibration, self._calibrated_on = model.head.calibration, examples
        self._followed = model, examples

    def solve(self, examples: Examples) -> Solution:
        if (followed := self._followed) and followed[1] is examples:
            return self._answer_rows(followed[0])
        own = (*examples.texts, *examples.untagged, *examples.hints)
        self.read_rows(self._row_of[text] for text in own if text in self._row_of)
        given, calibration = self._head_input(examples), self._calibration
        topics = with_topics_only(given)
        if calibration is None or calibration.labels != topics.examples.labels:
            calibration = self._learner.first_calibration(topics)
        head = with_every_label(self._learner.solve(topics, calibration), given)
        head = replace(head, non_answers=NonAnswers.of(examples))
        recipe = Recipe("instant", settings=asdict(self._learner.settings))
        model = Model(
            self.encoder, head, examples, recipe, Preparation(), given.embedded, given.pool
        )
        return self._answer_rows(model)

    def solve_from_scratch(self, examples: Examples) -> Solution:
        """Solve with a new, quick calibration, for examples that are far from the last ones."""
        self._calibration = self._calibrated_on = None
        return self.solve(examples)

    def vectors(self, mix: tuple[float, ...] | None = None) -> Floats:
        """[T, d], or zeros where a row has not been read. Each row is mixed once."""
        if mix is not None and mix != self._mixed_by:
            self._vectors, self._mixed, self._mixed_by = (
                np.zeros_like(self._vectors),
                np.zeros_like(self.read),
                mix,
            )
        for rows in _split(self.read & ~self._mixed):
            self._vectors[rows] = self._embedded(rows.tolist()).vectors(self._mixed_by)
            self._mixed[rows] = True
        return self._vectors

    def likeness(self, vector: Floats) -> Floats:
        """[T]: each row's product with a vector, in the encoder's own view."""
        own = self._views[:, 0]
        found: Floats = own @ vector / np.sqrt(np.einsum("td,td->t", own, own)).clip(1e-9)
        return found

    def _answer_rows(self, model: Model) -> Solution:
        head, vectors = model.head, self.vectors(model.head.mix)
        allowed = np.ones((len(self.texts), len(model.labels)), bool)
        silent = np.flatnonzero(self._says_nothing)
        allowed[silent] = model.allowed([self.texts[row] for row in silent.tolist()])
        found, hinted = np.zeros(allowed.shape, np.float32), model.hint_logits(self.texts)
        for rows, grams in self._chunks(head.scorer.needs_grams):
            queries, nearness = Features(vectors[rows], grams=grams), np.zeros(len(rows), "f4")
            if head.scope.other is not None:
                nearness = head.nearness(self._embedded(rows.tolist())).max(axis=1)
            logits = head.scorer.logits(queries) + hinted[rows]
            found[rows] = head.probabilities(logits, nearness, allowed[rows])
        answered = self.read & allowed.any(axis=1)
        return Solution(model, found * answered[:, None], answered)

    def _chunks(self, with_grams: bool) -> Sequence[tuple[Indices, Sparse | None]]:
        """The rows read so far, in chunks, with their n-grams if asked."""
        if not with_grams:
            return [(rows, None) for rows in _split(self.read)]
        new = self.read.copy()
        for rows, _ in self._grams:
            new[rows] = False
        for rows in _split(new):
            texts = [self.texts[row] for row in rows.tolist()]
            self._grams.append((rows, count_grams(self.encoder, texts)))
        return self._grams

    def _embedded(self, rows: Sequence[int]) -> Embedded:
        return Embedded([self._keys[row] for row in rows], self._views[rows], self._cut[rows])

    def _head_input(self, examples: Examples) -> HeadInput:
        examples = examples.with_hints_as_examples() if examples.multi_label else examples
        every = dict.fromkeys([*examples.texts, *examples.untagged, *examples.hints])
        own = [text for text in every if text in self._row_of]
        outside = [*(text for text in every if text not in self._row_of), *examples.wordings()]
        self._wordings = wordings = embed_missing(
            self._wordings, outside, partial(self._embed, self.encoder)
        )
        known, texts = (
            {*examples.texts, *examples.untagged},
            (self.texts[row] for row in self.read_so_far.tolist()),
        )
        pool = pool_texts(text for text in texts if text not in known)
        other, balance, followed = None, None, self._followed and self._followed[0]
        if followed and followed.labels == examples.labels:
            other, balance = (
                followed.head.scope.other,
                fixed_balance(followed.asked_balance, examples),
            )
        return HeadInput(
            examples,
            self.embed(self.encoder, own) + wordings,
            self._embedded([self._row_of[text] for text in pool]),
            partial(count_grams, self.encoder),
            other,
            balance,
        )


def _embed_cleaned(
    embed: Embed, preparation: Preparation, encoder: Encoder, texts: Sequence[str]
) -> Embedded:
    return replace(embed(encoder, preparation.first_pieces(texts)), keys=[*map(text_key, texts)])


def _split(marked: Mask) -> list[Indices]:
    rows = np.flatnonzero(marked)
    return [rows[start : start + _CHUNK] for start in range(0, len(rows), _CHUNK)]
