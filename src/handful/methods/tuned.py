"""The tuned methods: train the encoder and a vector for each label, then make a scorer."""

from dataclasses import dataclass, replace
from pkgutil import resolve_name

import numpy as np

from handful.core.background import chunked_labels
from handful.core.errors import HandfulError, require_extra
from handful.core.examples import Examples, TrainingData
from handful.core.model import Encoder, Estimate, Floats, unit
from handful.encoders.encoder import NetworkEncoder
from handful.heads.anchors import anchors_of
from handful.heads.estimate import estimate_from
from handful.heads.instant import HeadSettings, held_out_scores, solve_head
from handful.heads.linear import LinearScorer
from handful.heads.mixing import choose_mix
from handful.heads.multi_label import fit_tagger, spare_texts
from handful.heads.scope import fit_scope
from handful.heads.support import NAME_WORDINGS, Points, encode_support, label_sums
from handful.methods.pool import encode_pool, pool_vectors
from handful.methods.request import FitOptions, Fitted
from handful.methods.start import starting_checkpoint
from handful.neural.training_set import TrainingSet
from handful.neural.tuning import TuningSettings
from handful.storage.kinds import encoder_for_fit

_UNSEEN_EVERY = 4
# The share of the frozen encoder's held-out mistakes that tuning avoids on the development sets.
_MENDED, _MENDED_WITH_POOL, _AMPLE_POOL = 0.2, 0.3, 1000
_CLEAR_LEAD = 0.3  # over chance, from which that share counts in full


@dataclass(frozen=True)
class Tuned:
    objective: str  # "module:Class" in `handful.neural.objectives`

    def __call__(self, data: TrainingData, settings: TuningSettings, request: FitOptions) -> Fitted:
        return tune(self.objective, data, settings, request)[0]


def tune(
    objective: str, data: TrainingData, settings: TuningSettings, request: FitOptions
) -> tuple[Fitted, Floats]:
    """The fit, and the label table [C, d], whose background rows no model keeps."""
    require_extra("train", f"The method {request.method}", "torch", "transformers")
    from handful.neural.devices import find_device
    from handful.neural.trainer import Trainer

    objective_type = resolve_name(f"handful.neural.objectives.{objective}")
    device = find_device(request.device)
    pages = chunked_labels(data.background, settings.chunk_words)
    background = [chunks[: settings.background_examples] for chunks in pages]
    if objective_type.needs_pairs:
        _require_pairs(request.method, data.examples, background)
    if request.encoder == "words":
        raise HandfulError("The words encoder has nothing to tune. Choose --encoder bilstm.")
    start = starting_checkpoint(request, settings, data.examples.texts, settings.score == "cosine")
    examples, frozen = data.examples, None
    if settings.start == "examples":
        frozen = encoder_for_fit(start, request.precision, request.device).growing()
    # The bars of several labels need texts that the encoder has not seen. The head still uses them.
    unseen = spare_texts(examples)[::_UNSEEN_EVERY] if examples.multi_label else []
    lesson = _lesson(examples, set(unseen), background, frozen, settings)
    mix, estimate = _before_tuning(frozen, data, settings) if frozen else ((), None)
    del frozen
    tuned, table = Trainer(start, lesson, settings, device).run(objective_type, request.seed)

    encoder = encoder_for_fit(tuned, request.precision, request.device).growing().mixing(mix)
    support = encode_support(encoder, examples)
    scope = fit_scope(support, settings, examples.catch_all(request.other), seen=True)
    if examples.multi_label:
        tagger = fit_tagger(encoder, examples, settings, unseen)
        fitted = Fitted(encoder, tagger.scorer, scope, tagger.estimate, threshold=tagger.threshold)
    elif settings.predict_by == "instant":
        pool = encode_pool(encoder, data, request)
        head = solve_head(support, pool_vectors(encoder, pool), settings)
        fitted = Fitted(encoder, head.scaled(_confidence_scale(lesson.own)), scope, estimate, pool)
    elif settings.predict_by == "centroid":
        fitted = Fitted(encoder, _nearest_centroid(encoder, lesson), scope)
    elif settings.predict_by == "distance":
        fitted = Fitted(encoder, LinearScorer.nearest(table.own_rows()), scope)
    else:
        fitted = Fitted(encoder, table.scorer(), scope)
    return fitted, table.rows.detach().cpu().numpy()


