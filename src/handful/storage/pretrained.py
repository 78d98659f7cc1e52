"""The folder that `pretrain` writes: an encoder and a learner, with no labels yet."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from handful.core.checkpoint import Checkpoint, read_saved
from handful.core.errors import require_extra
from handful.core.model import Recipe
from handful.neural.episodic.weights import LearnerWeights
from handful.storage.folder import opened, save_part, saving
from handful.storage.manifest import PRETRAINED, write_manifest


@dataclass(frozen=True)
class Pretrained:
    encoder: Checkpoint
    learner: LearnerWeights
    recipe: Recipe
    validation: Mapping[str, Any]  # the step and the accuracy of each validation


def save_pretrained(pretrained: Pretrained, folder: Path) -> None:
    with saving(folder, PRETRAINED) as draft:
        contents = {
            "recipe": asdict(pretrained.recipe),
            "encoder": save_part(pretrained.encoder, draft / "encoder"),
            "learner": save_part(pretrained.learner, draft / "learner"),
            "validation": pretrained.validation,
        }
        write_manifest(draft, contents, PRETRAINED)


def load_pretrained(folder: Path) -> Pretrained:
    require_extra("train", "Fitting from a pretrained folder", "torch")
    with opened(folder, PRETRAINED) as manifest:
        learner = LearnerWeights.load(folder / "learner", manifest["learner"]["settings"])
        learner.build()  # so that weights which do not fit are reported as damage
        encoder = read_saved(folder / "encoder", manifest["encoder"]["settings"])
        return Pretrained(encoder, learner, Recipe(**manifest["recipe"]), manifest["validation"])
