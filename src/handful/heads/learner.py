"""The learner of the instant head, which the command, Python and the workbench all use.

A fit has two steps. `calibrate` cross-validates to choose the mix of the views, the class balance
and the blocks' weights, which costs dozens of solves. `solve` then makes the prototypes. One more
example barely changes a calibration, so the workbench reuses the last one while a person waits.
"""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import partial
from math import inf

import numpy as np

from handful.core.arrays import softmax
from handful.core.balance import Balance
from handful.core.embedded import text_key
from handful.core.model import Head
from handful.core.notices import note
from handful.heads.balance import BalanceEvidence, balance_evidence
from handful.heads.blocks import Prototypes, prototypes_of
from handful.heads.calibration import Calibration
from handful.heads.context import context_block
from handful.heads.estimate import estimate_from
from handful.heads.head_input import HeadInput
from handful.heads.held_out import ENOUGH
from handful.heads.multi_label import fit_multi_label
from handful.heads.pool import apparent_prior
from handful.heads.prior import Prior, picked_share
from handful.heads.prototypes import default_scale, solve_head
from handful.heads.scope import fit_scope, held_out_nearness
from handful.heads.selection import roles_of
from handful.heads.settings import HeadSettings
from handful.heads.support import NO_POOL, support_of
from handful.heads.trial import Trial
from handful.heads.views import choose_mix, usual_mix
from handful.heads.weighing import SHEET_SCALE, Weighed, weigh_blocks

# The pool nearly always helps, so it is dropped only on a loss of this many standard errors.
_CLEAR_LOSS = 3.0
# A factor on the default scale where there is no example, fitted on the development sheets.
_NAMES_SCALE = 0.6
# From this many examples a label, every example is held out, so that a count has out-of-fold scores
# for all the rows of an audit.
_ALL_HELD_OUT_FROM = 8


