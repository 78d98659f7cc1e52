"""A cache round the fit, which keeps a sheet's vectors so that a new label costs one solve."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from itertools import count
from typing import NamedTuple

import numpy as np

from handful.core.answers import AnswerKind
from handful.core.arrays import Floats, Indices, Mask, unit
from handful.core.context import Context
from handful.core.dataset import Dataset
from handful.core.embedded import (
    NO_TEXTS,
    Embed,
    Embedded,
    Encoder,
    embed_missing,
    embed_uncached,
    text_key,
)
from handful.core.model import Model
from handful.core.non_answers import Overrules
from handful.core.notices import suppress_notices
from handful.core.passages import Focus
from handful.core.pool_texts import Pool, PoolFacts, pool_texts
from handful.core.preparation import Preparation
from handful.core.progress import shown_by, silent
from handful.core.queries import Pieces, Queries, read_pieces
from handful.heads.calibration import Calibration
from handful.heads.head_input import WarmStart
from handful.insight.suggestions import distinct_rows
from handful.learning.fit import FitPlan, fit_planned, plan_instant
from handful.learning.options import FitOptions
from handful.learning.reading import pool_of, pool_size

# A calibration is out of date when the examples have grown by this factor.
_GROWTH = 1.3
_CHUNK = 4096  # how many texts are read at once


@dataclass(frozen=True)
class Solution:
    """A model, with its probabilities for the sheet's rows."""

    model: Model
    probabilities: Floats  # [T, N], or zeros where a row is not `answered`
    answered: Mask  # [T]: the rows that have been read, and say something


class _PoolPlan(NamedTuple):
    """A plan whose pool was chosen when this many rows had been read."""

    rows_read: int
    plan: FitPlan


