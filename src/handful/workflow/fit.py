"""From a request and its data to a model, whatever the method."""

from dataclasses import asdict
from pathlib import Path

from handful.core.errors import HandfulError, listed, warn
from handful.core.examples import TrainingData
from handful.core.model import Model, Recipe, warn_of_cut_texts
from handful.core.preparation import Preparation
from handful.encoders.hub import lasting_name
from handful.heads.support import support_texts
from handful.methods.episodic import Labelled, fit_learner, meta_train
from handful.methods.registry import EPISODIC, METHODS, MULTI_LABEL, settings_for
from handful.methods.request import FitOptions, Fitted
from handful.neural.tuning import TuningSettings
from handful.storage.kinds import encoder_for_fit
from handful.storage.pretrained import Pretrained, load_pretrained


def fit_model(
    data: TrainingData, request: FitOptions, preparation: Preparation | None = None
) -> Model:
    preparation = preparation or Preparation()
    if data.examples.multi_label and (request.method not in MULTI_LABEL or request.pretrained):
        raise HandfulError(
            f"Only {listed(MULTI_LABEL)} can give several labels to a row. Choose one of those."
        )
    data.examples.catch_all(request.other)  # so that a mistyped label costs no training
    prepared = data.prepared(preparation)
    if request.pretrained is not None:
        pretrained = load_pretrained(Path(request.pretrained))
        _require_nothing_else(data, request, pretrained.recipe.method)
        encoder = encoder_for_fit(pretrained.encoder, request.precision, request.device)
        fitted = fit_learner(prepared, encoder, pretrained.learner, request)
        recipe = pretrained.recipe
    else:
        settings = settings_for(request)
        fitted = METHODS[request.method].fit(prepared, settings, request)
        recipe = Recipe(
            request.method,
            request.seed,
            asdict(settings),
            lasting_name(request.encoder),
            request.word_vectors and lasting_name(request.word_vectors),
            bool(data.background),
            isinstance(settings, TuningSettings),
        )
    return assembled(fitted, data, request, recipe, preparation)


def assembled(
    fitted: Fitted,
    data: TrainingData,
    request: FitOptions,
    recipe: Recipe,
    preparation: Preparation,
) -> Model:
    encoder, examples = fitted.encoder, TrainingData(data.examples).prepared(preparation).examples
    if examples.texts:
        warn_of_cut_texts(encoder.views(examples.texts).cut, encoder, "example")
    if data.unlabelled and not len(fitted.pool) and not request.remember:
        warn(
            "The unlabelled texts were not used. Only the instant head learns from them, and only "
            "with one label a row."
        )
    if not request.remember:
        kept = [*support_texts(examples), *examples.untagged]
        encoder = encoder.remembering(encoder.memory.of(kept))
    return Model(
        encoder,
        fitted.scorer,
        fitted.scope,
        data.examples,
        fitted.pool,
        recipe,
        preparation,
        fitted.threshold,
        fitted.estimate,
        fitted.learner,
    )


def pretrain_folder(
    data: Labelled, validation: Labelled | None, request: FitOptions, folder: Path
) -> Pretrained:
    if request.method not in EPISODIC:
        raise HandfulError(
            f'"{request.method}" is not episodic. Choose one of: {listed(EPISODIC)}.'
        )
    return meta_train(data, validation, settings_for(request), request, folder)


def _require_nothing_else(data: TrainingData, request: FitOptions, method: str) -> None:
    clashes = {
        "--method": request.method not in (FitOptions.method, method),
        "--encoder": request.encoder != FitOptions.encoder,
        "--preset": request.preset != FitOptions.preset,
        "--set": request.changes,
        "--word-vectors": request.word_vectors,
        "--background": data.background,
    }
    if given := [option for option, clash in clashes.items() if clash]:
        raise HandfulError(
            f"{request.pretrained} was pretrained as {method}, and brings its own encoder and "
            f"settings. Leave out {listed(given)}."
        )
