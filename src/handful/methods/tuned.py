"""The tuned methods, which train the encoder and a vector for each label, then make a scorer."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pkgutil import resolve_name
from typing import Any

import numpy as np

from handful.core.arrays import Floats, unit
from handful.core.background import chunked_labels
from handful.core.balance import Balance
from handful.core.checkpoint import Checkpoint
from handful.core.embedded import NO_TEXTS, Embedded, embed_missing, text_key
from handful.core.errors import HandfulError, option
from handful.core.examples import NAME_WORDINGS, Examples, TrainingData
from handful.core.grams import GramCounter
from handful.core.model import Estimate, Head
from handful.core.pool_texts import pool_texts
from handful.core.settings import Settings
from handful.encoders.hub import full_name
from handful.heads.anchors import anchors_of
from handful.heads.calibration import Calibration
from handful.heads.estimate import estimate_from
from handful.heads.head_input import HeadInput
from handful.heads.learner import Learner
from handful.heads.linear import LinearScorer
from handful.heads.multi_label import spare_texts
from handful.heads.prior import Prior
from handful.heads.scope import fit_scope
from handful.heads.settings import HeadSettings
from handful.heads.support import NO_POOL, Points, label_sums, support_of
from handful.heads.views import tuned_scope_mix
from handful.methods.method import Capabilities, Method, Prepared, Runtime
from handful.methods.start import for_training
from handful.neural.training_set import TrainingSet
from handful.neural.tuning import BILSTM, PAPER, TuningSettings

_UNSEEN_EVERY = 4  # with several labels a row, one spare text in this many is kept out of training
# Tuning moves MiniLM's examples nearer to their labels, and its first word is less informative.
_MINILM: dict[str, Any] = {"usual_opening": 0.0, "seen_threshold": 0.42}
# The share of the frozen encoder's held-out mistakes that tuning avoids on the development sets,
# without and with a pool of the given size.
_CORRECTED, _CORRECTED_WITH_POOL, _AMPLE_POOL = 0.2, 0.3, 1000
# That share counts in full once the held-out accuracy is this far above chance.
_CLEAR_LEAD = 0.3


class Tuned(Method):
    """A method that trains the encoder with one of the objectives of Mar and Liu (2022)."""

    def __init__(
        self,
        objective: str,
        settings: TuningSettings,
        paper: Mapping[str, Any],
        several_labels: bool = False,
    ) -> None:
        """Name the `objective` as "module:Class" in `handful.neural.objectives`.

        It is imported only for training. `paper` holds its own changes for the "paper" preset.
        """
        self._objective = objective
        self.presets = {"default": settings, "paper": replace(settings, **{**PAPER, **paper})}
        self.capabilities = Capabilities(
            several_labels=several_labels,
            unlabelled=True,
            background=True,
            trains_encoder=True,
            balance=True,
        )

    def defaults(self, preset: str, encoder: str) -> Settings:
        changes = BILSTM[preset] if encoder == "bilstm" else {}
        if encoder == "bilstm" or "MiniLM" in full_name(encoder):
            changes = _MINILM | changes
        return replace(self.presets[preset], **changes)

    def prepare(
        self, data: TrainingData, start: Checkpoint, settings: TuningSettings, runtime: Runtime
    ) -> Prepared:
        return self.train(data, start, settings, runtime)[0]

    def train(
        self, data: TrainingData, start: Checkpoint, settings: TuningSettings, runtime: Runtime
    ) -> tuple[Prepared, Floats]:
        """Do as `prepare` does, and also return the label table [C, d].

        The table includes the background's rows, which no model keeps.
        """
        from handful.neural.devices import find_device
        from handful.neural.trainer import Trainer

        objective = resolve_name(f"handful.neural.objectives.{self._objective}")
        device, examples = find_device(runtime.device), data.examples
        pages = chunked_labels(data.background, settings.chunk_words)
        background = [chunks[: settings.background_examples] for chunks in pages]
        if objective.needs_pairs:
            _require_pairs(examples, background)
        if start.kind == "words":
            raise HandfulError(
                f"The words encoder has nothing to tune. Choose {option('encoder', 'bilstm')}."
            )
        start = for_training(start, settings, examples.texts, settings.score == "cosine")
        stays_frozen = settings.trained_layers == 0 and start.kind == "transformer"
        if stays_frozen and settings.predict_by == "instant":
            # The instant head would ignore the label vectors, which are all that is trained here.
            settings = replace(settings, predict_by="score")
        frozen = NO_TEXTS
        if settings.start == "examples":
            first_chunks = [chunks[0] for chunks in background]
            frozen = runtime.embed(start, [*examples.all_texts(), *first_chunks])
        # The threshold for several labels needs texts that the encoder has not been trained on. The
        # head still learns from them.
        unseen = [] if examples.kind.is_single else spare_texts(examples)[::_UNSEEN_EVERY]
        rows = _training_set(examples, set(unseen), background, frozen, settings)
        frozen_calibration = _calibrate_frozen(frozen, start, data, settings, runtime)
        trainer = Trainer(start, rows, settings, device)
        if stays_frozen:
            vectors = embed_missing(frozen, rows.texts, partial(runtime.embed, start))
            tuned = start
            table = trainer.run_on(vectors.features().vectors, objective, runtime.seed)
        else:
            tuned, table = trainer.run(objective, runtime.seed)
        scorer = table.scorer()
        if settings.predict_by == "distance":
            scorer = LinearScorer.nearest(table.user_rows())
        elif settings.predict_by == "centroid":
            scorer = _nearest_centroid(runtime.embed(tuned, rows.texts).features().vectors, rows)

        def fit(given: HeadInput) -> Head:
            mix = frozen_calibration.mix if frozen_calibration else ()
            scope_mix = tuned_scope_mix(examples, given.embedded) if mix else ()
            support = support_of(examples, given.embedded, scope_mix)
            scope = replace(fit_scope(support, settings, given.other, seen=True), mix=scope_mix)
            if settings.predict_by != "instant" and examples.kind.is_single:
                return Head(_with_balance(scorer, given.balance), scope, balance=given.balance)
            learner = Learner(settings)
            if frozen_calibration and not given.balance:
                prior = frozen_calibration.prior
            else:
                prior = learner.quick_calibration(given).prior
            scale = _confidence_scale(rows.user_label_count)
            head = learner.solve(
                given, Calibration(examples.labels, mix, scope, prior, scale), unseen
            )
            if frozen_calibration and examples.kind.is_single and start.kind == "transformer":
                return replace(head, estimate=_estimate(frozen_calibration, data))
            return head

        uses_pool = settings.predict_by == "instant" and examples.kind.is_single
        return Prepared(tuned, fit, uses_pool), table.rows.detach().cpu().numpy()


def _with_balance(scorer: LinearScorer, balance: Balance | None) -> LinearScorer:
    """Add the bias of a fixed class balance. The papers' rules learn none themselves."""
    if balance is None:
        return scorer
    return replace(scorer, bias=scorer.bias + Prior.fixed(balance).bias(NO_POOL))


