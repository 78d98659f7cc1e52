"""The one trainer of the tuned methods: any encoder, with any objective."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from handful.core.checkpoint import Checkpoint
from handful.core.errors import HandfulError, option
from handful.core.progress import track
from handful.core.tokenizer import TextTokenizer
from handful.neural.devices import mixed_precision, seeded
from handful.neural.encoders.kinds import trainable
from handful.neural.encoders.trainable import TrainableEncoder
from handful.neural.label_table import LabelTable
from handful.neural.objectives.objective import Batch, Objective, Teacher
from handful.neural.optimiser import Optimiser, Schedule
from handful.neural.training_set import TrainingSet, cropped, plan_batches
from handful.neural.tuning import TuningSettings


@dataclass(frozen=True)
class Trainer:
    start: Checkpoint
    training_set: TrainingSet
    settings: TuningSettings
    device: torch.device

    def run(self, objective_type: type[Objective], seed: int) -> tuple[Checkpoint, LabelTable]:
        tokens = TextTokenizer(self.start)(self.training_set.texts).ids
        with seeded(seed, self.device):
            encoder, table = self._train(objective_type, tokens, np.random.default_rng(seed))
        if not all(p.isfinite().all() for p in (*encoder.parameters(), *table.parameters())):
            raise HandfulError(
                "The last step of training left weights that are not finite, so nothing was saved. "
                f"Lower the rates, as with {option('settings', {'learning_rate': 1e-5})}."
            )
        return self._blended(encoder).checkpoint(), table

    def _blended(self, encoder: TrainableEncoder) -> TrainableEncoder:
        """Moving the weights part of the way back undoes some overfitting, at no cost to speed."""
        if self.settings.blend:
            with torch.no_grad(), seeded(0, self.device):
                first = trainable(self.start).parameters()
                for weights, start in zip(encoder.parameters(), first, strict=True):
                    weights.lerp_(start.to(self.device), self.settings.blend)
        return encoder

    def _train(
        self, objective_type: type[Objective], tokens: list[list[int]], random: np.random.Generator
    ) -> tuple[TrainableEncoder, LabelTable]:
        training_set, settings, device = self.training_set, self.settings, self.device
        teacher = None
        if objective_type.teacher_type is not None:
            teacher = self._teacher(objective_type.teacher_type, tokens, random)
        encoder = trainable(self.start, settings.train_words).to(device).train()
        table = LabelTable(training_set.label_count, training_set.own, encoder.width, settings)
        if training_set.start is not None:
            table.start_from(training_set.start)
        objective = objective_type(table, settings).to(device)
        if teacher is not None:
            objective.teacher = teacher

        batches = plan_batches(training_set, settings, random)
        rate = settings.learning_rate if encoder.pretrained else settings.new_learning_rate
        optimiser = Optimiser(
            [(encoder.parameters(), rate), (objective.parameters(), settings.new_learning_rate)],
            Schedule(
                len(batches), settings.warm_up, settings.decay, settings.weight_decay, settings.clip
            ),
            device,
        )
        crop = 0 if self.start.config.first_marker else settings.crop  # it could lose an entity
        with track("Training", len(batches)) as advance:
            for rows in batches:
                with mixed_precision(device):
                    vectors = encoder([cropped(tokens[row], crop, random) for row in rows]).vectors
                facts = training_set.targets[rows], rows, training_set.true_labels(rows)
                places = (torch.as_tensor(array, device=device) for array in facts)
                optimiser.descend(objective(Batch(vectors, *places)))
                advance(1)
        return encoder.eval(), table

    def _teacher(
        self, objective_type: type[Objective], tokens: list[list[int]], random: np.random.Generator
    ) -> Teacher:
        """A frozen teacher's vectors never change, so it reads each text once and is let go."""
        encoder, table = self._train(objective_type, tokens, random)
        with torch.no_grad():
            vectors = encoder(tokens).vectors

        def scores(rows: Tensor) -> Tensor:
            return torch.as_tensor(table(vectors[rows])).detach()

        return scores
