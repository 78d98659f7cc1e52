"""The instant head, as every face fits it.

A fit has two steps. `calibrate` holds examples out to settle the views, the class balance and the
confidence, which costs dozens of solves. `solve` then makes the head. One more example barely
changes a calibration, so the workbench reuses the last one while a person waits.
"""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import partial
from math import inf

import numpy as np

from handful.core.arrays import Floats, softmax
from handful.core.balance import Balance
from handful.core.embedded import text_key
from handful.core.model import Head
from handful.core.notices import note
from handful.heads.calibration import Calibration, Trial, has_regression, with_regression
from handful.heads.estimate import estimate_from
from handful.heads.head_input import HeadInput
from handful.heads.held_out import ENOUGH
from handful.heads.instant import default_scale, held_out_scores, solve_head
from handful.heads.mixing import choose_mix, usual_mix
from handful.heads.multi_label import fit_multi_label
from handful.heads.pool import apparent_prior
from handful.heads.prior import Prior, is_quota, picked_share, softened_prior
from handful.heads.scope import fit_scope, held_out_nearness
from handful.heads.settings import HeadSettings
from handful.heads.support import NO_POOL, support_of

# The pool nearly always helps, so it is dropped only on a loss of this many standard errors.
_CLEAR_LOSS = 2.0
# Of the default scale: with no example to calibrate on, and on a sheet in its own shares.
# Both were fitted on the development sheets.
_NAMES_SCALE, _SHEET_SCALE = 0.6, 0.75


@dataclass(frozen=True)
class Learner:
    settings: HeadSettings

    def calibrate(self, given: HeadInput, enough: float = ENOUGH) -> Calibration:
        """Hold out folds of the examples, until `enough` of them have been scored."""
        examples, settings = given.examples, self.settings
        mix = choose_mix(examples, given.embedded, settings, given.pool)
        start = self._start(given, mix)
        if not examples.kind.is_single:
            return start
        support, pool = support_of(examples, given.embedded, mix), given.pool.vectors(mix)
        counts = support.counts
        enough = inf if has_regression(counts) else enough
        is_look = not (given.balance or picked_share(support, pool))
        counted = is_look and not is_quota(counts)
        trial = Trial(support, pool, settings, start.prior, start.scale)
        trial = trial.count_examples() if counted else trial
        held, uses_pool = trial.held_out(bool(len(pool)), enough), True
        if len(pool):
            plain = trial.held_out(False, min(enough, ENOUGH))
            if plain.lead_over(held.first(len(plain.rows)), start.scale) > _CLEAR_LOSS:
                note("Learning from the unlabelled texts made the model worse, so it did without.")
                cosines = solve_head(support, NO_POOL, settings).scores(pool)
                look = start.prior if given.balance else apparent_prior(cosines, True)
                trial = replace(trial, look=look)
                trial = trial.count_examples() if counted else trial
                held, uses_pool = trial.held_out(False, enough), False
            if is_look and not counted:  # counting examples has softened it already
                trial = replace(trial, look=softened_prior(trial.look, plain.right))
        scale = held.best_scale(start.scale)
        held = replace(held, scores=scale * held.scores)
        if is_quota(counts):  # such examples are easier to tell apart than a lopsided sheet is
            scale *= _SHEET_SCALE ** (trial.look.strength / 2)
        calibration = replace(
            start, prior=trial.prior(), scale=scale, uses_pool=uses_pool, held_out=held
        )
        if has_regression(counts):
            calibration = with_regression(calibration, given, held)
        assert calibration.held_out is not None
        held = calibration.held_out
        probabilities = softmax(held.scores)
        if given.other is not None:
            score = partial(held_out_nearness, support, settings, given.other, pool)
            near = held_out_scores(support, lambda _, fold: score(fold), enough).scores.max(axis=1)
            probabilities = start.scope.with_other(probabilities, near[: len(held.rows)])
        calibration = replace(calibration, held_out=replace(held, scores=probabilities))
        if is_quota(counts):
            return calibration
        keys = tuple(text_key(examples.texts[row]) for row in held.rows)
        return replace(calibration, held_keys=keys, trial_scale=start.scale)

    def first_calibration(self, given: HeadInput) -> Calibration:
        """A quick calibration, which holds nothing out."""
        mix = usual_mix(given.examples, given.embedded, self.settings, given.pool)
        return self._start(given, mix)

    def solve(
        self, given: HeadInput, calibration: Calibration, unseen: Collection[str] | None = None
    ) -> Head:
        """Make the head. The calibration must be of the same labels, but not the same examples.

        If the encoder was trained on the examples, `unseen` are those that it was not.
        """
        mix, scope, prior = calibration.mix, calibration.scope, calibration.prior
        if not given.examples.kind.is_single:
            scorer, rule, estimate = fit_multi_label(given, mix, self.settings, unseen)
            return Head(scorer, scope, mix, rule, estimate, calibration=calibration)
        support, pool = support_of(given.examples, given.embedded, mix), given.pool.vectors(mix)
        taken = pool if calibration.uses_pool else NO_POOL
        solved = solve_head(support, taken, self.settings, prior, calibration.solved)
        calibration, scorer = replace(calibration, solved=solved), solved.scaled(calibration.scale)
        logits = scorer.scores(pool) if len(pool) else NO_POOL
        scorer = replace(scorer, bias=prior.bias(logits))
        if calibration.regression:
            scorer = calibration.regression.added_to(scorer)
        held = calibration.held_out
        # Examples of one label say nothing of how often the others are taken for it.
        estimate = estimate_from(held.right) if held and len({*held.targets}) > 1 else None
        balance = given.balance or Balance("learned", prior.shares.tolist())
        answers = _held_out_answers(calibration, logits)
        return Head(
            scorer,
            scope,
            mix,
            estimate=estimate,
            balance=balance,
            held_out=answers,
            calibration=calibration,
        )

    def _start(self, given: HeadInput, mix: tuple[float, ...]) -> Calibration:
        """What needs no held-out example."""
        examples, settings, count = given.examples, self.settings, len(given.examples.labels)
        support, pool = support_of(examples, given.embedded, mix), given.pool.vectors(mix)
        prior = Prior.fixed(given.balance) if given.balance else None
        learns_prior = examples.kind.is_single and not prior
        if learns_prior and (share := picked_share(support, pool)):
            prior = Prior(np.where(support.counts, share, (1 - share) / (count - 1)))
        cosines = np.zeros((0, count), "f4")
        if len(pool) and learns_prior and not prior:
            cosines = solve_head(support, pool, settings).scores(pool)
        prior = prior or apparent_prior(cosines, bool(examples.texts))
        scope = fit_scope(support, settings, given.other, pool=pool)
        scale = default_scale(count) * (1 if is_quota(support.counts) else _SHEET_SCALE)
        scale *= 1 if examples.texts or examples.hints else _NAMES_SCALE
        return Calibration(examples.labels, mix, scope, prior, scale)


def _held_out_answers(calibration: Calibration, pool_logits: Floats) -> dict[bytes, Floats]:
    """Examples were held out before the scale was known. They lean here as other texts will."""
    if calibration.held_out is None or not calibration.held_keys:
        return {}
    bias, ratio = calibration.prior.bias, calibration.scale / calibration.trial_scale
    lean = bias(pool_logits) - ratio * bias(pool_logits / ratio)
    answers = softmax(np.log(calibration.held_out.scores + 1e-12) + lean)
    return dict(zip(calibration.held_keys, answers, strict=True))
