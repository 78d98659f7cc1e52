"""A trained learner as plain data, which can be loaded and saved without PyTorch."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from safetensors.numpy import load_file, save_file

from handful.core.arrays import Floats
from handful.neural.episodic.settings import EpisodeSettings, Shape

if TYPE_CHECKING:
    from handful.neural.episodic.learner import Learner

_WEIGHTS = "weights.safetensors"


@dataclass(frozen=True)
class LearnerWeights:
    kind: str
    shape: Shape
    settings: EpisodeSettings
    weights: Mapping[str, Floats]

    def build(self) -> "Learner":
        import torch

        from handful.neural.episodic.learners import LEARNERS

        with torch.random.fork_rng(devices=[]):
            learner = LEARNERS[self.kind](self.shape, self.settings)
        try:
            learner.load_state_dict({k: torch.tensor(v) for k, v in self.weights.items()})
        except RuntimeError as error:
            raise ValueError("the learner's weights do not fit its settings") from error
        return learner.eval().requires_grad_(False)

    def save(self, folder: Path) -> dict[str, Any]:
        save_file(dict(self.weights), folder / _WEIGHTS)
        return {
            "learner": self.kind,
            "shape": asdict(self.shape),
            "settings": asdict(self.settings),
        }

    @classmethod
    def load(cls, folder: Path, saved: Mapping[str, Any]) -> Self:
        shape, settings = Shape(**saved["shape"]), EpisodeSettings(**saved["settings"])
        return cls(saved["learner"], shape, settings, load_file(folder / _WEIGHTS))
