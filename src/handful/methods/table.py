"""The table of methods: a name, its settings, and the function that fits it."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from handful.data.examples import TrainingData
from handful.data.preparation import Preparation
from handful.errors import HandfulError, listed, warn
from handful.heads.instant import HeadSettings
from handful.methods.episodic import Labelled, fit_pretrained, meta_train, needs_pretraining
from handful.methods.instant import fit_instant
from handful.methods.request import Fitted, Request
from handful.methods.tuned import Tuned
from handful.model import Model, Recipe
from handful.neural.episodic.settings import BAO, OHASHI, EpisodeSettings
from handful.neural.tuning import BILSTM, PAPER, TuningSettings
from handful.settings import changed
from handful.storage.pretrained import Pretrained, load_pretrained


@dataclass(frozen=True)
class Method:
    fit: Callable[[TrainingData, Any, Request], Fitted]
    presets: Mapping[str, Any]


def _tuned(objective: str, paper: Mapping[str, Any], **always: Any) -> Method:
    default = TuningSettings(**always)
    presets = {"default": default, "paper": replace(default, **{**PAPER, **paper})}
    return Method(Tuned(objective), presets)


def _episodic(paper: Mapping[str, Any], **default: Any) -> Method:
    presets = {"default": EpisodeSettings(**default), "paper": EpisodeSettings(**paper)}
    return Method(needs_pretraining, presets)


_NEAREST_ROW = {"score": "dot", "predict_by": "distance"}
_SOFTMAX = {"score": "linear", "predict_by": "score"}
_PAIRS = {**_SOFTMAX, "background_examples": 5}

METHODS = {
    "instant": Method(fit_instant, {"default": HeadSettings()}),
    "cat2vec": _tuned("cat2vec:CategoricalContrast", _NEAREST_ROW),
    "nce": _tuned("nce:NoiseContrast", _NEAREST_ROW),
    "xent": _tuned("xent:CrossEntropy", _SOFTMAX),
    "distil": _tuned("distil:Distillation", _SOFTMAX),
    "supcon": _tuned("supcon:SupervisedContrast", _PAIRS, group_size=4),
    "nca": _tuned("nca:NeighbourhoodComponents", _PAIRS, group_size=4),
    "protonet": _episodic(OHASHI),
    "maml": _episodic(OHASHI),
    "mlman": _episodic(OHASHI, shots=1, validation_queries=3),
    "induction": _episodic(BAO, new_learning_rate=1e-4),
    "r2d2": _episodic(BAO, trained_layers=0, new_learning_rate=3e-3),
}
_MULTI_LABEL = ("instant", "cat2vec", "nce")
EPISODIC = [name for name, method in METHODS.items() if method.fit is needs_pretraining]


def settings_for(request: Request) -> Any:
    name = request.method
    if name not in METHODS:
        raise HandfulError(f'There is no method "{name}". Choose one of: {listed(METHODS, 20)}.')
    presets = METHODS[name].presets
    if request.preset not in presets:
        raise HandfulError(f'{name} has no preset "{request.preset}". It has: {listed(presets)}.')
    if not 0 <= request.seed < 2**32:
        raise HandfulError(f"The seed is {request.seed}, but must be from 0 to {2**32 - 1}.")
    settings = presets[request.preset]
    if request.encoder == "bilstm" and isinstance(settings, TuningSettings):
        settings = replace(settings, **BILSTM[request.preset])
    return changed(settings, request.changes, name)


def fit_model(
    data: TrainingData, request: Request, preparation: Preparation | None = None
) -> Model:
    preparation = preparation or Preparation()
    if data.examples.multi_label and (request.method not in _MULTI_LABEL or request.pretrained):
        raise HandfulError(
            f"Only {listed(_MULTI_LABEL)} can give several labels to a row. Choose one of those."
        )
    prepared = data.prepared(preparation)
    if request.pretrained is not None:
        pretrained = load_pretrained(Path(request.pretrained))
        _require_nothing_else(data, request, pretrained.recipe.method)
        fitted, recipe = fit_pretrained(prepared, pretrained, request), pretrained.recipe
    else:
        settings = settings_for(request)
        fitted = METHODS[request.method].fit(prepared, settings, request)
        recipe = Recipe(request.method, request.seed, asdict(settings))
    if data.unlabelled and not len(fitted.pool) and not request.remember:
        warn(
            "The unlabelled texts were not used. Only the instant head learns from them, and only "
            "with one label a row."
        )
    parts = fitted.encoder, fitted.scorer, data.examples, fitted.pool
    return Model(*parts, recipe, preparation, fitted.threshold)


def pretrain_folder(
    data: Labelled, validation: Labelled | None, request: Request, folder: Path
) -> Pretrained:
    if request.method not in EPISODIC:
        raise HandfulError(
            f'"{request.method}" is not episodic. Choose one of: {listed(EPISODIC)}.'
        )
    return meta_train(data, validation, settings_for(request), request, folder)


def _require_nothing_else(data: TrainingData, request: Request, method: str) -> None:
    clashes = {
        "--method": request.method not in (Request.method, method),
        "--encoder": request.encoder != Request.encoder,
        "--preset": request.preset != Request.preset,
        "--set": request.changes,
        "--word-vectors": request.word_vectors,
        "--background": data.background,
    }
    if given := [option for option, clash in clashes.items() if clash]:
        raise HandfulError(
            f"{request.pretrained} was pretrained as {method}, and brings its own encoder and "
            f"settings. Leave out {listed(given)}."
        )
