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

# Of the audit's rows, so many may lack a tone. The model's tones then stand in for theirs.
_MOST_UNTONED = 0.1


def by_tone(scored: Scored, tones: Floats, given: Sequence[Answer | None]) -> Scored:
    """Return the rows with a column for each label and tone. `tones` [T, N, 4] are the model's."""
    e, places = scored.evidence, {label: at for at, label in enumerate(scored.labels)}
    said = np.full(e.truth.shape, -1)
    for row in np.flatnonzero(e.labelled).tolist():
        answer = given[row]
        for label, tone in answer.tones.items() if answer else ():
            said[row, places[label]] = TONES.index(tone)
    untoned = e.labelled & (e.truth & (said < 0)).any(axis=1)
    predicted = likeliest_tones(tones)
    model_tones, best_tones = (
        each[:, :, None] == np.arange(len(TONES))
        for each in (predicted, np.where(said < 0, predicted, said))
    )
    truth, chosen = e.truth[:, :, None] & best_tones, e.chosen[:, :, None] & model_tones
    probabilities, frames = e.probabilities[:, :, None] * tones, e.frames
    if (lacking := int((untoned & e.audited).sum())) > _MOST_UNTONED * e.audited.sum():
        warn(
            f"The counts by tone are raw, since {counted(lacking, 'row')} of the audit lack a "
            "tone. "
            'Give each label of those rows one, as in "staff (positive)".'
        )
        frames = 0 * frames
    # A row without tones is estimated like the unlabelled ones, from its true labels.
    guessed = untoned & ~(e.audited & (frames > 0))
    probabilities[guessed] = (e.truth[:, :, None] * tones)[guessed]
    chosen[guessed] = truth[guessed]
    frames = np.where(guessed & (frames == 0), np.bincount(frames, frames > 0).argmax(), frames)
    evidence = replace(
        e,
        probabilities=probabilities.reshape(len(tones), -1),
        chosen=chosen.reshape(len(tones), -1),
        truth=(truth & ~guessed[:, None, None]).reshape(len(tones), -1),
        labelled=e.labelled & ~guessed,
        sample=e.sample & ~guessed,
        frames=frames,
    )
    return replace(scored, evidence=evidence, labels=range(evidence.truth.shape[1]), teacher=None)
