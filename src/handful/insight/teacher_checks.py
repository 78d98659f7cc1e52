"""Whether a teacher is worth learning from, and how right an audit finds it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from handful.core.answers import Answer, agree, each_label
from handful.core.arrays import Floats, Mask, unit
from handful.core.errors import counted
from handful.core.model import Model

_FEWEST_ANSWERS = 60  # before the teacher's answers are compared with shuffled ones
_FEWEST_CHECKED = 10  # answers for rows that people have labelled, before those are compared
# Both are in standard errors: how far above shuffled answers a teacher must be, and how far below
# the model it may be.
_ABOVE_SHUFFLED, _BELOW_MODEL = 2.6, 1.5
_MOST_COMPARED, _NEIGHBOURS = 500, 3
# Where nearly all rows have one label, even right answers look like shuffled ones. So a teacher
# also passes if it agrees with the model on this share of the rows.
_ENOUGH_AGREEMENT = 0.75


@dataclass(frozen=True)
class TeacherCheck:
    """How right a teacher is, by the audit.

    It has `answered` so many rows. Of those, `audited` are in the audit, and on `right` of these it
    gave exactly the person's answer.
    """

    answered: int
    audited: int
    right: int

    def __str__(self) -> str:
        from scipy.stats import beta

        taught = (
            f"A teacher's answers for {counted(self.answered, 'row')} helped the model. They are "
            "no one's labels, and no audit counts them."
        )
        if not (count := self.audited):
            return f"{taught} How right it was is not measured."
        low, high = beta.interval(0.95, self.right + 0.5, count - self.right + 0.5)
        return (
            f"{taught} It was right on {self.right:,} of the {counted(count, 'audited row')} among "
            f"them (95% interval: {low:.0%} to {high:.0%}). It is mostly asked about hard rows."
        )


def check_teacher(
    hints: Sequence[Answer | None], answers: Sequence[Answer | None], audited: Sequence[bool]
) -> TeacherCheck | None:
    """Compare a teacher's hints with the audit. Each sequence has an entry for every row."""
    rows = [row for row in zip(hints, answers, audited, strict=True) if row[0] is not None]
    checks = [agree(hint, answer) for hint, answer, is_audited in rows if is_audited]
    return TeacherCheck(len(rows), len(checks), sum(checks)) if rows else None


def find_fault(
    hints: Mapping[str, Answer], model: Model, chances: Floats, vectors: Floats, is_last: bool
) -> str | None:
    """Return why the teacher is not worth learning from, "" if it is, or None if it is too soon.

    The `model` has not learned from the `hints`. It gives their texts the probabilities `chances`
    [n, N], and those texts have the `vectors` [n, d].
    """
    known, estimate = model.examples.answers(), model.head.estimate
    checks = [agree(hint, known[text]) for text, hint in hints.items() if text in known]
    if estimate and len(checks) >= _FEWEST_CHECKED:
        share, accuracy = float(np.mean(checks)), estimate.accuracy
        variance = share * (1 - share) / len(checks) + accuracy * (1 - accuracy) / estimate.examples
        if accuracy - share > _BELOW_MODEL * variance**0.5:
            return (
                f"The teacher agrees with you on {sum(checks)} of {len(checks)} rows, where your "
                f"own model is right on about {accuracy:.0%}."
            )
    if len(hints) < _FEWEST_ANSWERS:
        return "" if is_last else None
    place = {label: at for at, label in enumerate(model.labels)}
    answered = np.zeros(chances.shape, bool)
    for row, hint in enumerate(hints.values()):
        answered[row, [place[label] for label in each_label(hint)]] = True
    if (model.head.rule.chosen(chances) == answered).all(axis=1).mean() >= _ENOUGH_AGREEMENT:
        return ""
    if _follow_texts(answered, chances, vectors):
        return ""
    return (
        f"The teacher's first {len(hints):,} answers follow the texts no better than chance would. "
        "Try a larger model, describe the labels, or label 30 rows for it to be checked against."
    )


def _follow_texts(answered: Mask, chances: Floats, vectors: Floats) -> bool:
    """Test by permutation whether the answers depend on the texts.

    They do if they go with the model's probabilities or, since a label's name may say nothing,
    with the answers for the nearest texts.
    """
    answered, expected = answered[:_MOST_COMPARED], chances[:_MOST_COMPARED]
    points = unit(vectors[:_MOST_COMPARED] - vectors.mean(axis=0))
    nearest = np.argsort(-points @ points.T + 3 * np.eye(len(points)))[:, :_NEIGHBOURS]

    def statistics(answers: Mask) -> list[float]:
        return [float(expected[answers].sum()), float((answers[nearest] & answers[:, None]).sum())]

    random = np.random.default_rng(0)
    shuffled = np.array([statistics(random.permutation(answered)) for _ in range(200)])
    return bool(
        (
            statistics(answered) - shuffled.mean(axis=0)
            > _ABOVE_SHUFFLED * shuffled.std(axis=0) + 1e-3
        ).any()
    )
