"""Simulated sheets with known labels, and simulated predictions of any chosen accuracy."""

from typing import NamedTuple

import numpy as np

from handful.actions.summary import Summary
from handful.core.answers import AnswerKind
from handful.core.arrays import softmax
from handful.core.errors import in_python
from handful.insight.counting.evidence import Evidence
from handful.insight.counting.scored import Scored
from handful.tables.inputs import as_columns
from handful.tables.splits import Columns


class Sheet(NamedTuple):
    probabilities: np.ndarray
    truth: np.ndarray
    vectors: np.ndarray


def made_up_sheet(shares, strength, overconfidence=1.0, seed=0, misled=0.0):
    """Draw true labels, and a model's probabilities for them.

    `shares` has the probability of each label for each row. A greater `strength` makes the model
    more accurate. `misled` moves a row's vector, and biases the model towards label 0 on that row.
    """
    random, shares = np.random.default_rng(seed), np.array(shares, float)
    size, count = shares.shape
    truth = (shares.cumsum(axis=1) < random.random((size, 1))).sum(axis=1)[:, None] == range(count)
    logits = strength * (strength * truth + random.normal(size=truth.shape))
    logits[:, 0] += misled
    vectors = random.normal(size=(size, 32)).astype("f4")
    vectors[:, 0] += 4 * misled
    return Sheet(softmax(overconfidence * logits), truth, vectors)


def summary_of(
    sheet,
    audit=0,
    later=0,
    *,
    answered=None,
    frames=None,
    labels=None,
    several=False,
    texts=None,
    **columns,
):
    """Return the `Summary` of a made-up sheet, with `columns` as its other columns.

    `audit` is the size of the audit, or a mask of its rows. Only those among the first `answered`
    rows have a label. After the audit, a person corrects `later` of the other mistakes.
    """
    size, count = sheet.truth.shape
    random = np.random.default_rng(1)
    sample = random.permutation(size) < audit if np.isscalar(audit) else audit
    labelled = sample & (np.arange(size) < (size if answered is None else answered))
    confidences = sheet.probabilities.max(axis=1)
    chosen = sheet.probabilities == confidences[:, None]
    wrong = np.flatnonzero(~sample & (chosen != sheet.truth).any(axis=1))
    labelled[random.permutation(wrong)[:later]] = True
    frames = np.full(size, int(labelled.any())) if frames is None else frames
    known = sheet.truth & labelled[:, None]
    evidence = Evidence(
        sheet.probabilities,
        chosen,
        confidences,
        known,
        labelled,
        sample,
        frames,
        AnswerKind(several),
        sheet.vectors,
    )
    labels, texts = labels or [*range(count)], texts or [f"text {at}" for at in range(size)]
    passages = np.array(texts, object)[:, None].repeat(count, axis=1)
    unsampled = int(((frames == 0) & ~labelled).sum())
    scored = Scored(evidence, labels, range(size), texts, passages, unsampled=unsampled)
    return Summary(
        Columns(as_columns(columns, size)), labels, lambda: (None, scored), (), in_python
    )
