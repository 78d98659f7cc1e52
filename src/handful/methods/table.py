"""The table of methods: a name, its settings, and the function that fits it."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Any

from handful.data.examples import TrainingData
from handful.errors import HandfulError, listed
from handful.heads.instant import HeadSettings
from handful.methods.instant import fit_instant
from handful.methods.request import Fitted, Request
from handful.model import Model, Recipe
from handful.settings import changed


@dataclass(frozen=True)
class Method:
    fit: Callable[[TrainingData, Any, Request], Fitted]
    settings: Any


METHODS = {
    "instant": Method(fit_instant, HeadSettings()),
}


def settings_for(request: Request) -> Any:
    if request.method not in METHODS:
        raise HandfulError(
            f'There is no method "{request.method}". Choose one of: {listed(METHODS, 20)}.'
        )
    if not 0 <= request.seed < 2**32:
        raise HandfulError(f"The seed is {request.seed}, but must be from 0 to {2**32 - 1}.")
    return changed(METHODS[request.method].settings, request.changes, request.method)


def fit_model(data: TrainingData, request: Request, text_columns: tuple[str, ...] = ()) -> Model:
    settings = settings_for(request)
    fitted = METHODS[request.method].fit(data, settings, request)
    recipe = Recipe(request.method, request.seed, asdict(settings))
    return Model(fitted.encoder, fitted.scorer, data.examples, fitted.pool, recipe, text_columns)
