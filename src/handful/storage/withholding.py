"""A model that holds none of its user's texts."""

from dataclasses import replace

from handful.core.errors import HandfulError, option
from handful.core.examples import Examples
from handful.core.model import Cascade, Model, Predictor


def without_examples(saved: Predictor) -> Predictor:
    if isinstance(saved, Cascade):
        return replace(saved, first=_drop_examples(saved.first), last=_drop_examples(saved.last))
    return _drop_examples(saved)


def _drop_examples(model: Model) -> Model:
    """Drop a model's texts, and their vectors, from which much of a text can be read back."""
    if model.head.scorer.kind == "episodic":
        raise HandfulError(
            f"This {model.recipe.method} model compares each text with the examples themselves, so "
            f"it cannot do without them. Leave out {option('examples', False)}, or choose another "
            "method."
        )
    labels = Examples(model.labels, (), (), kind=model.examples.kind, withheld=True)
    head = replace(model.head, learner=None)
    focus = model.focus and model.focus.blurred()
    return replace(model.without_vectors(), head=head, examples=labels, focus=focus)