@dataclass(frozen=True)
class Learner:
    settings: HeadSettings

    def calibrate(self, given: HeadInput, enough: float = ENOUGH) -> Calibration:
        """Cross-validate on folds of the examples, until `enough` of them have been scored."""
        examples = given.examples
        if not examples.kind.is_single:
            return self.quick_calibration(given)
        is_ample = len(examples.texts) >= _ALL_HELD_OUT_FROM * len(examples.labels)
        trial = choose_mix(given, self.settings, inf if is_ample else enough)
        start, prototypes = self._prototypes(trial, uses_pool=True)
        bias = trial.roles.randomness * prototypes.held_out_bias
        without_pool, with_pool = trial.baseline.scores + bias, prototypes.held_out + bias
        if len(trial.pool) and trial.advantage(without_pool, with_pool) > _CLEAR_LOSS:
            note("Learning from the unlabelled texts made the model worse, so it did without.")
            start, prototypes = self._prototypes(trial, uses_pool=False)
        return self._with_held_out(weigh_blocks(start, trial, prototypes), trial)

    def quick_calibration(self, given: HeadInput) -> Calibration:
        """Return a calibration from the defaults and the pool, without cross-validation."""
        mix = usual_mix(given.examples, given.embedded, self.settings, given.pool)
        trial = Trial(given, self.settings, roles_of(given.examples), mix, enough=0)
        return self._initial_calibration(trial, uses_pool=True)

    def solve(
        self, given: HeadInput, calibration: Calibration, unseen: Collection[str] | None = None
    ) -> Head:
        """Solve for the prototypes, and return the head.

        The calibration must be for the same labels, but may be from other examples. If the encoder
        was trained on the examples, `unseen` holds those that were kept out of its training.
        """
        mix, prior = calibration.mix, calibration.prior
        if not given.examples.kind.is_single:
            return fit_multi_label(given, calibration, self.settings, unseen)
        support = support_of(given.examples, given.embedded, mix)
        typical = support.without(~roles_of(given.examples).is_typical)
        pool = given.pool.vectors(mix) if calibration.uses_pool else NO_POOL
        prototypes = solve_head(typical, pool, self.settings, prior, calibration.prototypes)
        return self.head_of(given, replace(calibration, prototypes=prototypes))

    def head_of(self, given: HeadInput, calibration: Calibration) -> Head:
        """Return the head of a calibration that already holds its prototypes."""
        assert calibration.prototypes is not None
        prior, scorer = calibration.prior, calibration.prototypes.scaled(calibration.scale)
        pool_logits = scorer.scores(given.pool.vectors(calibration.mix)) if given.pool else NO_POOL
        scorer = replace(scorer, bias=(prior.bias(pool_logits) + calibration.bias).astype("f4"))
        held_out, representative = calibration.held_out, calibration.is_representative
        estimate = None
        # Examples of one label say nothing of how often the others are taken for it.
        if held_out and len({*held_out.targets[representative]}) > 1:
            estimate = estimate_from(held_out.right[representative])
        shares = prior.shares if calibration.shares is None else calibration.shares
        return Head(
            scorer,
            calibration.scope,
            calibration.mix,
            estimate=estimate,
            balance=given.balance or Balance("learned", shares.tolist()),
            blocks=calibration.blocks,
            context=calibration.context,
            held_out=calibration.held_out_by_key,
            calibration=calibration,
        )

    def _prototypes(self, trial: Trial, uses_pool: bool) -> tuple[Calibration, Prototypes]:
        """Return a calibration with the posterior class balance, and the prototypes under it."""
        start = self._initial_calibration(trial, uses_pool)
        balance = BalanceEvidence(start.prior)
        if not (trial.given.balance or picked_share(trial.typical, trial.pool)):
            balance = balance_evidence(trial, start.prior, start.scale)
        prototypes = prototypes_of(trial, balance, start.scale, uses_pool)
        return replace(start, prior=balance.posterior()), prototypes

    def _initial_calibration(self, trial: Trial, uses_pool: bool) -> Calibration:
        """Return the scope, the pool's prior and the default scale, before the combiner."""
        given, examples = trial.given, trial.given.examples
        prior = self._initial_prior(trial, uses_pool)
        scope = fit_scope(trial.support, self.settings, given.other, pool=trial.pool)
        scale = default_scale(trial.support.label_count) * SHEET_SCALE**trial.roles.randomness
        if not (trial.typical.examples or examples.hints):
            scale *= _NAMES_SCALE
        return Calibration(examples.labels, trial.mix, scope, prior, scale, uses_pool)

    def _initial_prior(self, trial: Trial, uses_pool: bool) -> Prior:
        """Return the class balance that the user fixed, or else the one that the pool shows."""
        given, support, pool = trial.given, trial.typical, trial.pool
        if given.balance:
            return Prior.fixed(given.balance)
        cosines = np.zeros((0, support.label_count), "f4")
        if given.examples.kind.is_single and len(pool):
            if share := picked_share(support, pool):
                other_share = (1 - share) / (support.label_count - 1)
                return Prior(np.where(support.counts, share, other_share))
            cosines = solve_head(support, pool if uses_pool else NO_POOL, self.settings).scores(
                pool
            )
        return apparent_prior(cosines, bool(support.examples))

    def _with_held_out(self, weighed: Weighed, trial: Trial) -> Calibration:
        """Add the context block, and record the whole head's out-of-fold probabilities."""
        given, calibration = trial.given, weighed.calibration
        context, context_logits = context_block(
            given, trial.rows, weighed.held_out, trial.is_representative, weighed.pool
        )
        probabilities = softmax(weighed.held_out + context_logits)
        as_predicted = softmax(weighed.held_out_as_predicted)
        if given.other is not None:
            score = partial(
                held_out_nearness, trial.support, self.settings, given.other, trial.pool
            )
            nearness = trial.held_out(score).scores.max(axis=1)
            probabilities = calibration.scope.with_other(probabilities, nearness)
            as_predicted = calibration.scope.with_other(as_predicted, nearness)
        keys = (text_key(given.examples.texts[row]) for row in trial.rows)
        return replace(
            calibration,
            context=context,
            held_out=replace(trial.baseline, scores=probabilities),
            is_representative=trial.is_representative,
            # Rows with the same text may differ in their context, and so in their probabilities.
            held_out_by_key={} if context else dict(zip(keys, as_predicted, strict=True)),
        )
