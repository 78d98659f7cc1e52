"""The instant head, as every face fits it.

A fit has two steps. `calibrate` holds examples out to settle the views, the class balance and the
blocks' weights, which costs dozens of solves. `solve` then makes the prototypes. One more example
barely changes a calibration, so the workbench reuses the last one while a person waits.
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
from handful.heads.balance import BalanceEvidence, weigh_examples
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
# Of the default scale, with no example to calibrate on. It was fitted on the development sheets.
_NAMES_SCALE = 0.6
# With so many examples a label, all are held out, so that a count finds an audit's rows scored.
_ALL_HELD_OUT_FROM = 8


@dataclass(frozen=True)
class Learner:
    settings: HeadSettings

    def calibrate(self, given: HeadInput, enough: float = ENOUGH) -> Calibration:
        """Hold out folds of the examples, until `enough` of them have been scored."""
        examples = given.examples
        if not examples.kind.is_single:
            return self.first_calibration(given)
        is_ample = len(examples.texts) >= _ALL_HELD_OUT_FROM * len(examples.labels)
        trial = choose_mix(given, self.settings, inf if is_ample else enough)
        start, prototypes = self._prototypes(trial, uses_pool=True)
        leans = trial.roles.randomness * prototypes.leans
        rivals = trial.plain.scores + leans, prototypes.held_out + leans
        if len(trial.pool) and trial.lead(*rivals) > _CLEAR_LOSS:
            note("Learning from the unlabelled texts made the model worse, so it did without.")
            start, prototypes = self._prototypes(trial, uses_pool=False)
        return self._with_held_out(weigh_blocks(start, trial, prototypes), trial)

    def first_calibration(self, given: HeadInput) -> Calibration:
        """A quick calibration, which holds nothing out."""
        mix = usual_mix(given.examples, given.embedded, self.settings, given.pool)
        return self._start(Trial(given, self.settings, roles_of(given.examples), mix, 0), True)

    def solve(
        self, given: HeadInput, calibration: Calibration, unseen: Collection[str] | None = None
    ) -> Head:
        """Make the head. The calibration must be of the same labels, but not the same examples.

        If the encoder was trained on the examples, `unseen` are those that it was not.
        """
        mix, prior = calibration.mix, calibration.prior
        if not given.examples.kind.is_single:
            return fit_multi_label(given, calibration, self.settings, unseen)
        support = support_of(given.examples, given.embedded, mix)
        typical = support.without(~roles_of(given.examples).is_typical)
        pool = given.pool.vectors(mix) if calibration.uses_pool else NO_POOL
        solved = solve_head(typical, pool, self.settings, prior, calibration.solved)
        return self.head_of(given, replace(calibration, solved=solved))

    def head_of(self, given: HeadInput, calibration: Calibration) -> Head:
        """Make the head of a calibration whose prototypes are solved."""
        assert calibration.solved is not None
        prior, scorer = calibration.prior, calibration.solved.scaled(calibration.scale)
        logits = scorer.scores(given.pool.vectors(calibration.mix)) if given.pool else NO_POOL
        scorer = replace(scorer, bias=(prior.bias(logits) + calibration.bias).astype("f4"))
        held, judges, estimate = calibration.held_out, calibration.judges, None
        # Examples of one label say nothing of how often the others are taken for it.
        if held and len({*held.targets[judges]}) > 1:
            estimate = estimate_from(held.right[judges])
        shares = prior.shares if calibration.shares is None else calibration.shares
        return Head(
            scorer,
            calibration.scope,
            calibration.mix,
            estimate=estimate,
            balance=given.balance or Balance("learned", shares.tolist()),
            blocks=calibration.blocks,
            context=calibration.context,
            held_out=calibration.answers,
            calibration=calibration,
        )

    def _prototypes(self, trial: Trial, uses_pool: bool) -> tuple[Calibration, Prototypes]:
        start = self._start(trial, uses_pool)
        balance = BalanceEvidence(start.prior)
        if not (trial.given.balance or picked_share(trial.typical, trial.pool)):
            balance = weigh_examples(trial, start.prior, start.scale)
        prototypes = prototypes_of(trial, balance, start.scale, uses_pool)
        return replace(start, prior=balance.prior()), prototypes

    def _start(self, trial: Trial, uses_pool: bool) -> Calibration:
        """What needs no held-out example."""
        given, support, pool = trial.given, trial.typical, trial.pool
        examples, settings, count = given.examples, self.settings, support.label_count
        prior = Prior.fixed(given.balance) if given.balance else None
        learns_prior = examples.kind.is_single and not prior
        if learns_prior and (share := picked_share(support, pool)):
            prior = Prior(np.where(support.counts, share, (1 - share) / (count - 1)))
        cosines = np.zeros((0, count), "f4")
        if len(pool) and learns_prior and not prior:
            cosines = solve_head(support, pool if uses_pool else NO_POOL, settings).scores(pool)
        prior = prior or apparent_prior(cosines, bool(support.examples))
        scope = fit_scope(trial.support, settings, given.other, pool=pool)
        scale = default_scale(count) * SHEET_SCALE**trial.roles.randomness
        scale *= 1 if support.examples or examples.hints else _NAMES_SCALE
        return Calibration(examples.labels, trial.mix, scope, prior, scale, uses_pool)

    def _with_held_out(self, weighed: Weighed, trial: Trial) -> Calibration:
        """Add the context, and record what the whole head makes of the held-out examples."""
        given, calibration, logits = trial.given, weighed.calibration, weighed.held_out
        texts = [given.examples.texts[row] for row in trial.rows]
        context, from_context = context_block(given, trial.rows, logits, trial.judges, weighed.pool)
        held, answers = softmax(logits + from_context), softmax(weighed.answers)
        if given.other is not None:
            score = partial(
                held_out_nearness, trial.support, self.settings, given.other, trial.pool
            )
            nearness = trial.held_out(score).scores.max(axis=1)
            held, answers = (calibration.scope.with_other(p, nearness) for p in (held, answers))
        return replace(
            calibration,
            context=context,
            held_out=replace(trial.plain, scores=held),
            judges=trial.judges,
            # Rows with the same text may differ in their context, and so in their answer.
            answers={} if context else dict(zip(map(text_key, texts), answers, strict=True)),
        )
