"""Labelling one sheet row by row, with new probabilities after each label."""

from collections.abc import Sequence
from functools import partial
from itertools import islice

import numpy as np

from handful.core.arrays import Floats, softmax
from handful.core.embedded import NO_TEXTS, Embed, Embedded, Encoder, afresh, completed
from handful.core.examples import Examples, gather
from handful.core.labels import Label
from handful.heads.instant import calibrate
from handful.heads.mixing import choose_mix
from handful.heads.settings import HeadSettings
from handful.heads.support import support_of

# Views and the scale are chosen again when the examples have grown by this factor.
_GROWTH = 1.25
# The unlabelled texts that each solve learns from. Its time grows with their number.
_LIVE_POOL = 4000


class Session:
    """It embeds the sheet once. From then on, a new label costs one solve of the instant head."""

    def __init__(self, encoder: Encoder, texts: Sequence[str], embed: Embed = afresh) -> None:
        self.answers: list[Label | None] = [None] * len(texts)  # the caller fills these in
        self._encoder, self._texts, self._embed = encoder, texts, embed
        self._sheet = embed(encoder, texts)
        self._wordings, self._settings = NO_TEXTS, HeadSettings()
        self._order = np.random.default_rng(0).permutation(len(texts)).tolist()
        self.calibrated_on = 0  # examples

    @property
    def needs_calibrating(self) -> bool:
        return sum(answer is not None for answer in self.answers) > _GROWTH * self.calibrated_on

    def calibrate(self) -> None:
        """Choose the views and the scale. It costs dozens of solves, so call it now and then."""
        examples, embedded = self._examples()
        self._mix = choose_mix(examples, embedded, self._settings)
        self._vectors = self._sheet.vectors(self._mix)
        support = support_of(examples, embedded, self._mix)
        self._calibration = calibrate(support, self._pool(), self._settings, for_pool=True)
        self.calibrated_on = sum(answer is not None for answer in self.answers)

    def solve(self) -> tuple[tuple[Label, ...], Floats]:
        """The labels, and each row's probabilities [T, N]."""
        if not self.calibrated_on:
            self.calibrate()
        examples, embedded = self._examples()
        support = support_of(examples, embedded, self._mix)
        scorer = self._calibration.solve(support, self._pool(), self._settings)
        return examples.labels, softmax(scorer.scores(self._vectors))

    def _examples(self) -> tuple[Examples, Embedded]:
        rows = [row for row, answer in enumerate(self.answers) if answer is not None]
        texts, labels = [self._texts[row] for row in rows], [self.answers[row] for row in rows]
        examples = gather(texts, labels).examples
        read = partial(self._embed, self._encoder)
        self._wordings = completed(self._wordings, examples.wordings(), read)
        return examples, self._sheet.select(rows) + self._wordings

    def _pool(self) -> Floats:
        rows = (row for row in self._order if self.answers[row] is None)
        return self._vectors[[*islice((r for r in rows if self._texts[r].strip()), _LIVE_POOL)]]
