"""The rows most worth labelling next, as places among the texts, the most useful first."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from numbers import Integral

import numpy as np

from handful.core.arrays import Floats
from handful.core.embedded import Embed, Encoder, embed_uncached, reusing, text_key
from handful.core.errors import HandfulError, counted
from handful.core.model import Predictor
from handful.core.notices import note, suppress_notices, warn
from handful.encoders.language import warn_if_not_english
from handful.insight.suggestions import choose_rows, distinct_rows, doubt_of
from handful.project.exporting import earlier_notes
from handful.project.work import Work
from handful.tables.table import Table
from handful.workflow.added import joined_task, open_remembered
from handful.workflow.checkpoints import frozen_encoder
from handful.workflow.fit import fit_model
from handful.workflow.predict import probabilities
from handful.workflow.tasks import frozen_options

_MOST_CANDIDATES = 10_000
# About what a fit would choose for the default encoder, which it cannot do without examples.
_DEFAULT_MIX = (1.0, 0.4, 0.0)


def table_to_label(
    work: Work, model: Predictor | None, count: int, embed: Embed = embed_uncached
) -> Table:
    """A sheet of the rows most worth labelling, led by those whose label was split.

    Without a `model`, the work's own labels make one.
    """
    (now,) = work.snapshots
    options = frozen_options(work.options_for(now))
    rows = [place for place in now.earlier if now.answers[place] is None]
    if len(rows) > count:
        note(
            f"{counted(len(rows), 'row')} had a label that was split. These are {count:,} of them."
        )
    rows, known = rows[:count], {*now.known, *(now.texts[place] for place in rows)}
    if len(rows) < count and not (rows and known >= {*now.texts}):
        others = [] if model else open_remembered(work)
        if model is None and (len(now.labels) > 1 or others):
            with suppress_notices():
                task = joined_task(work, now, others, None)
                model = fit_model(task.data, options, task.preparation, embed)
        how = now.texts, count - len(rows), options.seed, known, embed
        rows += (
            next_rows(model, *how)
            if model
            else first_rows(frozen_encoder(options, now.texts, embed), *how)
        )
    labels = {**dict.fromkeys(model.labels if model else (), ""), **now.labels}
    return work.blank_table(replace(now, labels=labels), rows, earlier_notes(now, rows))


def first_rows(
    encoder: Encoder,
    texts: Sequence[str],
    count: int,
    seed: int,
    known: Collection[str] = (),
    embed: Embed = embed_uncached,
) -> list[int]:
    """Choose typical rows, without a model. The `known` texts have labels already."""
    rows = _candidates(texts, known, count, seed)
    own = [texts[row] for row in rows]
    warn_if_not_english(own, encoder.checkpoint)
    embedded = embed(encoder, [*own, *sorted(known)])
    vectors = embedded.vectors(_DEFAULT_MIX if embedded.views.shape[1] == len(_DEFAULT_MIX) else ())
    return _choose(rows, vectors, np.ones(len(rows), "f4"), count)


def next_rows(
    saved: Predictor,
    texts: Sequence[str],
    count: int,
    seed: int,
    known: Collection[str] = (),
    embed: Embed = embed_uncached,
) -> list[int]:
    model = saved.last
    known = {*known, *model.examples.texts, *model.examples.untagged}
    rows, embed = _candidates(texts, known, count, seed), model.reusing(embed)
    own = [texts[row] for row in rows]
    embedded = embed(model.encoder, model.preparation.first_pieces([*own, *sorted(known)]))
    found = probabilities(model, own, reusing(model.encoder, embedded, embed))
    return _choose(rows, embedded.vectors(model.head.mix), doubt_of(model.head.rule, found), count)


def _choose(rows: Sequence[int], vectors: Floats, doubt: Floats, count: int) -> list[int]:
    """Choose among the rows. `vectors` are theirs, and then those of the known texts."""
    places = choose_rows(vectors, doubt, np.arange(len(rows)), vectors[len(rows) :], count)
    return [rows[at] for at in places]


def _candidates(texts: Sequence[str], known: Collection[str], count: int, seed: int) -> list[int]:
    if not isinstance(count, Integral) or count < 1:
        raise HandfulError(f"The number of rows is {count!r}. Ask for 1 or more.")
    rows = [row for row in distinct_rows(texts) if texts[row] not in known]
    if not rows:
        raise HandfulError(
            "Every text is blank, says nothing or has a label already. Give some new texts."
        )
    if len(rows) < count:
        warn(f"There are only {counted(len(rows), 'text')} without a label, repeats aside.")
    rows.sort(key=lambda row: text_key(texts[row]))  # the workbench's random order
    if seed:
        np.random.default_rng(seed).shuffle(rows)
    return rows[: max(_MOST_CANDIDATES, count)]
