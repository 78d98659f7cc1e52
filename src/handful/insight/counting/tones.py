"""Counting by label and tone. Each pair of the two is counted as a label of its own would be."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from handful.core.answers import TONES, Answer
from handful.core.arrays import Floats
from handful.core.errors import counted
from handful.core.notices import warn
from handful.core.tones import likeliest_tones
from handful.insight.counting.scored import Scored

# This share of the audit's rows may lack a tone. The model's tones then stand in for theirs.
_MOST_UNTONED = 0.1


def by_tone(scored: Scored, tones: Floats, given: Sequence[Answer | None]) -> Scored:
    """Return the rows with a column for each label and tone. `tones` [T, N, 4] are the model's."""
    evidence, places = scored.evidence, {label: at for at, label in enumerate(scored.labels)}
    given_tones = np.full(evidence.truth.shape, -1)  # an index into TONES, or -1 for none
    for row in np.flatnonzero(evidence.labelled).tolist():
        if answer := given[row]:
            for label, tone in answer.tones.items():
                given_tones[row, places[label]] = TONES.index(tone)
    untoned = evidence.labelled & (evidence.truth & (given_tones < 0)).any(axis=1)
    predicted = likeliest_tones(tones)
    model_tones, best_tones = (
        each[:, :, None] == np.arange(len(TONES))
        for each in (predicted, np.where(given_tones < 0, predicted, given_tones))
    )
    truth = evidence.truth[:, :, None] & best_tones
    chosen = evidence.chosen[:, :, None] & model_tones
    probabilities, frames = evidence.probabilities[:, :, None] * tones, evidence.frames
    lacking = int((untoned & evidence.audited).sum())
    if lacking > _MOST_UNTONED * evidence.audited.sum():
        warn(
            f"The counts by tone are raw, since a tone is missing in {counted(lacking, 'row')} "
            'of the audit. Give each label of those rows one, as in "staff (positive)".'
        )
        frames = np.zeros_like(frames)
    # A row without tones is estimated like the unlabelled ones, from its true labels.
    guessed = untoned & ~(evidence.audited & (frames > 0))
    probabilities[guessed] = (evidence.truth[:, :, None] * tones)[guessed]
    chosen[guessed] = truth[guessed]
    largest_frame = np.bincount(frames, frames > 0).argmax()
    pairs = replace(
        evidence,
        probabilities=probabilities.reshape(len(tones), -1),
        chosen=chosen.reshape(len(tones), -1),
        truth=(truth & ~guessed[:, None, None]).reshape(len(tones), -1),
        labelled=evidence.labelled & ~guessed,
        sample=evidence.sample & ~guessed,
        frames=np.where(guessed & (frames == 0), largest_frame, frames),
    )
    return replace(scored, evidence=pairs, labels=range(pairs.truth.shape[1]), teacher=None)
