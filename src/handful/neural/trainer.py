"""The trainer of the tuned methods, which takes any encoder and any objective."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

import numpy as np
import torch

from handful.core.arrays import Floats
from handful.core.checkpoint import Checkpoint
from handful.core.errors import HandfulError, option
from handful.core.notices import warn
from handful.core.progress import track
from handful.core.tokenizer import TextTokenizer
from handful.neural.devices import seeded, to_device
from handful.neural.encoders.kinds import trainable
from handful.neural.encoders.trainable import TrainableEncoder
from handful.neural.label_table import LabelTable
from handful.neural.objectives.objective import Batch, Objective, Teacher
from handful.neural.optimiser import Optimiser, Schedule
from handful.neural.row_vectors import EncodedRows, FixedRows, RowVectors
from handful.neural.training_set import TrainingSet, plan_batches
from handful.neural.tuning import TuningSettings

Source = TypeVar("Source", bound=RowVectors)


@dataclass(frozen=True)
class Trainer:
    start: Checkpoint
    training_set: TrainingSet
    settings: TuningSettings
    device: torch.device

    def run(self, objective_type: type[Objective], seed: int) -> tuple[Checkpoint, LabelTable]:
        """Train the encoder and the label table."""
        tokens = TextTokenizer(self.start)(self.training_set.texts).ids
        random = np.random.default_rng(seed)
        new_source = partial(self._new_encoder, tokens, random)
        with seeded(seed, self.device):
            source, table = self._train(objective_type, new_source, random)
        return self._blend(source.encoder).checkpoint(), table

    def run_on(self, vectors: Floats, objective_type: type[Objective], seed: int) -> LabelTable:
        """Train the label table alone, on the frozen encoder's vector of each row [n, d]."""
        source = FixedRows(torch.tensor(vectors, device=self.device))
        with seeded(seed, self.device):
            return self._train(objective_type, lambda: source, np.random.default_rng(seed))[1]

    def _new_encoder(self, tokens: list[list[int]], random: np.random.Generator) -> EncodedRows:
        settings = self.settings
        encoder = trainable(self.start, settings.train_words, settings.trained_layers)
        encoder.to(self.device)
        if settings.trained_layers > 0 and encoder.pretrained and not encoder.caches_layers:
            warn(f"The layers of {self.start.config.name} cannot be split, so all are trained.")
        # A crop could lose an entity, and would be a new text to the cache of lower layers.
        keeps_whole = self.start.config.first_marker or encoder.caches_layers
        return EncodedRows(encoder, tokens, 0 if keeps_whole else settings.crop, random)

    def _blend(self, encoder: TrainableEncoder) -> TrainableEncoder:
        """Move the weights part of the way back to their start, which undoes some overfitting."""
        if self.settings.blend:
            with torch.no_grad(), seeded(0, self.device):
                start_weights = trainable(self.start).parameters()
                for weights, start in zip(encoder.parameters(), start_weights, strict=True):
                    weights.lerp_(start.to(self.device), self.settings.blend)
        return encoder

    def _train(
        self,
        objective_type: type[Objective],
        new_source: Callable[[], Source],
        random: np.random.Generator,
    ) -> tuple[Source, LabelTable]:
        training_set, settings, device = self.training_set, self.settings, self.device
        teacher = None
        if objective_type.teacher_type is not None:
            teacher = _frozen_teacher(*self._train(objective_type.teacher_type, new_source, random))
        source = new_source().train()
        table = LabelTable(
            training_set.label_count, training_set.user_label_count, source.width, settings
        )
        if training_set.start is not None:
            table.start_from(training_set.start)
        objective = objective_type(table, settings).to(device)
        if teacher is not None:
            objective.teacher = teacher

        batches = plan_batches(training_set, settings, random)
        rate = settings.learning_rate if source.pretrained else settings.new_learning_rate
        optimiser = Optimiser(
            [(source.parameters(), rate), (objective.parameters(), settings.new_learning_rate)],
            Schedule(
                len(batches), settings.warm_up, settings.decay, settings.weight_decay, settings.clip
            ),
            device,
        )
        with track("Training", len(batches)) as advance:
            for rows in batches:
                arrays = training_set.targets[rows], rows, training_set.true_labels(rows)
                batch = Batch(source(rows), *(to_device(array, device) for array in arrays))
                optimiser.descend(objective(batch))
                advance(1)
        optimiser.check_losses()
        finite = [p.isfinite().all() for p in (*source.parameters(), *table.parameters())]
        if not torch.stack(finite).all():
            raise HandfulError(
                "The last step of training left weights that are not finite, so nothing was saved. "
                f"Lower the rates, as with {option('settings', {'learning_rate': 1e-5})}."
            )
        return source.eval(), table


def _frozen_teacher(source: RowVectors, table: LabelTable) -> Teacher:
    """Return the teacher's scoring function. It encodes each text once, and keeps no encoder."""
    with torch.no_grad():
        vectors = source.all_rows()

    return lambda rows: table(vectors[rows]).detach()
