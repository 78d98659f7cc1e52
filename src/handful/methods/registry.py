"""The methods by name: Handful's own, and those that other packages add by an entry point."""

from importlib.metadata import entry_points

from handful.core.errors import HandfulError, listed
from handful.methods.episodic import Episodic
from handful.methods.instant import Instant
from handful.methods.method import Method
from handful.methods.tuned import Tuned
from handful.neural.episodic.settings import BAO, OHASHI
from handful.neural.tuning import (
    PAPER_NCE,
    DistilSettings,
    NcaSettings,
    NceSettings,
    SupconSettings,
    TuningSettings,
)

_ENTRY_POINT_GROUP = "handful.methods"
# These are the settings in which each loss's "paper" preset differs from the others'.
_NEAREST_ROW = {"score": "dot", "predict_by": "distance", **PAPER_NCE}
_SOFTMAX = {"score": "linear", "predict_by": "score"}
_PAIRS = {**_SOFTMAX, "background_examples": 5}

BUILT_IN: dict[str, Method] = {
    "instant": Instant(),
    "cat2vec": Tuned(
        "cat2vec:CategoricalContrast", NceSettings(), _NEAREST_ROW, several_labels=True
    ),
    "nce": Tuned("nce:NoiseContrast", NceSettings(), _NEAREST_ROW, several_labels=True),
    "xent": Tuned("xent:CrossEntropy", TuningSettings(), _SOFTMAX),
    "distil": Tuned("distil:Distillation", DistilSettings(), _SOFTMAX),
    "supcon": Tuned("supcon:SupervisedContrast", SupconSettings(), _PAIRS),
    "nca": Tuned("nca:NeighbourhoodComponents", NcaSettings(), _PAIRS),
    "protonet": Episodic(OHASHI),
    "maml": Episodic(OHASHI),
    "mlman": Episodic(OHASHI, shots=1, validation_queries=3),
    "induction": Episodic(BAO, new_learning_rate=1e-4),
    "r2d2": Episodic(BAO, trained_layers=0, new_learning_rate=3e-3),
}
MULTI_LABEL = [name for name, method in BUILT_IN.items() if method.capabilities.several_labels]
EPISODIC = [name for name, method in BUILT_IN.items() if method.capabilities.episodic]


def method_names() -> list[str]:
    return [*BUILT_IN, *sorted(entry_points(group=_ENTRY_POINT_GROUP).names - {*BUILT_IN})]


def plugin_of(name: str) -> str | None:
    """Return the name of the installed package that provides a method, unless Handful does."""
    points = () if name in BUILT_IN else entry_points(group=_ENTRY_POINT_GROUP, name=name)
    return next((point.dist.name for point in points if point.dist), None)


def find_method(name: str, plugin: str | None = None) -> Method:
    """Return the method with this name, importing no plug-in but the one that provides it.

    `plugin` is the package that a saved model names, for the message if it is not installed.
    """
    if name in BUILT_IN:
        return BUILT_IN[name]
    for point in entry_points(group=_ENTRY_POINT_GROUP, name=name):
        try:
            method = point.load()()
            if not isinstance(method, Method):
                raise TypeError(f"{point.value} is not a method")
        except Exception as error:
            raise HandfulError(
                f'The method "{name}" of the plug-in {plugin_of(name)} cannot be loaded '
                f"({error!r}). Upgrade that package, or choose another method."
            ) from error
        return method
    if plugin:
        raise HandfulError(f'The method "{name}" comes from the plug-in {plugin}. Install it.')
    raise HandfulError(f'There is no method "{name}". Choose one of: {listed(method_names(), 30)}.')