def _before_tuning(
    frozen: NetworkEncoder, data: TrainingData, settings: TuningSettings
) -> tuple[tuple[float, ...], Estimate | None]:
    """What needs examples that the encoder has not seen: the mix of views, and the estimate."""
    if settings.predict_by != "instant":
        return (), None
    examples, head = data.examples, replace(settings, ridge=HeadSettings.ridge)
    mix = choose_mix(frozen, examples, head)
    if examples.multi_label or frozen.kind != "transformer":
        return mix, None
    held_out = held_out_scores(encode_support(frozen.mixing(mix), examples), np.zeros((0, 0)), head)
    mended = _MENDED_WITH_POOL if len(data.unlabelled) >= _AMPLE_POOL else _MENDED
    # Tuning mends nothing where there is nothing to learn.
    chance = max(np.bincount(examples.targets, minlength=1)) / max(1, len(examples.targets))
    lead = held_out.right.sum() / max(1, len(held_out.rows)) - chance
    return mix, estimate_from(held_out.right, mended * float(np.clip(lead / _CLEAR_LEAD, 0, 1)))


def _lesson(
    examples: Examples,
    unseen: set[str],
    background: list[list[str]],
    frozen: Encoder | None,
    settings: TuningSettings,
) -> TrainingSet:
    own = len(examples.labels)
    rows = [
        row for row in zip(examples.texts, examples.targets, strict=True) if row[0] not in unseen
    ]
    rows += [(text, examples.labels.index(y)) for y, text in examples.descriptions.items()]
    others = [(text, own + at) for at, chunks in enumerate(background) for text in chunks]
    start, use_names = None, settings.train_on_names
    if frozen is not None:
        support = encode_support(frozen, examples)
        anchors = anchors_of(support, settings.name_weight, settings.description_weight)
        start, use_names = anchors.means, use_names and anchors.name_trust > 0.5
        if background:
            firsts = frozen.encode([chunks[0] for chunks in background]).vectors
            start = np.concatenate([start, unit(firsts)])
    if use_names:
        names = [(name, at) for at, name in enumerate(examples.names()) if name]
        rows += [(wording.format(name), at) for name, at in names for wording in NAME_WORDINGS]
    texts, targets = zip(*rows, *others, strict=True)
    return TrainingSet(texts, np.array(targets), own, start, examples.multi_label)


def _confidence_scale(label_count: int) -> float:
    """Fitted on the development sets: the encoder has seen the examples, so none is held out."""
    return min(15.0, 3.7 * float(np.log(label_count)))


def _require_pairs(method: str, examples: Examples, background: list[list[str]]) -> None:
    reason = f"{method} pulls together texts that share a label, so it needs two or more of them"
    if len(set(examples.targets)) == len(examples.targets):
        raise HandfulError(
            f"{reason}, and no label has more than one example. Add examples, or choose cat2vec."
        )
    if background and max(map(len, background)) < 2:
        raise HandfulError(
            f"{reason}, and no background label has more than one. Give longer pages or more rows, "
            "with --set background_examples=5."
        )


def _nearest_centroid(encoder: Encoder, lesson: TrainingSet) -> LinearScorer:
    """Laenen and Bertinetto's rule: centre and normalise, then take the nearest label mean."""
    vectors = encoder.encode(lesson.texts).vectors
    centre, own = vectors.mean(axis=0), lesson.targets < lesson.own
    points = Points(unit(vectors - centre), lesson.targets).select(own)
    counts = np.bincount(points.targets).astype("f4")
    return LinearScorer.nearest(label_sums(points, lesson.own) / counts[:, None], centre)
