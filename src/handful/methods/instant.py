"""The default method: a frozen encoder and the instant head."""

from dataclasses import replace

from handful.core.arrays import softmax
from handful.core.model import Head
from handful.core.progress import track
from handful.core.settings import Settings
from handful.encoders.hub import full_name
from handful.heads.estimate import estimate_from
from handful.heads.instant import calibrate
from handful.heads.mixing import choose_mix
from handful.heads.multi_label import fit_multi_label, spare_texts
from handful.heads.scope import fit_scope, held_out_cosines
from handful.heads.settings import MINILM, HeadSettings
from handful.heads.support import support_of
from handful.methods.method import Capabilities, FrozenMethod, HeadInput


class Instant(FrozenMethod):
    capabilities = Capabilities(multi_label=True, unlabelled=True, names=True)
    presets = {"default": HeadSettings()}  # noqa: RUF012

    def defaults(self, preset: str, encoder: str) -> Settings:
        return (
            HeadSettings(pool_weight=1.0, **MINILM)
            if "MiniLM" in full_name(encoder)
            else self.presets[preset]
        )

    def fit(self, given: HeadInput, settings: HeadSettings) -> Head:
        examples, embedded = given.examples, given.embedded
        mix = choose_mix(examples, embedded, settings, given.pool)
        support, pool = support_of(examples, embedded, mix), given.pool.vectors(mix)
        scope = fit_scope(support, settings, given.other, pool=pool)
        if examples.multi_label:
            unseen = spare_texts(examples)
            scorer, rule, estimate = fit_multi_label(
                examples, embedded, mix, settings, unseen, pool
            )
            return Head(scorer, scope, mix, rule, estimate)
        with track("Solving for the labels", 2) as advance:
            calibration = calibrate(support, pool, settings, given.for_pool)
            advance(1)
            scorer, held_out = calibration.solve(support, pool, settings), calibration.held_out
        if given.other is not None:
            nearness = held_out_cosines(support, settings, given.other, pool).scores.max(axis=1)
            held_out = replace(
                held_out, scores=scope.with_other(softmax(held_out.scores), nearness)
            )
        return Head(scorer, scope, mix, estimate=estimate_from(held_out.right))