def _calibrate_frozen(
    frozen: Embedded,
    start: Checkpoint,
    data: TrainingData,
    settings: TuningSettings,
    runtime: Runtime,
) -> Calibration | None:
    """Calibrate the instant head on the encoder before tuning, if that head is to predict.

    The mix and the class balance need examples that the encoder has not been trained on.
    """
    if settings.predict_by != "instant" or not frozen:
        return None
    pool = NO_TEXTS
    if data.examples.kind.is_single:
        pool = runtime.embed(start, pool_texts(sorted(data.unlabelled, key=text_key), _AMPLE_POOL))
    head_settings = replace(
        settings, ridge=HeadSettings.ridge, pool_weight=HeadSettings.pool_weight
    )
    return Learner(head_settings).calibrate(
        HeadInput(data.examples, frozen, pool, GramCounter(start))
    )


def _estimate(frozen: Calibration, data: TrainingData) -> Estimate | None:
    """Return the accuracy before tuning, raised by the share of mistakes that tuning corrects."""
    assert frozen.held_out is not None
    examples, right = data.examples, frozen.held_out.right[frozen.is_representative]
    gain = _CORRECTED_WITH_POOL if len(data.unlabelled) >= _AMPLE_POOL else _CORRECTED
    # Tuning corrects nothing where there is nothing to learn.
    chance = max(np.bincount(examples.targets, minlength=1)) / max(1, len(examples.targets))
    lead = right.sum() / max(1, len(right)) - chance
    return estimate_from(right, gain * float(np.clip(lead / _CLEAR_LEAD, 0, 1)))


def _training_set(
    examples: Examples,
    unseen: set[str],
    background: list[list[str]],
    frozen: Embedded,
    settings: TuningSettings,
) -> TrainingSet:
    """Return the examples, descriptions, trusted names and background as rows to train on."""
    user_label_count = len(examples.labels)
    pairs = zip(examples.texts, examples.targets, strict=True)
    rows = [(text, target) for text, target in pairs if text not in unseen]
    rows += [(text, examples.labels.index(y)) for y, text in examples.descriptions.items()]
    background_rows = [
        (text, user_label_count + at) for at, chunks in enumerate(background) for text in chunks
    ]
    start, use_names = None, settings.train_on_names
    if frozen:
        support = support_of(examples, frozen)
        anchors = anchors_of(support, settings.name_weight, settings.description_weight)
        start = np.concatenate([anchors.means, frozen.of(c[0] for c in background).vectors()])
        use_names = use_names and anchors.name_trust > 0.5
    if use_names:
        names = [(name, at) for at, name in enumerate(examples.names()) if name]
        rows += [(wording.format(name), at) for name, at in names for wording in NAME_WORDINGS]
    texts, targets = zip(*rows, *background_rows, strict=True)
    return TrainingSet(texts, np.array(targets), user_label_count, start, examples.kind)


def _confidence_scale(label_count: int) -> float:
    """Return the factor from cosines to logits, as fitted on the development sets.

    It cannot be calibrated on held-out examples, because the encoder has been trained on them.
    """
    return min(15.0, 3.7 * float(np.log(label_count)))


def _require_pairs(examples: Examples, background: list[list[str]]) -> None:
    reason = "This method pulls together texts that share a label, so it needs two or more of them"
    if len(set(examples.targets)) == len(examples.targets):
        raise HandfulError(
            f"{reason}, and no label has more than one example. Add examples, or choose cat2vec."
        )
    if background and max(map(len, background)) < 2:
        raise HandfulError(
            f"{reason}, and no background label has more than one. Give longer pages or more rows, "
            "with the setting background_examples=5."
        )


def _nearest_centroid(vectors: Floats, rows: TrainingSet) -> LinearScorer:
    """Return Laenen and Bertinetto's rule: the nearest mean, after centring and normalising."""
    centre = vectors.mean(axis=0)
    points = Points(unit(vectors - centre), rows.targets).select(
        rows.targets < rows.user_label_count
    )
    counts = np.bincount(points.targets).astype("f4")
    return LinearScorer.nearest(label_sums(points, rows.user_label_count) / counts[:, None], centre)
