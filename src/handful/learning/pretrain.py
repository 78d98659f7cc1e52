"""Meta-training an episodic method, into a folder that later fits start from."""

import hashlib
import json
from dataclasses import asdict
from pathlib import Path

from handful.core.atomic import make_folder
from handful.core.dataset import Dataset
from handful.core.errors import HandfulError, listed, option, require_extra
from handful.core.model import Recipe
from handful.learning.checkpoints import starting_checkpoint
from handful.learning.languages import with_encoder_for
from handful.learning.options import FitOptions
from handful.methods.episodic import split_labels
from handful.methods.registry import EPISODIC
from handful.methods.start import for_training
from handful.storage.fields import write_fields
from handful.storage.folder import require_replaceable
from handful.storage.manifest import PRETRAINED
from handful.storage.pretrained import Pretrained, save_pretrained


def pretrain_folder(
    data: Dataset, validation: Dataset | None, options: FitOptions, folder: Path
) -> Pretrained:
    """Meta-train and save in `folder`. An interrupted run resumes from a checkpoint beside it."""
    if options.method not in EPISODIC:
        raise HandfulError(
            f'"{options.method}" is not episodic. Choose one of: {listed(EPISODIC)}.'
        )
    settings = options.settings()
    require_extra("train", "Pretraining", "torch", "transformers")
    from handful.neural.devices import find_device
    from handful.neural.episodic.learners import LEARNERS
    from handful.neural.episodic.meta_trainer import MetaTrainer
    from handful.neural.episodic.progress_file import ProgressFile

    if settings.extractor and not LEARNERS[options.method].takes_extractor:
        able = [name for name, learner in LEARNERS.items() if learner.takes_extractor]
        raise HandfulError(f"The extractor attaches to {listed(able)}. Leave it out, or use those.")
    if settings.mi and not settings.extractor:
        raise HandfulError(
            f"The mutual-information loss trains the extractor. Add {option('extractor', True)}."
        )
    require_replaceable(folder, PRETRAINED)
    device = find_device(options.device)
    training, held_out = split_labels(data, validation, settings, options.seed)
    start = starting_checkpoint(with_encoder_for(training.texts, options), settings)
    start = for_training(start, settings, training.texts, settings.standardise)
    recipe = Recipe(options.method, options.seed, asdict(settings))
    target = folder.resolve()
    make_folder(target.parent)
    inputs = [write_fields(recipe), write_fields(start.config), asdict(training), asdict(held_out)]
    file = ProgressFile(
        target.with_name(f"{target.name}.checkpoint"),
        hashlib.sha256(json.dumps(inputs).encode()).hexdigest(),
    )
    trainer = MetaTrainer(options.method, start, settings, device, options.seed)
    encoder, learner, history = trainer.run(training, held_out, file)
    validated = {"steps": history.steps, "accuracies": history.accuracies}
    pretrained = Pretrained(encoder, learner, recipe, validated)
    save_pretrained(pretrained, folder)
    file.path.unlink(missing_ok=True)
    return pretrained
