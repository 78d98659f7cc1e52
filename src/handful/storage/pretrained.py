"""The folder that `pretrain` writes: an encoder and a learner, with no labels yet."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from handful.core.checkpoint import Checkpoint
from handful.core.errors import require_extra
from handful.core.model import Recipe
from handful.neural.episodic.weights import LearnerWeights
from handful.storage.fields import read_fields, write_fields
from handful.storage.folder import opened, saving
from handful.storage.manifest import PRETRAINED, write_manifest
from handful.storage.parts import read_checkpoint, write_checkpoint, write_learner


@dataclass(frozen=True)
class Pretrained:
    encoder: Checkpoint
    learner: LearnerWeights
    recipe: Recipe
    validation: Mapping[str, Any]  # The step and the accuracy of each validation.


def save_pretrained(pretrained: Pretrained, folder: Path) -> None:
    with saving(folder, PRETRAINED) as draft:
        contents = {
            "recipe": write_fields(pretrained.recipe),
            "encoder": write_checkpoint(pretrained.encoder, draft / "encoder"),
            "learner": write_learner(pretrained.learner, draft / "learner"),
            "validation": pretrained.validation,
        }
        write_manifest(draft, contents, PRETRAINED)


def load_pretrained(folder: Path) -> Pretrained:
    require_extra("train", "Fitting from a pretrained folder", "torch")
    with opened(folder, PRETRAINED) as manifest:
        learner = LearnerWeights.load(folder / "learner", manifest["learner"]["settings"])
        learner.build()  # Weights that do not fit then fail here, and are reported as damage.
        encoder = read_checkpoint(folder / "encoder", manifest["encoder"])
        recipe = read_fields(Recipe, manifest["recipe"])
        return Pretrained(encoder, learner, recipe, manifest["validation"])
