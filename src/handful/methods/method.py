"""What every method provides: what it can do, its settings, and how it fits.

A fit has two steps. `prepare` settles the encoder, which a tuned method trains. The fit then
encodes each text once, and hands the vectors to the function that `prepare` returned.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from handful.core.checkpoint import Checkpoint
from handful.core.embedded import Embedded
from handful.core.examples import TrainingData
from handful.core.model import Head
from handful.core.settings import Settings
from handful.encoders.markers import with_markers_for
from handful.heads.head_input import HeadInput


@dataclass(frozen=True, kw_only=True)
class Capabilities:
    """What a method can do, and so which inputs it is given."""

    several_labels: bool = False  # it can give several labels to a row
    unlabelled: bool = False  # it learns from unlabelled texts
    knowledge: bool = False  # it uses the built-in knowledge
    passages: bool = False  # it reads long texts whole, and several labels passage by passage
    names: bool = False  # a label needs only a name; if false, the name is used as its description
    background: bool = False  # it learns from another task's labelled texts
    trains_encoder: bool = False  # its encoder sees the examples, so an update trains it again
    balance: bool = False  # it takes a class balance
    hints: bool = False  # it weighs a teacher's answers; if false, they become examples
    episodic: bool = False  # it is meta-trained first, on other labels


@dataclass(frozen=True)
class Prepared:
    """The encoder that a method has settled on, and the function that then fits the head."""

    checkpoint: Checkpoint
    fit: Callable[[HeadInput], Head]
    uses_pool: bool = False
    needs_states: bool = False  # whether `fit` looks at the examples' tokens


@dataclass(frozen=True)
class Runtime:
    """What training needs beside its data."""

    seed: int
    device: str
    embed: Callable[[Checkpoint, Sequence[str]], Embedded]


class Method(ABC):
    """A way of fitting a model. Subclasses state their capabilities and their presets."""

    capabilities = Capabilities()
    presets: Mapping[str, Settings] = {"default": Settings()}

    def defaults(self, preset: str, encoder: str) -> Settings:
        """Return the settings of a preset, which a method may adapt to the encoder."""
        return self.presets[preset]

    @abstractmethod
    def prepare(
        self, data: TrainingData, start: Checkpoint, settings: Any, runtime: Runtime
    ) -> Prepared:
        """Settle the encoder, starting from the checkpoint `start`."""


class FrozenMethod(Method):
    """A method that leaves the encoder as it is, and only fits a head."""

    def prepare(
        self, data: TrainingData, start: Checkpoint, settings: Any, runtime: Runtime
    ) -> Prepared:
        capabilities = self.capabilities
        uses_pool = capabilities.unlabelled and (
            data.examples.kind.is_single or capabilities.passages
        )
        start = with_markers_for(data.examples.texts, start)
        return Prepared(start, partial(self.fit, settings=settings), uses_pool)

    @abstractmethod
    def fit(self, given: HeadInput, settings: Any) -> Head: ...