class Session:
    """One sheet's vectors and its last calibration, from which models are fitted quickly.

    Rows are read in the order of their texts' keys, so those read so far are a random sample. One
    thread may `calibrate` or `follow` while another reads and solves.
    """

    def __init__(
        self,
        encoder: Encoder,
        texts: Sequence[str],
        options: FitOptions,
        preparation: Preparation | None = None,
        embed: Embed = embed_uncached,
        kind: AnswerKind = AnswerKind.ONE,
    ) -> None:
        self.encoder, self.texts, self._embed = encoder, texts, embed
        self.options = options
        self.preparation = (preparation or Preparation()).with_reading_for(texts, kind)
        with_text = (row for row, text in enumerate(texts) if text.strip())
        self.order = np.array(sorted(with_text, key=lambda row: text_key(texts[row])), int)
        self.read = np.zeros(len(texts), bool)
        self.worth_asking = np.zeros(len(texts), bool)
        self.worth_asking[distinct_rows(texts)] = True
        self._chunks = list[Pieces]()
        self._silent_rows = lru_cache(1)(partial(Overrules.silent_rows, texts=texts))
        # Where to find the vector of each text that has been encoded, and each row's first piece.
        self._places: dict[str, tuple[Embedded, int]] = {}
        self._piece_places: dict[int, tuple[Pieces, int]] = {}
        self._first_pieces = [""] * len(texts)
        self._last_fit_vectors = NO_TEXTS  # these include texts that are not in the sheet
        self._pool_size = pool_size(texts, self.preparation)
        self._plan: _PoolPlan | None = None
        self._focus: Focus | None = None
        self._mix: tuple[float, ...] = ()
        # The last calibration and the last full fit, each with the dataset that it was made from.
        self._calibrated: tuple[Calibration, Dataset] | None = None
        self._followed: tuple[Solution, Dataset] | None = None

    @property
    def unread(self) -> Indices:
        return np.asarray(self.order[~self.read[self.order]])

    @property
    def read_so_far(self) -> Indices:
        return np.asarray(self.order[self.read[self.order]])

    def read_rows(self, rows: Iterable[int]) -> None:
        """Encode those of the rows that have not been read yet."""
        texts = [(int(row), self.texts[row]) for row in rows if not self.read[row]]
        for chunk in read_pieces(self.encoder, self.preparation, texts, self.embed, _CHUNK):
            for encoded, embedded in chunk.encoded:
                self._places.update((text, (embedded, at)) for at, text in enumerate(encoded))
            for at, (row, piece) in enumerate(zip(chunk.rows.tolist(), chunk.texts, strict=True)):
                self._piece_places.setdefault(row, (chunk, at))
                self._first_pieces[row] = self._first_pieces[row] or piece
            self._chunks.append(chunk)
        self.read[[row for row, _ in texts]] = True

    def embed(self, encoder: Encoder, texts: Sequence[str]) -> Embedded:
        """Embed texts as any `Embed` does, reusing the vectors of the rows read so far."""
        if encoder is not self.encoder:
            return self._embed(encoder, texts)
        known = [*map(self._places.get, texts)]
        unread = [text for text, place in zip(texts, known, strict=True) if place is None]
        others = embed_missing(self._last_fit_vectors, unread, partial(self._embed, encoder))
        if len(unread) == len(texts):
            return others
        numbers = count()
        places = [place or (others, next(numbers)) for place in known]
        return Embedded(
            [embedded.keys[at] for embedded, at in places],
            np.array([embedded.views[at] for embedded, at in places]),
            np.array([embedded.cut[at] for embedded, at in places]),
        )

    def vectors(self, rows: Iterable[int]) -> Floats:
        """Return the unit vectors [n, d] that the last model compared, for rows that were read."""
        places = [self._piece_places[row] for row in rows]
        vectors = [c.focused(self._focus).features(self._mix).vectors[at] for c, at in places]
        width = self._chunks[0].focused(self._focus).embedded.views.shape[2]
        return unit(np.array(vectors).reshape(len(places), width))

    def likeness(self, vector: Floats) -> Floats:
        """Return each row's best cosine [T] with a unit vector, in the encoder's own view."""
        cosines = np.full(len(self.texts), -1, np.float32)
        for chunk in [*self._chunks]:
            np.maximum.at(
                cosines, chunk.rows, chunk.focused(self._focus).embedded.vectors() @ vector
            )
        return cosines

    def needs_calibrating(self, dataset: Dataset) -> bool:
        """Return whether the labels, or the number of examples or hints, have changed enough."""
        if not self._calibrated or self._calibrated[1].labels.keys() != dataset.labels.keys():
            return True
        sizes = ((len(each.labelled), len(each.hints)) for each in (self._calibrated[1], dataset))
        pairs = zip(*sizes, strict=True)
        return not all(old / _GROWTH <= new <= old * _GROWTH for old, new in pairs)

    def calibrate(self, dataset: Dataset) -> None:
        """Choose the head's settings on held-out examples. It costs dozens of solves."""
        calibration = self._fit(dataset, None).head.calibration
        self._calibrated = replace(calibration, prototypes=None), dataset

    def follow(self, model: Model, dataset: Dataset) -> None:
        """Take the full fit of this dataset as its solution, and as the start of later ones."""
        self._followed = self.answer_rows(model, dataset.contexts), dataset
        if model.encoder is self.encoder and model.recipe.method == "instant":
            self._calibrated = model.head.calibration, dataset
            if self._plan and model.pool:
                # Later solves take over the full fit's pool, so that only one is held in memory.
                pool, facts = Pool(model.pool, model.pool_passages), model.pool_facts
                shared = replace(self._plan.plan, pool=pool, pool_facts=facts, focus=model.focus)
                self._plan = _PoolPlan(int(self.read.sum()), shared)

    def solve(self, dataset: Dataset, is_warm: bool = True) -> Solution:
        """Fit with the last calibration if `is_warm`, and otherwise with a quick new one."""
        if (followed := self._followed) and followed[1] is dataset:
            return followed[0]
        self.read_rows(at for at, answer in enumerate(dataset.answers) if answer)
        last = self._calibrated[0] if self._calibrated and is_warm else None
        return self.answer_rows(self._fit(dataset, last or "quick"), dataset.contexts)

    def answer_rows(self, model: Model, contexts: Sequence[Context] = ()) -> Solution:
        """Score the rows read so far. A model that reads texts in another way reads them all."""
        if model.encoder is self.encoder and model.preparation.reads_like(self.preparation):
            read, self._mix, self._focus = self.read.copy(), model.head.mix, model.focus
            says_nothing = self._silent_rows(model.preparation.overrules)
            queries = Queries(self.texts, [*self._chunks], says_nothing, contexts)
            scores = model.score(queries, is_brief=True)
        else:
            read, scores = np.ones_like(self.read), model.scores(self.texts, self.embed, contexts)
        answered = read & ~scores.blank
        probabilities = np.multiply(scores.probabilities, answered[:, None], dtype="f4")
        return Solution(model, probabilities, answered)

    def _overrules(self, dataset: Dataset) -> Overrules:
        """Return the full fit's overrules if any, since it has also judged texts by meaning."""
        followed = self._followed[0].model.preparation.overrules if self._followed else None
        return followed or dataset.all_overrules

    def _fit(self, dataset: Dataset, start: WarmStart) -> Model:
        """Fit the labelled rows, with a pool of the rows read so far."""
        last, rows_read = self._plan, int(self.read.sum())
        if last is None or not isinstance(start, Calibration) or last.rows_read != rows_read:
            self._plan = last = _PoolPlan(rows_read, self._plan_with_pool(dataset))
        fields = {name: getattr(dataset, name) for name in ("kind", "labels", "aliases", "hints")}
        with suppress_notices(), shown_by(silent):
            data = Dataset.of((), elsewhere=dataset.labelled, **fields).training
            data = replace(data, overrules=self._overrules(dataset))
            warm = replace(last.plan, options=self.options, warm_start=start)
            model = fit_planned(warm, data, self.preparation, self.embed)
        self._last_fit_vectors = model.embedded
        return model

    def _plan_with_pool(self, dataset: Dataset) -> FitPlan:
        """Plan a fit whose pool is chosen from the unlabelled rows read so far.

        Warm solves share that pool, so the few rows that are labelled meanwhile stay in it.
        """
        labelled = {row.text for row in dataset.labelled}
        rows = (row for row in self.read_so_far.tolist() if self.texts[row] not in labelled)
        texts = pool_texts(map(self._first_pieces.__getitem__, rows), self._pool_size)
        pieces = Pieces(self.encoder, self.preparation, texts, self.embed)
        focus = self._focus or Focus.of(pieces.typical())
        pool, facts = pool_of(pieces, focus), PoolFacts()
        if not dataset.kind.is_single:
            facts = facts.updated(pool.embedded, texts, {})
        plan = plan_instant(self.encoder, self.options)
        return replace(plan, pool=pool, pool_facts=facts, focus=focus)
