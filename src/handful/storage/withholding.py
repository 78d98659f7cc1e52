"""A model that holds none of its user's texts."""

from dataclasses import replace

from handful.core.errors import HandfulError
from handful.core.model import Model
from handful.encoders.encoder import NetworkEncoder
from handful.encoders.memory import Memory


def without_examples(model: Model) -> Model:
    """The vectors of single texts go too, since much of a text can be read back from one."""
    if model.scorer.kind == "episodic":
        raise HandfulError(
            f"This {model.recipe.method} model compares each text with the examples themselves, so "
            "it cannot do without them. Leave out --no-examples, or choose another method."
        )
    encoder = model.encoder
    return replace(
        model,
        encoder=encoder.remembering(Memory()) if isinstance(encoder, NetworkEncoder) else encoder,
        examples=replace(
            model.examples, texts=(), targets=(), descriptions={}, untagged=(), withheld=True
        ),
        pool=model.pool[:0],
        learner=None,
        teacher=model.teacher and without_examples(model.teacher),
    )
