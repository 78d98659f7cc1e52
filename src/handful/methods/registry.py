"""The table of methods: a name, its settings, and the function that fits it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from handful.core.errors import HandfulError, listed
from handful.core.examples import TrainingData
from handful.core.settings import changed
from handful.heads.instant import HeadSettings
from handful.methods.episodic import needs_pretraining
from handful.methods.instant import fit_instant
from handful.methods.request import FitOptions, Fitted
from handful.methods.tuned import Tuned
from handful.neural.episodic.settings import BAO, OHASHI, EpisodeSettings
from handful.neural.tuning import BILSTM, PAPER, TuningSettings


@dataclass(frozen=True)
class Method:
    fit: Callable[[TrainingData, Any, FitOptions], Fitted]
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
MULTI_LABEL = ("instant", "cat2vec", "nce")
EPISODIC = [name for name, method in METHODS.items() if method.fit is needs_pretraining]


def settings_for(request: FitOptions) -> Any:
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
