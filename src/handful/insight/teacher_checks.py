"""Whether a teacher is worth learning from, and how right an audit finds it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from handful.core.answers import Answer, agree, each_label
from handful.core.arrays import Floats, Mask, unit
from handful.core.errors import counted
from handful.core.model import Model

_TELLING, _FEWEST_CHECKED = 60, 10  # answers, and those for rows that people have labelled
# In standard errors: above answers that were dealt at random, and below the model.
_RELATED, _WORSE = 2.6, 1.5
_MOST, _NEIGHBOURS = 500, 3
_ENOUGH_AGREEMENT = 0.75  # where nearly all rows have one label, even right answers seem unrelated


@dataclass(frozen=True)
class TeacherCheck:
    """A teacher has `answered` so many rows. Of those, `audited` are in the audit, and on `right`
    of these it gave just the person's answer."""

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
    """Why the teacher is not worth learning from, or "". None while it is too soon to tell.

    The `model` has learned no hint, and gives their texts these `chances` [n, N]. Those texts have
    these `vectors`.
    """
    known, estimate = model.examples.answers(), model.head.estimate
    checks = [agree(hint, known[text]) for text, hint in hints.items() if text in known]
    if estimate and len(checks) >= _FEWEST_CHECKED:
        share, own = float(np.mean(checks)), estimate.accuracy
        variance = share * (1 - share) / len(checks) + own * (1 - own) / estimate.examples
        if own - share > _WORSE * variance**0.5:
            return (
                f"The teacher agrees with you on {sum(checks)} of {len(checks)} rows, where your "
                f"own model is right on about {own:.0%}."
            )
    if len(hints) < _TELLING:
        return "" if is_last else None
    place = {label: at for at, label in enumerate(model.labels)}
    said = np.zeros(chances.shape, bool)
    for row, hint in enumerate(hints.values()):
        said[row, [place[label] for label in each_label(hint)]] = True
    if (model.head.rule.chosen(chances) == said).all(axis=1).mean() >= _ENOUGH_AGREEMENT:
        return ""
    if _follow_texts(said, chances, vectors):
        return ""
    return (
        f"The teacher's first {len(hints):,} answers follow the texts no better than chance would. "
        "Try a larger model, describe the labels, or label 30 rows for it to be checked against."
    )


def _follow_texts(said: Mask, chances: Floats, vectors: Floats) -> bool:
    """Whether answers go with the model's chances or, since a label's name may say nothing, with
    the answers for the nearest texts. Shuffled answers show how far they would by luck."""
    said, expected = said[:_MOST], chances[:_MOST]
    points = unit(vectors[:_MOST] - vectors.mean(axis=0))
    nearest = np.argsort(-points @ points.T + 3 * np.eye(len(points)))[:, :_NEIGHBOURS]

    def fits(answers: Mask) -> list[float]:
        return [float(expected[answers].sum()), float((answers[nearest] & answers[:, None]).sum())]

    random = np.random.default_rng(0)
    by_luck = np.array([fits(random.permutation(said)) for _ in range(200)])
    return bool((fits(said) - by_luck.mean(axis=0) > _RELATED * by_luck.std(axis=0) + 1e-3).any())
